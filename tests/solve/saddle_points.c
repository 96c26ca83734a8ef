/* MINRES, flexible GMRES, and the block preconditioner for saddle points. */
#include "support/multigrid.h"

#include <math.h>

static weft_solver_options schur_under(weft_solver_method method) {
    return options_with(method, WEFT_PRECOND_SCHUR);
}

/* With three distinct eigenvalues the Krylov space holds the solution after three steps. */
static void minres_takes_any_inertia(weft_context *ctx) {
    linear_system s = dense_system(4, (double[]){0, 2, 0, 0, 2, 0, 0, 0, 0, 0, -2, 0, 0, 0, 0, 5});
    EXPECT(solve_once(ctx, s, options_with(WEFT_SOLVER_MINRES, WEFT_PRECOND_NONE), 3) == 3);
    const weft_type types[] = {WEFT_F64, WEFT_C128, WEFT_F32};
    for (int i = 0; i < LENGTH(types); i++) {
        s = make_system(150, types[i], true, &(dice){(uint64_t)i});
        for (int64_t row = 0; row < 150; row += 3)
            s.real.entries[s.real.count - 150 + row].value *= -1;
        solve_once(ctx, s, options_with(WEFT_SOLVER_MINRES, WEFT_PRECOND_JACOBI), 200);
    }
}

static int scale_by_turns(const void *x, void *y, void *stream, void *user) {
    static int turn;
    const problem *identity = user;
    (void)stream;
    return weft_matrix_multiply(identity->matrix, 1 + turn++ % 5, x, 0, y);
}

/* A factor that changes from call to call leaves the Krylov space as it is. */
static void fgmres_takes_a_preconditioner_that_changes(weft_context *ctx) {
    weft_solver_options options = options_with(WEFT_SOLVER_GMRES, WEFT_PRECOND_NONE);
    diffusion model = {{9, 9, 1}, .peclet = 3};
    options.restart = 81;
    int64_t plain = solve_once(ctx, diffusion_system(model), options, 81);
    problem identity = open_problem(ctx, laplacian_of(81, NULL, 0, 1), USUAL_MATRIX, USUAL_SOLVER);
    options.method = WEFT_SOLVER_FGMRES;
    options.precond = WEFT_PRECOND_CALLBACK;
    options.precondition = scale_by_turns;
    options.precondition_user = &identity;
    solve_once(ctx, diffusion_system(model), options, plain + 1);
    close_problem(&identity);
}

static void stokes_stays_flat_as_the_grid_is_refined(weft_context *ctx) {
    for (int64_t side = 16; side <= 64; side *= 4) {
        stokes model = {side, .has_outflow = true};
        describe_case("%d cells a side", (int)side);
        solve_once(ctx, stokes_system(model), schur_under(WEFT_SOLVER_AUTO), 75);
        solve_once(ctx, stokes_system(model), schur_under(WEFT_SOLVER_FGMRES), 45);
        model.mass = 1;
        solve_once(ctx, stokes_system(model), schur_under(WEFT_SOLVER_MINRES), 75);
    }
}

static void either_block_may_have_either_sign(weft_context *ctx) {
    for (int flips_all = 0; flips_all < 2; flips_all++) {
        linear_system s = stokes_system((stokes){16, .has_outflow = true, .mass = 1});
        for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
            e->value *= flips_all || e->row >= s.real.rows - INT64_C(16) * 16 ? -1 : 1;
        solve_once(ctx, s, schur_under(WEFT_SOLVER_AUTO), 75);
    }
}

static void auto_takes_it_for_a_large_saddle_point(weft_context *ctx) {
    linear_system s = stokes_system((stokes){60, .has_outflow = true, .stabilisation = 0.01});
    shuffle_nodes(&s, 1, &(dice){1});
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    solve_within(&p, 75);
    weft_solver_info info = solver_info_of(p.solver);
    EXPECT(info.method == WEFT_SOLVER_MINRES && info.precond == WEFT_PRECOND_SCHUR);
    expect_words(info.description, "Schur complement of 3600");
    close_problem(&p);
}

/* With the constraints' rows negated, no sign on the diagonal tells the blocks apart. */
static void the_caller_may_name_the_fields(weft_context *ctx) {
    linear_system s = stokes_system((stokes){16, .has_outflow = true, .stabilisation = 0.01});
    int64_t leading = s.real.rows - INT64_C(16) * 16;
    int32_t *fields = scratch(s.real.rows, sizeof *fields);
    for (entry *e = s.real.entries; e < s.real.entries + s.real.count; e++)
        e->value *= (fields[e->row] = e->row >= leading) ? -1 : 1;
    weft_solver_options options = schur_under(WEFT_SOLVER_AUTO);
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver *solver;
    EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_ARGUMENT, "none of the");
    options.fields = fields + first_row_of(ctx, s.real.rows, ctx->rank);
    fields[s.real.rows - 1] = 2;
    EXPECT_ERROR(weft_solver_create(matrix, &options, &solver), WEFT_ERR_ARGUMENT, "is 2");
    weft_matrix_destroy(&matrix);
    fields[s.real.rows - 1] = 1;
    solve_once(ctx, s, options, 45);
}

SUITE(saddle_points) = {TEST(minres_takes_any_inertia),
                        TEST(fgmres_takes_a_preconditioner_that_changes),
                        TEST(stokes_stays_flat_as_the_grid_is_refined),
                        TEST(either_block_may_have_either_sign),
                        TEST(auto_takes_it_for_a_large_saddle_point),
                        TEST(the_caller_may_name_the_fields),
                        {0}};
