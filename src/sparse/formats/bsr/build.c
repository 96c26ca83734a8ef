/* Construction of BSR storage from a CSR pattern, and the search for each block's mirror image. */
#include "sparse/formats/bsr/bsr.h"

#include "core/memory.h"
#include "sparse/formats/bsr/cost.h"
#include "sparse/formats/bsr/walk.h"

/* No sum overflows, since there are no more blocks than entries. */
static weft_status count_blocks(const weft_block_input *input, weft_bsr *b) {
    WEFT_TRY(WEFT_NEW_ZEROED(b->starts, b->block_rows + 1));
    WEFT_TRY(WEFT_NEW_ZEROED(b->lower_starts, b->block_rows + 1));
#pragma omp parallel for num_threads(input->stream->device->threads)
    for (int64_t row = 0; row < b->block_rows; row++) {
        weft_bsr_walk w = weft_bsr_start_walk(input->pattern, b->shape, row);
        while (weft_bsr_next_block(&w)) {
            b->starts[row + 1]++;
            b->lower_starts[row + 1] += w.column < w.first_row;
        }
    }
    for (int64_t row = 0; row < b->block_rows; row++) {
        b->starts[row + 1] += b->starts[row];
        b->lower_starts[row + 1] += b->lower_starts[row];
    }
    b->blocks = b->starts[b->block_rows];
    b->lower_blocks = b->lower_starts[b->block_rows];
    return WEFT_OK;
}

static void place_entries(const weft_bsr_walk *w, uint32_t *sources) {
    const weft_pattern *pattern = w->pattern;
    int size = w->shape.size;
    for (int i = 0; i < size; i++, sources += size) {
        int64_t row = w->first_row + i;
        for (int j = 0; j < size; j++)
            sources[j] = WEFT_NO_ENTRY;
        for (uint32_t at = w->first[i]; at < w->next[i]; at++)
            sources[pattern->columns[at] - w->column] =
                weft_entry_origin(pattern, row, at - pattern->row_start[row]);
    }
}

static void place_blocks(const weft_block_input *input, const weft_bsr *b, uint32_t *sources) {
    int64_t area = (int64_t)b->shape.size * b->shape.size;
#pragma omp parallel for num_threads(input->stream->device->threads)
    for (int64_t row = 0; row < b->block_rows; row++) {
        weft_bsr_walk w = weft_bsr_start_walk(input->pattern, b->shape, row);
        for (uint32_t at = b->starts[row]; weft_bsr_next_block(&w); at++) {
            uint32_t place = weft_bsr_place(b, row, at);
            b->links[at] = (weft_bsr_link){w.column, 2 * place};
            place_entries(&w, sources + place * area);
        }
    }
}

/* The place of the block with this first column, or WEFT_NO_ENTRY. */
static uint32_t find_block(const weft_bsr *b, int64_t block_row, int64_t column) {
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

/* Returns how many it has found. One that has left the cache would cost more than the block itself,
 * which lies in a stream. A CPU's threads work far apart, so each has only a share of the cache. */
static int64_t find_mirrors(const weft_block_input *input, const weft_bsr *b) {
    const weft_device *device = input->stream->device;
    int64_t reach = weft_bsr_reach(input) / (weft_is_gpu(device) ? 1 : device->threads), found = 0;
#pragma omp parallel for num_threads(device->threads) reduction(+ : found)
    for (int64_t row = 0; row < b->block_rows; row++) {
        int64_t first_row = row * b->shape.size - b->shape.phase;
        const weft_bsr_link *link = b->links + b->starts[row];
        for (uint32_t at = b->lower_starts[row]; at < b->lower_starts[row + 1]; at++, link++) {
            int64_t mirror_row = (link->column + b->shape.phase) / b->shape.size;
            b->mirrors[at] = first_row - link->column <= reach
                                 ? find_block(b, mirror_row, first_row)
                                 : WEFT_NO_ENTRY;
            found += b->mirrors[at] != WEFT_NO_ENTRY;
        }
    }
    return found;
}

weft_status weft_bsr_build(const weft_block_input *input, weft_workspace *work, const void *options,
                           weft_block *block, bool *declined) {
    (void)work;
    const weft_pattern *pattern = input->pattern;
    weft_bsr_shape shape = *(const weft_bsr_shape *)options;
    weft_bsr *b = block->state;
    *b = (weft_bsr){shape, pattern->rows, pattern->cols,
                    .block_rows = weft_bsr_block_rows(pattern, shape)};
    WEFT_TRY(count_blocks(input, b));
    weft_bsr_counts counts = {block->entries, b->blocks, 0};
    block->stored = counts.blocks * shape.size * shape.size;
    *declined = block->stored > WEFT_MAX_LOCAL_ENTRIES ||
                weft_bsr_relative_bytes(input, shape.size, counts) > WEFT_BSR_MOST_IF_UNSYMMETRIC;
    if (*declined)
        return WEFT_OK;
    WEFT_TRY(WEFT_NEW(b->links, b->blocks));
    WEFT_TRY(WEFT_NEW(b->mirrors, b->lower_blocks));
    WEFT_TRY(WEFT_NEW_ZEROED(b->mirrored, 1));
    WEFT_TRY(WEFT_NEW(block->sources, block->stored));
    place_blocks(input, b, block->sources);
    counts.mirrored = find_mirrors(input, b);
    *declined = weft_bsr_relative_bytes(input, shape.size, counts) > WEFT_BSR_MOST_IF_SYMMETRIC;
    block->tasks = weft_ceil_div(b->block_rows, weft_is_gpu(input->stream->device)
                                                    ? WEFT_BSR_GPU_TASK_ROWS(shape.size)
                                                    : WEFT_BSR_CPU_TASK_ROWS);
    return WEFT_OK;
}
