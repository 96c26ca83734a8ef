/* What follows a choice that fails: a look for a null space, a new set-up, or the next choice. */
#include "solve/control/attempts.h"

#include "core/text.h"
#include "solve/choose.h"
#include "solve/control/backtrack.h"
#include "solve/control/best_iterate.h"
#include "solve/control/least_squares.h"
#include "solve/control/residual.h"
#include "solve/control/restart.h"
#include "solve/control/rounding.h"
#include "solve/control/trial.h"
#include "solve/plan.h"

/* Collective. x is right to rounding, unless it has grown until rounding hides what is left. */
static weft_status accept_rounding(weft_solve_job *job) {
    weft_solver *s = job->solver;
    double before = 0, after = 0;
    if (!job->is_consistent) {
        WEFT_TRY(weft_measure_size(s, s->launcher.host->x, &before));
        WEFT_TRY(weft_return_to_best(job));
        WEFT_TRY(weft_measure_size(s, s->launcher.host->x, &after));
    }
    double plain = weft_relative_residual(job).plain;
    if (job->ending.reason == WEFT_REASON_STOPPED || before > 2 * fmin(after, job->early_size) ||
        (plain > job->tolerance && !job->accepts_rounding))
        return WEFT_OK;
    job->tolerance = plain > job->tolerance ? fmax(plain, job->rounding) : job->tolerance;
    job->ending = (weft_ending){WEFT_REASON_CONVERGED, WEFT_NO_ROW};
    return WEFT_OK;
}

/* Collective. Finding the best iterate would cost more than a trial has. But a complete
 * factorisation of a singular matrix blows x up at once, and has few iterations to replay. */
static weft_status leave_best_x(weft_solve_job *job) {
    if (!job->has_failed_trial || job->solver->plan.precond.ops->is_complete)
        return weft_return_to_best(job);
    return weft_worst_residual(job) <= job->start.worst_residual
               ? WEFT_OK
               : weft_restore_iterate(job, job->start);
}

/* Collective. With the present choice. */
static weft_status attempt(weft_solve_job *job) {
    int64_t first = job->solver->launcher.host->iterations;
    job->last_iteration = (job->has_own_limit ? 0 : first) + job->options.max_iterations;
    WEFT_TRY(weft_run_to_ending(job));
    job->is_at_rounding = job->stop == WEFT_STOP_REACHED && weft_worst_residual(job) < 1e-3;
    if (job->ending.reason == WEFT_REASON_STAGNATION && job->rounding > 0)
        return accept_rounding(job);
    if (job->ending.reason == WEFT_REASON_CONVERGED)
        WEFT_TRY(weft_confirm_convergence(job));
    weft_reason reason = job->ending.reason;
    bool keeps_last = reason == WEFT_REASON_CONVERGED || reason == WEFT_REASON_STOPPED ||
                      reason == WEFT_REASON_NAN || job->solver->launcher.host->iterations == first;
    return keeps_last ? WEFT_OK : leave_best_x(job);
}

static bool is_over(const weft_solve_job *job) {
    weft_reason reason = job->ending.reason;
    return reason == WEFT_REASON_CONVERGED || reason == WEFT_REASON_STOPPED ||
           reason == WEFT_REASON_NAN ||
           (reason == WEFT_REASON_MAX_ITERATIONS && job->has_own_limit);
}

static bool is_bound_by_rounding(const weft_solve_job *job) {
    return job->is_false_convergence || job->is_undetermined ||
           (job->ending.reason == WEFT_REASON_STAGNATION && job->is_at_rounding);
}

/* Whether the preconditioner, made once more, would do better than it has. */
static bool recovers(const weft_solve_job *job) {
    const weft_preconditioner *m = &job->solver->plan.precond;
    return m->ops->recover && job->solver->plan.fault.row == WEFT_NO_ROW &&
           (m->ops->is_complete || !is_bound_by_rounding(job)) &&
           m->ops->recover(m->self, job->ending.reason);
}

/* No other iteration would get below the rounding errors that stopped this one. A complete
 * factorisation may, unless a narrow type or the caller's own tolerance is the cause. */
static int find_next_choice(const weft_solve_job *job) {
    weft_solver *s = job->solver;
    if (s->plan.precond.ops->is_complete)
        return WEFT_NO_CHOICE;
    if (!job->has_failed_trial)
        weft_rule_out_present_choice(s);
    if (!is_bound_by_rounding(job))
        return weft_next_choice(s, false);
    bool is_in_reach =
        s->a.shape.type == WEFT_F64 && job->tolerance >= weft_usual_tolerance(s) / 100;
    return is_in_reach || job->is_false_convergence ? weft_next_choice(s, true) : WEFT_NO_CHOICE;
}

static void note_failure(const weft_solve_job *job, const char *remedy) {
    weft_solver *s = job->solver;
    weft_append(s->why, sizeof s->why, "%s%s with %s %s%s at iteration %" PRId64 "%s",
                s->why[0] ? "; " : "", weft_solver_method_name(s->plan.choice.method),
                weft_precond_name(s->plan.choice.precond),
                job->has_failed_trial ? "was gaining too little" : "ended as ",
                job->has_failed_trial ? "" : weft_reason_name(job->ending.reason),
                s->launcher.host->iterations, remedy);
}

/* Collective. It goes on from the best x so far, unless no later choice could be set up. */
static weft_status switch_to(weft_solve_job *job, int choice, bool *goes_on) {
    weft_solver *s = job->solver;
    int before = s->chosen;
    note_failure(job, choice == before ? ", and was set up anew" : "");
    job->start.is_zero &= s->launcher.host->iterations == 0;
    WEFT_TRY(weft_solver_prepare_choice(s, choice));
    *goes_on = choice == before || s->chosen != before;
    if (s->needs_probing)
        WEFT_TRY(weft_probe_rows(job));
    return *goes_on ? weft_measure_residual(job, WEFT_MEASURING) : WEFT_OK;
}

/* Collective. Jacobi's trial before multigrid says nothing about a null space. */
static weft_status find_remedy(weft_solve_job *job, bool *goes_on) {
    weft_solver *s = job->solver;
    *goes_on = false;
    if (!job->has_failed_trial || !s->plan.choice.precedes_multigrid)
        WEFT_TRY(weft_project_right_side(job, WEFT_SEARCH_ROWS, goes_on));
    if (*goes_on)
        return WEFT_OK;
    int next = recovers(job) ? s->chosen : find_next_choice(job);
    if (next != WEFT_NO_CHOICE)
        WEFT_TRY(switch_to(job, next, goes_on));
    return *goes_on ? WEFT_OK : weft_project_right_side(job, WEFT_SEARCH_COLUMNS, goes_on);
}

/* A solve that ends near the tolerance has met a limit of rounding, whatever the matrix's rank. */
static void blame_singularity(weft_solve_job *job) {
    const weft_solver *s = job->solver;
    const weft_preconditioner *m = &s->plan.precond;
    int64_t row = s->values.empty_row;
    if (row == WEFT_NO_ROW && m->ops->find_dependent_row)
        row = m->ops->find_dependent_row(m->self);
    if (row != WEFT_NO_ROW && job->ending.row == WEFT_NO_ROW &&
        weft_worst_residual(job) > weft_usual_tolerance(s))
        job->ending = (weft_ending){WEFT_REASON_SINGULAR, row};
}

weft_status weft_attempt_choices(weft_solve_job *job) {
    bool goes_on;
    WEFT_TRY(weft_project_right_side(job, WEFT_SEARCH_EVIDENT, &goes_on));
    do {
        WEFT_TRY(attempt(job));
        goes_on = false;
        if (!is_over(job))
            WEFT_TRY(find_remedy(job, &goes_on));
    } while (goes_on);
    if (job->ending.reason == WEFT_REASON_CONVERGED)
        weft_learn_from_solve(job);
    else if (!is_over(job))
        blame_singularity(job);
    return weft_conclude_least_squares(job);
}
