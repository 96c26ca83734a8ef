/* cuSPARSE's SpMVs and SpMMs, each with its workspace and preprocessing, and a row per thread. */
#include "row_per_thread.h"

#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLICE_ROWS = 32,
    MAX_PADDING = 3 /* times the entries; past that, sliced ELLPACK is left out */
};

typedef struct product {
    spmv_problem problem;
    cusparseSpMVAlg_t algorithm;
    cudaDataType type;
    size_t value_bytes;
    const void *one, *zero;
    void *starts, *columns, *values, *workspace;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    cusparseSpMMAlg_t spmm_algorithm;
    cusparseDnMatDescr_t several_x, several_y;
} product;

static int64_t entries_of(const product *p) {
    return ((const int *)p->problem.csr.row_start)[p->problem.csr.rows];
}

static bool upload(void **to, const void *from, size_t bytes) {
    return !cudaMalloc(to, bytes + 16) && !cudaMemcpy(*to, from, bytes, cudaMemcpyHostToDevice);
}

static bool upload_arrays(product *p, const void *starts, int64_t count, const void *columns,
                          const void *values, int64_t stored) {
    return upload(&p->starts, starts, (size_t)(count + 1) * sizeof(int)) &&
           upload(&p->columns, columns, (size_t)stored * sizeof(int)) &&
           upload(&p->values, values, (size_t)stored * p->value_bytes);
}

static bool upload_csr(product *p) {
    const weft_csr *csr = &p->problem.csr;
    return upload_arrays(p, csr->row_start, csr->rows, csr->columns, csr->values, entries_of(p));
}

static bool make_csr(product *p) {
    return upload_csr(p) &&
           !cusparseCreateCsr(&p->matrix, p->problem.csr.rows, p->problem.csr.cols, entries_of(p),
                              p->starts, p->columns, p->values, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, p->type);
}

/* Returns the padded size. */
static int64_t measure_slices(const weft_csr *csr, int *slice_start) {
    const int *row_start = csr->row_start;
    int64_t padded = 0;
    slice_start[0] = 0;
    for (int64_t first = 0; first < csr->rows; first += SLICE_ROWS) {
        int64_t width = 0;
        for (int64_t row = first; row < first + SLICE_ROWS && row < csr->rows; row++)
            if (row_start[row + 1] - row_start[row] > width)
                width = row_start[row + 1] - row_start[row];
        padded += width * SLICE_ROWS;
        slice_start[first / SLICE_ROWS + 1] = (int)padded;
    }
    return padded;
}

static void fill_slices(const product *p, const int *slice_start, int *columns, char *values) {
    const weft_csr *csr = &p->problem.csr;
    const int *row_start = csr->row_start;
    for (int64_t row = 0; row < csr->rows; row++) {
        size_t at = (size_t)(slice_start[row / SLICE_ROWS] + row % SLICE_ROWS);
        for (int entry = row_start[row]; entry < row_start[row + 1]; entry++, at += SLICE_ROWS) {
            columns[at] = ((const int *)csr->columns)[entry];
            memcpy(values + at * p->value_bytes,
                   (const char *)csr->values + (size_t)entry * p->value_bytes, p->value_bytes);
        }
    }
}

static bool make_sell(product *p) {
    const weft_csr *csr = &p->problem.csr;
    int64_t slices = (csr->rows + SLICE_ROWS - 1) / SLICE_ROWS;
    int *slice_start = calloc((size_t)slices + 1, sizeof(int));
    int64_t padded = slice_start ? measure_slices(csr, slice_start) : INT64_MAX;
    bool fits =
        padded > 0 && padded <= INT32_MAX && padded - entries_of(p) <= MAX_PADDING * entries_of(p);
    int *columns = fits ? malloc((size_t)padded * sizeof(int)) : NULL;
    char *values = fits ? calloc((size_t)padded, p->value_bytes) : NULL;
    bool ok = columns && values;
    if (ok) {
        memset(columns, 0xff, (size_t)padded * sizeof(int)); /* -1 marks padding */
        fill_slices(p, slice_start, columns, values);
        ok = upload_arrays(p, slice_start, slices, columns, values, padded) &&
             !cusparseCreateSlicedEll(&p->matrix, csr->rows, csr->cols, entries_of(p), padded,
                                      SLICE_ROWS, p->starts, p->columns, p->values,
                                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                      CUSPARSE_INDEX_BASE_ZERO, p->type);
    }
    free(slice_start);
    free(columns);
    free(values);
    return ok;
}

#define SPMV_ARGUMENTS(p)                                                                          \
    (p)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, (p)->one, (p)->matrix, (p)->x, (p)->zero,       \
        (p)->y, (p)->type, (p)->algorithm

static bool prepare(product *p) {
    size_t bytes = 0;
    bool ok = !cusparseCreate(&p->handle) && !cusparseSetStream(p->handle, p->problem.stream) &&
              !cusparseCreateDnVec(&p->x, p->problem.csr.cols, p->problem.x, p->type) &&
              !cusparseCreateDnVec(&p->y, p->problem.csr.rows, p->problem.y, p->type) &&
              !cusparseSpMV_bufferSize(SPMV_ARGUMENTS(p), &bytes) &&
              !cudaMalloc(&p->workspace, bytes + 16);
#if CUSPARSE_VERSION >= 12300
    if (ok)
        cusparseSpMV_preprocess(SPMV_ARGUMENTS(p), p->workspace); /* not every algorithm has one */
#endif
    return ok;
}

static bool run_cusparse(void *state) {
    const product *p = state;
    return !cusparseSpMV(SPMV_ARGUMENTS(p), p->workspace);
}

static bool make_row_per_thread(product *p) {
    return (p->type == CUDA_R_32F || p->type == CUDA_R_64F) && upload_csr(p);
}

static bool run_row_per_thread(void *state) {
    const product *p = state;
    return launch_row_per_thread(&p->problem, p->starts, p->columns, p->values);
}

static void destroy(void *state) {
    product *p = state;
    if (p->matrix)
        cusparseDestroySpMat(p->matrix);
    if (p->x)
        cusparseDestroyDnVec(p->x);
    if (p->y)
        cusparseDestroyDnVec(p->y);
    if (p->several_x)
        cusparseDestroyDnMat(p->several_x);
    if (p->several_y)
        cusparseDestroyDnMat(p->several_y);
    if (p->handle)
        cusparseDestroy(p->handle);
    cudaFree(p->starts);
    cudaFree(p->columns);
    cudaFree(p->values);
    cudaFree(p->workspace);
    free(p);
}

static product *new_product(const spmv_problem *problem, cusparseSpMVAlg_t algorithm) {
    static const float floats[] __attribute__((aligned(8))) = {1, 0, 0, 0};
    static const double doubles[] __attribute__((aligned(16))) = {1, 0, 0, 0};
    static const struct {
        cudaDataType type;
        size_t bytes;
        const void *one, *zero;
    } types[] = {[WEFT_F32] = {CUDA_R_32F, 4, floats, floats + 2},
                 [WEFT_F64] = {CUDA_R_64F, 8, doubles, doubles + 2},
                 [WEFT_C64] = {CUDA_C_32F, 8, floats, floats + 2},
                 [WEFT_C128] = {CUDA_C_64F, 16, doubles, doubles + 2}};
    weft_type t = problem->csr.value_type;
    product *p = malloc(sizeof *p);
    if (p)
        *p = (product){*problem,       algorithm,           types[t].type,
                       types[t].bytes, .one = types[t].one, .zero = types[t].zero};
    return p;
}

int make_spmv_contenders(const spmv_problem *problem, contender *contenders) {
    static const struct {
        const char *name;
        cusparseSpMVAlg_t algorithm;
        bool (*make)(product *);
        bool (*run)(void *);
    } kinds[MAX_CONTENDERS_OF_A_PEER] = {
        {"cusparse-alg1", CUSPARSE_SPMV_CSR_ALG1, make_csr, run_cusparse},
        {"cusparse-alg2", CUSPARSE_SPMV_CSR_ALG2, make_csr, run_cusparse},
        {"cusparse-sell", CUSPARSE_SPMV_SELL_ALG1, make_sell, run_cusparse},
        {"row-per-thread", CUSPARSE_SPMV_ALG_DEFAULT, make_row_per_thread, run_row_per_thread},
    };
    int count = 0;
    for (int i = 0; i < MAX_CONTENDERS_OF_A_PEER; i++) {
        product *p = new_product(problem, kinds[i].algorithm);
        if (p && kinds[i].make(p) && (!p->matrix || prepare(p)))
            contenders[count++] = (contender){kinds[i].name, kinds[i].run, destroy, p};
        else if (p)
            destroy(p);
    }
    return count;
}

#define SPMM_ARGUMENTS(p)                                                                          \
    (p)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, (p)->one,     \
        (p)->matrix, (p)->several_x, (p)->zero, (p)->several_y, (p)->type, (p)->spmm_algorithm

static bool run_spmm(void *state) {
    const product *p = state;
    return !cusparseSpMM(SPMM_ARGUMENTS(p), p->workspace);
}

/* It ends with a product, since an algorithm may refuse the layout only then. */
static bool prepare_spmm(product *p, cusparseSpMMAlg_t algorithm) {
    const spmv_problem *s = &p->problem;
    size_t bytes = 0;
    p->spmm_algorithm = algorithm;
    bool ok = !cusparseCreate(&p->handle) && !cusparseSetStream(p->handle, s->stream) &&
              !cusparseCreateDnMat(&p->several_x, s->csr.cols, s->vectors, s->vectors, s->x,
                                   p->type, CUSPARSE_ORDER_ROW) &&
              !cusparseCreateDnMat(&p->several_y, s->csr.rows, s->vectors, s->vectors, s->y,
                                   p->type, CUSPARSE_ORDER_ROW) &&
              !cusparseSpMM_bufferSize(SPMM_ARGUMENTS(p), &bytes) &&
              !cudaMalloc(&p->workspace, bytes + 16);
    if (ok)
        cusparseSpMM_preprocess(SPMM_ARGUMENTS(p), p->workspace); /* not every algorithm has one */
    return ok && run_spmm(p);
}

/* They share a name, under which a result keeps the best time. */
int make_spmm_contenders(const spmv_problem *problem, contender *contenders) {
    static const cusparseSpMMAlg_t algorithms[] = {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2,
                                                   CUSPARSE_SPMM_CSR_ALG3};
    int count = 0;
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++) {
        product *p = new_product(problem, CUSPARSE_SPMV_ALG_DEFAULT);
        if (p && make_csr(p) && prepare_spmm(p, algorithms[i]))
            contenders[count++] = (contender){"cusparse-spmm", run_spmm, destroy, p};
        else if (p)
            destroy(p);
    }
    return count;
}
