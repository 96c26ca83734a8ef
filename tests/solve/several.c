/* Several right-hand sides in one call. */
#include "support/multigrid.h"

#include <math.h>

enum {
    COLUMNS = 11,
    ZERO_COLUMN = 3
};

typedef struct columns {
    const problem *p;
    weft_order order;
    int64_t first, rows; /* this rank's, in reals */
    double *whole[COLUMNS];
    void *b, *x; /* on the device */
    weft_solve_result results[COLUMNS];
} columns;

static int64_t place_of(const columns *c, int64_t real, int column) {
    int parts = weft_type_parts(c->p->system.type);
    return c->order == WEFT_ORDER_C ? (real / parts * COLUMNS + column) * parts + real % parts
                                    : column * c->rows + real;
}

static size_t bytes_of(const columns *c) {
    return (size_t)(c->rows * COLUMNS) * weft_type_bytes(c->p->system.real.type);
}

/* Their scales span most of the type's range. */
static columns make_columns(const problem *p, weft_order order, bool on_host) {
    const linear_system *s = &p->system;
    int64_t parts = weft_type_parts(s->type), rows = s->real.rows;
    columns c = {p, order, .first = parts * first_row_of(p->ctx, rows, p->ctx->rank)};
    c.rows = parts * first_row_of(p->ctx, rows, p->ctx->rank + 1) - c.first;
    c.b = scratch((int64_t)bytes_of(&c), 1);
    c.x = memset(scratch((int64_t)bytes_of(&c), 1), 0xff, bytes_of(&c));
    for (int column = 0; column < COLUMNS; column++) {
        int exponent = (column - 5) * (s->real.type == WEFT_F32 ? 12 : 150);
        double *b = c.whole[column] = make_side(s, rows, &(dice){(uint64_t)column});
        for (int64_t i = 0; i < parts * rows; i++)
            b[i] = column == ZERO_COLUMN ? 0 : ldexp(b[i], exponent);
        for (int64_t i = 0; i < c.rows; i++)
            weft_set_real(c.b, s->real.type, place_of(&c, i, column), b[c.first + i]);
        c.results[column] = (weft_solve_result)WEFT_SOLVE_RESULT_INIT;
    }
    c.b = on_host ? c.b : on_device(p->ctx, c.b, bytes_of(&c));
    c.x = on_host ? c.x : on_device(p->ctx, c.x, bytes_of(&c));
    return c;
}

static weft_status solve(columns *c, weft_solve_options limits) {
    return weft_solve_several(c->p->solver, COLUMNS, c->order, c->b, c->x, &limits, c->results);
}

static void check_column(const columns *c, int column) {
    const linear_system *s = &c->p->system;
    const void *all = from_device(c->p->ctx, c->x, bytes_of(c));
    double *own = scratch(c->rows, sizeof *own);
    for (int64_t i = 0; i < c->rows; i++) {
        own[i] = weft_real_at(all, s->real.type, place_of(c, i, column));
        EXPECT(column != ZERO_COLUMN || own[i] == 0);
    }
    double residual =
        residual_of(s, c->whole[column], gather_vector(c->p->ctx, WEFT_F64, c->rows, own));
    EXPECT(c->results[column].reason == WEFT_REASON_CONVERGED);
    EXPECT(residual <= (s->real.type == WEFT_F32 ? 1.2e-5 : 1.001e-8));
}

static int count_runs(int64_t iteration, double residual, void *user) {
    (void)residual;
    *(int *)user += iteration == 1;
    return 0;
}

static void each_column_meets_its_own_tolerance(weft_context *ctx) {
    const weft_type types[] = {WEFT_F64, WEFT_F32, WEFT_C128};
    for (int i = 0; i < 6; i++) {
        linear_system s = make_system(90, types[i % 3], i < 3, &(dice){(uint64_t)i});
        problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
        columns c = make_columns(&p, i % 2 ? WEFT_ORDER_C : WEFT_ORDER_FORTRAN, i % 3 == 1);
        describe_case("case %d", i);
        EXPECT_OK(solve(&c, USUAL_LIMITS));
        for (int column = 0; column < COLUMNS; column++)
            check_column(&c, column);
        close_problem(&p);
    }
}

/* After the first column, eight share one run and the last two have their own. A lone GPU's
 * persistent kernel is quicker than that, but takes no matrix with so many entries. */
static void cg_takes_columns_in_lockstep(weft_context *ctx) {
    bool is_lone_gpu = weft_is_gpu(&ctx->device) && ctx->ranks == 1;
    for (int i = 0; i < 2; i++) {
        int64_t side = is_lone_gpu ? 36 : 8;
        diffusion model = {{side, side, side}, i ? WEFT_F32 : WEFT_F64, 3, .shift = 1};
        linear_system s = diffusion_system(model);
        if (i)
            shuffle_nodes(&s, 3, &(dice){1});
        weft_matrix_options layout = USUAL_MATRIX;
        layout.keep_order = ctx->ranks > 1;
        problem p = open_problem(ctx, s, layout, options_with(WEFT_SOLVER_CG, WEFT_PRECOND_JACOBI));
        columns c = make_columns(&p, i ? WEFT_ORDER_C : WEFT_ORDER_FORTRAN, false);
        weft_solve_options limits = USUAL_LIMITS;
        int runs = 0;
        limits.monitor = count_runs;
        limits.monitor_user = &runs;
        for (limits.rtol = 1e-2; limits.rtol != 0; limits.has_guess = 1) {
            runs = 0;
            EXPECT_OK(solve(&c, limits));
            EXPECT(runs == 4);
            limits.rtol = limits.has_guess ? 0 : i ? 1e-5 : 1e-8;
        }
        for (int column = 0; column < COLUMNS; column++)
            check_column(&c, column);
        EXPECT(llabs(c.results[1].iterations - c.results[0].iterations) <= 4);
        close_problem(&p);
        release_scratch(ctx);
    }
}

static void a_bad_column_spares_the_others(weft_context *ctx) {
    linear_system s = diffusion_system((diffusion){{5, 5, 5}, .unknowns = 3});
    problem p = open_problem(ctx, s, USUAL_MATRIX, USUAL_SOLVER);
    columns c = make_columns(&p, WEFT_ORDER_C, true);
    if (ctx->rank == 0)
        ((double *)c.b)[place_of(&c, 0, 5)] = NAN;
    EXPECT_ERROR(solve(&c, USUAL_LIMITS), WEFT_ERR_NOT_CONVERGED,
                 "column 6, counted from 1: b has");
    EXPECT(c.results[5].reason == WEFT_REASON_NAN);
    for (int column = 0; column < COLUMNS; column++)
        if (column != 5)
            check_column(&c, column);
    EXPECT_OK(weft_solve_several(p.solver, 0, WEFT_ORDER_C, NULL, NULL, NULL, NULL));
    EXPECT_ERROR(weft_solve_several(p.solver, 2, WEFT_ORDER_C, c.b, c.b, NULL, NULL),
                 WEFT_ERR_ARGUMENT, "overlap");
    if (ctx->ranks > 1)
        EXPECT_ERROR(weft_solve_several(p.solver, 1 + !ctx->rank, c.order, c.b, c.x, NULL, NULL),
                     WEFT_ERR_ARGUMENT, "number of right-hand sides");
    close_problem(&p);
}

SUITE(solve_several) = {TEST(each_column_meets_its_own_tolerance),
                        TEST(cg_takes_columns_in_lockstep),
                        TEST(a_bad_column_spares_the_others),
                        {0}};
