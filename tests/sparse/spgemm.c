/* SpGEMM against exact sums of its terms, with the columns in the order that it promises. */
#include "sparse/spgemm/spgemm.h"
#include "support/harness.h"

/* Every `long_every`-th row has up to `longest` entries, and the others up to 5 or none. */
typedef struct shape {
    int64_t rows, cols, longest, long_every;
    int height, width;
} shape;

/* The values are small multiples of 1/8, so that sums are exact with or without fused products. */
static weft_block_csr draw(shape s, dice *d) {
    int64_t most = s.rows * 5 + (s.rows / s.long_every + 1) * s.longest;
    weft_block_csr m = {s.rows,
                        0,
                        s.height,
                        s.width,
                        scratch(s.rows + 1, sizeof(uint32_t)),
                        scratch(most, sizeof(int32_t)),
                        scratch(most * s.height * s.width, sizeof(double))};
    int64_t *last_row = scratch(s.cols, sizeof *last_row);
    for (int64_t row = 0; row < s.rows; row++) {
        int64_t picks = row % s.long_every ? roll(d, 6) : s.longest >> row / s.long_every % 8;
        for (; picks > 0; picks--) {
            int64_t column = roll(d, s.cols);
            if (last_row[column] != row + 1)
                m.columns[m.entries++] = (int32_t)column;
            last_row[column] = row + 1;
        }
        m.row_start[row + 1] = (uint32_t)m.entries;
    }
    for (int64_t i = 0; i < m.entries * weft_block_area(&m); i++)
        m.values[i] = (double)(roll(d, 65) - 32) / 8;
    return m;
}

static weft_block_csr moved(weft_context *ctx, weft_block_csr m,
                            void *(*move)(weft_context *, const void *, size_t)) {
    m.row_start = move(ctx, m.row_start, (size_t)(m.rows + 1) * sizeof *m.row_start);
    m.columns = move(ctx, m.columns, (size_t)m.entries * sizeof *m.columns);
    m.values = move(ctx, m.values, (size_t)(m.entries * weft_block_area(&m)) * sizeof *m.values);
    return m;
}

/* Takes each term off C, which must leave zeros. `places` holds 1 more than a column's entry. */
static void subtract_row(const weft_block_csr *a, const weft_block_csr *b, weft_block_csr *c,
                         int64_t row, int64_t *places) {
    int64_t end = c->row_start[row];
    for (int64_t left = a->row_start[row]; left < a->row_start[row + 1]; left++) {
        const uint32_t *range = b->row_start + a->columns[left];
        for (int64_t right = range[0]; right < range[1]; right++) {
            int64_t *place = &places[b->columns[right]];
            if (*place <= c->row_start[row])
                *place = ++end;
            EXPECT(end <= c->row_start[row + 1] && c->columns[*place - 1] == b->columns[right]);
            for (int i = 0; i < weft_block_area(c); i++)
                for (int k = 0; k < a->width; k++)
                    c->values[(*place - 1) * weft_block_area(c) + i] -=
                        a->values[(left * a->height + i / c->width) * a->width + k] *
                        b->values[(right * b->height + k) * b->width + i % c->width];
        }
    }
    EXPECT(end == c->row_start[row + 1]);
}

static void check_result(const weft_block_csr *a, const weft_block_csr *b, weft_block_csr c,
                         int64_t cols) {
    EXPECT(c.rows == a->rows && c.height == a->height && c.width == b->width);
    EXPECT(c.row_start[0] == 0 && c.row_start[c.rows] == c.entries);
    int64_t *places = scratch(cols, sizeof *places);
    for (int64_t row = 0; row < c.rows; row++)
        subtract_row(a, b, &c, row, places);
    for (int64_t i = 0; i < c.entries * weft_block_area(&c); i++)
        EXPECT(c.values[i] == 0);
}

/* A's columns start at -first, as those of a level with ghosts do. The second product has the row
 * lengths of the first, unless one is too long to keep. */
static void check_product(weft_context *ctx, shape left, shape right, int first, dice *d) {
    weft_block_csr a = draw(left, d), b = draw(right, d), c[2];
    weft_workspace work = {.stream = &ctx->stream};
    weft_spgemm_symbolic symbolic = {.held = &work};
    for (int64_t at = 0; at < a.entries; at++)
        a.columns[at] -= first;
    weft_block_csr device_a = moved(ctx, a, on_device), device_b = moved(ctx, b, on_device);
    EXPECT_OK(WEFT_TAKE_COPY(&work, device_b.columns, b.columns, b.entries));
    EXPECT_OK(WEFT_TAKE_COPY(&work, device_b.values, b.values, b.entries * weft_block_area(&b)));
    for (int round = 0; round < 2; round++) {
        EXPECT_OK(weft_spgemm(&work, &device_a, &device_b, first, &symbolic, &c[round]));
        c[round] = moved(ctx, c[round], from_device);
    }
    weft_workspace_close(&work);
    b.row_start += first;
    for (int round = 0; round < 2; round++)
        check_result(&a, &b, c[round], right.cols);
    release_scratch(ctx);
}

static void scalars_and_blocks(weft_context *ctx) {
    const int sides[][3] = {{1, 1, 1}, {3, 3, 6}, {6, 3, 6}, {6, 6, 6}, {2, 1, 2}, {1, 4, 1}};
    for (int trial = 0; trial < 4 * LENGTH(sides); trial++) {
        dice d = {(uint64_t)trial << 32};
        const int *side = sides[trial % LENGTH(sides)];
        int64_t rows = trial < 2 ? 0 : roll(&d, 200), depth = 1 + roll(&d, 200);
        describe_case("trial %d", trial);
        check_product(
            ctx, (shape){rows, depth, roll(&d, 60), 1 + roll(&d, 9), side[0], side[1]},
            (shape){depth, 1 + roll(&d, 900), roll(&d, 90), 1 + roll(&d, 4), side[1], side[2]},
            (int)roll(&d, depth), &d);
    }
}

static void long_rows_pass_through_every_tier(weft_context *ctx) {
    dice d = {1};
    check_product(ctx, (shape){20000, 9000, 9000, 1200, 1, 1},
                  (shape){9000, 60000, 30000, 1000, 1, 1}, 0, &d);
    check_product(ctx, (shape){900, 3000, 3000, 100, 2, 3}, (shape){3000, 9000, 200, 100, 3, 2}, 5,
                  &d);
}

SUITE(spgemm) = {TEST(scalars_and_blocks), TEST(long_rows_pass_through_every_tier), {0}};
