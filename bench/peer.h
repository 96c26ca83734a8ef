/* What weft-bench and a peer's module know of each other. */
#ifndef WEFT_BENCH_PEER_H
#define WEFT_BENCH_PEER_H

#include "weft/matrix.h"

#include <stdbool.h>

/* y = A x. The CSR is on the host, sorted, with 32-bit indices from 0. */
typedef struct spmv_problem {
    weft_csr csr;
    weft_matrix_info split;
    void *x, *y; /* on the device */
    void *stream;
    int threads;
    int vectors;      /* interleaved in x and y; only for make_spmm_contenders */
    const char *only; /* the one contender that is wanted, or null; a peer may still make others */
} spmv_problem;

typedef struct contender {
    const char *name;
    bool (*run)(void *state);
    void (*destroy)(void *state); /* optional */
    void *state;
} contender;

enum {
    MAX_CONTENDERS_OF_A_PEER = 4
};

/* A module's entry. Returns how many contenders it made; it leaves out what it cannot run. */
typedef int spmv_peer_fn(const spmv_problem *problem, contender *contenders);
WEFT_API spmv_peer_fn make_spmv_contenders;
WEFT_API spmv_peer_fn make_spmm_contenders;

/* A x = y from x = 0, in f64. Iterations of Jacobi CG; or with none, set-up and a whole solve. */
typedef struct solve_problem {
    spmv_problem system;
    int iterations;
    double rtol;
} solve_problem;

typedef int solve_peer_fn(const solve_problem *problem, contender *contenders);
WEFT_API solve_peer_fn make_solve_contenders;

/* A x = y from x = 0, in f64. */
typedef struct solution_problem {
    spmv_problem system;
    double rtol;
    const double *coordinates; /* of this rank's nodes, or null */
    int dimensions, unknowns;  /* of a node, or 0 */
    bool is_for_scaling;       /* only one setting of GAMG runs */
} solution_problem;

typedef struct solution_sample {
    const char *name;
    double seconds;
    double plan_seconds, setup_seconds; /* among them; only Weft's */
    int64_t iterations;
    double renewal_seconds; /* for new values, afterwards; only Weft's */
} solution_sample;

/* Collective. Times one set-up and solve, in the peer's settings of that number. It leaves the name
 * null if there are none such for this problem. */
typedef bool solution_peer_fn(const solution_problem *problem, int recipe, solution_sample *sample);
WEFT_API solution_peer_fn time_solution;

/* C = A B^T, row-major and packed, on the device. */
typedef struct gemm_problem {
    int m, n, k;
    weft_type type;
    void *a, *b, *c;
    int copies; /* of B, one after the other */
    size_t copy_bytes;
    void *stream;
    int threads;
    double (*time)(void *stream, const contender *who); /* one sample on a GPU, in microseconds */
} gemm_problem;

static inline void *next_copy_of_b(const gemm_problem *p, int *turn) {
    *turn = (*turn + 1) % p->copies;
    return (char *)p->b + (size_t)*turn * p->copy_bytes;
}

typedef int gemm_peer_fn(const gemm_problem *problem, contender *contenders);
WEFT_API gemm_peer_fn make_gemm_contenders;

#endif
