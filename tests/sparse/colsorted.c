/* Column-sorted row blocks: their tables on the host, and their SpMV on a GPU. */
#include "support/allocation_faults.h"
#include "support/samples.h"

#include "sparse/formats/colsorted/stages.h"
#include "sparse/matrix.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>

enum {
    SHARED_BYTES = 96 << 10
};

static weft_device small_gpu(const weft_context *ctx, int multiprocessors) {
    return (weft_device){ctx->host.ops, .kind = WEFT_DEVICE_CUDA, .threads = 3,
                         .multiprocessors = multiprocessors, .shared_or_l2_bytes = SHARED_BYTES};
}

static weft_pattern pattern_of(const sample *s) {
    weft_csr csr = csr_of(s, 0, s->rows, WEFT_I32, 0);
    return (weft_pattern){s->rows, s->cols, csr.row_start, csr.columns, NULL};
}

/* Counts in `met` how often each entry is found in its row and column. */
static void walk_block(const sample *s, const weft_colsorted *colsorted,
                       const weft_row_block *block, const uint32_t *sources, int *met) {
    int64_t *row_of = scratch(block->sums, sizeof *row_of),
            *last_step = scratch(block->sums, sizeof *last_step), sums = 0;
    for (int64_t row = block->first_row; row < block[1].first_row; row++)
        for (; sums < colsorted->row_ends[row]; sums++)
            row_of[sums] = row;
    EXPECT(sums == block->sums && sums <= colsorted->max_sums);
    EXPECT(block->first_step < block[1].first_step);
    for (int64_t at = block->first_step * INT64_C(2048); at < block[1].first_step * INT64_C(2048);
         at++) {
        int64_t sum = colsorted->codes[at] >> 17, step = 1 + at / 2048;
        int64_t column = colsorted->origins[at / 64] + colsorted->codes[at] % (1 << 17);
        EXPECT(column < s->cols && sum <= sums && (sum == sums) == (sources[at] == WEFT_NO_ENTRY));
        if (sum == sums)
            continue;
        EXPECT(last_step[sum] < step);
        last_step[sum] = step;
        EXPECT(s->entries[sources[at]].row == row_of[sum] &&
               s->entries[sources[at]].column == column);
        met[sources[at]]++;
    }
}

/* Returns the blocks, which are none if the sweep was declined. */
static int64_t check_tables(const weft_device *gpu, const sample *s) {
    weft_pattern pattern = pattern_of(s);
    weft_block_input input = {.stream = &(weft_stream){.device = gpu}, &pattern, s->type, s->type};
    weft_block built;
    int *met = scratch(s->count, sizeof *met);
    EXPECT_OK(weft_block_build(&weft_colsorted_format, &input, NULL, &built));
    if (!weft_block_exists(&built)) {
        EXPECT(!built.state && !built.sources);
        return 0;
    }
    const weft_colsorted colsorted = *(const weft_colsorted *)built.state;
    int64_t blocks = colsorted.block_count;
    EXPECT((colsorted.max_sums + 1) * (int64_t)weft_type_bytes(s->type) <= gpu->shared_or_l2_bytes);
    EXPECT(colsorted.blocks[0].first_row == 0 && colsorted.blocks[blocks].first_row == s->rows);
    EXPECT(colsorted.blocks[0].first_step == 0 &&
           colsorted.blocks[blocks].first_step == colsorted.steps);
    for (int64_t block = 0; block < blocks; block++)
        walk_block(s, &colsorted, &colsorted.blocks[block], built.sources, met);
    for (int64_t i = 0; i < s->count; i++)
        EXPECT(met[i] == 1);
    weft_block_destroy(input.stream, &built);
    return blocks;
}

static void no_two_entries_of_a_step_share_a_sum(weft_context *ctx) {
    int chosen[SAMPLE_KINDS] = {0}, several_waves = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        dice d = {seed << 32};
        sample_kind kind = seed % SAMPLE_KINDS;
        weft_device gpu = small_gpu(ctx, 1 + (int)roll(&d, 3));
        int64_t cols = kind == SKEWED ? 30000 : seed % 4 ? 30000 + roll(&d, 300000) : 9000000;
        describe_case("seed %" PRIu64, seed);
        sample s =
            make_sample(kind, 8000 + roll(&d, 12000), cols, roll(&d, 3) ? WEFT_F64 : WEFT_F32, &d);
        int64_t blocks = check_tables(&gpu, &s);
        chosen[kind] += blocks > 0;
        several_waves += blocks > gpu.multiprocessors;
        release_scratch(ctx);
    }
    EXPECT(chosen[SCATTERED] && chosen[SKEWED] && chosen[POPULAR] && chosen[BLOCKS] &&
           several_waves);
}

static void a_row_longer_than_a_share_is_declined(weft_context *ctx) {
    dice d = {1};
    weft_device gpu = small_gpu(ctx, 8);
    sample s = make_sample(SKEWED, 100, 200000, WEFT_F64, &d);
    EXPECT(check_tables(&gpu, &s) == 0);
}

static void one_long_row_does_not_enlarge_the_other_blocks(weft_context *ctx) {
    const int64_t rows = 60000, length = 3, longest = 100000;
    dice d = {3};
    weft_device gpu = small_gpu(ctx, 1);
    sample s = {rows + 1, longest, rows * length + longest, .type = WEFT_F64};
    s.entries = scratch(s.count, sizeof *s.entries);
    for (int64_t i = 0; i < rows * length; i++)
        s.entries[i] = (entry){i / length, i % length * 30000 + roll(&d, 30000), 1};
    for (int64_t i = 0; i < longest; i++)
        s.entries[rows * length + i] = (entry){rows, i, 1};
    EXPECT(check_tables(&gpu, &s) > 1);
}

/* A row's run of columns takes a step for each, and the next row's is too far to share a strip. */
static void too_much_padding_is_declined(weft_context *ctx) {
    const int64_t rows = 1500, length = 100;
    weft_device gpu = small_gpu(ctx, 1);
    sample s = {rows, 256 * rows * length, rows * length, .type = WEFT_F32};
    s.entries = scratch(s.count, sizeof *s.entries);
    for (int64_t i = 0; i < s.count; i++)
        s.entries[i] = (entry){i / length, i / length * 256 * length + i % length, 1};
    weft_pattern pattern = pattern_of(&s);
    weft_colsorted cut = {0};
    weft_row_span *spans;
    weft_workspace work = {.stream = &(weft_stream){.device = &gpu}};
    EXPECT_OK(weft_cut_row_blocks(&work, &pattern, s.count, sizeof(float), &cut, &spans));
    EXPECT(cut.block_count == 1 && check_tables(&gpu, &s) == 0);
    weft_workspace_close(&work);
    free(spans);
    free(cut.row_ends);
}

/* Only the first columns are used, so that the strips are full. */
static void a_block_and_a_column_may_need_more_than_32_bits(weft_context *ctx) {
    const int64_t blocks = 129, rows = blocks * 2048, length = 32;
    dice d = {4};
    weft_device gpu = small_gpu(ctx, (int)blocks);
    sample s = {rows, (1 << 24) + 1, rows * length, .type = WEFT_F32};
    s.entries = scratch(s.count, sizeof *s.entries);
    for (int64_t i = 0; i < s.count; i++)
        s.entries[i] = (entry){i / length, i % length * 30000 + roll(&d, 30000), 1};
    EXPECT(check_tables(&gpu, &s) == blocks);
}

static struct {
    weft_device_ops plain;
    int64_t now, peak;
} pool;

static weft_status allocate_counted(const weft_stream *stream, size_t bytes, void **memory) {
    WEFT_TRY(pool.plain.allocate_pooled(stream, bytes, memory));
    pool.now += (int64_t)malloc_usable_size(*memory);
    pool.peak = weft_max(pool.peak, pool.now);
    return WEFT_OK;
}

static void release_counted(const weft_stream *stream, void *memory) {
    pool.now -= (int64_t)malloc_usable_size(memory);
    pool.plain.release_pooled(stream, memory);
}

static void building_takes_under_twice_the_bytes_of_the_csr(weft_context *ctx) {
    dice d = {5};
    weft_device gpu = small_gpu(ctx, 2);
    weft_device_ops ops = pool.plain = *gpu.ops;
    ops.allocate_pooled = allocate_counted;
    ops.release_pooled = release_counted;
    gpu.ops = &ops;
    sample s = make_sample(SCATTERED, 20000, 100000, WEFT_F64, &d);
    EXPECT(check_tables(&gpu, &s) > 0);
    EXPECT(pool.now == 0 && pool.peak < 2 * (12 * s.count + 4 * s.rows));
}

static void any_request_for_memory_may_fail(weft_context *ctx) {
    dice d = {2};
    weft_device gpu = small_gpu(ctx, 2);
    sample s = make_sample(SCATTERED, 3000, 100000, WEFT_F64, &d);
    weft_pattern pattern = pattern_of(&s);
    int64_t refused = 0;
    for (weft_status status = WEFT_ERR_MEMORY; status != WEFT_OK;) {
        weft_block_input input = {
            .stream = &(weft_stream){.device = &gpu}, &pattern, WEFT_F64, WEFT_F64};
        weft_block built;
        start_counting(++refused, true);
        status = weft_block_build(&weft_colsorted_format, &input, NULL, &built);
        EXPECT(status == WEFT_OK ? weft_block_exists(&built) : status == WEFT_ERR_MEMORY);
        if (status == WEFT_OK)
            weft_block_destroy(input.stream, &built);
        EXPECT(stop_counting().count[HOST_MEMORY] == 0);
    }
    EXPECT(refused > 8);
}

SUITE(colsorted_layouts) = {TEST(no_two_entries_of_a_step_share_a_sum),
                            TEST(a_row_longer_than_a_share_is_declined),
                            TEST(one_long_row_does_not_enlarge_the_other_blocks),
                            TEST(too_much_padding_is_declined),
                            TEST(a_block_and_a_column_may_need_more_than_32_bits),
                            TEST(building_takes_under_twice_the_bytes_of_the_csr),
                            TEST(any_request_for_memory_may_fail),
                            {0}};

static void check_products(weft_context *ctx, weft_matrix *matrix, const sample *s, dice *d) {
    double *x = make_vector(s, s->cols, d), *y = make_vector(s, s->rows, d);
    size_t bytes = weft_matrix_bytes(matrix, info_of(matrix).local_rows);
    const void *first = check_multiply(ctx, matrix, s, (product_case){1, 0, x, NULL}, false);
    check_multiply(ctx, matrix, s, (product_case){-0.75, 1.5, x, y}, false);
    for (int run = 0; run < 3; run++)
        EXPECT(!memcmp(first, check_multiply(ctx, matrix, s, (product_case){1, 0, x, NULL}, false),
                       bytes));
    /* Padding reads the first column, or that of another entry. */
    for (int64_t column = 0; column < s->cols; column += 1 + roll(d, 200))
        x[column] = INFINITY;
    check_multiply(ctx, matrix, s, (product_case){2, 0, x, NULL}, false);
}

static void products_match_the_reference(weft_context *ctx) {
    static const sample_kind kinds[] = {SCATTERED, POPULAR, SKEWED};
    int64_t chosen[3] = {0}, off_diagonal = 0;
    ctx->device.shared_or_l2_bytes = SHARED_BYTES;
    for (int trial = 0; trial < 6; trial++) {
        dice d = {(uint64_t)trial << 32};
        sample_kind kind = kinds[trial % 3];
        describe_case("trial %d", trial);
        ctx->device.multiprocessors = kind == SKEWED ? 1 : 2;
        sample s = make_sample(kind, kind == SKEWED ? 30000 : 40001, trial == 3 ? 9000000 : 200001,
                               trial % 2 ? WEFT_F32 : WEFT_F64, &d);
        weft_triplets triplets = triplets_of(&s, ctx->rank, ctx->ranks, WEFT_I32, 0);
        weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
        weft_matrix *matrix;
        options.format = WEFT_FORMAT_PANELS;
        options.mode = trial < 3 ? WEFT_MODE_OVERLAP : WEFT_MODE_ONESHOT;
        EXPECT_OK(weft_matrix_from_triplets(ctx, &triplets, &options, &matrix));
        chosen[trial % 3] += matrix->diagonal.ops == &weft_colsorted_format;
        off_diagonal +=
            matrix->off_diagonal.ops == &weft_colsorted_format && matrix->off_diagonal.row_map;
        check_products(ctx, matrix, &s, &d);
        renew_values(&s, &d);
        EXPECT_OK(weft_matrix_set_values(
            matrix, triplets_of(&s, ctx->rank, ctx->ranks, WEFT_I32, 0).values));
        check_products(ctx, matrix, &s, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
    EXPECT(ctx->ranks > 1 ? off_diagonal > 0 : chosen[0] == 2 && chosen[1] == 2 && chosen[2] == 2);
}

SUITE(colsorted) = {TEST(products_match_the_reference), {0}};
