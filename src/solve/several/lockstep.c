/* CG in lockstep. The columns are interleaved, each has its own scalars, and the host updates those
 * between the kernels. A column is scaled by its b's largest element, so its squares stay in range.
 */
#define WEFT_LOOP_SET several_lockstep
#include "device/parallel.h"

#include "sparse/formats/multivector.h"

enum {
    COLUMNS = 8,
    TERMS = 3,
    CHUNK = 256 /* the rows of a team */
};

typedef struct columns {
    int64_t rows;
    weft_type type;
    void *x, *r, *p, *q;
    const void *inverse;      /* or null */
    const double *row_scales; /* or null */
    double alpha[COLUMNS], beta[COLUMNS];
    double *parts, *sums; /* TERMS x COLUMNS for each chunk, and for all */
    int64_t chunks;
} columns;

WEFT_STEP void store_parts(const columns *c, int64_t chunk, weft_team team, int term,
                           const double *sums) {
    for (int k = 0; k < COLUMNS; k++) {
        double sum = weft_team_sum_double(team, sums[k]);
        if (team.lane == 0)
            c->parts[(term * COLUMNS + k) * c->chunks + chunk] = sum;
    }
}

#define FOR_EACH_ROW(row)                                                                          \
    for (int64_t(row) = i * CHUNK + team.lane; (row) < weft_min((i + 1) * CHUNK, a->rows);         \
         (row) += team.lanes)

/* The loops are compiled for each type, which lets a CPU take a row in one vector. The terms of the
 * residual are r'z, r'r and that of the row-scaled norm. x takes the last direction late, where
 * that is read anyway. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define DEFINE_LOOPS(real)                                                                         \
    WEFT_LOOP(turn_##real, columns) {                                                              \
        real *__restrict x = (real *)a->x + i * COLUMNS, *__restrict p =                           \
                                                             (real *)a->p + i * COLUMNS;           \
        const real *r = (const real *)a->r + i * COLUMNS;                                          \
        real inverse = a->inverse ? ((const real *)a->inverse)[i] : 1;                             \
        for (int k = 0; k < COLUMNS; k++) {                                                        \
            x[k] += (real)a->alpha[k] * p[k];                                                      \
            p[k] = inverse * r[k] + (real)a->beta[k] * p[k];                                       \
        }                                                                                          \
    }                                                                                              \
    WEFT_LOOP(curve_##real, columns) {                                                             \
        double sums[COLUMNS] = {0};                                                                \
        FOR_EACH_ROW(row)                                                                          \
        for (int k = 0; k < COLUMNS; k++)                                                          \
            sums[k] += (double)((const real *)a->p)[row * COLUMNS + k] *                           \
                       ((const real *)a->q)[row * COLUMNS + k];                                    \
        store_parts(a, i, team, 0, sums);                                                          \
    }                                                                                              \
    WEFT_LOOP(descend_##real, columns) {                                                           \
        double sums[TERMS][COLUMNS] = {{0}};                                                       \
        FOR_EACH_ROW(row) {                                                                        \
            real *__restrict r = (real *)a->r + row * COLUMNS;                                     \
            const real *q = (const real *)a->q + row * COLUMNS;                                    \
            double inverse = a->inverse ? ((const real *)a->inverse)[row] : 1;                     \
            double scale = a->row_scales ? a->row_scales[row] : 1;                                 \
            for (int k = 0; k < COLUMNS; k++) {                                                    \
                double next = r[k] -= (real)a->alpha[k] * q[k];                                    \
                sums[0][k] += inverse * next * next;                                               \
                sums[1][k] += next * next;                                                         \
                sums[2][k] += (scale * next) * (scale * next);                                     \
            }                                                                                      \
        }                                                                                          \
        for (int term = 0; term < TERMS; term++)                                                   \
            store_parts(a, i, team, term, sums[term]);                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_LOOPS(float)
DEFINE_LOOPS(double)

WEFT_LOOP(add_parts, columns) {
    double sum = 0;
    for (int64_t chunk = team.lane; chunk < a->chunks; chunk += team.lanes)
        sum += a->parts[i * a->chunks + chunk];
    sum = weft_team_sum_double(team, sum);
    if (team.lane == 0)
        a->sums[i] = sum;
}

/* One of the caller's columns, and its place among the interleaved ones. */
typedef struct column_move {
    weft_multivector given;
    void *own;
    const uint32_t *order; /* or null */
    weft_type type;
    int number;
    double size;
} column_move;

WEFT_STEP int64_t given_place(const column_move *m, int64_t row) {
    return (m->order ? m->order[row] : row) * m->given.row_stride +
           m->number * m->given.vector_stride;
}

WEFT_REDUCTION(measure_column, column_move) {
    double size = fabs(weft_real_at(a->given.data, a->type, given_place(a, i)));
    weft_tally_real_max(tally, 0, size < INFINITY ? size : INFINITY);
}

WEFT_LOOP(take_column, column_move) {
    weft_set_real(a->own, a->type, i * COLUMNS + a->number,
                  weft_real_at(a->given.data, a->type, given_place(a, i)) / a->size);
}

WEFT_LOOP(return_column, column_move) {
    weft_set_real(a->given.data, a->type, given_place(a, i),
                  weft_real_at(a->own, a->type, i * COLUMNS + a->number) * a->size);
}

#ifndef __CUDACC__
#include "solve/several/lockstep.h"
#include "sparse/spmm/plan.h"

_Static_assert((int)COLUMNS == (int)WEFT_LOCKSTEP_COLUMNS, "the loops cannot see the header");

enum {
    /* With fewer, the vectors' traffic outweighs what reading the matrix once saves. */
    MIN_ENTRIES_PER_ROW = 12
};

typedef struct lockstep {
    weft_solver *solver;
    weft_lockstep_job *job;
    weft_workspace work;
    weft_spmm *product;
    columns c;
    double sizes[COLUMNS]; /* 0 for a column that takes no part */
    double rho[COLUMNS], b_squares[COLUMNS], targets[2][COLUMNS];
    bool is_active[COLUMNS];
    double sums[TERMS][COLUMNS];
} lockstep;

bool weft_suits_lockstep(const weft_solver *s) {
    const weft_matrix *matrix = s->a.matrix;
    const weft_preconditioner *m = &s->plan.precond;
    return matrix && s->a.parts == 1 && !s->is_exact && !s->ordering.partition &&
           s->plan.choice.method == WEFT_SOLVER_CG && s->plan.krylov.persistent.blocks == 0 &&
           (weft_is_identity(m) || weft_diagonal_of(m)) && s->null_space.right.count == 0 &&
           (s->ctx->ranks > 1 || matrix->info.entries >= MIN_ENTRIES_PER_ROW * matrix->info.rows);
}

static weft_status sum_locally(lockstep *l, const weft_parallel_loop *loop, int terms) {
    const weft_stream *stream = l->work.stream;
    WEFT_TRY(weft_for_each(stream, loop, (weft_range){l->c.chunks, WEFT_MAX_TEAM_LANES, 0}, &l->c));
    WEFT_TRY(weft_for_each(stream, &add_parts,
                           (weft_range){(int64_t)terms * COLUMNS, WEFT_MAX_TEAM_LANES, 0}, &l->c));
    return weft_device_copy(stream, l->sums, l->c.sums, (size_t)terms * sizeof *l->sums);
}

/* Collective. MPI does not promise that all ranks get the same bits from a sum. */
static weft_status sum(lockstep *l, weft_status status, const weft_parallel_loop *loop, int terms) {
    const weft_context *ctx = l->solver->ctx;
    WEFT_TRY(weft_agree(ctx, status == WEFT_OK ? sum_locally(l, loop, terms) : status));
    WEFT_TRY(weft_reduce_reals(ctx, *l->sums, terms * COLUMNS, WEFT_SUM));
    return weft_broadcast(ctx, l->sums, terms * (int)sizeof *l->sums, 0);
}

/* Collective. r -= alpha q */
static weft_status descend(lockstep *l, weft_status status) {
    return sum(l, status, l->c.type == WEFT_F32 ? &descend_float : &descend_double, TERMS);
}

static weft_status turn(lockstep *l) {
    return weft_for_each(l->work.stream, l->c.type == WEFT_F32 ? &turn_float : &turn_double,
                         weft_items(l->c.rows), &l->c);
}

static weft_status move_columns(const lockstep *l, const weft_parallel_loop *loop,
                                weft_multivector given, void *own) {
    for (int k = 0; k < l->job->count; k++)
        if (l->sizes[k] > 0)
            WEFT_TRY(weft_for_each(
                l->work.stream, loop, weft_items(l->c.rows),
                &(column_move){given, own, l->solver->a.matrix->order, l->c.type, k, l->sizes[k]}));
    return WEFT_OK;
}

static weft_status prepare(lockstep *l) {
    columns *c = &l->c;
    void **vectors[] = {&c->x, &c->r, &c->p, &c->q};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        WEFT_TRY(
            weft_take_filled(&l->work, vectors[i], c->rows * COLUMNS, weft_type_bytes(c->type), 0));
    WEFT_TRY(WEFT_TAKE(&l->work, c->parts, c->chunks * TERMS * COLUMNS));
    WEFT_TRY(WEFT_TAKE(&l->work, c->sums, (int64_t)TERMS * COLUMNS));
    for (int k = 0; k < l->job->count; k++) {
        weft_tally t;
        WEFT_TRY(weft_tally_each(l->work.stream, &measure_column, weft_items(c->rows),
                                 &(column_move){l->job->b, .type = c->type, .number = k}, &t));
        l->sizes[k] = fmax(0, t.real_max[0]);
    }
    return WEFT_OK;
}

/* The targets are a little below the tolerance, since the true residual has to meet that. */
static void set_targets(lockstep *l) {
    const weft_solve_options *o = &l->job->options;
    for (int k = 0; k < COLUMNS; k++) {
        l->is_active[k] = l->sizes[k] > 0;
        l->b_squares[k] = l->sums[1][k];
        double share = 0.9 * fmax(o->rtol, o->atol / l->sizes[k] / sqrt(l->sums[1][k]));
        l->targets[0][k] = share * share * l->sums[1][k];
        l->targets[1][k] = share * share * l->sums[2][k];
    }
}

/* Collective. Leaves the sums of the first residual. */
static weft_status start(lockstep *l) {
    const weft_context *ctx = l->solver->ctx;
    columns *c = &l->c;
    WEFT_TRY(weft_agree(ctx, prepare(l)));
    WEFT_TRY(weft_reduce_reals(ctx, l->sizes, COLUMNS, WEFT_MAX));
    for (int k = 0; k < COLUMNS; k++)
        l->sizes[k] = isnormal(l->sizes[k]) ? ldexp(1, ilogb(l->sizes[k])) : 0;
    WEFT_TRY(descend(l, move_columns(l, &take_column, l->job->b, c->r)));
    set_targets(l);
    if (!l->job->options.has_guess)
        return WEFT_OK;
    weft_status status = move_columns(l, &take_column, l->job->x, c->x);
    for (int k = 0; k < COLUMNS; k++)
        c->alpha[k] = 1;
    WEFT_TRY(descend(l, weft_spmm_run_ordered(l->product, c->x, c->q, status)));
    memset(c->alpha, 0, sizeof c->alpha);
    return WEFT_OK;
}

/* Returns the largest relative residual of those that go on, or -1 if none does. */
static double find_betas(lockstep *l) {
    double worst = -1;
    for (int k = 0; k < COLUMNS; k++) {
        double rho = l->sums[0][k];
        l->is_active[k] &= rho > 0 && rho < INFINITY &&
                           (l->sums[1][k] > l->targets[0][k] || l->sums[2][k] > l->targets[1][k]);
        l->c.beta[k] = l->is_active[k] && l->rho[k] > 0 ? rho / l->rho[k] : 0;
        l->rho[k] = rho;
        worst = l->is_active[k] ? fmax(worst, sqrt(l->sums[1][k] / l->b_squares[k])) : worst;
    }
    return worst;
}

static void find_alphas(lockstep *l) {
    for (int k = 0; k < COLUMNS; k++) {
        double alpha = l->rho[k] / l->sums[0][k];
        l->is_active[k] &= alpha > 0 && alpha < INFINITY;
        l->c.alpha[k] = l->is_active[k] ? alpha : 0;
        l->job->iterations[k] += l->is_active[k];
    }
}

/* Collective. */
static weft_status iterate(lockstep *l) {
    const weft_solve_options *o = &l->job->options;
    const weft_context *ctx = l->solver->ctx;
    for (int64_t done = 0;; done++) {
        double worst = find_betas(l);
        int64_t stops = worst >= 0 && o->monitor && o->monitor(done, worst, o->monitor_user);
        WEFT_TRY(weft_reduce(ctx, &stops, 1, WEFT_MAX));
        weft_status status = turn(l);
        l->job->is_stopped = stops;
        if (worst < 0 || stops || done == o->max_iterations)
            return weft_agree(ctx, status);
        WEFT_TRY(sum(l, weft_spmm_run_ordered(l->product, l->c.p, l->c.q, status),
                     l->c.type == WEFT_F32 ? &curve_float : &curve_double, 1));
        find_alphas(l);
        WEFT_TRY(descend(l, WEFT_OK));
    }
}

/* Collective. A format that takes one vector at a time would gain nothing. */
static weft_status run(lockstep *l) {
    weft_solver *s = l->solver;
    WEFT_TRY(weft_spmm_create(s->a.matrix, COLUMNS, WEFT_ORDER_C, &l->product));
    int64_t transposes = l->product->transposes;
    WEFT_TRY(weft_reduce(s->ctx, &transposes, 1, WEFT_MAX));
    if (transposes)
        return WEFT_OK;
    WEFT_TRY(start(l));
    WEFT_TRY(iterate(l));
    return weft_agree(s->ctx, move_columns(l, &return_column, l->job->x, l->c.x));
}

weft_status weft_iterate_in_lockstep(weft_solver *s, weft_lockstep_job *job) {
    int64_t rows = s->a.shape.length;
    lockstep l = {s, job, .work.stream = &s->ctx->stream,
                  .c = {rows, s->a.shape.type, .inverse = weft_diagonal_of(&s->plan.precond),
                        .row_scales = s->launcher.host->measurement.row_scales,
                        .chunks = weft_ceil_div(rows, CHUNK)}};
    s->is_running = true;
    weft_status status = run(&l);
    s->is_running = false;
    weft_spmm_destroy(&l.product);
    weft_workspace_close(&l.work);
    return status;
}

#endif
