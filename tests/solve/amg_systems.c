/* Multigrid on systems: block sizes, coordinates and near-null vectors. */
#include "support/multigrid.h"

#include <stdio.h>

#define UNDER_CG multigrid_under(WEFT_SOLVER_CG)

static void expect_unknowns(const problem *p, int unknowns) {
    char words[64];
    snprintf(words, sizeof words, "a node's %d unknowns", unknowns);
    expect_words(solver_info_of(p->solver).description, words);
}

/* With 31 x 29 nodes, the ranks cut some. */
static void block_sizes_are_detected(weft_context *ctx) {
    for (int unknowns = 2; unknowns <= 6; unknowns++) {
        describe_case("%d unknowns", unknowns);
        problem p =
            open_problem(ctx, diffusion_system((diffusion){{31, 29, 1}, .unknowns = unknowns}),
                         USUAL_MATRIX, UNDER_CG);
        solve_within(&p, JUMP_ITERATIONS);
        expect_unknowns(&p, unknowns);
        close_problem(&p);
        release_scratch(ctx);
    }
}

/* A truss's blocks have holes, which hide them. */
static void block_sizes_are_named(weft_context *ctx) {
    for (int in_matrix = 0; in_matrix < 2; in_matrix++) {
        weft_matrix_options layout = USUAL_MATRIX;
        weft_solver_options options = UNDER_CG;
        if (in_matrix)
            layout.block_size = 2;
        else
            options.block_size = 2;
        problem p = open_problem(ctx, make_truss(31, 29, 1).system, layout, options);
        solve_within(&p, BEAM_ITERATIONS);
        expect_unknowns(&p, 2);
        close_problem(&p);
    }
}

static void bad_block_sizes_are_refused(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){.sides = {14, 14, 1}});
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver_options options = UNDER_CG;
    weft_solver *solver;
    options.block_size = 3;
    EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_ARGUMENT, "196 rows");
    options.block_size = 7;
    EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_LIMIT, "up to 6");
    options.block_size = 0;
    EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_ARGUMENT, "block_size");
    weft_matrix_destroy(&matrix);
}

static void blocks_of_a_scalar_problem_are_ignored(weft_context *ctx) {
    weft_solver_options options = UNDER_CG;
    for (options.block_size = 2; options.block_size <= 4; options.block_size++)
        solve_once(ctx, diffusion_system((diffusion){.sides = {60, 60, 1}}), options, 20);
}

static void coordinates_stiffen_a_beam(weft_context *ctx) {
    truss t = BEAM();
    problem p = open_problem(ctx, t.system, USUAL_MATRIX,
                             with_joints(ctx, (weft_solver_options)WEFT_SOLVER_OPTIONS_INIT, &t));
    solve_within(&p, BEAM_ITERATIONS);
    expect_words(solver_info_of(p.solver).description, "6 near-null vectors");
    EXPECT(level_of(&p, 0).block_size == 3 && level_of(&p, 1).block_size == 6);
    close_problem(&p);
}

static void every_method_takes_coordinates(weft_context *ctx) {
    for (int method = WEFT_SOLVER_CG; method <= WEFT_SOLVER_GMRES; method++) {
        truss t = PLATE();
        describe_case("%s", weft_solver_method_name(method));
        solve_once(ctx, t.system, with_joints(ctx, multigrid_under(method), &t), JUMP_ITERATIONS);
    }
}

/* Two translations and a rotation, of this rank's rows. */
static weft_solver_options with_motions(const weft_context *ctx, const truss *t) {
    weft_solver_options joints = with_joints(ctx, UNDER_CG, t), options = UNDER_CG;
    int64_t rows = 2 * joints.nodes;
    double *motions = scratch(3 * rows, sizeof *motions);
    for (int64_t row = 0; row < rows; row++) {
        motions[row % 2 * rows + row] = 1;
        motions[2 * rows + row] = (row % 2 ? 1 : -1) * joints.coordinates[row ^ 1];
    }
    options.near_null = motions;
    options.near_null_count = 3;
    options.block_size = 2;
    return options;
}

static void near_null_vectors_do_as_coordinates(weft_context *ctx) {
    truss t = PLATE();
    int64_t iterations = solve_once(ctx, t.system, with_joints(ctx, UNDER_CG, &t), JUMP_ITERATIONS);
    t = PLATE();
    solve_once(ctx, t.system, with_motions(ctx, &t), iterations + 2);
}

typedef enum hint {
    COORDINATES,
    VECTORS,
    BLOCK_SIZE,
    HINTS
} hint;

/* Small caches make a plan reorder the rows, and on several ranks the solver moves them. */
static void solve_shuffled(weft_context *ctx, hint given, bool plan_knows_nodes) {
    truss t = PLATE();
    weft_matrix_options layout = USUAL_MATRIX;
    weft_solver_options options = UNDER_CG;
    shuffle_truss(&t, &(dice){3});
    layout.block_size = plan_knows_nodes ? 2 : WEFT_AUTO;
    options.block_size = 2;
    describe_case("hint %d, %s", given, plan_knows_nodes ? "also to the plan" : "to the solver");
    problem p = open_problem(ctx, t.system, layout,
                             given == COORDINATES ? with_joints(ctx, UNDER_CG, &t)
                             : given == VECTORS   ? with_motions(ctx, &t)
                                                  : options);
    solve_within(&p, given == BLOCK_SIZE ? BEAM_ITERATIONS : JUMP_ITERATIONS);
    close_problem(&p);
    release_scratch(ctx);
}

static void hints_follow_a_shuffled_mesh(weft_context *ctx) {
    shrink_caches(&ctx->device);
    for (int trial = 0; trial < HINTS; trial++)
        solve_shuffled(ctx, (hint)trial, trial == VECTORS);
}

/* Each pair of neighbours on a line is stored as a dense block, as discontinuous elements are. */
static void dense_blocks_of_one_unknown_are_no_system(weft_context *ctx) {
    const int64_t nodes = 2000;
    entry *edges = scratch(3 * nodes, sizeof *edges), *next = edges;
    for (int64_t i = 0; i < nodes; i++)
        for (int64_t other = i + 1; other < weft_min(nodes, i / 2 * 2 + 4); other++)
            *next++ = (entry){i, other, other == i + 1 ? 1 : 1e-6};
    solve_once(ctx, laplacian_of(nodes, edges, next - edges, 1e-6), UNDER_CG, JUMP_ITERATIONS);
}

static void a_hub_leaves_the_levels_sparse(weft_context *ctx) {
    const int64_t nodes = 20000, step = 9;
    entry *edges = scratch(2 * nodes, sizeof *edges), *next = edges;
    double *ones = scratch(nodes, sizeof *ones);
    for (int64_t i = 0; i < nodes; i++) {
        ones[i] = 1;
        if (i + 1 < nodes)
            *next++ = (entry){i, i + 1, 1};
        if (i > 1 && i % step == 0)
            *next++ = (entry){0, i, 1e-2};
    }
    weft_solver_options options = UNDER_CG;
    options.near_null = ones;
    options.near_null_count = 1;
    problem p =
        open_problem(ctx, laplacian_of(nodes, edges, next - edges, 1e-6), USUAL_MATRIX, options);
    solve_within(&p, JUMP_ITERATIONS);
    EXPECT(solver_info_of(p.solver).operator_complexity < 2);
    close_problem(&p);
}

static void dependent_vectors_do_no_harm(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){.sides = {50, 50, 1}});
    weft_solver_options options = UNDER_CG;
    double *ones = scratch(2 * s.real.rows, sizeof *ones);
    for (int64_t i = 0; i < 2 * s.real.rows; i++)
        ones[i] = 1;
    options.near_null = ones;
    options.near_null_count = 2;
    solve_once(ctx, s, options, LAPLACIAN_ITERATIONS);
}

SUITE(amg_systems) = {TEST(block_sizes_are_detected),
                      TEST(block_sizes_are_named),
                      TEST(bad_block_sizes_are_refused),
                      TEST(blocks_of_a_scalar_problem_are_ignored),
                      TEST(coordinates_stiffen_a_beam),
                      TEST(every_method_takes_coordinates),
                      TEST(near_null_vectors_do_as_coordinates),
                      TEST(hints_follow_a_shuffled_mesh),
                      TEST(dependent_vectors_do_no_harm),
                      TEST(dense_blocks_of_one_unknown_are_no_system),
                      TEST(a_hub_leaves_the_levels_sparse),
                      {0}};
