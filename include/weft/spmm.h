/* The product of a sparse matrix with several vectors at once (SpMM): Y = alpha A X + beta Y.
 *
 * The vectors are the columns of X and Y. A rank has local_cols rows of X and local_rows rows of Y,
 * in the matrix's type. On a GPU context they may be in host or in device memory. */
#ifndef WEFT_SPMM_H
#define WEFT_SPMM_H

#include "weft/matrix.h"

typedef struct weft_spmm weft_spmm;

/* Of this rank. */
typedef struct weft_spmm_info {
    size_t size;
    int64_t local_rows, local_cols;     /* of the matrix */
    int64_t sent_bytes, received_bytes; /* to and from other ranks, in one product */
    int64_t sent_messages;              /* through MPI, likewise */
    int64_t held_bytes;                 /* by the plan, beside the matrix's own */
    int vectors;
    weft_order order;
    weft_type value_type;
    const char *description; /* the layout and the passes over the matrix; the plan owns it */
} weft_spmm_info;

#define WEFT_SPMM_INFO_INIT                                                                        \
    { sizeof(weft_spmm_info), 0, 0, 0, 0, 0, 0, 0, WEFT_ORDER_C, WEFT_F64, NULL }

/* Collective. All ranks give the same number of vectors. WEFT_ORDER_C means that they are
 * interleaved (row-major), and WEFT_ORDER_FORTRAN that they follow one another (column-major).
 * The plan keeps the matrix alive and sees its new values. If one rank fails, all return its error.
 */
WEFT_API weft_status weft_spmm_create(weft_matrix *matrix, int vectors, weft_order order,
                                      weft_spmm **plan);

/* Collective. The leading dimensions count the elements from one row to the next, or if
 * column-major from one vector to the next; WEFT_AUTO means that there are no gaps. Gaps are
 * neither read nor written. X and Y must not overlap, though with equal leading dimensions each may
 * lie in the other's gaps. In all else it is like weft_matrix_multiply. */
WEFT_API weft_status weft_spmm_run(weft_spmm *plan, double alpha, const void *x, int64_t ldx,
                                   double beta, void *y, int64_t ldy);

/* The same with the scalars of weft_matrix_multiply_complex. */
WEFT_API weft_status weft_spmm_run_complex(weft_spmm *plan, double alpha_re, double alpha_im,
                                           const void *x, int64_t ldx, double beta_re,
                                           double beta_im, void *y, int64_t ldy);

WEFT_API weft_status weft_spmm_get_info(const weft_spmm *plan, weft_spmm_info *info);

/* Waits for the context's stream, then frees. Accepts null; clears the handle. */
WEFT_API void weft_spmm_destroy(weft_spmm **plan);

#endif
