/* What the suites of multigrid share. */
#include "support/multigrid.h"

weft_solver_options multigrid_under(weft_solver_method method) {
    return options_with(method, WEFT_PRECOND_AMG);
}

weft_solver_options with_joints(const weft_context *ctx, weft_solver_options options,
                                const truss *t) {
    int64_t first = first_row_of(ctx, t->system.real.rows, ctx->rank);
    options.coordinates = t->coordinates + first;
    options.nodes = (first_row_of(ctx, t->system.real.rows, ctx->rank + 1) - first) / t->dimensions;
    options.dimensions = t->dimensions;
    return options;
}

problem open_problem(weft_context *ctx, linear_system s, weft_matrix_options layout,
                     weft_solver_options options) {
    problem p = {ctx, s, make_side(&s, s.real.rows, &(dice){7}), plan_system(ctx, &s, layout),
                 NULL};
    EXPECT_OK(weft_solver_create(p.matrix, &options, &p.solver));
    return p;
}

void set_problem_values(problem *p, linear_system s) {
    p->system = s;
    EXPECT_OK(weft_matrix_set_values(p->matrix, values_of(p->ctx, &s)));
}

void close_problem(problem *p) {
    weft_solver_destroy(&p->solver);
    weft_matrix_destroy(&p->matrix);
}

solution solve_within(const problem *p, int64_t most) {
    solution got = check_solve(p->ctx, &p->system, p->solver, p->b, NULL, USUAL_LIMITS);
    EXPECT_OK(got.status);
    weft_solver_info info = solver_info_of(p->solver);
    if (got.result.iterations > most)
        fail_test(__FILE__, __LINE__, "%d iterations, of at most %d: %s; %s",
                  (int)got.result.iterations, (int)most, info.description, info.why);
    return got;
}

int64_t solve_once(weft_context *ctx, linear_system s, weft_solver_options options, int64_t most) {
    problem p = open_problem(ctx, s, USUAL_MATRIX, options);
    int64_t iterations = solve_within(&p, most).result.iterations;
    close_problem(&p);
    release_scratch(ctx);
    return iterations;
}

weft_level_info level_of(const problem *p, int level) {
    weft_level_info info = WEFT_LEVEL_INFO_INIT;
    EXPECT_OK(weft_solver_get_level(p->solver, level, &info));
    return info;
}

void expect_words(const char *text, const char *words) {
    if (!strstr(text, words))
        fail_test(__FILE__, __LINE__, "'%s' lacks '%s'", text, words);
}
