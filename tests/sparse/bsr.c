/* BSR storage, with holes, empty rows, blocks that ranks cut, and symmetry that comes and goes. */
#include "bsr.h"

#include "core/random.h"
#include "sparse/formats/sell/sell.h"
#include "sparse/matrix.h"
#include "support/systems.h"

#include <math.h>

enum {
    HALF_BAND = 12,   /* in blocks */
    EMPTY_EVERY = 211 /* block rows */
};

static uint64_t hash_of_pair(int64_t a, int64_t b) {
    return weft_hash_pair((uint64_t)weft_min(a, b), (uint64_t)weft_max(a, b));
}

/* Without symmetry blocks of 2 are only level with SELL, so they can afford few holes. */
static bool has_entry(int size, int phase, int64_t row, int64_t column) {
    int64_t block_row = (row + phase) / size, block_column = (column + phase) / size;
    if (block_row % EMPTY_EVERY == 7 || block_column % EMPTY_EVERY == 7 ||
        llabs(block_row - block_column) > HALF_BAND)
        return false;
    return row == column ||
           ((block_row == block_column || hash_of_pair(block_row, block_column) % 2) &&
            hash_of_pair(row, column) / 2 % (size == 2 ? 400 : 25) > 0);
}

sample make_block_sample(weft_context *ctx, int size, weft_type type, dice *d) {
    int phase = (int)roll(d, size), reach = (HALF_BAND + 1) * size;
    int64_t rows = (int64_t)size * 1100 * ctx->ranks + roll(d, 50);
    ctx->device.multiprocessors = 1;
    ctx->device.cache_bytes = (int64_t)weft_type_bytes(type) * size * size * 2000;
    sample s = {rows, rows, .type = type, .entries = scratch(rows * 2 * reach, sizeof(entry))};
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = weft_max(0, row - reach); column < weft_min(rows, row + reach);
             column++)
            if (has_entry(size, phase, row, column))
                s.entries[s.count++] = (entry){
                    row, column,
                    row == column ? 60 : (float)(weft_uniform(hash_of_pair(row, column)) - 0.5)};
    s.distinct = s.count;
    return s;
}

static int64_t share_start(const weft_context *ctx, const sample *s, int rank) {
    if (rank == 0 || rank == ctx->ranks)
        return rank == 0 ? 0 : s->rows;
    return s->rows / ctx->ranks * (rank == 2 ? 1 : rank) + 1;
}

static weft_csr own_rows(const weft_context *ctx, const sample *s) {
    return csr_of(s, share_start(ctx, s, ctx->rank), share_start(ctx, s, ctx->rank + 1), WEFT_I32,
                  0);
}

weft_matrix *plan_block_sample(weft_context *ctx, const sample *s, weft_matrix_options options) {
    weft_csr csr = own_rows(ctx, s);
    weft_matrix *matrix;
    EXPECT_OK(weft_matrix_from_csr(ctx, &csr, &options, &matrix));
    const weft_block *block =
        weft_block_exists(&matrix->diagonal) ? &matrix->diagonal : &matrix->off_diagonal;
    EXPECT(csr.rows == 0 ||
           block->ops == (options.reproducible ? &weft_sell_format : &weft_bsr_format));
    return matrix;
}

/* The lower blocks that are read where they lie. */
static int64_t count_unmirrored(weft_context *ctx, const weft_matrix *matrix) {
    if (matrix->diagonal.ops != &weft_bsr_format)
        return 0;
    const weft_bsr *b = matrix->diagonal.state;
    uint32_t mirrored;
    EXPECT_OK(weft_copy(ctx, &mirrored, b->mirrored, sizeof mirrored));
    return b->lower_blocks - mirrored;
}

static void check_products(weft_context *ctx, weft_matrix *matrix, const sample *s, dice *d) {
    double *x = make_vector(s, s->cols, d), *y = make_vector(s, s->rows, d);
    check_multiply(ctx, matrix, s, (product_case){-0.75, 1.5, x, y}, false);
    for (int64_t column = s->cols - 1; column >= 0; column -= 1 + roll(d, 200))
        x[column] = roll(d, 2) ? INFINITY : NAN;
    check_multiply(ctx, matrix, s, (product_case){1, 0, x, NULL}, false);
}

/* One entry outside the diagonal's blocks, in the rows and columns of rank 0. */
static entry *roll_entry(const weft_context *ctx, const sample *s, dice *d) {
    for (;;) {
        entry *e = &s->entries[roll(d, s->count)];
        if (llabs(e->row - e->column) >= WEFT_BSR_LARGEST &&
            weft_max(e->row, e->column) < share_start(ctx, s, 1))
            return e;
    }
}

static void blocks_lose_and_regain_symmetry(weft_context *ctx) {
    for (int trial = 2 * weft_bsr_smallest_on(&ctx->device); trial / 2 <= WEFT_BSR_LARGEST;
         trial++) {
        dice d = {(uint64_t)trial << 32};
        int size = trial / 2;
        ctx->device.threads = 1 + trial % 3;
        describe_case("trial %d", trial);
        sample s = make_block_sample(ctx, size, trial % 2 ? WEFT_F32 : WEFT_F64, &d);
        weft_matrix *matrix =
            plan_block_sample(ctx, &s, (weft_matrix_options)WEFT_MATRIX_OPTIONS_INIT);
        EXPECT(ctx->rank > 0 || ((const weft_bsr *)matrix->diagonal.state)->shape.size == size);
        entry *changed = roll_entry(ctx, &s, &d);
        for (int turn = 0; turn < 3; turn++) {
            ctx->device.isa = (weft_isa)weft_min(ctx->host.isa, (trial + turn) % 3);
            EXPECT(count_unmirrored(ctx, matrix) == (turn == 1 && ctx->rank == 0));
            check_products(ctx, matrix, &s, &d);
            changed->value = -changed->value;
            if (turn == 2)
                renew_values(&s, &d);
            EXPECT_OK(weft_matrix_set_values(matrix, own_rows(ctx, &s).values));
        }
        check_products(ctx, matrix, &s, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
}

/* One entry in 97 goes, so that the pattern is not symmetric either. */
static void check_transpose(weft_context *ctx, dice *d) {
    sample s = make_block_sample(ctx, 4, WEFT_F64, d);
    s.count = 0;
    for (int64_t i = 0; i < s.distinct; i++)
        if (i % 97 > 0)
            s.entries[s.count++] = s.entries[i];
    s.distinct = s.count;
    weft_matrix *matrix = plan_block_sample(ctx, &s, (weft_matrix_options)WEFT_MATRIX_OPTIONS_INIT);
    weft_matrix *transpose;
    check_products(ctx, matrix, &s, d);
    EXPECT_OK(weft_matrix_transpose(matrix, 0, &transpose));
    for (entry *e = s.entries; e < s.entries + s.count; e++)
        *e = (entry){e->column, e->row, e->value};
    check_products(ctx, transpose, &s, d);
    weft_matrix_destroy(&matrix);
}

static void solve_elasticity(weft_context *ctx) {
    weft_csr csr = WEFT_CSR_INIT;
    weft_matrix *matrix;
    ctx->device.cache_bytes = 384 << 10;
    EXPECT_OK(weft_csr_load(ctx, "mesh:elasticity-10k", WEFT_F64, &csr));
    EXPECT_OK(weft_matrix_from_csr(ctx, &csr, NULL, &matrix));
    double *ones = scratch(csr.rows, sizeof *ones), *side = scratch(csr.rows, sizeof *side);
    double *x = scratch(csr.rows, sizeof *x);
    for (int64_t row = 0; row < csr.rows; row++)
        ones[row] = 1;
    EXPECT_OK(weft_matrix_multiply(matrix, 1, ones, 0, side));
    weft_solver *solver = solver_of(matrix, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO);
    weft_solve_result result = WEFT_SOLVE_RESULT_INIT;
    EXPECT_OK(weft_solve(solver, side, x, NULL, &result));
    EXPECT(solver_info_of(solver).method == WEFT_SOLVER_CG);
    for (int64_t row = 0; row < csr.rows; row++)
        EXPECT(fabs(x[row] - 1) < 1e-4);
    EXPECT(ctx->ranks > 3 || matrix->diagonal.ops == &weft_bsr_format);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    weft_csr_free(&csr);
}

static void blocks_are_read_back_and_solved(weft_context *ctx) {
    dice d = {5};
    ctx->device.threads = 1;
    check_transpose(ctx, &d);
    ctx->device.multiprocessors = 1;
    solve_elasticity(ctx);
}

static void reproducible_blocks_keep_their_format(weft_context *ctx) {
    dice d = {7};
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.reproducible = 1;
    sample s = make_block_sample(ctx, 3, WEFT_F64, &d);
    weft_matrix *matrix = plan_block_sample(ctx, &s, options);
    check_products(ctx, matrix, &s, &d);
    weft_matrix_destroy(&matrix);
}

/* Blocks of 6 are also blocks of 3, which move more bytes. */
static void the_caller_names_the_block_size(weft_context *ctx) {
    dice d = {9};
    ctx->device.threads = 1;
    sample s = make_block_sample(ctx, 6, WEFT_F64, &d);
    s.count = 0;
    for (int64_t row = 0; row < s.rows; row++)
        for (int64_t column = weft_max(0, row - 6 * HALF_BAND);
             column < weft_min(s.rows, row + 6 * HALF_BAND); column++)
            if (llabs(row / 6 - column / 6) < 8 && hash_of_pair(row / 6, column / 6) % 2)
                s.entries[s.count++] = (entry){row, column, 1 + (double)((row + column) % 5)};
    s.distinct = s.count;
    weft_csr csr = own_rows(ctx, &s);
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    weft_matrix *matrix;
    const struct { int named, taken; } cases[] = {{WEFT_AUTO, 6}, {3, 3}, {5, 6}, {1, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("block_size %d", cases[i].named);
        options.block_size = cases[i].named;
        EXPECT_OK(weft_matrix_from_csr(ctx, &csr, &options, &matrix));
        const weft_bsr *b =
            matrix->diagonal.ops == &weft_bsr_format ? matrix->diagonal.state : NULL;
        EXPECT(csr.rows == 0 || (b ? b->shape.size : 0) == cases[i].taken);
        check_products(ctx, matrix, &s, &d);
        weft_matrix_destroy(&matrix);
    }
    for (options.block_size = 0; options.block_size <= 7; options.block_size += 7)
        EXPECT_ERROR(weft_matrix_from_csr(ctx, &csr, &options, &matrix), WEFT_ERR_ARGUMENT,
                     "block_size");
}

SUITE(bsr) = {TEST(the_caller_names_the_block_size),
              TEST(blocks_lose_and_regain_symmetry),
              TEST(blocks_are_read_back_and_solved),
              TEST(reproducible_blocks_keep_their_format),
              {0}};
