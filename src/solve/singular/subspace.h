/* A subspace of a solver's vectors, and the orthogonal projection out of it.
 *
 * Its basis is a few vectors, each cut into its parts on the components. So one vector serves any
 * number of floating components. All calls are collective, and the ranks agree on their status. */
#ifndef WEFT_SOLVE_SINGULAR_SUBSPACE_H
#define WEFT_SOLVE_SINGULAR_SUBSPACE_H

#include "solve/hints.h"
#include "solve/singular/components.h"

/* It starts with its first three members set, and the rest zeroed. */
typedef struct weft_subspace {
    const weft_linop *a;
    weft_workspace *held;
    weft_components components; /* without `of_row`, all rows form one that is shared */
    int count;
    void *vectors[2 * WEFT_MAX_NULL_VECTORS];   /* orthogonal, with elements of at most 1 */
    double *squares[2 * WEFT_MAX_NULL_VECTORS]; /* of each one's norm, by component */
} weft_subspace;

/* Adds a vector, or for null the constant, unless it lies in the subspace already. A complex one
 * takes two places: the second is i times it. */
weft_status weft_subspace_add(weft_subspace *s, const void *vector);

/* In place. Sets *removed to the norm of what it has taken away. */
weft_status weft_subspace_remove(const weft_subspace *s, void *vector, double *removed);

#endif
