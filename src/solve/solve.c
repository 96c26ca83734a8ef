/* weft_solve: its arguments, and the way of b and x into the solver's order and back. */
#include "solve/solve.h"

#include "core/sized.h"
#include "solve/control/attempts.h"
#include "solve/control/residual.h"
#include "solve/control/targets.h"
#include "solve/layout.h"
#include "solve/plan.h"
#include "solve/report.h"
#include "sparse/reorder/gather.h"

enum {
    ITERATIONS_PER_ROW = 10,
    MIN_ITERATIONS = 1000,
    PRODUCTS_OF_A_CYCLE = 4
};

weft_status weft_check_solve_options(const weft_solve_options *o) {
    if (!((o->rtol >= 0 || o->rtol == WEFT_AUTO) && o->atol >= 0) || isinf(o->rtol) ||
        isinf(o->atol))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "rtol is %g and atol is %g; a tolerance is finite, and not negative",
                         o->rtol, o->atol);
    if (o->max_iterations < WEFT_AUTO)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "max_iterations is %" PRId64 ", and cannot be negative",
                         o->max_iterations);
    return WEFT_OK;
}

static weft_status read_options(weft_solve_job *job, const weft_solve_options *given) {
    const weft_solver *s = job->solver;
    weft_solve_options *o = &job->options;
    WEFT_TRY(weft_sized_read(o, given, "weft_solve_options"));
    WEFT_TRY(weft_check_solve_options(o));
    job->accepts_rounding = o->rtol == WEFT_AUTO;
    if (o->rtol == WEFT_AUTO)
        o->rtol = weft_usual_tolerance(s);
    job->has_own_limit = o->max_iterations != WEFT_AUTO;
    if (!job->has_own_limit)
        o->max_iterations =
            weft_max(MIN_ITERATIONS, ITERATIONS_PER_ROW * (s->a.total / s->a.parts));
    return WEFT_OK;
}

weft_status weft_solver_stage(weft_solver *s, const char *name, const void **array, bool is_read,
                              void **staged) {
    const weft_context *ctx = s->ctx;
    if (s->op.rows == 0)
        return WEFT_OK;
    if (!*array || (uintptr_t)*array % weft_type_bytes(s->a.shape.type))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null, or not aligned for its type", name);
    weft_location location;
    WEFT_TRY(weft_locate(&ctx->device, name, *array, &location));
    if (location >= WEFT_IN_MANAGED)
        return WEFT_OK;
    if (!*staged)
        WEFT_TRY(weft_device_array(&ctx->stream, staged, (int64_t)weft_given_bytes(s), 1));
    if (is_read)
        WEFT_TRY(weft_device_copy(&ctx->stream, *staged, *array, weft_given_bytes(s)));
    *array = *staged;
    return WEFT_OK;
}

static weft_status begin(weft_solve_job *job, const void *b, const void *x,
                         const weft_solve_options *options, weft_solve_result *result) {
    weft_solver *s = job->solver;
    int64_t bytes = (int64_t)weft_given_bytes(s);
    weft_solve_result unfinished = weft_unfinished_result();
    if (result)
        WEFT_TRY(weft_sized_write(result, &unfinished, "weft_solve_result"));
    WEFT_TRY(read_options(job, options));
    WEFT_TRY(weft_activate(s->ctx));
    if (s->ctx->device.ops->is_capturing(&s->ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a solve cannot be captured in a CUDA graph");
    if (b && weft_overlap(b, bytes, x, bytes))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "b and x overlap");
    WEFT_TRY(weft_solver_stage(s, "b", &b, true, &s->staged_b));
    WEFT_TRY(weft_solver_stage(s, "x", &x, job->options.has_guess, &s->staged_x));
    s->launcher.host->b = b;
    s->launcher.host->x = (void *)x;
    s->launcher.host->iterations = 0;
    return WEFT_OK;
}

/* Collective. In one message, since small systems are solved often. */
static weft_status agree_to_start(const weft_solve_job *job, weft_status mine) {
    const weft_solve_options *o = &job->options;
    enum {
        ITEMS = 4
    };
    int64_t most[2 * ITEMS + 1] = {
        weft_bits_of_double(o->rtol), weft_bits_of_double(o->atol), o->max_iterations,
        (o->has_guess != 0) + 2 * job->accepts_rounding + 4 * job->has_own_limit,
        [2 * ITEMS] = mine != WEFT_OK};
    for (int i = 0; i < ITEMS; i++)
        most[ITEMS + i] = ~most[i];
    WEFT_TRY(
        weft_meet_with(job->solver->ctx, WEFT_CALL_SOLVE, job->solver->id, most, 2 * ITEMS + 1));
    if (most[2 * ITEMS] || mine != WEFT_OK)
        return weft_agree(job->solver->ctx, mine);
    for (int i = 0; i < ITEMS; i++)
        if (most[i] != ~most[ITEMS + i])
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the ranks disagree on rtol, atol, max_iterations or has_guess");
    return WEFT_OK;
}

/* Collective. */
static weft_status measure_guess(weft_solve_job *job) {
    weft_solver *s = job->solver;
    if (s->updates != (s->a.matrix ? s->a.matrix->updates : 0))
        WEFT_TRY(weft_solver_prepare(s));
    if (s->needs_probing)
        WEFT_TRY(weft_probe_rows(job));
    job->start.is_zero = !job->options.has_guess;
    WEFT_TRY(weft_measure_residual(job, job->start.is_zero ? WEFT_CLEARING : WEFT_MEASURING));
    return job->b.plain == 0 && !job->start.is_zero ? weft_measure_residual(job, WEFT_CLEARING)
                                                    : WEFT_OK;
}

static weft_status solve_from_host(weft_solve_job *job) {
    weft_solver *s = job->solver;
    const weft_solve_options *o = &job->options;
    WEFT_TRY(measure_guess(job));
    job->tolerance = weft_tolerance_for(o->rtol, o->atol, job->b);
    if (!isfinite(job->r.plain) || !isfinite(job->b.plain)) {
        job->ending = (weft_ending){WEFT_REASON_NAN, s->values.not_finite_row};
        return WEFT_OK;
    }
    int64_t stops = o->monitor && o->monitor(0, weft_relative_residual(job).plain, o->monitor_user);
    WEFT_TRY(weft_reduce(s->ctx, &stops, 1, WEFT_MAX));
    job->is_stopped = stops;
    return weft_attempt_choices(job);
}

static weft_status solve(weft_solve_job *job) {
    weft_solver *s = job->solver;
    bool is_done = false;
    if (job->resident)
        WEFT_TRY(weft_solve_resident(job, job->resident, &is_done));
    if (!is_done)
        WEFT_TRY(solve_from_host(job));
    if (job->resident)
        weft_resident_observe(job->resident, job);
    s->products += s->launcher.host->iterations *
                   (s->plan.precond.ops->has_many_kernels ? PRODUCTS_OF_A_CYCLE : 1);
    return WEFT_OK;
}

typedef struct watched_x {
    const weft_solver *solver;
    weft_solve_options given;
    void *x;
    int64_t iterations; /* of the iterate that x holds */
} watched_x;

/* A monitor may look at x, so that is brought up to date before each batch of calls. A failure of
 * the device shows again at the solver's next wait. */
static int show_x_to_monitor(int64_t iteration, double residual, void *user) {
    watched_x *w = user;
    const weft_solver *s = w->solver;
    const weft_stream *stream = &s->ctx->stream;
    weft_permuted_copy copy = {w->x,       s->ordered_x, s->a.matrix->places,
                               s->op.rows, s->op.type,   NULL};
    if (w->iterations != s->launcher.host->iterations &&
        weft_copy_permuted(stream, copy) == WEFT_OK)
        stream->device->ops->finish(stream);
    w->iterations = s->launcher.host->iterations;
    return w->given.monitor(iteration, residual, w->given.monitor_user);
}

/* Collective. Rows on other ranks cannot be fetched for a monitor, which one rank alone may have.
 */
static weft_status solve_watched(weft_solve_job *job, void *x) {
    const weft_solver *s = job->solver;
    watched_x watched = {s, job->options, x, -1};
    if (job->options.monitor && !s->ordering.partition && x != s->staged_x) {
        job->options.monitor = show_x_to_monitor;
        job->options.monitor_user = &watched;
    }
    weft_status status = solve(job);
    job->options.monitor = watched.given.monitor;
    job->options.monitor_user = watched.given.monitor_user;
    return status;
}

/* Collective. The launcher points at the caller's vectors before and after. */
static weft_status solve_in_order(weft_solve_job *job) {
    weft_solver *s = job->solver;
    weft_krylov_state *host = s->launcher.host;
    void *x = host->x;
    WEFT_TRY(weft_solver_review_layout(s));
    if (weft_ordering_is_given(&s->ordering))
        return solve(job);
    WEFT_TRY(weft_ordering_follow_values(&s->ordering));
    WEFT_TRY(weft_ordering_bring(&s->ordering, host->b, s->ordered_b));
    if (job->options.has_guess)
        WEFT_TRY(weft_ordering_bring(&s->ordering, x, s->ordered_x));
    host->b = s->ordered_b;
    host->x = s->ordered_x;
    WEFT_TRY(solve_watched(job, x));
    WEFT_TRY(weft_ordering_take_back(&s->ordering, s->ordered_x, x));
    WEFT_TRY(weft_agree(s->ctx, s->ctx->device.ops->finish(&s->ctx->stream)));
    host->x = x;
    if (job->ending.row == WEFT_NO_ROW)
        return WEFT_OK;
    return weft_ordering_find_given_row(&s->ordering, &job->ending.row);
}

static weft_status hand_back(const weft_solve_job *job, void *x, weft_solve_result *result) {
    const weft_solver *s = job->solver;
    weft_solve_result ours = {sizeof ours,
                              job->ending.reason,
                              s->launcher.host->iterations,
                              weft_relative_residual(job).plain,
                              job->tolerance,
                              job->b.plain,
                              job->ending.row == WEFT_NO_ROW ? -1 : job->ending.row,
                              weft_relative_residual(job).scaled};
    if (s->launcher.host->x != x)
        WEFT_TRY(weft_device_copy(&s->ctx->stream, x, s->launcher.host->x, weft_given_bytes(s)));
    return result ? weft_sized_write(result, &ours, "weft_solve_result") : WEFT_OK;
}

weft_status weft_solve_again(weft_solver *solver, const void *b, void *x,
                             const weft_solve_options *options, weft_solve_result *result,
                             weft_resident *resident) {
    WEFT_TRY(weft_solver_require_idle(solver));
    weft_running_minima minima = {0};
    weft_solve_job job = {solver, WEFT_SOLVE_OPTIONS_INIT, .minima = &minima, .resident = resident};
    WEFT_TRY(agree_to_start(&job, begin(&job, b, x, options, result)));
    solver->is_running = true;
    weft_status status = solve_in_order(&job);
    solver->is_running = false;
    WEFT_TRY(status);
    WEFT_TRY(weft_agree(solver->ctx, hand_back(&job, x, result)));
    return job.ending.reason == WEFT_REASON_CONVERGED ? WEFT_OK : weft_explain_ending(&job);
}

weft_status weft_solve(weft_solver *solver, const void *b, void *x,
                       const weft_solve_options *options, weft_solve_result *result) {
    return weft_solve_again(solver, b, x, options, result, NULL);
}
