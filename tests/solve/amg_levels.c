/* The Galerkin product across the ranks, against dense sums on the host. The fake GPU runs the
 * whole set-up, and faults if the host touches one of its arrays. */
#include "solve/amg/hierarchy.h"
#include "solve/amg/steps.h"
#include "support/models.h"

#include <math.h>

static weft_device_csr rows_on_device(weft_context *ctx, const sample *s, int unknowns) {
    int64_t first = unknowns * first_row_of(ctx, s->rows / unknowns, ctx->rank);
    int64_t end = unknowns * first_row_of(ctx, s->rows / unknowns, ctx->rank + 1);
    weft_csr csr = csr_of(s, first, end, WEFT_I32, 0);
    size_t entries = ((const uint32_t *)csr.row_start)[csr.rows];
    return (weft_device_csr){
        .rows = csr.rows,
        .entries = (int64_t)entries,
        .first_row = first,
        .row_start = on_device(ctx, csr.row_start, (size_t)(csr.rows + 1) * sizeof(uint32_t)),
        .columns = on_device(ctx, csr.columns, entries * sizeof(int32_t)),
        .values = on_device(ctx, csr.values, entries * sizeof(double)),
        .index_type = WEFT_I32,
        .type = WEFT_F64};
}

/* The whole of the first prolongator, row by row. */
static double *dense_prolongator(weft_context *ctx, const weft_amg_hierarchy *h, int64_t rows,
                                 int64_t cols) {
    weft_workspace work = {.stream = &ctx->stream};
    weft_block_csr p, r;
    EXPECT_OK(weft_amg_load_transfers(&work, h, h->levels, &p, &r));
    int area = weft_block_area(&p);
    const uint32_t *start = from_device(ctx, p.row_start, (size_t)(p.rows + 1) * sizeof *start);
    const int32_t *columns = from_device(ctx, p.columns, (size_t)p.entries * sizeof *columns);
    const double *values = from_device(ctx, p.values, (size_t)(p.entries * area) * sizeof *values);
    weft_workspace_close(&work);
    double *dense = scratch(rows * cols, sizeof *dense);
    for (int64_t node = 0; node < p.rows; node++) {
        double *block_row = dense + (h->levels->starts[ctx->rank] + node) * p.height * cols;
        for (int64_t at = start[node]; at < start[node + 1]; at++)
            for (int k = 0; k < area; k++)
                block_row[k / p.width * cols + columns[at] * p.width + k % p.width] =
                    values[at * area + k];
    }
    EXPECT_OK(weft_reduce_reals(ctx, dense, (int)(rows * cols), WEFT_SUM));
    return dense;
}

static double *triple_product(const sample *a, const double *p, int64_t n) {
    double *ap = scratch(a->rows * n, sizeof *ap), *product = scratch(n * n, sizeof *product);
    for (const entry *e = a->entries; e < a->entries + a->count; e++)
        for (int64_t j = 0; j < n; j++)
            ap[e->row * n + j] += e->value * p[e->column * n + j];
    for (int64_t at = 0; at < a->rows * n; at++)
        for (int64_t j = 0; p[at] != 0 && j < n; j++)
            product[at % n * n + j] += p[at] * ap[at / n * n + j];
    return product;
}

/* The second level is the last, so its rank holds its inverse. */
static void expect_inverse_of_product(weft_context *ctx, const weft_amg_hierarchy *h,
                                      const sample *a) {
    const weft_amg_level *coarse = &h->levels[1];
    EXPECT(h->count == 2 && coarse->is_direct);
    int64_t n = coarse->total_nodes * coarse->size;
    const double *product = triple_product(a, dense_prolongator(ctx, h, a->rows, n), n);
    if (coarse->nodes == 0)
        return;
    const double *inverse = from_device(ctx, coarse->op.dense, (size_t)(n * n) * sizeof *inverse);
    for (int64_t at = 0; at < n * n; at++) {
        double sum = 0;
        for (int64_t k = 0; k < n; k++)
            sum += h->scale * inverse[at / n * n + k] * product[k * n + at % n];
        EXPECT(fabs(sum - (at / n == at % n)) < 1e-9);
    }
}

static weft_amg_problem problem_of(weft_context *ctx, const weft_device_csr *csr, int64_t rows) {
    return (weft_amg_problem){ctx, csr, rows, .unknowns = WEFT_AUTO, .is_symmetric = true};
}

/* Builds it, and renews it with each row's diagonal raised. */
static void check_two_levels(weft_context *ctx, sample a, int unknowns, weft_amg_problem problem) {
    weft_amg_hierarchy *h = scratch(1, sizeof *h);
    for (int is_renewed = 0; is_renewed < 2; is_renewed++) {
        weft_device_csr csr = rows_on_device(ctx, &a, unknowns);
        problem.csr = &csr;
        EXPECT_OK(is_renewed ? weft_amg_renew(&problem, h) : weft_amg_build(&problem, h));
        expect_inverse_of_product(ctx, h, &a);
        for (entry *e = a.entries; e < a.entries + a.count; e++)
            e->value += e->row == e->column ? (double)(e->row % 5) : 0;
    }
    weft_amg_clear(h);
}

static void scalar_levels_are_galerkin_products(weft_context *ctx) {
    for (int is_symmetric = 0; is_symmetric < 2; is_symmetric++) {
        sample a =
            diffusion_system((diffusion){{21, 19, 1}, .noise = 2, .peclet = !is_symmetric}).real;
        weft_amg_problem problem = problem_of(ctx, NULL, a.rows);
        problem.is_symmetric = is_symmetric;
        check_two_levels(ctx, a, 1, problem);
    }
}

static void levels_of_blocks_are_galerkin_products(weft_context *ctx) {
    truss t = make_truss(15, 14, 1);
    int64_t rows = t.system.real.rows, first = 2 * first_row_of(ctx, rows / 2, ctx->rank);
    double(*motions)[3] = scratch(rows, sizeof *motions);
    for (int64_t row = 0; row < rows; row++) {
        motions[row][row % 2] = 1;
        motions[row][2] = (row % 2 ? 1 : -1) * t.coordinates[row ^ 1];
    }
    weft_amg_problem problem = problem_of(ctx, NULL, rows);
    problem.unknowns = 2;
    problem.near_null = on_device(ctx, motions + first, (size_t)(rows - first) * sizeof *motions);
    problem.near_null_count = 3;
    check_two_levels(ctx, t.system.real, 2, problem);
}

/* Between them these take DIA, a scaling, like unknowns, and levels that stay on several ranks. */
static void deep_hierarchies_are_set_up_on_the_device(weft_context *ctx) {
    for (int trial = 0; trial < 3; trial++) {
        int64_t side = trial == 0 ? 130 : 40;
        sample a =
            diffusion_system((diffusion){{side, side, 1}, .unknowns = trial == 2 ? 2 : 1}).real;
        for (entry *e = a.entries; trial == 1 && e < a.entries + a.count; e++)
            e->value *= (double)((1 + e->row * e->row % 11) * (1 + e->column * e->column % 11));
        weft_device_csr csr = rows_on_device(ctx, &a, 1);
        weft_amg_problem problem = problem_of(ctx, &csr, a.rows);
        weft_amg_hierarchy *h = scratch(1, sizeof *h);
        describe_case("trial %d", trial);
        EXPECT_OK(weft_amg_build(&problem, h));
        EXPECT_OK(weft_amg_renew(&problem, h));
        EXPECT(h->count >= 3 && (h->levels->scaling != NULL) == (trial == 1));
        EXPECT(h->unknowns == (trial == 2 ? 2 : 1));
        weft_amg_clear(h);
    }
}

SUITE(amg_levels) = {TEST(scalar_levels_are_galerkin_products),
                     TEST(levels_of_blocks_are_galerkin_products),
                     TEST(deep_hierarchies_are_set_up_on_the_device),
                     {0}};
