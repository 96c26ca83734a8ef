/* Construction of segmented-sum storage from CSR: column blocks, runs, and the lists of carries. */
#include "sparse/formats/segmented/segmented.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sort.h"

enum {
    BAND_ROWS = 32 * WEFT_GROUP_ROWS, /* what one thread builds at a time */
    SEGMENT_COST = 2,                 /* in entries */
    LOOK_AHEAD = 32                   /* likewise */
};

typedef struct column_block {
    int64_t first_column, columns;
    int64_t entries, segments;
    int64_t first_chunk, first_segment;
    int64_t first_run, runs;
} column_block;

typedef struct tally {
    uint32_t entries, segments;
} tally;

typedef struct builder {
    const weft_device *device;
    const weft_pattern *pattern;
    const weft_segmented_options *options;
    size_t value_bytes;
    weft_segmented *out;
    uint32_t *sources;

    column_block column_blocks[WEFT_MAX_COLUMN_BLOCKS];
    uint32_t *renumbered; /* the inverse of the column order */
    int64_t bands;
    tally *tallies; /* [band][column block]: first what a band has, then where that starts in the
                       column block */
} builder;

static int64_t chunks_of(const column_block *p) {
    return weft_ceil_div(p->entries, WEFT_CHUNK_ENTRIES);
}

static inline uint32_t column_at(const builder *b, uint32_t entry) {
    int32_t column = b->pattern->columns[entry];
    if (!b->renumbered)
        return (uint32_t)column;
    /* The callers branch on each column, which keeps the processor from reading ahead itself. */
    int64_t ahead = weft_min(entry + (int64_t)LOOK_AHEAD, weft_pattern_entries(b->pattern) - 1);
    __builtin_prefetch(&b->renumbered[b->pattern->columns[ahead]]);
    return b->renumbered[column];
}

static inline int column_block_of(const builder *b, uint32_t column) {
    const weft_segmented_options *options = b->options;
    int64_t past_narrow = column - options->narrow_blocks * options->narrow_width;
    if (past_narrow < 0)
        return (int)(column / (uint32_t)options->narrow_width);
    return options->narrow_blocks + (int)((uint32_t)past_narrow / (uint32_t)options->wide_width);
}

static weft_status cut_columns(builder *b) {
    weft_segmented *out = b->out;
    int64_t columns = out->column_order ? out->ordered_columns : b->pattern->cols;
    for (int64_t first = 0; first < columns; out->column_blocks++) {
        bool narrow = out->column_blocks < b->options->narrow_blocks;
        int64_t width = narrow ? b->options->narrow_width : b->options->wide_width;
        b->column_blocks[out->column_blocks] =
            (column_block){first, .columns = weft_min(width, columns - first)};
        out->narrow_blocks += narrow;
        first += width;
    }
    if (!out->column_order)
        return WEFT_OK;
    WEFT_TRY(WEFT_NEW(b->renumbered, b->pattern->cols));
    for (int64_t i = 0; i < columns; i++)
        b->renumbered[out->column_order[i]] = (uint32_t)i;
    return WEFT_OK;
}

static void count_band(const builder *b, int64_t band) {
    const weft_pattern *pattern = b->pattern;
    tally tallies[WEFT_MAX_COLUMN_BLOCKS] = {{0}};
    for (int64_t row = band * BAND_ROWS; row < weft_min(pattern->rows, (band + 1) * BAND_ROWS);
         row++) {
        uint32_t touched = 0;
        for (uint32_t entry = pattern->row_start[row]; entry < pattern->row_start[row + 1];
             entry++) {
            int p = column_block_of(b, column_at(b, entry));
            tallies[p].entries++;
            touched |= 1U << p;
        }
        for (; touched; touched &= touched - 1)
            tallies[__builtin_ctz(touched)].segments++;
    }
    memcpy(b->tallies + band * b->out->column_blocks, tallies,
           (size_t)b->out->column_blocks * sizeof *tallies);
}

static void place_column_blocks(builder *b) {
    weft_segmented *out = b->out;
    for (int i = 0; i < out->column_blocks; i++) {
        column_block *p = &b->column_blocks[i];
        for (int64_t band = 0; band < b->bands; band++) {
            tally *at = &b->tallies[band * out->column_blocks + i], counted = *at;
            *at = (tally){(uint32_t)p->entries, (uint32_t)p->segments};
            p->entries += counted.entries;
            p->segments += counted.segments;
        }
        p->first_chunk = out->chunks;
        p->first_segment = out->segments;
        out->chunks += chunks_of(p);
        out->segments += p->segments;
        if (i < out->narrow_blocks)
            out->narrow_chunks = out->chunks;
    }
}

static inline int64_t stored_at(const builder *b, int64_t entry, size_t element_bytes) {
    return weft_is_gpu(b->device) ? weft_interleaved(entry, element_bytes) : weft_transposed(entry);
}

static inline void store_entry(const builder *b, int64_t entry, uint32_t column, uint32_t source) {
    int64_t wide_entry = entry - b->out->narrow_chunks * WEFT_CHUNK_ENTRIES;
    if (wide_entry < 0)
        b->out->narrow_columns[stored_at(b, entry, sizeof(uint16_t))] = (uint16_t)column;
    else
        b->out->wide_columns[stored_at(b, wide_entry, sizeof(uint32_t))] = column;
    b->sources[stored_at(b, entry, b->value_bytes)] = source;
}

/* `next` holds each column block's next entry. Returns the column blocks in which the row has a
 * segment. */
static uint32_t fill_row(const builder *b, int64_t row, int64_t *next) {
    uint32_t touched = 0, first = b->pattern->row_start[row];
    for (uint32_t nth = 0; nth < weft_row_length(b->pattern, row); nth++) {
        uint32_t column = column_at(b, first + nth);
        int p = column_block_of(b, column);
        store_entry(b, next[p]++, column - (uint32_t)b->column_blocks[p].first_column,
                    weft_entry_origin(b->pattern, row, nth));
        touched |= 1U << p;
    }
    return touched;
}

static void fill_band(const builder *b, int64_t band) {
    const weft_segmented *out = b->out;
    int64_t next_entry[WEFT_MAX_COLUMN_BLOCKS] = {0}, next_segment[WEFT_MAX_COLUMN_BLOCKS] = {0};
    for (int p = 0; p < out->column_blocks; p++) {
        tally start = b->tallies[band * out->column_blocks + p];
        next_entry[p] = b->column_blocks[p].first_chunk * WEFT_CHUNK_ENTRIES + start.entries;
        next_segment[p] = b->column_blocks[p].first_segment + start.segments;
    }
    for (int64_t row = band * BAND_ROWS; row < weft_min(out->rows, (band + 1) * BAND_ROWS); row++) {
        weft_row_group *groups = out->groups + row / WEFT_GROUP_ROWS * out->column_blocks;
        for (int p = 0; row % WEFT_GROUP_ROWS == 0 && p < out->column_blocks; p++)
            groups[p] = (weft_row_group){0, (uint32_t)next_segment[p]};
        for (uint32_t touched = fill_row(b, row, next_entry); touched; touched &= touched - 1) {
            int p = __builtin_ctz(touched);
            int64_t last = next_entry[p] - 1;
            /* Two bands can meet inside a byte. */
            __atomic_fetch_or(&out->ends[last / 8], 1U << last % 8, __ATOMIC_RELAXED);
            groups[p].rows |= 1U << row % WEFT_GROUP_ROWS;
            next_segment[p]++;
        }
    }
}

static weft_status fill(builder *b) {
    weft_segmented *out = b->out;
    int64_t stored = out->chunks * WEFT_CHUNK_ENTRIES;
    int64_t narrow = out->narrow_chunks * WEFT_CHUNK_ENTRIES;
    WEFT_TRY(WEFT_NEW(out->narrow_columns, narrow));
    WEFT_TRY(WEFT_NEW(out->wide_columns, stored - narrow));
    WEFT_TRY(WEFT_NEW(b->sources, stored));
    WEFT_TRY(WEFT_NEW_ZEROED(out->ends, stored / 8));
    WEFT_TRY(WEFT_NEW(out->groups, out->column_blocks * out->group_count));
#pragma omp parallel for num_threads(b->device->threads) schedule(dynamic)
    for (int64_t band = 0; band < b->bands; band++)
        fill_band(b, band);
    for (const column_block *p = b->column_blocks; p < b->column_blocks + out->column_blocks; p++)
        for (int64_t entry = p->entries; entry % WEFT_CHUNK_ENTRIES != 0; entry++)
            store_entry(b, p->first_chunk * WEFT_CHUNK_ENTRIES + entry, 0, WEFT_NO_ENTRY);
    return WEFT_OK;
}

static double cost_per_run(const column_block *p) {
    return (double)(p->entries + SEGMENT_COST * p->segments) / (double)weft_max(1, p->runs);
}

/* A GPU runs one thread block on each multiprocessor, and each keeps to one narrow column block. */
static void deal_blocks(builder *b) {
    int blocks = 0;
    for (column_block *p = b->column_blocks; p < b->column_blocks + b->out->narrow_blocks; p++) {
        p->runs = p->entries > 0 ? WEFT_BLOCK_RUNS : 0;
        blocks += p->entries > 0;
    }
    for (; blocks > 0 && blocks < b->device->multiprocessors; blocks++) {
        column_block *busiest = b->column_blocks;
        for (column_block *p = b->column_blocks; p < b->column_blocks + b->out->narrow_blocks; p++)
            if (cost_per_run(p) > cost_per_run(busiest))
                busiest = p;
        if (busiest->runs >= chunks_of(busiest))
            break;
        busiest->runs += WEFT_BLOCK_RUNS;
    }
}

static void count_runs(builder *b) {
    bool gpu = weft_is_gpu(b->device);
    for (column_block *p = b->column_blocks; p < b->column_blocks + b->out->column_blocks; p++)
        p->runs = weft_ceil_div(chunks_of(p), b->options->run_chunks);
    if (gpu)
        deal_blocks(b);
    for (int i = 0; i < b->out->column_blocks; i++) {
        b->column_blocks[i].first_run = b->out->run_count;
        b->out->run_count += b->column_blocks[i].runs;
        if (i < b->out->narrow_blocks)
            b->out->narrow_runs = b->out->run_count;
    }
}

static int64_t count_ends(const uint8_t *ends, int64_t first_chunk, int64_t end_chunk) {
    const int64_t chunk_words = WEFT_CHUNK_ENTRIES / 64;
    int64_t count = 0;
    for (int64_t word = first_chunk * chunk_words; word < end_chunk * chunk_words; word++)
        count += __builtin_popcountll(weft_bits_at(ends, 8, word));
    return count;
}

static weft_status cut_runs(builder *b) {
    weft_segmented *out = b->out;
    count_runs(b);
    WEFT_TRY(WEFT_NEW(out->runs, out->run_count + 1));
    int64_t segment = 0;
    for (const column_block *p = b->column_blocks; p < b->column_blocks + out->column_blocks; p++) {
        for (int64_t run = 0; run < p->runs; run++) {
            int64_t first = p->first_chunk + weft_share_start(chunks_of(p), p->runs, run);
            int64_t end = p->first_chunk + weft_share_start(chunks_of(p), p->runs, run + 1);
            out->runs[p->first_run + run] =
                (weft_segmented_run){(uint32_t)first, (uint32_t)segment, (uint32_t)p->first_column,
                                     (uint32_t)p->columns};
            segment += count_ends(out->ends, first, end);
        }
    }
    out->runs[out->run_count] =
        (weft_segmented_run){(uint32_t)out->chunks, (uint32_t)segment, 0, 0};
    return WEFT_OK;
}

/* Moves *group forward to the one that holds the segment, and returns the segment's row. */
static uint32_t row_of_segment(const weft_segmented *out, int block_number, int64_t *group,
                               uint32_t segment) {
    const weft_row_group *at = out->groups + *group * out->column_blocks + block_number;
    for (; segment >= at->first + __builtin_popcount(at->rows); at += out->column_blocks)
        ++*group;
    uint32_t rows = at->rows;
    for (uint32_t skipped = at->first; skipped < segment; skipped++)
        rows &= rows - 1;
    return (uint32_t)(*group * WEFT_GROUP_ROWS + __builtin_ctz(rows));
}

/* Lists (row, run) for each run that ends inside a segment. */
static int64_t find_open_runs(const builder *b, weft_pair *open) {
    const weft_segmented *out = b->out;
    int64_t count = 0;
    for (int i = 0; i < out->column_blocks; i++) {
        const column_block *p = &b->column_blocks[i];
        int64_t group = 0;
        for (int64_t run = p->first_run; run < p->first_run + p->runs; run++) {
            weft_segmented_run next = out->runs[run + 1];
            if (next.first_chunk == p->first_chunk ||
                next.first_chunk == p->first_chunk + chunks_of(p))
                continue;
            if (out->ends[(int64_t)next.first_chunk * WEFT_CHUNK_ENTRIES / 8 - 1] >> 7)
                continue;
            uint32_t row = row_of_segment(out, i, &group, next.first_segment);
            open[count++] = (weft_pair){row, (uint64_t)run};
        }
    }
    return count;
}

/* Each row's first spill comes first, in row order; the others follow those, linked to them. */
static void link_spills(weft_segmented *out, const weft_pair *open, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        out->spill_count += i == 0 || open[i].key != open[i - 1].key;
    uint32_t rows_done = 0, at = 0;
    for (int64_t i = 0; i < count; i++) {
        bool same_row = i > 0 && open[i].key == open[i - 1].key;
        if (same_row && open[i].value == open[i - 1].value + 1) {
            out->spills[at].runs++;
            continue;
        }
        weft_row_group *group = &out->spill_groups[open[i].key / WEFT_GROUP_ROWS];
        if (!group->rows)
            group->first = rows_done;
        group->rows |= 1U << open[i].key % WEFT_GROUP_ROWS;
        if (same_row)
            out->spills[at].next = (uint32_t)out->spill_count;
        at = same_row ? (uint32_t)out->spill_count++ : rows_done++;
        out->spills[at] = (weft_spill){(uint32_t)open[i].value, 1, 0};
    }
}

static weft_status list_spills(const builder *b) {
    weft_segmented *out = b->out;
    weft_pair *open;
    WEFT_TRY(WEFT_NEW(out->spills, out->run_count));
    WEFT_TRY(WEFT_NEW_ZEROED(out->spill_groups, out->group_count));
    WEFT_TRY(WEFT_NEW(open, 2 * out->run_count));
    int64_t count = find_open_runs(b, open);
    weft_sort_pairs(open, open + count, count);
    link_spills(out, open, count);
    free(open);
    return WEFT_OK;
}

static weft_status build(builder *b) {
    WEFT_TRY(cut_columns(b));
    WEFT_TRY(WEFT_NEW(b->tallies, b->bands * b->out->column_blocks));
#pragma omp parallel for num_threads(b->device->threads) schedule(dynamic)
    for (int64_t band = 0; band < b->bands; band++)
        count_band(b, band);
    place_column_blocks(b);
    WEFT_TRY(fill(b));
    WEFT_TRY(cut_runs(b));
    return list_spills(b);
}

weft_status weft_segmented_build(const weft_block_input *input, weft_workspace *work,
                                 const void *options, weft_block *block, bool *declined) {
    (void)work;
    const weft_segmented_options *chosen = options;
    weft_segmented *out = block->state;
    *out = (weft_segmented){
        .rows = block->rows,
        .group_count = weft_ceil_div(block->rows, WEFT_GROUP_ROWS),
        .is_column_blocked = chosen->is_column_blocked,
        .narrow_width = chosen->narrow_width,
        .ordered_columns = chosen->ordered_columns,
        .tasks =
            weft_ceil_div(block->rows, weft_is_gpu(input->stream->device) ? WEFT_GPU_ENDING_ROWS
                                                                          : WEFT_CPU_ENDING_ROWS),
    };
    if (chosen->column_order) {
        WEFT_TRY(WEFT_NEW(out->column_order, out->ordered_columns));
        memcpy(out->column_order, chosen->column_order,
               (size_t)out->ordered_columns * sizeof *out->column_order);
    }
    builder b = {input->stream->device,
                 input->pattern,
                 chosen,
                 weft_type_bytes(input->storage_type),
                 out,
                 .bands = weft_ceil_div(block->rows, BAND_ROWS)};
    weft_status status = build(&b);
    block->sources = b.sources;
    block->stored = out->chunks * WEFT_CHUNK_ENTRIES;
    block->tasks = out->tasks;
    *declined = false;
    free(b.renumbered);
    free(b.tallies);
    return status;
}
