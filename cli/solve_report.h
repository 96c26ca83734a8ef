/* What `weft solve` was asked and what came of it, for its report. */
#ifndef WEFT_CLI_SOLVE_REPORT_H
#define WEFT_CLI_SOLVE_REPORT_H

#include "arguments.h"
#include "cases/product.h"

typedef struct solve_request {
    common_options common;
    const char *rhs_path, *guess_path, *coordinates_path, *fields_path, *null_space_path;
    const char *output_path, *history_path, *trace_path;
    int precision, method, precond;
    bool is_reproducible, keeps_order, is_complex, prints_x;
    weft_solver_options solver;
    weft_solve_options limits;
} solve_request;

typedef struct solve_outcome {
    weft_solve_result result;   /* of the first column that fell short, or else of the worst */
    weft_solve_result *columns; /* of each, where b has several */
    int column_count;
    weft_solver_info info;
    char message[1024]; /* of a solve that has not converged */
    double setup_seconds, seconds, checked_residual;
    int64_t held_bytes;
    weft_level_info *levels; /* of multigrid, with the bytes of all ranks */
    bool wrote_x;
} solve_outcome;

/* On rank 0. The product's y is b. */
void report_solve(job *j, const solve_request *asked, const product *p, const solve_outcome *done);

#endif
