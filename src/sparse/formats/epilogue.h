/* The SpMV epilogue of all formats: y[row] = alpha sum + beta y[row], and optionally a fused dot
 * product, which for complex vectors is the real part of the Hermitian one. All pointers are to the
 * device's memory. */
#ifndef WEFT_SPARSE_FORMATS_EPILOGUE_H
#define WEFT_SPARSE_FORMATS_EPILOGUE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct weft_epilogue {
    void *y;
    double alpha, beta;
    /* Where given, these are read when the kernel runs, in place of the two above. */
    const double *device_alpha, *device_beta;
    /* Where given and not zero when the kernel runs, y and the dot product are left alone. */
    const int *skip;
    /* Where given, each thread block or task writes a part of the sum of dot_with[row] y[row]. */
    double *dot_parts;
    const void *dot_with;
    double alpha_imaginary, beta_imaginary; /* which only a complex block reads */

    /* weft_block_multiply fills in the rest. */
    const uint32_t *row_map; /* its rows' places in y, or null if they are the same */
    bool accumulates;        /* another block has applied beta, and counted it in the dot */
} weft_epilogue;

#endif
