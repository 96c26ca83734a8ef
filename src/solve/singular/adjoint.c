/* Finding the null space on an unsymmetric matrix's other side, by a solver of its own. */
#include "solve/singular/adjoint.h"

#include "core/memory.h"
#include "solve/control/residual.h"
#include "solve/kernels/vector.h"
#include "sparse/csr/host_csr.h"

typedef struct copying {
    weft_workspace work;
    weft_host_csr host;
    int64_t *rows;
} copying;

/* The values take the matrix's type in their own array. */
static weft_status list_triplets(const weft_matrix *matrix, bool is_adjoint, copying *c,
                                 weft_triplets *t) {
    weft_device_csr csr;
    weft_host_csr *m = &c->host;
    WEFT_TRY(weft_matrix_to_csr(matrix, &c->work, &csr));
    WEFT_TRY(weft_host_csr_download(c->work.stream, &csr, m));
    WEFT_TRY(WEFT_NEW(c->rows, csr.entries));
    for (int64_t row = 0; row < m->rows; row++)
        for (int64_t at = m->row_start[row]; at < m->row_start[row + 1]; at++)
            c->rows[at] = csr.first_row + row;
    size_t bytes = weft_type_bytes(weft_real_type(csr.type));
    for (int64_t at = 0; at < csr.entries * m->parts; at++) {
        double value = is_adjoint && at % m->parts ? -m->values[at] : m->values[at];
        float narrow = (float)value;
        memcpy((char *)m->values + (size_t)at * bytes, bytes == 4 ? (void *)&narrow : &value,
               bytes);
    }
    *t = (weft_triplets){sizeof *t,
                         matrix->info.rows,
                         matrix->info.cols,
                         csr.entries,
                         is_adjoint ? m->columns : c->rows,
                         is_adjoint ? c->rows : m->columns,
                         m->values,
                         WEFT_I64,
                         csr.type,
                         0};
    return WEFT_OK;
}

weft_status weft_copy_operator(const weft_linop *a, bool is_adjoint, weft_matrix **copy) {
    copying c = {.work.stream = &a->ctx->stream};
    weft_triplets triplets;
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.local_rows = options.local_cols = a->matrix->info.local_rows;
    options.transport = a->matrix->options.transport;
    options.reproducible = a->matrix->options.reproducible;
    options.keep_order = 1;
    weft_status status = weft_agree(a->ctx, list_triplets(a->matrix, is_adjoint, &c, &triplets));
    if (status == WEFT_OK)
        status = weft_matrix_from_triplets(a->ctx, &triplets, &options, copy);
    weft_workspace_close(&c.work);
    weft_host_csr_free(&c.host);
    free(c.rows);
    return status;
}

typedef struct search {
    weft_solver *solver;
    int64_t max_iterations;
    void *b, *z;
} search;

/* Sets *is_null if M n is no more than its own rounding errors, which no solve could remove. */
static weft_status multiply(search *s, const void *n, bool *is_null) {
    weft_solver *solver = s->solver;
    double share;
    WEFT_TRY(weft_measure_nullity(solver, n, &share));
    *is_null = share <= 100 * solver->launcher.host->epsilon;
    return weft_agree(solver->ctx, weft_matrix_multiply(solver->a.matrix, 1, n, 0, s->b));
}

/* An error in the null vector would look like an inconsistent b, so the solve goes on to rounding.
 */
static weft_status find_one(search *s, const void *n, weft_subspace *found, bool *has_failed) {
    weft_solver *solver = s->solver;
    weft_solve_options options = WEFT_SOLVE_OPTIONS_INIT;
    weft_solve_result result = WEFT_SOLVE_RESULT_INIT;
    bool is_null;
    WEFT_TRY(multiply(s, n, &is_null));
    if (is_null)
        return weft_subspace_add(found, n);
    options.max_iterations = s->max_iterations;
    options.rtol = 50 * solver->launcher.host->epsilon;
    weft_status status = weft_solve(solver, s->b, s->z, &options, &result);
    if (status != WEFT_OK && status != WEFT_ERR_NOT_CONVERGED)
        return status;
    *has_failed = !(result.residual <= 0.1 * weft_usual_tolerance(solver));
    WEFT_TRY(
        weft_launch_and_wait(&solver->launcher, weft_axpby(1, weft_solver_vec(solver, (void *)n),
                                                           -1, weft_solver_vec(solver, s->z))));
    return *has_failed ? WEFT_OK : weft_subspace_add(found, s->z);
}

static weft_status find_all(search *s, const weft_subspace *known, weft_subspace *found) {
    bool has_failed = false;
    s->solver->null_space.is_ignored = true;
    WEFT_TRY(weft_solver_reserve(s->solver, &s->b));
    WEFT_TRY(weft_solver_reserve(s->solver, &s->z));
    for (int i = 0; i < known->count && !has_failed; i += known->a->parts)
        WEFT_TRY(find_one(s, known->vectors[i], found, &has_failed));
    found->count = has_failed ? 0 : found->count;
    return WEFT_OK;
}

weft_status weft_solve_for_null_vectors(weft_matrix *matrix, weft_search_means means,
                                        const weft_subspace *known, weft_subspace *found) {
    search s = {.max_iterations = means.max_iterations};
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    options.precond = means.precond;
    weft_status status = weft_solver_create(matrix, &options, &s.solver);
    if (status == WEFT_OK)
        status = find_all(&s, known, found);
    weft_solver_destroy(&s.solver);
    matrix->ctx->device.ops->release(s.b);
    matrix->ctx->device.ops->release(s.z);
    return status;
}
