/* How `weft solve` ended, and what to try if it fell short. */
#include "json.h"
#include "solve.h"
#include "units.h"

#include <inttypes.h>
#include <stdio.h>

static const char *advice_when_slow(const solve_request *asked, const solve_outcome *done) {
    const weft_solver_info *info = &done->info;
    bool is_cg = info->method == WEFT_SOLVER_CG || info->method == WEFT_SOLVER_PIPECG;
    if (is_cg && !info->is_symmetric)
        return "try --method bicgstab or --method gmres";
    if (info->method == WEFT_SOLVER_PIPECG)
        return "try --method cg, which suffers less from rounding";
    if (asked->precond != WEFT_PRECOND_AUTO && info->precond != WEFT_PRECOND_ILU &&
        !asked->is_reproducible)
        return "try --precond ilu";
    if (is_cg && info->precond != WEFT_PRECOND_ILU)
        return asked->is_reproducible ? "try --precond chebyshev" : "try --precond ilu";
    return info->method == WEFT_SOLVER_GMRES
               ? "try a longer --restart; if A is singular, there may be no solution"
               : "try --method gmres; if A is singular, there may be no solution";
}

static void advise(const solve_request *asked, const product *p, const solve_outcome *done,
                   char *text, size_t capacity) {
    const weft_solve_result *result = &done->result;
    const char *advice = advice_when_slow(asked, done), *first = "";
    if (result->reason == WEFT_REASON_MAX_ITERATIONS)
        first = "raise --max-iterations, or ";
    else if (result->reason == WEFT_REASON_STAGNATION && product_is_single(p))
        first = "raise --rtol, use --precision f64, or ";
    else if (result->reason == WEFT_REASON_STAGNATION && result->residual < 1e-3)
        first = "raise --rtol, or ";
    else if (result->reason == WEFT_REASON_INDEFINITE ||
             (result->reason == WEFT_REASON_BREAKDOWN && done->info.method != WEFT_SOLVER_GMRES))
        advice = "try --method gmres";
    else if (result->reason == WEFT_REASON_ZERO_DIAGONAL)
        advice = "try --method gmres with --precond auto or --precond none";
    else if (result->reason == WEFT_REASON_NAN)
        advice = "correct the input, or what made it";
    snprintf(text, capacity, "%s%s", first, advice);
}

static void print_json(const job *j, const product *p, const solve_outcome *done,
                       const char *advice) {
    const weft_solve_result *result = &done->result;
    json out = {0};
    json_open(&out, NULL);
    json_bool(&out, "converged", result->reason == WEFT_REASON_CONVERGED);
    json_text(&out, "reason", weft_reason_name(result->reason));
    json_integer(&out, "iterations", result->iterations);
    json_real(&out, "residual", result->residual);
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
    json_real(&out, "setup_seconds", done->setup_seconds);
    json_real(&out, "seconds", done->seconds);
    json_integer(&out, "vectors", done->info.vectors);
    json_integer(&out, "solver_bytes", done->held_bytes);
    json_close(&out);
}

static void print_report(const job *j, const solve_request *asked, const product *p,
                         const solve_outcome *done) {
    const weft_solve_result *result = &done->result;
    FILE *to = asked->prints_x ? stderr : stdout;
    product_print_heading(to, j, p);
    fprintf(to, "solver    %s\n", done->info.description);
    if (done->info.why[0])
        fprintf(to, "because   %s\n", done->info.why);
    fprintf(to, "set-up    %s to load, %s to plan; the solver holds %s\n",
            duration(p->load_seconds).text, duration(p->plan_seconds + done->setup_seconds).text,
            size(done->held_bytes).text);
    fprintf(to, "solve     %" PRId64 " iteration%s in %s\n", result->iterations,
            result->iterations == 1 ? "" : "s", duration(done->seconds).text);
    fprintf(to, "result    %s: |b - A x| / |b| = %.3g, for a tolerance of %.3g\n",
            weft_reason_name(result->reason), result->residual, result->tolerance);
    if (done->wrote_x)
        fprintf(to, "output    %s\n", asked->output_path);
    if (asked->history_path)
        fprintf(to, "history   %s\n", asked->history_path);
}

void report_solve(job *j, const solve_request *asked, const product *p, const solve_outcome *done) {
    char advice[256];
    advise(asked, p, done, advice, sizeof advice);
    if (asked->common.json)
        print_json(j, p, done, advice);
    else
        print_report(j, asked, p, done);
    fflush(stdout);
    if (done->result.reason != WEFT_REASON_CONVERGED)
        job_complain(j, "%s has not converged (%s): %s.\n  What to do: %s.%s", p->source,
                     weft_reason_name(done->result.reason), done->message, advice,
                     !asked->output_path ? ""
                     : done->wrote_x     ? "\n  The output is the last iterate, not a solution."
                                         : "\n  The older output file is left as it was.");
}
