/* Seeded linear systems, and the checks of a solve. */
#include "support/systems.h"

#include <math.h>

static double rounded(weft_type type, double value) {
    return weft_real_type(type) == WEFT_F32 ? (float)value : value;
}

linear_system system_of(sample s, weft_type type, dice *d) {
    linear_system made = {s, weft_is_complex(type) ? scratch(s.count, sizeof(double)) : NULL, type};
    for (int64_t i = 0; made.imaginary && i < s.count; i++)
        made.imaginary[i] = rounded(type, roll_real(d));
    return made;
}

static void add_entry(linear_system *s, int64_t row, int64_t column, double re, double im) {
    if (s->imaginary)
        s->imaginary[s->real.count] = rounded(s->type, im);
    s->real.entries[s->real.count++] = (entry){row, column, rounded(s->type, re)};
}

linear_system make_system(int64_t rows, weft_type type, bool is_hermitian, dice *d) {
    linear_system s = {
        {rows, rows, .type = weft_real_type(type), .entries = scratch(7 * rows, sizeof(entry))},
        weft_is_complex(type) ? scratch(7 * rows, sizeof(double)) : NULL,
        type};
    double *sizes = scratch(rows, sizeof *sizes);
    for (int64_t row = 0; row < rows; row++) {
        int64_t columns[] = {row - 1, row - 2 - roll(d, 5), row > 7 ? roll(d, row - 7) : -1};
        for (int k = 0; k < 3; k++) {
            double scale = k == 2 ? 0.1 : 1 + 3.0 * (double)row / (double)rows;
            double re = -scale * fabs(roll_real(d)), im = s.imaginary ? 0.2 * roll_real(d) : 0;
            double back = is_hermitian ? re : -scale * fabs(roll_real(d));
            if (columns[k] < 0)
                continue;
            add_entry(&s, row, columns[k], re, im);
            add_entry(&s, columns[k], row, back, -im);
            sizes[row] += hypot(re, im);
            sizes[columns[k]] += hypot(back, im);
        }
    }
    for (int64_t row = 0; row < rows; row++) {
        double size = 1.02 * sizes[row] + 0.1, angle = s.imaginary && !is_hermitian ? 0.3 : 0;
        add_entry(&s, row, row, size * cos(angle), size * sin(angle));
    }
    return s;
}

linear_system dense_system(int rows, const double *values) {
    linear_system s = {
        {rows, rows, .entries = scratch(rows * rows, sizeof(entry))}, NULL, WEFT_F64};
    for (int i = 0; i < rows * rows; i++)
        if (values[i] != 0)
            add_entry(&s, i / rows, i % rows, values[i], 0);
    return s;
}

void *values_of(const weft_context *ctx, const linear_system *s) {
    void *values = scratch(s->real.count, weft_type_bytes(s->type));
    for (int64_t i = ctx->rank, at = 0; i < s->real.count; i += ctx->ranks) {
        weft_set_real(values, s->real.type, at++, s->real.entries[i].value);
        if (s->imaginary)
            weft_set_real(values, s->real.type, at++, s->imaginary[i]);
    }
    return values;
}

int64_t first_row_of(const weft_context *ctx, int64_t rows, int rank) {
    int64_t turn = ctx->ranks > 2 && rank == 2 ? 1 : rank, ranks = ctx->ranks;
    return rows * turn * (turn + ranks) / (2 * ranks * ranks);
}

static int64_t share_of(const weft_context *ctx, int64_t rows) {
    return first_row_of(ctx, rows, ctx->rank + 1) - first_row_of(ctx, rows, ctx->rank);
}

weft_matrix *plan_system(weft_context *ctx, const linear_system *s, weft_matrix_options options) {
    weft_triplets triplets = triplets_of(&s->real, ctx->rank, ctx->ranks, WEFT_I32, 0);
    triplets.value_type = s->type;
    triplets.values = values_of(ctx, s);
    options.local_rows = share_of(ctx, s->real.rows);
    weft_matrix *matrix;
    EXPECT_OK(weft_matrix_from_triplets(ctx, &triplets, &options, &matrix));
    return matrix;
}

sample real_form(const linear_system *s) {
    if (!s->imaginary)
        return s->real;
    sample form = {2 * s->real.rows, 2 * s->real.cols, 4 * s->real.count, .type = s->real.type,
                   .entries = scratch(4 * s->real.count, sizeof(entry))};
    for (int64_t i = 0; i < s->real.count; i++) {
        entry e = s->real.entries[i];
        const double block[2][2] = {{e.value, -s->imaginary[i]}, {s->imaginary[i], e.value}};
        for (int k = 0; k < 4; k++)
            form.entries[4 * i + k] =
                (entry){2 * e.row + k / 2, 2 * e.column + k % 2, block[k / 2][k % 2]};
    }
    return form;
}

double *make_side(const linear_system *s, int64_t count, dice *d) {
    return make_vector(&s->real, weft_type_parts(s->type) * count, d);
}

double *gather_vector(weft_context *ctx, weft_type type, int64_t count, const void *part) {
    int64_t *starts;
    count *= weft_type_parts(type);
    EXPECT_OK(weft_starts_from_counts(ctx, count, &starts));
    double *whole = scratch(starts[ctx->ranks], sizeof *whole);
    for (int64_t i = 0; i < count; i++)
        whole[starts[ctx->rank] + i] = weft_real_at(part, weft_real_type(type), i);
    for (int rank = 0; rank < ctx->ranks; rank++)
        EXPECT_OK(weft_broadcast(ctx, whole + starts[rank],
                                 (int)(8 * (starts[rank + 1] - starts[rank])), rank));
    free(starts);
    return whole;
}

typedef struct norms {
    long double residual, b, terms; /* the last of |A| |x| */
} norms;

static norms norms_of(const linear_system *s, const double *b, const double *x) {
    sample form = real_form(s);
    long double(*rows)[2] = scratch(form.rows, sizeof *rows);
    for (const entry *e = form.entries; e < form.entries + form.count; e++) {
        rows[e->row][0] += (long double)e->value * x[e->column];
        rows[e->row][1] += fabsl((long double)e->value * x[e->column]);
    }
    norms squares = {0};
    for (int64_t row = 0; row < form.rows; row++) {
        squares.residual += (b[row] - rows[row][0]) * (b[row] - rows[row][0]);
        squares.b += (long double)b[row] * b[row];
        squares.terms += rows[row][1] * rows[row][1];
    }
    return (norms){sqrtl(squares.residual), sqrtl(squares.b), sqrtl(squares.terms)};
}

double residual_of(const linear_system *s, const double *b, const double *x) {
    norms n = norms_of(s, b, x);
    return (double)(n.b == 0 ? n.residual : n.residual / n.b);
}

static void check_ending(weft_context *ctx, const linear_system *s, const double *b, solution got) {
    const weft_solve_result *r = &got.result;
    bool converged = r->reason == WEFT_REASON_CONVERGED;
    EXPECT(got.status == (converged ? WEFT_OK : WEFT_ERR_NOT_CONVERGED));
    int64_t same[] = {r->reason, r->iterations, r->row, (int64_t)weft_bits_at(&r->residual, 8, 0)};
    for (int i = 0; i < LENGTH(same); i++)
        EXPECT_OK(weft_require_same(ctx, same[i], "the result"));
    if (r->reason == WEFT_REASON_NAN)
        return;
    norms n = norms_of(s, b, got.x);
    long double rounding = (s->real.type == WEFT_F32 ? 2e-7 : 4e-16) * (n.terms + n.b);
    EXPECT(isfinite(n.terms) && fabsl(r->residual * n.b - n.residual) <= rounding);
    EXPECT(converged ? r->residual <= r->tolerance
                     : fmax(r->residual, r->scaled_residual) > r->tolerance);
}

solution check_solve(weft_context *ctx, const linear_system *s, weft_solver *solver,
                     const double *b, const double *guess, weft_solve_options options) {
    static int turn;
    int parts = weft_type_parts(s->type);
    int64_t first = parts * first_row_of(ctx, s->real.rows, ctx->rank),
            rows = share_of(ctx, s->real.rows);
    size_t bytes = (size_t)rows * weft_type_bytes(s->type), guard = 16;
    char *room = memset(scratch((int64_t)(bytes + 2 * guard), 1), 0xff, bytes + 2 * guard);
    if (guess)
        memcpy(room + guard, typed(&s->real, guess, first, parts * rows), bytes);
    options.has_guess = guess != NULL;
    bool on_host = turn++ % 3 == 2;
    void *own_b = typed(&s->real, b, first, parts * rows);
    char *x = on_host ? room : on_device(ctx, room, bytes + 2 * guard);
    solution got = {.result = WEFT_SOLVE_RESULT_INIT};
    got.status = weft_solve(solver, on_host ? own_b : on_device(ctx, own_b, bytes), x + guard,
                            &options, &got.result);
    if (got.status != WEFT_OK && got.status != WEFT_ERR_NOT_CONVERGED)
        return got;
    if (!on_host)
        EXPECT_OK(weft_copy(ctx, room, x, bytes + 2 * guard));
    for (size_t i = 0; i < guard; i++)
        EXPECT(room[i] == '\xff' && room[guard + bytes + i] == '\xff');
    got.x = gather_vector(ctx, s->type, rows, room + guard);
    for (int64_t i = 0; !guess && i < parts * s->real.rows; i++)
        EXPECT(isfinite(got.x[i]));
    check_ending(ctx, s, b, got);
    return got;
}

weft_solver *solver_of(weft_matrix *matrix, weft_solver_method method, weft_precond precond) {
    weft_solver_options options = options_with(method, precond);
    weft_solver *solver;
    EXPECT_OK(weft_solver_create(matrix, &options, &solver));
    return solver;
}

weft_solver_info solver_info_of(weft_solver *solver) {
    weft_solver_info info = WEFT_SOLVER_INFO_INIT;
    EXPECT_OK(weft_solver_get_info(solver, &info));
    return info;
}

void shuffle_equations(linear_system *s, dice *d) {
    int64_t *numbers = scratch(s->real.rows, sizeof *numbers);
    for (int64_t row = 0; row < s->real.rows; row++) {
        int64_t other = roll(d, row + 1);
        numbers[row] = numbers[other];
        numbers[other] = row;
    }
    for (entry *e = s->real.entries; e < s->real.entries + s->real.count; e++)
        e->row = numbers[e->row];
}

weft_solver_options options_with(weft_solver_method method, weft_precond precond) {
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    options.method = method;
    options.precond = precond;
    return options;
}

bool has_mumps(void) {
    return getenv("WEFT_HAS_MUMPS") != NULL;
}

void require_mumps(void) {
    if (!has_mumps())
        skip_suite("this build has no MUMPS");
}
