/* Construction of column-sorted row blocks: a radix sort by column, then placement in steps. */
#include "sparse/formats/colsorted/colsorted.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <omp.h>

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    BLOCKS_PER_THREAD = 8 /* at least, so that the workspaces stay small beside the matrix */
};

typedef struct term {
    uint32_t column, source, sum;
} term;

/* One thread's memory, for a block at a time. */
typedef struct workspace {
    term *terms, *spare_terms;
    uint32_t *next_step; /* the first in which each sum is still free */
    uint16_t *filled;    /* of each step */
} workspace;

typedef struct builder {
    const weft_pattern *pattern;
    weft_colsorted *out;
    uint32_t *sources;
    uint32_t *steps_used; /* by each block, of those that are reserved for it; 0 if too few */
    int threads;
    workspace *workspaces;
} builder;

/* A block that needs more has so much padding that another format is better. */
static int64_t steps_to_reserve(int64_t entries) {
    return (entries + entries / 3) / WEFT_STEP_ENTRIES + 4;
}

/* A row's entries take its sums in turn. */
static void list_terms(const builder *b, const weft_row_block *block, term *terms) {
    const weft_pattern *pattern = b->pattern;
    uint32_t first_sum = 0;
    for (int64_t row = block->first_row; row < block[1].first_row; row++) {
        const int32_t *columns = pattern->columns + pattern->row_start[row];
        uint32_t sum = first_sum, end = b->out->row_ends[row];
        for (uint32_t nth = 0; nth < weft_row_length(pattern, row); nth++) {
            *terms++ = (term){(uint32_t)columns[nth], weft_entry_origin(pattern, row, nth), sum};
            sum = sum + 1 < end ? sum + 1 : first_sum;
        }
        first_sum = end;
    }
}

/* Returns the one of the two arrays that holds the result. */
static const term *sort_by_column(term *from, term *to, int64_t count, int64_t cols) {
    for (int shift = 0; (cols - 1) >> shift > 0; shift += DIGIT_BITS) {
        uint32_t next[DIGITS + 1] = {0};
        for (int64_t i = 0; i < count; i++)
            next[(from[i].column >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (int64_t i = 0; i < count; i++)
            to[next[(from[i].column >> shift) % DIGITS]++] = from[i];
        term *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static void pad_step(const builder *b, int64_t step, uint32_t spare_sum) {
    for (int64_t at = step * WEFT_STEP_ENTRIES; at < (step + 1) * WEFT_STEP_ENTRIES; at++) {
        b->out->codes[at] = spare_sum << WEFT_OFFSET_BITS;
        b->sources[at] = WEFT_NO_ENTRY;
    }
    memset(b->out->origins + step * WEFT_STEP_STRIPS, 0, WEFT_STEP_STRIPS * sizeof(uint32_t));
}

/* Fails if the step is full. A column that is too far from its strip's origin opens the next. */
static bool append(const builder *b, int64_t step, uint16_t *filled, term t) {
    uint32_t *origins = b->out->origins + step * WEFT_STEP_STRIPS;
    int strip = *filled / WEFT_STRIP_ENTRIES, nth = *filled % WEFT_STRIP_ENTRIES;
    if (nth > 0 && (t.column - origins[strip]) >> WEFT_OFFSET_BITS) {
        strip++;
        nth = 0;
    }
    if (strip == WEFT_STEP_STRIPS)
        return false;
    if (nth == 0)
        origins[strip] = t.column;
    int64_t at =
        step * WEFT_STEP_ENTRIES + (int64_t)strip * WEFT_STRIP_ENTRIES + weft_place_in_strip(nth);
    b->out->codes[at] = t.sum << WEFT_OFFSET_BITS | (t.column - origins[strip]);
    b->sources[at] = t.source;
    *filled = (uint16_t)(strip * WEFT_STRIP_ENTRIES + nth + 1);
    return true;
}

/* Each term goes to the first step that has room and comes after the last term of its sum.
 * Returns the steps used, of which there is at least one; or 0 if the reserved ones are too few. */
static uint32_t fill_block(const builder *b, const weft_row_block *block, const workspace *w) {
    int64_t count = weft_row_block_entries(b->pattern, block), first = block->first_step;
    uint32_t used = 1, first_open = 0;
    list_terms(b, block, w->terms);
    const term *terms = sort_by_column(w->terms, w->spare_terms, count, b->pattern->cols);
    memset(w->next_step, 0, block->sums * sizeof *w->next_step);
    pad_step(b, first, block->sums);
    w->filled[0] = 0;
    for (const term *t = terms; t < terms + count; t++) {
        uint32_t step = (uint32_t)weft_max(first_open, w->next_step[t->sum]);
        for (;; step++) {
            if (first + step == block[1].first_step)
                return 0;
            if (step == used) {
                pad_step(b, first + step, block->sums);
                w->filled[used++] = 0;
            }
            if (append(b, first + step, &w->filled[step], *t))
                break;
            first_open += step == first_open;
        }
        w->next_step[t->sum] = step + 1;
    }
    return used;
}

static weft_status open_workspaces(builder *b, int64_t max_entries) {
    WEFT_TRY(WEFT_NEW_ZEROED(b->workspaces, b->threads));
    for (workspace *w = b->workspaces; w < b->workspaces + b->threads; w++) {
        WEFT_TRY(WEFT_NEW(w->terms, max_entries));
        WEFT_TRY(WEFT_NEW(w->spare_terms, max_entries));
        WEFT_TRY(WEFT_NEW(w->next_step, b->out->max_sums));
        WEFT_TRY(WEFT_NEW(w->filled, steps_to_reserve(max_entries)));
    }
    return WEFT_OK;
}

static void close_workspaces(const builder *b) {
    for (int i = 0; b->workspaces && i < b->threads; i++) {
        free(b->workspaces[i].terms);
        free(b->workspaces[i].spare_terms);
        free(b->workspaces[i].next_step);
        free(b->workspaces[i].filled);
    }
    free(b->workspaces);
}

static weft_status reserve(builder *b) {
    weft_colsorted *out = b->out;
    int64_t steps = 0, max_entries = 0;
    for (weft_row_block *block = out->blocks; block < out->blocks + out->block_count; block++) {
        steps += steps_to_reserve(weft_row_block_entries(b->pattern, block));
        max_entries = weft_max(max_entries, weft_row_block_entries(b->pattern, block));
        block[1].first_step = (uint32_t)steps;
    }
    WEFT_TRY(WEFT_NEW(out->origins, steps * WEFT_STEP_STRIPS));
    WEFT_TRY(WEFT_NEW(out->codes, steps * WEFT_STEP_ENTRIES));
    WEFT_TRY(WEFT_NEW(b->sources, steps * WEFT_STEP_ENTRIES));
    WEFT_TRY(WEFT_NEW(b->steps_used, out->block_count));
    return open_workspaces(b, max_entries);
}

static bool fill_blocks(const builder *b) {
    bool all_fit = true;
#pragma omp parallel for num_threads(b->threads) schedule(dynamic) reduction(&& : all_fit)
    for (int64_t block = 0; block < b->out->block_count; block++) {
        b->steps_used[block] =
            fill_block(b, &b->out->blocks[block], &b->workspaces[omp_get_thread_num()]);
        all_fit = all_fit && b->steps_used[block] > 0;
    }
    return all_fit;
}

/* Moves each block's part of a table, which has so many words a step, up to the one before. */
static void close_gaps_in(const builder *b, uint32_t *table, int64_t words) {
    uint32_t *next = table;
    for (int64_t block = 0; block < b->out->block_count; block++) {
        int64_t count = b->steps_used[block] * words;
        memmove(next, table + b->out->blocks[block].first_step * words,
                (size_t)count * sizeof *table);
        next += count;
    }
}

static void close_gaps(const builder *b) {
    weft_colsorted *out = b->out;
#pragma omp parallel for num_threads(b->threads)
    for (int table = 0; table < 2; table++)
        close_gaps_in(b, table ? out->codes : b->sources, WEFT_STEP_ENTRIES);
    close_gaps_in(b, out->origins, WEFT_STEP_STRIPS);
    for (int64_t block = 0; block < out->block_count; block++) {
        out->steps += b->steps_used[block];
        out->blocks[block + 1].first_step = (uint32_t)out->steps;
    }
}

weft_status weft_colsorted_build(const weft_block_input *input, weft_workspace *work,
                                 const void *options, weft_block *block, bool *declined) {
    (void)work;
    const weft_device *device = input->stream->device;
    weft_colsorted *out = block->state;
    (void)options;
    out->rows = block->rows;
    if (weft_is_gpu(device))
        WEFT_TRY(
            weft_cut_row_blocks(device, input->pattern, weft_type_bytes(input->vector_type), out));
    *declined = out->block_count == 0;
    if (*declined)
        return WEFT_OK;
    builder b = {.pattern = input->pattern, .out = out};
    b.threads = (int)weft_min(device->threads, weft_ceil_div(out->block_count, BLOCKS_PER_THREAD));
    weft_status status = reserve(&b);
    *declined = status == WEFT_OK && !fill_blocks(&b);
    if (status == WEFT_OK && !*declined)
        close_gaps(&b);
    block->sources = b.sources;
    block->stored = out->steps * WEFT_STEP_ENTRIES;
    block->tasks = out->block_count;
    close_workspaces(&b);
    free(b.steps_used);
    return status;
}
