/* The incomplete factorisation ILU(0) of a rank's diagonal block. */
#ifndef WEFT_SOLVE_ILU_FACTORIZE_H
#define WEFT_SOLVE_ILU_FACTORIZE_H

#include "solve/ilu/triangular.h"
#include "solve/precond/precond.h"

/* *shift is the share by which the diagonal was enlarged, and *zero_row gets this rank's first zero
 * pivot. Free the factors on failure too. */
weft_status weft_factorize(const weft_precond_input *in, weft_factors *factors, double *shift,
                           int64_t *zero_row);
void weft_factors_free(weft_factors *factors);

#endif
