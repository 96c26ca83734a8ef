/* How `weft solve` ended, and what to try if it fell short. */
#include "solve_report.h"

#include "json.h"
#include "units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_RESTART = 30, /* as in solve.h */
    MANY_ROWS = 1000    /* from which multigrid can pay */
};

#define IF_SINGULAR "; if A is singular, there may be no solution"

/* `auto` may have tried it and given it up. */
static bool may_gain_from_multigrid(const product *p, const solve_outcome *done) {
    const weft_solver_info *info = &done->info;
    bool is_real = info->value_type == WEFT_F64 || info->value_type == WEFT_F32;
    return is_real && info->is_symmetric && p->info.rows >= MANY_ROWS &&
           done->result.reason == WEFT_REASON_MAX_ITERATIONS && info->levels == 0 &&
           !strstr(info->why, weft_precond_name(WEFT_PRECOND_AMG));
}

static const char *advice_when_slow(const solve_request *asked, const product *p,
                                    const solve_outcome *done) {
    const weft_solver_info *info = &done->info;
    int restart = asked->solver.restart == WEFT_AUTO ? USUAL_RESTART : asked->solver.restart;
    if (may_gain_from_multigrid(p, done))
        return "try --precond amg, which suits diffusion and elasticity" IF_SINGULAR;
    if (info->method == WEFT_SOLVER_CG && info->levels > 0 && !asked->coordinates_path)
        return "give --coordinates if this is elasticity, or try another --precond" IF_SINGULAR;
    if (asked->solver.precond != WEFT_PRECOND_AUTO && info->method != WEFT_SOLVER_PIPECG)
        return "leave --precond at auto, which ends in a direct solver" IF_SINGULAR;
    if (info->method == WEFT_SOLVER_PIPECG)
        return "try --method cg, which suffers less from rounding";
    if (info->method == WEFT_SOLVER_CG && info->precond != WEFT_PRECOND_ILU)
        return asked->is_reproducible ? "try --precond chebyshev" IF_SINGULAR
                                      : "try --precond ilu" IF_SINGULAR;
    if (info->method != WEFT_SOLVER_GMRES)
        return "try --method gmres" IF_SINGULAR;
    if (restart >= p->info.rows)
        return "scale the rows of A and b alike" IF_SINGULAR;
    return info->precond == WEFT_PRECOND_ILU
               ? "try a longer --restart, also with --precond none" IF_SINGULAR
               : "try a longer --restart, or another --precond" IF_SINGULAR;
}

static void advise(const solve_request *asked, const product *p, const solve_outcome *done,
                   char *text, size_t capacity) {
    const weft_solve_result *result = &done->result;
    weft_solver_method method = done->info.method;
    const char *advice = advice_when_slow(asked, p, done), *first = "";
    if (result->reason == WEFT_REASON_NAN)
        advice = "correct the input, or what made it";
    else if (result->reason == WEFT_REASON_INCONSISTENT)
        advice = "make b consistent, as by balancing sources and fluxes, or take this x knowingly";
    else if (result->reason == WEFT_REASON_SINGULAR)
        advice = "look for a missing boundary condition or a repeated equation, or give "
                 "--null-space to get a least-squares solution";
    else if (done->info.precond == WEFT_PRECOND_DIRECT && result->reason == WEFT_REASON_STAGNATION)
        advice = product_is_single(p) ? "raise --rtol, or use --precision f64"
                                      : "raise --rtol, or rescale A, which is nearly singular";
    else if (result->reason == WEFT_REASON_ZERO_DIAGONAL)
        advice = "leave --method and --precond at auto, which gets round such zeros";
    else if ((method == WEFT_SOLVER_CG || method == WEFT_SOLVER_PIPECG ||
              method == WEFT_SOLVER_MINRES) &&
             !done->info.is_symmetric)
        advice = "try --method bicgstab or --method gmres";
    else if (result->reason == WEFT_REASON_MAX_ITERATIONS)
        first = "raise --max-iterations, or ";
    else if (result->reason == WEFT_REASON_STAGNATION && product_is_single(p))
        first = "raise --rtol, use --precision f64, or ";
    else if (result->reason == WEFT_REASON_STAGNATION && result->residual < 1e-3 &&
             result->scaled_residual < 1e-3)
        first = "raise --rtol, or ";
    else if (result->reason != WEFT_REASON_STAGNATION && method != WEFT_SOLVER_GMRES)
        advice = "try --method gmres";
    snprintf(text, capacity, "%s%s", first, advice);
}

static const char *name_of_type(weft_type type) {
    return type == WEFT_F64 ? "f64" : type == WEFT_F32 ? "f32" : "bf16";
}

static void add_levels_to_json(json *out, const solve_outcome *done) {
    json_real(out, "operator_complexity", done->info.operator_complexity);
    json_open_list(out, "levels");
    for (int i = 0; i < done->info.levels; i++) {
        const weft_level_info *level = &done->levels[i];
        json_open(out, NULL);
        json_integer(out, "rows", level->rows);
        json_integer(out, "entries", level->entries);
        json_integer(out, "block_size", level->block_size);
        json_text(out, "entry_type", name_of_type(level->entry_type));
        json_text(out, "vector_type", name_of_type(level->vector_type));
        json_integer(out, "bytes", level->held_bytes);
        json_integer(out, "ranks", level->ranks);
        json_close(out);
    }
    json_close_list(out);
}

static void add_columns_to_json(json *out, const solve_outcome *done) {
    json_open_list(out, "columns");
    for (const weft_solve_result *r = done->columns; r < done->columns + done->column_count; r++) {
        json_open(out, NULL);
        json_text(out, "reason", weft_reason_name(r->reason));
        json_integer(out, "iterations", r->iterations);
        json_real(out, "residual", r->residual);
        json_real(out, "scaled_residual", r->scaled_residual);
        json_real(out, "norm_b", r->norm_b);
        json_close(out);
    }
    json_close_list(out);
}

static void print_columns(FILE *to, const solve_outcome *done) {
    int converged = 0;
    for (int column = 0; column < done->column_count; column++)
        converged += done->columns[column].reason == WEFT_REASON_CONVERGED;
    fprintf(to, "columns   %d of %d have converged; the iterations and result are of the %s\n",
            converged, done->column_count,
            converged == done->column_count ? "worst" : "first that has not");
}

static void print_levels(FILE *to, const solve_outcome *done) {
    fprintf(to, "levels    %d, with an operator complexity of %.2f\n", done->info.levels,
            done->info.operator_complexity);
    fprintf(to, "          %11s %12s %5s %8s %6s\n", "rows", "entries", "type", "size", "ranks");
    for (int i = 0; i < done->info.levels; i++) {
        const weft_level_info *level = &done->levels[i];
        fprintf(to, "          %11" PRId64 " %12" PRId64 " %5s %8s %6d\n", level->rows,
                level->entries, name_of_type(level->entry_type), size(level->held_bytes).text,
                level->ranks);
    }
}

static void print_json(const job *j, const solve_request *asked, const product *p,
                       const solve_outcome *done, const char *advice) {
    const weft_solve_result *result = &done->result;
    json out = {0};
    json_open(&out, NULL);
    json_bool(&out, "converged", result->reason == WEFT_REASON_CONVERGED);
    json_text(&out, "reason", weft_reason_name(result->reason));
    json_integer(&out, "iterations", result->iterations);
    json_real(&out, "residual", result->residual);
    json_real(&out, "scaled_residual", result->scaled_residual);
    json_real(&out, "checked_residual", done->checked_residual);
    json_real(&out, "tolerance", result->tolerance);
    json_real(&out, "norm_b", result->norm_b);
    if (result->row >= 0)
        json_integer(&out, "row", result->row + 1);
    if (result->reason != WEFT_REASON_CONVERGED) {
        json_text(&out, "message", done->message);
        json_text(&out, "advice", advice);
    }
    json_text(&out, "method", weft_solver_method_name(done->info.method));
    json_text(&out, "precond", weft_precond_name(done->info.precond));
    json_text(&out, "solver", done->info.description);
    json_text(&out, "why", done->info.why);
    product_add_to_json(&out, j, p);
    json_text(&out, "rhs", asked->rhs_path ? asked->rhs_path : "");
    json_real(&out, "setup_seconds", done->setup_seconds);
    json_real(&out, "seconds", done->seconds);
    json_integer(&out, "vectors", done->info.vectors);
    json_integer(&out, "solver_bytes", done->held_bytes);
    if (done->info.levels > 0)
        add_levels_to_json(&out, done);
    if (done->column_count > 0)
        add_columns_to_json(&out, done);
    json_close(&out);
}

static void print_report(const job *j, const solve_request *asked, const product *p,
                         const solve_outcome *done) {
    const weft_solve_result *result = &done->result;
    FILE *to = asked->prints_x ? stderr : stdout;
    product_print_heading(to, j, p);
    fprintf(to, "b         %s\n", asked->rhs_path ? asked->rhs_path : "A times ones");
    fprintf(to, "solver    %s\n", done->info.description);
    if (done->info.why[0])
        fprintf(to, "because   %s\n", done->info.why);
    if (done->info.levels > 0)
        print_levels(to, done);
    fprintf(to, "set-up    %s to load, %s to plan; the solver holds %s\n",
            duration(p->load_seconds).text, duration(p->plan_seconds + done->setup_seconds).text,
            size(done->held_bytes).text);
    if (done->column_count > 0)
        print_columns(to, done);
    fprintf(to, "solve     %" PRId64 " iteration%s in %s\n", result->iterations,
            result->iterations == 1 ? "" : "s", duration(done->seconds).text);
    fprintf(to,
            "result    %s: |b - A x| / |b| = %.3g, and %.3g with scaled rows, for a tolerance of "
            "%.3g\n",
            weft_reason_name(result->reason), result->residual, result->scaled_residual,
            result->tolerance);
    if (done->wrote_x)
        fprintf(to, "output    %s\n", asked->output_path);
    if (asked->history_path)
        fprintf(to, "history   %s\n", asked->history_path);
}

void report_solve(job *j, const solve_request *asked, const product *p, const solve_outcome *done) {
    char advice[256];
    advise(asked, p, done, advice, sizeof advice);
    if (asked->common.json)
        print_json(j, asked, p, done, advice);
    else
        print_report(j, asked, p, done);
    fflush(stdout);
    if (done->result.norm_b == 0)
        job_complain(j, "%s is 0, and so is x%s%s",
                     asked->rhs_path ? asked->rhs_path : "b, which is A times ones,",
                     asked->rhs_path ? "" : "; give another with --rhs",
                     product_is_single(p) ? "; in f32, values under 1e-45 are 0" : "");
    if (done->result.reason != WEFT_REASON_CONVERGED)
        job_complain(j, "%s has not converged (%s): %s.\n  What to do: %s.%s", p->source,
                     weft_reason_name(done->result.reason), done->message, advice,
                     !asked->output_path ? ""
                     : !done->wrote_x    ? "\n  The older output file is left as it was."
                     : done->result.reason == WEFT_REASON_INCONSISTENT
                         ? ""
                         : "\n  The output is the best iterate, not a solution.");
}
