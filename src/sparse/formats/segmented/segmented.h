/* Storage for a nonzero-split segmented sum, like CSR5, optionally with column blocking. Workers
 * get equal shares of the entries, whatever the rows.
 *
 * Each column block lists its entries row after row. A row's entries there are a segment, and a bit
 * marks the last of each. The list is cut into chunks, and a run of chunks goes to one warp or
 * task, which writes the sum of each segment that ends in it. The partial sum at the end of a run
 * is its carry. A second pass adds each row's segments and carries in a fixed order.
 *
 * A column block's last chunk is padded after the last marked entry. So the padding ends in a carry
 * that no row takes, and cannot turn an infinity in x into a NaN in y. */
#ifndef WEFT_SPARSE_FORMATS_SEGMENTED_SEGMENTED_H
#define WEFT_SPARSE_FORMATS_SEGMENTED_SEGMENTED_H

#include "sparse/formats/format.h"

enum {
    WEFT_MAX_COLUMN_BLOCKS = 32,
    WEFT_NARROW_COLUMNS = 1 << 16,
    WEFT_CHUNK_ENTRIES = 256,
    WEFT_LANE_ENTRIES = 8, /* consecutive ones, whose end marks are one byte */
    WEFT_GROUP_ROWS = 32,
    WEFT_COLUMN_BLOCK_ALIGNMENT =
        32,               /* in columns, so that a column block's x is as aligned as x is */
    WEFT_BLOCK_RUNS = 32, /* the warps that share a narrow column block's x on a GPU */
    WEFT_GPU_ENDING_ROWS = 256,
    WEFT_CPU_ENDING_ROWS = 4096
};

typedef struct weft_segmented_options {
    bool is_column_blocked; /* the description then counts the column blocks, even a single one */
    /* Narrow column blocks come first, and have 16-bit columns. Wide ones take the rest. Together
     * they are at most WEFT_MAX_COLUMN_BLOCKS. */
    int narrow_blocks;
    int64_t narrow_width, wide_width;
    int run_chunks; /* the share of one warp or task */
    /* Where given, the column blocks are ranges of this list of all used columns, which is in the
     * device's memory. It is copied. */
    uint32_t *column_order;
    int64_t ordered_columns;
} weft_segmented_options;

typedef struct weft_segmented_run {
    uint32_t first_chunk, first_segment;
    uint32_t first_column, columns; /* of its column block; stored columns count from there */
} weft_segmented_run;

/* Which of 32 rows have a segment in a column block, or have a spill. These are consecutive. */
typedef struct weft_row_group {
    uint32_t rows, first;
} weft_row_group;

/* A spill is the carries of consecutive runs that belong to one row. */
typedef struct weft_spill {
    uint32_t first_run, runs;
    uint32_t next; /* the row's spill from a later column block, or 0 */
} weft_spill;

typedef struct weft_segmented {
    int64_t rows, group_count;
    int column_blocks, narrow_blocks;
    int64_t narrow_width;
    int64_t chunks, narrow_chunks; /* the narrow ones come first */
    int64_t run_count, narrow_runs;
    int64_t segments, spill_count;
    int64_t ordered_columns;
    int64_t tasks; /* of the second pass: the blocks of the GPU's grid, or the CPU's tasks */

    uint16_t *narrow_columns;
    uint32_t *wide_columns; /* from chunk narrow_chunks on */
    uint8_t *ends;
    weft_segmented_run *runs; /* and one more that ends the last */
    weft_row_group *groups;   /* [group][column block] */
    weft_spill *spills;
    weft_row_group *spill_groups; /* of each row's first spill */
    uint32_t *column_order;       /* where given, the columns index x[column_order[...]] */

    /* The scratch of one SpMV. */
    void *sums, *carries, *ordered_x;

    bool is_column_blocked, is_on_gpu;
} weft_segmented;

/* Where a GPU keeps element `number` of an array: within a chunk, the lanes' 16-byte pieces
 * alternate, so that a warp's loads are coalesced.  */
WEFT_ANYWHERE int64_t weft_interleaved(int64_t number, size_t element_bytes) {
    int shift = element_bytes == 16 ? 0 : element_bytes == 8 ? 1 : element_bytes == 4 ? 2 : 3;
    int64_t in_chunk = number & (WEFT_CHUNK_ENTRIES - 1);
    int64_t lane = in_chunk / WEFT_LANE_ENTRIES, nth = in_chunk % WEFT_LANE_ENTRIES;
    int64_t piece = (nth >> shift) * (WEFT_CHUNK_ENTRIES / WEFT_LANE_ENTRIES) + lane;
    return number - in_chunk + (piece << shift) + (nth & ((1 << shift) - 1));
}

/* Where a CPU keeps it: a chunk is 32 steps of 8 lanes, and each lane has consecutive entries. */
WEFT_ANYWHERE int64_t weft_transposed(int64_t number) {
    int64_t in_chunk = number & (WEFT_CHUNK_ENTRIES - 1);
    return number - in_chunk + in_chunk % 32 * 8 + in_chunk / 32;
}

/* It takes weft_segmented_options, and never declines. */
extern const weft_format_ops weft_segmented_format;

WEFT_INTERNAL weft_status weft_segmented_build(const weft_block_input *input, weft_workspace *work,
                                               const void *options, weft_block *block,
                                               bool *declined);
WEFT_INTERNAL weft_status weft_segmented_to_csr(const weft_stream *stream, const weft_block *block,
                                                const weft_csr_sink *sink);

/* `x` is already in the column order. */
typedef weft_status weft_segmented_kernel(const weft_stream *stream,
                                          const weft_segmented *segmented, const void *values,
                                          const void *x, const weft_epilogue *epilogue);

WEFT_INTERNAL weft_segmented_kernel weft_segmented_f64_cuda;
WEFT_INTERNAL weft_segmented_kernel weft_segmented_f32_cuda;
WEFT_INTERNAL weft_segmented_kernel weft_segmented_complex_f64_cuda;
WEFT_INTERNAL weft_segmented_kernel weft_segmented_complex_f32_cuda;

typedef weft_status weft_segmented_spmm_kernel(const weft_stream *stream,
                                               const weft_segmented *segmented, const void *values,
                                               const weft_spmm_pass *pass);

/* Lets the kernels use all of a multiprocessor's shared memory. */
WEFT_INTERNAL weft_status weft_segmented_prepare_cuda(const weft_device *device);

#endif
