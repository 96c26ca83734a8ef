/* Construction of BSR storage from a CSR pattern, and the search for each block's mirror image.
 *
 * A block row without holes is full: the place of each entry then follows from its number, and a
 * team shares the work. One lane merges the rows of any other. */
#define WEFT_LOOP_SET bsr_build
#include "sparse/formats/bsr/bsr.h"

#include "device/parallel.h"
#include "sparse/formats/bsr/cost.h"
#include "sparse/formats/bsr/walk.h"

typedef struct builder {
    weft_pattern pattern;
    weft_bsr bsr;
    bool *is_full; /* of each block row */
    uint32_t *sources;
    int64_t reach; /* in rows, of a mirror image */
} builder;

WEFT_STEP int64_t first_row_of(const weft_bsr *b, int64_t block_row) {
    return block_row * b->shape.size - b->shape.phase;
}

/* The blocks that the block row has if it is full, or 0 if the lengths of its rows rule that out.
 */
WEFT_STEP uint32_t blocks_if_full(const weft_pattern *pattern, int64_t first_row, int size) {
    if (first_row < 0 || first_row + size > pattern->rows)
        return 0;
    uint32_t length = weft_row_length(pattern, first_row), differs = length % size;
    for (int i = 1; i < size; i++)
        differs |= weft_row_length(pattern, first_row + i) ^ length;
    return differs ? 0 : length / size;
}

/* Columns ascend, so a row has all those of a block if it has the first and the last in place. */
WEFT_STEP bool is_full_block(const int32_t *columns, size_t row_length, weft_bsr_shape shape) {
    int32_t first = columns[0], differs = (first + shape.phase) % shape.size;
    for (int i = 0; i < shape.size; i++, columns += row_length)
        differs |= (columns[0] ^ first) | (columns[shape.size - 1] ^ (first + shape.size - 1));
    return !differs;
}

WEFT_LOOP(count_full, builder) {
    const weft_bsr *b = &a->bsr;
    int64_t first_row = first_row_of(b, i);
    uint32_t blocks = blocks_if_full(&a->pattern, first_row, b->shape.size), lower = 0;
    size_t size = (size_t)b->shape.size;
    bool has_holes = blocks == 0;
    for (uint32_t nth = team.lane; nth < blocks; nth += team.lanes) {
        const int32_t *columns = a->pattern.columns + a->pattern.row_start[first_row] + nth * size;
        has_holes |= !is_full_block(columns, blocks * size, b->shape);
        lower += columns[0] < first_row;
    }
    has_holes = weft_team_ballot(team, has_holes);
    lower = weft_team_sum(team, lower);
    if (team.lane > 0)
        return;
    a->is_full[i] = !has_holes;
    b->starts[i] = blocks;
    b->lower_starts[i] = lower;
}

/* Also sums all blocks, and all lower ones. */
WEFT_REDUCTION(count_others, builder) {
    const weft_bsr *b = &a->bsr;
    if (!a->is_full[i]) {
        weft_bsr_walk w = weft_bsr_start_walk(&a->pattern, b->shape, i);
        uint32_t blocks = 0, lower = 0;
        for (; weft_bsr_next_block(&w); blocks++)
            lower += w.column < w.first_row;
        b->starts[i] = blocks;
        b->lower_starts[i] = lower;
    }
    tally->sum[0] += b->starts[i];
    tally->sum[1] += b->lower_starts[i];
}

/* Places the blocks of a full block row from number `first` up to `end`, which lie together. */
WEFT_STEP void place_run(const builder *a, weft_team team, int64_t block_row, uint32_t first,
                         uint32_t end, uint32_t size) {
    const weft_bsr *b = &a->bsr;
    int64_t first_row = first_row_of(b, block_row);
    const int32_t *columns = a->pattern.columns + a->pattern.row_start[first_row];
    uint32_t start = b->starts[block_row], area = size * size;
    uint32_t place = weft_bsr_place(b, block_row, start + first);
    for (uint32_t nth = first + team.lane; nth < end; nth += team.lanes) {
        weft_bsr_link link = {columns[(size_t)nth * size], 2 * (place + nth - first)};
        b->links[start + nth] = link;
    }
    uint32_t *sources = a->sources + (size_t)place * area;
    for (uint32_t at = team.lane; at < (end - first) * area; at += team.lanes)
        sources[at] = weft_entry_origin(&a->pattern, first_row + at % area / size,
                                        (first + at / area) * size + at % size);
}

WEFT_STEP void place_runs(const builder *a, weft_team team, int64_t block_row, uint32_t size) {
    const uint32_t *all = a->bsr.starts + block_row, *lower = a->bsr.lower_starts + block_row;
    place_run(a, team, block_row, 0, lower[1] - lower[0], size);
    place_run(a, team, block_row, lower[1] - lower[0], all[1] - all[0], size);
}

/* Each size is a constant, since a division by a variable would cost more than the store. */
WEFT_LOOP(place_full, builder) {
    if (!a->is_full[i])
        return;
    if (a->bsr.shape.size == 2)
        place_runs(a, team, i, 2);
    else if (a->bsr.shape.size == 3)
        place_runs(a, team, i, 3);
    else if (a->bsr.shape.size == 4)
        place_runs(a, team, i, 4);
    else if (a->bsr.shape.size == 5)
        place_runs(a, team, i, 5);
    else
        place_runs(a, team, i, WEFT_BSR_LARGEST);
}

WEFT_STEP void place_entries(const weft_bsr_walk *w, uint32_t *sources) {
    const weft_pattern *pattern = w->pattern;
    int size = w->shape.size;
    for (int i = 0; i < WEFT_BSR_LARGEST && i < size; i++, sources += size) {
        int64_t row = w->first_row + i;
        for (int j = 0; j < size; j++)
            sources[j] = WEFT_NO_ENTRY;
        for (uint32_t at = w->first[i]; at < w->next[i]; at++)
            sources[pattern->columns[at] - w->column] =
                weft_entry_origin(pattern, row, at - pattern->row_start[row]);
    }
}

WEFT_LOOP(place_others, builder) {
    const weft_bsr *b = &a->bsr;
    if (a->is_full[i])
        return;
    weft_bsr_walk w = weft_bsr_start_walk(&a->pattern, b->shape, i);
    for (uint32_t at = b->starts[i]; weft_bsr_next_block(&w); at++) {
        uint32_t place = weft_bsr_place(b, i, at);
        weft_bsr_link link = {w.column, 2 * place};
        b->links[at] = link;
        place_entries(&w, a->sources + (int64_t)place * b->shape.size * b->shape.size);
    }
}

/* The place of the block with this first column, or WEFT_NO_ENTRY. */
WEFT_STEP uint32_t find_block(const weft_bsr *b, int64_t block_row, int64_t column) {
    uint32_t low = b->starts[block_row], end = b->starts[block_row + 1];
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (b->links[middle].column < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && b->links[low].column == column ? b->links[low].code / 2 : WEFT_NO_ENTRY;
}

/* Counts those that it finds. One that has left the cache would cost more than the block itself,
 * which lies in a stream. */
WEFT_REDUCTION(find_mirrors, builder) {
    const weft_bsr *b = &a->bsr;
    int64_t first_row = first_row_of(b, i);
    uint32_t start = b->lower_starts[i], count = b->lower_starts[i + 1] - start;
    for (uint32_t nth = team.lane; nth < count; nth += team.lanes) {
        int32_t column = b->links[b->starts[i] + nth].column;
        uint32_t mirror = first_row - column <= a->reach
                              ? find_block(b, (column + b->shape.phase) / b->shape.size, first_row)
                              : WEFT_NO_ENTRY;
        b->mirrors[start + nth] = mirror;
        tally->sum[0] += mirror != WEFT_NO_ENTRY;
    }
}

#ifndef __CUDACC__

/* No sum overflows, since there are no more blocks than entries. */
static weft_status count_blocks(weft_workspace *work, builder *a, weft_block *block) {
    const weft_stream *stream = work->stream;
    weft_bsr *b = block->state;
    WEFT_TRY(WEFT_DEVICE_NEW(stream, b->starts, b->block_rows + 1));
    WEFT_TRY(WEFT_DEVICE_NEW(stream, b->lower_starts, b->block_rows + 1));
    WEFT_TRY(WEFT_TAKE(work, a->is_full, b->block_rows));
    a->bsr = *b;
    weft_range teams = weft_teams(b->block_rows, block->entries, 2 * b->shape.size * b->shape.size);
    weft_tally total;
    WEFT_TRY(weft_for_each(stream, &count_full, teams, a));
    WEFT_TRY(weft_tally_each(stream, &count_others, weft_items(b->block_rows), a, &total));
    b->blocks = (uint32_t)total.sum[0];
    b->lower_blocks = (uint32_t)total.sum[1];
    WEFT_TRY(weft_scan(stream, b->starts, b->block_rows, NULL));
    return weft_scan(stream, b->lower_starts, b->block_rows, NULL);
}

static weft_status place_blocks(const weft_stream *stream, builder *a, weft_block *block) {
    weft_bsr *b = block->state;
    WEFT_TRY(WEFT_DEVICE_NEW(stream, b->links, b->blocks));
    WEFT_TRY(WEFT_DEVICE_NEW(stream, b->mirrors, b->lower_blocks));
    WEFT_TRY(WEFT_DEVICE_NEW(stream, b->mirrored, 1));
    WEFT_TRY(stream->device->ops->fill(stream, b->mirrored, 0, sizeof *b->mirrored));
    WEFT_TRY(WEFT_DEVICE_NEW(stream, block->sources, block->stored));
    a->bsr = *b;
    a->sources = block->sources;
    WEFT_TRY(weft_for_each(stream, &place_full, weft_teams(b->block_rows, block->stored, 12), a));
    return weft_for_each(stream, &place_others, weft_items(b->block_rows), a);
}

weft_status weft_bsr_build(const weft_block_input *input, weft_workspace *work, const void *options,
                           weft_block *block, bool *declined) {
    const weft_device *device = input->stream->device;
    const weft_pattern *pattern = input->pattern;
    weft_bsr_shape shape = *(const weft_bsr_shape *)options;
    weft_bsr *b = block->state;
    *b = (weft_bsr){shape, pattern->rows, pattern->cols,
                    .block_rows = weft_bsr_block_rows(pattern, shape)};
    /* A CPU's threads work far apart, so each has only a share of the cache. */
    builder a = {*pattern, .reach = weft_bsr_reach(input, block->entries) /
                                    (weft_is_gpu(device) ? 1 : device->threads)};
    WEFT_TRY(count_blocks(work, &a, block));
    weft_bsr_counts counts = {block->entries, b->blocks, 0};
    block->stored = counts.blocks * shape.size * shape.size;
    *declined = block->stored > WEFT_MAX_LOCAL_ENTRIES ||
                weft_bsr_relative_bytes(input, shape.size, counts) > WEFT_BSR_MAX_IF_UNSYMMETRIC;
    if (*declined)
        return WEFT_OK;
    WEFT_TRY(place_blocks(input->stream, &a, block));
    weft_tally found;
    WEFT_TRY(weft_tally_each(input->stream, &find_mirrors,
                             weft_teams(b->block_rows, b->lower_blocks, 1), &a, &found));
    counts.mirrored = found.sum[0];
    *declined = weft_bsr_relative_bytes(input, shape.size, counts) > WEFT_BSR_MAX_IF_SYMMETRIC;
    block->tasks =
        weft_ceil_div(b->block_rows, weft_is_gpu(device) ? WEFT_BSR_GPU_TASK_ROWS(shape.size)
                                                         : WEFT_BSR_CPU_TASK_ROWS);
    return WEFT_OK;
}

#endif
