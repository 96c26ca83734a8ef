/* Sliced ELLPACK (SELL): a slice holds neighbouring rows side by side, one to a lane.
 *
 * A slice is stored step by step. A step holds the next entry of each active lane, in lane order,
 * so the lanes read neighbouring memory. Where a row has several lanes, they take its entries in
 * turn. Each slice compresses its column indices in the coding that suits it. */
#ifndef WEFT_SPARSE_FORMATS_SELL_SELL_H
#define WEFT_SPARSE_FORMATS_SELL_SELL_H

#include "sparse/formats/format.h"

enum {
    WEFT_CPU_LANES = 8,
    WEFT_GPU_LANES = 32,
    /* A paged column is 16 bits: which lane's page, then the place in that page. */
    WEFT_CPU_PAGE_BITS = 13,
    WEFT_GPU_PAGE_BITS = 11,
    WEFT_SELL_BATCH = 8, /* the steps that a warp has in flight */
    WEFT_SELL_BLOCK_WARPS = 4
};

/* With what a slice keeps in the code words. */
typedef enum weft_coding {
    WEFT_CODING_UNIFORM, /* nothing: its rows have one shape, which `codes` names */
    /* A GPU's: a 16-bit shape for each lane. Only here does a step leave gaps for the lanes that
     * have ended, which keeps it aligned; the gaps are never read. */
    WEFT_CODING_SHAPES,
    WEFT_CODING_DIAGONALS, /* a CPU's: see merged.h */
    WEFT_CODING_COLUMNS,   /* likewise */
    WEFT_CODING_PAGED,     /* a 16-bit length for each lane, as many pages, then 16-bit columns */
    WEFT_CODING_WIDE,      /* a 32-bit length for each lane, then 32-bit columns */
    WEFT_CODINGS
} weft_coding;

typedef struct weft_slice {
    uint32_t first_value;
    uint32_t codes;
    uint32_t steps : 29;
    uint32_t coding : 3;
} weft_slice;

/* Whether every step has a value for each lane. */
WEFT_ANYWHERE bool weft_has_full_steps(weft_slice slice) {
    return slice.coding == WEFT_CODING_UNIFORM || slice.coding == WEFT_CODING_SHAPES;
}

WEFT_ANYWHERE bool weft_is_merged(weft_slice slice) {
    return slice.coding == WEFT_CODING_DIAGONALS || slice.coding == WEFT_CODING_COLUMNS;
}

typedef struct weft_sell_options {
    int lanes_per_row; /* a power of two; more than one only on a GPU */
    bool in_order;     /* each row is one chain of multiply-adds, whatever its slice */
} weft_sell_options;

typedef struct weft_sell {
    int64_t rows, slice_count;
    int lanes, lanes_per_row;
    bool in_order; /* as in the options. A GPU with one lane a row always is. */
    weft_slice *slices;
    uint32_t *codes;
    int32_t *shapes;
    int64_t value_count, code_words, shape_words;
    int64_t coded_entries[WEFT_CODINGS];
    int64_t tasks;        /* the blocks of the GPU's grid, or the CPU's tasks */
    uint32_t *task_start; /* the CPU's: the first slice of each */
} weft_sell;

static inline int weft_slice_lanes(const weft_device *device) {
    return weft_is_gpu(device) ? WEFT_GPU_LANES : WEFT_CPU_LANES;
}

/* For a loop in which a team takes a slice. */
static inline weft_range weft_slice_teams(const weft_device *device, const weft_sell *sell,
                                          size_t scratch_bytes) {
    weft_range range = {sell->slice_count, weft_is_gpu(device) ? sell->lanes : 1,
                        (int)scratch_bytes};
    return range;
}

/* It takes weft_sell_options, and never declines. */
extern const weft_format_ops weft_sell_format;

WEFT_INTERNAL weft_status weft_sell_build(const weft_block_input *input, weft_workspace *work,
                                          const void *options, weft_block *block, bool *declined);
WEFT_INTERNAL weft_status weft_sell_to_csr(const weft_stream *stream, const weft_block *block,
                                           const weft_csr_sink *sink);

typedef weft_status weft_sell_kernel(const weft_stream *stream, const weft_sell *sell,
                                     const void *values, const void *x,
                                     const weft_epilogue *epilogue);

WEFT_INTERNAL weft_sell_kernel weft_sell_f64_cuda;
WEFT_INTERNAL weft_sell_kernel weft_sell_f32_cuda;
WEFT_INTERNAL weft_sell_kernel weft_sell_complex_f64_cuda;
WEFT_INTERNAL weft_sell_kernel weft_sell_complex_f32_cuda;

typedef weft_status weft_sell_spmm_kernel(const weft_stream *stream, const weft_sell *sell,
                                          const void *values, const weft_spmm_pass *pass);

WEFT_INTERNAL weft_sell_spmm_kernel weft_sell_spmm_f64_cuda;
WEFT_INTERNAL weft_sell_spmm_kernel weft_sell_spmm_f32_cuda;
WEFT_INTERNAL weft_sell_spmm_kernel weft_sell_spmm_complex_f64_cuda;
WEFT_INTERNAL weft_sell_spmm_kernel weft_sell_spmm_complex_f32_cuda;

#endif
