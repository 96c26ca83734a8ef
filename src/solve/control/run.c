/* One run of a method, from a true residual to the method's own stop, with the host's convergence
 * checks between batches of iterations. */
#include "solve/control/run.h"

#include "solve/choose.h"
#include "solve/control/best_iterate.h"
#include "solve/control/residual.h"
#include "solve/control/targets.h"
#include "solve/control/trial.h"
#include "solve/kernels/norms.h"
#include "solve/kernels/vector.h"
#include "solve/singular/subspace.h"

/* After a restart the estimate is known to be too hopeful, so the run aims lower. */
#define RESTART_MARGIN 0.5
/* Times epsilon: the most that a run reduces the residual. Its own rounding errors leave the range
 * of a singular matrix too, and only a restart projects them out. */
#define DEEPEST_IF_SINGULAR 1e4

enum {
    ITERATIONS_BETWEEN_AGREEMENTS = 8,
    ITERATIONS_BETWEEN_CHECKS = 64,   /* at most, unless a persistent kernel runs unwatched */
    ENTRIES_BETWEEN_CHECKS = 1 << 29, /* some milliseconds of a GPU */
    ITERATIONS_BETWEEN_REFRESHES = 64,
    MAX_PATIENCE = 1000
};

static weft_status replay(const weft_solver *s, weft_phase phase, int64_t times,
                          weft_status status) {
    return weft_replay_and_download(&s->launcher, s->plan.graphs[phase], times, status);
}

/* A trace shows the nodes of the graph. */
static bool persists(const weft_solver *s) {
    return s->plan.krylov.persistent.blocks > 0 && !s->ctx->trace;
}

/* A GPU that refuses the persistent kernel gets the graph from then on. */
static weft_status queue_iterations(weft_solver *s, int64_t count, weft_status status) {
    weft_solver_plan *plan = &s->plan;
    if (persists(s) && status == WEFT_OK) {
        if (plan->method->iterate_persistently(&plan->krylov, &s->launcher, (int)count) == WEFT_OK)
            return replay(s, WEFT_ITERATING, 0, status);
        plan->krylov.persistent.blocks = 0;
    }
    return replay(s, WEFT_ITERATING, count / plan->unrolled, status);
}

/* A method that can wander for ever is cut short only where another choice is left. */
static int64_t patience_of(const weft_solve_job *job) {
    const weft_solver *s = job->solver;
    if (!s->plan.method->may_wander || weft_next_choice(s, false) == WEFT_NO_CHOICE)
        return 0;
    return weft_max(1, weft_min(MAX_PATIENCE, job->options.max_iterations / 10));
}

static double needed_reduction(const weft_solve_job *job, weft_norms r) {
    return weft_needed_reduction(job->tolerance, job->b, r);
}

void weft_clear_run(const weft_solve_job *job) {
    const weft_solver *s = job->solver;
    weft_krylov_state *host = s->launcher.host;
    host->stop = WEFT_RUNNING;
    host->most_iterations = job->last_iteration;
    host->steps = host->best_step = 0;
    host->patience = patience_of(job);
    host->skips_optional = 0;
    memset(host->method, 0, sizeof host->method);
    if (s->plan.method->reset)
        s->plan.method->reset(&s->plan.krylov, host);
}

/* On one GPU, convergence is checked once per batch of iterations. Iterations past the end do
 * nothing but still take time, so it queues no more than the rate so far says are needed. */
static int64_t iterations_before_check(const weft_solve_job *job) {
    const weft_solver *s = job->solver;
    const weft_krylov_state *host = s->launcher.host;
    if (weft_iterates_on_host(s))
        return 1;
    if (s->ctx->ranks > 1)
        return ITERATIONS_BETWEEN_AGREEMENTS;
    if (!weft_is_gpu(&s->ctx->device))
        return 1;
    if (persists(s) && (!job->options.monitor || host->steps > 0))
        return job->options.monitor ? ITERATIONS_BETWEEN_CHECKS : WEFT_HISTORY;
    double needed = 2.0 * s->plan.unrolled;
    if (host->steps > 0)
        needed = host->residual < 1
                     ? (double)host->steps * (log(host->target) / log(host->residual) - 1)
                     : ITERATIONS_BETWEEN_CHECKS;
    int64_t count = weft_min((int64_t)fmin(needed, ITERATIONS_BETWEEN_CHECKS),
                             ENTRIES_BETWEEN_CHECKS / weft_max(1, s->a.matrix->info.entries));
    count = weft_min(weft_max(2, count), host->most_iterations - host->iterations);
    return s->plan.krylov.cycle ? weft_min(count, s->plan.krylov.cycle - host->steps) : count;
}

static void read_history(weft_solve_job *job) {
    const weft_krylov_state *host = job->solver->launcher.host;
    const weft_solve_options *o = &job->options;
    while (job->reported < host->iterations) {
        job->reported++;
        double estimate =
            weft_residual_of(&job->solver->launcher, job->reported) * host->unscale / job->b.plain;
        weft_note_estimate(job, job->reported, estimate);
        job->is_stopped |= o->monitor && o->monitor(job->reported, estimate, o->monitor_user);
    }
}

/* Collective. One message settles whether any rank has failed, has stopped or wants to. */
static weft_status check_convergence(weft_solve_job *job, weft_status status) {
    weft_solver *s = job->solver;
    status = weft_with_callbacks(&s->launcher, status);
    if (status == WEFT_OK)
        read_history(job);
    int64_t most[] = {status != WEFT_OK, s->launcher.host->stop, job->is_stopped,
                      s->launcher.host->iterations};
    WEFT_TRY(weft_reduce(s->ctx, most, 4, WEFT_MAX));
    if (most[0])
        return weft_graph_agree(s->plan.graphs[WEFT_ITERATING], status);
    job->stop = (weft_stop)most[1];
    job->is_stopped = most[2];
    s->launcher.host->iterations = most[3];
    return WEFT_OK;
}

/* Collective. Refreshes come after the same iterations, however often the host checks. */
static weft_status iterate(weft_solve_job *job, weft_status status) {
    weft_solver *s = job->solver;
    int64_t since_refresh = s->launcher.host->steps % ITERATIONS_BETWEEN_REFRESHES;
    while (job->stop == WEFT_RUNNING && !job->is_stopped) {
        int64_t count = weft_round_up(weft_min(iterations_before_check(job), weft_trial_left(job)),
                                      s->plan.unrolled);
        if (s->plan.graphs[WEFT_REFRESHING]) {
            if (since_refresh == ITERATIONS_BETWEEN_REFRESHES)
                status = replay(s, WEFT_REFRESHING, 1, status);
            since_refresh %= ITERATIONS_BETWEEN_REFRESHES;
            count = weft_min(count, ITERATIONS_BETWEEN_REFRESHES - since_refresh);
            since_refresh += count;
        }
        WEFT_TRY(check_convergence(job, queue_iterations(s, count, status)));
        WEFT_TRY(weft_judge_trial(job));
    }
    return WEFT_OK;
}

/* Collective. The iterations watch only the plain norm, which costs them nothing. At the target the
 * scaled one is measured, and if that is short they go on to a lower target, without a restart. */
static weft_status lower_target(weft_solve_job *job, double margin, double deepest, bool *goes_on) {
    weft_solver *s = job->solver;
    const weft_method_ops *method = s->plan.method;
    weft_norms r;
    *goes_on = false;
    if (job->stop != WEFT_STOP_REACHED || job->is_stopped || !s->rows_differ ||
        !method->residual_norms)
        return WEFT_OK;
    WEFT_TRY(weft_measure_vector(s, method->residual_norms(&s->plan.krylov), &r));
    *goes_on =
        weft_aim_lower(s->launcher.host, r.plain, margin * needed_reduction(job, r), deepest);
    if (!*goes_on)
        return WEFT_OK;
    weft_status status = weft_upload_state(&s->launcher);
    if (status == WEFT_OK && method->resume)
        status = method->resume(&s->plan.krylov, &s->launcher);
    return check_convergence(job, replay(s, WEFT_ITERATING, 0, status));
}

/* Collective. Iterations that are queued after a start that has stopped do nothing, so the host
 * need not wait for it. */
static weft_status start_and_iterate(weft_solve_job *job) {
    weft_solver *s = job->solver;
    weft_status status =
        weft_queue_replays(s->plan.graphs[WEFT_STARTING], 1, weft_upload_state(&s->launcher));
    job->stop = WEFT_RUNNING;
    if (!weft_iterates_on_host(s) && !job->is_stopped)
        return iterate(job, status);
    WEFT_TRY(check_convergence(job, replay(s, WEFT_STARTING, 0, status)));
    return iterate(job, WEFT_OK);
}

/* Collective. Only after a drift can the last step change why the run has stopped. */
static weft_status finish(weft_solve_job *job) {
    weft_solver *s = job->solver;
    weft_stop stop = job->stop;
    s->launcher.host->stop = WEFT_RUNNING;
    weft_status status =
        weft_queue_replays(s->plan.graphs[WEFT_FINISHING], 1, weft_upload_state(&s->launcher));
    WEFT_TRY(check_convergence(job, stop == WEFT_STOP_DRIFTED ? replay(s, WEFT_FINISHING, 0, status)
                                                              : status));
    job->stop = job->stop == WEFT_RUNNING ? stop : job->stop;
    return WEFT_OK;
}

/* Collective. The methods test the limit only after an iteration, and none is queued past it. */
static weft_status run(weft_solve_job *job, weft_norms r) {
    weft_solver *s = job->solver;
    if (s->launcher.host->iterations >= job->last_iteration) {
        job->stop = WEFT_STOP_LIMIT;
        return WEFT_OK;
    }
    double margin = job->stop == WEFT_STOP_REACHED ? RESTART_MARGIN : 1;
    weft_krylov_state *host = s->launcher.host;
    double least = s->null_space.left.count > 0 ? DEEPEST_IF_SINGULAR * host->epsilon : 0;
    double deepest = weft_aim_run(host, r.plain, fmax(least, margin * needed_reduction(job, r)));
    deepest = fmax(deepest, least * host->residual);
    weft_clear_run(job);
    WEFT_TRY(start_and_iterate(job));
    for (bool goes_on = true; goes_on;) {
        WEFT_TRY(lower_target(job, margin, deepest, &goes_on));
        WEFT_TRY(iterate(job, WEFT_OK));
    }
    return finish(job);
}

/* Collective. The rounding errors in a residual lie partly outside a singular matrix's range, and a
 * method that tried to remove that part would blow the correction up. */
static weft_status project_residual(weft_solver *s, weft_norms *r) {
    weft_vec residual = s->plan.krylov.work[0];
    double outside;
    if (s->null_space.left.count == 0)
        return WEFT_OK;
    WEFT_TRY(weft_subspace_remove(&s->null_space.left, residual.data, &outside));
    return weft_measure_vector(s, weft_squared_norms(residual, NULL), r);
}

weft_status weft_solve_for_correction(weft_solve_job *job, weft_norms r) {
    weft_solver *s = job->solver;
    void *x = s->launcher.host->x;
    WEFT_TRY(weft_solver_reserve(s, &s->correction));
    WEFT_TRY(weft_launch_and_wait(&s->launcher, weft_clear(weft_solver_vec(s, s->correction))));
    WEFT_TRY(project_residual(s, &r));
    if (s->null_space.left.count > 0 && r.plain == 0)
        return WEFT_OK;
    s->launcher.host->x = s->correction;
    weft_status status = run(job, r);
    s->launcher.host->x = x;
    return status;
}

/* Collective. The steps of a restart are small beside x, and added one by one they would be rounded
 * away. So it solves for a correction, as in iterative refinement. */
static weft_status refine(weft_solve_job *job, weft_norms r) {
    weft_solver *s = job->solver;
    WEFT_TRY(weft_solve_for_correction(job, r));
    return weft_launch_and_wait(&s->launcher, weft_add_to_x(weft_solver_vec(s, s->correction)));
}

weft_status weft_run_iterations(weft_solve_job *job) {
    weft_solver *s = job->solver;
    weft_norms r = job->r;
    if (weft_relative_residual(job).plain <= job->tolerance)
        WEFT_TRY(weft_measure_vector(s, weft_denoise(s->plan.krylov.work[0]), &r));
    job->has_correction = job->stop != WEFT_RUNNING;
    return job->has_correction ? refine(job, r) : run(job, r);
}
