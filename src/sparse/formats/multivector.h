/* The operands of a format's SpMM: several vectors in one array, interleaved or one after another.
 */
#ifndef WEFT_SPARSE_FORMATS_MULTIVECTOR_H
#define WEFT_SPARSE_FORMATS_MULTIVECTOR_H

#include <stdint.h>

enum {
    WEFT_SPMM_VECTORS = 8 /* the most that one pass over a matrix serves */
};

/* Element i of vector v is i row_stride + v vector_stride elements in. One of the strides is 1, and
 * the row stride is below 2^31. It owns nothing. */
typedef struct weft_multivector {
    void *data;
    int64_t row_stride, vector_stride;
} weft_multivector;

/* Y = alpha A X + beta Y for `count` vectors. If X is not interleaved, then neither is Y. Complex
 * vectors never are. */
typedef struct weft_spmm_pass {
    weft_multivector x, y;
    int count;
    double alpha, beta;
    const uint32_t *row_map; /* the rows' places in Y, or null if they are the same */
    double alpha_imaginary, beta_imaginary; /* which only a complex block reads */
} weft_spmm_pass;

#endif
