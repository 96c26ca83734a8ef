/* Several vectors for the matrix of a product, as `weft spmv` and weft-bench need them.
 * The calls are collective, and return false after the message has been shown. */
#ifndef WEFT_CLI_CASES_VECTORS_H
#define WEFT_CLI_CASES_VECTORS_H

#include "cases/product.h"

/* Starts zeroed. */
typedef struct vectors {
    weft_dense host_x, host_y; /* this rank's rows, in one order */
    void *x, *y;               /* on the device; the same arrays, on the CPU */
    weft_spmm *plan;
    row_sum **references; /* of each vector, or null */
} vectors;

static inline bool vectors_are_several(const vectors *v) {
    return v->host_x.cols > 1;
}

/* These two are not collective. They copy one of the host's vectors out of the others, and back. */
void vectors_take(const job *j, const product *p, const weft_dense *all, int64_t vector, void *to);
void vectors_put(const product *p, const weft_dense *all, int64_t vector, const void *from);

/* Either of these makes host_x, once the product has its own vectors. If the file has only one
 * vector, that becomes the product's x. */
bool vectors_read(job *j, const product *p, const char *path, vectors *v);
bool vectors_seed(job *j, const product *p, int count, vectors *v); /* interleaved */

/* Makes the other arrays and the plan. */
bool vectors_plan(job *j, const product *p, vectors *v);

/* Y = A X. It shows no message. */
weft_status vectors_multiply(const vectors *v);

/* Optional. Computes the reference products once for all later checks, at 32 bytes for each real of
 * Y. */
bool vectors_keep_references(job *j, const product *p, vectors *v);

/* These are as for a product. The check takes each vector through the product's host_x and host_y.
 */
bool vectors_poison(job *j, const product *p, const vectors *v);
bool vectors_check(job *j, const product *p, const vectors *v, const char *who, double *worst);

void vectors_free(job *j, vectors *v);

#endif
