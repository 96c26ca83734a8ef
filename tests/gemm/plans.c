/* What a dense product's plan reports, refuses and does in a graph. */
#include "support/gemm_cases.h"

#include <math.h>

static gemm_case two_hundred_tiles(weft_gemm_schedule schedule) {
    gemm_case c = gemm_case_of(WEFT_BF16, 1280, 5120, 4096);
    c.options.schedule = schedule;
    c.options.workers = 128;
    c.options.tile_m = 128;
    c.options.tile_n = 256;
    c.options.tile_k = 64;
    return c;
}

static void reports_its_balance(weft_context *ctx) {
    if (weft_is_gpu(&ctx->device) && ctx->device.capability != 90)
        return;
    gemm_case c = two_hundred_tiles(WEFT_SCHEDULE_TILES);
    gemm_plan(ctx, &c);
    EXPECT(c.info.tiles == 200 && c.info.waves == 200.0 / 128 && c.info.utilization == 200.0 / 256);
    EXPECT(c.info.padding == 0 && c.info.split_tiles == 0 && c.info.repacked_bytes == 0);
    c.options.schedule = WEFT_SCHEDULE_STREAMK;
    gemm_plan(ctx, &c);
    EXPECT(c.info.utilization > 0.95 && c.info.utilization <= 1 && c.info.most_pieces == 2);
    EXPECT(c.info.schedule == WEFT_SCHEDULE_STREAMK && c.info.workspace_bytes < 64 << 20);
    c.problem.m = 1280 - 64;
    c.problem.k = 4095;
    gemm_plan(ctx, &c);
    EXPECT(fabs(c.info.padding - (1 - 0.95 * 4095 / 4096)) < 1e-12);
    EXPECT(c.info.repacked_bytes == (weft_is_gpu(&ctx->device) ? 2 * 1216 * 4096 : 0));
    weft_gemm_destroy(&c.gemm);
}

static void stays_in_its_workspace_on_many_threads(weft_context *ctx) {
    for (int threads = 1; !weft_is_gpu(&ctx->device) && threads <= 256; threads *= 4) {
        ctx->device.threads = ctx->device.multiprocessors = threads;
        gemm_case c = gemm_case_of(WEFT_F64, 10000, 9000, 8000);
        gemm_plan(ctx, &c);
        EXPECT(c.info.workspace_bytes < 64 << 20 && c.info.utilization > 0.9);
        weft_gemm_destroy(&c.gemm);
    }
}

#define EXPECT_REFUSED(change, status, words)                                                      \
    do {                                                                                           \
        gemm_case c = gemm_case_of(WEFT_F32, 4, 5, 6);                                             \
        change;                                                                                    \
        EXPECT_ERROR(weft_gemm_create(ctx, &c.problem, &c.options, &c.gemm), status, words);       \
        EXPECT(!c.gemm);                                                                           \
    } while (0)

static void refuses_bad_problems(weft_context *ctx) {
    EXPECT_REFUSED(c.problem.k = -1, WEFT_ERR_ARGUMENT, "k is -1");
    EXPECT_REFUSED(c.problem.m = INT64_MAX, WEFT_ERR_LIMIT, "m is");
    EXPECT_REFUSED(c.problem.m = c.problem.n = 1 << 30, WEFT_ERR_LIMIT, "C spans");
    EXPECT_REFUSED(c.problem.lda = INT64_MAX, WEFT_ERR_LIMIT, "A spans");
    EXPECT_REFUSED(c.problem.type = WEFT_I32, WEFT_ERR_ARGUMENT, "the type must be");
    EXPECT_REFUSED((c.problem.type = WEFT_F64, c.problem.c_in_f32 = 1), WEFT_ERR_ARGUMENT,
                   "C in f32");
    EXPECT_REFUSED(c.problem.ldb = 4, WEFT_ERR_ARGUMENT, "ldb is 4, but B is stored in lines of 5");
    EXPECT_REFUSED(c.problem.stride_a = -2, WEFT_ERR_ARGUMENT, "stride_a is -2");
    EXPECT_REFUSED((c.problem.batch = 2, c.problem.stride_c = 19), WEFT_ERR_ARGUMENT, "overlap");
    EXPECT_REFUSED(c.problem.size = 0, WEFT_ERR_ARGUMENT, "weft_gemm_problem");
    EXPECT_REFUSED(c.options.workers = 0, WEFT_ERR_ARGUMENT, "workers is 0");
    EXPECT_REFUSED(c.options.cluster = 3, WEFT_ERR_ARGUMENT, "cluster is 3");
    EXPECT_REFUSED(c.options.schedule = (weft_gemm_schedule)5, WEFT_ERR_ARGUMENT,
                   "no such schedule");
    EXPECT_REFUSED(c.options.splits = 2;
                   c.options.schedule = WEFT_SCHEDULE_TILES, WEFT_ERR_ARGUMENT, "splits is for");
    if (weft_is_gpu(&ctx->device))
        EXPECT_REFUSED(c.options.tile_k = 7, WEFT_ERR_ARGUMENT, "and their transposes");
}

static void refuses_bad_arrays(weft_context *ctx) {
    dice d = {1};
    gemm_case c = gemm_case_of(WEFT_F32, 8, 8, 8);
    gemm_open(ctx, &c, &d);
    char *a = c.a.start, *b = c.b.start;
    EXPECT_ERROR(weft_gemm_run(c.gemm, 1, NULL, b, 0, c.c.start), WEFT_ERR_ARGUMENT, "A is null");
    EXPECT_ERROR(weft_gemm_run(c.gemm, 1, a, b + 2, 0, c.c.start), WEFT_ERR_ARGUMENT,
                 "B is not aligned");
    EXPECT_ERROR(weft_gemm_run(c.gemm, 1, a, b, 0, b + 252), WEFT_ERR_ARGUMENT, "C overlaps B");
    if (weft_is_gpu(&ctx->device))
        EXPECT_ERROR(weft_gemm_run(c.gemm, 1, a, b, 0, c.c.host), WEFT_ERR_ARGUMENT,
                     "C is not in the GPU");
    EXPECT(memcmp(gemm_fetch(ctx, &c), c.c.host, dense_bytes(&c.c)) == 0);
    weft_gemm_destroy(&c.gemm);
}

/* The trailing update of an LU factorisation: all three are parts of one 3 x 3 matrix. */
static void takes_parts_of_one_array(weft_context *ctx) {
    double values[] = {9, 1, 2, 3, 10, 20, 4, 30, 40};
    const double expected[] = {9, 1, 2, 3, 7, 14, 4, 26, 32};
    double *array = on_device(ctx, values, sizeof values);
    gemm_case c = gemm_case_of(WEFT_F64, 2, 2, 1);
    c.problem.lda = c.problem.ldb = c.problem.ldc = 3;
    gemm_plan(ctx, &c);
    EXPECT_ERROR(weft_gemm_run(c.gemm, -1, array + 3, array + 5, 1, array + 4), WEFT_ERR_ARGUMENT,
                 "C overlaps B");
    EXPECT_OK(weft_gemm_run(c.gemm, -1, array + 3, array + 1, 1, array + 4));
    EXPECT_OK(weft_copy(ctx, values, array, sizeof values));
    for (int i = 0; i < LENGTH(values); i++)
        EXPECT(values[i] == expected[i]);
    weft_gemm_destroy(&c.gemm);
}

static void tuning_keeps_the_options_and_the_result(weft_context *ctx) {
    dice d = {2};
    gemm_case c = gemm_case_of(WEFT_F16, 70, 130, 300);
    c.options.schedule = WEFT_SCHEDULE_STREAMK;
    gemm_open(ctx, &c, &d);
    EXPECT_OK(weft_gemm_tune(c.gemm, c.a.start, c.b.start, c.c.start));
    EXPECT_OK(weft_gemm_get_info(c.gemm, &c.info));
    EXPECT(c.info.schedule == WEFT_SCHEDULE_STREAMK);
    gemm_expect_result(ctx, &c);
    weft_gemm_destroy(&c.gemm);
}

/* Each step is y = alpha P x and then x = P y + beta x, where P turns the rows by one. Meanwhile
 * the same plan makes z = P w, which must not share its workspace with them. */
static void run_turns(weft_context *ctx, weft_type type, int size) {
    enum {
        STEPS = 5
    };
    int64_t count = (int64_t)size * size;
    size_t bytes = (size_t)count * weft_type_bytes(type);
    double *turn = scratch(count, sizeof *turn), *start = scratch(count, sizeof *start);
    dice d = {3};
    for (int64_t i = 0; i < count; i++) {
        turn[i] = (i / size + 1) % size == i % size;
        start[i] = (double)roll(&d, 9);
    }
    void *host = scratch((int64_t)bytes, 1);
    EXPECT_OK(weft_convert(count, WEFT_F64, turn, type, host));
    void *p = on_device(ctx, host, bytes), *y = on_device(ctx, host, bytes),
         *z = on_device(ctx, host, bytes);
    EXPECT_OK(weft_convert(count, WEFT_F64, start, type, host));
    void *x = on_device(ctx, host, bytes), *w = on_device(ctx, host, bytes);
    gemm_case c = gemm_case_of(type, size, size, size);
    c.options.schedule = WEFT_SCHEDULE_STREAMK;
    c.options.workers = 7;
    gemm_plan(ctx, &c);
    weft_graph *graph;
    double *alpha, *beta;
    EXPECT_OK(weft_graph_create(ctx, &graph));
    EXPECT_OK(weft_graph_add_scalar(graph, 2, &alpha));
    EXPECT_OK(weft_graph_add_scalar(graph, 0, &beta));
    EXPECT_OK(weft_graph_add_gemm(graph, "first", c.gemm, alpha, p, x, NULL, y, NULL));
    EXPECT_OK(weft_graph_add_gemm(graph, "aside", c.gemm, NULL, p, w, NULL, z, NULL));
    EXPECT_OK(weft_graph_add_gemm(graph, "second", c.gemm, NULL, p, y, beta, x, NULL));
    EXPECT_OK(weft_graph_build(graph, NULL));
    EXPECT_OK(weft_graph_run(graph, STEPS));
    EXPECT_OK(weft_graph_set_scalar(graph, alpha, 0));
    EXPECT_OK(weft_graph_set_scalar(graph, beta, -1));
    EXPECT_OK(weft_graph_run(graph, 1));
    for (int pass = 0; pass < 2; pass++) {
        EXPECT_OK(weft_copy(ctx, host, pass ? z : x, bytes));
        EXPECT_OK(weft_convert(count, type, host, WEFT_F64, turn));
        for (int64_t i = 0; i < count; i++)
            EXPECT(turn[i] ==
                   (pass ? 1 : -32) * start[(i + (pass ? 1 : 2 * STEPS) * size) % count]);
    }
    EXPECT_ERROR(weft_gemm_tune(c.gemm, p, x, y), WEFT_ERR_ARGUMENT, "once a graph has it");
    weft_graph_destroy(&graph);
    weft_gemm_destroy(&c.gemm);
}

static void replays_in_a_graph(weft_context *ctx) {
    for (int i = 0; i < 8; i++)
        run_turns(ctx, gemm_types[i % 4], (weft_is_gpu(&ctx->device) ? 520 : 24) + i / 4);
}

static void converts_with_one_rounding(weft_context *ctx) {
    (void)ctx;
    const double values[] = {
        1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, -0.0, 1e-300, 65519, -INFINITY, 65520};
    uint16_t halves[LENGTH(values)];
    EXPECT_ERROR(weft_convert(LENGTH(values), WEFT_F64, values, WEFT_F16, halves), WEFT_ERR_LIMIT,
                 "element 6 is 65520, too large for f16");
    for (int i = 0; i < 6; i++)
        EXPECT(halves[i] == nearest_half(WEFT_F16, values[i]));
}

SUITE(gemm_plans) = {TEST(reports_its_balance),
                     TEST(stays_in_its_workspace_on_many_threads),
                     TEST(refuses_bad_problems),
                     TEST(refuses_bad_arrays),
                     TEST(takes_parts_of_one_array),
                     TEST(tuning_keeps_the_options_and_the_result),
                     TEST(replays_in_a_graph),
                     TEST(converts_with_one_rounding),
                     {0}};
