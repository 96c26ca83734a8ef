/* One run of a method, from a true residual to the method's own stop, and the host's looks at it.
 */
#include "solve/solver.h"

/* A run ends when it has shrunk the residual this far, times epsilon: the true one cannot follow.
 */
#define DEEPEST 0.25
/* After a restart the estimate is known to be too hopeful, so the run aims lower. */
#define RESTART_MARGIN 0.5
/* Brings squares that leave the range of a double back into it. */
#define PROBE 0x1p600

enum {
    ITERATIONS_BETWEEN_AGREEMENTS = 8,
    ENTRIES_BETWEEN_LOOKS = 1 << 29, /* some milliseconds of a GPU */
    ITERATIONS_BETWEEN_REFRESHES = 64,
    MOST_PATIENCE = 1000,
    MOST_EXPONENT = 1000
};

weft_status weft_solver_tell(const weft_solver *s) {
    return s->ctx->device.ops->copy(&s->ctx->stream, s->state, s->seen, sizeof *s->seen);
}

weft_status weft_solver_replay(weft_solver *s, weft_phase phase, int64_t times,
                               weft_status status) {
    for (int64_t i = 0; s->plan.graphs[phase] && i < times; i++)
        status = weft_graph_replay(s->plan.graphs[phase], WEFT_REPLAY_ALL, status);
    WEFT_TRY(status);
    return weft_device_copy(&s->ctx->stream, s->seen, s->state, sizeof *s->seen);
}

static weft_status with_callbacks(weft_solver *s, weft_status status) {
    int code = s->callback_code;
    s->callback_code = 0;
    return code && status == WEFT_OK
               ? WEFT_FAIL(WEFT_ERR_CALLBACK, "the operator or the preconditioner returned %d",
                           code)
               : status;
}

weft_status weft_solver_agree(weft_solver *s, weft_status mine) {
    return weft_graph_agree(s->plan.graphs[WEFT_MEASURING], with_callbacks(s, mine));
}

/* Collective. MPI does not promise that all ranks get the same bits from a sum. */
static weft_status measure_once(weft_solver *s, weft_phase phase) {
    weft_krylov *seen = s->seen;
    seen->stop = WEFT_RUNNING;
    WEFT_TRY(weft_solver_agree(s, weft_solver_replay(s, phase, 1, weft_solver_tell(s))));
    for (int i = 0; i < 2; i++)
        seen->squares[i] = isnan(seen->squares[i]) ? INFINITY : seen->squares[i];
    return weft_reduce_reals(s->ctx, seen->squares, 2, WEFT_MAX);
}

static weft_status measure(weft_solving *job, weft_phase phase, double stretch) {
    weft_krylov *seen = job->solver->seen;
    seen->stretch = stretch;
    seen->probes[0] = seen->probes[1] = 1;
    WEFT_TRY(measure_once(job->solver, phase));
    for (int i = 0; i < 2; i++)
        seen->probes[i] = seen->squares[i] > 1e250    ? 1 / PROBE
                          : seen->squares[i] < 1e-280 ? PROBE
                                                      : 1;
    if (seen->probes[0] != 1 || seen->probes[1] != 1)
        WEFT_TRY(measure_once(job->solver, phase));
    job->norm_r = sqrt(seen->squares[0]) / seen->probes[0];
    job->norm_b = sqrt(seen->squares[1]) / seen->probes[1];
    return WEFT_OK;
}

weft_status weft_measure_residual(weft_solving *job, weft_phase phase) {
    return measure(job, phase, 1);
}

weft_status weft_measure_residual_again(const weft_solving *job, double *relative) {
    weft_solving again = *job;
    WEFT_TRY(measure(&again, WEFT_MEASURING, M_SQRT1_2));
    *relative = weft_relative(&again, again.norm_r);
    return WEFT_OK;
}

/* BiCGStab can wander for ever. It is cut short only where another choice is left. */
static int64_t patience_of(const weft_solving *job) {
    const weft_solver *s = job->solver;
    if (s->plan.choice.method != WEFT_SOLVER_BICGSTAB || s->chosen + 1 == s->choice_count)
        return 0;
    return weft_max(1, weft_min(MOST_PATIENCE, job->options.max_iterations / 10));
}

static void reset_scalars(const weft_solving *job, bool aims_lower) {
    const weft_solver *s = job->solver;
    weft_krylov *seen = s->seen;
    int exponent = (int)weft_max(-MOST_EXPONENT, weft_min(MOST_EXPONENT, ilogb(job->norm_r)));
    seen->stop = WEFT_RUNNING;
    seen->scale = ldexp(1, -exponent);
    seen->unscale = ldexp(1, exponent);
    seen->residual = seen->least_residual = job->norm_r * seen->scale;
    seen->target =
        fmax(job->tolerance * (job->norm_b * seen->scale) * (aims_lower ? RESTART_MARGIN : 1),
             DEEPEST * seen->epsilon * seen->residual);
    seen->most_iterations = job->options.max_iterations;
    seen->steps = seen->best_step = 0;
    seen->patience = patience_of(job);
    seen->alpha = seen->beta = seen->omega = seen->rho = weft_scalar_of(0, 0);
    seen->arnoldi = s->plan.arnoldi;
}

/* A lone GPU looks seldom. Iterations past the end do nothing but still take time, so it queues no
 * more than the rate so far says are needed. */
static int64_t iterations_before_look(const weft_solver *s) {
    const weft_krylov *seen = s->seen;
    if (weft_calls_back(s))
        return 1;
    if (s->ctx->ranks > 1)
        return ITERATIONS_BETWEEN_AGREEMENTS;
    if (!weft_is_gpu(&s->ctx->device))
        return 1;
    double needed = 2.0 * s->plan.unrolled;
    if (seen->steps > 0)
        needed = seen->residual < 1
                     ? (double)seen->steps * (log(seen->target) / log(seen->residual) - 1)
                     : WEFT_HISTORY;
    int64_t count = weft_min((int64_t)fmin(needed, WEFT_HISTORY),
                             ENTRIES_BETWEEN_LOOKS / weft_max(1, s->matrix->info.entries));
    count = weft_min(weft_max(2, count), seen->most_iterations - seen->iterations);
    return seen->arnoldi.restart ? weft_min(count, seen->arnoldi.restart - seen->steps) : count;
}

static void tell_monitor(weft_solving *job) {
    const weft_krylov *seen = job->solver->seen;
    while (job->options.monitor && job->reported < seen->iterations) {
        job->reported++;
        double residual = seen->history[job->reported % WEFT_HISTORY] * seen->unscale;
        job->is_stopped |= job->options.monitor(job->reported, residual / job->norm_b,
                                                job->options.monitor_user) != 0;
    }
}

/* Collective. One message settles whether any rank has failed, has stopped or wants to. */
static weft_status look(weft_solving *job, weft_status status) {
    weft_solver *s = job->solver;
    status = with_callbacks(s, status);
    if (status == WEFT_OK)
        tell_monitor(job);
    int64_t most[] = {status != WEFT_OK, s->seen->stop, job->is_stopped, s->seen->iterations};
    WEFT_TRY(weft_reduce(s->ctx, most, 4, WEFT_MAX));
    if (most[0])
        return weft_solver_agree(s, status);
    job->stop = (weft_stop)most[1];
    job->is_stopped = most[2];
    s->seen->iterations = most[3];
    return WEFT_OK;
}

/* Collective. Refreshes come after the same iterations, however often the host looks. */
static weft_status iterate(weft_solving *job) {
    weft_solver *s = job->solver;
    int64_t since_refresh = 0;
    while (job->stop == WEFT_RUNNING && !job->is_stopped) {
        int64_t count = weft_round_up(iterations_before_look(s), s->plan.unrolled);
        weft_status status = WEFT_OK;
        if (s->plan.graphs[WEFT_REFRESHING]) {
            if (since_refresh == ITERATIONS_BETWEEN_REFRESHES)
                status = weft_solver_replay(s, WEFT_REFRESHING, 1, status);
            since_refresh %= ITERATIONS_BETWEEN_REFRESHES;
            count = weft_min(count, ITERATIONS_BETWEEN_REFRESHES - since_refresh);
            since_refresh += count;
        }
        WEFT_TRY(
            look(job, weft_solver_replay(s, WEFT_ITERATING, count / s->plan.unrolled, status)));
    }
    return WEFT_OK;
}

weft_status weft_run_iterations(weft_solving *job) {
    weft_solver *s = job->solver;
    reset_scalars(job, job->stop == WEFT_STOP_REACHED);
    WEFT_TRY(look(job, weft_solver_replay(s, WEFT_STARTING, 1, weft_solver_tell(s))));
    WEFT_TRY(iterate(job));
    weft_stop stop = job->stop;
    s->seen->stop = WEFT_RUNNING;
    WEFT_TRY(look(job, weft_solver_replay(s, WEFT_FINISHING, 1, weft_solver_tell(s))));
    if (job->stop == WEFT_RUNNING || stop != WEFT_STOP_DRIFTED)
        job->stop = stop;
    return WEFT_OK;
}
