/* What a solver says about itself, and about a solve that fell short. */
#include "solve/report.h"

#include "core/sized.h"
#include "core/text.h"

const char *weft_reason_name(weft_reason reason) {
    static const char *const names[] = {"converged",    "max-iterations", "stagnation", "breakdown",
                                        "indefinite",   "zero-diagonal",  "nan",        "stopped",
                                        "inconsistent", "singular"};
    return (size_t)reason < sizeof names / sizeof *names ? names[reason] : NULL;
}

#define SAY(s, ...) weft_append((s)->description, sizeof(s)->description, __VA_ARGS__)

static void describe_null_space(weft_solver *s) {
    const weft_subspace *right = &s->null_space.right;
    if (right->count > 0)
        SAY(s, ", for a null space of dimension %" PRId64,
            right->components.total * (right->count / s->a.parts));
}

static void describe(weft_solver *s) {
    const weft_solver_plan *plan = &s->plan;
    const weft_preconditioner *m = &plan->precond;
    s->description[0] = 0;
    if (!plan->is_whole)
        return;
    SAY(s, "%s", plan->method->title);
    if (plan->krylov.cycle > 0)
        SAY(s, "(%d)", plan->krylov.cycle);
    SAY(s, " with %s", m->ops->describe ? "" : m->ops->title);
    if (m->ops->describe)
        m->ops->describe(m->self, &m->in, s->description, sizeof s->description);
    SAY(s, "%s", plan->krylov.persistent.blocks > 0 ? ", in one persistent kernel" : "");
    describe_null_space(s);
    SAY(s, "%s", s->is_exact ? ", reproducible" : "");
    SAY(s, "%s", s->a.matrix && s->a.matrix->order ? ", in Cuthill-McKee order" : "");
    SAY(s, "%s%s", s->ordering.outcome[0] ? "; " : "", s->ordering.outcome);
}

static bool get_level(const weft_solver *s, int level, weft_level_info *info) {
    const weft_preconditioner *m = &s->plan.precond;
    return s->plan.is_whole && m->ops->get_level && level >= 0 &&
           m->ops->get_level(m->self, level, info);
}

weft_status weft_solver_get_level(const weft_solver *solver, int level, weft_level_info *info) {
    WEFT_REQUIRE(solver);
    weft_level_info ours;
    if (!get_level(solver, level, &ours))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the solver has no level %d", level);
    return weft_sized_write(info, &ours, "weft_level_info");
}

static void add_levels(const weft_solver *s, weft_solver_info *info) {
    int64_t finest = 0;
    for (weft_level_info level; get_level(s, info->levels, &level); info->levels++) {
        finest = info->levels == 0 ? weft_max(1, level.entries) : finest;
        info->operator_complexity += (double)level.entries / (double)finest;
    }
}

weft_status weft_solver_get_info(weft_solver *solver, weft_solver_info *info) {
    WEFT_REQUIRE(solver);
    const weft_solver_plan *plan = &solver->plan;
    int extra = !!solver->staged_b + !!solver->staged_x + !!solver->start_x + !!solver->best_x +
                !!solver->correction + !!solver->projected_b + !!solver->ordered_b +
                !!solver->ordered_x;
    int64_t moved = solver->ordering.partition ? solver->a.matrix->info.held_bytes : 0;
    int64_t bytes = plan->arena.bytes + moved + extra * (int64_t)weft_vector_bytes(solver) +
                    solver->null_space.held.bytes;
    if (plan->is_whole && plan->precond.ops->count_bytes)
        bytes += plan->precond.ops->count_bytes(plan->precond.self);
    describe(solver);
    weft_solver_info ours = {sizeof ours,
                             plan->choice.method,
                             plan->choice.precond,
                             solver->values.is_symmetric,
                             plan->arena.vectors,
                             bytes,
                             solver->description,
                             solver->why,
                             solver->op.rows * solver->a.parts,
                             solver->a.shape.type,
                             0,
                             0};
    add_levels(solver, &ours);
    return weft_sized_write(info, &ours, "weft_solver_info");
}

/* Rows are counted from 1, as in a file. */
void weft_explain_row(const weft_solver *s, weft_ending ending) {
    bool has_blocks = s->plan.precond.ops->has_blocks;
    const char *fault =
        ending.reason == WEFT_REASON_NAN ? "has a NaN or an infinity"
        : ending.reason == WEFT_REASON_SINGULAR
            ? s->values.empty_row != WEFT_NO_ROW
                  ? "has no nonzero entry, so the matrix is singular, and no solution was found"
                  : "depends on other rows as far as rounding can tell, so the matrix is singular, "
                    "and no solution was found"
        : ending.reason == WEFT_REASON_INDEFINITE
            ? "has a negative entry on the diagonal, so the matrix is not positive definite"
        : has_blocks && !(s->plan.method->needs_definite && s->values.zeros > 0)
            ? "makes its block on the diagonal singular"
            : "has a zero on the diagonal, which the preconditioner would divide by";
    weft_set_error("row %" PRId64 ", counted from 1, %s", ending.row + 1, fault);
}

static const char *cause_of_nan(const weft_solve_job *job) {
    if (!isfinite(job->b.plain))
        return "b has a NaN or an infinity";
    if (job->stop != WEFT_RUNNING || !job->options.has_guess)
        return "a callback gave a NaN or an infinity";
    return "the guess, or A times it, has a NaN or an infinity";
}

static const char *cause_of_stagnation(const weft_solve_job *job) {
    if (job->is_false_convergence)
        return "x is so large that rounding hides its residual, as when A is singular";
    if (job->is_undetermined)
        return "A is too ill-conditioned for this precision, so rounding errors alone move x";
    if (job->stop != WEFT_STOP_REACHED)
        return "the residual has stopped falling";
    return job->is_at_rounding ? "rounding errors keep the true residual from falling further"
                               : "the true residual does not follow the method's, as when A "
                                 "is singular or x would overflow";
}

static const char *cause_of(const weft_solve_job *job) {
    switch (job->ending.reason) {
    case WEFT_REASON_MAX_ITERATIONS:
        return "the iteration limit was reached";
    case WEFT_REASON_STAGNATION:
        return cause_of_stagnation(job);
    case WEFT_REASON_INDEFINITE:
        return "the matrix or the preconditioner is not positive definite";
    case WEFT_REASON_STOPPED:
        return "a monitor stopped the solve, or an interrupt did";
    default:
        return job->stop == WEFT_STOP_BROKE ? "the method broke down"
                                            : "the method broke down in an overflow";
    }
}

static void explain_inconsistency(const weft_solve_job *job) {
    weft_norms r = weft_relative_residual(job);
    bool only_scaled = r.plain <= job->tolerance;
    weft_set_error("the matrix is singular, and b lies outside its range by %.3g of its %snorm, so "
                   "there is no solution; x is the least-squares solution of least norm",
                   only_scaled ? r.scaled : r.plain, only_scaled ? "row-scaled " : "");
}

weft_status weft_explain_ending(const weft_solve_job *job) {
    const weft_solver *s = job->solver;
    bool misapplied = s->plan.method->needs_symmetric && s->a.matrix && !s->values.is_symmetric;
    bool only_scaled = weft_relative_residual(job).plain <= job->tolerance;
    if (job->ending.row != WEFT_NO_ROW)
        weft_explain_row(job->solver, job->ending);
    else if (job->ending.reason == WEFT_REASON_INCONSISTENT)
        explain_inconsistency(job);
    else if (job->ending.reason == WEFT_REASON_NAN)
        weft_set_error("%s", cause_of_nan(job));
    else
        weft_set_error("%s: after %" PRId64 " iteration%s the %sresidual is %.3g, not %.3g",
                       cause_of(job), s->launcher.host->iterations,
                       s->launcher.host->iterations == 1 ? "" : "s",
                       only_scaled ? "row-scaled " : "",
                       only_scaled ? weft_worst_residual(job) : weft_relative_residual(job).plain,
                       job->tolerance);
    if (misapplied && job->ending.row == WEFT_NO_ROW && job->ending.reason != WEFT_REASON_NAN)
        weft_set_error("%s; %s needs a %s matrix, and this is none", weft_last_error(),
                       s->plan.method->needs_definite ? "CG" : s->plan.method->title,
                       s->a.parts == 2 ? "Hermitian" : "symmetric");
    if (s->lack[0] && job->ending.reason != WEFT_REASON_INCONSISTENT &&
        job->ending.reason != WEFT_REASON_STOPPED && job->ending.reason != WEFT_REASON_NAN)
        weft_set_error("%s; a direct solver might do better, but %s", weft_last_error(), s->lack);
    return WEFT_ERR_NOT_CONVERGED;
}
