/* Solving a singular system whose null space is known. All calls are collective. */
#ifndef WEFT_SOLVE_CONTROL_LEAST_SQUARES_H
#define WEFT_SOLVE_CONTROL_LEAST_SQUARES_H

#include "solve/control/job.h"

/* Searches the null space up to a stage. If b then proves to lie outside A's range, the job goes on
 * with the part that lies inside, and *has_changed is set. The residual is measured afterwards. */
weft_status weft_project_right_side(weft_solve_job *job, weft_null_search stage, bool *has_changed);

/* After the last attempt. Gives x the least norm, and judges it by the caller's b. */
weft_status weft_conclude_least_squares(weft_solve_job *job);

#endif
