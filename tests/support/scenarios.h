/* API scenarios: short programs that together make every set-up call. Each stops at its first
 * failure, so that it can run under allocation-fault injection. */
#ifndef WEFT_TESTS_SCENARIOS_H
#define WEFT_TESTS_SCENARIOS_H

#include "support/harness.h"

enum {
    SCENARIO_ELEMENTS = 1024,
    SCENARIO_ARRAYS = 5
};

/* What all attempts of a test share. */
typedef struct fixture {
    weft_context *ctx;
    double *arrays[SCENARIO_ARRAYS]; /* on the device, one after the other */
    const char *matrix_file, *vector_file, *tasks_file, *dense_file, *netcdf_file, *output;
    const char *converted_files[2];
} fixture;

/* All that a scenario makes, so that it can stop anywhere. */
typedef struct attempt {
    const fixture *fixture;
    weft_context *ctx;
    weft_exchange *plan;
    weft_graph *graph;
    weft_csr csr;
    weft_row_partition *partition;
    weft_matrix *matrix;
    weft_spmm *spmm;
    weft_solver *solver;
    weft_grid *grid;
    weft_stencil *stencils[2];
    weft_stencil_plan *stencil_plan;
    weft_diffusion *diffusion;
    weft_field field;
    weft_gemm *gemm;
    weft_dense dense;
} attempt;

typedef struct scenario {
    const char *name;
    bool (*run)(attempt *a, int kind);
    int kinds;
    bool needs_kernels; /* which the fake GPU lacks */
} scenario;

/* It ends with an empty one. */
extern const scenario scenarios[];

fixture *make_fixture(weft_context *ctx);
void reset_arrays(const fixture *s);
/* A hash of the arrays. */
uint64_t outcome(const fixture *s);

/* Opens a context like the fixture's, and counts what it takes. */
bool begin_attempt(const fixture *s, attempt *a);
/* Destroys all but the context. */
void clear_attempt(attempt *a);

#endif
