/* What a graph's node and a preconditioner alone use of weft_solve. */
#ifndef WEFT_SOLVE_SOLVE_H
#define WEFT_SOLVE_SOLVE_H

#include "solve/control/resident.h"

/* It then takes one more weft_solver_destroy to free it. */
weft_solver *weft_solver_retain(weft_solver *solver);

weft_status weft_check_solve_options(const weft_solve_options *o);

/* Points *array at a copy on the device if it is in a GPU's host memory. */
weft_status weft_solver_stage(weft_solver *s, const char *name, const void **array, bool is_read,
                              void **staged);

/* Collective. weft_solve, as one of a series with the same options. `resident` may be null. */
weft_status weft_solve_again(weft_solver *solver, const void *b, void *x,
                             const weft_solve_options *options, weft_solve_result *result,
                             weft_resident *resident);

#endif
