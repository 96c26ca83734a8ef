/* Multigrid on scalar problems: its iterations, its size, and the matrices that need special care.
 */
#include "support/multigrid.h"

#include <math.h>

#define UNDER_CG multigrid_under(WEFT_SOLVER_CG)
#define UNDER_BICGSTAB multigrid_under(WEFT_SOLVER_BICGSTAB)

enum {
    SIDE = 70
};

static const diffusion square = {.sides = {SIDE, SIDE, 1}};

static void iterations_stay_flat(weft_context *ctx) {
    const diffusion pairs[][2] = {{{.sides = {40, 40, 1}}, {.sides = {230, 210, 1}}},
                                  {{.sides = {12, 12, 12}}, {.sides = {33, 31, 32}}}};
    for (int i = 0; i < LENGTH(pairs); i++) {
        describe_case("%d dimensions", 2 + i);
        int64_t few =
            solve_once(ctx, diffusion_system(pairs[i][0]), UNDER_CG, LAPLACIAN_ITERATIONS);
        solve_once(ctx, diffusion_system(pairs[i][1]), UNDER_CG,
                   weft_min(few + 7, LAPLACIAN_ITERATIONS));
    }
}

static void the_order_of_the_rows_does_not_matter(weft_context *ctx) {
    for (int keeps_order = 0; keeps_order < 2; keeps_order++) {
        linear_system s = diffusion_system((diffusion){.sides = {22, 23, 24}});
        weft_matrix_options layout = USUAL_MATRIX;
        layout.keep_order = keeps_order;
        shuffle_nodes(&s, 1, &(dice){1});
        problem p = open_problem(ctx, s, layout, UNDER_CG);
        solve_within(&p, LAPLACIAN_ITERATIONS);
        close_problem(&p);
    }
}

static void every_method_takes_it_in_both_precisions(weft_context *ctx) {
    for (int trial = 0; trial < 8; trial++) {
        diffusion model = square;
        model.type = trial / 4 ? WEFT_F32 : WEFT_F64;
        describe_case("trial %d", trial);
        solve_once(ctx, diffusion_system(model), multigrid_under(WEFT_SOLVER_CG + trial % 4),
                   LAPLACIAN_ITERATIONS);
    }
}

static void the_sign_and_the_unit_do_not_matter(weft_context *ctx) {
    const double factors[] = {-1, 1e-60, -1e60};
    for (int i = 0; i < LENGTH(factors); i++) {
        linear_system s = diffusion_system(square);
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
            e->value *= factors[i];
        describe_case("times %g", factors[i]);
        solve_once(ctx, s, multigrid_under(WEFT_SOLVER_AUTO), LAPLACIAN_ITERATIONS);
    }
}

/* The cycle works in f32, whose range b exceeds. */
static void the_size_of_b_does_not_matter(weft_context *ctx) {
    for (int trial = 0; trial < 4; trial++) {
        problem p = open_problem(ctx, diffusion_system((diffusion){.sides = {30, 30, 1}}),
                                 USUAL_MATRIX, multigrid_under(WEFT_SOLVER_CG + trial));
        for (int64_t row = 0; row < p.system.real.rows; row++)
            p.b[row] *= trial % 2 ? 1e-100 : 1e100;
        solve_within(&p, LAPLACIAN_ITERATIONS);
        close_problem(&p);
    }
}

static void jumps_and_thin_layers(weft_context *ctx) {
    const diffusion models[] = {{{SIDE, SIDE, 1}, .jump = 1e6},
                                {{20, 20, 20}, .jump = 1e6},
                                {{150, 150, 1}, .jump = 1e6, .box_side = 11},
                                {{120, 120, 1}, .jump = 1e6, .box_side = 1},
                                {{20, 20, 20}, .jump = 1e6, .box_side = 1},
                                {{SIDE, SIDE, 1}, .anisotropy = 1e-3},
                                {{16, 20, 20}, .anisotropy = 1e3}};
    for (int i = 0; i < LENGTH(models); i++) {
        describe_case("model %d", i);
        solve_once(ctx, diffusion_system(models[i]), UNDER_CG, JUMP_ITERATIONS);
    }
}

/* The links to an element's corners are a quarter of the strongest, but count for nothing. */
static void stretched_elements(weft_context *ctx) {
    solve_once(ctx, stretched_system(100, 30), UNDER_CG, JUMP_ITERATIONS);
}

static void links_at_the_threshold_of_strength(weft_context *ctx) {
    const int64_t nodes = 3000;
    entry *edges = scratch(nodes, sizeof *edges);
    for (int64_t i = 0; i + 1 < nodes; i++)
        edges[i] = (entry){i, i + 1, i % 2 ? 0.25 : 1};
    solve_once(ctx, laplacian_of(nodes, edges, nodes - 1, 1e-6), UNDER_CG, JUMP_ITERATIONS);
}

static bool is_held(int64_t row) {
    return row < SIDE || row % SIDE == 0 || row % 501 == 0;
}

static void identity_rows(weft_context *ctx) {
    for (int keeps_columns = 0; keeps_columns < 2; keeps_columns++) {
        linear_system s = diffusion_system(square);
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
            if (is_held(e->row) || (is_held(e->column) && !keeps_columns))
                e->value = e->row == e->column;
        solve_once(ctx, s, keeps_columns ? UNDER_BICGSTAB : UNDER_CG, LAPLACIAN_ITERATIONS);
    }
}

static void penalty_rows(weft_context *ctx) {
    const double penalties[] = {1e8, 1e30, 1e100};
    for (int i = 0; i < LENGTH(penalties); i++) {
        linear_system s = diffusion_system(square);
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
            if (e->row == e->column && is_held(e->row))
                e->value = penalties[i];
        describe_case("a penalty of %g", penalties[i]);
        solve_once(ctx, s, UNDER_CG, LAPLACIAN_ITERATIONS);
    }
}

static void symmetric_scaling(weft_context *ctx) {
    linear_system s = diffusion_system(square);
    const double *exponents = make_side(&s, s.real.rows, &(dice){2});
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
        e->value *= pow(10, exponents[e->row] + exponents[e->column]);
    solve_once(ctx, s, UNDER_CG, JUMP_ITERATIONS);
}

static void mild_convection(weft_context *ctx) {
    diffusion model = square;
    model.peclet = 0.1;
    solve_once(ctx, diffusion_system(model), multigrid_under(WEFT_SOLVER_GMRES), JUMP_ITERATIONS);
    model.peclet = 1;
    solve_once(ctx, diffusion_system(model), UNDER_BICGSTAB, JUMP_ITERATIONS);
}

static void remove_means(diffusion model, int64_t rows, double *b) {
    double(*parts)[2] = scratch(model.insulated, sizeof *parts);
    for (int64_t row = 0; row < rows; row++) {
        parts[insulated_part_of(model, row)][0] += b[row];
        parts[insulated_part_of(model, row)][1]++;
    }
    for (int64_t row = 0; row < rows; row++)
        b[row] -= parts[insulated_part_of(model, row)][0] / parts[insulated_part_of(model, row)][1];
}

/* A b without a solution still gets near the least residual, which is 1.7e-4. */
static void singular_systems(weft_context *ctx) {
    const diffusion models[] = {{{SIDE, SIDE, 1}, .insulated = 1},
                                {{30, 14, 14}, .insulated = 3, .noise = 1},
                                {{600, 6, 1}, .insulated = 150}};
    weft_solve_options limits = USUAL_LIMITS;
    limits.max_iterations = 25;
    for (int i = 0; i < LENGTH(models); i++) {
        describe_case("%d parts", models[i].insulated);
        problem p = open_problem(ctx, diffusion_system(models[i]), USUAL_MATRIX, UNDER_CG);
        remove_means(models[i], p.system.real.rows, p.b);
        solve_within(&p, LAPLACIAN_ITERATIONS);
        for (int64_t row = 0; row < p.system.real.rows; row++)
            p.b[row] += 1e-4;
        solution best = check_solve(ctx, &p.system, p.solver, p.b, NULL, limits);
        describe_case("%d parts, and a residual of %g", models[i].insulated, best.result.residual);
        EXPECT(best.status == WEFT_ERR_NOT_CONVERGED && best.result.residual < 8e-3);
        close_problem(&p);
    }
}

static void tiny_and_diagonal_matrices(weft_context *ctx) {
    const int64_t lengths[] = {1, 2, 3, 9, 129, 700};
    for (int i = 0; i < LENGTH(lengths); i++) {
        describe_case("a line of %d", (int)lengths[i]);
        solve_once(ctx, diffusion_system((diffusion){{lengths[i], 1, 1}, .shift = 1e-6}), UNDER_CG,
                   JUMP_ITERATIONS);
    }
    describe_case("diagonal");
    solve_once(ctx, diffusion_system((diffusion){{300, 1, 1}, .shift = 3, .insulated = 300}),
               UNDER_CG, 3);
}

static void check_levels(const problem *p) {
    weft_solver_info info = solver_info_of(p->solver);
    int64_t entries = 0, bytes = 0, rows = p->system.real.rows, count = p->system.real.count;
    weft_level_info level = level_of(p, 0);
    EXPECT(info.levels >= 3 && level.rows == rows && level.entries == count);
    for (int i = 0; i < info.levels; i++) {
        weft_level_info finer = level;
        level = level_of(p, i);
        EXPECT(i == 0 || (2 * level.rows < finer.rows && level.ranks <= finer.ranks));
        entries += level.entries;
        bytes += level.held_bytes;
    }
    EXPECT(level.ranks == 1 && bytes <= info.held_bytes);
    EXPECT(fabs(info.operator_complexity * (double)count - (double)entries) < 1);
    EXPECT(info.operator_complexity < 1.7);
    EXPECT_OK(weft_reduce(p->ctx, &bytes, 1, WEFT_SUM));
    describe_case("%d bytes against the CSR's %d", (int)bytes, (int)(12 * count + 4 * rows));
    EXPECT(p->ctx->ranks > 1 || bytes <= 12 * count + 4 * rows);
    EXPECT_ERROR(weft_solver_get_level(p->solver, info.levels, &level), WEFT_ERR_ARGUMENT, "level");
    EXPECT_ERROR(weft_solver_get_level(p->solver, -1, &level), WEFT_ERR_ARGUMENT, "level");
}

static void the_hierarchy_is_described_and_small(weft_context *ctx) {
    const diffusion models[] = {
        {.sides = {32, 32, 32}}, {.sides = {180, 180, 1}}, {{256, 512, 1}, .anisotropy = 1e3}};
    for (int i = 0; i < LENGTH(models); i++) {
        problem p = open_problem(ctx, diffusion_system(models[i]), USUAL_MATRIX, UNDER_CG);
        check_levels(&p);
        close_problem(&p);
    }
}

SUITE(amg_scalars) = {TEST(iterations_stay_flat),
                      TEST(the_order_of_the_rows_does_not_matter),
                      TEST(every_method_takes_it_in_both_precisions),
                      TEST(the_sign_and_the_unit_do_not_matter),
                      TEST(the_size_of_b_does_not_matter),
                      TEST(jumps_and_thin_layers),
                      TEST(stretched_elements),
                      TEST(links_at_the_threshold_of_strength),
                      TEST(identity_rows),
                      TEST(penalty_rows),
                      TEST(symmetric_scaling),
                      TEST(mild_convection),
                      TEST(singular_systems),
                      TEST(tiny_and_diagonal_matrices),
                      TEST(the_hierarchy_is_described_and_small),
                      {0}};
