/* A plan for the diffusion with its fields on the device, as the command, the benchmark and the
 * tests run and check it. The calls that take a job are collective, and return false after the
 * message has been shown. */
#ifndef WEFT_CLI_CASES_DIFFUSION_CASE_H
#define WEFT_CLI_CASES_DIFFUSION_CASE_H

#include "cases/diffusion_state.h"

/* Starts zeroed but for the first two. */
typedef struct diffusion_case {
    diffusion_state *state;
    weft_diffusion_options options; /* its levels are set from the state */
    weft_diffusion *plan;
    weft_diffusion_info info;
    bool is_written[STATE_RESULTS];
    void *arrays[STATE_RESULTS], *outputs[STATE_FIELDS]; /* on the device */
    void *staging;                                       /* on the host, with room for any one */
    double plan_seconds;
} diffusion_case;

/* Over the largest value or term, the worst of the four fields and of the diagnostics. */
typedef struct diffusion_errors {
    double fields, diagnostics;
} diffusion_errors;

/* Not shown to the user. */
weft_status diffusion_case_create_plan(diffusion_case *c);
/* Plans, and uploads the state. Halos are left as NaN, so that a check covers the exchange. */
bool diffusion_case_open(job *j, diffusion_case *c);
weft_diffusion_fields diffusion_case_fields(const diffusion_case *c, bool in_place);
/* Afterwards `arrays` has the result. */
weft_status diffusion_case_step(diffusion_case *c, bool in_place);

/* How far the owned points on the device are from the state's. */
bool diffusion_case_compare(job *j, const diffusion_case *c, diffusion_errors *errors);
/* Makes one step, and one of the plain reference on the state, and requires that they agree. */
bool diffusion_case_check(job *j, diffusion_case *c, bool in_place, diffusion_errors *errors);
/* Into the state. */
bool diffusion_case_download(job *j, const diffusion_case *c);
/* All but the state. */
void diffusion_case_close(job *j, diffusion_case *c);

#endif
