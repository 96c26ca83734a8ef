/* Products among the caller's own CUDA work, with no wait in between. */
#include "support/samples.h"

#include <cuda_runtime_api.h>
#include <unistd.h>

typedef struct chain {
    sample s;
    weft_matrix *matrix;
    weft_matrix_info info;
    cudaStream_t stream;
    size_t bytes;
    double *start, *x, *y;
} chain;

static chain start_chain(weft_context *ctx, sample_kind kind, weft_format format, weft_mode mode) {
    dice d = {7};
    chain c = {.s = make_sample(kind, 20000, 20000, WEFT_F64, &d)};
    EXPECT(!cudaStreamCreateWithFlags(&c.stream, cudaStreamNonBlocking));
    EXPECT_OK(weft_context_set_stream(ctx, c.stream));
    weft_triplets triplets = triplets_of(&c.s, ctx->rank, ctx->ranks, WEFT_I32, 0);
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.mode = mode;
    options.format = format;
    EXPECT_OK(weft_matrix_from_triplets(ctx, &triplets, &options, &c.matrix));
    c.info = info_of(c.matrix);
    c.bytes = (size_t)c.info.local_rows * sizeof(double);
    c.start = on_device(ctx, make_vector(&c.s, c.s.rows, &d) + c.info.first_row, c.bytes);
    c.x = on_device(ctx, scratch((int64_t)c.bytes, 1), c.bytes);
    c.y = on_device(ctx, scratch((int64_t)c.bytes, 1), c.bytes);
    return c;
}

static void end_chain(weft_context *ctx, chain *c) {
    weft_matrix_destroy(&c->matrix);
    EXPECT_OK(weft_context_set_stream(ctx, NULL));
    EXPECT(!cudaStreamDestroy(c->stream));
}

/* Each product reads what the one before wrote, and overwrites what that one read. */
static void enqueue_powers(weft_context *ctx, const chain *c, bool waits) {
    EXPECT(!cudaMemcpyAsync(c->x, c->start, c->bytes, cudaMemcpyDefault, c->stream));
    for (int power = 0; power < 12; power++) {
        if (waits)
            EXPECT_OK(weft_context_wait(ctx));
        EXPECT_OK(weft_matrix_multiply(c->matrix, 0.5, power % 2 ? c->y : c->x, power ? 0.25 : 0,
                                       power % 2 ? c->x : c->y));
    }
}

static void *take_result(weft_context *ctx, const chain *c) {
    void *result = scratch((int64_t)c->bytes, 1);
    EXPECT_OK(weft_copy(ctx, result, c->x, c->bytes));
    EXPECT(!cudaMemsetAsync(c->x, 0xff, c->bytes, c->stream));
    return result;
}

static void hold_up(void *unused) {
    (void)unused;
    usleep(20000);
}

static void queued_products_equal_awaited_ones(weft_context *ctx) {
    shrink_caches(&ctx->device);
    for (int trial = 0; trial < 6; trial++) {
        describe_case("trial %d", trial);
        chain c = start_chain(ctx, trial % 2 ? POPULAR : STENCIL, WEFT_FORMAT_SLICED + trial % 3,
                              WEFT_MODE_OVERLAP + trial % 4);
        enqueue_powers(ctx, &c, true);
        const void *awaited = take_result(ctx, &c);
        EXPECT(!cudaLaunchHostFunc(c.stream, hold_up, NULL)); /* x arrives late */
        enqueue_powers(ctx, &c, false);
        EXPECT(memcmp(awaited, take_result(ctx, &c), c.bytes) == 0);
        end_chain(ctx, &c);
    }
}

static void capture_works_on_one_rank_and_is_refused_on_more(weft_context *ctx) {
    for (weft_format format = WEFT_FORMAT_SLICED; format <= WEFT_FORMAT_PANELS; format++) {
        chain c = start_chain(ctx, POPULAR, format, WEFT_MODE_AUTO);
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        enqueue_powers(ctx, &c, true);
        const void *direct = take_result(ctx, &c);
        EXPECT(!cudaStreamBeginCapture(c.stream, cudaStreamCaptureModeGlobal));
        if (ctx->ranks == 1)
            enqueue_powers(ctx, &c, false);
        else
            EXPECT_ERROR(weft_matrix_multiply(c.matrix, 1, c.x, 0, c.y), WEFT_ERR_ARGUMENT,
                         "cannot be captured");
        EXPECT(!cudaStreamEndCapture(c.stream, &graph) &&
               !cudaGraphInstantiate(&executable, graph, 0));
        EXPECT(!cudaGraphLaunch(executable, c.stream));
        EXPECT(ctx->ranks > 1 || memcmp(direct, take_result(ctx, &c), c.bytes) == 0);
        EXPECT(!cudaGraphExecDestroy(executable) && !cudaGraphDestroy(graph));
        end_chain(ctx, &c);
    }
}

SUITE(streams) = {TEST(queued_products_equal_awaited_ones),
                  TEST(capture_works_on_one_rank_and_is_refused_on_more),
                  {0}};
