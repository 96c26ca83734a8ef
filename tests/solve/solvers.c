/* Solves that should converge. */
#include "support/systems.h"

#include "solve/krylov/table.h"
#include "solve/solver.h"

#include <math.h>

static const weft_type types[] = {WEFT_F64, WEFT_C128, WEFT_F32, WEFT_C64};

static void every_method_with_every_preconditioner(weft_context *ctx) {
    shrink_caches(&ctx->device);
    for (int trial = 0; trial < 4 * 5 * 2; trial++) {
        dice d = {(uint64_t)trial << 32};
        weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
        options.method = WEFT_SOLVER_CG + trial % 4;
        options.precond = WEFT_PRECOND_NONE + trial / 4 % 5;
        options.restart = 1 + (int)roll(&d, 40);
        options.block_size = 1 + (int)roll(&d, 32);
        options.degree = 1 + (int)roll(&d, 4);
        weft_matrix_options layout = USUAL_MATRIX;
        layout.format = (weft_format)roll(&d, 4);
        layout.mode = (weft_mode)roll(&d, 5);
        describe_case("trial %d", trial);
        /* Chebyshev needs eigenvalues near the real line. */
        bool is_hermitian = weft_method_ops_of(options.method)->needs_definite ||
                            (trial >= 20 && options.precond == WEFT_PRECOND_CHEBYSHEV);
        weft_type type = types[trial / 20 + 2 * roll(&d, 2)];
        linear_system s = make_system(1 + roll(&d, 700), type, is_hermitian, &d);
        weft_matrix *matrix = plan_system(ctx, &s, layout);
        weft_solver *solver;
        EXPECT_OK(weft_solver_create(matrix, &options, &solver));
        double *b = make_side(&s, s.real.rows, &d),
               *guess = roll(&d, 2) ? make_side(&s, s.real.rows, &d) : NULL;
        EXPECT_OK(check_solve(ctx, &s, solver, b, guess, USUAL_LIMITS).status);
        EXPECT(solver_info_of(solver).is_symmetric ==
               (is_hermitian || (s.real.rows == 1 && !s.imaginary)));
        weft_solver_destroy(&solver);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
}

static int64_t iterations_of(weft_context *ctx, const linear_system *s, weft_solver_method method,
                             weft_precond precond) {
    dice d = {7};
    weft_matrix *matrix = plan_system(ctx, s, USUAL_MATRIX);
    weft_solver *solver = solver_of(matrix, method, precond);
    solution got = check_solve(ctx, s, solver, make_side(s, s->real.rows, &d), NULL, USUAL_LIMITS);
    EXPECT_OK(got.status);
    EXPECT(method != WEFT_SOLVER_CG || precond == WEFT_PRECOND_BLOCK_JACOBI ||
           solver_info_of(solver).vectors <= 5);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    return got.result.iterations;
}

/* Restarts from the true residual would hide a method that only crawls. This one is large enough
 * for several threads and blocks. */
static void preconditioners_save_iterations(weft_context *ctx) {
    dice d = {1};
    ctx->device.threads = 3;
    linear_system s = make_system(17001, WEFT_F64, true, &d);
    int64_t jacobi = iterations_of(ctx, &s, WEFT_SOLVER_CG, WEFT_PRECOND_JACOBI);
    EXPECT(jacobi < 0.8 * (double)iterations_of(ctx, &s, WEFT_SOLVER_CG, WEFT_PRECOND_NONE));
    EXPECT(llabs(iterations_of(ctx, &s, WEFT_SOLVER_PIPECG, WEFT_PRECOND_JACOBI) - jacobi) <= 1);
    EXPECT(iterations_of(ctx, &s, WEFT_SOLVER_CG, WEFT_PRECOND_BLOCK_JACOBI) < jacobi);
    EXPECT(iterations_of(ctx, &s, WEFT_SOLVER_CG, WEFT_PRECOND_CHEBYSHEV) < jacobi / 2);
    EXPECT(iterations_of(ctx, &s, WEFT_SOLVER_CG, WEFT_PRECOND_ILU) < jacobi / 2);
}

/* In exact arithmetic, as many as the matrix has distinct eigenvalues. */
static void iterations_follow_the_spectrum(weft_context *ctx) {
    for (int trial = 0; trial < 6; trial++) {
        dice d = {2};
        weft_solver_method method = WEFT_SOLVER_CG + (trial < 4 ? trial : trial - 2);
        describe_case("trial %d", trial);
        sample diagonal = {99, 99, 99, .entries = scratch(99, sizeof(entry))};
        linear_system s = system_of(diagonal, trial < 4 ? WEFT_F64 : WEFT_C128, &d);
        for (int i = 0; i < 99; i++) {
            s.real.entries[i] = (entry){i, i, 1 + i % 5};
            if (s.imaginary)
                s.imaginary[i] = 2 + i % 5 % 2;
        }
        EXPECT(iterations_of(ctx, &s, method, WEFT_PRECOND_NONE) == 5);
        EXPECT(iterations_of(ctx, &s, method, WEFT_PRECOND_JACOBI) == 1);
    }
}

/* Where elimination makes no new entries, and no block is cut, these two are the inverse. */
static void complete_factors_need_one_iteration(weft_context *ctx) {
    for (int trial = 0; ctx->ranks == 1 && trial < 3; trial++) {
        dice d = {(uint64_t)trial};
        describe_case("trial %d", trial);
        sample blocks = {90, 90, 270, .entries = scratch(270, sizeof(entry))};
        linear_system s = system_of(blocks, trial ? WEFT_C128 : WEFT_F64, &d);
        for (int i = 0; i < 270; i++) {
            bool is_diagonal = i / 3 % 3 == i % 3;
            s.real.entries[i] = (entry){i / 3, i / 9 * 3 + i % 3, roll_real(&d) + 4 * is_diagonal};
            if (trial == 2 && is_diagonal)
                s.imaginary[i] = 4, s.real.entries[i].value = 0;
        }
        EXPECT(iterations_of(ctx, &s, WEFT_SOLVER_GMRES, WEFT_PRECOND_ILU) == 1);
        EXPECT(iterations_of(ctx, &s, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_BLOCK_JACOBI) == 1);
    }
}

static void new_values_keep_the_plan(weft_context *ctx) {
    for (weft_precond precond = WEFT_PRECOND_AUTO; precond <= WEFT_PRECOND_ILU; precond++) {
        dice d = {3};
        describe_case("%s", weft_precond_name(precond));
        linear_system s = make_system(300, WEFT_F64, true, &d);
        weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
        weft_solver *solver = solver_of(matrix, WEFT_SOLVER_AUTO, precond);
        const double *b = make_side(&s, 300, &d);
        EXPECT_OK(check_solve(ctx, &s, solver, make_side(&s, 300, &d), NULL, USUAL_LIMITS).status);
        const weft_solver_plan before = solver->plan;
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
            e->value *=
                (double)((1 + e->row % 3) * (1 + e->column % 3)) * (e->row == e->column ? 2 : 1);
        EXPECT_OK(weft_matrix_set_values(matrix, values_of(ctx, &s)));
        solution again = check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS);
        EXPECT(again.status == WEFT_OK && before.arena.bytes == solver->plan.arena.bytes &&
               (precond == WEFT_PRECOND_ILU ||
                memcmp(before.graphs, solver->plan.graphs, sizeof before.graphs) == 0));
        weft_solver *fresh = solver_of(matrix, WEFT_SOLVER_AUTO, precond);
        const double *expected = check_solve(ctx, &s, fresh, b, NULL, USUAL_LIMITS).x;
        for (int i = 0; i < 300; i++)
            EXPECT(again.x[i] == expected[i]);
        EXPECT(check_solve(ctx, &s, fresh, b, again.x, USUAL_LIMITS).result.iterations == 0);
        weft_solver_destroy(&fresh);
        weft_solver_destroy(&solver);
        weft_matrix_destroy(&matrix);
    }
}

typedef struct history {
    int64_t count, stop_at;
    double last, before_last;
} history;

static int watch(int64_t iteration, double residual, void *user) {
    history *h = user;
    EXPECT(iteration == h->count++ && (iteration > 0 || residual == 1));
    h->before_last = h->last;
    h->last = residual;
    return iteration == h->stop_at;
}

/* The iteration that first meets the tolerance is the last, however many were queued. */
static void the_monitor_sees_every_iteration(weft_context *ctx) {
    for (weft_solver_method method = WEFT_SOLVER_CG; method <= WEFT_SOLVER_GMRES; method++) {
        dice d = {4};
        describe_case("%s", weft_solver_method_name(method));
        linear_system s = make_system(500, WEFT_F64, true, &d);
        for (int64_t i = s.real.count - 500; i < s.real.count; i++)
            s.real.entries[i].value = 16; /* rows of one scale, so that the two norms agree */
        weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
        weft_solver *solver = solver_of(matrix, method, WEFT_PRECOND_NONE);
        const double *b = make_side(&s, 500, &d);
        history h = {.stop_at = -1};
        /* Well above 1e-11, which pipelined CG's estimate can be off by. */
        weft_solve_options limits = {sizeof limits, 0, 1e-7, WEFT_AUTO, 0, watch, &h};
        weft_solve_result r = check_solve(ctx, &s, solver, b, NULL, limits).result;
        EXPECT(r.reason == WEFT_REASON_CONVERGED && r.tolerance == 1e-7 / r.norm_b &&
               h.count == r.iterations + 1);
        EXPECT(h.before_last > r.tolerance && fabs(h.last - r.residual) < 0.01 * r.residual);

        h = (history){.stop_at = 3};
        limits.atol = 0; /* or the first batch on a GPU could converge */
        limits.monitor = ctx->rank == ctx->ranks - 1 ? watch : NULL;
        r = check_solve(ctx, &s, solver, b, NULL, limits).result;
        EXPECT(r.reason == WEFT_REASON_STOPPED && r.iterations >= 3 && r.iterations <= 16 &&
               r.residual < 1);
        weft_solver_destroy(&solver);
        weft_matrix_destroy(&matrix);
    }
}

static void any_scale_is_solved_alike(weft_context *ctx) {
    const int exponents[][2] = {{0, 0}, {0, 900}, {0, -900}, {400, 0}, {-400, -700}};
    for (int trial = 0, first = 0; trial < 3 * LENGTH(exponents); trial++) {
        dice d = {5};
        const int *exponent = exponents[trial % LENGTH(exponents)];
        describe_case("trial %d", trial);
        linear_system s = make_system(100, WEFT_F64, true, &d);
        double *b = make_side(&s, 100, &d);
        for (int64_t i = 0; i < s.real.count; i++)
            s.real.entries[i].value = ldexp(s.real.entries[i].value, exponent[0]);
        for (int i = 0; i < 100; i++)
            b[i] = ldexp(b[i], exponent[1]);
        const weft_solver_method methods[] = {WEFT_SOLVER_CG, WEFT_SOLVER_BICGSTAB,
                                              WEFT_SOLVER_GMRES};
        weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
        weft_solver *solver =
            solver_of(matrix, methods[trial / LENGTH(exponents)], WEFT_PRECOND_JACOBI);
        solution got = check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS);
        first = trial % LENGTH(exponents) ? first : (int)got.result.iterations;
        EXPECT(got.status == WEFT_OK && got.result.iterations == first && first > 5);
        weft_solver_destroy(&solver);
        weft_matrix_destroy(&matrix);
    }
}

/* Hilbert's matrix ruins a basis that is projected only once. */
static void gmres_keeps_its_basis_orthogonal(weft_context *ctx) {
    double values[24 * 24];
    for (int i = 0; i < 24 * 24; i++) {
        int row = i / 24, column = i % 24;
        values[i] = 1.0 / (1 + row + column) + (row == column ? 1e-7 : 0);
    }
    linear_system s = dense_system(24, values);
    EXPECT(iterations_of(ctx, &s, WEFT_SOLVER_GMRES, WEFT_PRECOND_NONE) <= 16);
}

SUITE(solvers) = {TEST(every_method_with_every_preconditioner),
                  TEST(preconditioners_save_iterations),
                  TEST(iterations_follow_the_spectrum),
                  TEST(complete_factors_need_one_iteration),
                  TEST(new_values_keep_the_plan),
                  TEST(the_monitor_sees_every_iteration),
                  TEST(any_scale_is_solved_alike),
                  TEST(gmres_keeps_its_basis_orthogonal),
                  {0}};
