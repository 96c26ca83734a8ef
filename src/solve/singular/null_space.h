/* What a solver knows of the null spaces of its present values. */
#ifndef WEFT_SOLVE_SINGULAR_NULL_SPACE_H
#define WEFT_SOLVE_SINGULAR_NULL_SPACE_H

#include "solve/singular/subspace.h"

/* How far a solver has looked. Each stage costs more, and waits until a solve has needed it. */
typedef enum weft_null_search {
    WEFT_NOT_SEARCHED,
    WEFT_SEARCH_EVIDENT, /* the caller's vectors, or the constants if all rows sum to zero */
    WEFT_SEARCH_ROWS,    /* the constants of any component, and the left null vectors for those */
    WEFT_SEARCH_COLUMNS  /* likewise with the sides exchanged, where columns sum to zero */
} weft_null_search;

/* What the caller allows a solve, and so also the solves of a search. */
typedef struct weft_search_means {
    weft_precond precond;
    int64_t max_iterations; /* or WEFT_AUTO */
} weft_search_means;

typedef struct weft_null_space {
    weft_workspace held;
    weft_null_search searched;
    weft_subspace right, left; /* of A and of its adjoint; either may be empty */
    weft_search_means means;   /* of the last search */
    bool is_ignored;           /* the solver is itself part of a search */
} weft_null_space;

#endif
