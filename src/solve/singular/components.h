/* The floating components of a matrix: the connected parts of its graph whose rows all sum to zero.
 * The constant on each of them is a null vector. */
#ifndef WEFT_SOLVE_SINGULAR_COMPONENTS_H
#define WEFT_SOLVE_SINGULAR_COMPONENTS_H

#include "comm/setup/context.h"
#include "sparse/csr/to_csr.h"

#define WEFT_NO_COMPONENT UINT32_MAX

typedef struct weft_components {
    uint32_t *of_row; /* on the device */
    /* The first `shared` span ranks, and have the same numbers on all. The rest are this rank's. */
    int64_t count, shared;
    int64_t total; /* on all ranks */
} weft_components;

/* Collective, with a status that the ranks agree on. `of_row` is an array of `held`. */
weft_status weft_find_floating_components(weft_context *ctx, const weft_device_csr *csr,
                                          weft_workspace *held, weft_components *found);

#endif
