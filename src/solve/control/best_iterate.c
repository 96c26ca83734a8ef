/* Keeping the best iterate so far, and the running minima of the residual's estimate, from which
 * backtrack.c finds a better one. */
#include "solve/control/best_iterate.h"

#include "solve/control/residual.h"

/* An estimate that rises this far above a low shows that x has blown up. */
#define REBOUND 30
/* The terms of A x may be this much larger than b, in an x that has gained little. */
#define MAX_CANCELLATION 1e4

void weft_note_estimate(weft_solve_job *job, int64_t iteration, double estimate) {
    weft_running_minima *m = job->minima;
    if (!m)
        return;
    double least = m->count > 0 ? m->list[m->count - 1].estimate : INFINITY;
    m->has_rebounded |= least < WEFT_EARLY_RESIDUAL && estimate > REBOUND * least;
    if (!(estimate < WEFT_MINIMUM_STEP * least))
        return;
    m->count -= m->count == WEFT_MAX_MINIMA;
    m->list[m->count++] = (weft_running_minimum){iteration, estimate};
}

static weft_iterate present_iterate(const weft_solve_job *job, bool is_zero) {
    return (weft_iterate){job->solver->launcher.host->iterations, job->r, weft_worst_residual(job),
                          is_zero};
}

weft_status weft_keep_start(weft_solve_job *job, bool is_zero) {
    weft_solver *s = job->solver;
    job->start = job->best = present_iterate(job, is_zero);
    job->minima->count = 0;
    job->minima->has_rebounded = false;
    if (is_zero)
        return WEFT_OK;
    return weft_solver_copy(s, &s->start_x, s->launcher.host->x);
}

weft_status weft_keep_iterate(weft_solve_job *job) {
    weft_solver *s = job->solver;
    job->best = present_iterate(job, false);
    return weft_solver_copy(s, &s->best_x, s->launcher.host->x);
}

/* A slight gain over the start is not worth an x so large that A x is a small
 * difference of huge terms. */
weft_status weft_has_blown_up(weft_solve_job *job, bool *is_huge) {
    weft_norms noise;
    *is_huge = false;
    if (weft_worst_residual(job) <= fmax(WEFT_EARLY_RESIDUAL, job->start.worst_residual / 2))
        return WEFT_OK;
    WEFT_TRY(weft_measure_noise(job, 1, &noise));
    *is_huge = !(noise.plain <= MAX_CANCELLATION * job->b.plain);
    return weft_measure_residual(job, WEFT_MEASURING);
}

/* In a solve that has failed, a residual that meets the tolerance has been rounded there. */
weft_status weft_keep_if_best(weft_solve_job *job) {
    bool is_huge;
    if (!(weft_worst_residual(job) > job->tolerance &&
          weft_worst_residual(job) < job->best.worst_residual))
        return WEFT_OK;
    WEFT_TRY(weft_has_blown_up(job, &is_huge));
    return is_huge ? WEFT_OK : weft_keep_iterate(job);
}

void *weft_vector_of_iterate(const weft_solve_job *job, weft_iterate iterate) {
    return iterate.iteration == job->start.iteration ? job->solver->start_x : job->solver->best_x;
}

weft_status weft_restore_iterate(weft_solve_job *job, weft_iterate iterate) {
    weft_solver *s = job->solver;
    if (!iterate.is_zero)
        WEFT_TRY(weft_solver_copy(s, &s->launcher.host->x, weft_vector_of_iterate(job, iterate)));
    return weft_measure_residual(job, iterate.is_zero ? WEFT_CLEARING : WEFT_MEASURING);
}
