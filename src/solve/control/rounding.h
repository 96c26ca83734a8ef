/* Telling convergence from rounding errors. Both calls are collective. */
#ifndef WEFT_SOLVE_CONTROL_ROUNDING_H
#define WEFT_SOLVE_CONTROL_ROUNDING_H

#include "solve/control/job.h"

/* Where there is no solution x can grow until A x rounds to b by chance. This measures again, with
 * other rounding errors, and turns such an ending into stagnation. */
weft_status weft_confirm_convergence(weft_solve_job *job);
/* Its verdict, from the norms that it would measure. Not collective. */
void weft_judge_second_measurement(weft_solve_job *job, weft_norms r, weft_norms b);
/* Sets the job's `rounding`, after a run that has made no progress. */
weft_status weft_measure_rounding(weft_solve_job *job);

#endif
