/* Incomplete factors: the matching, the scaling and the overlap. */
#include "support/multigrid.h"

#include "solve/ilu/matching.h"

#include <math.h>

enum {
    SIDE = 7 /* of the matrices whose permutations are all tried */
};

static weft_solver_options ilu_options(void) {
    return options_with(WEFT_SOLVER_GMRES, WEFT_PRECOND_ILU);
}

static double best_product(const double *values, int row, unsigned taken) {
    double best = row == SIDE;
    for (int column = 0; column < SIDE && row < SIDE; column++)
        if (!(taken >> column & 1) && values[row * SIDE + column] != 0)
            best = fmax(best, fabs(values[row * SIDE + column]) *
                                  best_product(values, row + 1, taken | 1U << column));
    return best;
}

static void the_matching_has_the_greatest_product(weft_context *ctx) {
    weft_matrix_options layout = USUAL_MATRIX;
    layout.keep_order = 1;
    for (uint64_t seed = 0; seed < 40; seed++) {
        dice d = {seed};
        double values[SIDE * SIDE], product = 1;
        int64_t equations[SIDE], taken = 0;
        for (int i = 0; i < SIDE * SIDE; i++)
            values[i] = roll(&d, 2) ? 0 : roll_real(&d) * pow(10, (double)roll(&d, 5));
        linear_system s = dense_system(SIDE, values);
        weft_matrix *matrix = plan_system(ctx, &s, layout);
        weft_workspace work = {.stream = &ctx->stream};
        weft_device_csr csr;
        EXPECT_OK(weft_matrix_to_csr(matrix, &work, &csr));
        EXPECT_OK(weft_match_equations(ctx, &csr, equations));
        double *mine = scratch(csr.rows, sizeof *mine);
        for (int64_t i = 0; i < csr.rows; i++)
            mine[i] = (double)equations[i];
        const double *rows = gather_vector(ctx, WEFT_F64, csr.rows, mine);
        for (int column = 0; column < SIDE; column++) {
            product *= fabs(values[(int)rows[column] * SIDE + column]);
            taken |= 1 << (int)rows[column];
        }
        EXPECT(taken == (1 << SIDE) - 1);
        EXPECT(fabs(product - best_product(values, 0, 0)) <= 1e-12 * product);
        weft_workspace_close(&work);
        weft_matrix_destroy(&matrix);
    }
}

static void equations_may_come_in_any_order_and_scale(weft_context *ctx) {
    for (int i = 0; i < 3; i++) {
        dice d = {(uint64_t)i};
        linear_system s = i == 2 ? make_system(300, WEFT_C128, false, &d)
                                 : diffusion_system((diffusion){{20, 20, 1}, .peclet = 2});
        for (entry *e = s.real.entries; i == 1 && e < s.real.entries + s.real.count; e++)
            e->value *= pow(10, (double)(e->column % 5 * 3));
        shuffle_equations(&s, &d);
        problem p = open_problem(ctx, s, USUAL_MATRIX, ilu_options());
        solve_within(&p, 45);
        expect_words(solver_info_of(p.solver).description, "matching");
        close_problem(&p);
    }
}

/* The last ranks hold only pressures, whose own block is zero. One rank takes 72. */
static void the_overlap_keeps_counts_low_on_ranks(weft_context *ctx) {
    solve_once(ctx, stokes_system((stokes){14, .has_outflow = true}), ilu_options(), 200);
}

SUITE(ilu) = {TEST(the_matching_has_the_greatest_product),
              TEST(equations_may_come_in_any_order_and_scale),
              TEST(the_overlap_keeps_counts_low_on_ranks),
              {0}};
