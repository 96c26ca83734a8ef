/* The direct solver, and where the automatic choice takes it. */
#include "support/allocation_faults.h"
#include "support/multigrid.h"

#include <math.h>
#include <sys/resource.h>

static weft_solver_options direct_options(void) {
    return options_with(WEFT_SOLVER_AUTO, WEFT_PRECOND_DIRECT);
}

static const char *description_of(const problem *p) {
    return solver_info_of(p->solver).description;
}

static void it_solves_any_type_at_once(weft_context *ctx) {
    const weft_type types[] = {WEFT_F64, WEFT_C128, WEFT_F32, WEFT_C64};
    require_mumps();
    for (int i = 0; i < 2 * LENGTH(types); i++) {
        dice d = {(uint64_t)i};
        linear_system s = make_system(40 + 30 * i, types[i / 2], i % 2, &d);
        describe_case("case %d", i);
        if (i % 2 == 0)
            shuffle_equations(&s, &d);
        problem p = open_problem(ctx, s, USUAL_MATRIX, direct_options());
        solution got = solve_within(&p, 2);
        EXPECT(got.result.residual <= (s.real.type == WEFT_F64 ? 1e-13 : 1e-5));
        expect_words(description_of(&p), i % 2 && !s.imaginary ? "LDL'" : "LU");
        EXPECT(!weft_is_gpu(&ctx->device) == !strstr(description_of(&p), "in host memory"));
        close_problem(&p);
    }
}

/* The whole matrix passes for symmetric, since its penalties outweigh all else. */
static void a_small_unsymmetric_row_gets_lu(weft_context *ctx) {
    linear_system s = dense_system(3, (double[]){1e30, 1, 0, 1, 2, -5, 0, 3, 1});
    problem p = open_problem(ctx, s, USUAL_MATRIX, direct_options());
    solve_within(&p, 2);
    expect_words(description_of(&p), "LU");
    close_problem(&p);
}

static void new_values_keep_the_analysis(weft_context *ctx) {
    diffusion model = {{30, 20, 1}, .shift = -1};
    problem p = open_problem(ctx, diffusion_system(model), USUAL_MATRIX, direct_options());
    solve_within(&p, 1);
    model.noise = 3;
    set_problem_values(&p, diffusion_system(model));
    solve_within(&p, 2);
    expect_words(description_of(&p), "by the analysis of earlier values");
    model.peclet = 5;
    set_problem_values(&p, diffusion_system(model));
    solve_within(&p, 2);
    expect_words(description_of(&p), "LU");
    close_problem(&p);
}

/* The ranks destroy their solvers at different times, which a collective end would not survive. */
static void a_large_matrix_is_factorised_on_all_ranks(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){{1300, 40, 1}, .shift = -0.5});
    problem p = open_problem(ctx, s, USUAL_MATRIX, direct_options());
    solve_within(&p, 2);
    if (ctx->ranks > 1 && getenv("WEFT_HAS_PARALLEL_MUMPS"))
        expect_words(description_of(&p), "on all ranks");
    for (int rank = 0; rank < ctx->ranks; rank++) {
        if (rank == ctx->rank)
            weft_solver_destroy(&p.solver);
        EXPECT_OK(weft_synchronize(ctx));
    }
    close_problem(&p);
}

/* The elimination tree has a level for every few rows. Under the usual 8 MiB of stack that would
 * take a larger matrix. */
static void a_long_thin_mesh_does_not_overflow_the_stack(weft_context *ctx) {
    require_mumps();
    linear_system s = diffusion_system((diffusion){{6, 20000, 1}, .peclet = 1});
    struct rlimit usual;
    EXPECT(getrlimit(RLIMIT_STACK, &usual) == 0);
    EXPECT(setrlimit(RLIMIT_STACK, &(struct rlimit){2 << 20, usual.rlim_max}) == 0);
    problem p = open_problem(ctx, s, USUAL_MATRIX, direct_options());
    EXPECT(setrlimit(RLIMIT_STACK, &usual) == 0);
    solve_within(&p, 2);
    close_problem(&p);
}

static void auto_starts_with_it_on_a_small_hard_matrix(weft_context *ctx) {
    dice d = {3};
    linear_system s = diffusion_system((diffusion){{8, 8, 1}, .type = WEFT_F64});
    shuffle_equations(&s, &d);
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    EXPECT(solver_info_of(p.solver).precond == WEFT_PRECOND_DIRECT);
    solve_within(&p, 1);
    close_problem(&p);
}

/* Jacobi would take 3,000 iterations on the first, and the second is indefinite. */
static void auto_turns_to_it_early(weft_context *ctx) {
    const diffusion models[] = {{{3000, 1, 1}, .noise = 1}, {{120, 100, 1}, .shift = -0.3}};
    for (int i = 0; i < LENGTH(models); i++) {
        diffusion model = models[i];
        problem p = open_problem(ctx, diffusion_system(model), USUAL_MATRIX, USUAL_SOLVER);
        EXPECT(solver_info_of(p.solver).precond != WEFT_PRECOND_DIRECT);
        solve_within(&p, 1500);
        EXPECT(solver_info_of(p.solver).precond == WEFT_PRECOND_DIRECT);
        model.noise += 0.01;
        set_problem_values(&p, diffusion_system(model));
        solve_within(&p, 2);
        expect_words(description_of(&p), "by the analysis of earlier values");
        close_problem(&p);
    }
}

/* A directed graph in which most vertices have no edge out. Its factors would be nearly dense. */
static void a_large_matrix_with_many_empty_rows_is_not_factorised(weft_context *ctx) {
    require_mumps();
    dice d = {7};
    sample graph = {6000, 6000, .type = WEFT_F64, .entries = scratch(20000, sizeof(entry))};
    for (int64_t row = 0; row < 2000; row++)
        for (int64_t band = 0; band < 10; band++)
            graph.entries[graph.count++] = (entry){3 * row, 600 * band + roll(&d, 600), 1};
    graph.distinct = graph.count;
    linear_system s = system_of(graph, WEFT_F64, &d);
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    solution got = check_solve(ctx, &s, p.solver, p.b, NULL, USUAL_LIMITS);
    EXPECT(got.result.reason == WEFT_REASON_SINGULAR && got.result.row == 1);
    EXPECT(solver_info_of(p.solver).precond != WEFT_PRECOND_DIRECT);
    close_problem(&p);
}

/* The solver's vectors fit in the host's memory, and the factors do not. With room, auto would
 * start with them, since the matrix is small and unsymmetric. */
static void factors_that_do_not_fit_are_refused(weft_context *ctx) {
    require_mumps();
    linear_system s = diffusion_system((diffusion){{20, 20, 20}, .peclet = 1});
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver_options options = direct_options();
    weft_solver *solver;
    pretend_host_memory(6e6);
    EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_MEMORY,
                 "the factorisation needs");
    weft_matrix_destroy(&matrix);
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    solve_within(&p, 5000);
    EXPECT(solver_info_of(p.solver).precond != WEFT_PRECOND_DIRECT);
    expect_words(solver_info_of(p.solver).why, "the factorisation needs");
    pretend_host_memory(0);
    close_problem(&p);
}

static void a_singular_matrix_is_named_with_a_row(weft_context *ctx) {
    linear_system s = dense_system(4, (double[]){2, 0, 0, 1, 0, 1, 2, 0, 0, 3, 6, 0, 1, 0, 0, 5});
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    solution got = check_solve(ctx, &s, p.solver, (double[]){1, 1, 1, 1}, NULL, USUAL_LIMITS);
    EXPECT(got.result.reason == WEFT_REASON_SINGULAR);
    EXPECT(got.result.row == 1 || got.result.row == 2);
    EXPECT_ERROR(got.status, WEFT_ERR_NOT_CONVERGED, "depends on other rows");
    EXPECT(fabs(got.x[1]) + fabs(got.x[2]) < 10);
    EXPECT_OK(check_solve(ctx, &s, p.solver, (double[]){1, 1, 3, 1}, NULL, USUAL_LIMITS).status);
    close_problem(&p);
    s = dense_system(3, (double[]){1, 2, 3, 0, 0, 0, 4, 1, 1});
    p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    got = check_solve(ctx, &s, p.solver, p.b, NULL, USUAL_LIMITS);
    EXPECT_ERROR(got.status, WEFT_ERR_NOT_CONVERGED, "row 2, counted from 1, has no nonzero");
    close_problem(&p);
}

/* A permutation's entries make it regular but for chance, and the rest is noise of any size. */
static void random_matrices_are_solved_by_default(weft_context *ctx) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        dice d = {seed};
        int64_t rows = 1 + roll(&d, 150);
        linear_system s = make_system(rows, seed % 3 ? WEFT_F64 : WEFT_C128, false, &d);
        describe_case("seed %d", (int)seed);
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
            e->value = roll_real(&d) * (seed % 2 ? pow(10, (double)(e->row % 7)) : 1);
        shuffle_equations(&s, &d);
        problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
        EXPECT(residual_of(&s, p.b, solve_within(&p, 1000).x) <= 1e-8);
        close_problem(&p);
        release_scratch(ctx);
    }
}

static sample random_band(int64_t rows, int64_t half_width, bool has_diagonal, dice *d) {
    sample band = {rows, rows, .type = WEFT_F64,
                   .entries = scratch(rows * (2 * half_width + 1), sizeof(entry))};
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = weft_max(0, row - half_width); col < rows && col <= row + half_width;
             col++)
            if (col != row || has_diagonal)
                band.entries[band.count++] = (entry){row, col, roll_real(d)};
    band.distinct = band.count;
    return band;
}

/* They are eliminated by blocks of 8 rows, which the rows seldom fill and the pivots must cross. */
static void narrow_bands_are_solved_at_once(weft_context *ctx) {
    require_mumps();
    for (uint64_t seed = 0; seed < 12; seed++) {
        dice d = {seed};
        describe_case("seed %d", (int)seed);
        sample band = random_band(100 + roll(&d, 200), 3 + roll(&d, 2), seed % 2, &d);
        linear_system s = system_of(band, WEFT_F64, &d);
        problem p = open_problem(ctx, s, USUAL_MATRIX, direct_options());
        EXPECT(residual_of(&s, p.b, solve_within(&p, 2).x) <= 1e-8);
        close_problem(&p);
        release_scratch(ctx);
    }
}

SUITE(direct) = {TEST(it_solves_any_type_at_once),
                 TEST(a_small_unsymmetric_row_gets_lu),
                 TEST(new_values_keep_the_analysis),
                 TEST(a_large_matrix_is_factorised_on_all_ranks),
                 TEST(a_long_thin_mesh_does_not_overflow_the_stack),
                 TEST(auto_starts_with_it_on_a_small_hard_matrix),
                 TEST(auto_turns_to_it_early),
                 TEST(factors_that_do_not_fit_are_refused),
                 TEST(a_singular_matrix_is_named_with_a_row),
                 TEST(a_large_matrix_with_many_empty_rows_is_not_factorised),
                 TEST(random_matrices_are_solved_by_default),
                 TEST(narrow_bands_are_solved_at_once),
                 {0}};
