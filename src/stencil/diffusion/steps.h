/* The steps that make a plan for the diffusion, in their order. None is collective. */
#ifndef WEFT_STENCIL_DIFFUSION_STEPS_H
#define WEFT_STENCIL_DIFFUSION_STEPS_H

#include "stencil/diffusion/plan.h"

/* namelist.c: the factors for each level. */
weft_status weft_plan_profiles(const weft_diffusion_draft *d);
/* reach.c: finds all that the owned points read, and checks that it is there and finite. */
weft_status weft_trace_reach(weft_diffusion_draft *d);
/* terrain.c */
weft_status weft_plan_terrain(weft_diffusion_draft *d);
/* winds.c: lays out the two stencils, as an interior and a rim. */
weft_status weft_plan_winds(const weft_diffusion_draft *d);
/* patches.c */
weft_status weft_plan_patches(const weft_diffusion_draft *d);
/* vertical_wind.c */
weft_status weft_plan_vertical_wind(const weft_diffusion_draft *d);

#endif
