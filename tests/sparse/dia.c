/* DIA storage, with values that are symmetric or repeat, stop doing so, and meet an x that is not
 * finite. */
#include "support/systems.h"

#include "core/random.h"
#include "sparse/formats/dia/dia.h"
#include "sparse/matrix.h"
#include "sparse/planner.h"

#include <math.h>

typedef struct band {
    int block, count;
    int64_t offsets[9]; /* in blocks */
    int64_t rows, cols;
    bool has_mirrors;
} band;

static band roll_band(const weft_context *ctx, int most_block, dice *d) {
    band b = {1 + (int)roll(d, most_block), .has_mirrors = roll(d, 4) > 0};
    int side = 1 + (int)roll(d, 4);
    b.count = 2 * side + 1;
    for (int i = 1; i <= side; i++) {
        b.offsets[side + i] = b.offsets[side + i - 1] + 1 + roll(d, 2) * roll(d, 45);
        b.offsets[side - i] = -b.offsets[side + i] - !b.has_mirrors;
    }
    b.rows = (4100 + roll(d, 70)) * b.block * ctx->ranks;
    b.cols = b.rows + (ctx->ranks == 1 && roll(d, 2) ? roll(d, 60) - 30 : 0);
    return b;
}

/* Symmetric where it has mirror images, with a few holes and a diagonal that dominates. */
static sample sample_of(const band *b, weft_type type) {
    sample s = {b->rows, b->cols, .type = type};
    s.entries = scratch(b->rows * b->count * b->block, sizeof(entry));
    for (int64_t row = 0; row < b->rows; row++) {
        for (int i = 0; i < b->count * b->block; i++) {
            int64_t column = (row / b->block + b->offsets[i / b->block]) * b->block + i % b->block;
            uint64_t pair =
                weft_hash_pair((uint64_t)weft_min(row, column), (uint64_t)weft_max(row, column));
            if (column >= 0 && column < b->cols && (row == column || pair % 100 > 0))
                s.entries[s.count++] =
                    (entry){row, column, row == column ? 60 : (float)(weft_uniform(pair) - 0.5)};
        }
    }
    s.distinct = s.count;
    return s;
}

static weft_csr own_rows(const weft_context *ctx, const sample *s) {
    int64_t share = s->rows / ctx->ranks;
    return csr_of(s, share * ctx->rank, share * (ctx->rank + 1), WEFT_I32, 0);
}

static weft_matrix *plan(weft_context *ctx, const sample *s, bool reproducible) {
    weft_csr csr = own_rows(ctx, s);
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    weft_matrix *matrix;
    options.reproducible = reproducible;
    EXPECT_OK(weft_matrix_from_csr(ctx, &csr, &options, &matrix));
    EXPECT(
        (weft_block_exists(&matrix->diagonal) ? &matrix->diagonal : &matrix->off_diagonal)->ops ==
        &weft_dia_format);
    return matrix;
}

static const weft_dia *dia_of(const weft_block *block) {
    EXPECT(block->ops == &weft_dia_format);
    return block->state;
}

static bool reads_one_half(weft_context *ctx, const weft_matrix *matrix) {
    int is_unsymmetric;
    EXPECT_OK(
        weft_copy(ctx, &is_unsymmetric, dia_of(&matrix->diagonal)->is_unsymmetric, sizeof(int)));
    return dia_of(&matrix->diagonal)->lower_diagonals > 0 && !is_unsymmetric;
}

static void check_products(weft_context *ctx, weft_matrix *matrix, const sample *s, dice *d) {
    double *x = make_vector(s, s->cols, d), *y = make_vector(s, s->rows, d);
    check_multiply(ctx, matrix, s, (product_case){-0.75, 1.5, x, y}, false);
    for (int64_t column = 0; column < s->cols; column += 1 + roll(d, 40))
        x[column] = roll(d, 2) ? INFINITY : NAN;
    check_multiply(ctx, matrix, s, (product_case){1, 0, x, NULL}, false);
}

/* One entry off the diagonal, in the rows and columns of rank 0. */
static entry *roll_entry(const weft_context *ctx, const sample *s, dice *d) {
    int64_t inside = weft_min(s->rows / ctx->ranks, s->cols);
    for (;;) {
        entry *e = &s->entries[roll(d, s->count)];
        if (e->row != e->column && e->row < inside && e->column < inside)
            return e;
    }
}

static void prepare_device(weft_context *ctx, int trial) {
    ctx->device.multiprocessors = 2; /* so that a few thousand rows fill the GPU */
    ctx->device.threads = 1 + trial % 3;
    ctx->device.isa = (weft_isa)weft_min(ctx->host.isa, trial / 2 % 3);
    describe_case("trial %d", trial);
}

static int most_block(const weft_context *ctx) {
    return weft_is_gpu(&ctx->device) ? 6 : 1;
}

static void symmetry_comes_and_goes(weft_context *ctx) {
    int halved = 0, deep = 0;
    for (int trial = 0; trial < 12; trial++) {
        dice d = {(uint64_t)trial << 32};
        prepare_device(ctx, trial);
        band b = roll_band(ctx, most_block(ctx), &d);
        sample s = sample_of(&b, trial % 2 ? WEFT_F32 : WEFT_F64);
        weft_matrix *matrix = plan(ctx, &s, false);
        bool is_symmetric = b.has_mirrors && b.rows == b.cols;
        entry *changed = roll_entry(ctx, &s, &d);
        /* The blocks of the middle diagonal are read whole, so they need no symmetry. */
        bool spoils = ctx->rank == 0 && changed->row / b.block != changed->column / b.block;
        for (int turn = 0; turn < 3; turn++) {
            EXPECT(!is_symmetric || reads_one_half(ctx, matrix) == (turn != 1 || !spoils));
            check_products(ctx, matrix, &s, &d);
            changed->value = -changed->value;
            EXPECT_OK(weft_matrix_set_values(matrix, own_rows(ctx, &s).values));
        }
        halved += is_symmetric;
        deep += is_symmetric && weft_dia_is_deep(&dia_of(&matrix->diagonal)->diagonals);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
    EXPECT(halved > 1 && (deep > 0 || !weft_is_gpu(&ctx->device)));
}

/* Rows that are `period` apart get the same values, except in the first `varied`. */
static sample repeating_sample_of(const band *b, weft_type type, int64_t period, int64_t varied) {
    sample s = {b->rows, b->cols, .type = type};
    s.entries = scratch(b->rows * b->count * b->block, sizeof(entry));
    for (int64_t row = 0; row < b->rows; row++) {
        for (int i = 0; i < b->count * b->block; i++) {
            int64_t column = (row / b->block + b->offsets[i / b->block]) * b->block + i % b->block;
            uint64_t key =
                weft_hash_pair((uint64_t)(row < varied ? row : row % period), (uint64_t)i);
            if (column >= 0 && column < b->cols)
                s.entries[s.count++] = (entry){row, column, (float)(weft_uniform(key) - 0.5)};
        }
    }
    s.distinct = s.count;
    return s;
}

static bool reads_dictionary(weft_context *ctx, const weft_matrix *matrix) {
    const weft_dictionary *dictionary = &dia_of(&matrix->diagonal)->dictionary;
    uint32_t originals;
    EXPECT_OK(weft_copy(ctx, &originals, dictionary->count, sizeof originals));
    return weft_dictionary_pays(dictionary->groups, originals);
}

static void repeats_come_and_go(weft_context *ctx) {
    for (int trial = 0; trial < 12; trial++) {
        dice d = {(uint64_t)trial << 32};
        prepare_device(ctx, trial);
        band b = roll_band(ctx, most_block(ctx), &d);
        weft_type type = trial % 2 ? WEFT_F32 : WEFT_F64;
        int64_t period = 1 + roll(&d, 6);
        sample s = repeating_sample_of(&b, type, period, roll(&d, 200));
        weft_matrix *matrix = plan(ctx, &s, false);
        EXPECT(info_of(matrix).streamed_bytes <
               12 * b.rows * (b.count * b.block + 8) / 4 / ctx->ranks);
        for (int turn = 0; turn < 3; turn++) {
            EXPECT(reads_dictionary(ctx, matrix) == (turn != 1));
            check_products(ctx, matrix, &s, &d);
            s = repeating_sample_of(&b, type, period + 1, turn == 0 ? b.rows : 0);
            roll_entry(ctx, &s, &d)->value = 7;
            EXPECT_OK(weft_matrix_set_values(matrix, own_rows(ctx, &s).values));
        }
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
}

/* As SELL does, so that a rank's choice between the two changes no bit. */
static void a_row_is_one_chain_of_multiply_adds(weft_context *ctx) {
    for (int trial = 2; trial < 6; trial++) {
        dice d = {(uint64_t)trial << 40};
        prepare_device(ctx, trial);
        band b = roll_band(ctx, 1, &d);
        sample s = sample_of(&b, WEFT_F64);
        weft_matrix *matrix = plan(ctx, &s, true);
        weft_matrix_info info = info_of(matrix);
        double *x = make_vector(&s, s.cols, &d), *chains = scratch(s.rows, sizeof *chains);
        bool fuses = weft_is_gpu(&ctx->device) || ctx->device.isa > WEFT_ISA_PORTABLE;
        for (const entry *e = s.entries; e < s.entries + s.count; e++)
            chains[e->row] = fuses ? fma(e->value, x[e->column], chains[e->row])
                                   : e->value * x[e->column] + chains[e->row];
        const void *y = check_multiply(ctx, matrix, &s, (product_case){1, 0, x, NULL}, false);
        EXPECT(memcmp(y, chains + info.first_row, (size_t)info.local_rows * sizeof *chains) == 0);
        weft_matrix_destroy(&matrix);
    }
}

/* Which reads the entries back, and takes a dot product from the kernel. */
static void a_solver_works_on_them(weft_context *ctx) {
    dice d = {3};
    prepare_device(ctx, 5);
    int64_t rows = 9000 * (int64_t)ctx->ranks;
    band b = {most_block(ctx), 7, {-7, -3, -1, 0, 1, 3, 7}, rows, rows, true};
    linear_system s = system_of(sample_of(&b, WEFT_F64), WEFT_F64, &d);
    weft_matrix *matrix = plan(ctx, &s.real, false);
    weft_solver *solver = solver_of(matrix, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO);
    double *side = make_side(&s, rows, &d), *x = scratch(9000, sizeof *x);
    weft_solve_result result = WEFT_SOLVE_RESULT_INIT;
    EXPECT_OK(weft_solve(solver, side + info_of(matrix).first_row, x, NULL, &result));
    EXPECT(residual_of(&s, side, gather_vector(ctx, WEFT_F64, 9000, x)) <= 1e-8);
    EXPECT(solver_info_of(solver).method == WEFT_SOLVER_CG && result.iterations < 10);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
}

static void check_places(const weft_dia *d, const uint32_t *sources, const sample *s) {
    int64_t met = 0;
    for (int64_t at = 0; at < d->diagonals.count * d->stride; at++) {
        int diagonal = (int)(at / d->stride);
        int64_t row = at % d->stride, column = weft_dia_column(&d->diagonals, diagonal, row);
        bool has_entry = sources[at] != WEFT_NO_ENTRY;
        met += has_entry;
        EXPECT(!has_entry ||
               (s->entries[sources[at]].row == row && s->entries[sources[at]].column == column));
        if (diagonal >= d->lower_diagonals || row >= s->rows || s->rows != s->cols)
            continue;
        int64_t within = row % d->diagonals.block;
        uint32_t mirror =
            sources[weft_dia_start(d, diagonal, true) + within * d->stride + row - within];
        EXPECT(has_entry ? s->entries[mirror].row == column && s->entries[mirror].column == row
                         : mirror == WEFT_NO_ENTRY);
    }
    EXPECT(met == s->count);
}

/* Needs no GPU. */
static void a_gpus_blocks_and_their_mirrors_are_in_place(weft_context *ctx) {
    weft_context alone = {.ranks = 1};
    weft_device gpu = {ctx->host.ops, WEFT_DEVICE_CUDA, .threads = 3, .multiprocessors = 2};
    int largest = 0;
    for (int trial = 0; ctx->rank == 0 && trial < 12; trial++) {
        dice d = {(uint64_t)trial << 24};
        describe_case("trial %d", trial);
        band b = roll_band(&alone, 6, &d);
        sample s = sample_of(&b, WEFT_F32);
        weft_csr csr = csr_of(&s, 0, s.rows, WEFT_I32, 0);
        weft_pattern pattern = {s.rows, s.cols, csr.row_start, csr.columns, NULL};
        weft_block_input input = {
            .stream = &(weft_stream){.device = &gpu}, &pattern, s.type, s.type};
        weft_block block;
        EXPECT_OK(weft_plan_block(&input, WEFT_FORMAT_AUTO, false, &block));
        EXPECT((dia_of(&block)->lower_diagonals > 0) == b.has_mirrors);
        check_places(dia_of(&block), block.sources, &s);
        largest = (int)weft_max(largest, dia_of(&block)->diagonals.block);
        weft_block_destroy(input.stream, &block);
        release_scratch(ctx);
    }
    EXPECT(ctx->rank > 0 || largest > 3);
}

/* One entry has a diagonal of its own, which is affordable only beside many others. */
static void a_diagonal_outside_the_sample_is_found(weft_context *ctx) {
    weft_device gpu = {ctx->host.ops, WEFT_DEVICE_CUDA, .threads = 3, .multiprocessors = 2};
    for (int reach = 2; ctx->rank == 0 && reach <= 12; reach += 10) {
        sample s = {9000, 9000, .type = WEFT_F32, .entries = scratch(250000, sizeof(entry))};
        for (int64_t row = 0; row < s.rows; row++)
            for (int64_t column = weft_max(0, row - reach); column < weft_min(s.cols, row + 100);
                 column++)
                if (column <= row + reach || (row == 4321 && column == 4400))
                    s.entries[s.count++] = (entry){row, column, 1};
        weft_csr csr = csr_of(&s, 0, s.rows, WEFT_I32, 0);
        weft_pattern pattern = {s.rows, s.cols, csr.row_start, csr.columns, NULL};
        weft_block_input input = {
            .stream = &(weft_stream){.device = &gpu}, &pattern, s.type, s.type};
        weft_block block;
        EXPECT_OK(weft_plan_block(&input, WEFT_FORMAT_AUTO, false, &block));
        EXPECT((block.ops == &weft_dia_format) == (reach == 12));
        if (block.ops == &weft_dia_format)
            check_places(dia_of(&block), block.sources, &s);
        weft_block_destroy(input.stream, &block);
    }
}

SUITE(dia) = {TEST(a_diagonal_outside_the_sample_is_found),
              TEST(symmetry_comes_and_goes),
              TEST(repeats_come_and_go),
              TEST(a_row_is_one_chain_of_multiply_adds),
              TEST(a_solver_works_on_them),
              TEST(a_gpus_blocks_and_their_mirrors_are_in_place),
              {0}};
