/* ICON's diffusion as one plain loop for each stage, to check the library against and to time. */
#ifndef WEFT_CLI_CASES_DIFFUSION_REFERENCE_H
#define WEFT_CLI_CASES_DIFFUSION_REFERENCE_H

#include "cases/diffusion_state.h"

typedef struct plain_diffusion plain_diffusion;

/* Collective. Null after the message has been shown. The state outlives it. */
plain_diffusion *plain_diffusion_create(job *j, diffusion_state *s);
/* One call, in place. It exchanges nothing, so it leaves only the owned points right. */
void plain_diffusion_apply(const plain_diffusion *p);
void plain_diffusion_destroy(plain_diffusion *p);

#endif
