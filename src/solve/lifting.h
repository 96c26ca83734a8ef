/* Lifting Dirichlet rows before a preconditioner. A program that sets boundary values by rows with
 * only a diagonal leaves an unsymmetric matrix, and often runs CG on it all the same. That
 * converges if those rows are solved exactly, and their values are moved to the right-hand side. */
#ifndef WEFT_SOLVE_LIFTING_H
#define WEFT_SOLVE_LIFTING_H

#include "solve/precond/precond.h"

/* Starts zeroed. */
typedef struct weft_lifting {
    bool has_rows;
    weft_vec inverse; /* of the diagonal in those rows, and 0 in the others */
    weft_vec values;
} weft_lifting;

/* Collective. For a real matrix. */
weft_status weft_lifting_update(weft_lifting *l, const weft_precond_input *in);
/* z = M r with the lifting around it. It overwrites r. */
void weft_record_lifted(const weft_recorder *recorder, const weft_lifting *l,
                        const weft_preconditioner *m, weft_vec r, weft_vec z);

#endif
