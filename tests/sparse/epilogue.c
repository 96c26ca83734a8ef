/* The parts of the epilogue that only solvers use, in every format and with a split matrix. */
#include "support/samples.h"

#include "bsr.h"
#include "sparse/formats/colsorted/colsorted.h"
#include "sparse/matrix.h"
#include "sparse/planner.h"

#include <math.h>

typedef struct scalars {
    double alpha, beta;
    int skip;
} scalars;

/* Returns the dot product, and y in *result. */
static double run(weft_context *ctx, weft_matrix *matrix, const sample *s, product_case c,
                  const double *weights, int skip, void **result) {
    weft_matrix_info info = info_of(matrix);
    size_t y_bytes = weft_matrix_bytes(matrix, info.local_rows);
    scalars host = {c.alpha, c.beta, skip}, *device = on_device(ctx, &host, sizeof host);
    *result = typed(s, c.y, info.first_row, info.local_rows);
    int64_t count = weft_matrix_dot_parts(matrix);
    double *parts = scratch(count, sizeof *parts);
    weft_epilogue epilogue = {
        on_device(ctx, *result, y_bytes),
        NAN,
        NAN,
        &device->alpha,
        &device->beta,
        &device->skip,
        on_device(ctx, parts, (size_t)count * sizeof *parts),
        .dot_with = on_device(ctx, typed(s, weights, info.first_row, info.local_rows), y_bytes)};
    void *x = on_device(ctx, typed(s, c.x, info.first_col, info.local_cols),
                        weft_matrix_bytes(matrix, info.local_cols));
    EXPECT_OK(weft_matrix_replay(matrix, x, &epilogue, WEFT_REPLAY_ALL));
    EXPECT_OK(weft_copy(ctx, *result, epilogue.y, y_bytes));
    EXPECT_OK(weft_copy(ctx, parts, epilogue.dot_parts, (size_t)count * sizeof *parts));
    double dot = 0;
    for (int64_t i = 0; i < count; i++)
        dot += parts[i];
    return dot;
}

static void check_epilogue(weft_context *ctx, weft_matrix *matrix, const sample *s, dice *d) {
    weft_matrix_info info = info_of(matrix);
    product_case c = {1.25, roll(d, 2) ? -0.5 : 0, make_vector(s, s->cols, d),
                      make_vector(s, s->rows, d)};
    const double *weights = make_vector(s, s->rows, d);
    void *y;
    double dot = run(ctx, matrix, s, c, weights, 0, &y);
    expect_product(s, c, info.first_row, info.local_rows, y);
    long double want = 0, size = 0;
    for (int64_t i = 0; i < info.local_rows; i++) {
        want += (long double)weights[info.first_row + i] * weft_real_at(y, s->type, i);
        size += fabs(weft_real_at(y, s->type, i));
    }
    EXPECT(fabsl(dot - want) <= (s->type == WEFT_F32 ? 1e-7 : 1e-14) * size);
    EXPECT(run(ctx, matrix, s, c, weights, 0, &y) == dot);

    EXPECT(run(ctx, matrix, s, c, weights, 1, &y) == 0);
    EXPECT(memcmp(y, typed(s, c.y, info.first_row, info.local_rows),
                  weft_matrix_bytes(matrix, info.local_rows)) == 0);
}

/* Checks what the matrix's own products never ask of a block. */
static void check_block_operands(weft_context *ctx) {
    uint32_t row_start[] = {0, 1, 2};
    int32_t columns[] = {0, 1};
    double values[] = {2, 3}, ones[] = {1, 1}, y[] = {10, 20}, dot = 0;
    weft_pattern pattern = {2, 2, on_device(ctx, row_start, sizeof row_start),
                            on_device(ctx, columns, sizeof columns), NULL};
    weft_block_input input = {.stream = &ctx->stream, &pattern, WEFT_F64, WEFT_F64};
    weft_block block;
    EXPECT_OK(weft_plan_block(&input, WEFT_FORMAT_SLICED, false, &block));
    EXPECT_OK(weft_block_install(&ctx->stream, &block));
    EXPECT_OK(weft_block_fill(&ctx->stream, &block, on_device(ctx, values, sizeof values),
                              (weft_value_map){0}));
    weft_vec in = weft_one_vec(on_device(ctx, ones, sizeof ones), 2, WEFT_F64);
    weft_vec out = weft_one_vec(on_device(ctx, y, sizeof y), 2, WEFT_F64), pair = in, narrow = in;
    weft_epilogue epilogue = {
        .alpha = 1, .dot_parts = on_device(ctx, &dot, sizeof dot), .dot_with = in.data};
    pair.count = 2;
    narrow.type = WEFT_F32;
    EXPECT(weft_block_multiply(&ctx->stream, &block, pair, out, &epilogue) == WEFT_ERR_ARGUMENT);
    EXPECT(strstr(weft_last_error(), "one vector"));
    EXPECT(weft_block_multiply(&ctx->stream, &block, narrow, out, &epilogue) == WEFT_ERR_ARGUMENT);
    EXPECT(strstr(weft_last_error(), "precision"));
    /* A block without a row map can accumulate, and then counts only its own terms in the dot. */
    block.accumulates = true;
    EXPECT(block.tasks == 1);
    EXPECT_OK(weft_block_multiply(&ctx->stream, &block, in, out, &epilogue));
    EXPECT_OK(weft_copy(ctx, y, out.data, sizeof y));
    EXPECT_OK(weft_copy(ctx, &dot, epilogue.dot_parts, sizeof dot));
    EXPECT(y[0] == 12 && y[1] == 23 && dot == 5);
    weft_block_destroy(&ctx->stream, &block);
}

static void device_scalars_skip_and_dot(weft_context *ctx) {
    check_block_operands(ctx);
    shrink_caches(&ctx->device);
    for (int trial = 0; trial < 12; trial++) {
        dice d = {(uint64_t)trial << 32};
        weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
        options.format = WEFT_FORMAT_SLICED + trial % 3;
        options.mode = trial / 3 % 2 ? WEFT_MODE_ONESHOT : WEFT_MODE_OVERLAP;
        describe_case("trial %d", trial);
        sample s = make_sample(trial % 2 ? SCATTERED : STENCIL, 9001, 5003,
                               trial / 6 ? WEFT_F32 : WEFT_F64, &d);
        weft_triplets triplets = triplets_of(&s, ctx->rank, ctx->ranks, WEFT_I32, 0);
        weft_matrix *matrix;
        EXPECT_OK(weft_matrix_from_triplets(ctx, &triplets, &options, &matrix));
        check_epilogue(ctx, matrix, &s, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
}

static void likewise_over_many_columns(weft_context *ctx) {
    ctx->device.multiprocessors = 2;
    for (int trial = 0; trial < 2; trial++) {
        dice d = {(uint64_t)trial << 32};
        weft_matrix *matrix;
        sample s = make_sample(SCATTERED, 20001, 2000000, trial ? WEFT_F32 : WEFT_F64, &d);
        weft_triplets triplets = triplets_of(&s, ctx->rank, ctx->ranks, WEFT_I32, 0);
        EXPECT_OK(weft_matrix_from_triplets(ctx, &triplets, NULL, &matrix));
        EXPECT((matrix->diagonal.ops == &weft_colsorted_format) == weft_is_gpu(&ctx->device));
        check_epilogue(ctx, matrix, &s, &d);
        weft_matrix_destroy(&matrix);
    }
}

static void likewise_over_blocks(weft_context *ctx) {
    for (int size = weft_bsr_smallest_on(&ctx->device); size <= WEFT_BSR_LARGEST; size++) {
        dice d = {(uint64_t)size << 32};
        describe_case("blocks of %d", size);
        sample s = make_block_sample(ctx, size, size % 2 ? WEFT_F64 : WEFT_F32, &d);
        weft_matrix *matrix =
            plan_block_sample(ctx, &s, (weft_matrix_options)WEFT_MATRIX_OPTIONS_INIT);
        check_epilogue(ctx, matrix, &s, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
}

SUITE(epilogue) = {TEST(device_scalars_skip_and_dot),
                   TEST(likewise_over_many_columns),
                   TEST(likewise_over_blocks),
                   {0}};
