/* The planner's choice for two real devices, on patterns whose fastest format is known from
 * `weft-bench planner`. It needs neither device. */
#include "support/harness.h"

#include "sparse/block.h"
#include "sparse/formats/bsr/bsr.h"
#include "sparse/formats/colsorted/colsorted.h"
#include "sparse/formats/dia/dia.h"
#include "sparse/formats/segmented/segmented.h"
#include "sparse/formats/sell/sell.h"
#include "sparse/planner.h"

static const weft_device h100 = {.kind = WEFT_DEVICE_CUDA,
                                 .threads = 2,
                                 .multiprocessors = 132,
                                 .shared_or_l2_bytes = 227 << 10,
                                 .cache_bytes = 50 << 20};
static const weft_device zen4 = {.kind = WEFT_DEVICE_CPU,
                                 .threads = 2,
                                 .multiprocessors = 2,
                                 .isa = WEFT_ISA_AVX512,
                                 .shared_or_l2_bytes = 1 << 20,
                                 .cache_bytes = 32 << 20};

static void expect_choice(weft_context *ctx, const weft_device *device, const char *source,
                          weft_format reported, const weft_format_ops *ops) {
    weft_csr csr = WEFT_CSR_INIT;
    weft_block block;
    describe_case("%s", source);
    EXPECT_OK(weft_csr_load(ctx, source, WEFT_F64, &csr));
    EXPECT(csr.start_type == WEFT_I32 && csr.index_type == WEFT_I32);
    weft_pattern pattern = {csr.rows, csr.cols, csr.row_start, csr.columns, NULL};
    weft_device on_host = *device;
    on_host.ops = ctx->host.ops;
    weft_block_input input = {
        .stream = &(weft_stream){.device = &on_host}, &pattern, WEFT_F64, WEFT_F64};
    EXPECT_OK(weft_plan_block(&input, WEFT_FORMAT_AUTO, false, &block));
    EXPECT(block.reported == reported && block.ops == ops);
    weft_block_destroy(input.stream, &block);
    weft_csr_free(&csr);
}

static void long_even_rows_are_sliced(weft_context *ctx) {
    expect_choice(ctx, &h100, "block3:33", WEFT_FORMAT_SLICED, &weft_sell_format);
}

static void long_rows_over_few_columns_get_panels(weft_context *ctx) {
    expect_choice(ctx, &h100, "random:20000:1000000", WEFT_FORMAT_PANELS, &weft_segmented_format);
    expect_choice(ctx, &h100, "cloud:50000:100", WEFT_FORMAT_PANELS, &weft_segmented_format);
}

static void popular_columns_get_panels(weft_context *ctx) {
    expect_choice(ctx, &h100, "rmat:18:8", WEFT_FORMAT_PANELS, &weft_segmented_format);
}

static void short_scattered_rows_are_balanced_on_a_cpu(weft_context *ctx) {
    expect_choice(ctx, &zen4, "random:300000:1500000", WEFT_FORMAT_BALANCED,
                  &weft_segmented_format);
    expect_choice(ctx, &h100, "random:300000:1500000", WEFT_FORMAT_SLICED, &weft_sell_format);
}

static void short_scattered_rows_are_swept_on_a_gpu(weft_context *ctx) {
    expect_choice(ctx, &h100, "random:1000000:6000000", WEFT_FORMAT_PANELS, &weft_colsorted_format);
}

/* On a GPU that is small in proportion to the meshes. */
static void only_blocks_in_a_local_order_get_bsr(weft_context *ctx) {
    weft_device gpu = h100;
    gpu.multiprocessors = 2;
    gpu.cache_bytes = 512 << 10;
    expect_choice(ctx, &gpu, "mesh:elasticity-20k", WEFT_FORMAT_SLICED, &weft_bsr_format);
    expect_choice(ctx, &gpu, "mesh:elasticity-20k-shuffled", WEFT_FORMAT_SLICED, &weft_sell_format);
    expect_choice(ctx, &gpu, "mesh:poisson-20k", WEFT_FORMAT_SLICED, &weft_sell_format);
    expect_choice(ctx, &gpu, "block3:36", WEFT_FORMAT_SLICED, &weft_dia_format);
}

SUITE(planner) = {TEST(only_blocks_in_a_local_order_get_bsr),
                  TEST(short_scattered_rows_are_swept_on_a_gpu),
                  TEST(long_even_rows_are_sliced),
                  TEST(long_rows_over_few_columns_get_panels),
                  TEST(popular_columns_get_panels),
                  TEST(short_scattered_rows_are_balanced_on_a_cpu),
                  {0}};
