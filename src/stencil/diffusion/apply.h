/* Recording the diffusion as nodes of a graph. */
#ifndef WEFT_STENCIL_DIFFUSION_APPLY_H
#define WEFT_STENCIL_DIFFUSION_APPLY_H

#include "stencil/diffusion/plan.h"

/* Collective. Builds the plan's own graph. */
weft_status weft_diffusion_record(weft_diffusion *plan);

#endif
