/* A preconditioner that is applied alone. */
#include "support/multigrid.h"

#include <math.h>

typedef struct alone {
    weft_context *ctx;
    int64_t rows, first, own;
    weft_matrix *matrix;
    weft_solver *solver;
} alone;

static alone open_alone(weft_context *ctx, const linear_system *s, weft_precond precond) {
    weft_solver_options options = options_with(WEFT_SOLVER_AUTO, precond);
    alone a = {ctx, s->real.rows, .first = first_row_of(ctx, s->real.rows, ctx->rank)};
    a.own = first_row_of(ctx, a.rows, ctx->rank + 1) - a.first;
    a.matrix = plan_system(ctx, s, USUAL_MATRIX);
    EXPECT_OK(weft_solver_create_preconditioner(a.matrix, &options, &a.solver));
    return a;
}

static void close_alone(alone *a) {
    weft_solver_destroy(&a->solver);
    weft_matrix_destroy(&a->matrix);
}

static double *applied(const alone *a, const double *r) {
    double *z = scratch(a->own, sizeof *z);
    EXPECT_OK(weft_solver_precondition(a->solver, r + a->first, z));
    return gather_vector(a->ctx, WEFT_F64, a->own, z);
}

static double dot(const double *u, const double *v, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += u[i] * v[i];
    return sum;
}

/* Another library's CG and GMRES rely on both. The levels' narrow entries leave the symmetry a
 * little short of f64's rounding. */
static void a_cycle_is_linear_and_symmetric(weft_context *ctx) {
    dice d = {1};
    linear_system s = diffusion_system((diffusion){{60, 50, 1}, .noise = 1});
    shuffle_nodes(&s, 1, &d);
    alone a = open_alone(ctx, &s, WEFT_PRECOND_AUTO);
    double *u = make_side(&s, a.rows, &d), *v = make_side(&s, a.rows, &d);
    double *mu = applied(&a, u), *mv = applied(&a, v), size = dot(u, mu, a.rows);
    EXPECT(solver_info_of(a.solver).levels > 1 && size > 0);
    EXPECT(fabs(dot(u, mv, a.rows) - dot(v, mu, a.rows)) < 1e-7 * size);
    EXPECT(residual_of(&s, u, mu) < 0.6);
    for (int64_t i = 0; i < a.rows; i++)
        u[i] += 0.3 * v[i];
    double *sum = applied(&a, u);
    for (int64_t i = 0; i < a.rows; i++)
        EXPECT(fabs(sum[i] - mu[i] - 0.3 * mv[i]) < 1e-11);
    close_alone(&a);
}

static void it_follows_new_values_and_names_a_zero(weft_context *ctx) {
    const double ones[] = {1, 1, 1};
    linear_system s = dense_system(3, (double[]){2, 1, 0, 1, 4, 0, 0, 0, 8});
    linear_system next = dense_system(3, (double[]){4, 1, 0, 1, 8, 0, 0, 0, 2});
    alone a = open_alone(ctx, &s, WEFT_PRECOND_JACOBI);
    EXPECT(applied(&a, ones)[2] == 0.125);
    EXPECT_OK(weft_matrix_set_values(a.matrix, values_of(ctx, &next)));
    EXPECT(applied(&a, ones)[2] == 0.5);
    weft_solver *plain = solver_of(a.matrix, WEFT_SOLVER_AUTO, WEFT_PRECOND_JACOBI);
    double z[3];
    EXPECT_ERROR(weft_solver_precondition(plain, ones, z), WEFT_ERR_ARGUMENT, "is not from");
    weft_solver_destroy(&plain);
    close_alone(&a);
    s = dense_system(3, (double[]){2, 1, 0, 1, 0, 0, 0, 0, 8});
    a = open_alone(ctx, &s, WEFT_PRECOND_AUTO);
    EXPECT_ERROR(weft_solver_precondition(a.solver, ones, z), WEFT_ERR_ARGUMENT,
                 "row 2, counted from 1, has a zero");
    close_alone(&a);
}

static void any_preconditioner_can_be_applied(weft_context *ctx) {
    static const weft_precond kinds[] = {WEFT_PRECOND_NONE, WEFT_PRECOND_BLOCK_JACOBI,
                                         WEFT_PRECOND_CHEBYSHEV, WEFT_PRECOND_ILU,
                                         WEFT_PRECOND_DIRECT};
    dice d = {2};
    linear_system s = diffusion_system((diffusion){{12, 12, 1}, .shift = 8});
    double *r = make_side(&s, s.real.rows, &d);
    for (int i = 0; i < 4 + has_mumps(); i++) {
        describe_case("%s", weft_precond_name(kinds[i]));
        alone a = open_alone(ctx, &s, kinds[i]);
        double *z = applied(&a, r);
        EXPECT(i == 0 ? z[7] == r[7] : residual_of(&s, r, z) < (i == 4 ? 1e-14 : 0.5));
        close_alone(&a);
    }
}

SUITE(precondition) = {TEST(a_cycle_is_linear_and_symmetric),
                       TEST(it_follows_new_values_and_names_a_zero),
                       TEST(any_preconditioner_can_be_applied),
                       {0}};
