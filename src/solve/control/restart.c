/* Only the true residual ends a solve well. Whenever a method stops short of that, it restarts from
 * the true residual, for as long as that helps. */
#include "solve/control/restart.h"

#include "solve/control/best_iterate.h"
#include "solve/control/residual.h"
#include "solve/control/rounding.h"
#include "solve/control/run.h"
#include "solve/control/trial.h"

/* What a run must leave of the best residual so far, to count as progress. A cycle of GMRES is
 * expected to end early, so it needs much less. */
#define PROGRESS 0.9
#define CYCLE_PROGRESS 0.9999

/* Within this factor of the tolerance, another restart may meet it though the last did not help. */
#define REACH 3

enum {
    MAX_IDLE_RUNS = 3
};

static bool end_with(weft_solve_job *job, weft_reason reason) {
    job->ending = (weft_ending){reason, WEFT_NO_ROW};
    return true;
}

static bool has_broken(const weft_solve_job *job) {
    return job->stop == WEFT_STOP_BROKE || job->stop == WEFT_STOP_NOT_FINITE;
}

/* Before each run, and after the last. */
static bool has_ended(weft_solve_job *job, bool has_iterated, int idle_runs) {
    const weft_solver *s = job->solver;
    if (weft_worst_residual(job) <= job->tolerance)
        return end_with(job, WEFT_REASON_CONVERGED);
    if (job->is_stopped)
        return end_with(job, WEFT_REASON_STOPPED);
    job->ending = s->plan.fault;
    if (s->plan.fault.row != WEFT_NO_ROW)
        return true;
    if (job->stop == WEFT_STOP_INDEFINITE)
        return end_with(job, WEFT_REASON_INDEFINITE);
    if (s->launcher.host->iterations >= job->last_iteration && job->rounding == 0)
        return end_with(job, WEFT_REASON_MAX_ITERATIONS);
    bool gives_up = job->rounding > 0 || job->is_undetermined || idle_runs >= MAX_IDLE_RUNS ||
                    !has_iterated || job->stop == WEFT_STOP_STALLED;
    if (!gives_up && isfinite(job->r.plain))
        return false;
    if (job->stop == WEFT_STOP_NOT_FINITE && weft_calls_back(s))
        return end_with(job, WEFT_REASON_NAN);
    return end_with(job, has_broken(job) || !isfinite(job->r.plain) ? WEFT_REASON_BREAKDOWN
                                                                    : WEFT_REASON_STAGNATION);
}

/* A run that lowers either norm has made progress, unless that one meets the tolerance already. */
static bool has_progressed(const weft_solve_job *job, weft_norms *least) {
    weft_norms r = weft_relative_residual(job), before = *least;
    double progress = job->stop == WEFT_STOP_CYCLE ? CYCLE_PROGRESS : PROGRESS;
    *least = (weft_norms){fmin(before.plain, r.plain), fmin(before.scaled, r.scaled)};
    return (before.plain > job->tolerance && r.plain < progress * before.plain) ||
           (before.scaled > job->tolerance && r.scaled < progress * before.scaled);
}

/* Collective. On a system without a solution, a method's estimate gets to the tolerance only after
 * a rebound, in which x blows up. But a monotone estimate cannot rise. */
static weft_status judge_first_run(weft_solve_job *job) {
    int64_t is_doubtful = job->stop != WEFT_STOP_REACHED || job->minima->has_rebounded ||
                          job->solver->plan.method->is_monotone;
    WEFT_TRY(weft_reduce(job->solver->ctx, &is_doubtful, 1, WEFT_MAX));
    job->is_consistent = !is_doubtful;
    return WEFT_OK;
}

/* Collective. */
static weft_status run_once(weft_solve_job *job, bool is_first) {
    if (job->minima)
        WEFT_TRY(is_first ? weft_keep_start(job, job->start.is_zero) : weft_keep_if_best(job));
    WEFT_TRY(weft_run_iterations(job));
    if (job->minima && is_first)
        WEFT_TRY(judge_first_run(job));
    WEFT_TRY(weft_measure_residual(job, WEFT_MEASURING));
    if (is_first && job->is_consistent && weft_worst_residual(job) > job->tolerance)
        WEFT_TRY(weft_measure_size(job->solver, job->solver->launcher.host->x, &job->first_size));
    return WEFT_OK;
}

weft_status weft_run_to_ending(weft_solve_job *job) {
    const weft_krylov_state *host = job->solver->launcher.host;
    weft_norms least = weft_relative_residual(job);
    int64_t before = -1;
    job->stop = WEFT_RUNNING;
    job->is_false_convergence = job->is_undetermined = job->has_correction = false;
    weft_start_trial(job);
    job->early_size = INFINITY;
    job->rounding = job->first_size = 0;
    for (int idle_runs = 0; !has_ended(job, host->iterations > before, idle_runs);) {
        bool is_first = before < 0;
        before = host->iterations;
        WEFT_TRY(run_once(job, is_first));
        idle_runs = has_progressed(job, &least) ? 0 : idle_runs + 1;
        bool is_in_reach = weft_worst_residual(job) < REACH * job->tolerance;
        if (!job->has_failed_trial && idle_runs >= (is_in_reach ? MAX_IDLE_RUNS : 1))
            WEFT_TRY(weft_measure_rounding(job));
    }
    return WEFT_OK;
}
