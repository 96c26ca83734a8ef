/* Returning to the best iterate of a solve that has failed.
 *
 * Saving x whenever the residual falls would slow every solve. But a solve gives the same bits each
 * time, so the host only notes the iterations at which the method's estimate fell, and a failure
 * replays the solve up to one of those. An estimate can be false, as after x has blown up on a
 * singular system, so the last that is true is found by bisection. */
#include "solve/control/backtrack.h"

#include "solve/control/best_iterate.h"
#include "solve/control/residual.h"
#include "solve/control/restart.h"

#include <omp.h>

#define TRUST 1.5 /* how far the true residual may exceed an estimate that counts as true */
#define DRIFT 10  /* how much x may grow while its residual stays the same */
#define NEAR 5    /* the search starts this far above the best residual */

#define POLL_SECONDS 0.01 /* between the questions to the context's interrupt function */

typedef struct interrupt_poll {
    const weft_context *ctx;
    double next;
} interrupt_poll;

/* The monitor of a replay. The caller's own has been told these iterations already. */
static int poll_interrupt(int64_t iteration, double residual, void *user) {
    interrupt_poll *poll = user;
    (void)iteration, (void)residual;
    double now = omp_get_wtime();
    if (now < poll->next)
        return 0;
    poll->next = now + POLL_SECONDS;
    return poll->ctx->is_interrupted(poll->ctx->interrupt_user);
}

/* What a replay has found at a running minimum of the estimate. */
typedef struct sample {
    double worst_residual, size; /* of x */
    bool is_true;
} sample;

/* Collective. */
static weft_status replay_to(weft_solve_job *job, int minimum, sample *found) {
    weft_solve_job replay = *job;
    interrupt_poll poll = {job->solver->ctx, 0};
    weft_running_minimum m = job->minima->list[minimum];
    replay.minima = NULL;
    replay.options.monitor = poll.ctx->is_interrupted ? poll_interrupt : NULL;
    replay.options.monitor_user = &poll;
    replay.last_iteration = m.iteration;
    replay.reported = job->solver->launcher.host->iterations = job->start.iteration;
    WEFT_TRY(weft_restore_iterate(&replay, job->start));
    WEFT_TRY(weft_run_to_ending(&replay));
    job->r = replay.r;
    job->is_stopped = replay.is_stopped;
    found->worst_residual = weft_worst_residual(job);
    found->is_true = weft_relative_residual(job).plain <= TRUST * m.estimate;
    return weft_measure_size(job->solver, job->solver->launcher.host->x, &found->size);
}

static bool has_drifted(sample later, sample earlier) {
    double gain = fmax(1, earlier.worst_residual / later.worst_residual);
    return earlier.worst_residual < 1 && later.size > DRIFT * gain * gain * earlier.size;
}

/* Collective. Among the minima after `first`, whose sample is given. */
static weft_status bisect(weft_solve_job *job, int first, sample earliest) {
    int low = first + 1, high = job->minima->count - 1;
    for (int tried = high; low <= high && !job->is_stopped; tried = (low + high + 1) / 2) {
        sample found;
        if (!(job->minima->list[high].estimate <
              WEFT_MINIMUM_STEP * job->best.r.plain / job->b.plain))
            break;
        WEFT_TRY(replay_to(job, tried, &found));
        if (!has_drifted(found, earliest))
            WEFT_TRY(weft_keep_if_best(job));
        if (found.is_true && !has_drifted(found, earliest))
            low = tried + 1;
        else
            high = tried - 1;
    }
    return WEFT_OK;
}

/* Collective. It starts from the first minimum that came near the best residual. */
static weft_status search(weft_solve_job *job) {
    const weft_running_minima *m = job->minima;
    sample best = {job->best.worst_residual, 0, true}, earliest;
    double residual = job->best.r.plain / job->b.plain;
    int first = m->count;
    while (first > 0 &&
           m->list[first - 1].estimate <
               fmax(residual / WEFT_MINIMUM_STEP, fmin(NEAR * residual, WEFT_EARLY_RESIDUAL)))
        first--;
    if (first == m->count || residual <= job->tolerance)
        return WEFT_OK;
    if (!job->best.is_zero)
        WEFT_TRY(
            weft_measure_size(job->solver, weft_vector_of_iterate(job, job->best), &best.size));
    WEFT_TRY(replay_to(job, first, &earliest));
    if (job->is_stopped)
        return WEFT_OK;
    job->early_size = earliest.size;
    WEFT_TRY(earliest.is_true && has_drifted(best, earliest) ? weft_keep_iterate(job)
                                                             : weft_keep_if_best(job));
    return earliest.is_true ? bisect(job, first, earliest) : WEFT_OK;
}

/* The residual is true, has just reached a new low, and is the best: all is as it seems. */
static bool is_still_falling(const weft_solve_job *job) {
    const weft_krylov_state *host = job->solver->launcher.host;
    const weft_running_minima *m = job->minima;
    if (m->count == 0 || weft_worst_residual(job) > job->best.worst_residual)
        return false;
    weft_running_minimum last = m->list[m->count - 1];
    return WEFT_MINIMUM_STEP * weft_relative_residual(job).plain <= last.estimate &&
           4 * (host->iterations - last.iteration) <= host->iterations - job->start.iteration;
}

/* Collective. CG lowers the error in every step, though its residual often rises for a long time at
 * first. A limit that ends it then must not undo that work, unless x has blown up. A later choice
 * starts from an x that an earlier one could not better, and its rise is more likely a failure. */
static weft_status is_in_first_rise(const weft_solve_job *job, bool *is_rising) {
    const weft_solver *s = job->solver;
    const weft_running_minima *m = job->minima;
    weft_norms noise;
    *is_rising = false;
    if (job->ending.reason != WEFT_REASON_MAX_ITERATIONS || !s->plan.method->needs_definite ||
        !s->values.is_symmetric || m->count == 0 || job->start.iteration > 0)
        return WEFT_OK;
    int64_t has_halved = 2 * m->list[m->count - 1].estimate < job->start.r.plain / job->b.plain;
    WEFT_TRY(weft_reduce(s->ctx, &has_halved, 1, WEFT_MAX));
    if (has_halved)
        return WEFT_OK;
    WEFT_TRY(weft_measure_noise(job, 1, &noise));
    *is_rising = sqrt(s->launcher.host->epsilon) * noise.plain <= job->b.plain;
    return WEFT_OK;
}

weft_status weft_return_to_best(weft_solve_job *job) {
    weft_solver *s = job->solver;
    bool is_rising;
    WEFT_TRY(is_in_first_rise(job, &is_rising));
    if (is_rising)
        return WEFT_OK;
    int64_t iterations = s->launcher.host->iterations, searches = !is_still_falling(job);
    WEFT_TRY(weft_reduce(s->ctx, &searches, 1, WEFT_MAX));
    bool is_huge = false;
    if (!searches)
        WEFT_TRY(weft_has_blown_up(job, &is_huge));
    if (!searches && !is_huge)
        return WEFT_OK;
    WEFT_TRY(weft_keep_if_best(job));
    /* The ranks' estimates may differ in their last bits. */
    WEFT_TRY(weft_broadcast(s->ctx, job->minima, sizeof *job->minima, 0));
    for (double before = INFINITY; NEAR * job->best.worst_residual < before && !job->is_stopped;) {
        before = job->best.worst_residual;
        WEFT_TRY(search(job));
    }
    if (job->is_stopped)
        job->ending = (weft_ending){WEFT_REASON_STOPPED, WEFT_NO_ROW};
    s->launcher.host->iterations = iterations;
    WEFT_TRY(weft_restore_iterate(job, job->best));
    job->r = job->best.r;
    return WEFT_OK;
}
