/* A linear operator: anything that records y = A x. It counts in reals: a complex operator has
 * twice the rows. */
#ifndef WEFT_SOLVE_LINOP_H
#define WEFT_SOLVE_LINOP_H

#include "solve/ordering.h"
#include "solve/recorder.h"
#include "sparse/csr/to_csr.h"
#include "sparse/matrix.h"

typedef struct weft_linop {
    weft_context *ctx;
    void (*record)(const void *self, const weft_recorder *r, weft_vec x, weft_vec y);
    const void *self;
    weft_vec shape;       /* of x and y on this rank, without data */
    int parts;            /* the reals of one of the caller's elements */
    int64_t first, total; /* this rank's first row, and the rows of all */

    /* What else is known of it. */
    weft_matrix *matrix;           /* or null. Its SpMV can fuse a scaling and a dot product. */
    const void *diagonal;          /* of one that is no matrix: the caller's array, or null */
    bool has_diagonal;             /* on all ranks, as every matrix has */
    const weft_ordering *ordering; /* in a solver: how the caller's rows become these */
} weft_linop;

/* These leave `first`, `total` and `has_diagonal` to be agreed on. They borrow their argument. */
weft_linop weft_linop_of_matrix(weft_matrix *matrix);
weft_linop weft_linop_of_callback(weft_context *ctx, const weft_linear_operator *op);

/* y = A x */
void weft_record_product(const weft_recorder *r, const weft_linop *a, weft_vec x, weft_vec y);
/* y = alpha A x + beta y. Unless A is a matrix, that takes a spare vector. */
void weft_record_product_add(const weft_recorder *r, const weft_linop *a, double alpha, weft_vec x,
                             double beta, weft_vec y, weft_vec spare);
/* y = A x, and a scalar update on y'with. The next kernel must take the result as its prologue. */
weft_prologue weft_record_product_and_dot(const weft_recorder *r, const weft_linop *a, weft_vec x,
                                          weft_vec y, weft_vec with, weft_fused update);

#endif
