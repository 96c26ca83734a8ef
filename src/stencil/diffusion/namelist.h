/* ICON's namelist for the diffusion, and the factors that follow from it. */
#ifndef WEFT_STENCIL_DIFFUSION_NAMELIST_H
#define WEFT_STENCIL_DIFFUSION_NAMELIST_H

#include "stencil/diffusion/plan.h"

weft_status weft_check_namelist(const weft_diffusion_namelist *n);
weft_status weft_find_factors(const weft_diffusion_namelist *n, double dtime, bool is_initial,
                              weft_diffusion_factors *factors);
/* The least Smagorinsky coefficient of an edge, which is above 0 in the nudging zone. */
double weft_least_k(const weft_diffusion_draft *d, int32_t edge);

#endif
