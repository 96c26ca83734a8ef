/* Keeping the best iterate so far. All but the first call are collective. */
#ifndef WEFT_SOLVE_CONTROL_BEST_ITERATE_H
#define WEFT_SOLVE_CONTROL_BEST_ITERATE_H

#include "solve/control/job.h"

/* What the estimate must fall to, from one minimum to the next. */
#define WEFT_MINIMUM_STEP 0.9
/* Above this relative residual a solve has only begun, and x may rightly grow much faster than the
 * residual falls. */
#define WEFT_EARLY_RESIDUAL 0.1

void weft_note_estimate(weft_solve_job *job, int64_t iteration, double estimate);
weft_status weft_keep_start(weft_solve_job *job, bool is_zero);
weft_status weft_keep_iterate(weft_solve_job *job);
weft_status weft_keep_if_best(weft_solve_job *job);
/* Whether x has grown huge for only a slight gain over the start. */
weft_status weft_has_blown_up(weft_solve_job *job, bool *is_huge);
/* Of the start or the best iterate. */
void *weft_vector_of_iterate(const weft_solve_job *job, weft_iterate iterate);
/* Sets x to one of those, and measures it. */
weft_status weft_restore_iterate(weft_solve_job *job, weft_iterate iterate);

#endif
