/* weft_solve_several. The first column that needs iterations settles the solver's choice. Where
 * that allows, the others then iterate in lockstep. Every column ends in a solve of its own, which
 * checks its true residual and does whatever is left. */
#include "core/memory.h"
#include "core/sized.h"
#include "solve/several/lockstep.h"
#include "sparse/spmm/repack.h"

typedef struct several {
    weft_solver *solver;
    int count;
    weft_order order;
    weft_solve_options options;
    weft_solve_result *results;

    weft_workspace work;
    weft_multivector b, x; /* on the device */
    void *one_b, *one_x;
    int64_t usual_iterations; /* of the last column that was solved alone */
    bool is_stopped;
    weft_failure shortfall;
} several;

static size_t bytes_of(const several *j) {
    return (size_t)j->count * weft_given_bytes(j->solver);
}

/* The caller's results may be of an older, shorter struct. */
static weft_status report(const several *j, int column, weft_solve_result result) {
    if (!j->results)
        return WEFT_OK;
    return weft_sized_write((char *)j->results + (size_t)column * j->results->size, &result,
                            "weft_solve_result");
}

static weft_status bring(several *j, const char *name, const void *given, weft_multivector *all) {
    const weft_linear_operator *op = &j->solver->op;
    WEFT_TRY(weft_bring_to_device(&j->work, name, &given, op->rows * j->count, op->type));
    *all = j->order == WEFT_ORDER_C ? (weft_multivector){(void *)given, j->count, 1}
                                    : (weft_multivector){(void *)given, 1, op->rows};
    return WEFT_OK;
}

static weft_status begin(several *j, const void *b, void *x, const weft_solve_options *options) {
    const weft_solver *s = j->solver;
    if (j->count < 0 || (j->order != WEFT_ORDER_C && j->order != WEFT_ORDER_FORTRAN))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "count is %d, or %d is no weft_order", j->count,
                         (int)j->order);
    for (int column = 0; column < j->count; column++)
        WEFT_TRY(report(j, column, weft_unfinished_result()));
    WEFT_TRY(weft_sized_read(&j->options, options, "weft_solve_options"));
    WEFT_TRY(weft_activate(s->ctx));
    if (s->ctx->device.ops->is_capturing(&s->ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a solve cannot be captured in a CUDA graph");
    if (b && weft_overlap(b, (int64_t)bytes_of(j), x, (int64_t)bytes_of(j)))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "b and x overlap");
    WEFT_TRY(bring(j, "b", b, &j->b));
    WEFT_TRY(bring(j, "x", x, &j->x));
    WEFT_TRY(weft_take(&j->work, &j->one_b, s->op.rows, weft_type_bytes(s->op.type)));
    WEFT_TRY(weft_take(&j->work, &j->one_x, s->op.rows, weft_type_bytes(s->op.type)));
    return j->options.has_guess
               ? WEFT_OK
               : s->ctx->device.ops->fill(&s->ctx->stream, j->x.data, 0, bytes_of(j));
}

static weft_multivector from_column(const several *j, weft_multivector all, int column) {
    if (j->solver->op.rows > 0)
        all.data = (char *)all.data +
                   (size_t)(column * all.vector_stride) * weft_type_bytes(j->solver->op.type);
    return all;
}

/* Collective. */
static weft_status copy_column(const several *j, weft_multivector to, weft_multivector from) {
    const weft_solver *s = j->solver;
    weft_repack copy = {
        .to = to, .from = from, .rows = s->op.rows, .vectors = 1, .type = s->op.type};
    return weft_agree(s->ctx, copy.rows > 0 ? weft_repack_run(&s->ctx->stream, &copy) : WEFT_OK);
}

/* Collective. The column has had `done` iterations in lockstep. */
static weft_status solve_column(several *j, int column, int64_t done) {
    weft_multivector one_b = {j->one_b, 1, 0}, one_x = {j->one_x, 1, 0};
    weft_solve_options options = j->options;
    weft_solve_result result = WEFT_SOLVE_RESULT_INIT;
    options.has_guess |= done > 0;
    options.max_iterations -= options.max_iterations == WEFT_AUTO ? 0 : done;
    WEFT_TRY(copy_column(j, one_b, from_column(j, j->b, column)));
    if (options.has_guess)
        WEFT_TRY(copy_column(j, one_x, from_column(j, j->x, column)));
    weft_status status = weft_solve(j->solver, j->one_b, j->one_x, &options, &result);
    if (status != WEFT_OK && status != WEFT_ERR_NOT_CONVERGED)
        return status;
    if (status != WEFT_OK)
        weft_failure_note(&j->shortfall, WEFT_FAIL(status, "column %d, counted from 1: %s",
                                                   column + 1, weft_last_error()));
    j->is_stopped |= result.reason == WEFT_REASON_STOPPED;
    if (done == 0 && result.iterations > 0)
        j->usual_iterations = status == WEFT_OK ? result.iterations : 0;
    result.iterations += done;
    WEFT_TRY(weft_agree(j->solver->ctx, report(j, column, result)));
    return copy_column(j, from_column(j, j->x, column), one_x);
}

/* Collective. A column that needs far more iterations than the first is left to its own solve,
 * which can turn to another choice. */
static weft_status solve_together(several *j, int first, int count) {
    weft_lockstep_job job = {from_column(j, j->b, first), from_column(j, j->x, first), count,
                             .options = j->options};
    weft_solve_options *o = &job.options;
    int64_t most = 2 * j->usual_iterations + 20;
    o->rtol = o->rtol == WEFT_AUTO ? weft_usual_tolerance(j->solver) : o->rtol;
    o->max_iterations = o->max_iterations == WEFT_AUTO ? most : weft_min(most, o->max_iterations);
    WEFT_TRY(weft_iterate_in_lockstep(j->solver, &job));
    j->is_stopped = job.is_stopped;
    if (job.is_stopped)
        weft_failure_note(
            &j->shortfall,
            WEFT_FAIL(WEFT_ERR_NOT_CONVERGED, "a monitor stopped the solve, or an interrupt did"));
    for (int k = 0; k < count && !j->is_stopped; k++)
        WEFT_TRY(solve_column(j, first + k, job.iterations[k]));
    return WEFT_OK;
}

/* Collective. */
static weft_status solve_all(several *j, void *x) {
    enum {
        MIN_TOGETHER = 4 /* The loops always take all their columns. */
    };
    const weft_solver *s = j->solver;
    for (int column = 0, count; column < j->count && !j->is_stopped; column += count) {
        count = (int)weft_min(j->count - column, WEFT_LOCKSTEP_COLUMNS);
        if (count < MIN_TOGETHER || j->usual_iterations == 0 || !weft_suits_lockstep(s))
            count = 1;
        WEFT_TRY(count > 1 ? solve_together(j, column, count) : solve_column(j, column, 0));
    }
    WEFT_TRY(weft_agree(s->ctx, j->x.data != x
                                    ? weft_device_copy(&s->ctx->stream, x, j->x.data, bytes_of(j))
                                    : weft_context_wait(s->ctx)));
    return weft_failure_raise(&j->shortfall);
}

weft_status weft_solve_several(weft_solver *solver, int count, weft_order order, const void *b,
                               void *x, const weft_solve_options *options,
                               weft_solve_result *results) {
    WEFT_TRY(weft_solver_require_idle(solver));
    weft_context *ctx = solver->ctx;
    several j = {
        solver, count, order, WEFT_SOLVE_OPTIONS_INIT, results, .work.stream = &ctx->stream};
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_SOLVE_SEVERAL, solver->id));
    weft_status status = weft_agree(ctx, begin(&j, b, x, options));
    if (status == WEFT_OK)
        status = weft_require_same(ctx, count, "the number of right-hand sides");
    if (status == WEFT_OK)
        status = solve_all(&j, x);
    weft_workspace_close(&j.work);
    return status;
}
