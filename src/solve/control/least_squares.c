/* The least-squares solution of least norm: solve for b's projection on the range, and take the
 * null space out of x. */
#include "solve/control/least_squares.h"

#include "solve/control/residual.h"
#include "solve/singular/search.h"

/* Of the tolerance. A b that lies nearer the range is left as it is, since a projection would
 * spread the rounding errors of its large rows over the small ones. */
#define NEGLIGIBLE 0.1

static weft_status project(weft_solve_job *job, bool *has_changed) {
    weft_solver *s = job->solver;
    weft_krylov_state *host = s->launcher.host;
    double outside, noise;
    WEFT_TRY(weft_solver_copy(s, &s->projected_b, host->b));
    WEFT_TRY(weft_subspace_remove(&s->null_space.left, s->projected_b, &outside));
    double distance = outside / job->b.plain;
    if (!(distance > fmax(NEGLIGIBLE * job->tolerance, 8 * host->epsilon)))
        return WEFT_OK;
    /* If most of b was outside, the rounding errors of that still are. */
    WEFT_TRY(weft_subspace_remove(&s->null_space.left, s->projected_b, &noise));
    job->given = (weft_given_side){host->b, job->tolerance, distance, true};
    host->b = s->projected_b;
    *has_changed = true;
    return WEFT_OK;
}

weft_status weft_project_right_side(weft_solve_job *job, weft_null_search stage,
                                    bool *has_changed) {
    weft_solver *s = job->solver;
    int64_t limit = job->has_own_limit ? job->options.max_iterations : WEFT_AUTO;
    weft_review_null_space(&s->null_space, limit);
    bool searches = s->null_space.searched < stage;
    *has_changed = false;
    if (job->given.is_replaced || job->b.plain == 0)
        return WEFT_OK;
    WEFT_TRY(weft_search_null_space(s, stage, limit));
    if (s->null_space.left.count > 0 && (searches || stage == WEFT_SEARCH_EVIDENT))
        WEFT_TRY(project(job, has_changed));
    if (!*has_changed)
        return searches && s->hints.null_count > 0 ? weft_measure_residual(job, WEFT_MEASURING)
                                                   : WEFT_OK;
    /* An attempt on the given b may have blown x up. */
    job->start.is_zero |= stage > WEFT_SEARCH_EVIDENT;
    WEFT_TRY(weft_measure_residual(job, job->start.is_zero ? WEFT_CLEARING : WEFT_MEASURING));
    if (job->b.plain == 0)
        return weft_measure_residual(job, WEFT_CLEARING);
    /* Where the tolerance can still be met, what is left of it goes to the solve. */
    double room = job->given.tolerance - job->given.distance;
    job->tolerance = room > 0 ? fmax(room, NEGLIGIBLE * job->given.tolerance)
                              : fmax(job->options.rtol, job->options.atol / job->b.plain);
    return WEFT_OK;
}

/* The x of a system that has solutions must stay one, which rounding could spoil. */
static weft_status minimise_norm(weft_solve_job *job) {
    weft_solver *s = job->solver;
    void *x = s->launcher.host->x;
    double allowed = fmax(job->tolerance, weft_worst_residual(job)), removed;
    WEFT_TRY(weft_solver_copy(s, &s->correction, x));
    WEFT_TRY(weft_subspace_remove(&s->null_space.right, x, &removed));
    WEFT_TRY(weft_measure_residual(job, WEFT_MEASURING));
    if (job->given.is_replaced || weft_worst_residual(job) <= allowed)
        return WEFT_OK;
    WEFT_TRY(weft_solver_copy(s, &x, s->correction));
    return weft_measure_residual(job, WEFT_MEASURING);
}

/* A solve that has stopped at the floor of rounding has raised its tolerance to that. */
static weft_status judge_by_given_side(weft_solve_job *job) {
    weft_norms reached = weft_relative_residual(job);
    bool is_at_floor = job->rounding > 0 && job->given.distance <= job->tolerance;
    job->tolerance = is_at_floor ? fmax(job->given.tolerance, job->tolerance + job->given.distance)
                                 : job->given.tolerance;
    job->solver->launcher.host->b = job->given.b;
    WEFT_TRY(weft_measure_residual(job, WEFT_MEASURING));
    weft_norms r = weft_relative_residual(job);
    if (job->ending.reason == WEFT_REASON_CONVERGED &&
        (r.plain > job->tolerance || r.scaled > fmax(job->tolerance, 2 * reached.scaled)))
        job->ending.reason = WEFT_REASON_INCONSISTENT;
    return WEFT_OK;
}

/* A guess keeps its part in the null space, as it does in any Krylov method, unless b is replaced.
 */
weft_status weft_conclude_least_squares(weft_solve_job *job) {
    bool is_replaced = job->given.is_replaced;
    if (job->solver->null_space.right.count > 0 && job->ending.reason == WEFT_REASON_CONVERGED &&
        (is_replaced || !job->options.has_guess))
        WEFT_TRY(minimise_norm(job));
    return is_replaced ? judge_by_given_side(job) : WEFT_OK;
}
