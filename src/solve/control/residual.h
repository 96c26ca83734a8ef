/* Measuring the true residual and other norms. Every call is collective. */
#ifndef WEFT_SOLVE_CONTROL_RESIDUAL_H
#define WEFT_SOLVE_CONTROL_RESIDUAL_H

#include "solve/control/job.h"

/* Sets the norms of b and r, by WEFT_MEASURING or WEFT_CLEARING. */
weft_status weft_measure_residual(weft_solve_job *job, weft_phase phase);
/* Of b - A x and b with x and b both times `multiple`, which rounds differently. */
weft_status weft_measure_multiple(weft_solver *s, double multiple, weft_norms *r, weft_norms *b);
/* Of A times x with random factors in [-1, 1], which it leaves in work[2]. Times epsilon, that is
 * the size of the rounding errors in A x. It overwrites the residual in work[0]. */
weft_status weft_measure_noise(const weft_solve_job *job, int seed, weft_norms *norms);
/* |A v| over |A v| with random factors in v, with scaled rows: about epsilon for a null vector. It
 * overwrites the residual too. */
weft_status weft_measure_nullity(weft_solver *s, const void *v, double *share);
/* By a kernel of kernels/norms.h that has two sums. */
weft_status weft_measure_vector(weft_solver *s, weft_fused fused, weft_norms *norms);
weft_status weft_measure_size(weft_solver *s, void *vector, double *norm);
/* Finds the row scales of an operator that has no diagonal, from its products. */
weft_status weft_probe_rows(weft_solve_job *job);

#endif
