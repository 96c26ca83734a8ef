/* weft_solve. Only the true residual ends a solve well. Whenever a method stops short of that, it
 * starts again from the true residual, for as long as that helps. */
#include "core/sized.h"
#include "core/text.h"
#include "solve/solver.h"

/* What a run must leave of the best residual so far, to count as progress. A cycle of GMRES is
 * expected to end early, so it needs much less. */
#define PROGRESS 0.9
#define CYCLE_PROGRESS 0.9999

/* How far a second measurement may exceed the tolerance, or epsilon. It rounds x once more. */
#define LEEWAY 10
#define LEAST_LEEWAY 1000

enum {
    MOST_IDLE_RUNS = 3,
    ITERATIONS_PER_ROW = 10,
    LEAST_ITERATIONS = 1000
};

static weft_status read_options(const weft_solver *s, const weft_solve_options *given,
                                weft_solve_options *o) {
    WEFT_TRY(weft_sized_read(o, given, "weft_solve_options"));
    if (o->rtol == WEFT_AUTO)
        o->rtol = s->type == WEFT_F32 ? 1e-5 : 1e-8;
    if (o->max_iterations == WEFT_AUTO)
        o->max_iterations = weft_max(LEAST_ITERATIONS, ITERATIONS_PER_ROW * (s->total / s->parts));
    if (!(o->rtol >= 0 && o->atol >= 0) || isinf(o->rtol) || isinf(o->atol))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "rtol is %g and atol is %g; a tolerance is finite, and not negative",
                         o->rtol, o->atol);
    if (o->max_iterations < 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "max_iterations is %" PRId64 ", and cannot be negative",
                         o->max_iterations);
    return WEFT_OK;
}

/* Points *array at a copy on the device if it is in a GPU's host memory. */
static weft_status stage(weft_solver *s, const char *name, const void **array, bool is_read,
                         void **staged) {
    const weft_context *ctx = s->ctx;
    if (s->rows == 0)
        return WEFT_OK;
    if (!*array || (uintptr_t)*array % weft_type_bytes(s->type))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null, or not aligned for its type", name);
    if (weft_device_holds(&ctx->device, *array))
        return WEFT_OK;
    if (!*staged)
        WEFT_TRY(ctx->device.ops->allocate(weft_vector_bytes(s), staged));
    if (is_read)
        WEFT_TRY(weft_device_copy(&ctx->stream, *staged, *array, weft_vector_bytes(s)));
    *array = *staged;
    return WEFT_OK;
}

static weft_status begin(weft_solving *job, const void *b, const void *x,
                         const weft_solve_options *options, weft_solve_result *result) {
    weft_solver *s = job->solver;
    int64_t bytes = (int64_t)weft_vector_bytes(s);
    weft_solve_result unfinished = {sizeof unfinished, WEFT_REASON_STOPPED, .residual = NAN,
                                    .row = -1};
    if (result)
        WEFT_TRY(weft_sized_write(result, &unfinished, "weft_solve_result"));
    WEFT_TRY(read_options(s, options, &job->options));
    WEFT_TRY(weft_activate(s->ctx));
    if (s->ctx->device.ops->is_capturing(&s->ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a solve cannot be captured in a CUDA graph");
    if (b && weft_overlap(b, bytes, x, bytes))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "b and x overlap");
    WEFT_TRY(stage(s, "b", &b, true, &s->staged_b));
    WEFT_TRY(stage(s, "x", &x, job->options.has_guess, &s->staged_x));
    s->seen->b = b;
    s->seen->x = (void *)x;
    s->seen->iterations = 0;
    return WEFT_OK;
}

/* Collective. In one message, since small systems are solved often. */
static weft_status agree_to_start(const weft_solving *job, weft_status mine) {
    const weft_solve_options *o = &job->options;
    enum {
        ITEMS = 4
    };
    int64_t most[2 * ITEMS + 1] = {weft_bits_of_double(o->rtol), weft_bits_of_double(o->atol),
                                   o->max_iterations, o->has_guess != 0,
                                   [2 * ITEMS] = mine != WEFT_OK};
    for (int i = 0; i < ITEMS; i++)
        most[ITEMS + i] = ~most[i];
    WEFT_TRY(weft_reduce(job->solver->ctx, most, 2 * ITEMS + 1, WEFT_MAX));
    if (most[2 * ITEMS] || mine != WEFT_OK)
        return weft_agree(job->solver->ctx, mine);
    for (int i = 0; i < ITEMS; i++)
        if (most[i] != ~most[ITEMS + i])
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the ranks disagree on rtol, atol, max_iterations or has_guess");
    return WEFT_OK;
}

static bool end_with(weft_solving *job, weft_reason reason) {
    job->ending = (weft_fault){reason, WEFT_NO_ROW};
    return true;
}

static bool has_broken(const weft_solving *job) {
    return job->stop == WEFT_STOP_BROKE || job->stop == WEFT_STOP_NOT_FINITE;
}

/* Before each run, and after the last. */
static bool has_ended(weft_solving *job, bool has_iterated, int idle_runs) {
    const weft_solver *s = job->solver;
    if (weft_relative(job, job->norm_r) <= job->tolerance)
        return end_with(job, WEFT_REASON_CONVERGED);
    if (job->is_stopped)
        return end_with(job, WEFT_REASON_STOPPED);
    job->ending = s->plan.fault;
    if (s->plan.fault.row != WEFT_NO_ROW)
        return true;
    if (job->stop == WEFT_STOP_INDEFINITE)
        return end_with(job, WEFT_REASON_INDEFINITE);
    if (s->seen->iterations >= job->options.max_iterations)
        return end_with(job, WEFT_REASON_MAX_ITERATIONS);
    bool gives_up = idle_runs >= MOST_IDLE_RUNS || !has_iterated || job->stop == WEFT_STOP_STALLED;
    if (!gives_up && isfinite(job->norm_r))
        return false;
    if (job->stop == WEFT_STOP_NOT_FINITE && weft_calls_back(s))
        return end_with(job, WEFT_REASON_NAN);
    return end_with(job, has_broken(job) || !isfinite(job->norm_r) ? WEFT_REASON_BREAKDOWN
                                                                   : WEFT_REASON_STAGNATION);
}

/* Collective. Where there is no solution x can grow until A x rounds to b by chance. */
static weft_status confirm(weft_solving *job) {
    double again;
    WEFT_TRY(weft_measure_residual_again(job, &again));
    job->is_swamped =
        again > fmax(LEEWAY * job->tolerance, LEAST_LEEWAY * job->solver->seen->epsilon);
    if (job->is_swamped) {
        job->norm_r = again * job->norm_b;
        end_with(job, WEFT_REASON_STAGNATION);
    }
    return WEFT_OK;
}

/* Collective. With the present choice. */
static weft_status run_to_ending(weft_solving *job) {
    const weft_krylov *seen = job->solver->seen;
    double best = job->norm_r;
    int64_t before = -1;
    job->stop = WEFT_RUNNING;
    job->is_swamped = false;
    for (int idle_runs = 0; !has_ended(job, seen->iterations > before, idle_runs);) {
        before = seen->iterations;
        WEFT_TRY(weft_run_iterations(job));
        WEFT_TRY(weft_measure_residual(job, WEFT_MEASURING));
        double progress = job->stop == WEFT_STOP_CYCLE ? CYCLE_PROGRESS : PROGRESS;
        idle_runs = job->norm_r < progress * best ? 0 : idle_runs + 1;
        best = fmin(best, job->norm_r);
    }
    return job->ending.reason == WEFT_REASON_CONVERGED ? confirm(job) : WEFT_OK;
}

/* No other method would get below the rounding errors that stopped this one. */
static bool may_try_another(const weft_solving *job) {
    weft_reason reason = job->ending.reason;

    return job->solver->chosen + 1 < job->solver->choice_count && !job->is_swamped &&
           (reason == WEFT_REASON_BREAKDOWN || reason == WEFT_REASON_INDEFINITE ||
            reason == WEFT_REASON_ZERO_DIAGONAL ||
            (reason == WEFT_REASON_STAGNATION && !weft_is_at_rounding(job)));
}

/* Collective. It goes on from the x that the failure left, unless 0 is better. */
static weft_status try_another(weft_solving *job) {
    weft_solver *s = job->solver;
    weft_append(s->why, sizeof s->why, "; %s with %s ended as %s at iteration %" PRId64,
                weft_solver_method_name(s->plan.choice.method),
                weft_precond_name(s->plan.choice.precond), weft_reason_name(job->ending.reason),
                s->seen->iterations);
    WEFT_TRY(weft_solver_prepare(s, true));
    WEFT_TRY(
        weft_measure_residual(job, job->norm_r < job->norm_b ? WEFT_MEASURING : WEFT_CLEARING));
    return run_to_ending(job);
}

static weft_status solve(weft_solving *job) {
    weft_solver *s = job->solver;
    const weft_solve_options *o = &job->options;
    if (s->updates != (s->matrix ? s->matrix->updates : 0))
        WEFT_TRY(weft_solver_prepare(s, false));
    WEFT_TRY(weft_measure_residual(job, o->has_guess ? WEFT_MEASURING : WEFT_CLEARING));
    if (job->norm_b == 0 && o->has_guess)
        WEFT_TRY(weft_measure_residual(job, WEFT_CLEARING));
    job->tolerance = fmax(o->rtol, weft_relative(job, o->atol));
    if (!isfinite(job->norm_r) || !isfinite(job->norm_b)) {
        job->ending = (weft_fault){WEFT_REASON_NAN, s->traits.not_finite_row};
        return WEFT_OK;
    }
    int64_t stops = o->monitor && o->monitor(0, weft_relative(job, job->norm_r), o->monitor_user);
    WEFT_TRY(weft_reduce(s->ctx, &stops, 1, WEFT_MAX));
    job->is_stopped = stops;
    WEFT_TRY(run_to_ending(job));
    while (may_try_another(job))
        WEFT_TRY(try_another(job));
    return WEFT_OK;
}

static weft_status hand_back(const weft_solving *job, void *x, weft_solve_result *result) {
    const weft_solver *s = job->solver;
    weft_solve_result ours = {sizeof ours,
                              job->ending.reason,
                              s->seen->iterations,
                              weft_relative(job, job->norm_r),
                              job->tolerance,
                              job->norm_b,
                              job->ending.row == WEFT_NO_ROW ? -1 : job->ending.row};
    if (s->seen->x != x)
        WEFT_TRY(weft_device_copy(&s->ctx->stream, x, s->seen->x, weft_vector_bytes(s)));
    return result ? weft_sized_write(result, &ours, "weft_solve_result") : WEFT_OK;
}

weft_status weft_solve(weft_solver *solver, const void *b, void *x,
                       const weft_solve_options *options, weft_solve_result *result) {
    WEFT_TRY(weft_solver_require_idle(solver));
    weft_solving job = {solver, .options = WEFT_SOLVE_OPTIONS_INIT};
    WEFT_TRY(agree_to_start(&job, begin(&job, b, x, options, result)));
    solver->is_running = true;
    weft_status status = solve(&job);
    solver->is_running = false;
    WEFT_TRY(status);
    WEFT_TRY(weft_agree(solver->ctx, hand_back(&job, x, result)));
    return job.ending.reason == WEFT_REASON_CONVERGED ? WEFT_OK : weft_explain_ending(&job);
}
