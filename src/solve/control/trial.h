/* The trial of a choice: whether it gains fast enough to go on. It rests on counts alone. */
#ifndef WEFT_SOLVE_CONTROL_TRIAL_H
#define WEFT_SOLVE_CONTROL_TRIAL_H

#include "solve/control/job.h"

void weft_start_trial(weft_solve_job *job);
/* The iterations until the verdict, which must not depend on how many are queued at once. */
int64_t weft_trial_left(const weft_solve_job *job);
/* Collective. After each convergence check. A choice that fails stops as if it had stalled. */
weft_status weft_judge_trial(weft_solve_job *job);

/* After a solve that has converged, for the next ones. */
void weft_learn_from_solve(const weft_solve_job *job);

#endif
