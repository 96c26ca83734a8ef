/* One choice after another, until one converges or none is left. */
#ifndef WEFT_SOLVE_CONTROL_ATTEMPTS_H
#define WEFT_SOLVE_CONTROL_ATTEMPTS_H

#include "solve/control/job.h"

/* Collective. From the measured residual to the job's ending. */
weft_status weft_attempt_choices(weft_solve_job *job);

#endif
