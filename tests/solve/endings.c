/* Solves that cannot converge, the automatic choice, callbacks and bad arguments. */
#include "support/systems.h"

#include <math.h>

static solution solve_with(weft_context *ctx, const linear_system *s, weft_solver_method method,
                           weft_precond precond, const double *b, const double *guess,
                           weft_solve_options limits) {
    describe_case("%s with %s", weft_solver_method_name(method), weft_precond_name(precond));
    weft_matrix *matrix = plan_system(ctx, s, USUAL_MATRIX);
    weft_solver *solver = solver_of(matrix, method, precond);
    solution got = check_solve(ctx, s, solver, b, guess, limits);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    return got;
}

#define FOR_EACH_METHOD(method)                                                                    \
    for (weft_solver_method(method) = WEFT_SOLVER_CG; (method) <= WEFT_SOLVER_GMRES; (method)++)

static void expect_ending(solution got, weft_reason reason, int64_t row, const char *words) {
    if (got.result.reason != reason)
        fail_test(__FILE__, __LINE__, "it ended as %s, not %s", weft_reason_name(got.result.reason),
                  weft_reason_name(reason));
    EXPECT(got.result.row == row);
    EXPECT_ERROR(got.status, WEFT_ERR_NOT_CONVERGED, words);
}

/* Cases 13 and 16a. */
static void trivial_systems_give_no_nan(weft_context *ctx) {
    linear_system small = dense_system(2, (double[]){3, 1, 1, 2}), none = dense_system(0, NULL);
    linear_system s = dense_system(3, (double[]){4, 0, 0, 0, 4, 0, 0, 0, 4});
    const double b[] = {4, 8, 12}, x[] = {1, 2, 3}, zero[3] = {0};
    FOR_EACH_METHOD(method) {
        solution got = solve_with(ctx, &small, method, WEFT_PRECOND_NONE, (double[]){5, 5}, NULL,
                                  USUAL_LIMITS);
        EXPECT(got.status == WEFT_OK && fabs(got.x[0] - 1) + fabs(got.x[1] - 2) < 1e-12);
        got = solve_with(ctx, &s, method, WEFT_PRECOND_AUTO, b, NULL, USUAL_LIMITS);
        EXPECT(got.status == WEFT_OK && got.result.iterations == 1 && fabs(got.x[2] - 3) < 1e-14);
        got = solve_with(ctx, &s, method, WEFT_PRECOND_NONE, b, x, USUAL_LIMITS);
        EXPECT(got.status == WEFT_OK && got.result.iterations == 0 && got.x[1] == 2);
        got = solve_with(ctx, &s, method, WEFT_PRECOND_ILU, zero, x, USUAL_LIMITS);
        EXPECT(got.status == WEFT_OK && got.result.residual == 0 && got.x[0] == 0 && got.x[2] == 0);
        EXPECT_OK(
            solve_with(ctx, &none, method, WEFT_PRECOND_CHEBYSHEV, b, NULL, USUAL_LIMITS).status);
    }
}

/* Case 16b. */
static void a_breakdown_ends_the_solve(weft_context *ctx) {
    linear_system s = dense_system(2, (double[]){0, 1, 1, 0});
    const double b[] = {1, 0};
    for (weft_solver_method method = WEFT_SOLVER_AUTO; method <= WEFT_SOLVER_GMRES; method++) {
        solution got = solve_with(ctx, &s, method, WEFT_PRECOND_NONE, b, NULL, USUAL_LIMITS);
        if (method == WEFT_SOLVER_AUTO || method == WEFT_SOLVER_GMRES)
            EXPECT(got.status == WEFT_OK && got.result.iterations == 2 && got.x[0] == 0 &&
                   got.x[1] == 1);
        else
            expect_ending(got, WEFT_REASON_BREAKDOWN, -1, "broke down");
    }
    s = dense_system(2, (double[]){1, 1, 1, 1});
    FOR_EACH_METHOD(method)
    EXPECT(solve_with(ctx, &s, method, WEFT_PRECOND_NONE, b, NULL, USUAL_LIMITS).status ==
           WEFT_ERR_NOT_CONVERGED);
}

/* A x rounds to b here, though the true residual is 0.18. */
static void a_huge_x_has_not_converged(weft_context *ctx) {
    linear_system s = dense_system(2, (double[]){4, 16, 3, 12});
    const double b[] = {2, 2}, x[] = {4192978215746638.5, -1048244553936659.5};
    expect_ending(solve_with(ctx, &s, WEFT_SOLVER_AUTO, WEFT_PRECOND_JACOBI, b, x, USUAL_LIMITS),
                  WEFT_REASON_STAGNATION, -1, "residual");
    for (int has_guess = 0; has_guess < 2; has_guess++)
        EXPECT(solve_with(ctx, &s, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, b, has_guess ? x : NULL,
                          USUAL_LIMITS)
                   .status == WEFT_ERR_NOT_CONVERGED);
}

static entry *diagonal_of(const linear_system *s, int64_t row) {
    return &s->real.entries[s->real.count - s->real.rows + row];
}

static void limits_and_rounding_are_named(weft_context *ctx) {
    dice d = {1};
    linear_system s = make_system(200, WEFT_F64, true, &d);
    const double *b = make_side(&s, 200, &d);
    FOR_EACH_METHOD(method) {
        weft_solve_options limits = USUAL_LIMITS;
        for (limits.max_iterations = 0; limits.max_iterations <= 11; limits.max_iterations += 11) {
            solution got = solve_with(ctx, &s, method, WEFT_PRECOND_JACOBI, b, NULL, limits);
            expect_ending(got, WEFT_REASON_MAX_ITERATIONS, -1, "limit");
            EXPECT(got.result.iterations == limits.max_iterations &&
                   (got.result.residual < 0.5) == (limits.max_iterations > 0));
        }
        limits = USUAL_LIMITS;
        limits.rtol = 1e-20;
        solution got = solve_with(ctx, &s, method, WEFT_PRECOND_JACOBI, b, NULL, limits);
        expect_ending(got, WEFT_REASON_STAGNATION, -1, "residual");
        EXPECT(got.result.residual < 1e-14);
    }
}

static void an_indefinite_matrix_is_named_or_solved(weft_context *ctx) {
    dice d = {2};
    linear_system s = make_system(40, WEFT_F64, true, &d);
    const double *b = make_side(&s, 40, &d);
    for (int row = 0; row < 40; row++)
        diagonal_of(&s, row)->value *= 0.8;
    for (weft_solver_method method = WEFT_SOLVER_CG; method <= WEFT_SOLVER_PIPECG; method++)
        for (weft_precond precond = WEFT_PRECOND_NONE; precond <= WEFT_PRECOND_ILU; precond++)
            expect_ending(solve_with(ctx, &s, method, precond, b, NULL, USUAL_LIMITS),
                          WEFT_REASON_INDEFINITE, -1, "not positive definite");
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver *solver = solver_of(matrix, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO);
    EXPECT(solver_info_of(solver).method == WEFT_SOLVER_CG);
    EXPECT_OK(check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS).status);
    EXPECT(strstr(solver_info_of(solver).why, "cg with jacobi ended as indefinite"));
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    diagonal_of(&s, 33)->value = -1;
    expect_ending(solve_with(ctx, &s, WEFT_SOLVER_CG, WEFT_PRECOND_NONE, b, NULL, USUAL_LIMITS),
                  WEFT_REASON_INDEFINITE, 33, "row 34");
}

static void zeros_on_the_diagonal_are_named_or_mended(weft_context *ctx) {
    dice d = {3};
    linear_system s = make_system(60, WEFT_F64, false, &d);
    const double *b = make_side(&s, 60, &d);
    diagonal_of(&s, 41)->value = 0;
    s.real.count--; /* the last row's is not even stored */
    FOR_EACH_METHOD(method) {
        expect_ending(solve_with(ctx, &s, method, WEFT_PRECOND_JACOBI, b, NULL, USUAL_LIMITS),
                      WEFT_REASON_ZERO_DIAGONAL, 41, "row 42");
        expect_ending(solve_with(ctx, &s, method, WEFT_PRECOND_CHEBYSHEV, b, NULL, USUAL_LIMITS),
                      WEFT_REASON_ZERO_DIAGONAL, 41, "row 42");
    }
    EXPECT_OK(
        solve_with(ctx, &s, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, b, NULL, USUAL_LIMITS).status);
    s = dense_system(3, (double[]){0, 0, 1, 0, 1, 0, 1, 0, 1});
    EXPECT_OK(
        solve_with(ctx, &s, WEFT_SOLVER_GMRES, WEFT_PRECOND_ILU, b, NULL, USUAL_LIMITS).status);
    EXPECT_OK(
        solve_with(ctx, &s, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, b, NULL, USUAL_LIMITS).status);
    s = dense_system(2, (double[]){1, 0, 0, 0});
    expect_ending(
        solve_with(ctx, &s, WEFT_SOLVER_GMRES, WEFT_PRECOND_BLOCK_JACOBI, b, NULL, USUAL_LIMITS),
        WEFT_REASON_ZERO_DIAGONAL, 1, "singular");
}

static void a_nan_is_traced_to_its_input(weft_context *ctx) {
    FOR_EACH_METHOD(method) {
        dice d = {4};
        double bad = method % 2 ? NAN : INFINITY;
        linear_system s = make_system(50, WEFT_F64, true, &d);
        double *b = make_side(&s, 50, &d), *spoiled = make_side(&s, 50, &d);
        spoiled[49] = bad;
        expect_ending(solve_with(ctx, &s, method, WEFT_PRECOND_AUTO, spoiled, NULL, USUAL_LIMITS),
                      WEFT_REASON_NAN, -1, "b has");
        expect_ending(solve_with(ctx, &s, method, WEFT_PRECOND_AUTO, b, spoiled, USUAL_LIMITS),
                      WEFT_REASON_NAN, -1, "the guess");
        s.real.entries[100].value = bad;
        expect_ending(solve_with(ctx, &s, method, WEFT_PRECOND_ILU, b, NULL, USUAL_LIMITS),
                      WEFT_REASON_NAN, s.real.entries[100].row, "NaN");
    }
}

/* A product on other ranks' data, so that it hangs if a rank drops out. */
typedef struct wrapped {
    weft_matrix *matrix;
    weft_solver *solver;
    int calls, fails_at;
    double factor;
} wrapped;

static int apply(const void *x, void *y, void *stream, void *user) {
    wrapped *w = user;
    (void)stream;
    EXPECT_OK(weft_matrix_multiply(w->matrix, w->factor, x, 0, y));
    if (w->solver)
        EXPECT_ERROR(weft_solver_update(w->solver), WEFT_ERR_ARGUMENT, "may not call");
    return ++w->calls == w->fails_at ? 17 : 0;
}

static void check_callbacks(weft_context *ctx, weft_solver_method method, weft_type type) {
    dice d = {5};
    linear_system s = make_system(120, type, true, &d), inverse = s;
    const double *b = make_side(&s, 120, &d);
    double *diagonal = scratch(240, sizeof *diagonal);
    int parts = weft_type_parts(type);
    inverse.real = (sample){120, 120, 120, .entries = scratch(120, sizeof(entry))};
    inverse.imaginary = s.imaginary ? scratch(120, sizeof(double)) : NULL;
    for (int64_t row = 0; row < 120; row++)
        inverse.real.entries[row] =
            (entry){row, row, 1 / (diagonal[parts * row] = diagonal_of(&s, row)->value)};
    wrapped a = {plan_system(ctx, &s, USUAL_MATRIX), .factor = 1},
            m = {plan_system(ctx, &inverse, USUAL_MATRIX), .factor = 1};
    weft_matrix_info info = info_of(a.matrix);
    weft_linear_operator op = {
        sizeof op, info.local_rows, apply, &a, diagonal + parts * info.first_row, type, 1, 0};
    for (weft_precond precond = WEFT_PRECOND_JACOBI; precond <= WEFT_PRECOND_CALLBACK;
         precond += 2) {
        bool calls = precond == WEFT_PRECOND_CALLBACK;
        int64_t expected = solve_with(ctx, &s, method, calls ? WEFT_PRECOND_JACOBI : precond, b,
                                      NULL, USUAL_LIMITS)
                               .result.iterations;
        weft_solver_options options = {sizeof options,
                                       method,
                                       precond,
                                       WEFT_AUTO,
                                       WEFT_AUTO,
                                       WEFT_AUTO,
                                       calls ? apply : NULL,
                                       .precondition_user = &m};
        weft_solver *solver;
        EXPECT_OK(weft_solver_create_for_operator(ctx, &op, &options, &solver));
        a.solver = solver;
        solution got = check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS);
        EXPECT(got.status == WEFT_OK && llabs(got.result.iterations - expected) <= 2);
        a.fails_at = ctx->rank == ctx->ranks - 1 ? a.calls + 4 : 0;
        got = check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS);
        EXPECT_ERROR(got.status, WEFT_ERR_CALLBACK, "17");
        EXPECT(got.result.reason == WEFT_REASON_STOPPED);
        a.factor = NAN;
        expect_ending(check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS), WEFT_REASON_NAN, -1,
                      "callback");
        a.factor = 1;
        EXPECT_OK(weft_solver_update(solver));
        EXPECT_OK(check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS).status);
        weft_solver_destroy(&a.solver);
    }
    weft_matrix_destroy(&a.matrix);
    weft_matrix_destroy(&m.matrix);
}

static void callbacks_stand_in_for_matrices(weft_context *ctx) {
    FOR_EACH_METHOD(method)
    check_callbacks(ctx, method, method % 2 ? WEFT_F64 : WEFT_C128);
}

static void bad_arguments_fail_on_all_ranks(weft_context *ctx) {
    dice d = {6};
    bool is_last = ctx->rank == ctx->ranks - 1;
    linear_system s = make_system(30, WEFT_F64, true, &d);
    linear_system wide = system_of(make_sample(SCATTERED, 20, 30, WEFT_F64, &d), WEFT_F64, &d);
    weft_matrix *matrix = plan_system(ctx, &wide, USUAL_MATRIX);
    weft_solver *solver;
    EXPECT_ERROR(weft_solver_create(matrix, NULL, &solver), WEFT_ERR_ARGUMENT, "20 x 30");
    weft_matrix_destroy(&matrix);
    matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    options.restart = is_last ? 1001 : 5;
    EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_LIMIT, "restart is 1001");
    options.restart = 1 + is_last;
    if (ctx->ranks > 1)
        EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_ARGUMENT, "restart");
    options = (weft_solver_options)WEFT_SOLVER_OPTIONS_INIT;
    weft_linear_operator op = {sizeof op, 3, .apply = apply};
    for (options.precond = WEFT_PRECOND_JACOBI; options.precond <= WEFT_PRECOND_CALLBACK;
         options.precond++)
        EXPECT_ERROR(weft_solver_create_for_operator(ctx, &op, &options, &solver),
                     WEFT_ERR_ARGUMENT, weft_precond_name(options.precond));

    solver = solver_of(matrix, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO);
    double *b = make_side(&s, 30, &d), x[30];
    weft_solve_options limits = USUAL_LIMITS;
    EXPECT_ERROR(weft_solve(solver, b, is_last ? NULL : x, NULL, NULL), WEFT_ERR_ARGUMENT,
                 "x is null");
    EXPECT_ERROR(weft_solve(solver, b, is_last ? b + 1 : x, NULL, NULL), WEFT_ERR_ARGUMENT,
                 "overlap");
    limits.rtol = is_last ? NAN : 1e-3;
    EXPECT_ERROR(weft_solve(solver, b, x, &limits, NULL), WEFT_ERR_ARGUMENT, "rtol is");
    limits.rtol = is_last ? 1e-4 : 1e-3;
    if (ctx->ranks > 1)
        EXPECT_ERROR(weft_solve(solver, b, x, &limits, NULL), WEFT_ERR_ARGUMENT, "disagree");
    EXPECT_OK(weft_solve(solver, b, x, NULL, NULL));
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
}

SUITE(solve_endings) = {TEST(trivial_systems_give_no_nan),
                        TEST(a_breakdown_ends_the_solve),
                        TEST(a_huge_x_has_not_converged),
                        TEST(limits_and_rounding_are_named),
                        TEST(an_indefinite_matrix_is_named_or_solved),
                        TEST(zeros_on_the_diagonal_are_named_or_mended),
                        TEST(a_nan_is_traced_to_its_input),
                        TEST(callbacks_stand_in_for_matrices),
                        TEST(bad_arguments_fail_on_all_ranks),
                        {0}};
