/* A solver's plan: the vectors, preconditioner and graphs of its present choice. */
#ifndef WEFT_SOLVE_PLAN_H
#define WEFT_SOLVE_PLAN_H

#include "solve/solver.h"

/* Collective. Lists the choices for the operator's present values, and makes the first ready. */
weft_status weft_solver_prepare(weft_solver *s);
/* Collective. Makes another choice ready, or the same anew. One that cannot be set up gives way to
 * the next, and the last to the choice from before. */
weft_status weft_solver_prepare_choice(weft_solver *s, int choice);
void weft_solver_unplan(weft_solver *s);
/* Frees those that outlive a plan and are in the solver's order. The device must have finished. */
void weft_solver_release_vectors(weft_solver *s);

#endif
