/* A saddle-point matrix [A B; C D], taken apart on the device: its leading block A, and
 * S = D - C diag(A)^-1 B, which approximates its Schur complement. */
#ifndef WEFT_SOLVE_PRECOND_SADDLE_POINT_H
#define WEFT_SOLVE_PRECOND_SADDLE_POINT_H

#include "solve/precond/precond.h"

typedef struct weft_saddle_block {
    uint32_t *rows; /* of the matrix, on this rank */
    int64_t total;  /* on all ranks */
    weft_device_csr csr;
    double *diagonal;
    int64_t zeros, negatives; /* on the diagonal, on all ranks */
    int64_t zero_row;         /* the first, in the whole matrix, or WEFT_NO_ROW */
} weft_saddle_block;

typedef struct weft_saddle_point {
    weft_saddle_block leading, schur;
    /* The median of A's row sums over its diagonal: 0 for viscous flow, and up to 1 where a mass
     * term dominates, as in a short time step or in Darcy flow. */
    double mass_share;
} weft_saddle_point;

/* Collective, with a status that the ranks agree on. The blocks' `rows` are arrays of `held`, and
 * the others of `work`. */
weft_status weft_split_saddle_point(const weft_precond_input *in, weft_workspace *held,
                                    weft_workspace *work, weft_saddle_point *split);

#endif
