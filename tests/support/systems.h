/* Seeded linear systems that every rank holds whole, and their residuals in long double. */
#ifndef WEFT_TESTS_SYSTEMS_H
#define WEFT_TESTS_SYSTEMS_H

#include "support/samples.h"

/* Memory is scratch. Vectors are doubles, in pairs if it is complex. */
typedef struct linear_system {
    sample real;       /* in the precision of `type` */
    double *imaginary; /* of each entry, or null */
    weft_type type;
} linear_system;

/* The imaginary parts are drawn where the type has them. */
linear_system system_of(sample s, weft_type type, dice *d);
/* Its diagonal dominates, but only just, and its rows differ in scale. */
linear_system make_system(int64_t rows, weft_type type, bool is_hermitian, dice *d);
/* From rows x rows doubles, of which the zeros are left out. */
linear_system dense_system(int rows, const double *values);

/* Puts the rows in a random order, and leaves the columns. */
void shuffle_equations(linear_system *s, dice *d);

/* In the order of this rank's triplets. */
void *values_of(const weft_context *ctx, const linear_system *s);
/* The ranks get uneven shares of the rows, and of several the second gets none. */
weft_matrix *plan_system(weft_context *ctx, const linear_system *s, weft_matrix_options options);
/* With twice the rows and columns, if it is complex. */
sample real_form(const linear_system *s);

double *make_side(const linear_system *s, int64_t count, dice *d);
/* Collective. The whole vector, of which each rank has `count` elements of a type. */
double *gather_vector(weft_context *ctx, weft_type type, int64_t count, const void *part);
double residual_of(const linear_system *s, const double *b, const double *x);

typedef struct solution {
    weft_status status;
    weft_solve_result result;
    double *x; /* whole */
} solution;

/* Without a guess, x starts as NaN. It checks all that any ending promises: that the ranks agree,
 * that x is finite, that nothing else is written, and that the residual is the true one. */
solution check_solve(weft_context *ctx, const linear_system *s, weft_solver *solver,
                     const double *b, const double *guess, weft_solve_options options);

weft_solver_options options_with(weft_solver_method method, weft_precond precond);
weft_solver *solver_of(weft_matrix *matrix, weft_solver_method method, weft_precond precond);
weft_solver_info solver_info_of(weft_solver *solver);

#define USUAL_MATRIX ((weft_matrix_options)WEFT_MATRIX_OPTIONS_INIT)
#define USUAL_SOLVER ((weft_solver_options)WEFT_SOLVER_OPTIONS_INIT)
#define USUAL_LIMITS ((weft_solve_options)WEFT_SOLVE_OPTIONS_INIT)

bool has_mumps(void);
/* Skips the suite in a build without it. */
void require_mumps(void);

/* Of a rank, as plan_system deals them out. */
int64_t first_row_of(const weft_context *ctx, int64_t rows, int rank);

#endif
