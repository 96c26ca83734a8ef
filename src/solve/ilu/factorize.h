/* The incomplete factorisation ILU(0) of a rank's subdomain. */
#ifndef WEFT_SOLVE_ILU_FACTORIZE_H
#define WEFT_SOLVE_ILU_FACTORIZE_H

#include "solve/ilu/subdomain.h"
#include "solve/ilu/triangular.h"

typedef struct weft_factor_quality {
    double shift; /* by which the diagonal was enlarged, as a share */
    /* |e - A (L U)^-1 e| / |e| for a random e, in the scaled matrix and before any shift. It is
     * infinite if a pivot was zero, and 0 for a definite matrix. */
    double instability;
} weft_factor_quality;

/* In the real form of a complex matrix. Free the factors on failure too. */
weft_status weft_factorize(const weft_ilu_domain *d, bool is_definite, weft_factors *factors,
                           weft_factor_quality *quality);
void weft_factors_free(weft_factors *factors);

#endif
