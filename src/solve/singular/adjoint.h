/* The null vectors on a matrix's other side, which differ from the known ones unless it is
 * symmetric. Both calls are collective, and the ranks agree on their status. */
#ifndef WEFT_SOLVE_SINGULAR_ADJOINT_H
#define WEFT_SOLVE_SINGULAR_ADJOINT_H

#include "solve/singular/null_space.h"

/* A copy of the operator's matrix or of its conjugate transpose, in the solver's order. */
weft_status weft_copy_operator(const weft_linop *a, bool is_adjoint, weft_matrix **copy);

/* Finds null vectors of `matrix` from those of its adjoint: for each such n, a solve of M z = M n
 * gives n - z. `found` stays empty if a solve falls short. The solves keep to the `means` of the
 * one that asks. */
weft_status weft_solve_for_null_vectors(weft_matrix *matrix, weft_search_means means,
                                        const weft_subspace *known, weft_subspace *found);

#endif
