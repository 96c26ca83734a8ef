/* A solve is right, or says that it is not: badly scaled rows, rounding, and singular systems. All
 * are judged by the error of x. */
#include "support/systems.h"

#include <math.h>

typedef struct problem {
    linear_system system;
    double *b, *x;
} problem;

/* The 5-point Laplacian on a grid of nx by ny, singular if its boundary is free. */
static problem laplacian(int nx, int ny, weft_type type, bool is_free) {
    int rows = nx * ny;
    sample s = {rows, rows, .type = type, .entries = scratch(5 * (int64_t)rows, sizeof(entry))};
    problem p = {.b = scratch(rows, sizeof(double)), .x = scratch(rows, sizeof(double))};
    for (int row = 0; row < rows; row++) {
        const int steps[] = {row % nx > 0 ? -1 : 0, row % nx < nx - 1 ? 1 : 0, row >= nx ? -nx : 0,
                             row < rows - nx ? nx : 0};
        int neighbours = 0;
        for (int k = 0; k < 4; k++)
            if (steps[k] && ++neighbours)
                s.entries[s.count++] = (entry){row, row + steps[k], -1};
        s.entries[s.count++] = (entry){row, row, is_free ? neighbours : ny > 1 ? 4 : 2};
        p.x[row] = (float)(1.5 + 0.5 * sin(0.3 * row));
    }
    p.system = (linear_system){s, NULL, type};
    return p;
}

static double rounded(const problem *p, double value) {
    return p->system.type == WEFT_F32 ? (float)value : value;
}

static void make_side_from_x(const problem *p) {
    const sample *s = &p->system.real;
    for (entry *e = s->entries; e < s->entries + s->count; e++) {
        e->value = rounded(p, e->value);
        p->b[e->row] += e->value * p->x[e->column];
    }
    for (int64_t row = 0; row < s->rows; row++)
        p->b[row] = rounded(p, p->b[row]);
}

static double error_of(const problem *p, const double *x) {
    double error = 0, size = 0;
    for (int64_t row = 0; row < p->system.real.rows; row++) {
        error = fmax(error, fabs(x[row] - p->x[row]));
        size = fmax(size, fabs(p->x[row]));
    }
    return error / size;
}

static solution solve(weft_context *ctx, const problem *p, weft_solver_method method,
                      weft_precond precond, weft_solve_options limits) {
    weft_matrix *matrix = plan_system(ctx, &p->system, USUAL_MATRIX);
    weft_solver *solver = solver_of(matrix, method, precond);
    solution got = check_solve(ctx, &p->system, solver, p->b, NULL, limits);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    return got;
}

static problem with_penalties(weft_type type, double penalty) {
    problem p = laplacian(8, 8, type, true);
    for (entry *e = p.system.real.entries; e < p.system.real.entries + p.system.real.count; e++)
        e->value += e->row == e->column && (e->row < 8 || e->row >= 56) ? penalty : 0;
    make_side_from_x(&p);
    return p;
}

static void penalty_rows_do_not_hide_the_rest(weft_context *ctx) {
    const double penalties[] = {1e9, 1e15, 1e30};
    for (int i = 0; i < 2 * LENGTH(penalties); i++) {
        problem p = with_penalties(i % 2 ? WEFT_F32 : WEFT_F64, penalties[i / 2]);
        for (weft_solver_method method = WEFT_SOLVER_CG; method <= WEFT_SOLVER_GMRES; method++) {
            describe_case("%s, case %d", weft_solver_method_name(method), i);
            solution got = solve(ctx, &p, method, WEFT_PRECOND_AUTO, USUAL_LIMITS);
            EXPECT(got.status == WEFT_OK && error_of(&p, got.x) < (i % 2 ? 3e-4 : 3e-7));
        }
        weft_solve_options limits = USUAL_LIMITS;
        limits.max_iterations = 2;
        solution got = solve(ctx, &p, WEFT_SOLVER_CG, WEFT_PRECOND_AUTO, limits);
        EXPECT(got.status == WEFT_ERR_NOT_CONVERGED && got.result.scaled_residual > 0.01);
    }
}

static void rows_in_any_units_are_solved(weft_context *ctx) {
    dice d = {1};
    for (int decades = 2; decades <= 12; decades += 5) {
        problem p = laplacian(9, 9, WEFT_F64, false);
        double unit = 1;
        for (entry *e = p.system.real.entries; e < p.system.real.entries + p.system.real.count;
             e++) {
            e->value *= unit;
            unit = e->row == e->column ? pow(10, decades * roll_real(&d)) : unit;
        }
        make_side_from_x(&p);
        for (weft_solver_method method = WEFT_SOLVER_AUTO; method <= WEFT_SOLVER_GMRES;
             method += 4) {
            describe_case("%s, %d decades", weft_solver_method_name(method), decades);
            solution got = solve(ctx, &p, method, WEFT_PRECOND_AUTO, USUAL_LIMITS);
            EXPECT(got.status == WEFT_OK && error_of(&p, got.x) < 1e-6);
        }
    }
}

static int multiply(const void *x, void *y, void *stream, void *matrix) {
    (void)stream;
    return (int)weft_matrix_multiply(matrix, 1, x, 0, y);
}

static void an_operator_without_a_diagonal_is_probed_for_its_scales(weft_context *ctx) {
    problem p = with_penalties(WEFT_F64, 1e10);
    weft_matrix *matrix = plan_system(ctx, &p.system, USUAL_MATRIX);
    weft_linear_operator op = {sizeof op, info_of(matrix).local_rows, multiply, matrix,
                               .is_symmetric = 1};
    weft_solver *solver;
    EXPECT_OK(weft_solver_create_for_operator(ctx, &op, NULL, &solver));
    solution got = check_solve(ctx, &p.system, solver, p.b, NULL, USUAL_LIMITS);
    EXPECT(got.status == WEFT_OK && error_of(&p, got.x) < 1e-6);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
}

static problem loaded_rod(int points, weft_type type) {
    problem p = laplacian(points, 1, type, false);
    for (int i = 0; i < points; i++) {
        p.b[i] = rounded(&p, 0.1);
        p.x[i] = p.b[i] * (i + 1) * (points - i) / 2;
    }
    return p;
}

static void only_the_default_tolerance_accepts_rounding(weft_context *ctx) {
    problem p = loaded_rod(100, WEFT_F32);
    for (weft_solver_method method = WEFT_SOLVER_CG; method <= WEFT_SOLVER_BICGSTAB; method++) {
        describe_case("%s", weft_solver_method_name(method));
        weft_solve_options limits = USUAL_LIMITS;
        solution got = solve(ctx, &p, method, WEFT_PRECOND_AUTO, limits);
        EXPECT(got.status == WEFT_OK && error_of(&p, got.x) < 1e-5 && got.result.tolerance > 1e-5);
        limits.rtol = 1e-5;
        got = solve(ctx, &p, method, WEFT_PRECOND_AUTO, limits);
        EXPECT(got.status == WEFT_ERR_NOT_CONVERGED && error_of(&p, got.x) < 1e-4);
    }
}

static void estimating_the_error_keeps_to_the_limit(weft_context *ctx) {
    problem p = loaded_rod(60, WEFT_F32);
    weft_solve_options limits = USUAL_LIMITS;
    int64_t needed = solve(ctx, &p, WEFT_SOLVER_CG, WEFT_PRECOND_AUTO, limits).result.iterations;
    for (limits.max_iterations = needed - 8; limits.max_iterations <= needed;
         limits.max_iterations++) {
        solution got = solve(ctx, &p, WEFT_SOLVER_CG, WEFT_PRECOND_AUTO, limits);
        EXPECT(got.result.iterations == limits.max_iterations);
    }
}

/* Every other unknown and equation changes its sign, so that the solver cannot find the constant.
 */
static void hide_null_vector(problem *p) {
    for (entry *e = p->system.real.entries; e < p->system.real.entries + p->system.real.count; e++)
        e->value *= (e->row + e->column) % 2 ? -1 : 1;
    for (int64_t row = 1; row < p->system.real.rows; row += 2) {
        p->b[row] = -p->b[row];
        p->x[row] = -p->x[row];
    }
}

/* The least residual is `excess`, and x may be off by a constant. */
static void a_system_without_a_solution_leaves_a_bounded_x(weft_context *ctx) {
    const double excesses[] = {5e-8, 1e-4, 1e-4};
    for (int i = 0; i < LENGTH(excesses); i++) {
        problem p = laplacian(7, 7, i == 2 ? WEFT_F32 : WEFT_F64, true);
        double squares = 0;
        make_side_from_x(&p);
        for (int row = 0; row < 49; row++)
            squares += p.b[row] * p.b[row];
        for (int row = 0; row < 49; row++)
            p.b[row] = rounded(&p, p.b[row] + excesses[i] * sqrt(squares / 49));
        hide_null_vector(&p);
        for (weft_solver_method method = WEFT_SOLVER_AUTO; method <= WEFT_SOLVER_GMRES; method++) {
            for (weft_precond precond = WEFT_PRECOND_NONE; precond <= WEFT_PRECOND_JACOBI;
                 precond++) {
                describe_case("%s with %s, case %d", weft_solver_method_name(method),
                              weft_precond_name(precond), i);
                solution got = solve(ctx, &p, method, precond, USUAL_LIMITS);
                EXPECT(got.status == WEFT_ERR_NOT_CONVERGED);
                EXPECT(got.result.residual < 300 * excesses[i] && error_of(&p, got.x) < 100);
            }
        }
    }
}

static void pipelined_cg_does_not_trade_a_slight_gain_for_a_huge_x(weft_context *ctx) {
    for (int seed = 0; seed < (ctx->ranks > 1 ? 2 : 12); seed++) {
        problem p = laplacian(50, 1, WEFT_F64, true);
        dice d = {(uint64_t)seed};
        for (int row = 0; row < 50; row++)
            p.b[row] = 1 + cos(row * M_PI / 50) + 0.1 * roll_real(&d);
        hide_null_vector(&p);
        describe_case("seed %d", seed);
        solution got = solve(ctx, &p, WEFT_SOLVER_PIPECG, WEFT_PRECOND_NONE, USUAL_LIMITS);
        EXPECT(got.status == WEFT_ERR_NOT_CONVERGED && error_of(&p, got.x) < 1e6);
    }
}

/* A rod of soft and stiff layers, exact in f32. The flux gives x in closed form. */
static problem layered_rod(int points, int layer, double stiff, int wave) {
    problem p = laplacian(points, 1, WEFT_F32, false);
    double *stiffness = scratch(points + 1, sizeof(double)), load = 0, drop = 0, compliance = 0;
    for (int link = 0; link <= points; link++) {
        stiffness[link] = link / layer % 2 ? stiff : 1;
        drop += load / stiffness[link];
        compliance += 1 / stiffness[link];
        if (link < points)
            load += p.b[link] = rounded(&p, sin(wave * link));
    }
    for (entry *e = p.system.real.entries; e < p.system.real.entries + p.system.real.count; e++)
        e->value = e->row == e->column ? stiffness[e->row] + stiffness[e->row + 1]
                                       : -stiffness[e->row > e->column ? e->row : e->column];
    double flux = drop / compliance, x = 0;
    for (int i = 0; i < points; flux -= p.b[i++])
        p.x[i] = x += flux / stiffness[i];
    return p;
}

static void rounding_is_not_accepted_where_it_decides_x(weft_context *ctx) {
    int successes = 0;
    for (int i = 0; i < (ctx->ranks > 1 ? 4 : 12); i++) {
        problem p = layered_rod(50 + i % 2 * 14, 19 + i % 5, i < 2 ? 10 : i % 3 ? 1e5 : 1e6, 3);
        describe_case("case %d", i);
        solution got = solve(ctx, &p, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, USUAL_LIMITS);
        EXPECT(got.status != WEFT_OK || error_of(&p, got.x) < 0.02);
        successes += got.status == WEFT_OK;
    }
    EXPECT(successes >= 2);
}

/* The row-scaled residual of the right x is then far above the tolerance. */
static void unknowns_in_any_units_are_solved(weft_context *ctx) {
    for (int seed = 0; seed < 6; seed++) {
        problem p = laplacian(120, 1, WEFT_F64, false);
        double *units = scratch(120, sizeof(double));
        dice d = {(uint64_t)seed};
        for (int i = 0; i < 120; i++) {
            units[i] = i == 60 ? 1e9 : pow(10, 9 * roll_real(&d));
            p.b[i] = i == 60;
            p.x[i] = (i <= 60 ? (i + 1) * 60 : 61 * (120 - i)) / 121.0 / units[i];
        }
        for (entry *e = p.system.real.entries; e < p.system.real.entries + p.system.real.count; e++)
            e->value *= units[e->column];
        describe_case("seed %d", seed);
        solution got = solve(ctx, &p, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_ILU, USUAL_LIMITS);
        EXPECT(ctx->ranks > 1 || got.status == WEFT_OK);
        EXPECT(got.status != WEFT_OK || error_of(&p, got.x) < 1e-5);
    }
}

static int note_least(int64_t iteration, double residual, void *least) {
    (void)iteration;
    *(double *)least = fmin(*(double *)least, residual);
    return 0;
}

static void a_limit_leaves_the_least_residual(weft_context *ctx) {
    problem p = laplacian(60, 1, WEFT_F64, false);
    for (entry *e = p.system.real.entries; e < p.system.real.entries + p.system.real.count; e++)
        e->value = e->row == e->column ? 1.2 : e->value;
    make_side_from_x(&p);
    weft_solve_options limits = USUAL_LIMITS;
    for (limits.max_iterations = 5; limits.max_iterations < 40; limits.max_iterations += 4) {
        double least = INFINITY;
        describe_case("%d iterations", (int)limits.max_iterations);
        limits.monitor = note_least;
        limits.monitor_user = &least;
        solution got = solve(ctx, &p, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_NONE, limits);
        EXPECT(got.result.iterations == limits.max_iterations &&
               got.result.residual < 1.25 * least);
    }
}

static int count_huge(int64_t iteration, double residual, void *count) {
    (void)iteration;
    *(int *)count += residual > 1e8;
    return 0;
}

/* Olmstead's model of convection, on which BiCGStab's residual climbs for hundreds of iterations.
 */
static void a_diverging_choice_gives_way_to_the_next(weft_context *ctx) {
    problem p = laplacian(1000, 1, WEFT_F64, false);
    sample *s = &p.system.real;
    s->count = 0;
    for (int row = 0; row < 1000; row += 2) {
        for (int column = row ? row - 2 : 0; column <= row + 2 && column < 1000; column += 2) {
            s->entries[s->count++] = (entry){row, column, column == row ? -5081.64368 : 2543.17184};
            s->entries[s->count++] =
                (entry){row, column + 1, column == row ? -45777.0931 : 22888.5466};
        }
        s->entries[s->count++] = (entry){row + 1, row, 0.5};
        s->entries[s->count++] = (entry){row + 1, row + 1, -0.5};
    }
    make_side_from_x(&p);
    int huge = 0;
    weft_solve_options limits = USUAL_LIMITS;
    limits.monitor = count_huge;
    limits.monitor_user = &huge;
    limits.max_iterations = ctx->ranks > 1 ? 300 : WEFT_AUTO;
    solution got = solve(ctx, &p, WEFT_SOLVER_AUTO, WEFT_PRECOND_ILU, limits);
    EXPECT(huge <= 1 && (ctx->ranks > 1 || got.status == WEFT_OK));
}

static int count_and_interrupt(void *asked) {
    return ++*(int *)asked;
}

/* A wait for another rank would be interrupted too, so only one rank is sure to reach the search.
 */
static void an_interrupt_ends_the_search_for_the_best_iterate(weft_context *ctx) {
    if (ctx->ranks > 1)
        return;
    problem p = laplacian(7, 7, WEFT_F64, true);
    make_side_from_x(&p);
    p.b[0] += 1e-3;
    hide_null_vector(&p);
    solution whole = solve(ctx, &p, WEFT_SOLVER_CG, WEFT_PRECOND_NONE, USUAL_LIMITS);
    int asked = 0;
    EXPECT_OK(weft_context_set_interrupt(ctx, count_and_interrupt, &asked));
    solution cut = solve(ctx, &p, WEFT_SOLVER_CG, WEFT_PRECOND_NONE, USUAL_LIMITS);
    EXPECT_OK(weft_context_set_interrupt(ctx, NULL, NULL));
    EXPECT(whole.status == WEFT_ERR_NOT_CONVERGED && whole.result.reason != WEFT_REASON_STOPPED);
    EXPECT(asked == 1 && cut.result.reason == WEFT_REASON_STOPPED);
    EXPECT(cut.result.iterations == whole.result.iterations && cut.result.residual <= 1);
}

/* Its residual stays above that of x = 0 until near the end. */
static void a_limit_does_not_undo_the_work_of_cg(weft_context *ctx) {
    problem p = loaded_rod(100, WEFT_F64);
    weft_solve_options limits = USUAL_LIMITS;
    limits.max_iterations = 30;
    solution got = solve(ctx, &p, WEFT_SOLVER_CG, WEFT_PRECOND_AUTO, limits);
    EXPECT(got.result.residual > 1 && error_of(&p, got.x) < 0.2);
}

SUITE(solve_accuracy) = {TEST(penalty_rows_do_not_hide_the_rest),
                         TEST(rows_in_any_units_are_solved),
                         TEST(an_operator_without_a_diagonal_is_probed_for_its_scales),
                         TEST(only_the_default_tolerance_accepts_rounding),
                         TEST(estimating_the_error_keeps_to_the_limit),
                         TEST(a_system_without_a_solution_leaves_a_bounded_x),
                         TEST(pipelined_cg_does_not_trade_a_slight_gain_for_a_huge_x),
                         TEST(rounding_is_not_accepted_where_it_decides_x),
                         TEST(unknowns_in_any_units_are_solved),
                         TEST(a_limit_leaves_the_least_residual),
                         TEST(a_diverging_choice_gives_way_to_the_next),
                         TEST(an_interrupt_ends_the_search_for_the_best_iterate),
                         TEST(a_limit_does_not_undo_the_work_of_cg),
                         {0}};
