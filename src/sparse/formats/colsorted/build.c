/* Construction of column-sorted row blocks: a sort by block and column, placement in reserved
 * steps, and a copy of the steps that were used. */
#define WEFT_LOOP_SET colsorted_build
#include "sparse/formats/colsorted/stages.h"

#include "sparse/formats/searches.h"

enum {
    SHARE_ENTRIES = 1024,
    WIDE_KEY_BATCHES = 3 /* so that their sort takes no more memory than one of narrow keys */
};

typedef struct building {
    weft_pattern pattern;
    weft_colsorted out;
    weft_sorted_terms sorted;
    weft_draft_steps draft;
    uint32_t *row_of_sum, *sources;
    int64_t shares; /* into which the listing cuts each block */
    int column_bits;
} building;

/* A row's entries take its sums in turn. */
typedef struct row_sums {
    uint32_t first, count;
} row_sums;

WEFT_STEP row_sums sums_of(const building *a, const weft_row_span *span, int64_t row) {
    uint32_t first = row > span->first_row ? a->out.row_ends[row - 1] : 0;
    row_sums sums = {first, a->out.row_ends[row] - first};
    return sums;
}

WEFT_LOOP(list_terms, building) {
    int64_t in_batch = i / a->shares, share = i % a->shares;
    const weft_row_span span = a->draft.spans[a->sorted.first_block + in_batch];
    int64_t count =
        a->draft.spans[a->sorted.first_block + in_batch + 1].first_entry - span.first_entry;
    int64_t first = span.first_entry + weft_share_start(count, a->shares, share);
    int64_t end = span.first_entry + weft_share_start(count, a->shares, share + 1);
    const weft_starts rows = {a->pattern.row_start, 1, a->pattern.rows};
    int64_t row = weft_find_start(rows, first);
    for (int64_t entry = first + team.lane; entry < end; entry += team.lanes) {
        uint64_t key = (uint64_t)in_batch << a->column_bits | (uint32_t)a->pattern.columns[entry];
        row = weft_find_start_from(rows, row, entry);
        row_sums sums = sums_of(a, &span, row);
        uint32_t nth = (uint32_t)entry - a->pattern.row_start[row];
        uint32_t turn = nth / sums.count, sum = sums.first + nth % sums.count;
        int64_t at = entry - a->sorted.first_entry;
        a->sorted.keys[at * a->sorted.key_words] = (uint32_t)key;
        if (a->sorted.key_words == 2)
            a->sorted.keys[2 * at + 1] = (uint32_t)(key >> 32);
        a->sorted.terms[at] = sum << WEFT_OFFSET_BITS | turn;
        if (turn == 0)
            a->row_of_sum[span.first_sum + sum] = (uint32_t)row;
    }
}

WEFT_STEP int64_t block_of_step(const building *a, int64_t step) {
    const weft_starts steps = {&a->out.blocks->first_step, sizeof(weft_row_block) / 4,
                               a->out.block_count};
    return weft_find_start(steps, step);
}

WEFT_STEP int64_t draft_of_step(const building *a, int64_t block, int64_t step) {
    return step - a->out.blocks[block].first_step + a->draft.spans[block].first_step;
}

WEFT_LOOP(copy_codes, building) {
    int64_t block = block_of_step(a, i), from = draft_of_step(a, block, i);
    uint32_t padding = a->out.blocks[block].sums << WEFT_OFFSET_BITS;
    for (int strip = team.lane; strip < WEFT_STEP_STRIPS; strip += team.lanes)
        a->out.origins[i * WEFT_STEP_STRIPS + strip] =
            a->draft.origins[from * WEFT_STEP_STRIPS + strip];
    for (int slot = team.lane; slot < WEFT_STEP_ENTRIES; slot += team.lanes) {
        uint32_t code = a->draft.codes[from * WEFT_STEP_ENTRIES + slot];
        a->out.codes[i * WEFT_STEP_ENTRIES + slot] = code == WEFT_NO_ENTRY ? padding : code;
    }
}

WEFT_STEP uint32_t source_of(const building *a, const weft_row_span *span, uint32_t term) {
    uint32_t sum = term >> WEFT_OFFSET_BITS, turn = term & ((1U << WEFT_OFFSET_BITS) - 1);
    int64_t row = a->row_of_sum[span->first_sum + sum];
    row_sums sums = sums_of(a, span, row);
    return weft_entry_origin(&a->pattern, row, turn * sums.count + sum - sums.first);
}

WEFT_LOOP(find_sources, building) {
    int64_t block = block_of_step(a, i), from = draft_of_step(a, block, i);
    const weft_row_span span = a->draft.spans[block];
    for (int slot = team.lane; slot < WEFT_STEP_ENTRIES; slot += team.lanes) {
        uint32_t term = a->draft.terms[from * WEFT_STEP_ENTRIES + slot];
        a->sources[i * WEFT_STEP_ENTRIES + slot] =
            term == WEFT_NO_ENTRY ? WEFT_NO_ENTRY : source_of(a, &span, term);
    }
}

#ifndef __CUDACC__

#include "core/memory.h"

typedef struct host_tables {
    weft_row_span *spans;
    uint32_t *used;
    weft_row_block *blocks;
} host_tables;

static weft_range warps(int64_t count) {
    return (weft_range){count, WEFT_MAX_TEAM_LANES, 0};
}

static weft_status sort_batch(weft_workspace *work, building *b, int64_t entries) {
    weft_sorted_terms *sorted = &b->sorted;
    size_t key_bytes = (size_t)sorted->key_words * sizeof *sorted->keys;
    WEFT_TRY(weft_take(work, &sorted->keys, entries, key_bytes));
    WEFT_TRY(WEFT_TAKE(work, sorted->terms, entries));
    b->shares = weft_ceil_div(entries, sorted->blocks * SHARE_ENTRIES);
    WEFT_TRY(weft_for_each(work->stream, &list_terms, warps(sorted->blocks * b->shares), b));
    return weft_sort(work, &sorted->keys, key_bytes, &sorted->terms, entries,
                     b->column_bits + weft_bits_below(sorted->blocks));
}

static weft_status open_draft(weft_workspace *work, building *b, weft_row_span all) {
    weft_draft_steps *draft = &b->draft;
    int64_t steps = all.first_step;
    WEFT_TRY(WEFT_TAKE_ZEROED(work, draft->origins, steps * WEFT_STEP_STRIPS));
    WEFT_TRY(WEFT_TAKE_FILLED(work, draft->codes, steps * WEFT_STEP_ENTRIES, 0xff));
    WEFT_TRY(WEFT_TAKE_FILLED(work, draft->terms, steps * WEFT_STEP_ENTRIES, 0xff));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, draft->next_step, all.first_sum));
    return WEFT_TAKE(work, draft->used, b->out.block_count);
}

/* The draft is opened only after the first sort has returned its second buffers. */
static weft_status fill_draft(weft_workspace *work, building *b, const weft_row_span *spans) {
    int64_t count = b->out.block_count;
    weft_row_span all = spans[count];
    bool is_wide = b->column_bits + weft_bits_below(count) > 32;
    int64_t batch_entries = weft_ceil_div(all.first_entry, is_wide ? WIDE_KEY_BATCHES : 1);
    WEFT_TRY(WEFT_TAKE_COPY(work, b->draft.spans, spans, count + 1));
    WEFT_TRY(WEFT_TAKE(work, b->row_of_sum, all.first_sum));
    for (int64_t first = 0, end = 0; first < count; first = end) {
        int64_t limit = spans[first].first_entry + batch_entries;
        while (end < count && (spans[end].first_entry < limit || limit >= all.first_entry))
            end++;
        b->sorted = (weft_sorted_terms){first, end - first, spans[first].first_entry,
                                        .key_words = is_wide ? 2 : 1,
                                        .column_mask = (1U << b->column_bits) - 1};
        WEFT_TRY(sort_batch(work, b, spans[end].first_entry - spans[first].first_entry));
        if (first == 0)
            WEFT_TRY(open_draft(work, b, all));
        WEFT_TRY(weft_place_terms(work->stream, &b->sorted, &b->draft));
        weft_give_back(work, b->sorted.keys);
        weft_give_back(work, b->sorted.terms);
    }
    weft_give_back(work, b->draft.next_step);
    return WEFT_OK;
}

/* Says whether all blocks fit in their reserved steps. */
static bool list_blocks(const host_tables *host, weft_colsorted *out) {
    for (int64_t i = 0; i < out->block_count; i++) {
        const weft_row_span *span = &host->spans[i];
        if (host->used[i] == 0)
            return false;
        host->blocks[i] = (weft_row_block){span->first_row, (uint32_t)out->steps,
                                           span[1].first_sum - span->first_sum};
        out->steps += host->used[i];
    }
    host->blocks[out->block_count] = (weft_row_block){(uint32_t)out->rows, (uint32_t)out->steps, 0};
    return true;
}

static weft_status copy_used_steps(weft_workspace *work, building *b, weft_block *block) {
    weft_colsorted *out = block->state;
    block->stored = out->steps * WEFT_STEP_ENTRIES;
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, out->origins, out->steps * WEFT_STEP_STRIPS));
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, out->codes, block->stored));
    b->out = *out;
    WEFT_TRY(weft_for_each(work->stream, &copy_codes, warps(out->steps), b));
    weft_give_back(work, b->draft.codes);
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, block->sources, block->stored));
    b->sources = block->sources;
    return weft_for_each(work->stream, &find_sources, warps(out->steps), b);
}

static weft_status build(const weft_block_input *input, weft_workspace *work, host_tables *host,
                         weft_block *block, bool *declined) {
    weft_colsorted *out = block->state;
    out->rows = block->rows;
    WEFT_TRY(weft_cut_row_blocks(work, input->pattern, block->entries,
                                 weft_type_bytes(input->vector_type), out, &host->spans));
    if (out->block_count == 0)
        return WEFT_OK;
    building b = {*input->pattern, *out, .column_bits = weft_bits_below(block->cols)};
    WEFT_TRY(fill_draft(work, &b, host->spans));
    WEFT_TRY(WEFT_DOWNLOAD(work->stream, host->used, b.draft.used, out->block_count));
    WEFT_TRY(WEFT_NEW(host->blocks, out->block_count + 1));
    if (!list_blocks(host, out))
        return WEFT_OK;
    *declined = false;
    block->tasks = out->block_count;
    weft_row_block *blocks;
    WEFT_TRY(WEFT_TAKE_COPY(work, blocks, host->blocks, out->block_count + 1));
    weft_keep(work, out->blocks = blocks);
    return copy_used_steps(work, &b, block);
}

weft_status weft_colsorted_build(const weft_block_input *input, weft_workspace *work,
                                 const void *options, weft_block *block, bool *declined) {
    (void)options;
    *declined = true;
    if (!weft_is_gpu(input->stream->device))
        return WEFT_OK;
    host_tables host = {0};
    weft_status status = build(input, work, &host, block, declined);
    free(host.spans);
    free(host.used);
    free(host.blocks);
    return status;
}

#endif
