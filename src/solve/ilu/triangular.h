/* A sparse triangular factor, with its rows stored in the order of solving.
 *
 * The CPU keeps the matrix's order, which suits its caches. A GPU sorts the rows into levels, whose
 * rows need only those of earlier levels. A wide level is one kernel, and a run of thin ones is one
 * block, so no kernel waits for memory that another block writes. */
#ifndef WEFT_SOLVE_ILU_TRIANGULAR_H
#define WEFT_SOLVE_ILU_TRIANGULAR_H

#include "device/device.h"

enum {
    WEFT_THIN_LEVEL = 1024
};

/* Levels first to end - 1: one wide level, or thin ones. */
typedef struct weft_level_range {
    uint32_t first, end;
    uint32_t rows; /* of a wide level; 0 for thin ones */
} weft_level_range;

/* y[rows[k]] = scales[k] (x[sources[k]] - the row's entries times y). */
typedef struct weft_triangular {
    int64_t count;
    weft_type type;
    uint32_t *rows, *start, *columns;
    uint32_t *sources; /* null where they are the rows */
    void *values;
    void *scales; /* null where they are 1 */
    uint32_t *level_start;
    weft_level_range *stages; /* alone in host memory */
    int64_t levels, stage_count;
} weft_triangular;

/* For factors in CSR, with ascending columns. */
typedef struct weft_factors {
    int64_t rows;
    uint32_t *start, *diagonal; /* the second is each row's entry on it */
    uint32_t *columns;
    double *values;
    uint32_t *sources; /* the element of x for each row */
} weft_factors;

/* In host memory, for this device. Free it on failure too. */
WEFT_INTERNAL weft_status weft_triangular_build(const weft_device *device,
                                                const weft_factors *factors, bool is_upper,
                                                weft_type type, weft_triangular *triangle);
WEFT_INTERNAL void weft_triangular_free(weft_triangular *triangle);

WEFT_INTERNAL weft_status weft_triangular_solve_cuda(const weft_stream *stream,
                                                     const weft_triangular *t, const void *x,
                                                     void *y, const int *skip);

#define WEFT_SOLVE_ROW(Real, t, k, x, y)                                                           \
    do {                                                                                           \
        Real left = ((const Real *)(x))[(t)->sources ? (t)->sources[k] : (t)->rows[k]];            \
        for (uint32_t at = (t)->start[k]; at < (t)->start[(k) + 1]; at++)                          \
            left -= ((const Real *)(t)->values)[at] * ((const Real *)(y))[(t)->columns[at]];       \
        ((Real *)(y))[(t)->rows[k]] = (t)->scales ? left * ((const Real *)(t)->scales)[k] : left;  \
    } while (0)

#endif
