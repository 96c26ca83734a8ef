/* MKL's inspector-executor product, told that very many calls will follow. */
#include "peer.h"

#include <mkl_service.h>
#include <mkl_spblas.h>
#include <stdlib.h>

typedef struct product {
    sparse_matrix_t matrix;
    spmv_problem problem;
} product;

static const struct matrix_descr general = {SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL,
                                            SPARSE_DIAG_NON_UNIT};

/* MKL asks this before it takes its best kernels, and otherwise denies them to AMD's cores. */
WEFT_API int mkl_serv_intel_cpu_true(void);
int mkl_serv_intel_cpu_true(void) {
    return 1;
}

static bool run(void *state) {
    const product *p = state;
    if (p->problem.csr.value_type == WEFT_F32)
        return !mkl_sparse_s_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, p->matrix, general, p->problem.x,
                                0, p->problem.y);
    return !mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, p->matrix, general, p->problem.x, 0,
                            p->problem.y);
}

static void destroy(void *state) {
    product *p = state;
    if (p->matrix)
        mkl_sparse_destroy(p->matrix);
    free(p);
}

static bool inspect(product *p) {
    const weft_csr *csr = &p->problem.csr;
    int rows = (int)csr->rows, cols = (int)csr->cols, *starts = (int *)csr->row_start,
        *columns = (int *)csr->columns;
    sparse_status_t created =
        csr->value_type == WEFT_F32
            ? mkl_sparse_s_create_csr(&p->matrix, SPARSE_INDEX_BASE_ZERO, rows, cols, starts,
                                      starts + 1, columns, (float *)csr->values)
            : mkl_sparse_d_create_csr(&p->matrix, SPARSE_INDEX_BASE_ZERO, rows, cols, starts,
                                      starts + 1, columns, (double *)csr->values);
    return !created &&
           !mkl_sparse_set_mv_hint(p->matrix, SPARSE_OPERATION_NON_TRANSPOSE, general, 1000000) &&
           !mkl_sparse_set_memory_hint(p->matrix, SPARSE_MEMORY_AGGRESSIVE) &&
           !mkl_sparse_optimize(p->matrix);
}

int make_spmv_contenders(const spmv_problem *problem, contender *contenders) {
    /* One OpenMP runtime for both sides, so that neither's idle threads spin against the other. */
    mkl_set_threading_layer(MKL_THREADING_GNU);
    mkl_set_num_threads(problem->threads);
    product *p = malloc(sizeof *p);
    if (!p)
        return 0;
    *p = (product){NULL, *problem};
    *contenders = (contender){"mkl", run, destroy, p};
    if (inspect(p))
        return 1;
    destroy(p);
    return 0;
}
