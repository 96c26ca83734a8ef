/* One run of a method. Both calls are collective, and start from the residual in work[0]. */
#ifndef WEFT_SOLVE_CONTROL_RUN_H
#define WEFT_SOLVE_CONTROL_RUN_H

#include "solve/control/job.h"

/* Iterates until the method stops, and completes x. */
weft_status weft_run_iterations(weft_solve_job *job);
/* Solves A d = r into the solver's `correction`, and leaves x alone. */
weft_status weft_solve_for_correction(weft_solve_job *job, weft_norms r);

/* Readies the host's copy of the state for a run, but for its scale and target. */
void weft_clear_run(const weft_solve_job *job);

#endif
