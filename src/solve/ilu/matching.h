/* A matching of equations to unknowns that puts large entries on the diagonal. */
#ifndef WEFT_SOLVE_ILU_MATCHING_H
#define WEFT_SOLVE_ILU_MATCHING_H

#include "sparse/csr/host_csr.h"

/* Collective. Gives each of this rank's unknowns a row of the whole matrix, so that the product of
 * those entries is greatest. Rank 0 finds them, on the whole matrix. Where a singular pattern
 * allows no such matching, the rest are paired in their order. */
weft_status weft_match_equations(const weft_context *ctx, const weft_device_csr *csr,
                                 int64_t *equations);

#endif
