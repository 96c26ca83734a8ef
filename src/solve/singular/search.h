/* The search for a matrix's null spaces. */
#ifndef WEFT_SOLVE_SINGULAR_SEARCH_H
#define WEFT_SOLVE_SINGULAR_SEARCH_H

#include "solve/singular/null_space.h"

/* Collective, and the ranks agree on its status. It overwrites the method's vectors. */
weft_status weft_search_null_space(weft_solver *s, weft_null_search stage, int64_t max_iterations);
void weft_forget_null_space(weft_null_space *n);
/* Forgets a search that may have failed only for a limit that no longer holds. */
void weft_review_null_space(weft_null_space *n, int64_t max_iterations);

#endif
