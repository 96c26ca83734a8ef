/* What a solver says about a solve that fell short. */
#ifndef WEFT_SOLVE_REPORT_H
#define WEFT_SOLVE_REPORT_H

#include "solve/control/job.h"

/* Sets the error's sentence, and returns WEFT_ERR_NOT_CONVERGED. */
weft_status weft_explain_ending(const weft_solve_job *job);

/* Sets the last error to what is wrong with the ending's row. */
void weft_explain_row(const weft_solver *s, weft_ending ending);

#endif
