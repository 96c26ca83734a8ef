/* A whole solve as one CUDA graph, for a node that solves again and again on one GPU.
 *
 * It covers the usual course alone: one run that reaches its target, and a true residual that
 * confirms it. The device takes the decisions that the host would, so x has the same bits. On any
 * other course x is put back, and the host solves as it always does. */
#ifndef WEFT_SOLVE_CONTROL_RESIDENT_H
#define WEFT_SOLVE_CONTROL_RESIDENT_H

#include "solve/control/job.h"

/* It starts zeroed. */
typedef struct weft_resident {
    int64_t preparation; /* of the solver, that the next three are for */
    int hosted;          /* the solves that the host has ended well since */
    void *capture;
    bool is_refused;
    int64_t last_iterations;
    int pause,
        next_pause;   /* the solves that are left to the host, after a course that was not usual */
    int64_t solves;   /* that it has done */
    void *streams[3]; /* for capturing it, and its two loops */
} weft_resident;

void weft_resident_free(const weft_context *ctx, weft_resident *r);

/* Before anything else of a solve. Unless it sets *is_done, the job is as it was. */
weft_status weft_solve_resident(weft_solve_job *job, weft_resident *r, bool *is_done);
/* After a solve by the host. */
void weft_resident_observe(weft_resident *r, const weft_solve_job *job);

#endif
