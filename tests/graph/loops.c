/* Loops in a graph: their trips, their limits, and their part in a CUDA graph. */
#include "support/graphs.h"

#include <math.h>

/* Its loop halves `error` until that is at most 1, from `start` in each step. */
typedef struct halving {
    weft_graph *graph, *body;
    double *start, *error, *trips;
} halving;

static void add_affine(weft_graph *graph, double times, double plus, double *scalar) {
    weft_view view = WEFT_SCALAR_VIEW(scalar);
    weft_factor a = {sizeof a, plus, NULL, NULL}, b = {sizeof b, times, NULL, NULL};
    EXPECT_OK(weft_graph_add_update(graph, NULL, &a, NULL, &b, &view, &view, NULL));
}

static halving record_halving(weft_graph *graph, double start, int64_t limit) {
    halving h = {.graph = graph};
    EXPECT_OK(weft_graph_add_scalar(graph, start, &h.start));
    EXPECT_OK(weft_graph_add_scalar(graph, 0, &h.error));
    EXPECT_OK(weft_graph_add_scalar(graph, 0, &h.trips));
    weft_factor from = {sizeof from, 1, h.start, NULL};
    EXPECT_OK(weft_graph_add_assignment(graph, NULL, &from, -INFINITY, INFINITY, h.error, NULL));
    EXPECT_OK(
        weft_graph_add_until(graph, "halving", h.error, WEFT_AT_MOST, 1, limit, &h.body, NULL));
    add_affine(h.body, 0.5, 0, h.error);
    add_affine(h.body, 1, 1, h.trips);
    return h;
}

static double trips_of(const halving *h) {
    double trips;
    EXPECT_OK(weft_graph_get_scalar(h->graph, h->trips, &trips));
    return trips;
}

static bool is_lone_gpu(const weft_context *ctx) {
    return weft_is_gpu(&ctx->device) && ctx->ranks == 1;
}

static void all_ranks_make_the_trips_of_the_slowest(weft_context *ctx) {
    halving h = record_halving(new_graph(ctx), 16 << ctx->rank, 100);
    build_graph(h.graph, NULL);
    EXPECT_OK(weft_graph_run(h.graph, 4));
    EXPECT(trips_of(&h) == 4 * (3 + ctx->ranks));
    EXPECT_OK(weft_graph_set_scalar(h.graph, h.start, 0));
    EXPECT_OK(weft_graph_run(h.graph, 2));
    EXPECT(trips_of(&h) == 4 * (3 + ctx->ranks) + 2);
    EXPECT(!is_lone_gpu(ctx) ||
           (graph_info(h.graph).stretches == 1 && graph_info(h.graph).captured == 1));
    weft_graph_destroy(&h.graph);
}

static void the_limit_and_a_nan_fail_the_step(weft_context *ctx) {
    halving h = record_halving(new_graph(ctx), 1024, 10);
    build_graph(h.graph, NULL);
    for (int is_nan = 0; is_nan < 2; is_nan++) {
        EXPECT_OK(weft_graph_set_scalar(h.graph, h.start, 1024));
        EXPECT_OK(weft_graph_run(h.graph, 3));
        double before = trips_of(&h);
        if (ctx->rank == ctx->ranks - 1)
            EXPECT_OK(weft_graph_set_scalar(h.graph, h.start, is_nan ? NAN : 4096));
        EXPECT_ERROR(weft_graph_run(h.graph, 1000), WEFT_ERR_NOT_CONVERGED,
                     is_nan
                         ? "halving: its scalar is NaN after trip 1"
                         : "halving: it has reached its limit of 10 trips, and its scalar is 4,");
        EXPECT(trips_of(&h) - before == (is_nan ? 1 : 10));
    }
    weft_graph_destroy(&h.graph);
}

static void loops_nest(weft_context *ctx) {
    weft_graph *graph = new_graph(ctx), *outer, *twice;
    double *rounds;
    EXPECT_OK(weft_graph_add_scalar(graph, 0, &rounds));
    add_affine(graph, 0, 0, rounds);
    EXPECT_OK(weft_graph_add_until(graph, NULL, rounds, WEFT_AT_LEAST, 3, 5, &outer, NULL));
    add_affine(outer, 1, 1, rounds);
    EXPECT_OK(weft_graph_add_repeat(outer, NULL, 2, &twice, NULL));
    halving h = record_halving(twice, 32, 100);
    build_graph(graph, NULL);
    EXPECT_OK(weft_graph_run(graph, 4));
    EXPECT(trips_of(&h) == 4 * 3 * 2 * 5);
    EXPECT(!is_lone_gpu(ctx) || graph_info(graph).captured == 1);
    weft_graph_destroy(&graph);
}

static int wait_for_stream(const weft_call *call) {
    const weft_device *device = call->user;
    return device->ops->finish(&(weft_stream){device, .handle = call->stream});
}

static int allocate(const weft_call *call) {
    const weft_device *device = call->user;
    void *array = NULL;
    weft_status status = device->ops->allocate(8, &array);
    device->ops->release(array);
    return status;
}

static void a_body_that_breaks_the_capture_is_run_by_the_host(weft_context *ctx) {
    for (int way = 0; way < 4; way++) {
        weft_graph *graph = new_graph(ctx), *outer;
        double *one;
        EXPECT_OK(weft_graph_add_scalar(graph, 1, &one));
        EXPECT_OK(weft_graph_add_until(graph, NULL, one, WEFT_AT_LEAST, 1, 1, &outer, NULL));
        add_affine(outer, 1, 0, one);
        halving h = record_halving(outer, 8, 100);
        weft_node breaks = {sizeof breaks, "breaks", way % 2 ? allocate : wait_for_stream,
                            &ctx->device, .flags = WEFT_CAPTURABLE};
        EXPECT_OK(weft_graph_add_kernel(way / 2 ? outer : h.body, &breaks, NULL));
        build_graph(graph, NULL);
        EXPECT_OK(weft_graph_run(graph, 4));
        EXPECT(trips_of(&h) == 12 && graph_info(graph).captured == 0);
        weft_graph_destroy(&graph);
    }
}

typedef struct diary {
    weft_context *ctx;
    double seen[4];
    int count;
} diary;

static int note_scalar(const weft_call *call) {
    diary *d = call->user;
    return call->is_trial || d->count == LENGTH(d->seen) ||
           weft_copy(d->ctx, &d->seen[d->count++], call->reads[0]->array, sizeof(double));
}

static void output_comes_every_third_step_across_runs(weft_context *ctx) {
    weft_graph *graph = new_graph(ctx), *seldom;
    diary d = {.ctx = ctx};
    double *step;
    EXPECT_OK(weft_graph_add_scalar(graph, 0, &step));
    weft_view view = WEFT_SCALAR_VIEW(step);
    add_affine(graph, 1, 1, step);
    EXPECT_OK(weft_graph_add_every(graph, "output", 3, &seldom, NULL));
    EXPECT_OK(weft_graph_add_host(
        seldom, &(weft_node){sizeof(weft_node), NULL, note_scalar, &d, &view, .read_count = 1},
        NULL));
    build_graph(graph, NULL);
    EXPECT_OK(weft_graph_run(graph, 4));
    EXPECT_OK(weft_graph_tune(graph, 1e-3));
    EXPECT_OK(weft_graph_run(graph, 7));
    EXPECT(d.count == 3 && d.seen[0] == 3 && d.seen[1] == 6 && d.seen[2] == 9);
    weft_graph_destroy(&graph);
}

/* The other ranks wait in the body's allreduce, for far more trips than they would sit through. */
static void a_failure_in_a_body_ends_all_ranks(weft_context *ctx) {
    weft_graph *graph = new_graph(ctx), *body;
    int64_t *cell = device_cell(ctx, 0);
    weft_view views[] = {cell_view(cell), cell_view(device_cell(ctx, 0))};
    EXPECT_OK(weft_graph_add_repeat(graph, "sweeps", INT64_MAX, &body, NULL));
    add_task(ctx, body, "flux", NULL, cell, 0)->fails_at = ctx->rank == ctx->ranks - 1 ? 3 : 0;
    EXPECT_OK(weft_graph_add_allreduce(body, "sum", &views[0], &views[1], WEFT_SUM, NULL));
    build_graph(graph, NULL);
    EXPECT_ERROR(weft_graph_run(graph, 1), WEFT_ERR_CALLBACK,
                 "sweeps: flux: its callback returned 7");
    weft_graph_destroy(&graph);
}

static void mistakes_fail_the_build(weft_context *ctx) {
    static const char *const causes[] = {"writes the scalar", "the limit cannot be 0",
                                         "loop: node 0: "};
    for (int mistake = 0; mistake < LENGTH(causes); mistake++) {
        weft_graph *graph = new_graph(ctx), *body;
        double *scalar;
        EXPECT_OK(weft_graph_add_scalar(graph, 0, &scalar));
        weft_graph_add_until(graph, "loop", scalar, WEFT_AT_MOST, 0, mistake != 1, &body, NULL);
        if (mistake == 2 && ctx->rank == 0)
            weft_graph_add_kernel(body, NULL, NULL);
        EXPECT_ERROR(weft_graph_build(body, NULL), WEFT_ERR_ARGUMENT, "the body of a loop");
        weft_graph_destroy(&body);
        EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT, causes[mistake]);
        weft_graph_destroy(&graph);
    }
}

static void ranks_with_other_loops_fail_the_build(weft_context *ctx) {
    weft_graph *graph = new_graph(ctx), *body;
    EXPECT_OK(weft_graph_add_repeat(graph, "sweeps", 2 + (ctx->rank == 1), &body, NULL));
    if (ctx->ranks > 1)
        EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT, "sweeps: rank 0 has");
    weft_graph_destroy(&graph);
}

SUITE(graph_loops) = {TEST(all_ranks_make_the_trips_of_the_slowest),
                      TEST(the_limit_and_a_nan_fail_the_step),
                      TEST(loops_nest),
                      TEST(a_body_that_breaks_the_capture_is_run_by_the_host),
                      TEST(output_comes_every_third_step_across_runs),
                      TEST(a_failure_in_a_body_ends_all_ranks),
                      TEST(mistakes_fail_the_build),
                      TEST(ranks_with_other_loops_fail_the_build),
                      {0}};
