/* Multigrid under the solver's control: its bits, new values, and the automatic choice. */
#include "support/multigrid.h"

#define UNDER_CG multigrid_under(WEFT_SOLVER_CG)
#define AUTOMATIC ((weft_solver_options)WEFT_SOLVER_OPTIONS_INIT)

static void expect_same_bits(solution one, solution other, int64_t rows) {
    EXPECT(one.result.iterations == other.result.iterations);
    EXPECT(memcmp(one.x, other.x, (size_t)rows * sizeof *one.x) == 0);
}

static void every_run_has_the_same_bits(weft_context *ctx) {
    truss t = PLATE();
    linear_system systems[] = {diffusion_system((diffusion){{20, 20, 20}, .noise = 3}), t.system};
    for (int i = 0; i < LENGTH(systems); i++) {
        weft_solver_options options = i ? with_joints(ctx, UNDER_CG, &t) : UNDER_CG;
        problem one = open_problem(ctx, systems[i], USUAL_MATRIX, options);
        problem other = open_problem(ctx, systems[i], USUAL_MATRIX, options);
        solution first = solve_within(&one, JUMP_ITERATIONS);
        expect_same_bits(first, solve_within(&one, JUMP_ITERATIONS), systems[i].real.rows);
        expect_same_bits(first, solve_within(&other, JUMP_ITERATIONS), systems[i].real.rows);
        close_problem(&one);
        close_problem(&other);
    }
}

static linear_system with_stiffer_diagonal(linear_system s) {
    entry *entries = scratch(s.real.count, sizeof *entries);
    s.real.entries = memcpy(entries, s.real.entries, (size_t)s.real.count * sizeof *entries);
    for (entry *e = entries; e < entries + s.real.count; e++)
        e->value *= e->row == e->column ? 1 + 1e-4 * (double)(e->row % 7) : 1;
    return s;
}

/* Solves on all ranks and on the first alone, before and after new values. */
static void compare_with_one_rank(weft_context *ctx, linear_system s, const truss *joints) {
    weft_context_options lone = WEFT_CONTEXT_OPTIONS_INIT;
    lone.device = ctx->device.kind;
    lone.gpu = ctx->device.gpu;
    lone.threads = ctx->ranks == 1 && ctx->device.threads == 1 ? 3 : 1;
    weft_context *contexts[] = {ctx, NULL};
    EXPECT_OK(weft_context_create(&lone, &contexts[1]));
    weft_matrix_options layout = USUAL_MATRIX;
    layout.reproducible = 1;
    solution got[2][2];
    for (int i = 0; i < (ctx->rank == 0 ? 2 : 1); i++) {
        weft_solver_options options = multigrid_under(WEFT_SOLVER_AUTO);
        problem p = open_problem(contexts[i], s, layout,
                                 joints ? with_joints(contexts[i], options, joints) : options);
        got[i][0] = solve_within(&p, JUMP_ITERATIONS);
        set_problem_values(&p, with_stiffer_diagonal(s));
        got[i][1] = solve_within(&p, JUMP_ITERATIONS);
        close_problem(&p);
    }
    for (int is_renewed = 0; ctx->rank == 0 && is_renewed < 2; is_renewed++)
        expect_same_bits(got[0][is_renewed], got[1][is_renewed], s.real.rows);
    release_scratch(ctx);
    weft_context_destroy(&contexts[1]);
}

static void reproducible_bits_do_not_depend_on_the_ranks(weft_context *ctx) {
    const diffusion models[] = {{{140, 130, 1}, .noise = 1},
                                {{17, 16, 15}, .jump = 1e4},
                                {{31, 29, 1}, .unknowns = 3},
                                {{50, 50, 1}, .peclet = 0.5}};
    for (int i = 0; i < LENGTH(models); i++) {
        describe_case("model %d", i);
        compare_with_one_rank(ctx, diffusion_system(models[i]), NULL);
    }
    describe_case("a scaled matrix");
    linear_system s = diffusion_system((diffusion){.sides = {60, 60, 1}});
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
        e->value *= (double)((1 + e->row * e->row % 11) * (1 + e->column * e->column % 11));
    compare_with_one_rank(ctx, s, NULL);
    describe_case("coordinates");
    truss t = PLATE();
    compare_with_one_rank(ctx, t.system, &t);
}

static void mild_new_values_keep_the_aggregates(weft_context *ctx) {
    diffusion model = {.sides = {70, 70, 1}};
    problem p = open_problem(ctx, diffusion_system(model), USUAL_MATRIX, UNDER_CG);
    int64_t iterations = solve_within(&p, LAPLACIAN_ITERATIONS).result.iterations;
    weft_level_info before = level_of(&p, 1);
    for (int step = 1; step <= 3; step++) {
        model.noise = step;
        set_problem_values(&p, diffusion_system(model));
        solve_within(&p, iterations + 5);
        weft_level_info after = level_of(&p, 1);
        EXPECT(after.rows == before.rows && after.entries == before.entries);
    }
    close_problem(&p);
}

static void drastic_new_values_get_new_aggregates(weft_context *ctx) {
    const diffusion models[] = {{{90, 90, 1}, .anisotropy = 1e-4}, {{90, 90, 1}, .jump = 1e6}};
    problem p = open_problem(ctx, diffusion_system((diffusion){.sides = {90, 90, 1}}), USUAL_MATRIX,
                             UNDER_CG);
    solve_within(&p, LAPLACIAN_ITERATIONS);
    for (int i = 0; i < LENGTH(models); i++) {
        int64_t rows = level_of(&p, 1).rows;
        describe_case("model %d", i);
        set_problem_values(&p, diffusion_system(models[i]));
        solve_within(&p, 3 * JUMP_ITERATIONS);
        solve_within(&p, JUMP_ITERATIONS);
        EXPECT(level_of(&p, 1).rows != rows);
    }
    close_problem(&p);
}

/* Another sign, another unit, a penalty that needs f64, and a zero that allows no multigrid. */
static void any_new_values_are_followed(weft_context *ctx) {
    const double changes[][2] = {{-1, 4}, {1e50, 4}, {1, 1e30}, {1, 0}, {1, 4}};
    const diffusion model = {.sides = {50, 50, 1}};
    problem p = open_problem(ctx, diffusion_system(model), USUAL_MATRIX,
                             multigrid_under(WEFT_SOLVER_BICGSTAB));
    for (int i = 0; i < LENGTH(changes); i++) {
        linear_system s = diffusion_system(model);
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
            e->value = changes[i][0] * (e->row == 99 && e->column == 99 ? changes[i][1] : e->value);
        describe_case("change %d", i);
        set_problem_values(&p, s);
        if (changes[i][1] != 0) {
            solve_within(&p, LAPLACIAN_ITERATIONS);
            continue;
        }
        solution got = check_solve(ctx, &s, p.solver, p.b, NULL, USUAL_LIMITS);
        EXPECT(got.result.reason == WEFT_REASON_ZERO_DIAGONAL && got.result.row == 99);
    }
    close_problem(&p);
}

/* Entries that were zero reach ghosts and diagonals that the first values did not need. */
static void zeros_may_become_links(weft_context *ctx) {
    const diffusion model = {.sides = {160, 150, 1}};
    linear_system lines = diffusion_system(model);
    for (entry *e = lines.real.entries; e < lines.real.entries + lines.real.count; e++)
        e->value = llabs(e->row - e->column) > 1 ? 0 : e->value;
    problem p = open_problem(ctx, lines, USUAL_MATRIX, UNDER_CG);
    solve_within(&p, LAPLACIAN_ITERATIONS);
    set_problem_values(&p, diffusion_system(model));
    solve_within(&p, 3 * LAPLACIAN_ITERATIONS);
    close_problem(&p);
}

static void a_limit_leaves_the_best_iterate(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){.sides = {40, 40, 1}});
    weft_solve_options limits = USUAL_LIMITS;
    limits.max_iterations = 4;
    for (int method = WEFT_SOLVER_CG; method <= WEFT_SOLVER_GMRES; method++) {
        problem p = open_problem(ctx, s, USUAL_MATRIX, multigrid_under(method));
        solution got = check_solve(ctx, &s, p.solver, p.b, NULL, limits);
        EXPECT(got.result.reason == WEFT_REASON_MAX_ITERATIONS && got.result.residual < 0.1);
        EXPECT_OK(check_solve(ctx, &s, p.solver, p.b, got.x, USUAL_LIMITS).status);
        close_problem(&p);
    }
}

static void expect_choice(weft_context *ctx, linear_system s, int64_t most, weft_precond precond,
                          const char *words) {
    problem p = open_problem(ctx, s, USUAL_MATRIX, AUTOMATIC);
    solve_within(&p, most);
    weft_solver_info info = solver_info_of(p.solver);
    expect_words(info.why, words);
    EXPECT(info.precond == precond && (info.levels > 0) == (precond == WEFT_PRECOND_AMG));
    close_problem(&p);
    release_scratch(ctx);
}

/* A GPU starts with multigrid only on larger matrices than a CPU. */
static void auto_takes_it_for_a_laplacian(weft_context *ctx) {
    int64_t side = weft_is_gpu(&ctx->device) ? 425 : 110;
    expect_choice(ctx, diffusion_system((diffusion){.sides = {side, side, 1}}),
                  LAPLACIAN_ITERATIONS, WEFT_PRECOND_AMG, "calls for multigrid");
}

static void auto_keeps_jacobi_where_that_is_quick(weft_context *ctx) {
    expect_choice(ctx, diffusion_system((diffusion){{110, 110, 1}, .shift = 1}), 60,
                  WEFT_PRECOND_JACOBI, "Jacobi is tried before multigrid");
}

static void auto_sees_through_penalties(weft_context *ctx) {
    int64_t side = weft_is_gpu(&ctx->device) ? 425 : 110;
    linear_system s = diffusion_system((diffusion){.sides = {side, side, 1}});
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
        e->value = e->row == e->column && e->row % side < side / 3 ? 1e12 : e->value;
    expect_choice(ctx, s, LAPLACIAN_ITERATIONS, WEFT_PRECOND_AMG, "calls for multigrid");
}

/* A shift in half of a line hides from the statistics that the other half is hard. */
static void auto_turns_to_it_where_jacobi_is_slow(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){.sides = {12000, 1, 1}});
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
        e->value += e->row == e->column && e->row < 6000;
    expect_choice(ctx, s, 200, WEFT_PRECOND_AMG, "cg with jacobi was gaining too little");
}

/* Each node has an edge to a random one in each of several bands of distances. */
static void auto_declines_a_random_graph(weft_context *ctx) {
    const int64_t nodes = weft_is_gpu(&ctx->device) ? 60000 : 10000, bands = 5, band = nodes / 11;
    entry *edges = scratch(nodes * bands, sizeof *edges);
    dice d = {1};
    for (int64_t i = 0; i < nodes * bands; i++)
        edges[i] =
            (entry){i / bands, (i / bands + 1 + i % bands * band + roll(&d, band)) % nodes, 1};
    expect_choice(ctx, laplacian_of(nodes, edges, nodes * bands, 0.01), 60, WEFT_PRECOND_JACOBI,
                  "would fill in, as those of a random graph do");
}

/* The links of a line are made positive, so that none is strong. */
static void auto_falls_back_and_says_why(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){{10000, 1, 1}, .shift = 2e-4});
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
        e->value = e->row == e->column ? e->value : -e->value;
    bool factorizes = has_mumps() && !weft_is_gpu(&ctx->device); /* whose iterations are cheap */
    expect_choice(ctx, s, 3000, factorizes ? WEFT_PRECOND_DIRECT : WEFT_PRECOND_JACOBI,
                  "amg was dropped, since no links");
}

SUITE(amg_control) = {
    TEST(every_run_has_the_same_bits),           TEST(reproducible_bits_do_not_depend_on_the_ranks),
    TEST(mild_new_values_keep_the_aggregates),   TEST(drastic_new_values_get_new_aggregates),
    TEST(any_new_values_are_followed),           TEST(zeros_may_become_links),
    TEST(a_limit_leaves_the_best_iterate),       TEST(auto_takes_it_for_a_laplacian),
    TEST(auto_keeps_jacobi_where_that_is_quick), TEST(auto_turns_to_it_where_jacobi_is_slow),
    TEST(auto_falls_back_and_says_why),          TEST(auto_sees_through_penalties),
    TEST(auto_declines_a_random_graph),          {0}};
