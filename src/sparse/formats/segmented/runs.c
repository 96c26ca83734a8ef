/* The runs of segmented-sum storage, and the spills that lead their carries to the rows. The device
 * finds the row in which each run ends, and the host links those. */
#define WEFT_LOOP_SET segmented_runs
#include "sparse/formats/segmented/stages.h"

enum {
    CHUNK_WORDS = WEFT_CHUNK_ENTRIES / 32,
    SEGMENT_COST = 2 /* in entries */
};

#define NO_ROW UINT32_MAX

typedef struct cutting {
    weft_segmented out;
    weft_column_blocks blocks;
    uint32_t first_run[WEFT_MAX_COLUMN_BLOCKS + 1];
    uint32_t *chunk_segment, *block_segment; /* the first of each chunk and column block */
    uint32_t *open_row;                      /* inside whose segment each run ends, or NO_ROW */
    uint32_t *spilled_rows;                  /* ascending */
    int64_t spilled_count;
} cutting;

WEFT_LOOP(count_ends, cutting) {
    const uint32_t *words = weft_end_words(&a->out) + i * CHUNK_WORDS;
    int count = 0;
    for (int word = 0; word < CHUNK_WORDS; word++)
        count += weft_count_bits(words[word]);
    a->chunk_segment[i] = (uint32_t)count;
}

WEFT_LOOP(find_block_segments, cutting) {
    a->block_segment[i] = a->chunk_segment[a->blocks.at[i].first_chunk];
}

WEFT_STEP uint32_t row_open_before(const cutting *a, int p, int64_t chunk) {
    const weft_column_block *block = &a->blocks.at[p];
    if (chunk == block->first_chunk || chunk == block[1].first_chunk ||
        weft_end_words(&a->out)[chunk * CHUNK_WORDS - 1] >> 31)
        return NO_ROW;
    uint32_t segment = a->chunk_segment[chunk];
    int64_t group = weft_find_start(weft_group_starts(&a->out, p), segment);
    return (uint32_t)weft_row_of_segment(&a->out, p, group, segment);
}

/* The last item is the run that only ends the others. */
WEFT_LOOP(list_runs, cutting) {
    int p = 0;
    while (p < a->out.column_blocks && a->first_run[p + 1] <= i)
        p++;
    const weft_column_block *block = &a->blocks.at[p];
    int64_t first = block->first_chunk;
    if (p < a->out.column_blocks) {
        int64_t chunks = block[1].first_chunk - first, nth = i - a->first_run[p];
        int64_t runs = a->first_run[p + 1] - a->first_run[p];
        a->open_row[i] = row_open_before(a, p, first + weft_share_start(chunks, runs, nth + 1));
        first += weft_share_start(chunks, runs, nth);
    }
    weft_segmented_run run = {(uint32_t)first, a->chunk_segment[first], block->first_column,
                              block->columns};
    a->out.runs[i] = run;
}

WEFT_LOOP(group_spills, cutting) {
    const weft_starts rows = {a->spilled_rows, 1, a->spilled_count};
    int64_t first = weft_find_start(rows, i * WEFT_GROUP_ROWS - 1);
    first += first < rows.count && rows.words[first] / WEFT_GROUP_ROWS < i;
    weft_row_group group = {0, 0};
    for (int64_t at = first; at < rows.count && rows.words[at] / WEFT_GROUP_ROWS == i; at++)
        group.rows |= 1U << rows.words[at] % WEFT_GROUP_ROWS;
    group.first = group.rows ? (uint32_t)first : 0;
    a->out.spill_groups[i] = group;
}

#ifndef __CUDACC__

#include "core/memory.h"
#include "core/sort.h"

typedef struct block_load {
    int64_t chunks, cost, runs;
} block_load;

static double cost_per_run(const block_load *load) {
    return (double)load->cost / (double)weft_max(1, load->runs);
}

/* A GPU runs one thread block on each multiprocessor, and each keeps to one narrow column block. */
static void deal_blocks(block_load *loads, int narrow_blocks, int multiprocessors) {
    int blocks = 0;
    for (block_load *p = loads; p < loads + narrow_blocks; p++) {
        p->runs = p->chunks > 0 ? WEFT_BLOCK_RUNS : 0;
        blocks += p->chunks > 0;
    }
    for (; blocks > 0 && blocks < multiprocessors; blocks++) {
        block_load *busiest = loads;
        for (block_load *p = loads; p < loads + narrow_blocks; p++)
            if (cost_per_run(p) > cost_per_run(busiest))
                busiest = p;
        if (busiest->runs >= busiest->chunks)
            break;
        busiest->runs += WEFT_BLOCK_RUNS;
    }
}

static void count_runs(const weft_device *device, const uint32_t *first_segment, int run_chunks,
                       cutting *c, weft_segmented *out) {
    block_load loads[WEFT_MAX_COLUMN_BLOCKS] = {{0}};
    for (int p = 0; p < out->column_blocks; p++) {
        const weft_column_block *block = &c->blocks.at[p];
        int64_t chunks = block[1].first_chunk - block->first_chunk;
        int64_t segments = first_segment[p + 1] - first_segment[p];
        loads[p] = (block_load){chunks, block->entries + SEGMENT_COST * segments,
                                weft_ceil_div(chunks, run_chunks)};
    }
    if (weft_is_gpu(device))
        deal_blocks(loads, out->narrow_blocks, device->multiprocessors);
    for (int p = 0; p < out->column_blocks; p++)
        c->first_run[p + 1] = c->first_run[p] + (uint32_t)loads[p].runs;
    out->segments = first_segment[out->column_blocks];
    out->run_count = c->first_run[out->column_blocks];
    out->narrow_runs = c->first_run[out->narrow_blocks];
}

static weft_status count_segments(weft_workspace *work, cutting *c, uint32_t *first_segment) {
    int64_t count = c->out.column_blocks + 1;
    WEFT_TRY(WEFT_TAKE(work, c->chunk_segment, c->out.chunks + 1));
    WEFT_TRY(WEFT_TAKE(work, c->block_segment, count));
    WEFT_TRY(weft_for_each(work->stream, &count_ends, weft_items(c->out.chunks), c));
    WEFT_TRY(weft_scan(work->stream, c->chunk_segment, c->out.chunks, NULL));
    WEFT_TRY(weft_for_each(work->stream, &find_block_segments, weft_items(count), c));
    return weft_device_copy(work->stream, first_segment, c->block_segment,
                            (size_t)count * sizeof *first_segment);
}

typedef struct host_tables {
    uint32_t *rows; /* first each run's open row, then the rows that have a spill */
    weft_pair *open;
    weft_spill *spills;
} host_tables;

/* Each row's first spill comes first, in row order; the others follow those, linked to them.
 * `open` has a sorted (row, run) for each of `count` runs. Returns the rows that have a spill. */
static int64_t link_spills(const host_tables *host, int64_t count, int64_t *spill_count) {
    const weft_pair *open = host->open;
    for (int64_t i = 0; i < count; i++)
        *spill_count += i == 0 || open[i].key != open[i - 1].key;
    uint32_t rows_done = 0, at = 0;
    for (int64_t i = 0; i < count; i++) {
        bool same_row = i > 0 && open[i].key == open[i - 1].key;
        if (same_row && open[i].value == open[i - 1].value + 1) {
            host->spills[at].runs++;
            continue;
        }
        if (same_row)
            host->spills[at].next = (uint32_t)*spill_count;
        else
            host->rows[rows_done] = (uint32_t)open[i].key;
        at = same_row ? (uint32_t)(*spill_count)++ : rows_done++;
        host->spills[at] = (weft_spill){(uint32_t)open[i].value, 1, 0};
    }
    return rows_done;
}

static weft_status list_spills(weft_workspace *work, cutting *c, host_tables *host,
                               weft_segmented *out) {
    int64_t count = 0;
    WEFT_TRY(WEFT_DOWNLOAD(work->stream, host->rows, c->open_row, out->run_count));
    WEFT_TRY(WEFT_NEW(host->open, 2 * out->run_count));
    WEFT_TRY(WEFT_NEW(host->spills, out->run_count));
    for (int64_t run = 0; run < out->run_count; run++)
        if (host->rows[run] != NO_ROW)
            host->open[count++] = (weft_pair){host->rows[run], (uint64_t)run};
    weft_sort_pairs(host->open, host->open + count, count);
    c->spilled_count = link_spills(host, count, &out->spill_count);
    weft_spill *spills;
    WEFT_TRY(WEFT_TAKE_COPY(work, spills, host->spills, out->spill_count));
    weft_keep(work, out->spills = spills);
    WEFT_TRY(WEFT_TAKE_COPY(work, c->spilled_rows, host->rows, c->spilled_count));
    return weft_for_each(work->stream, &group_spills, weft_items(out->group_count), c);
}

weft_status weft_cut_runs(weft_workspace *work, const weft_column_blocks *blocks, int run_chunks,
                          weft_segmented *segmented) {
    cutting c = {.out = *segmented, .blocks = *blocks};
    uint32_t first_segment[WEFT_MAX_COLUMN_BLOCKS + 1];
    WEFT_TRY(count_segments(work, &c, first_segment));
    count_runs(work->stream->device, first_segment, run_chunks, &c, segmented);
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, segmented->runs, segmented->run_count + 1));
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, segmented->spill_groups, segmented->group_count));
    WEFT_TRY(WEFT_TAKE(work, c.open_row, segmented->run_count));
    c.out = *segmented;
    WEFT_TRY(weft_for_each(work->stream, &list_runs, weft_items(segmented->run_count + 1), &c));
    host_tables host = {0};
    weft_status status = list_spills(work, &c, &host, segmented);
    free(host.rows);
    free(host.open);
    free(host.spills);
    return status;
}

#endif
