/* CG on several right-hand sides in lockstep, so that an iteration reads the matrix once for all of
 * them and sends one message to each neighbour. */
#ifndef WEFT_SOLVE_SEVERAL_LOCKSTEP_H
#define WEFT_SOLVE_SEVERAL_LOCKSTEP_H

#include "solve/solver.h"
#include "sparse/formats/multivector.h"

enum {
    WEFT_LOCKSTEP_COLUMNS = 8
};

/* The caller's columns, on the device and in the caller's order. */
typedef struct weft_lockstep_job {
    weft_multivector b, x;
    int count;                  /* up to WEFT_LOCKSTEP_COLUMNS */
    weft_solve_options options; /* none of them is automatic */
    /* Of each column. With a NaN or a breakdown it simply stops, since a solve has the last word.
     */
    int64_t iterations[WEFT_LOCKSTEP_COLUMNS];
    bool is_stopped; /* by a monitor */
} weft_lockstep_job;

/* Whether the solver's present choice is CG with a diagonal preconditioner, and would gain. */
bool weft_suits_lockstep(const weft_solver *s);

/* Collective, and the ranks agree on its status. Improves x; without a guess it starts from 0. */
weft_status weft_iterate_in_lockstep(weft_solver *s, weft_lockstep_job *job);

#endif
