/* Finding the null spaces: the caller's vectors, or the constants of the floating components. */
#include "solve/singular/search.h"

#include "solve/control/residual.h"
#include "solve/singular/adjoint.h"

void weft_forget_null_space(weft_null_space *n) {
    weft_workspace_close(&n->held);
    n->searched = WEFT_NOT_SEARCHED;
    n->right.count = n->left.count = 0;
}

void weft_review_null_space(weft_null_space *n, int64_t max_iterations) {
    if (n->searched > WEFT_SEARCH_EVIDENT && n->left.count == 0 &&
        n->means.max_iterations != WEFT_AUTO && n->means.max_iterations != max_iterations)
        weft_forget_null_space(n);
}

static weft_subspace empty_subspace(weft_solver *s, weft_components components) {
    return (weft_subspace){&s->a, &s->null_space.held, .components = components};
}

/* A wrong vector would spoil every x that it is taken out of. */
static weft_status take_given(weft_solver *s) {
    weft_subspace *right = &s->null_space.right;
    *right = empty_subspace(s, (weft_components){NULL, 1, 1, 1});
    for (int v = 0; v < s->hints.null_count; v++) {
        double share;
        WEFT_TRY(weft_measure_nullity(s, s->hints.null_vectors[v], &share));
        if (share > 100 * weft_usual_tolerance(s))
            return WEFT_FAIL(
                WEFT_ERR_ARGUMENT,
                "null vector %d, counted from 0, is none: the terms of A v cancel only "
                "to %.2g of their size",
                v, share);
        WEFT_TRY(weft_subspace_add(right, s->hints.null_vectors[v]));
    }
    return WEFT_OK;
}

static weft_status find_constants(weft_solver *s, const weft_matrix *matrix, weft_subspace *found) {
    weft_workspace work = {.stream = &s->ctx->stream};
    weft_device_csr csr;
    weft_components components;
    weft_status status = weft_agree(s->ctx, weft_matrix_to_csr(matrix, &work, &csr));
    if (status == WEFT_OK)
        status = weft_find_floating_components(s->ctx, &csr, &s->null_space.held, &components);
    weft_workspace_close(&work);
    WEFT_TRY(status);
    *found = empty_subspace(s, components);
    if (components.total > 0)
        return weft_subspace_add(found, NULL);
    weft_give_back(&s->null_space.held, components.of_row);
    return WEFT_OK;
}

static weft_status find_other_side(weft_solver *s, bool is_left) {
    weft_null_space *n = &s->null_space;
    weft_subspace *known = is_left ? &n->right : &n->left, *found = is_left ? &n->left : &n->right;
    weft_matrix *copy = NULL;
    *found = empty_subspace(s, known->components);
    weft_status status = weft_copy_operator(&s->a, is_left, &copy);
    if (status == WEFT_OK)
        status = weft_solve_for_null_vectors(copy, n->means, known, found);
    weft_matrix_destroy(&copy);
    return status;
}

static weft_status search_columns(weft_solver *s) {
    weft_null_space *n = &s->null_space;
    weft_matrix *adjoint = NULL;
    weft_status status = weft_copy_operator(&s->a, true, &adjoint);
    if (status == WEFT_OK)
        status = find_constants(s, adjoint, &n->left);
    weft_matrix_destroy(&adjoint);
    if (status == WEFT_OK && n->left.count > 0)
        status = find_other_side(s, false);
    /* Without the right null space, x could not be given the least norm. */
    n->left.count = n->right.count > 0 ? n->left.count : 0;
    return status;
}

static weft_status search(weft_solver *s, weft_null_search stage) {
    weft_null_space *n = &s->null_space;
    const weft_matrix *matrix = s->a.matrix;
    if (stage == WEFT_SEARCH_EVIDENT && s->hints.null_count > 0)
        return take_given(s);
    if (!matrix || matrix->info.rows == 0)
        return WEFT_OK;
    if (stage == WEFT_SEARCH_COLUMNS)
        return n->right.count > 0 || s->values.is_symmetric ? WEFT_OK : search_columns(s);
    int64_t needed = stage == WEFT_SEARCH_EVIDENT ? matrix->info.rows : 1;
    if (n->right.count == 0 && s->values.zero_sums >= needed)
        WEFT_TRY(find_constants(s, matrix, &n->right));
    return stage == WEFT_SEARCH_ROWS && n->right.count > 0 && !s->values.is_symmetric
               ? find_other_side(s, true)
               : WEFT_OK;
}

/* A callback and the caller's fields do not apply to the transpose. */
static weft_precond precond_for_search(const weft_solver *s) {
    weft_precond asked = s->options.precond;
    return asked == WEFT_PRECOND_CALLBACK || asked == WEFT_PRECOND_SCHUR ? WEFT_PRECOND_NONE
                                                                         : asked;
}

weft_status weft_search_null_space(weft_solver *s, weft_null_search stage, int64_t max_iterations) {
    weft_null_space *n = &s->null_space;
    weft_status status = WEFT_OK;
    n->means = (weft_search_means){precond_for_search(s), max_iterations};
    n->held.stream = &s->ctx->stream;
    while (!n->is_ignored && n->searched < stage && status == WEFT_OK)
        status = search(s, ++n->searched);
    if (s->values.is_symmetric && n->right.count > 0)
        n->left = n->right;
    if (status != WEFT_OK)
        weft_forget_null_space(n);
    return status;
}
