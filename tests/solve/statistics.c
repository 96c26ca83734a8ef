/* The statistics and the block inverses that a solver computes on the device. */
#include "solve/solver.h"
#include "support/systems.h"

#include <math.h>

enum {
    ARROW_ROWS = 700
};

/* Its first row and column are full, and `flaw` is added to one entry of the row. */
static linear_system arrow(double flaw) {
    double *values = scratch((int64_t)ARROW_ROWS * ARROW_ROWS, sizeof *values);
    dice d = {7};
    for (int64_t i = 0; i < ARROW_ROWS; i++) {
        values[i] = values[i * ARROW_ROWS] = roll_real(&d);
        values[i * ARROW_ROWS + i] = 2 + roll_real(&d);
    }
    values[ARROW_ROWS - 1] += flaw;
    return dense_system(ARROW_ROWS, values);
}

static weft_value_statistics statistics_of(weft_context *ctx, const linear_system *s,
                                           bool is_reproducible) {
    weft_matrix_options options = USUAL_MATRIX;
    options.reproducible = is_reproducible;
    weft_matrix *matrix = plan_system(ctx, s, options);
    weft_solver *solver = solver_of(matrix, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_JACOBI);
    weft_value_statistics values = solver->values;
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    return values;
}

static void sums_match_the_entries(weft_context *ctx) {
    for (int trial = 0; trial < 4; trial++) {
        describe_case("trial %d", trial);
        linear_system s = arrow(trial / 2 ? 1e-8 : 0);
        double(*rows)[3] = scratch(s.real.rows, sizeof *rows), balanced = 0, coupled = 0;
        for (const entry *e = s.real.entries; e < s.real.entries + s.real.count; e++) {
            rows[e->row][0] += e->value;
            rows[e->row][1 + (e->row != e->column)] += fabs(e->value);
        }
        for (int64_t row = 0; row < s.real.rows; row++) {
            bool counts = rows[row][2] > 0.1 * rows[row][1];
            balanced += counts && fabs(rows[row][0]) < 0.03 * rows[row][1];
            coupled += counts;
        }
        weft_value_statistics found = statistics_of(ctx, &s, trial % 2);
        EXPECT(found.is_symmetric == (trial < 2) && found.zeros == 0);
        EXPECT(coupled > 0 && found.balanced_share == balanced / coupled);
        EXPECT(fabs(found.dominance - rows[0][2] / s.real.entries[0].value) < 1e-10);
    }
}

static void ranks_do_not_change_the_sums(weft_context *ctx) {
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    options.device = WEFT_DEVICE_CPU;
    weft_context *alone;
    EXPECT_OK(weft_context_create(&options, &alone));
    linear_system s = arrow(0);
    weft_value_statistics shared = statistics_of(ctx, &s, true),
                          whole = statistics_of(alone, &s, true);
    EXPECT(shared.balanced_share == whole.balanced_share && shared.dominance == whole.dominance);
    weft_context_destroy(&alone);
}

/* The largest complex block is too large for a team's scratch. */
static void one_block_is_the_inverse(weft_context *ctx) {
    for (int trial = 0; ctx->ranks == 1 && trial < 6; trial++) {
        describe_case("trial %d", trial);
        dice d = {(uint64_t)trial << 32};
        weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
        options.method = WEFT_SOLVER_GMRES;
        options.precond = WEFT_PRECOND_BLOCK_JACOBI;
        options.block_size = (int[]){3, 19, 32}[trial / 2];
        linear_system s =
            make_system(options.block_size, trial % 2 ? WEFT_C128 : WEFT_F64, false, &d);
        weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
        weft_solver *solver;
        EXPECT_OK(weft_solver_create(matrix, &options, &solver));
        solution x =
            check_solve(ctx, &s, solver, make_side(&s, s.real.rows, &d), NULL, USUAL_LIMITS);
        EXPECT(x.status == WEFT_OK && x.result.iterations == 1);
        weft_solver_destroy(&solver);
        weft_matrix_destroy(&matrix);
    }
}

SUITE(solve_statistics) = {TEST(sums_match_the_entries),
                           TEST(ranks_do_not_change_the_sums),
                           TEST(one_block_is_the_inverse),
                           {0}};
