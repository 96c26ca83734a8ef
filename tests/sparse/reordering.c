/* The Cuthill-McKee order, and products and solves of reordered and redistributed matrices. */
#include "support/graphs.h"
#include "support/samples.h"

#include "comm/scotch.h"
#include "order/cuthill_mckee.h"
#include "order/locality.h"
#include "sparse/matrix.h"

#include <math.h>

typedef struct shape {
    int64_t sides[3], copies; /* of a lattice whose nodes have 26 neighbours */
    int block;
    bool has_oddities; /* empty rows, entries without a mirror image, and a dense row and column */
} shape;

static int by_position(const void *left, const void *right) {
    const entry *a = left, *b = right;
    int64_t difference = a->row != b->row ? a->row - b->row : a->column - b->column;
    return (difference > 0) - (difference < 0);
}

static int64_t neighbour_of(const shape *m, int64_t node, int direction) {
    int64_t found = node, stride = 1;
    for (int axis = 0; axis < 3; stride *= m->sides[axis++], direction /= 3) {
        int64_t moved = node / stride % m->sides[axis] + direction % 3 - 1;
        if (moved < 0 || moved >= m->sides[axis])
            return -1;
        found += (direction % 3 - 1) * stride;
    }
    return found;
}

/* Without oddities the matrix is symmetric and diagonally dominant. */
static void add_entry(sample *s, const shape *m, int64_t row, int64_t column, bool is_dense) {
    bool is_left_out = row % 97 == 5 || (row + 3 * column) % 41 == 0;
    double value =
        row == column ? 27.0 * m->block + (double)(row % 5) : -(double)(1 + (row + column) % 8) / 8;
    if (!m->has_oddities || (!is_left_out && is_dense == (row == 7 || column == 7)))
        s->entries[s->count++] = (entry){row, column, value};
}

static sample shuffled_mesh(shape m, weft_type type, dice *d) {
    int64_t nodes = m.sides[0] * m.sides[1] * m.sides[2] * m.copies, rows = nodes * m.block;
    int64_t *numbers = scratch(nodes, sizeof *numbers);
    for (int64_t i = 0; i < nodes; i++) {
        int64_t other = roll(d, i + 1);
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
    sample s = {rows, rows, .type = type, .entries = scratch(rows * m.block * 38, sizeof(entry))};
    for (int64_t at = 0; at < nodes * 27; at++) {
        int64_t other = neighbour_of(&m, at / 27, (int)(at % 27));
        for (int k = 0; other >= 0 && k < m.block * m.block; k++)
            add_entry(&s, &m, numbers[at / 27] * m.block + k / m.block,
                      numbers[other] * m.block + k % m.block, false);
    }
    for (int64_t i = 0; m.has_oddities && i < rows; i++) {
        add_entry(&s, &m, 7, i, true);
        if (i != 7)
            add_entry(&s, &m, i, 7, true);
    }
    qsort(s.entries, (size_t)s.count, sizeof *s.entries, by_position);
    s.distinct = s.count;
    return s;
}

/* Null if the search gives up. */
static uint32_t *order_of(weft_context *ctx, const sample *s, int block) {
    weft_csr csr = csr_of(s, 0, s->rows, WEFT_I32, 0);
    weft_square_pattern pattern = {s->rows,
                                   s->count,
                                   on_device(ctx, csr.row_start, 4 * (size_t)(s->rows + 1)),
                                   on_device(ctx, csr.columns, 4 * (size_t)s->count),
                                   WEFT_I32,
                                   0};
    weft_workspace work = {.stream = &ctx->stream};
    weft_row_groups groups;
    weft_permutation order;
    uint32_t *rows = NULL;
    EXPECT_OK(weft_find_row_groups(&ctx->stream, &pattern, &groups));
    EXPECT((int)groups.size == block && groups.first == 0);
    EXPECT_OK(weft_cuthill_mckee(&work, &pattern, groups, &order));
    if (order.rows) {
        rows = from_device(ctx, order.rows, 4 * (size_t)s->rows);
        const uint32_t *places = from_device(ctx, order.places, 4 * (size_t)s->rows);
        for (uint32_t i = 0; i < s->rows; i++)
            EXPECT(rows[i] < s->rows && places[rows[i]] == i && rows[i] % block == i % block);
    }
    weft_workspace_close(&work);
    return rows;
}

static uint32_t *search_from(const weft_csr *csr, uint32_t seed) {
    const uint32_t *start = csr->row_start, *columns = csr->columns;
    uint32_t *queue = scratch(csr->rows, sizeof *queue), end = 1;
    bool *seen = scratch(csr->rows, sizeof *seen);
    seen[queue[0] = seed] = true;
    for (uint32_t i = 0; i < end; i++)
        for (uint32_t at = start[queue[i]]; at < start[queue[i] + 1]; at++)
            if (!seen[columns[at]])
                seen[queue[end++] = columns[at]] = true;
    return queue;
}

static void order_is_that_of_a_serial_search(weft_context *ctx) {
    dice d = {1};
    sample s = shuffled_mesh((shape){{20, 17, 19}, 1, 1, false}, WEFT_F64, &d);
    weft_csr csr = csr_of(&s, 0, s.rows, WEFT_I32, 0);
    const uint32_t *want = search_from(&csr, search_from(&csr, 0)[s.rows - 1]),
                   *got = order_of(ctx, &s, 1);
    EXPECT(got && memcmp(got, want, sizeof *got * (size_t)s.rows) == 0);
}

/* A window of the new order reads few lines of x, whatever the components. */
static void orders_are_local(weft_context *ctx) {
    const shape shapes[] = {{{9, 9, 9}, 7, 3, false},
                            {{3, 2, 1}, 3000, 1, false},
                            {{12000, 1, 1}, 1, 1, false},
                            {{50, 50, 1}, 2, 1, true},
                            {{40, 40, 1}, 1, 6, false}};
    for (int i = 0; i < LENGTH(shapes) && ctx->ranks == 1; i++) {
        describe_case("shape %d", i);
        dice d = {2};
        sample s = shuffled_mesh(shapes[i], WEFT_F64, &d);
        const uint32_t *rows = order_of(ctx, &s, shapes[i].block);
        int64_t *places = scratch(s.rows, sizeof *places), touched = 0;
        int64_t lines = s.rows / 16 + 1, windows = s.rows / 128 + 1;
        bool *reads = scratch(lines * windows, sizeof *reads);
        EXPECT(rows);
        for (int64_t place = 0; place < s.rows; place++)
            places[rows[place]] = place;
        for (const entry *e = s.entries; e < s.entries + s.count; e++) {
            bool *read = &reads[places[e->row] / 128 * lines + places[e->column] / 16];
            touched += !*read;
            *read = true;
        }
        EXPECT(touched < 70 * windows);
        release_scratch(ctx);
    }
}

/* On three ranks, one has no rows. */
static weft_matrix *plan(weft_context *ctx, const sample *s, weft_matrix_options options,
                         weft_type index_type, weft_csr *csr) {
    int sharing = (int)weft_min(ctx->ranks, 2), rank = ctx->rank == 2 ? 1 : ctx->rank;
    int64_t first = rank * (s->rows / 2 + 1), end = rank + 1 < sharing ? s->rows / 2 + 1 : s->rows;
    weft_matrix *matrix;
    *csr = csr_of(s, first, ctx->ranks == 3 && ctx->rank == 1 ? first : end, index_type,
                  index_type == WEFT_I64);
    EXPECT_OK(weft_matrix_from_csr(ctx, csr, &options, &matrix));
    return matrix;
}

static bool is_reordered(const weft_matrix *matrix) {
    return strstr(info_of(matrix).description, "reordered") != NULL;
}

static void some_matrices_keep_their_order(weft_context *ctx) {
    dice d = {3};
    shrink_caches(&ctx->device);
    sample mesh = shuffled_mesh((shape){{70, 70, 1}, 1, 1, false}, WEFT_F64, &d);
    const sample samples[] = {mesh, mesh, make_sample(SCATTERED, 6000, 6000, WEFT_F64, &d),
                              make_sample(STENCIL, 6000, 6000, WEFT_F64, &d)};
    for (int i = 0; i < LENGTH(samples); i++) {
        describe_case("sample %d", i);
        weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
        options.keep_order = i == 0 && ctx->rank == 0;
        options.reproducible = i == 1;
        weft_csr csr;
        weft_matrix *matrix = plan(ctx, &samples[i], options, WEFT_I32, &csr);
        int64_t *rows = scratch(csr.rows, sizeof *rows);
        EXPECT(!is_reordered(matrix));
        EXPECT_OK(weft_matrix_get_order(matrix, rows));
        for (int64_t row = 0; row < csr.rows; row++)
            EXPECT(rows[row] == row);
        weft_matrix_destroy(&matrix);
    }
}

static void power_law_graphs_keep_their_order(weft_context *ctx) {
    weft_csr csr = WEFT_CSR_INIT;
    weft_matrix *matrix;
    shrink_caches(&ctx->device);
    EXPECT_OK(weft_csr_load(ctx, "rmat:14:16", WEFT_F64, &csr));
    EXPECT_OK(weft_matrix_from_csr(ctx, &csr, NULL, &matrix));
    EXPECT(!is_reordered(matrix));
    weft_matrix_destroy(&matrix);
    weft_csr_free(&csr);
}

static void check_ordered(weft_matrix *matrix, const sample *s, product_case c) {
    weft_matrix_info info = info_of(matrix);
    int64_t count = info.local_rows, *rows = scratch(count, sizeof *rows);
    void *x = typed(s, c.x, 0, count), *y = typed(s, c.x, 0, count), *got = typed(s, c.x, 0, count);
    EXPECT_OK(weft_matrix_get_order(matrix, rows));
    for (int64_t i = 0; i < count; i++) {
        weft_set_real(x, s->type, i, c.x[info.first_row + rows[i]]);
        weft_set_real(y, s->type, i, c.y[info.first_row + rows[i]]);
    }
    EXPECT_OK(weft_matrix_multiply_ordered(matrix, c.alpha, x, c.beta, y));
    for (int64_t i = 0; i < count; i++)
        weft_set_real(got, s->type, rows[i], weft_real_at(y, s->type, i));
    expect_product(s, c, info.first_row, count, got);
}

static void check_in_graph(weft_context *ctx, weft_matrix *matrix, const sample *s, product_case c,
                           int infer) {
    weft_matrix_info info = info_of(matrix);
    size_t bytes = (size_t)info.local_rows * weft_type_bytes(s->type);
    void *x = on_device(ctx, typed(s, c.x, info.first_row, info.local_rows), bytes),
         *y = on_device(ctx, typed(s, c.y, info.first_row, info.local_rows), bytes),
         *z = on_device(ctx, typed(s, c.y, info.first_row, info.local_rows), bytes);
    weft_graph *graph = new_graph(ctx);
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    double *alpha, *beta;
    EXPECT_OK(weft_graph_add_scalar(graph, c.alpha, &alpha));
    EXPECT_OK(weft_graph_add_scalar(graph, c.beta, &beta));
    EXPECT_OK(weft_graph_add_multiply(graph, "y", matrix, alpha, x, beta, y, NULL));
    EXPECT_OK(weft_graph_add_multiply(graph, "z", matrix, NULL, x, NULL, z, NULL));
    options.infer = infer;
    build_graph(graph, &options);
    EXPECT_OK(weft_graph_run(graph, 1));
    expect_product(s, c, info.first_row, info.local_rows, from_device(ctx, y, bytes));
    expect_product(s, (product_case){1, 0, c.x, NULL}, info.first_row, info.local_rows,
                   from_device(ctx, z, bytes));
    weft_graph_destroy(&graph);
}

/* Vector 0 is x, and vector 1 is y. */
static void check_several(weft_matrix *matrix, const sample *s, product_case c, weft_order order) {
    weft_matrix_info info = info_of(matrix);
    int64_t count = info.local_rows, step = order == WEFT_ORDER_C ? 2 : 1;
    int64_t gap = order == WEFT_ORDER_C ? 1 : count;
    void *x = scratch(2 * count, sizeof(double)), *y = scratch(2 * count, sizeof(double));
    void *got = scratch(count, sizeof(double));
    const double *whole[] = {c.x, c.y};
    for (int64_t i = 0; i < 2 * count; i++) {
        weft_set_real(x, s->type, i / 2 * step + i % 2 * gap, whole[i % 2][info.first_row + i / 2]);
        weft_set_real(y, s->type, i / 2 * step + i % 2 * gap, c.y[info.first_row + i / 2]);
    }
    weft_spmm *spmm;
    EXPECT_OK(weft_spmm_create(matrix, 2, order, &spmm));
    EXPECT_OK(weft_spmm_run(spmm, c.alpha, x, WEFT_AUTO, c.beta, y, WEFT_AUTO));
    for (int vector = 0; vector < 2; vector++) {
        for (int64_t i = 0; i < count; i++)
            weft_set_real(got, s->type, i, weft_real_at(y, s->type, i * step + vector * gap));
        expect_product(s, (product_case){c.alpha, c.beta, whole[vector], c.y}, info.first_row,
                       count, got);
    }
    weft_spmm_destroy(&spmm);
}

static void check_transpose(weft_context *ctx, weft_matrix *matrix, sample s, product_case c) {
    weft_matrix *transpose;
    const entry *given = s.entries;
    s.entries = scratch(s.count, sizeof *s.entries);
    for (int64_t i = 0; i < s.count; i++)
        s.entries[i] = (entry){given[i].column, given[i].row, given[i].value};
    EXPECT_OK(weft_matrix_transpose(matrix, 0, &transpose));
    check_multiply(ctx, transpose, &s, c, false);
}

static void products_keep_the_callers_order(weft_context *ctx) {
    const shape shapes[] = {{{60, 50, 1}, 2, 1, true},
                            {{90, 70, 1}, 1, 1, false},
                            {{45, 45, 1}, 1, 3, true},
                            {{16, 16, 8}, 3, 1, true}};
    shrink_caches(&ctx->device);
    for (int trial = 0; trial < LENGTH(shapes); trial++) {
        describe_case("trial %d", trial);
        dice d = {(uint64_t)trial};
        sample s = shuffled_mesh(shapes[trial], trial == 2 ? WEFT_F32 : WEFT_F64, &d);
        if (trial == 1)
            scramble(&s, &d);
        weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
        options.mode = WEFT_MODE_OVERLAP + trial;
        weft_csr csr;
        weft_matrix *matrix = plan(ctx, &s, options, trial % 2 ? WEFT_I64 : WEFT_I32, &csr);
        product_case c = {0.5, -2, make_vector(&s, s.rows, &d), make_vector(&s, s.rows, &d)};
        EXPECT(is_reordered(matrix));
        check_multiply(ctx, matrix, &s, (product_case){1, 0, c.x, NULL}, true);
        check_transpose(ctx, matrix, s, c);
        renew_values(&s, &d);
        int64_t first = info_of(matrix).first_row;
        EXPECT_OK(weft_matrix_set_values(matrix,
                                         csr_of(&s, first, first + csr.rows, WEFT_I32, 0).values));
        check_multiply(ctx, matrix, &s, c, false);
        check_transpose(ctx, matrix, s, c);
        check_ordered(matrix, &s, c);
        check_in_graph(ctx, matrix, &s, c, trial % 2);
        check_several(matrix, &s, c, WEFT_ORDER_C);
        check_several(matrix, &s, c, WEFT_ORDER_FORTRAN);
        weft_matrix_destroy(&matrix);
        release_scratch(ctx);
    }
}

static void blocks_stay_blocks(weft_context *ctx) {
    dice d = {4};
    shrink_caches(&ctx->device);
    ctx->device.cache_bytes = 1 << 20;
    sample s = shuffled_mesh((shape){{100, 50, 1}, 1, 3, false}, WEFT_F64, &d);
    weft_csr csr;
    int multiprocessors = ctx->device.multiprocessors;
    ctx->device.multiprocessors = 1;
    weft_matrix *matrix =
        plan(ctx, &s, (weft_matrix_options)WEFT_MATRIX_OPTIONS_INIT, WEFT_I32, &csr);
    EXPECT(ctx->ranks > 1 || strcmp(matrix->diagonal.ops->name, "BSR") == 0);
    EXPECT(matrix->kept_blocks == (1 << 1 | 1 << 3));
    check_multiply(ctx, matrix, &s, (product_case){1, 0, make_vector(&s, s.rows, &d), NULL}, false);
    weft_matrix_destroy(&matrix);
    ctx->device.multiprocessors = multiprocessors;
}

typedef struct scaling {
    weft_context *ctx;
    int64_t rows;
} scaling;

/* It differs from row to row, so it shows the order of its vectors. */
static int scale_rows(const void *x, void *y, void *stream, void *user) {
    const scaling *by = user;
    size_t bytes = (size_t)by->rows * sizeof(double);
    double *values = from_device(by->ctx, x, bytes);
    (void)stream;
    for (int64_t i = 0; i < by->rows; i++)
        values[i] /= (double)(1 + i % 3);
    return bytes > 0 && weft_copy(by->ctx, y, values, bytes) != WEFT_OK;
}

typedef struct outcome {
    weft_status status;
    weft_solve_result result;
    double *x;
} outcome;

static outcome solve(weft_solver *solver, const double *b, int64_t rows, int64_t iterations) {
    outcome o = {.result = WEFT_SOLVE_RESULT_INIT, .x = scratch(rows, sizeof(double))};
    weft_solve_options options = WEFT_SOLVE_OPTIONS_INIT;
    options.has_guess = 1;
    options.max_iterations = iterations;
    for (int64_t i = 0; i < rows; i++)
        o.x[i] = b[i] / 40;
    o.status = weft_solve(solver, b, o.x, &options, &o.result);
    return o;
}

static void compare_solves(weft_solver *solvers[2], const double *b, int64_t rows,
                           int64_t iterations) {
    outcome got = solve(solvers[0], b, rows, iterations),
            want = solve(solvers[1], b, rows, iterations);
    EXPECT(got.status == want.status && got.result.reason == want.result.reason);
    EXPECT(got.status == WEFT_OK || got.status == WEFT_ERR_NOT_CONVERGED);
    EXPECT(got.result.row == want.result.row);
    for (int64_t i = 0; i < rows; i++)
        EXPECT(fabs(got.x[i] - want.x[i]) < (iterations == WEFT_AUTO ? 1e-8 : 1e-12));
}

/* The first iterates equal those in the given order only if the preconditioner is the same. */
static void compare_solvers(weft_context *ctx, weft_matrix *matrices[2], sample *s,
                            weft_solver_options options, dice *d) {
    weft_matrix_info info = info_of(matrices[0]);
    int64_t first = info.first_row, rows = info.local_rows, faulty = s->rows / 3;
    const double *b = make_vector(s, s->rows, d) + first;
    weft_solver *solvers[2];
    weft_solver_info about = WEFT_SOLVER_INFO_INIT;
    for (int i = 0; i < 2; i++)
        EXPECT_OK(weft_solver_create(matrices[i], &options, &solvers[i]));
    EXPECT_OK(weft_solver_get_info(solvers[0], &about));
    bool moves = ctx->ranks > 1 && weft_scotch_require(ctx) == WEFT_OK &&
                 !weft_is_gpu(&ctx->device) && options.precond != WEFT_PRECOND_BLOCK_JACOBI &&
                 !options.precondition;
    EXPECT(about.local_rows == rows && !!strstr(about.description, "redistributed") == moves);
    if (options.precond != WEFT_PRECOND_ILU)
        compare_solves(solvers, b, rows, 3);
    compare_solves(solvers, b, rows, WEFT_AUTO);
    for (int pass = 0; pass < 2; pass++) { /* the second restores the values */
        weft_csr csr = csr_of(s, first, first + rows, WEFT_I32, 0);
        const int32_t *start = csr.row_start;
        if (pass == 0 && faulty >= first && faulty < first + rows)
            memset((double *)csr.values + start[faulty - first], 0,
                   sizeof(double) * (size_t)(start[faulty - first + 1] - start[faulty - first]));
        for (int i = 0; i < 2; i++)
            EXPECT_OK(weft_matrix_set_values(matrices[i], csr.values));
        compare_solves(solvers, b, rows, pass == 0 ? 2 : WEFT_AUTO);
    }
    for (int i = 0; i < 2; i++)
        weft_solver_destroy(&solvers[i]);
}

typedef struct watcher {
    weft_context *ctx;
    const double *x;
    double *seen;
    size_t bytes;
} watcher;

static int copy_x(int64_t iteration, double residual, void *user) {
    const watcher *w = user;
    (void)iteration, (void)residual;
    return w->bytes > 0 && weft_copy(w->ctx, w->seen, w->x, w->bytes) != WEFT_OK;
}

static void check_monitor(weft_context *ctx, weft_matrix *matrix, const double *b, int64_t rows) {
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    weft_solve_options limits = WEFT_SOLVE_OPTIONS_INIT;
    weft_solver *solver;
    size_t bytes = (size_t)rows * sizeof *b;
    double *x = on_device(ctx, b, bytes);
    watcher w = {ctx, x, scratch(rows, sizeof *b), bytes};
    options.precond = WEFT_PRECOND_BLOCK_JACOBI;
    limits.monitor = copy_x;
    limits.monitor_user = &w;
    EXPECT_OK(weft_solver_create(matrix, &options, &solver));
    EXPECT_OK(weft_solve(solver, b, x, &limits, NULL));
    const double *last = from_device(ctx, x, bytes);
    for (int64_t i = 0; i < rows; i++)
        EXPECT(fabs(w.seen[i] - last[i]) < 1e-6);
    weft_solver_destroy(&solver);
}

static void solves_keep_the_callers_order(weft_context *ctx) {
    dice d = {5};
    shrink_caches(&ctx->device);
    sample s = shuffled_mesh((shape){{55, 50, 1}, 1, 2, false}, WEFT_F64, &d);
    weft_matrix *matrices[2];
    weft_csr csr;
    for (int i = 0; i < 2; i++) {
        weft_matrix_options layout = WEFT_MATRIX_OPTIONS_INIT;
        layout.keep_order = i;
        matrices[i] = plan(ctx, &s, layout, WEFT_I32, &csr);
        EXPECT(is_reordered(matrices[i]) == !i);
    }
    const weft_precond preconds[] = {WEFT_PRECOND_JACOBI, WEFT_PRECOND_BLOCK_JACOBI,
                                     WEFT_PRECOND_BLOCK_JACOBI, WEFT_PRECOND_CALLBACK,
                                     WEFT_PRECOND_ILU};
    scaling by = {ctx, csr.rows};
    check_monitor(ctx, matrices[0], make_vector(&s, csr.rows, &d), csr.rows);
    for (int trial = 0; trial < 2 * LENGTH(preconds); trial++) {
        describe_case("trial %d", trial);
        weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
        options.method = WEFT_SOLVER_CG + trial % 4;
        options.precond = preconds[trial / 2];
        options.block_size = trial / 2 == 1 ? 2 : 5;
        options.precondition = options.precond == WEFT_PRECOND_CALLBACK ? scale_rows : NULL;
        options.precondition_user = &by;
        compare_solvers(ctx, matrices, &s, options, &d);
    }
    for (int i = 0; i < 2; i++)
        weft_matrix_destroy(&matrices[i]);
}

SUITE(reordering) = {
    TEST(order_is_that_of_a_serial_search), TEST(orders_are_local),
    TEST(some_matrices_keep_their_order),   TEST(power_law_graphs_keep_their_order),
    TEST(products_keep_the_callers_order),  TEST(blocks_stay_blocks),
    TEST(solves_keep_the_callers_order),    {0}};
