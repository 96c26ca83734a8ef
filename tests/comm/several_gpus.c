/* A host with several GPUs, on the fake device: who takes which, and arrays on the wrong one. */
#include "comm/setup/gpu_choice.h"
#include "comm/setup/gpu_claim.h"
#include "support/fake_gpu.h"
#include "support/fields.h"
#include "support/graphs.h"

/* GPU n of the host is number n - first to this rank. */
static weft_gpu_list list_of(int first, int count, int current) {
    weft_gpu_list list = {count, current, {0}};
    for (int i = 0; i < count; i++)
        list.identities[i] = 100 + first + i;
    return list;
}

static int choice(const weft_context *ctx, weft_gpu_list list, int asked, int place) {
    int gpu;
    EXPECT_OK(weft_choose_gpu(ctx, &list, asked, place, &gpu));
    return gpu;
}

static void ranks_spread_over_the_gpus(weft_context *ctx) {
    int rank = ctx->rank;
    weft_gpu_list four = list_of(0, 4, WEFT_AUTO);
    EXPECT(choice(ctx, four, WEFT_AUTO, rank) == rank);
    EXPECT(choice(ctx, list_of(0, 2, WEFT_AUTO), WEFT_AUTO, rank) == rank % 2);
    /* The context has the host's ranks from 1 on, and then every fourth. */
    EXPECT(choice(ctx, four, WEFT_AUTO, rank + 1) == (rank + 1) % 4);
    EXPECT(choice(ctx, four, WEFT_AUTO, 4 * rank) == rank);
    /* The last rank has asked for the GPU that the first would take. */
    int last = ctx->ranks - 1;
    EXPECT(choice(ctx, four, rank == last ? 0 : WEFT_AUTO, rank) == (rank == last ? 0 : rank + 1));
    EXPECT(choice(ctx, list_of(0, rank ? 4 : 0, WEFT_AUTO), WEFT_AUTO, rank) ==
           (rank ? rank : WEFT_AUTO));
}

static void ranks_do_not_pile_onto_the_current_gpu(weft_context *ctx) {
    weft_gpu_list touched = list_of(0, 4, 0);
    int gpu;
    if (ctx->ranks > 1)
        EXPECT_ERROR(weft_choose_gpu(ctx, &touched, WEFT_AUTO, ctx->rank, &gpu), WEFT_ERR_ARGUMENT,
                     "would share GPU 0, which CUDA has made current, while GPU 1 is free");
    EXPECT(choice(ctx, touched, 0, ctx->rank) == 0);
    EXPECT(choice(ctx, list_of(0, 1, 0), WEFT_AUTO, ctx->rank) == 0);
    EXPECT(choice(ctx, list_of(0, 4, 3 - ctx->rank), WEFT_AUTO, ctx->rank) == 3 - ctx->rank);
    EXPECT(choice(ctx, list_of(2 * ctx->rank, 2, 0), WEFT_AUTO, ctx->rank) == 0);
}

/* The ranks claim in turn, as those of separate contexts would, and rank 0 first. */
static weft_status claim(const weft_context *ctx, weft_gpu_list list, int gpu) {
    weft_status status = WEFT_OK;
    EXPECT_OK(weft_claim_gpu(&list, WEFT_AUTO, ctx->rank, ctx->ranks));
    for (int turn = 0; turn < ctx->ranks; turn++) {
        EXPECT_OK(weft_synchronize(ctx));
        status = turn == ctx->rank ? weft_claim_gpu(&list, gpu, ctx->rank, ctx->ranks) : status;
    }
    EXPECT_OK(weft_synchronize(ctx));
    return status;
}

static void separate_contexts_do_not_pile_onto_gpu_0(weft_context *ctx) {
    weft_gpu_list four = list_of(0, 4, 0);
    EXPECT(claim(ctx, four, 0) == (ctx->rank > 0 ? WEFT_ERR_ARGUMENT : WEFT_OK));
    EXPECT_OK(claim(ctx, four, ctx->ranks - 1 - ctx->rank));
    EXPECT_OK(claim(ctx, list_of(0, 2, 0), ctx->rank % 2));
    EXPECT_OK(claim(ctx, list_of(4 * ctx->rank, 4, 0), 0));
    EXPECT_OK(claim(ctx, four, WEFT_AUTO));
}

static void the_launcher_numbers_the_ranks_of_a_host(weft_context *ctx) {
    if (ctx->ranks > 1)
        EXPECT(weft_launcher_host_rank(-1) == ctx->rank &&
               weft_launcher_host_ranks() == ctx->ranks);
}

static double foreign[8];
static weft_location (*locate_own)(const void *memory);

static weft_location locate(const void *memory) {
    return memory == foreign ? WEFT_ON_OTHER_GPU : locate_own(memory);
}

#define EXPECT_FOREIGN(call) EXPECT_ERROR(call, WEFT_ERR_ARGUMENT, "on another GPU")

static void an_array_on_another_gpu_is_refused(weft_context *ctx) {
    static weft_device_ops ops;
    ops = *ctx->device.ops;
    locate_own = ops.locate;
    ops.locate = locate;
    ctx->device.ops = &ops;
    double *own = on_device(ctx, foreign, sizeof foreign);
    weft_halo halo = {sizeof halo, 1, {ctx->ranks, 1, 1}, {1, 0, 0}, 0, {1, 1, 1}};
    weft_view right = {sizeof right, own, 0, {8}, {1}, .dims = 1}, wrong = right;
    weft_exchange *plan;
    wrong.array = ctx->rank == 0 ? foreign : own;
    EXPECT_FOREIGN(weft_exchange_create_halo(ctx, &halo, &wrong, 1, NULL, &plan));
    EXPECT_OK(weft_exchange_create_halo(ctx, &halo, &right, 1, NULL, &plan));
    EXPECT_FOREIGN(weft_exchange_swap(plan, own, foreign));
    weft_graph *graph = new_graph(ctx);
    weft_graph_add_exchange(graph, NULL, plan, NULL);
    build_graph(graph, NULL);
    EXPECT_FOREIGN(weft_graph_swap(graph, own, foreign));
    weft_graph_destroy(&graph);
    weft_exchange_destroy(&plan);

    graph = new_graph(ctx);
    add_task(ctx, graph, "kernel", NULL, (int64_t *)wrong.array, 0);
    EXPECT_FOREIGN(weft_graph_build(graph, NULL));
    weft_graph_destroy(&graph);
    weft_csr csr = WEFT_CSR_INIT;
    weft_matrix *matrix;
    csr.rows = csr.cols = 1;
    csr.row_start = foreign;
    EXPECT_FOREIGN(weft_matrix_from_csr(ctx, &csr, NULL, &matrix));
    EXPECT(strstr(weft_fault_of_array(&ctx->device, foreign, WEFT_F64), "another GPU"));
}

static void write_sevens(const void *argument) {
    double *u = *(double *const *)argument;
    u[1] = u[2] = 7;
}

static void a_field_on_the_host_waits_for_the_kernel_that_writes_it(weft_context *ctx) {
    double *u = scratch(4, sizeof *u);
    weft_halo halo = {sizeof halo, 1, {ctx->ranks, 1, 1}, {1, 0, 0}, 0, {1, 1, 1}};
    weft_view view = {sizeof view, u, 0, {4}, {1}, .dims = 1};
    weft_exchange_options options = WEFT_EXCHANGE_OPTIONS_INIT;
    weft_exchange *plan;
    options.reversible = 1;
    EXPECT_OK(weft_exchange_create_halo(ctx, &halo, &view, 1, &options, &plan));
    launch_on_fake_gpu(NULL, write_sevens, &u, sizeof u);
    EXPECT_OK(weft_exchange_run(plan));
    EXPECT(u[0] == 7 && u[3] == 7);
    u[1] = u[2] = 0;
    EXPECT_OK(weft_exchange_begin_reverse(plan, WEFT_SUM));
    launch_on_fake_gpu(NULL, write_sevens, &u, sizeof u);
    EXPECT_OK(weft_exchange_end(plan, WEFT_NO_TIMEOUT));
    EXPECT_OK(weft_context_wait(ctx));
    EXPECT(u[1] == 14 && u[2] == 14);
    weft_exchange_destroy(&plan);
}

SUITE(several_gpus) = {TEST(ranks_spread_over_the_gpus),
                       TEST(ranks_do_not_pile_onto_the_current_gpu),
                       TEST(separate_contexts_do_not_pile_onto_gpu_0),
                       TEST(the_launcher_numbers_the_ranks_of_a_host),
                       TEST(an_array_on_another_gpu_is_refused),
                       TEST(a_field_on_the_host_waits_for_the_kernel_that_writes_it),
                       {0}};
