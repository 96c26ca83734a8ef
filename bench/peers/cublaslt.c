/* The fastest of the first algorithms that cuBLASLt proposes, timed as the race will time it. It is
 * column-major, so it computes the transpose of C. */
#include "peer.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdlib.h>

enum {
    ALGORITHMS = 8,
    ROUNDS = 3
};

static const size_t workspace_bytes = 64 << 20;

typedef struct product {
    gemm_problem problem;
    int turn;
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t a, b, c;
    cublasLtMatmulAlgo_t algorithm;
    void *workspace;
} product;

static bool run(void *state) {
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    product *own = state;
    const gemm_problem *p = &own->problem;
    bool is_f64 = p->type == WEFT_F64;
    return !cublasLtMatmul(own->handle, own->operation,
                           is_f64 ? (const void *)&doubles[1] : &floats[1],
                           next_copy_of_b(p, &own->turn), own->b, p->a, own->a,
                           is_f64 ? (const void *)doubles : floats, p->c, own->c, p->c, own->c,
                           &own->algorithm, own->workspace, workspace_bytes, p->stream);
}

static void destroy(void *state) {
    product *own = state;
    cudaFree(own->workspace);
    cublasLtMatrixLayoutDestroy(own->a);
    cublasLtMatrixLayoutDestroy(own->b);
    cublasLtMatrixLayoutDestroy(own->c);
    cublasLtMatmulDescDestroy(own->operation);
    cublasLtDestroy(own->handle);
    free(own);
}

static bool describe(product *own) {
    const gemm_problem *p = &own->problem;
    bool is_f64 = p->type == WEFT_F64;
    cudaDataType type = is_f64                ? CUDA_R_64F
                        : p->type == WEFT_F32 ? CUDA_R_32F
                        : p->type == WEFT_F16 ? CUDA_R_16F
                                              : CUDA_R_16BF;
    cublasOperation_t transpose = CUBLAS_OP_T;
    return !cublasLtCreate(&own->handle) && !cudaMalloc(&own->workspace, workspace_bytes) &&
           !cublasLtMatmulDescCreate(&own->operation,
                                     is_f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                                     is_f64 ? CUDA_R_64F : CUDA_R_32F) &&
           !cublasLtMatmulDescSetAttribute(own->operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose,
                                           sizeof transpose) &&
           !cublasLtMatrixLayoutCreate(&own->b, type, p->k, p->n, p->k) &&
           !cublasLtMatrixLayoutCreate(&own->a, type, p->k, p->m, p->k) &&
           !cublasLtMatrixLayoutCreate(&own->c, type, p->n, p->m, p->n);
}

static int propose(const product *own, cublasLtMatmulHeuristicResult_t found[ALGORITHMS]) {
    cublasLtMatmulPreference_t preference;
    int count = 0;
    if (cublasLtMatmulPreferenceCreate(&preference))
        return 0;
    cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                         &workspace_bytes, sizeof workspace_bytes);
    cublasLtMatmulAlgoGetHeuristic(own->handle, own->operation, own->b, own->a, own->c, own->c,
                                   preference, ALGORITHMS, found, &count);
    cublasLtMatmulPreferenceDestroy(preference);
    return count;
}

/* The rounds interleave them, since the clock falls as the card warms. */
static bool choose(product *own) {
    cublasLtMatmulHeuristicResult_t found[ALGORITHMS];
    double us[ALGORITHMS] = {0};
    int count = propose(own, found), best = 0;
    const contender self = {"", run, NULL, own};
    for (int i = 0; i < ROUNDS * count; i++) {
        own->algorithm = found[i % count].algo;
        us[i % count] += run(own) ? own->problem.time(own->problem.stream, &self) : INFINITY;
    }
    for (int i = 1; i < count; i++)
        best = us[i] < us[best] ? i : best;
    if (count > 0)
        own->algorithm = found[best].algo;
    return count > 0 && isfinite(us[best]);
}

int make_gemm_contenders(const gemm_problem *problem, contender *contenders) {
    product *own = malloc(sizeof *own);
    if (!own)
        return 0;
    *own = (product){.problem = *problem};
    contenders[0] = (contender){"cublaslt-best", run, destroy, own};
    if (describe(own) && choose(own))
        return 1;
    destroy(own);
    return 0;
}
