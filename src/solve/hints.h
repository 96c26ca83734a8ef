/* What the caller has told a solver about its matrix, beyond the entries. */
#ifndef WEFT_SOLVE_HINTS_H
#define WEFT_SOLVE_HINTS_H

#include "solve/near_null.h"

enum {
    WEFT_MAX_NULL_VECTORS = 64
};

/* It starts zeroed. Its vectors are on the device, and have the type of x. */
typedef struct weft_hints {
    weft_near_null near_null;
    void *fields; /* or null, on all ranks; not 0 in a constraint's row */
    void *null_vectors[WEFT_MAX_NULL_VECTORS];
    int null_count;
} weft_hints;

/* Both are collective, and the ranks agree on their status. The first copies the options' arrays.
 * The second moves them into the solver's order, through a vector of the solver. */
weft_status weft_hints_take(const weft_linop *a, const weft_solver_options *options,
                            weft_hints *hints);
weft_status weft_hints_reorder(const weft_ordering *o, void *used, weft_hints *hints);
void weft_hints_free(const weft_context *ctx, weft_hints *hints);

#endif
