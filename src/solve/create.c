/* Making and destroying solvers. */
#include "core/memory.h"
#include "core/sized.h"
#include "core/view.h"
#include "solve/layout.h"
#include "solve/plan.h"
#include "solve/precond/block_inverse.h"
#include "solve/precond/table.h"
#include "solve/solve.h"
#include "sparse/assemble/entries.h"

#include <float.h>

enum {
    MAX_RESTART = 1000,
    USUAL_DEGREE = 3,
    MAX_DEGREE = 100
};

static weft_status check_range(int *value, const char *name, int usual, int most) {
    if (*value != WEFT_AUTO && (*value < 1 || *value > most))
        return WEFT_FAIL(*value < 1 ? WEFT_ERR_ARGUMENT : WEFT_ERR_LIMIT,
                         "%s is %d, and must be 1 to %d", name, *value, most);
    *value = *value == WEFT_AUTO ? usual : *value;
    return WEFT_OK;
}

static weft_status read_options(const weft_solver_options *given, weft_solver_options *o) {
    *o = (weft_solver_options)WEFT_SOLVER_OPTIONS_INIT;
    WEFT_TRY(weft_sized_read(o, given, "weft_solver_options"));
    if (!weft_solver_method_name(o->method))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_solver_method", (int)o->method);
    if (!weft_precond_name(o->precond))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_precond", (int)o->precond);
    if (o->precond == WEFT_PRECOND_AUTO && o->precondition)
        o->precond = WEFT_PRECOND_CALLBACK;
    if ((o->precond == WEFT_PRECOND_CALLBACK) != (o->precondition != NULL))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the preconditioner is %s, but `precondition` is %s",
                         weft_precond_name(o->precond), o->precondition ? "given" : "null");
    WEFT_TRY(check_range(&o->restart, "restart", WEFT_AUTO, MAX_RESTART));
    WEFT_TRY(check_range(&o->block_size, "block_size", WEFT_AUTO, WEFT_MAX_BLOCK_SIZE));
    return check_range(&o->degree, "degree", USUAL_DEGREE, MAX_DEGREE);
}

static weft_status take_matrix(weft_solver *s, weft_matrix *matrix) {
    const weft_matrix_info *info = &matrix->info;
    if (info->rows != info->cols)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the matrix is %" PRId64 " x %" PRId64 ", and a solve needs a square one",
                         info->rows, info->cols);
    if (info->local_rows != info->local_cols)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "a solve needs x split like the rows, but this rank has %" PRId64
                         " rows and %" PRId64 " elements of x",
                         info->local_rows, info->local_cols);
    s->ordering = weft_ordering_of(matrix);
    s->a = weft_linop_of_matrix(matrix);
    s->op = (weft_linear_operator){.rows = info->local_rows,
                                   .type = matrix->type,
                                   .reproducible = matrix->options.reproducible};
    return WEFT_OK;
}

static weft_status take_operator(weft_solver *s, const weft_linear_operator *op) {
    WEFT_REQUIRE(op);
    s->op = (weft_linear_operator)WEFT_LINEAR_OPERATOR_INIT;
    WEFT_TRY(weft_sized_read(&s->op, op, "weft_linear_operator"));
    WEFT_TRY(weft_check_value_type(s->op.type, "an operator's type"));
    if (!s->op.apply || s->op.rows < 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the operator's `apply` is null, or its rows negative");
    WEFT_TRY(weft_check_local_indices(s->op.rows, "rows"));
    s->a = weft_linop_of_callback(s->ctx, &s->op);
    return weft_check_local_indices(weft_type_parts(s->op.type) * s->op.rows, "rows");
}

static weft_status begin(weft_solver *s, weft_matrix *matrix, const weft_linear_operator *op,
                         const weft_solver_options *options) {
    WEFT_TRY(matrix ? take_matrix(s, matrix) : take_operator(s, op));
    WEFT_TRY(read_options(options, &s->options));
    if (s->is_preconditioner && s->options.precond == WEFT_PRECOND_AUTO)
        s->options.precond = s->a.parts == 1 ? WEFT_PRECOND_AMG : WEFT_PRECOND_JACOBI;
    s->is_exact = s->op.reproducible;
    WEFT_TRY(weft_activate(s->ctx));
    WEFT_TRY(weft_launcher_open(&s->launcher, s->ctx, s->is_exact));
    s->launcher.host->parts = s->a.parts;
    s->launcher.host->epsilon = s->a.shape.type == WEFT_F32 ? FLT_EPSILON : DBL_EPSILON;
    return WEFT_OK;
}

static weft_status check_ranks_agree(const weft_solver *s) {
    const weft_solver_options *o = &s->options;
    const struct {
        int64_t value;
        const char *name;
    } items[] = {{s->op.type, "the operator's type"},
                 {s->op.is_symmetric != 0, "whether the operator is symmetric"},
                 {s->is_exact, "whether to be reproducible"},
                 {s->is_preconditioner, "whether to make a solver or a preconditioner"},
                 {o->method, "the method"},
                 {o->precond, "the preconditioner"},
                 {o->restart, "restart"},
                 {o->block_size, "block_size"},
                 {o->degree, "degree"}};
    for (size_t i = 0; i < sizeof items / sizeof *items; i++)
        WEFT_TRY(weft_require_same(s->ctx, items[i].value, items[i].name));
    return WEFT_OK;
}

/* Collective. The choice rests on these, and must be the same on all ranks. A rank without rows
 * need not give a diagonal. */
static weft_status agree_on_means(weft_solver *s) {
    enum {
        HAS_DIAGONAL,
        LACKS_DIAGONAL,
        HAS_GPU,
        FACTS
    };
    int64_t any[FACTS] = {s->op.diagonal != NULL, !s->op.diagonal && s->a.shape.length > 0,
                          weft_is_gpu(&s->ctx->device)};
    WEFT_TRY(weft_reduce(s->ctx, any, FACTS, WEFT_MAX));
    s->a.has_diagonal = s->a.matrix || any[HAS_DIAGONAL];
    s->any_has_gpu = any[HAS_GPU];
    if (any[HAS_DIAGONAL] && any[LACKS_DIAGONAL])
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "only some ranks give the operator's diagonal");
    return WEFT_OK;
}

static weft_status check_precond(const weft_solver *s) {
    const weft_precond_ops *ops = weft_precond_ops_of(s->options.precond);
    if (ops->needs_matrix && !s->a.matrix)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s needs a matrix, not an operator", ops->name);
    if (ops->depends_on_ranks && s->is_exact)
        return WEFT_FAIL(
            WEFT_ERR_ARGUMENT,
            "%s ends where the ranks meet, so it is not reproducible: take jacobi, amg, "
            "chebyshev or direct",
            ops->name);
    if (ops->needs_diagonal && !s->a.has_diagonal)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s needs the operator's diagonal", ops->name);
    return WEFT_OK;
}

static weft_status complete(weft_solver *s) {
    WEFT_TRY(check_ranks_agree(s));
    WEFT_TRY(weft_solver_locate_rows(s));
    WEFT_TRY(weft_hints_take(&s->a, &s->options, &s->hints));
    WEFT_TRY(agree_on_means(s));
    WEFT_TRY(check_precond(s));
    WEFT_TRY(weft_solver_lay_out(s));
    return weft_solver_prepare(s);
}

static weft_status create(weft_context *ctx, weft_matrix *matrix, const weft_linear_operator *op,
                          const weft_solver_options *options, bool is_preconditioner,
                          weft_solver **solver) {
    weft_solver *s = NULL;
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_SOLVER_CREATE, matrix ? matrix->id : 0));
    weft_status status =
        solver ? WEFT_NEW_ZEROED(s, 1) : WEFT_FAIL(WEFT_ERR_ARGUMENT, "solver is null");
    if (status == WEFT_OK) {
        s->ctx = weft_context_retain(ctx);
        s->id = ctx->meetings;
        s->is_preconditioner = is_preconditioner;
        status = begin(s, matrix, op, options);
    }
    status = weft_agree(ctx, status);
    if (status == WEFT_OK)
        status = complete(s);
    if (status != WEFT_OK)
        weft_solver_destroy(&s);
    if (solver)
        *solver = s;
    return status;
}

weft_status weft_solver_create(weft_matrix *matrix, const weft_solver_options *options,
                               weft_solver **solver) {
    if (solver)
        *solver = NULL;
    WEFT_REQUIRE(matrix);
    return create(matrix->ctx, matrix, NULL, options, false, solver);
}

weft_status weft_solver_create_preconditioner(weft_matrix *matrix,
                                              const weft_solver_options *options,
                                              weft_solver **solver) {
    if (solver)
        *solver = NULL;
    WEFT_REQUIRE(matrix);
    return create(matrix->ctx, matrix, NULL, options, true, solver);
}

weft_status weft_solver_create_for_operator(weft_context *ctx, const weft_linear_operator *op,
                                            const weft_solver_options *options,
                                            weft_solver **solver) {
    if (solver)
        *solver = NULL;
    WEFT_REQUIRE(ctx);
    return create(ctx, NULL, op, options, false, solver);
}

weft_status weft_solver_update(weft_solver *solver) {
    WEFT_TRY(weft_solver_require_idle(solver));
    WEFT_TRY(weft_meet(solver->ctx, WEFT_CALL_SOLVER_UPDATE, solver->id));
    WEFT_TRY(weft_agree(solver->ctx, weft_activate(solver->ctx)));
    WEFT_TRY(weft_failure_raise(&solver->failure));
    WEFT_TRY(weft_ordering_follow_values(&solver->ordering));
    return weft_solver_prepare(solver);
}

weft_solver *weft_solver_retain(weft_solver *solver) {
    solver->holders++;
    return solver;
}

void weft_solver_destroy(weft_solver **solver) {
    if (!solver || !*solver)
        return;
    weft_solver *s = *solver;
    const weft_device_ops *ops = s->ctx->device.ops;
    *solver = NULL;
    if (s->holders-- > 0)
        return;
    weft_solver_unplan(s);
    weft_launcher_close(&s->launcher);
    weft_solver_release_vectors(s);
    ops->release(s->staged_b);
    ops->release(s->staged_x);
    weft_hints_free(s->ctx, &s->hints);
    weft_ordering_free(&s->ordering);
    weft_context_release(s->ctx);
    free(s);
}
