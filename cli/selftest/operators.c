/* Each operator on a small case, against the plain references that the other commands use. */
#include "operators.h"

#include "cases/dense_case.h"
#include "cases/product.h"
#include "cases/stencil_case.h"

#include <string.h>

enum {
    SIDE = 6, /* of a rank's block, with its ghosts */
    STEPS = 5
};

/* A block of a periodic column of ranks, and the sum of all blocks. */
typedef struct blocks {
    double host[SIDE][SIDE];
    int step;
    void *own, *sum;
    weft_exchange *halo;
    weft_graph *graph;
} blocks;

/* Of the whole domain. The ghosts lie outside, or on a neighbour's rows. */
static double cell_value(const job *j, int rank, int row, int column) {
    int inner = SIDE - 2, rows = inner * j->ranks;
    return (rank * inner + row - 1 + rows) % rows * inner + (column - 1 + inner) % inner + 1;
}

static bool record_step(job *j, blocks *b) {
    weft_halo halo = {sizeof halo, 2, {j->ranks, 1}, {1, 1}, 1, {1, 1}};
    weft_view own = WEFT_VIEW_INIT;
    if (!job_check(
            j, weft_view_dense(b->own, WEFT_F64, WEFT_ORDER_C, 2, (int64_t[]){SIDE, SIDE}, &own)) ||
        !job_check(j, weft_exchange_create_halo(j->ctx, &halo, &own, 1, NULL, &b->halo)) ||
        !job_check(j, weft_graph_create(j->ctx, &b->graph)))
        return false;
    weft_view sum = own;
    sum.array = b->sum;
    weft_graph_add_exchange(b->graph, "halo", b->halo, NULL);
    weft_graph_add_allreduce(b->graph, "sum", &own, &sum, WEFT_SUM, NULL);
    return job_check(j, weft_graph_build(b->graph, NULL));
}

static bool check_blocks(job *j, blocks *b, const void *array, int first_rank, int end_rank) {
    if (!job_check(j, weft_copy(j->ctx, b->host, array, sizeof b->host)))
        return false;
    int wrong = 0;
    for (int at = 0; at < SIDE * SIDE; at++) {
        double expected = 0;
        for (int rank = first_rank; rank < end_rank; rank++)
            expected += b->step * cell_value(j, rank, at / SIDE, at % SIDE);
        wrong += b->host[at / SIDE][at % SIDE] != expected;
    }
    return job_require(j, wrong == 0, "rank %d has %d wrong cells after the %s", j->rank, wrong,
                       array == b->own ? "halo exchange" : "allreduce");
}

/* From new values and empty ghosts, so that nodes in the wrong order would show. */
static bool check_step(job *j, blocks *b) {
    memset(b->host, 0, sizeof b->host);
    for (int row = 1; row < SIDE - 1; row++)
        for (int column = 1; column < SIDE - 1; column++)
            b->host[row][column] = b->step * cell_value(j, j->rank, row, column);
    return job_check(j, weft_copy(j->ctx, b->own, b->host, sizeof b->host)) &&
           job_check(j, weft_graph_run(b->graph, 1)) &&
           check_blocks(j, b, b->own, j->rank, j->rank + 1) &&
           check_blocks(j, b, b->sum, 0, j->ranks);
}

static bool test_graph(job *j) {
    blocks b = {0};
    bool ok = job_check(j, weft_malloc(j->ctx, sizeof b.host, &b.own)) &&
              job_check(j, weft_malloc(j->ctx, sizeof b.host, &b.sum)) && record_step(j, &b);
    for (b.step = 1; ok && b.step <= STEPS; b.step++)
        ok = check_step(j, &b);
    weft_graph_destroy(&b.graph);
    weft_exchange_destroy(&b.halo);
    weft_free(j->ctx, b.own);
    weft_free(j->ctx, b.sum);
    return ok;
}

static bool set_up(job *j, product *p, const char *source, weft_format format) {
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.format = format;
    return product_load(j, p, source, WEFT_F64) && product_plan(j, p, options) &&
           product_make_vectors(j, p);
}

static bool test_products(job *j) {
    bool ok = true;
    for (weft_format format = WEFT_FORMAT_SLICED; ok && weft_format_name(format); format++) {
        product p = {0};
        double error;
        ok = set_up(j, &p, "random:20000:200000", format) && product_fill_x(j, &p, NULL) &&
             product_poison(j, &p) &&
             job_check(j, weft_matrix_multiply(p.matrix, 1, p.x, 0, p.y)) &&
             product_check(j, &p, weft_format_name(format), &error);
        product_free(j, &p);
    }
    return ok;
}

static bool test_solve(job *j) {
    product p = {0};
    weft_solver *solver = NULL;
    double residual;
    bool ok = set_up(j, &p, "grid7:16", WEFT_FORMAT_AUTO) && product_multiply_ones(j, &p) &&
              job_check(j, weft_solver_create(p.matrix, NULL, &solver)) &&
              job_check(j, weft_solve(solver, p.y, p.x, NULL, NULL)) &&
              product_residual(j, &p, &residual) &&
              job_require(j, residual <= 1.01e-8, "the solve left a residual of %g", residual);
    weft_solver_destroy(&solver);
    product_free(j, &p);
    return ok;
}

static bool test_stencil(job *j) {
    stencil_case c = {"icosahedron:R2B3", WEFT_NABLA4_THEN_INTERPOLATION,
                      .options = WEFT_STENCIL_OPTIONS_INIT};
    double error;
    c.options.levels = 8;
    bool ok = case_load(j, &c, true) && case_plan(j, &c, NULL) && case_poison(j, &c) &&
              job_check(j, weft_stencil_apply(c.plan, c.inputs, c.outputs)) &&
              case_check(j, &c, "the stencil", &error);
    case_free(j, &c);
    return ok;
}

/* Every rank multiplies, so that every GPU is tried. */
static bool test_gemm(job *j) {
    bool ok = true;
    for (int i = 0; ok && dense_type_names[i]; i++) {
        dense_case d = dense_shaped((int64_t[]){200, 136, 520}, dense_types[i], WEFT_ORDER_FORTRAN);
        weft_gemm_problem problem = dense_problem(&d);
        weft_gemm *gemm = NULL;
        double error;
        ok = dense_place(j, &d) && dense_poison(j, &d) &&
             job_check(j, weft_gemm_create(j->ctx, &problem, NULL, &gemm)) &&
             job_check(j, weft_gemm_run(gemm, 1, d.device_a, d.device_b, 0, d.device_c)) &&
             dense_check(j, &d, dense_type_names[i], &error);
        weft_gemm_destroy(&gemm);
        dense_free(j, &d);
    }
    return ok;
}

const operator_test operator_tests[] = {{"graph", test_graph}, {"spmv", test_products},
                                        {"solve", test_solve}, {"stencil", test_stencil},
                                        {"gemm", test_gemm},   {0}};
