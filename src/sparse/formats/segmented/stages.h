/* What the stages of building and decoding segmented-sum storage share. */
#ifndef WEFT_SPARSE_FORMATS_SEGMENTED_STAGES_H
#define WEFT_SPARSE_FORMATS_SEGMENTED_STAGES_H

#include "sparse/formats/searches.h"
#include "sparse/formats/segmented/segmented.h"

typedef struct weft_column_block {
    uint32_t first_column, columns;
    uint32_t entries, first_chunk;
} weft_column_block;

/* The last only ends the chunks of the one before. */
typedef struct weft_column_blocks {
    weft_column_block at[WEFT_MAX_COLUMN_BLOCKS + 1];
} weft_column_blocks;

/* Lists the runs and the spills, once the entries and the row groups are in place. */
WEFT_INTERNAL weft_status weft_cut_runs(weft_workspace *work, const weft_column_blocks *blocks,
                                        int run_chunks, weft_segmented *segmented);

WEFT_STEP int64_t weft_stored_at(bool is_for_gpu, int64_t entry, size_t element_bytes) {
    return is_for_gpu ? weft_interleaved(entry, element_bytes) : weft_transposed(entry);
}

/* The end marks of 32 entries at a time. */
WEFT_STEP uint32_t *weft_end_words(const weft_segmented *segmented) {
    return (uint32_t *)(void *)segmented->ends;
}

/* The first segment of each row group in one column block. */
WEFT_STEP weft_starts weft_group_starts(const weft_segmented *segmented, int64_t column_block) {
    weft_starts starts = {&segmented->groups[column_block].first,
                          2 * (int64_t)segmented->column_blocks, segmented->group_count};
    return starts;
}

WEFT_STEP int64_t weft_row_of_segment(const weft_segmented *segmented, int64_t column_block,
                                      int64_t group, uint32_t segment) {
    weft_row_group holder = segmented->groups[group * segmented->column_blocks + column_block];
    for (uint32_t skipped = holder.first; skipped < segment; skipped++)
        holder.rows &= holder.rows - 1;
    return group * WEFT_GROUP_ROWS + weft_lowest_bit(holder.rows);
}

#endif
