/* Column-sorted row blocks, the storage for scattered patterns on a GPU.
 *
 * A row block keeps its sums in shared memory and takes its entries by ascending columns. So a
 * warp's reads of x share cache lines, and all row blocks are in the same part of x at a time.
 *
 * The entries come in steps, with a barrier after each. No two of a step add to the same sum, which
 * spares atomics and fixes the order. A row that is too long for that has several sums. Padding
 * names a spare sum, which is never written. */
#ifndef WEFT_SPARSE_FORMATS_COLSORTED_COLSORTED_H
#define WEFT_SPARSE_FORMATS_COLSORTED_COLSORTED_H

#include "sparse/formats/format.h"

enum {
    WEFT_STEP_ENTRIES = 2048,
    WEFT_STRIP_ENTRIES = 64, /* a warp's part of a step, whose columns count from one origin */
    WEFT_STEP_STRIPS = WEFT_STEP_ENTRIES / WEFT_STRIP_ENTRIES,
    WEFT_OFFSET_BITS = 17, /* of a code; the number of the sum has the rest */
    WEFT_MAX_SUMS = (1 << (32 - WEFT_OFFSET_BITS)) - 1
};

typedef struct weft_row_block {
    uint32_t first_row, first_step;
    uint32_t sums; /* and so the number of the spare one */
} weft_row_block;

typedef struct weft_colsorted {
    int64_t rows, block_count, steps;
    int64_t max_sums;
    weft_row_block *blocks; /* and one more that ends the last */
    uint16_t *row_ends;     /* past each row's last sum, within its block */
    uint32_t *origins;      /* of each strip */
    uint32_t *codes;        /* of each entry */
} weft_colsorted;

/* Where a strip keeps its entry `nth`: a lane loads two at once, and the first of all lanes are
 * neighbours in x, as are the second. */
WEFT_ANYWHERE int weft_place_in_strip(int nth) {
    return nth % (WEFT_STRIP_ENTRIES / 2) * 2 + nth / (WEFT_STRIP_ENTRIES / 2);
}

WEFT_ANYWHERE int64_t weft_colsorted_column(const weft_colsorted *colsorted, int64_t at) {
    return colsorted->origins[at / WEFT_STRIP_ENTRIES] +
           (colsorted->codes[at] & ((1U << WEFT_OFFSET_BITS) - 1));
}

/* It takes no options. It declines a CPU, and a pattern whose row blocks would be short, uneven or
 * padded by more than a third, which only building them shows. */
extern const weft_format_ops weft_colsorted_format;

WEFT_INTERNAL weft_status weft_colsorted_build(const weft_block_input *input, weft_workspace *work,
                                               const void *options, weft_block *block,
                                               bool *declined);
WEFT_INTERNAL weft_status weft_colsorted_to_csr(const weft_stream *stream, const weft_block *block,
                                                const weft_csr_sink *sink);

WEFT_INTERNAL weft_status weft_colsorted_multiply_cuda(const weft_stream *stream,
                                                       const weft_colsorted *colsorted,
                                                       weft_type type, const void *values,
                                                       const void *x,
                                                       const weft_epilogue *epilogue);

/* Lets the kernels use as much shared memory as any row block takes. */
WEFT_INTERNAL weft_status weft_colsorted_prepare_cuda(const weft_device *device);

/* The rest of a multiprocessor's memory is the cache that holds the reads in flight. */
static inline int64_t weft_colsorted_shared_bytes(const weft_device *device) {
    return device->shared_or_l2_bytes * 85 / 100;
}

#endif
