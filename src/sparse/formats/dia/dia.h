/* Diagonal storage (DIA), for a pattern that nearly fills a few diagonals. Each is an array of one
 * value a row, with zeros where the row has no entry, so an SpMV reads no index.
 *
 * While the values are symmetric, the lower diagonals are not read either. Their values come from
 * the mirror images, a(j, i) for a(i, j), which earlier rows have just brought into the cache. Both
 * halves are stored, since new values may be unsymmetric and a recorded SpMV must go on working.
 *
 * While most values repeat, the value dictionary saves more than that, and symmetry goes unused.
 *
 * A padding zero changes a sum only by making it NaN, from an x that is not finite. So a row that
 * comes out as NaN is summed again over its true entries. */
#ifndef WEFT_SPARSE_FORMATS_DIA_DIA_H
#define WEFT_SPARSE_FORMATS_DIA_DIA_H

#include "core/anywhere.h"
#include "sparse/formats/dia/dictionary.h"
#include "sparse/formats/format.h"

enum {
    WEFT_MAX_DIAGONALS = 144,
    WEFT_DIA_TASK_ROWS = 4096, /* at most, on the CPU */
    WEFT_DIA_BLOCK_ROWS = 512,
    /* A GPU reads the mirror images of blocks less directly, which more loads in flight hide. From
     * this many diagonals on, half as many threads each take more registers for that. */
    WEFT_DEEP_DIAGONALS = 42
};

/* On a GPU the diagonals may be of dense, square blocks. Each column of the blocks is then stored
 * as a diagonal, and its offset counts from the first row of a row's block. */
typedef struct weft_dia_offsets {
    int count;
    int block;
    int32_t offsets[WEFT_MAX_DIAGONALS]; /* from row to column, ascending */
} weft_dia_offsets;

typedef struct weft_dia {
    weft_dia_offsets diagonals;
    int lower_diagonals; /* those with mirror images, which come first; 0 unless all have one */
    int64_t rows, cols;
    /* From one diagonal to the next. The zeros between them are the mirror images of all that lies
     * left of the matrix. */
    int64_t stride;
    int64_t task_rows;
    int64_t tasks; /* the blocks of the GPU's grid, or the CPU's tasks */
    int *is_unsymmetric;
    weft_dictionary dictionary;
} weft_dia;

static inline bool weft_dia_is_deep(const weft_dia_offsets *diagonals) {
    return diagonals->block > 1 && diagonals->count >= WEFT_DEEP_DIAGONALS;
}

/* It may lie outside the matrix. */
WEFT_ANYWHERE int64_t weft_dia_column(const weft_dia_offsets *diagonals, int diagonal,
                                      int64_t row) {
    return row - row % diagonals->block + diagonals->offsets[diagonal];
}

/* The diagonal in which the row of that column has the mirror image. */
WEFT_ANYWHERE int weft_dia_mirror(const weft_dia_offsets *diagonals, int diagonal, int64_t row) {
    return diagonals->count - diagonals->block - (diagonal - diagonal % diagonals->block) +
           (int)(row % diagonals->block);
}

/* Where row 0 would find the diagonal's value. */
WEFT_ANYWHERE int64_t weft_dia_start(const weft_dia *d, int diagonal, bool is_symmetric) {
    if (!is_symmetric || diagonal >= d->lower_diagonals)
        return diagonal * d->stride;
    return weft_dia_mirror(&d->diagonals, diagonal, 0) * d->stride + d->diagonals.offsets[diagonal];
}

/* On the CPU: sets where each diagonal's present values are read. Returns the dictionary's
 * originals, or null unless it pays. */
static inline const uint32_t *weft_dia_find_values(const weft_dia *d, int64_t *starts) {
    bool pays = weft_dictionary_pays(d->dictionary.groups, *d->dictionary.count);
    for (int diagonal = 0; diagonal < d->diagonals.count; diagonal++)
        starts[diagonal] = weft_dia_start(d, diagonal, !*d->is_unsymmetric && !pays);
    return pays ? d->dictionary.originals : NULL;
}

/* It takes no options, and declines a pattern that is small or does not fill a few diagonals. */
extern const weft_format_ops weft_dia_format;

WEFT_INTERNAL weft_status weft_dia_build(const weft_block_input *input, weft_workspace *work,
                                         const void *options, weft_block *block, bool *declined);
WEFT_INTERNAL weft_status weft_dia_to_csr(const weft_stream *stream, const weft_block *block,
                                          const weft_csr_sink *sink);

/* Sets *is_unsymmetric, by the bits of the values. */
WEFT_INTERNAL weft_status weft_dia_compare_cuda(const weft_stream *stream, const weft_dia *dia,
                                                const void *values, weft_type type);

typedef weft_status weft_dia_kernel(const weft_stream *stream, const weft_dia *dia,
                                    const void *values, const uint32_t *sources, const void *x,
                                    const weft_epilogue *epilogue);

WEFT_INTERNAL weft_dia_kernel weft_dia_f64_cuda;
WEFT_INTERNAL weft_dia_kernel weft_dia_f32_cuda;

typedef weft_status weft_dia_spmm_kernel(const weft_stream *stream, const weft_dia *dia,
                                         const void *values, const uint32_t *sources,
                                         const weft_spmm_pass *pass);

WEFT_INTERNAL weft_dia_spmm_kernel weft_dia_spmm_f64_cuda;
WEFT_INTERNAL weft_dia_spmm_kernel weft_dia_spmm_f32_cuda;

#endif
