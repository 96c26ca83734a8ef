/* Plans triangular solves for a GPU, and runs their stages on the host in the worst order. */
#include "support/systems.h"

#include "solve/ilu/triangular.h"

#include <math.h>

/* Few entries make wide levels, and a chain makes thin ones. */
static weft_factors make_factors(int64_t rows, dice *d) {
    weft_factors f = {
        rows, scratch(rows + 1, 4), scratch(rows, 4), scratch(5 * rows, 4), scratch(5 * rows, 8),
        NULL};
    uint32_t at = 0;
    for (int64_t row = 0; row < rows; f.start[++row] = at) {
        int64_t chain = row > rows / 2 && row < rows / 2 + 50;
        int64_t columns[] = {roll(d, rows) - rows / 2, row - chain, row, row + chain,
                             rows / 2 + roll(d, rows)};
        for (int k = 0; k < 5; k++) {
            bool fits = k < 2 ? columns[k] >= 0 && columns[k] < row - 1 + k
                              : k == 2 || (columns[k] > row + k - 3 && columns[k] < rows);
            if (!fits)
                continue;
            f.diagonal[row] = k == 2 ? at : f.diagonal[row];
            f.columns[at] = (uint32_t)columns[k];
            f.values[at++] = 0.4 * roll_real(d) + (k == 2 ? 2 : 0);
        }
    }
    return f;
}

static void run_stages(const weft_triangular *t, const double *x, double *y) {
    uint32_t level = 0;
    for (const weft_level_range *stage = t->stages; stage < t->stages + t->stage_count; stage++) {
        EXPECT(stage->first == level);
        for (; level < stage->end; level++) {
            int64_t first = t->level_start[level], end = t->level_start[level + 1];
            EXPECT(end - first <= (stage->rows ? stage->rows : WEFT_THIN_LEVEL));
            EXPECT(!stage->rows || stage->end == stage->first + 1);
            for (int64_t k = end - 1; k >= first; k--)
                for (uint32_t at = t->start[k]; at < t->start[k + 1]; at++)
                    EXPECT(!isnan(y[t->columns[at]]));
            for (int64_t k = end - 1; k >= first; k--)
                WEFT_SOLVE_ROW(double, t, k, x, y);
        }
    }
}

static void levels_need_only_earlier_ones(weft_context *ctx) {
    const weft_device gpu = {.kind = WEFT_DEVICE_CUDA, .threads = 2};
    for (int trial = 0; trial < 10; trial++) {
        dice d = {(uint64_t)trial << 32};
        int64_t rows = trial < 2 ? 0 : 1 + roll(&d, 9000);
        bool is_upper = trial % 2;
        weft_factors f = make_factors(rows, &d);
        double *x = make_vector(&(sample){.type = WEFT_F64}, rows, &d);
        double *y = memset(scratch(rows, sizeof *y), 0xff, (size_t)rows * sizeof *y);
        weft_triangular t;
        EXPECT_OK(weft_triangular_build(&gpu, &f, is_upper, WEFT_F64, &t));
        run_stages(&t, x, y);
        for (int64_t row = 0; row < rows; row++) {
            double sum = is_upper ? 0 : y[row];
            for (uint32_t at = f.start[row]; at < f.start[row + 1]; at++)
                sum += (f.columns[at] >= row) == is_upper ? f.values[at] * y[f.columns[at]] : 0;
            EXPECT(fabs(sum - x[row]) < 1e-14);
        }
        weft_triangular_free(&t);
        release_scratch(ctx);
    }
}

SUITE(triangular) = {TEST(levels_need_only_earlier_ones), {0}};
