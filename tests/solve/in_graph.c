/* Solves as nodes of a graph, against the same solves called directly. */
#include "solve/solve.h"

#include "support/graphs.h"
#include "support/multigrid.h"

#include <math.h>

typedef struct series {
    problem p;
    weft_solver *twin; /* which is called directly */
    int64_t rows;      /* of this rank */
    size_t bytes;
    double *own_b;
} series;

static series open_series(weft_context *ctx, diffusion model, weft_solver_options options) {
    series s = {.p = open_problem(ctx, diffusion_system(model), USUAL_MATRIX, options)};
    EXPECT_OK(weft_solver_create(s.p.matrix, &options, &s.twin));
    s.rows = solver_info_of(s.twin).local_rows;
    s.bytes = (size_t)s.rows * sizeof(double);
    s.own_b = s.p.b + first_row_of(ctx, s.p.system.real.rows, ctx->rank);
    return s;
}

static void close_series(series *s) {
    weft_solver_destroy(&s->twin);
    close_problem(&s->p);
}

/* Every `stride`-th element of a new array, which starts as b or as zeros. */
static weft_view new_vector(const series *s, int64_t stride, bool is_b) {
    double *host = scratch(s->rows * stride + 1, sizeof *host);
    for (int64_t i = 0; is_b && i < s->rows; i++)
        host[1 + i * stride] = s->own_b[i];
    return (weft_view){sizeof(weft_view),
                       on_device(s->p.ctx, host, s->bytes * (size_t)stride + 8),
                       1,
                       {s->rows},
                       {stride},
                       .dims = 1};
}

static weft_solve_result result_of(const weft_graph *graph, int node) {
    weft_solve_result result = WEFT_SOLVE_RESULT_INIT;
    EXPECT_OK(weft_graph_get_solve_result(graph, node, &result));
    return result;
}

/* Backward Euler: each step's x is the next one's b, and the b before that its guess. */
static void expect_time_steps(series *s, weft_graph *graph, int node, const weft_view *b,
                              const weft_solve_options *limits, double **vectors) {
    weft_context *ctx = s->p.ctx;
    weft_solve_result direct = WEFT_SOLVE_RESULT_INIT;
    void *array;
    EXPECT_OK(weft_graph_run(graph, 5));
    for (int step = 0; step < 5; step++) {
        double *x = vectors[1];
        EXPECT_OK(weft_solve(s->twin, vectors[0], x, limits, &direct));
        vectors[1] = vectors[0];
        vectors[0] = x;
    }
    weft_solve_result got = result_of(graph, node);
    EXPECT(got.reason == WEFT_REASON_CONVERGED && got.iterations == direct.iterations &&
           got.residual == direct.residual && got.scaled_residual == direct.scaled_residual);
    EXPECT_OK(weft_graph_get_array(graph, b->array, &array));
    const double *last = from_device(ctx, array, s->bytes * (size_t)b->stride[0] + 8);
    for (int64_t i = 0; i < s->rows; i++)
        EXPECT(last[1 + i * b->stride[0]] == vectors[0][i]);
}

static void it_follows_rotations_and_new_values(weft_context *ctx) {
    const weft_precond preconds[] = {WEFT_PRECOND_AUTO, WEFT_PRECOND_AMG, WEFT_PRECOND_CHEBYSHEV};
    for (int i = 0; i < (ctx->ranks > 1 ? 2 : 6); i++) {
        diffusion model = {{24, 20, 1}, .noise = i % 2, .shift = 1, .peclet = i == 5};
        series s = open_series(ctx, model, options_with(WEFT_SOLVER_AUTO, preconds[i % 3]));
        weft_view b = new_vector(&s, 1 + i % 2, true), x = new_vector(&s, 1 + i % 2, false);
        double *vectors[] = {memcpy(scratch(s.rows + 1, 8), s.own_b, s.bytes),
                             scratch(s.rows + 1, 8)};
        weft_solve_options limits = USUAL_LIMITS;
        weft_graph *graph = new_graph(ctx);
        int node;
        describe_case("case %d", i);
        limits.has_guess = i != 2;
        EXPECT_OK(weft_graph_add_solve(graph, NULL, s.p.solver, &b, &x, &limits, &node));
        EXPECT_OK(weft_graph_add_rotation(graph, (void *[]){b.array, x.array}, 2));
        weft_solver_destroy(&s.p.solver);
        build_graph(graph, NULL);
        EXPECT(result_of(graph, node).reason == WEFT_REASON_STOPPED);
        expect_time_steps(&s, graph, node, &b, &limits, vectors);
        model.shift = 2;
        set_problem_values(&s.p, diffusion_system(model));
        expect_time_steps(&s, graph, node, &b, &limits, vectors);
        weft_graph_destroy(&graph);
        close_series(&s);
        release_scratch(ctx);
    }
}

static void expect_same_solve(series *s, weft_resident *r, const double *b, double *const *xs) {
    weft_context *ctx = s->p.ctx;
    weft_solve_options limits = USUAL_LIMITS;
    weft_solve_result got = WEFT_SOLVE_RESULT_INIT, direct = WEFT_SOLVE_RESULT_INIT;
    limits.has_guess = 1;
    EXPECT(weft_solve_again(s->p.solver, b, xs[0], &limits, &got, r) ==
           weft_solve(s->twin, b, xs[1], &limits, &direct));
    EXPECT(got.iterations == direct.iterations && got.reason == direct.reason);
    EXPECT(memcmp(from_device(ctx, xs[0], s->bytes), from_device(ctx, xs[1], s->bytes), s->bytes) ==
           0);
}

/* The last model is too large for a persistent kernel, and the one before has rows of many scales.
 */
static void the_device_steers_the_usual_course_and_gives_up_any_other(weft_context *ctx) {
    const diffusion models[] = {
        {{20, 20, 1}, .shift = 1},
        {{40, 40, 1}, .noise = 1},
        {{20, 20, 1}, .jump = 1e3, .shift = 1},
        {{weft_is_gpu(&ctx->device) ? 400 : 40, 400, 1}, .noise = 3, .shift = 2}};
    const double scales[] = {1, 2, 3, 4, 5, 5, 0, 1, 2, 3, 4, 1e200, 1, 2, 3, 4, 5, 6, 7, NAN, 1};
    for (int i = 0; i < LENGTH(models) && ctx->ranks == 1; i++) {
        series s = open_series(
            ctx, models[i],
            options_with(WEFT_SOLVER_CG, i == 1 ? WEFT_PRECOND_AMG : WEFT_PRECOND_JACOBI));
        double *b = scratch(s.rows, sizeof *b),
               *xs[] = {on_device(ctx, b, s.bytes), on_device(ctx, b, s.bytes)};
        weft_resident r = {0};
        for (int step = 0; step < LENGTH(scales); step++) {
            describe_case("model %d, step %d", i, step);
            for (int64_t row = 0; row < s.rows; row++)
                b[row] = scales[step] * s.own_b[row];
            expect_same_solve(&s, &r, b, xs);
            EXPECT(step != 4 || r.solves == 3);
        }
        EXPECT(r.solves > 3 && (r.capture != NULL) == weft_is_gpu(&ctx->device));
        weft_resident_free(ctx, &r);
        close_series(&s);
        release_scratch(ctx);
    }
}

/* The values double in each step, so x halves. */
static void new_values_may_come_from_a_node(weft_context *ctx) {
    series s = open_series(ctx, (diffusion){{12, 9, 1}, .shift = 1}, USUAL_SOLVER);
    weft_matrix_info info = WEFT_MATRIX_INFO_INIT;
    EXPECT_OK(weft_matrix_get_info(s.p.matrix, &info));
    weft_view b = new_vector(&s, 1, true), x = new_vector(&s, 1, false), values = WEFT_VIEW_INIT;
    EXPECT_OK(
        weft_view_dense(on_device(ctx, values_of(ctx, &s.p.system), (size_t)info.given_values * 8),
                        WEFT_F64, WEFT_ORDER_C, 1, &info.given_values, &values));
    double *first = scratch(s.rows + 1, sizeof *first);
    EXPECT_OK(weft_solve(s.twin, s.own_b, first, NULL, NULL));
    weft_graph *graph = new_graph(ctx);
    EXPECT_OK(weft_graph_add_update(graph, NULL, NULL, &values, NULL, &values, &values, NULL));
    EXPECT_OK(weft_graph_add_set_values(graph, NULL, s.p.matrix, values.array, NULL));
    EXPECT_OK(weft_graph_add_solve(graph, NULL, s.p.solver, &b, &x, NULL, NULL));
    build_graph(graph, NULL);
    EXPECT_OK(weft_graph_tune(graph, 1e-3));
    EXPECT_OK(weft_graph_run(graph, 3));
    const double *got = from_device(ctx, x.array, s.bytes + 8);
    for (int64_t i = 0; i < s.rows; i++)
        EXPECT(fabs(8 * got[1 + i] - first[i]) < 1e-6);
    weft_graph_destroy(&graph);
    close_series(&s);
}

static void a_solve_that_falls_short_fails_the_step(weft_context *ctx) {
    for (int follows_failure = 0; follows_failure < 2; follows_failure++) {
        series s = open_series(ctx, (diffusion){.sides = {20, 20, 1}}, USUAL_SOLVER);
        weft_view b = new_vector(&s, 1, true), x = new_vector(&s, 1, false);
        weft_solve_options limits = USUAL_LIMITS;
        weft_graph *graph = new_graph(ctx);
        int node;
        limits.max_iterations = 3;
        task *before = add_task(ctx, graph, "forcing", NULL, device_cell(ctx, 0), 0);
        before->fails_at = follows_failure && ctx->rank == ctx->ranks - 1;
        EXPECT_OK(weft_graph_add_solve(graph, "pressure", s.p.solver, &b, &x, &limits, &node));
        build_graph(graph, NULL);
        EXPECT(node_info(graph, 0).stream != node_info(graph, node).stream);
        if (follows_failure)
            EXPECT_ERROR(weft_graph_run(graph, 9), WEFT_ERR_CALLBACK, "forcing");
        else
            EXPECT_ERROR(weft_graph_run(graph, 9), WEFT_ERR_NOT_CONVERGED, "pressure: ");
        EXPECT(before->calls == 1 &&
               result_of(graph, node).iterations == (follows_failure ? 0 : 3));
        weft_graph_destroy(&graph);
        close_series(&s);
    }
}

/* Ranks record the allreduce on either side of the solve, and the build finds one order. */
static void ranks_agree_on_the_order_and_on_the_solver(weft_context *ctx) {
    for (int differs = 0; differs < 2 && ctx->ranks > 1; differs++) {
        series s = open_series(ctx, (diffusion){{9, 9, 1}, .shift = 1}, USUAL_SOLVER);
        weft_view b = new_vector(&s, 1, true), x = new_vector(&s, 1, false),
                  cell = cell_view(device_cell(ctx, 1));
        weft_graph *graph = new_graph(ctx);
        for (int turn = 0; turn < 2; turn++)
            EXPECT_OK(turn == ctx->rank % 2
                          ? weft_graph_add_allreduce(graph, "sum", &cell, &cell, WEFT_SUM, NULL)
                          : weft_graph_add_solve(graph, "pressure",
                                                 differs && ctx->rank ? s.twin : s.p.solver, &b, &x,
                                                 NULL, NULL));
        if (differs) {
            EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT, "pressure: rank 0 has");
        } else {
            build_graph(graph, NULL);
            EXPECT_OK(weft_graph_run(graph, 2));
            EXPECT(cell_value(ctx, cell.array) == (int64_t)ctx->ranks * ctx->ranks);
        }
        weft_graph_destroy(&graph);
        close_series(&s);
    }
}

SUITE(solves_in_graphs) = {TEST(it_follows_rotations_and_new_values),
                           TEST(the_device_steers_the_usual_course_and_gives_up_any_other),
                           TEST(new_values_may_come_from_a_node),
                           TEST(a_solve_that_falls_short_fails_the_step),
                           TEST(ranks_agree_on_the_order_and_on_the_solver),
                           {0}};
