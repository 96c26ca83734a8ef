/* The default solve against a dense inverse, over random patterns, values, scalings and orders. It
 * is right, or says that it is not. */
#include "support/systems.h"

#include <math.h>

enum {
    TRIALS = 120
};

typedef struct dense {
    int n;
    double *a; /* row by row */
} dense;

typedef enum values_kind {
    LAPLACIAN,
    CONVECTION,
    INDEFINITE,
    SADDLE_POINT,
    GENERAL,
    VALUES_KINDS
} values_kind;

/* A band, a grid, scattered links, or links to a few hubs. */
static int draw_neighbour(int n, int row, int pattern, dice *d) {
    int64_t side = 1 + (int64_t)sqrt(n);
    return (int)(pattern == 0   ? row + 1 + roll(d, 3)
                 : pattern == 1 ? row + (roll(d, 2) ? 1 : side)
                 : pattern == 2 ? roll(d, n)
                                : roll(d, 3)) %
           n;
}

static void link_rows(dense m, int i, int j, values_kind kind, double weight, dice *d) {
    bool is_diffusive = kind == LAPLACIAN || kind == CONVECTION || kind == SADDLE_POINT;
    double there = is_diffusive ? -weight : weight * roll_real(d);
    double back = kind == CONVECTION ? there * fabs(roll_real(d))
                  : kind == GENERAL  ? weight * roll_real(d)
                                     : there;
    m.a[i * m.n + j] += there, m.a[j * m.n + i] += back;
    m.a[i * m.n + i] -= there, m.a[j * m.n + j] -= back;
}

static void add_constraints(dense m, int unknowns, dice *d) {
    for (int i = unknowns; i < m.n; i++)
        for (int count = 0; count < 3; count++) {
            int j = (int)roll(d, unknowns);
            m.a[i * m.n + j] = m.a[j * m.n + i] = roll_real(d);
        }
}

/* The weights vary by up to 10^6. A shift of 0 leaves the matrix singular. */
static dense draw_matrix(int n, values_kind kind, dice *d) {
    dense m = {n, scratch((int64_t)n * n, sizeof(double))};
    int unknowns = kind == SADDLE_POINT ? n - n / 5 : n, pattern = (int)roll(d, 4);
    double decades = (double)roll(d, 4), shift = roll(d, 8) ? pow(10, -(double)roll(d, 7)) : 0;
    for (int row = 0; row < unknowns; row++) {
        m.a[row * n + row] += shift;
        for (int links = 0; links < 3; links++) {
            int other = draw_neighbour(unknowns, row, pattern, d);
            if (other != row)
                link_rows(m, row, other, kind, pow(10, decades * roll_real(d)), d);
        }
    }
    add_constraints(m, unknowns, d);
    return m;
}

/* Penalties on a few rows, or other units for the rows, the columns or both. */
static void rescale(dense m, double *x, int way, dice *d) {
    double decades = way == 2 || way == 3 ? (double)roll(d, 5) : (double)roll(d, 13);
    for (int i = 0; i < m.n; i++) {
        double factor = pow(10, decades * roll_real(d));
        if (way == 0 && roll(d, 10) == 0)
            m.a[i * m.n + i] = 1e30;
        for (int j = 0; j < m.n && (way == 1 || way == 3); j++)
            m.a[i * m.n + j] *= factor;
        for (int j = 0; j < m.n && (way == 2 || way == 3); j++)
            m.a[j * m.n + i] *= factor;
        x[i] = roll_real(d) / (way == 2 || way == 3 ? factor : 1);
    }
}

/* [D A | I | D b], where D divides each row by its largest entry. */
static long double *augment(const linear_system *s, const double *b) {
    int64_t n = s->real.rows, width = 2 * n + 1;
    long double *t = scratch(n * width, sizeof *t), *largest = scratch(n, sizeof *largest);
    for (const entry *e = s->real.entries; e < s->real.entries + s->real.count; e++)
        largest[e->row] = fmaxl(largest[e->row], fabs(e->value));
    for (const entry *e = s->real.entries; e < s->real.entries + s->real.count; e++)
        t[e->row * width + e->column] = e->value / largest[e->row];
    for (int64_t i = 0; i < n; i++)
        t[i * width + n + i] = 1, t[i * width + 2 * n] = b[i] / largest[i];
    return t;
}

/* Gauss-Jordan with partial pivoting. A singular matrix ends with huge numbers or NaN. */
static void eliminate(long double *t, int64_t n) {
    int64_t width = 2 * n + 1;
    for (int64_t k = 0; k < n; k++) {
        int64_t best = k;
        for (int64_t i = k; i < n; i++)
            best = fabsl(t[i * width + k]) > fabsl(t[best * width + k]) ? i : best;
        long double pivot = t[best * width + k];
        for (int64_t j = k; j < width && pivot != 0; j++) {
            long double kept = t[best * width + j] / pivot;
            t[best * width + j] = t[k * width + j], t[k * width + j] = kept;
        }
        if (pivot == 0) {
            t[n] = INFINITY;
            return;
        }
        for (int64_t i = 0; i < n; i++) {
            long double factor = i == k ? 0 : t[i * width + k];
            for (int64_t j = k; j < width && factor != 0; j++)
                t[i * width + j] -= factor * t[k * width + j];
        }
    }
}

/* In 2-norms; that of the inverse is Frobenius's, which is no smaller. */
typedef struct reference {
    double error, x, inverse, scaled_b;
} reference;

static reference compare(const linear_system *s, const double *b, const double *x) {
    int64_t n = s->real.rows, width = 2 * n + 1;
    long double *t = augment(s, b);
    reference r = {0};
    for (int64_t i = 0; i < n; i++)
        r.scaled_b = hypot(r.scaled_b, (double)t[i * width + 2 * n]);
    eliminate(t, n);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = n; j < 2 * n; j++)
            r.inverse = hypot(r.inverse, (double)t[i * width + j]);
        r.x = hypot(r.x, (double)t[i * width + 2 * n]);
        r.error = hypot(r.error, (double)(x[i] - t[i * width + 2 * n]));
    }
    return r;
}

/* Half are images of x. The others are drawn, and so often outside a singular matrix's range. */
static double *draw_side(const linear_system *s, const double *x, dice *d) {
    double *b = scratch(s->real.rows, sizeof *b);
    bool is_image = roll(d, 2);
    for (const entry *e = s->real.entries; e < s->real.entries + s->real.count; e++)
        b[e->row] += e->value * (is_image ? x[e->column] : x[e->column] * roll_real(d));
    return b;
}

/* Returns whether it has converged. */
static bool try_one(weft_context *ctx, int trial) {
    dice d = {(uint64_t)trial};
    int n = 1 + (int)roll(&d, trial % 10 ? 60 : 150), way = (int)roll(&d, 6);
    values_kind kind = (values_kind)roll(&d, VALUES_KINDS);
    describe_case("trial %d: %d rows of kind %d, scaled in way %d", trial, n, kind, way);
    dense m = draw_matrix(n, kind, &d);
    double *x = scratch(n, sizeof *x);
    rescale(m, x, way, &d);
    linear_system s = dense_system(n, m.a);
    if (roll(&d, 4) == 0)
        shuffle_equations(&s, &d);
    double *b = draw_side(&s, x, &d);
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver *solver = solver_of(matrix, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO);
    solution got = check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS);
    EXPECT(got.status == WEFT_OK || got.status == WEFT_ERR_NOT_CONVERGED);
    reference r = compare(&s, b, got.x);
    /* A scaled residual of 1e-8 bounds the error, and so does a correction of 1e-6. */
    if (got.status == WEFT_OK && r.inverse < 1e13)
        EXPECT(r.error <= 1.1e-8 * r.inverse * r.scaled_b + 1e-5 * r.x);
    if (has_mumps() && r.inverse < 1e7)
        EXPECT(got.status == WEFT_OK);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    release_scratch(ctx);
    return got.status == WEFT_OK;
}

static void a_default_solve_is_right_or_says_so(weft_context *ctx) {
    int converged = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        converged += try_one(ctx, trial);
    EXPECT(converged > TRIALS / 2 && converged < TRIALS);
}

/* Convection on a periodic grid, with weights over six decades and a few penalty rows. */
static linear_system draw_rough_flow(int64_t side, dice *d) {
    int64_t n = side * side, steps[] = {1, n - 1, side, n - side};
    sample s = {n, n, 5 * n, 5 * n, WEFT_F64, scratch(5 * n, sizeof(entry))};
    for (int64_t row = 0; row < n; row++) {
        entry *e = s.entries + 5 * row;
        e[4] = (entry){row, row, roll(d, 50) ? 1e-6 : 1e30};
        for (int i = 0; i < 4; i++) {
            e[i] = (entry){row, (row + steps[i]) % n, -pow(10, 3 * roll_real(d))};
            e[4].value -= e[i].value;
        }
    }
    return system_of(s, WEFT_F64, d);
}

/* Its first iterations settle the penalty rows, and so look fast. A GPU takes Jacobi for so small a
 * matrix, and its cheaper iterations get a longer trial. */
static void multigrid_gives_way_when_it_stalls_later(weft_context *ctx) {
    dice d = {1};
    linear_system s = draw_rough_flow(101, &d);
    double *b = draw_side(&s, make_side(&s, s.real.rows, &d), &d);
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver *solver = solver_of(matrix, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO);
    solution got = check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS);
    EXPECT(!has_mumps() || got.status == WEFT_OK);
    EXPECT(!has_mumps() || got.result.iterations < (weft_is_gpu(&ctx->device) ? 2500 : 700));
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
}

SUITE(solve_random) = {
    TEST(a_default_solve_is_right_or_says_so), TEST(multigrid_gives_way_when_it_stalls_later), {0}};
