/* The vectors that a matrix nearly annihilates, from the caller's own or from coordinates. */
#ifndef WEFT_SOLVE_NEAR_NULL_H
#define WEFT_SOLVE_NEAR_NULL_H

#include "solve/linop.h"
#include "solve/ordering.h"

enum {
    WEFT_MAX_NEAR_NULL = 6
};

/* It counts in the caller's rows, so a complex row has one real number for each vector. The vectors
 * are finite and not zero, but those of collinear nodes may be linearly dependent. */
typedef struct weft_near_null {
    double *vectors; /* on the device, rows x count, row-major */
    int count;       /* the same on all ranks, and 0 if none are known */
    int block_size;  /* a node's unknowns, or 0 if unknown; each rank holds whole nodes */
} weft_near_null;

/* Collective, and the ranks agree on its status. The device's table releases `vectors`. */
weft_status weft_make_near_null(const weft_linop *a, const weft_solver_options *options,
                                weft_near_null *made);

/* Collective. Moves it from the caller's order into the solver's, through a vector of the solver.
 * If that order parts the unknowns of a node, its block size becomes 1. */
weft_status weft_reorder_near_null(const weft_ordering *o, void *used, weft_near_null *n);

#endif
