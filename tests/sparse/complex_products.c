/* Complex SpMV and SpMM with complex scalars, against sums in long double. */
#include "support/systems.h"

#include "device/cpu/cpu.h"
#include "sparse/formats/segmented/segmented.h"
#include "sparse/formats/sell/sell.h"
#include "sparse/matrix.h"

#include <complex.h>
#include <float.h>
#include <math.h>

typedef long double complex exact;

typedef struct operands {
    double complex alpha, beta;
    double *x, *y; /* whole, with one vector after another */
    int vectors;
    int shift; /* the reals by which the device's arrays miss their alignment */
} operands;

static exact exact_of(double re, double im) {
    return re + (exact)I * im;
}

static exact element_at(const void *array, weft_type real_type, int64_t at) {
    return exact_of(weft_real_at(array, real_type, 2 * at),
                    weft_real_at(array, real_type, 2 * at + 1));
}

static long double size_of(exact z) {
    return fabsl(creall(z)) + fabsl(cimagl(z));
}

/* `result` is this rank's part of one vector. A row that meets an infinity is not checked. */
static void expect_rows(const linear_system *s, const operands *o, int vector,
                        weft_matrix_info info, const void *result) {
    exact *sums = scratch(info.local_rows, sizeof *sums);
    long double *sizes = scratch(info.local_rows, sizeof *sizes);
    for (int64_t i = 0; o->alpha != 0 && i < s->real.count; i++) {
        entry e = s->real.entries[i];
        int64_t row = e.row - info.first_row;
        if (row < 0 || row >= info.local_rows)
            continue;
        const double *x = o->x + 2 * (vector * info.cols + e.column);
        if (isinf(x[0])) {
            sizes[row] = INFINITY;
            continue;
        }
        exact term = exact_of(e.value, s->imaginary[i]) * exact_of(x[0], x[1]) * o->alpha;
        sums[row] += term;
        sizes[row] += size_of(term);
    }
    double tolerance = 32 * (s->type == WEFT_C64 ? FLT_EPSILON : DBL_EPSILON);
    for (int64_t row = 0; row < info.local_rows; row++) {
        exact kept =
            o->beta * element_at(o->y, WEFT_F64, vector * info.rows + info.first_row + row);
        exact error = element_at(result, s->real.type, row) - (sums[row] + kept);
        EXPECT(isinf(sizes[row]) || size_of(error) <= tolerance * (sizes[row] + size_of(kept)));
    }
}

/* The rank's rows of all vectors, on the device. Without `whole` they are NaN. */
static char *place(weft_context *ctx, const linear_system *s, const operands *o,
                   const double *whole, int64_t length, int64_t first, int64_t count) {
    size_t bytes = (size_t)count * weft_type_bytes(s->type);
    size_t shift = o->shift * weft_type_bytes(s->real.type), total = shift + o->vectors * bytes;
    char *host = memset(scratch((int64_t)total, 1), 0xff, total);
    for (int v = 0; whole && v < o->vectors; v++)
        memcpy(host + shift + v * bytes,
               typed(&s->real, whole, 2 * (v * length + first), 2 * count), bytes);
    return (char *)on_device(ctx, host, total) + shift;
}

/* Returns the rank's rows of the result. */
static char *check(weft_context *ctx, weft_matrix *matrix, const linear_system *s, operands o) {
    weft_matrix_info info = info_of(matrix);
    const char *x = place(ctx, s, &o, o.x, info.cols, info.first_col, info.local_cols);
    char *y =
        place(ctx, s, &o, o.beta != 0 ? o.y : NULL, info.rows, info.first_row, info.local_rows);
    if (o.vectors == 1) {
        EXPECT_OK(weft_matrix_multiply_complex(matrix, creal(o.alpha), cimag(o.alpha), x,
                                               creal(o.beta), cimag(o.beta), y));
    } else {
        weft_spmm *plan;
        EXPECT_OK(weft_spmm_create(matrix, o.vectors, WEFT_ORDER_FORTRAN, &plan));
        EXPECT_OK(weft_spmm_run_complex(plan, creal(o.alpha), cimag(o.alpha), x, WEFT_AUTO,
                                        creal(o.beta), cimag(o.beta), y, WEFT_AUTO));
        weft_spmm_destroy(&plan);
    }
    size_t bytes = weft_matrix_bytes(matrix, info.local_rows);
    char *result = from_device(ctx, y, o.vectors * bytes);
    for (int v = 0; v < o.vectors; v++)
        expect_rows(s, &o, v, info, result + v * bytes);
    return result;
}

static operands make_operands(const linear_system *s, int vectors, dice *d) {
    static const double complex alphas[] = {1, 0.75 - 1.5 * I, 2 * I},
                                betas[] = {0, -0.5, 0.25 * I, 1.25 + 0.5 * I};
    operands o = {.vectors = vectors, .shift = (int)roll(d, 2)};
    o.alpha = alphas[roll(d, LENGTH(alphas))];
    o.beta = betas[roll(d, LENGTH(betas))];
    o.x = make_side(s, vectors * s->real.cols, d);
    o.y = make_side(s, vectors * s->real.rows, d);
    return o;
}

/* The paths that a block takes: a bit for each coding of SELL, and then these. */
enum {
    SHARED_ROWS = 1 << WEFT_CODINGS,
    REORDERED = SHARED_ROWS << 1,
    NARROW_BLOCKS = SHARED_ROWS << 2,
    WIDE_BLOCKS = SHARED_ROWS << 3,
    SPILLS = SHARED_ROWS << 4
};

static int paths_of(const weft_block *block) {
    if (block->ops == &weft_segmented_format) {
        const weft_segmented *b = block->state;
        return REORDERED * (b->ordered_columns > 0) | NARROW_BLOCKS * (b->narrow_blocks > 1) |
               WIDE_BLOCKS * (b->column_blocks - b->narrow_blocks > 1) |
               SPILLS * (b->spill_count > 1);
    }
    if (block->ops != &weft_sell_format)
        return 0;
    const weft_sell *sell = block->state;
    int paths = SHARED_ROWS * (sell->lanes_per_row > 1);
    for (int coding = 0; coding < WEFT_CODINGS; coding++)
        paths |= (sell->coded_entries[coding] > 0) << coding;
    return paths;
}

static int check_formats(weft_context *ctx, const linear_system *s, dice *d) {
    int paths = 0;
    for (int format = WEFT_FORMAT_SLICED; format <= WEFT_FORMAT_PANELS + 1; format++) {
        weft_matrix_options options = USUAL_MATRIX;
        options.reproducible = format > WEFT_FORMAT_PANELS;
        options.format = options.reproducible ? WEFT_FORMAT_AUTO : (weft_format)format;
        options.mode = options.reproducible ? WEFT_MODE_AUTO : (weft_mode)roll(d, 5);
        weft_matrix *matrix = plan_system(ctx, s, options);
        paths |= paths_of(&matrix->diagonal);
        operands o = make_operands(s, 1, d);
        check(ctx, matrix, s, o);
        /* Padding points at the first column of a column block. */
        for (int64_t column = 0; column < s->real.cols; column += 32 * (1 + roll(d, 2)))
            o.x[2 * column] = INFINITY;
        o.shift = !o.shift;
        check(ctx, matrix, s, o);
        o.alpha = 0;
        check(ctx, matrix, s, o);
        if (s->real.cols < 2000)
            check(ctx, matrix, s, make_operands(s, 2 + (int)roll(d, 9), d));
        weft_matrix_destroy(&matrix);
    }
    return paths;
}

static void check_type(weft_context *ctx, weft_type type) {
    static const int64_t sizes[][2] = {{5, 0}, {33, 7}, {257, 1000}, {2001, 2001}, {700, 140000}};
    int paths = 0;
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        for (int i = 0; i < LENGTH(sizes); i++) {
            dice d = {(uint64_t)(sizes[i][0] * 1000 + kind)};
            describe_case("kind %d, size %d, type %d, %s", kind, i, type,
                          weft_isa_name(ctx->device.isa));
            sample pattern = make_sample(kind, sizes[i][0], sizes[i][1], weft_real_type(type), &d);
            linear_system s = system_of(pattern, type, &d);
            paths |= check_formats(ctx, &s, &d);
            release_scratch(ctx);
        }
    }
    int wanted =
        1 << WEFT_CODING_UNIFORM | 1 << WEFT_CODING_PAGED | 1 << WEFT_CODING_WIDE | REORDERED |
        NARROW_BLOCKS | WIDE_BLOCKS | SPILLS |
        (weft_is_gpu(&ctx->device) ? 1 << WEFT_CODING_SHAPES | SHARED_ROWS
                                   : 1 << WEFT_CODING_DIAGONALS | 1 << WEFT_CODING_COLUMNS);
    describe_case("type %d missed the paths %#x", type, wanted & ~paths);
    EXPECT(ctx->ranks > 1 || (paths & wanted) == wanted);
}

static void every_format_matches_the_reference(weft_context *ctx) {
    weft_device whole = ctx->device;
    shrink_caches(&ctx->device);
    ctx->device.multiprocessors = 2; /* so that a few thousand rows fill the GPU */
    bool takes_all = !weft_is_gpu(&ctx->device) && ctx->ranks == 1;
    for (weft_isa isa = takes_all ? WEFT_ISA_PORTABLE : whole.isa; isa <= whole.isa; isa++) {
        ctx->device.isa = isa;
        check_type(ctx, WEFT_C128);
        check_type(ctx, WEFT_C64);
    }
    ctx->device = whole;
}

/* Moving the rows down by three puts each in another slice and lane, and often another coding. */
static void reproducible_rows_keep_their_bits(weft_context *ctx) {
    for (int trial = 0; trial < 2 * SAMPLE_KINDS; trial++) {
        dice d = {(uint64_t)trial << 32};
        describe_case("trial %d", trial);
        weft_type type = trial < SAMPLE_KINDS ? WEFT_C128 : WEFT_C64;
        linear_system s = system_of(
            make_sample(trial % SAMPLE_KINDS, 500, 500, weft_real_type(type), &d), type, &d);
        weft_matrix_options options = USUAL_MATRIX;
        options.reproducible = true;
        operands o = make_operands(&s, 3, &d);
        o.y = make_side(&s, 3 * INT64_C(503), &d) + 6;
        const double *results[2];
        for (int64_t moved = 0; moved < 2; moved++) {
            weft_matrix *matrix = plan_system(ctx, &s, options);
            results[moved] =
                gather_vector(ctx, type, info_of(matrix).local_rows, check(ctx, matrix, &s, o)) +
                6 * moved;
            weft_matrix_destroy(&matrix);
            for (int64_t i = 0; i < s.real.count; i++)
                s.real.entries[i].row += 3;
            s.real.rows += 3;
            o.y -= moved ? 0 : 6;
            o.vectors = 1;
        }
        EXPECT(memcmp((const void *)results[0], (const void *)results[1], 1000 * sizeof(double)) ==
               0);
        release_scratch(ctx);
    }
}

static void the_fused_dot_is_the_real_part_of_the_hermitian_one(weft_context *ctx) {
    for (int trial = 0; trial < 6; trial++) {
        dice d = {(uint64_t)trial << 32};
        describe_case("trial %d", trial);
        linear_system s =
            system_of(make_sample(SCATTERED, 5001, 3003, WEFT_F64, &d), WEFT_C128, &d);
        weft_matrix_options options = USUAL_MATRIX;
        options.format = WEFT_FORMAT_SLICED + trial % 3;
        options.mode = trial / 3 ? WEFT_MODE_ONESHOT : WEFT_MODE_OVERLAP;
        weft_matrix *matrix = plan_system(ctx, &s, options);
        weft_matrix_info info = info_of(matrix);
        operands o = make_operands(&s, 1, &d);
        o.alpha = 1;
        o.beta = 0;
        size_t bytes = (size_t)weft_matrix_dot_parts(matrix) * sizeof(double);
        weft_epilogue epilogue = {
            place(ctx, &s, &o, NULL, info.rows, info.first_row, info.local_rows), .alpha = 1,
            .dot_parts = on_device(ctx, scratch((int64_t)bytes, 1), bytes),
            .dot_with = place(ctx, &s, &o, o.y, info.rows, info.first_row, info.local_rows)};
        const void *x = place(ctx, &s, &o, o.x, info.cols, info.first_col, info.local_cols);
        EXPECT_OK(weft_matrix_replay(matrix, x, &epilogue, WEFT_REPLAY_ALL));
        const void *y = from_device(ctx, epilogue.y, weft_matrix_bytes(matrix, info.local_rows));
        const double *parts = from_device(ctx, epilogue.dot_parts, bytes);
        expect_rows(&s, &o, 0, info, y);
        long double error = 0, size = 0;
        for (int64_t i = 0; i < weft_matrix_dot_parts(matrix); i++)
            error += parts[i];
        for (int64_t i = 0; i < info.local_rows; i++) {
            exact term =
                conjl(element_at(o.y, WEFT_F64, info.first_row + i)) * element_at(y, WEFT_F64, i);
            error -= creall(term);
            size += size_of(term);
        }
        EXPECT(fabsl(error) <= 1e-14 * size);
        weft_matrix_destroy(&matrix);
    }
}

static void a_real_matrix_refuses_imaginary_parts(weft_context *ctx) {
    linear_system s = dense_system(2, (const double[]){1, 2, 3, 4});
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_spmm *plan;
    double x[2] = {1, 1}, y[2];
    EXPECT_OK(weft_spmm_create(matrix, 1, WEFT_ORDER_C, &plan));
    EXPECT_ERROR(weft_matrix_multiply_complex(matrix, 1, 1, x, 0, 0, y), WEFT_ERR_ARGUMENT,
                 "alpha has an imaginary part");
    EXPECT_ERROR(weft_spmm_run_complex(plan, 1, 0, x, WEFT_AUTO, 0, 1, y, WEFT_AUTO),
                 WEFT_ERR_ARGUMENT, "beta has an imaginary part");
    EXPECT_OK(weft_matrix_multiply_complex(matrix, 1, 0, x, 0, 0, y));
    weft_spmm_destroy(&plan);
    weft_matrix_destroy(&matrix);
}

SUITE(complex_products) = {TEST(every_format_matches_the_reference),
                           TEST(reproducible_rows_keep_their_bits),
                           TEST(the_fused_dot_is_the_real_part_of_the_hermitian_one),
                           TEST(a_real_matrix_refuses_imaginary_parts),
                           {0}};
