/* Telling convergence from rounding errors: false convergence, and the attainable accuracy. */
#include "solve/control/rounding.h"

#include "solve/control/residual.h"
#include "solve/control/run.h"
#include "solve/control/targets.h"

/* How far a second measurement may exceed the tolerance, or epsilon. It rounds x once more. */
#define LEEWAY 10
#define MIN_LEEWAY 1000

/* A residual is rounding error up to this many times epsilon |A (x random)|. */
#define ROUNDING_FACTOR 4

/* Times the usual tolerance: the most residual that counts as rounding error, after a run that
 * has reached its target and after one that has not; and the most that the last correction, and
 * one under other rounding errors, may be beside x. */
#define MAX_ROUNDING 1e4
#define MAX_UNCONFIRMED_ROUNDING 1e2
#define MAX_CORRECTION 1e2
#define MAX_ERROR 3e2

/* What a run that ends early must leave of its residual, to have solved for its correction. */
#define UNFINISHED_REDUCTION 0.5

void weft_judge_second_measurement(weft_solve_job *job, weft_norms r, weft_norms b) {
    const weft_solver *s = job->solver;
    weft_solve_job again = {.b = b, .r = r};
    double allowed = fmax(LEEWAY * job->tolerance, MIN_LEEWAY * s->launcher.host->epsilon),
           rounding = fmax(allowed, LEEWAY * MAX_UNCONFIRMED_ROUNDING * weft_usual_tolerance(s));
    weft_norms relative = weft_relative_residual(&again);
    job->is_false_convergence = !(relative.plain <= (job->accepts_rounding ? rounding : allowed) &&
                                  relative.scaled <= rounding);
    if (job->is_false_convergence) {
        job->r = (weft_norms){relative.plain * job->b.plain, relative.scaled * job->b.scaled};
        job->ending.reason = WEFT_REASON_STAGNATION;
    }
}

weft_status weft_confirm_convergence(weft_solve_job *job) {
    weft_norms r, b;
    WEFT_TRY(weft_measure_multiple(job->solver, WEFT_CONFIRMING_MULTIPLE, &r, &b));
    weft_judge_second_measurement(job, r, b);
    return WEFT_OK;
}

/* Collective. The largest relative residual that may count as rounding error after the last run. A
 * run that has stalled also gives a small correction, which proves nothing. */
static weft_status bound_residual_floor(const weft_solve_job *job, double *most) {
    const weft_krylov_state *host = job->solver->launcher.host;
    double usual = weft_usual_tolerance(job->solver);
    int64_t has_solved = (job->stop == WEFT_STOP_CYCLE || job->stop == WEFT_STOP_DRIFTED) &&
                         host->residual <= UNFINISHED_REDUCTION &&
                         host->residual * host->unscale <= 2 * usual * job->b.plain;
    WEFT_TRY(weft_reduce(job->solver->ctx, &has_solved, 1, WEFT_MIN));
    *most = usual * (job->stop == WEFT_STOP_REACHED ? MAX_ROUNDING
                     : has_solved                   ? MAX_UNCONFIRMED_ROUNDING
                                                    : 0);
    return WEFT_OK;
}

/* Collective. Refinement can settle where one set of rounding errors happens to balance. So this
 * solves for the correction that other rounding errors ask for, as an estimate of the error of x.
 */
static weft_status estimate_error(weft_solve_job *job, double multiple, double x) {
    weft_solver *s = job->solver;
    weft_norms r, b;
    double error, most;
    WEFT_TRY(weft_measure_multiple(s, multiple, &r, &b));
    if (r.plain > 0) {
        WEFT_TRY(weft_solve_for_correction(job, r));
        WEFT_TRY(bound_residual_floor(job, &most));
        WEFT_TRY(weft_measure_size(s, s->correction, &error));
        job->is_undetermined = most > 0 && !(error <= MAX_ERROR * weft_usual_tolerance(s) * x);
        job->rounding = most > 0 && !job->is_undetermined ? job->rounding : 0;
    }
    return WEFT_OK;
}

/* A small backward error is not enough, since a singular system has one for any x that is large.
 * As in iterative refinement, the last correction must also have left x as it was.
 *
 * Where the unknowns differ in scale, the row-scaled residual of the right x can be of any size. So
 * that has no cap if x has not grown since the first run met the tolerance. */
weft_status weft_measure_rounding(weft_solve_job *job) {
    weft_solver *s = job->solver;
    weft_norms noise, relative = weft_relative_residual(job);
    double x, correction, most;
    WEFT_TRY(bound_residual_floor(job, &most));
    if (!job->has_correction || !(relative.plain <= most) ||
        (relative.plain > job->tolerance && !job->accepts_rounding))
        return WEFT_OK;
    WEFT_TRY(weft_measure_size(s, s->correction, &correction));
    WEFT_TRY(weft_measure_size(s, s->launcher.host->x, &x));
    double most_scaled = x <= 2 * job->first_size ? INFINITY : most;
    if (!(correction <= MAX_CORRECTION * weft_usual_tolerance(s) * x &&
          relative.scaled <= most_scaled))
        return WEFT_OK;
    WEFT_TRY(weft_measure_noise(job, 1, &noise));
    double factor = ROUNDING_FACTOR * s->launcher.host->epsilon,
           plain = fmax(job->tolerance, fmin(most, factor * noise.plain / job->b.plain)),
           scaled = fmax(job->tolerance, fmin(most_scaled, factor * noise.scaled / job->b.scaled));
    job->rounding = relative.plain <= plain && relative.scaled <= scaled ? plain : 0;
    const double multiples[] = {M_SQRT1_2, M_2_PI};
    for (int i = 0; i < 2 && job->rounding > 0 && relative.plain > job->tolerance; i++)
        WEFT_TRY(estimate_error(job, multiples[i], x));
    return weft_measure_residual(job, WEFT_MEASURING);
}
