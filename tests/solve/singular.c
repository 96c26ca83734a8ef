/* Singular systems. x is the least-squares solution of least norm if A'(b - A x) = 0 and x has no
 * part in the null space, so those two are the reference. */
#include "support/multigrid.h"

#include "comm/scotch.h"
#include "solve/singular/search.h"
#include "solve/solver.h"

#include <math.h>

static double norm_of(const double *v, int64_t count) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += v[i] * v[i];
    return sqrt(squares);
}

static double *product_of(const sample *a, const double *x, bool is_transposed) {
    double *y = scratch(a->rows, sizeof *y);
    for (const entry *e = a->entries; e < a->entries + a->count; e++)
        y[is_transposed ? e->column : e->row] += e->value * x[is_transposed ? e->row : e->column];
    return y;
}

static solution expect_least_squares(const problem *p) {
    solution got = check_solve(p->ctx, &p->system, p->solver, p->b, NULL, USUAL_LIMITS);
    EXPECT_ERROR(got.status, WEFT_ERR_NOT_CONVERGED, "outside its range");
    EXPECT(got.result.reason == WEFT_REASON_INCONSISTENT);
    sample a = real_form(&p->system);
    double *r = product_of(&a, got.x, false);
    for (int64_t i = 0; i < a.rows; i++)
        r[i] = p->b[i] - r[i];
    EXPECT(norm_of(product_of(&a, r, true), a.rows) <=
           (a.type == WEFT_F32 ? 1e-4 : 1e-7) * norm_of(product_of(&a, p->b, true), a.rows));
    return got;
}

static void expect_orthogonal(const double *x, const double *v, int64_t count, double share) {
    double dot = 0;
    for (int64_t i = 0; i < count; i++)
        dot += x[i] * v[i];
    EXPECT(fabs(dot) <= share * norm_of(x, count) * norm_of(v, count));
}

static void expect_no_constants(diffusion model, const int64_t *numbers, const double *x,
                                int64_t rows) {
    for (int part = 0; part < model.insulated; part++) {
        double *constant = scratch(rows, sizeof *constant);
        for (int64_t row = 0; row < rows; row++)
            constant[numbers ? numbers[row] : row] = insulated_part_of(model, row) == part;
        expect_orthogonal(x, constant, rows, model.type == WEFT_F32 ? 1e-6 : 1e-13);
    }
}

static void each_floating_component_loses_its_mean(weft_context *ctx) {
    const weft_precond preconds[] = {WEFT_PRECOND_AUTO, WEFT_PRECOND_AMG, WEFT_PRECOND_JACOBI,
                                     WEFT_PRECOND_NONE};
    for (int i = 0; i < LENGTH(preconds); i++) {
        diffusion model = {{24, 12, 1}, i == 3 ? WEFT_F32 : WEFT_F64, .insulated = 1 + i % 3};
        linear_system s = diffusion_system(model);
        int64_t *numbers = i % 2 ? shuffle_nodes(&s, 1, &(dice){1}) : NULL;
        describe_case("case %d", i);
        problem p = open_problem(ctx, s, USUAL_MATRIX, options_with(WEFT_SOLVER_AUTO, preconds[i]));
        expect_no_constants(model, numbers, expect_least_squares(&p).x, s.real.rows);
        p.b = product_of(&s.real, p.b, false);
        for (int64_t row = 0; model.type == WEFT_F32 && row < s.real.rows; row++)
            p.b[row] = (float)p.b[row];
        expect_no_constants(model, numbers, solve_within(&p, 300).x, s.real.rows);
        close_problem(&p);
    }
}

/* x is so large beside b that f32 cannot meet the tolerance, and the solve ends by refinement. */
static void a_smooth_solution_in_f32_is_right_to_rounding(weft_context *ctx) {
    enum {
        SIDE = 160
    };
    linear_system s = diffusion_system((diffusion){{SIDE, SIDE, 1}, WEFT_F32, .insulated = 1});
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    double eigenvalue = 2 - 2 * cos(M_PI / SIDE);
    for (int row = 0; row < SIDE * SIDE; row++)
        p.b[row] = (float)cos(M_PI * (row % SIDE + 0.5) / SIDE);
    solution got = check_solve(ctx, &s, p.solver, p.b, NULL, USUAL_LIMITS);
    EXPECT_OK(got.status);
    for (int row = 0; row < SIDE * SIDE; row++)
        EXPECT(fabs(eigenvalue * got.x[row] - p.b[row]) < 1e-3);
    close_problem(&p);
}

/* Pairs of nodes, of which every third is held and every fifth has come apart. */
static void only_some_of_many_components_may_float(weft_context *ctx) {
    enum {
        PAIRS = 500
    };
    entry *edges = scratch(PAIRS, sizeof *edges);
    for (int64_t i = 0; i < PAIRS; i++)
        edges[i] = (entry){i, PAIRS + i, i % 5 ? 1 + (double)i : 0};
    linear_system s = laplacian_of(INT64_C(2) * PAIRS, edges, PAIRS, 0);
    for (int64_t i = 0; i < PAIRS; i += 3)
        s.real.entries[i].value += 1;
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    const double *x = expect_least_squares(&p).x;
    for (int64_t i = 0; i < PAIRS; i++)
        EXPECT(i % 5 == 0 ? x[PAIRS + i] == 0 : i % 3 == 0 || fabs(x[i] + x[PAIRS + i]) < 1e-12);
    close_problem(&p);
}

static void an_unsymmetric_matrix_has_another_left_null_vector(weft_context *ctx) {
    diffusion model = {{12, 10, 1}, .insulated = 2};
    for (int scales_rows = 0; scales_rows < 2; scales_rows++) {
        linear_system s = diffusion_system(model);
        double *null = scratch(s.real.rows, sizeof *null);
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++) {
            double factor = (double)(1 + (scales_rows ? e->row : e->column) % 4);
            e->value *= factor;
            null[e->column] =
                (insulated_part_of(model, e->column) == 0) / (scales_rows ? 1 : factor);
        }
        problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
        expect_orthogonal(expect_least_squares(&p).x, null, s.real.rows, 1e-9);
        close_problem(&p);
    }
}

static void a_complex_matrix_loses_a_complex_mean(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){{9, 7, 1}, .insulated = 1});
    double sums[2] = {0};
    s.type = WEFT_C128;
    s.imaginary = scratch(s.real.count, sizeof(double));
    for (int64_t i = 0; i < s.real.count; i++)
        s.imaginary[i] = s.real.entries[i].value * (double)(s.real.entries[i].row % 3);
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    const double *x = expect_least_squares(&p).x;
    for (int64_t i = 0; i < 2 * s.real.rows; i++)
        sums[i % 2] += x[i];
    EXPECT(hypot(sums[0], sums[1]) < 1e-10);
    close_problem(&p);
}

/* An enclosed flow fixes its pressure only up to a constant. The second vector repeats the first.
 */
static void the_caller_may_give_the_null_space(weft_context *ctx) {
    linear_system s = stokes_system((stokes){.side = 10});
    int64_t rows = s.real.rows, first = first_row_of(ctx, rows, ctx->rank);
    int64_t own = first_row_of(ctx, rows, ctx->rank + 1) - first;
    double *pressure = scratch(rows, sizeof *pressure), *given = scratch(2 * own, sizeof *given);
    for (int64_t row = rows - 100; row < rows; row++)
        pressure[row] = 1e-200;
    for (int64_t i = 0; i < 2 * own; i++)
        given[i] = pressure[first + i % own];
    for (int64_t row = 0; row < rows; row++)
        pressure[row] *= 1e200;
    weft_solver_options options = options_with(WEFT_SOLVER_AUTO, WEFT_PRECOND_SCHUR);
    options.null_space = given;
    options.null_space_count = 2;
    problem p = open_problem(ctx, s, USUAL_MATRIX, options);
    expect_orthogonal(expect_least_squares(&p).x, pressure, rows, 1e-13);
    expect_words(solver_info_of(p.solver).description, "null space of dimension 1");
    close_problem(&p);
    if (ctx->rank == 0)
        given[own]++;
    p = open_problem(ctx, s, USUAL_MATRIX, options);
    EXPECT_ERROR(weft_solve(p.solver, p.b + first, given, NULL, NULL), WEFT_ERR_ARGUMENT,
                 "null vector 1, counted from 0, is none");
    close_problem(&p);
}

/* The solver moves its rows only once its solves have cost as much as that does. */
static void the_null_space_follows_a_late_partition(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){{90, 70, 1}, .insulated = 1});
    double *null = scratch(s.real.rows, sizeof *null);
    shuffle_nodes(&s, 1, &(dice){2});
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++) {
        null[e->row] = 1.0 / (1 << e->row % 3);
        e->value *= 1 << (e->row % 3 + e->column % 3);
    }
    weft_solver_options options = multigrid_under(WEFT_SOLVER_CG);
    options.null_space = options.near_null = null + first_row_of(ctx, s.real.rows, ctx->rank);
    options.null_space_count = options.near_null_count = 1;
    problem p = open_problem(ctx, s, USUAL_MATRIX, options);
    for (int is_late = 0; is_late < 2; is_late++) {
        solution got = expect_least_squares(&p);
        expect_orthogonal(got.x, null, s.real.rows, 1e-13);
        EXPECT(got.result.iterations <= JUMP_ITERATIONS);
        bool moves = is_late && ctx->ranks > 1 && weft_scotch_require(ctx) == WEFT_OK;
        if (moves)
            expect_words(solver_info_of(p.solver).description, "redistributed");
        EXPECT(moves == (p.solver->ordering.partition != NULL));
        p.solver->products = INT32_MAX;
    }
    close_problem(&p);
}

static void a_small_shift_is_no_null_space(weft_context *ctx) {
    diffusion model = {{8, 8, 1}, .insulated = 1, .shift = 1e-5};
    solve_once(ctx, diffusion_system(model), USUAL_SOLVER, 200);
}

static void b_may_lie_wholly_in_the_null_space(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){{7, 5, 1}, .insulated = 1});
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    for (int64_t row = 0; row < s.real.rows; row++)
        p.b[row] = 0.1;
    solution got = check_solve(ctx, &s, p.solver, p.b, NULL, USUAL_LIMITS);
    EXPECT(got.result.reason == WEFT_REASON_INCONSISTENT && norm_of(got.x, s.real.rows) < 1e-14);
    close_problem(&p);
}

/* Rows that sum to zero call for a solve with the transpose, which the caller's limit bounds too.
 */
static void the_search_keeps_to_the_callers_choices(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){{12, 12, 1}, .insulated = 1});
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
        e->value *= 1 + (double)(e->row % 7);
    weft_solver_options options = USUAL_SOLVER;
    options.precond = WEFT_PRECOND_ILU;
    problem p = open_problem(ctx, s, USUAL_MATRIX, options);
    EXPECT_OK(weft_search_null_space(p.solver, WEFT_SEARCH_ROWS, 5));
    EXPECT(p.solver->null_space.right.count == 1 && p.solver->null_space.left.count == 0);
    expect_least_squares(&p);
    close_problem(&p);
}

SUITE(singular) = {TEST(each_floating_component_loses_its_mean),
                   TEST(a_smooth_solution_in_f32_is_right_to_rounding),
                   TEST(only_some_of_many_components_may_float),
                   TEST(an_unsymmetric_matrix_has_another_left_null_vector),
                   TEST(a_complex_matrix_loses_a_complex_mean),
                   TEST(the_caller_may_give_the_null_space),
                   TEST(the_null_space_follows_a_late_partition),
                   TEST(the_search_keeps_to_the_callers_choices),
                   TEST(a_small_shift_is_no_null_space),
                   TEST(b_may_lie_wholly_in_the_null_space),
                   {0}};
