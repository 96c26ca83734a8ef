/* Several vectors at once: every format, type, layout and mode against the reference. */
#include "support/harness.h"

#include "bsr.h"
#include "support/systems.h"

#include <math.h>

enum {
    GAP_BYTE = 0x5a,
    MAX_VECTORS = 19
};

typedef struct spmm_case {
    int vectors;
    weft_order order;
    int64_t gap;        /* the elements that the leading dimensions have to spare */
    bool has_same_bits; /* as the product with one vector */
    bool has_infinity;  /* in the second vector */
} spmm_case;

/* A rank's rows of X or Y, with gaps. */
typedef struct operand {
    char *host;
    int64_t rows, ld;
    size_t element_bytes, bytes;
    weft_order order;
} operand;

static operand make_operand(const weft_spmm_info *info, int64_t rows, int64_t gap) {
    bool by_rows = info->order == WEFT_ORDER_C;
    operand a = {.rows = rows,
                 .ld = (by_rows ? info->vectors : rows) + gap,
                 .element_bytes = weft_type_bytes(info->value_type),
                 .order = info->order};
    a.bytes = (size_t)((by_rows ? rows : info->vectors) * a.ld) * a.element_bytes;
    a.host = memset(scratch((int64_t)a.bytes + 1, 1), GAP_BYTE, a.bytes);
    return a;
}

static char *element(const operand *a, int64_t row, int64_t vector) {
    int64_t at = a->order == WEFT_ORDER_C ? row * a->ld + vector : vector * a->ld + row;
    return a->host + (size_t)at * a->element_bytes;
}

static void put_vector(const operand *a, int vector, const char *from) {
    for (int64_t row = 0; row < a->rows; row++)
        memcpy(element(a, row, vector), from + (size_t)row * a->element_bytes, a->element_bytes);
}

/* Leaves a gap in its place. */
static char *take_vector(const operand *a, int vector) {
    char *to = scratch(a->rows + 1, a->element_bytes);
    for (int64_t row = 0; row < a->rows; row++) {
        memcpy(to + (size_t)row * a->element_bytes, element(a, row, vector), a->element_bytes);
        memset(element(a, row, vector), GAP_BYTE, a->element_bytes);
    }
    return to;
}

static void run(weft_context *ctx, weft_spmm *plan, product_case c, const operand *x,
                const operand *y, bool on_host) {
    void *to = on_host ? y->host : on_device(ctx, y->host, y->bytes);
    const void *from = on_host ? x->host : on_device(ctx, x->host, x->bytes);
    EXPECT_OK(weft_spmm_run(plan, c.alpha, from, x->ld, c.beta, to, y->ld));
    if (!on_host)
        EXPECT_OK(weft_copy(ctx, y->host, to, y->bytes));
}

static void check_layout(weft_context *ctx, weft_matrix *matrix, const linear_system *s,
                         spmm_case asked, dice *d) {
    weft_matrix_info split = info_of(matrix);
    weft_spmm_info info = WEFT_SPMM_INFO_INIT;
    weft_spmm *plan;
    EXPECT_OK(weft_spmm_create(matrix, asked.vectors, asked.order, &plan));
    EXPECT_OK(weft_spmm_get_info(plan, &info));
    EXPECT(info.sent_bytes == asked.vectors * split.sent_bytes && info.sent_messages <= ctx->ranks);
    sample form = real_form(s);
    int parts = weft_type_parts(s->type);
    int64_t first_row = parts * split.first_row, rows = parts * split.local_rows;
    operand x = make_operand(&info, split.local_cols, asked.gap),
            y = make_operand(&info, split.local_rows, asked.gap);
    product_case cases[MAX_VECTORS],
        scalars = {roll(d, 8) ? 1.3f : 0, roll(d, 2) ? -0.3f : 0, NULL, NULL};
    char *xs[MAX_VECTORS], *ys[MAX_VECTORS];
    for (int v = 0; v < asked.vectors; v++) {
        double *whole_x = make_side(s, split.cols, d);
        if (asked.has_infinity && v == 1)
            whole_x[roll(d, split.cols)] = INFINITY;
        cases[v] =
            (product_case){scalars.alpha, scalars.beta, whole_x, make_side(s, split.rows, d)};
        xs[v] = typed(&form, whole_x, parts * split.first_col, parts * split.local_cols);
        ys[v] = typed(&form, cases[v].y, first_row, rows);
        if (scalars.beta == 0)
            memset(ys[v], 0xff, (size_t)y.rows * y.element_bytes);
        put_vector(&x, v, xs[v]);
        put_vector(&y, v, ys[v]);
    }
    run(ctx, plan, scalars, &x, &y, roll(d, 3) == 0);
    for (int v = 0; v < asked.vectors; v++) {
        const char *result = take_vector(&y, v);
        if (!asked.has_infinity || v != 1 || parts == 1)
            expect_product(&form, cases[v], first_row, rows, result);
        if (!asked.has_same_bits)
            continue;
        EXPECT_OK(weft_matrix_multiply(matrix, scalars.alpha, xs[v], scalars.beta, ys[v]));
        EXPECT(memcmp(result, ys[v], (size_t)y.rows * y.element_bytes) == 0);
    }
    for (size_t at = 0; at < y.bytes; at++)
        EXPECT(y.host[at] == GAP_BYTE);
    weft_spmm_destroy(&plan);
}

/* The first case is the one that the kernels are made for. */
static void check_layouts(weft_context *ctx, weft_matrix *matrix, const linear_system *s,
                          spmm_case c, dice *d) {
    for (int turn = 0; turn < 3; turn++) {
        c.vectors = turn == 0 ? 8 : 1 + (int)roll(d, MAX_VECTORS);
        c.order = turn < 2 ? WEFT_ORDER_C : WEFT_ORDER_FORTRAN;
        c.gap = turn == 0 ? 0 : roll(d, 3);
        check_layout(ctx, matrix, s, c, d);
    }
}

static const weft_type types[] = {WEFT_F64, WEFT_F32, WEFT_C128, WEFT_C64};

static void several_vectors_in_every_format(weft_context *ctx) {
    weft_device whole = ctx->device;
    shrink_caches(&ctx->device);
    for (int trial = 0; trial < 5 * SAMPLE_KINDS; trial++) {
        dice d = {(uint64_t)trial << 32};
        describe_case("trial %d", trial);
        weft_type type = types[roll(&d, 2) ? roll(&d, 2) : roll(&d, 4)];
        int64_t rows = trial == 0 ? 0 : roll(&d, 400), cols = roll(&d, 2) ? rows : roll(&d, 3000);
        linear_system s = system_of(
            make_sample(trial % SAMPLE_KINDS, rows, cols, weft_real_type(type), &d), type, &d);
        weft_matrix_options options = USUAL_MATRIX;
        options.reproducible = trial / SAMPLE_KINDS == 4;
        options.format = (weft_format)(trial / SAMPLE_KINDS % 4);
        options.mode = options.reproducible ? WEFT_MODE_AUTO : (weft_mode)roll(&d, 5);
        weft_matrix *matrix = plan_system(ctx, &s, options);
        check_layouts(ctx, matrix, &s, (spmm_case){.has_same_bits = options.reproducible}, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
    ctx->device = whole;
}

typedef enum grid_values {
    SYMMETRIC,
    UNSYMMETRIC,
    CONSTANT
} grid_values;

/* The 7-point operator, with planes that no tile divides. */
static sample make_grid(int64_t rows, grid_values values, weft_type type, dice *d) {
    static const int64_t offsets[] = {-770, -70, -1, 0, 1, 70, 770};
    sample s = {rows, rows, .type = type, .entries = scratch(7 * rows, sizeof(entry))};
    for (int64_t row = 0; row < rows; row++) {
        for (int i = 0; i < LENGTH(offsets); i++) {
            int64_t column = row + offsets[i];
            double value = values == UNSYMMETRIC ? (float)roll_real(d)
                           : values == SYMMETRIC ? 1 + (double)((row + column) % 1009) / 64
                                                 : i - 3.5;
            if (column >= 0 && column < rows &&
                (llabs(offsets[i]) != 1 || weft_max(row, column) % 64))
                s.entries[s.count++] = (entry){row, column, value};
        }
    }
    s.distinct = s.count;
    return s;
}

static void several_vectors_on_diagonals(weft_context *ctx) {
    ctx->device.multiprocessors = 2; /* so that these rows fill the GPU, and get DIA */
    for (int trial = 0; trial < 4; trial++) {
        dice d = {(uint64_t)trial << 32};
        describe_case("trial %d", trial);
        weft_type type = types[trial == 3];
        linear_system s = system_of(make_grid(20011, trial % 3, type, &d), type, &d);
        weft_matrix_options options = USUAL_MATRIX;
        options.reproducible = ctx->ranks == 1 || trial == 0;
        weft_matrix *matrix = plan_system(ctx, &s, options);
        EXPECT(ctx->ranks > 1 || strstr(info_of(matrix).description, "whole diagonals"));
        spmm_case c = {.has_same_bits = options.reproducible, .has_infinity = true};
        check_layouts(ctx, matrix, &s, c, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
}

static void several_vectors_on_blocks(weft_context *ctx) {
    weft_device whole = ctx->device;
    for (int trial = 2 * weft_bsr_smallest_on(&whole); trial / 2 <= WEFT_BSR_LARGEST; trial++) {
        dice d = {(uint64_t)trial << 32};
        describe_case("trial %d", trial);
        weft_type type = types[trial % 2];
        ctx->device.isa = (weft_isa)weft_min(ctx->host.isa, trial % 3);
        linear_system s = {make_block_sample(ctx, trial / 2, type, &d), NULL, type};
        weft_matrix *matrix = plan_block_sample(ctx, &s.real, USUAL_MATRIX);
        check_layouts(ctx, matrix, &s, (spmm_case){.has_infinity = true}, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
    ctx->device = whole;
}

/* Enough rows that a GPU gives each of them one lane. */
static void several_vectors_on_many_rows(weft_context *ctx) {
    weft_device whole = ctx->device;
    if (weft_is_gpu(&ctx->device))
        ctx->device.multiprocessors = 1;
    for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        dice d = {(uint64_t)kind << 32};
        describe_case("kind %d", kind);
        weft_type type = types[kind % 2];
        linear_system s =
            system_of(make_sample(kind, 1500, kind ? 1500 : 90000, type, &d), type, &d);
        weft_matrix_options options = USUAL_MATRIX;
        options.format = WEFT_FORMAT_SLICED;
        weft_matrix *matrix = plan_system(ctx, &s, options);
        check_layout(ctx, matrix, &s, (spmm_case){.vectors = kind ? 14 : 8}, &d);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
    ctx->device = whole;
}

static void several_vectors_refuse_wrong_arguments(weft_context *ctx) {
    dice d = {7};
    linear_system s = system_of(make_sample(SCATTERED, 90, 90, WEFT_F64, &d), WEFT_F64, &d);
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_spmm *plan;
    bool is_last = ctx->rank == ctx->ranks - 1;
    EXPECT_ERROR(weft_spmm_create(matrix, !is_last, WEFT_ORDER_C, &plan), WEFT_ERR_ARGUMENT,
                 "vectors is 0");
    if (ctx->ranks > 1)
        EXPECT(weft_spmm_create(matrix, 2 + is_last, WEFT_ORDER_C, &plan) != WEFT_OK && !plan);
    EXPECT_OK(weft_spmm_create(matrix, 2, WEFT_ORDER_C, &plan));
    weft_matrix_destroy(&matrix); /* which the plan keeps alive */
    double *both = scratch(90, 4 * sizeof *both);
    weft_status status = weft_spmm_run(plan, 1, both, is_last ? 1 : 4, 0, both + 2, 4);
    EXPECT(is_last ? status == WEFT_ERR_ARGUMENT && strstr(weft_last_error(), "ldx is 1")
                   : status == WEFT_OK || status == WEFT_ERR_PEER);
    status = weft_spmm_run(plan, 1, both, 4, 0, both + 2 - is_last, 4);
    EXPECT(!is_last || (status == WEFT_ERR_ARGUMENT && strstr(weft_last_error(), "overlap")));
    EXPECT_OK(weft_spmm_run(plan, 1, both, 4, 0, both + 2, 4));
    weft_spmm_destroy(&plan);
}

SUITE(spmm) = {TEST(several_vectors_in_every_format),
               TEST(several_vectors_on_diagonals),
               TEST(several_vectors_on_blocks),
               TEST(several_vectors_on_many_rows),
               TEST(several_vectors_refuse_wrong_arguments),
               {0}};
