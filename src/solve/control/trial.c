/* The trial of a choice, and what a solve teaches the next. */
#include "solve/control/trial.h"

#include "solve/choose.h"

/* A replay repeats part of a solve whose trial has been judged. */
void weft_start_trial(weft_solve_job *job) {
    const weft_solver *s = job->solver;
    const weft_preconditioner *m = &s->plan.precond;
    job->has_failed_trial = false;
    job->trial_iteration = s->launcher.host->iterations;
    job->trial_residual = job->r.plain;
    job->trial = m->ops->trial ? m->ops->trial(m->self) : (weft_trial){0};
    if (job->trial.iterations == 0)
        job->trial = weft_present_trial(s);
    if (!job->minima)
        job->trial.iterations = 0;
}

int64_t weft_trial_left(const weft_solve_job *job) {
    int64_t done = job->solver->launcher.host->iterations - job->trial_iteration;
    return job->trial.iterations > 0 ? job->trial.iterations - done : INT64_MAX;
}

/* At the trial's mean pace. The next choice must have iterations left to take over with. A later
 * trial may span a restart, which hides its pace. */
static bool is_too_slow(const weft_solve_job *job) {
    const weft_krylov_state *host = job->solver->launcher.host;
    double reached = host->least_residual * host->unscale;
    double target = fmin(job->tolerance * job->b.plain, host->target * host->unscale);
    double done = log(job->trial_residual / reached), left = log(reached / target);
    double remaining = (double)(job->last_iteration - host->iterations);
    return left * (double)job->trial.iterations > done * (double)job->trial.most_left &&
           remaining >= (double)job->trial.iterations &&
           (done >= 0 || job->trial_iteration == job->start.iteration);
}

weft_status weft_judge_trial(weft_solve_job *job) {
    const weft_solver *s = job->solver;
    if (weft_trial_left(job) > 0)
        return WEFT_OK;
    bool goes_on = job->stop == WEFT_RUNNING || job->stop == WEFT_STOP_CYCLE;
    int64_t fails = goes_on && is_too_slow(job);
    WEFT_TRY(weft_reduce(s->ctx, &fails, 1, WEFT_MAX));
    job->trial.iterations *= fails ? 0 : job->trial.later_scale;
    job->trial.most_left *= job->trial.later_scale;
    job->trial.later_scale = 1;
    job->trial_iteration = s->launcher.host->iterations;
    job->trial_residual = s->launcher.host->least_residual * s->launcher.host->unscale;
    job->has_failed_trial = fails;
    job->stop = fails ? WEFT_STOP_STALLED : job->stop;
    return WEFT_OK;
}

void weft_learn_from_solve(const weft_solve_job *job) {
    weft_solver *s = job->solver;
    const weft_preconditioner *m = &s->plan.precond;
    int64_t iterations = s->launcher.host->iterations - job->start.iteration;
    if (iterations == 0)
        return;
    s->served = s->plan.choice.precond;
    double reached = fmax(job->r.plain, job->tolerance * job->b.plain);
    if (m->ops->learn && m->ops->learn(m->self, iterations, log10(job->start.r.plain / reached)))
        s->updates = -1;
}
