/* Building a multigrid hierarchy by smoothed aggregation, and renewing it for new values. */
#ifndef WEFT_SOLVE_AMG_HIERARCHY_H
#define WEFT_SOLVE_AMG_HIERARCHY_H

#include "solve/amg/level.h"
#include "sparse/csr/to_csr.h"

typedef struct weft_amg_problem {
    weft_context *ctx;
    const weft_device_csr *csr; /* real */
    int64_t total_rows;
    int unknowns; /* at a node, or WEFT_AUTO */
    /* On the device, with a row of `near_null_count` for each of the rank's rows; or none. */
    const double *near_null;
    int near_null_count;
    bool is_symmetric, is_reproducible, is_cautious;
    bool may_decline; /* with WEFT_ERR_LIMIT, a matrix whose levels would fill in */
    bool needs_f64;   /* in the cycle */
    weft_transport transport;
} weft_amg_problem;

/* Both are collective, and leave the hierarchy empty on failure. The first takes an empty one. The
 * second keeps the aggregates and the prolongators, unless the values no longer suit their types.
 */
weft_status weft_amg_build(const weft_amg_problem *problem, weft_amg_hierarchy *h);
weft_status weft_amg_renew(const weft_amg_problem *problem, weft_amg_hierarchy *h);

/* Leaves it empty, which is zeroed. */
void weft_amg_clear(weft_amg_hierarchy *h);

/* On this rank's device. */
int64_t weft_amg_level_bytes(const weft_amg_level *level);
int64_t weft_amg_bytes(const weft_amg_hierarchy *h);

#endif
