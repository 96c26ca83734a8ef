/* Krylov solvers for A x = b. docs/solvers.md says how to choose among them.
 *
 * x and b are split like the matrix's rows, and have its type. On a GPU context they may be in host
 * or in device memory. Options are the same on all ranks, but for callbacks and their arguments. */
#ifndef WEFT_SOLVE_H
#define WEFT_SOLVE_H

#include "weft/matrix.h"

typedef struct weft_solver weft_solver;

typedef enum weft_solver_method {
    WEFT_SOLVER_AUTO = 0,   /* by symmetry and the diagonal; it tries another if its choice fails */
    WEFT_SOLVER_CG = 1,     /* for a symmetric or Hermitian, positive definite A */
    WEFT_SOLVER_PIPECG = 2, /* likewise, with its one reduction hidden behind the product */
    WEFT_SOLVER_BICGSTAB = 3,
    WEFT_SOLVER_GMRES = 4,
    WEFT_SOLVER_MINRES = 5, /* for any symmetric or Hermitian A, and a definite preconditioner */
    WEFT_SOLVER_FGMRES = 6  /* GMRES for a preconditioner that may differ from call to call */
} weft_solver_method;

typedef enum weft_precond {
    WEFT_PRECOND_AUTO = 0, /* the callback, if there is one */
    WEFT_PRECOND_NONE = 1,
    WEFT_PRECOND_JACOBI = 2,
    WEFT_PRECOND_BLOCK_JACOBI = 3,
    WEFT_PRECOND_CHEBYSHEV = 4, /* a polynomial in A, scaled by its diagonal */
    WEFT_PRECOND_ILU = 5,       /* ILU(0) of each rank's rows; under CG, IC(0) */
    WEFT_PRECOND_CALLBACK = 6,
    WEFT_PRECOND_AMG = 7,    /* algebraic multigrid, by smoothed aggregation */
    WEFT_PRECOND_DIRECT = 8, /* a complete factorisation, by MUMPS */
    WEFT_PRECOND_SCHUR = 9   /* for saddle points: multigrid and an approximate Schur complement */
} weft_precond;

typedef enum weft_reason {
    WEFT_REASON_CONVERGED = 0, /* b - A x, computed afresh, meets the tolerance */
    WEFT_REASON_MAX_ITERATIONS = 1,
    WEFT_REASON_STAGNATION = 2,
    WEFT_REASON_BREAKDOWN = 3,
    WEFT_REASON_INDEFINITE = 4, /* A or the preconditioner is not positive definite */
    WEFT_REASON_ZERO_DIAGONAL = 5,
    WEFT_REASON_NAN = 6,     /* or an infinity: in A, b or the guess, or from a callback */
    WEFT_REASON_STOPPED = 7, /* by a monitor, an interrupt or another error */
    /* b is not in A's range, by `residual`; x is the least-squares solution of least norm */
    WEFT_REASON_INCONSISTENT = 8,
    WEFT_REASON_SINGULAR = 9 /* `row` depends on others, and no solution was found */
} weft_reason;

/* Writes all of y from x, both in the device's memory. On a GPU it queues its work on `stream`,
 * which is also the context's during the call. It runs on the calling thread, equally often on all
 * ranks, and may communicate. Returns 0, or any code of failure; it is called on until the ranks
 * next agree. */
typedef int weft_apply_fn(const void *x, void *y, void *stream, void *user);

/* A matrix that is known only by its product. */
typedef struct weft_linear_operator {
    size_t size;
    int64_t rows; /* on this rank */
    weft_apply_fn *apply;
    void *user;
    /* Optional: it allows Jacobi and Chebyshev. It stays the caller's, and outlives the solver. */
    const void *diagonal;
    weft_type type;
    int is_symmetric; /* or Hermitian; for the automatic choice */
    int reproducible; /* as in weft_matrix_options, if `apply` is */
} weft_linear_operator;

#define WEFT_LINEAR_OPERATOR_INIT                                                                  \
    { sizeof(weft_linear_operator), 0, NULL, NULL, NULL, WEFT_F64, 0, 0 }

typedef struct weft_solver_options {
    size_t size;
    weft_solver_method method;
    weft_precond precond;
    int restart;    /* of GMRES, up to 1000; by default 30 */
    int block_size; /* of block Jacobi, up to 32; by default that of the matrix's blocks, or 4 */
    int degree;     /* of Chebyshev, which takes one product fewer, up to 100; by default 3 */
    weft_apply_fn *precondition; /* close to A's inverse; linear and fixed, but for FGMRES */
    void *precondition_user;

    /* Optional, for multigrid: one of these two arrays, in host or device memory. They are read
     * only while the solver is created. A node's rows are adjacent, and on one rank. */
    const double *coordinates; /* a row of `dimensions` for each node, row-major */
    int64_t nodes;             /* on this rank */
    int dimensions;            /* 1 to 3 */
    int near_null_count;       /* up to 6 */
    const double *near_null;   /* vectors of this rank's rows, one after another */

    /* These two are optional too, and are read likewise. */
    const int32_t *fields;    /* for each of this rank's rows: 0, or 1 for a constraint */
    const void *null_space;   /* vectors with A v = 0, like x, one after another */
    int64_t null_space_count; /* up to 64; constant ones are found without it */
} weft_solver_options;

#define WEFT_SOLVER_OPTIONS_INIT                                                                   \
    {                                                                                              \
        sizeof(weft_solver_options), WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, WEFT_AUTO, WEFT_AUTO,    \
            WEFT_AUTO, NULL, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, 0                              \
    }

/* Told each iteration's own estimate of |b - A x| / |b|, from iteration 0 on. Returns not 0 to stop
 * all ranks. On a GPU or on several ranks the calls come in batches, of up to 64. */
typedef int weft_monitor_fn(int64_t iteration, double residual, void *user);

/* A solve has converged when |b - A x| is at most rtol |b| or atol, in the 2-norm, and the same
 * ratio to |b| is met with each equation divided by its largest coefficient. */
typedef struct weft_solve_options {
    size_t size;
    double rtol; /* by default 1e-8, 1e-5 in single precision, or what rounding leaves if more */
    double atol;
    int64_t max_iterations; /* by default 10 a row and at least 1000, for each choice of auto */
    int has_guess;          /* not 0: start from x, and not from 0 */
    weft_monitor_fn *monitor;
    void *monitor_user;
} weft_solve_options;

#define WEFT_SOLVE_OPTIONS_INIT                                                                    \
    { sizeof(weft_solve_options), WEFT_AUTO, 0, WEFT_AUTO, 0, NULL, NULL }

/* The same on all ranks. */
typedef struct weft_solve_result {
    size_t size;
    weft_reason reason;
    int64_t iterations;
    double residual;  /* |b - A x| / |b| of the x that is returned; 0 if b is 0 */
    double tolerance; /* what that had to reach */
    double norm_b;
    int64_t row;            /* that caused the ending, counted from 0 in the whole matrix, or -1 */
    double scaled_residual; /* like `residual`, with each equation scaled by its row */
} weft_solve_result;

#define WEFT_SOLVE_RESULT_INIT                                                                     \
    { sizeof(weft_solve_result), WEFT_REASON_CONVERGED, 0, 0, 0, 0, -1, 0 }

/* As of the last solve. The solver owns the strings, until the next call on it. */
typedef struct weft_solver_info {
    size_t size;
    weft_solver_method method; /* never WEFT_SOLVER_AUTO */
    weft_precond precond;      /* likewise */
    int is_symmetric;          /* to rounding */
    int vectors;               /* that this rank holds, with a preconditioner's diagonal */
    int64_t held_bytes;        /* on this rank's device, beside the matrix */
    const char *description;
    const char *why;    /* these were chosen; "" if both were asked for */
    int64_t local_rows; /* of b and x */
    weft_type value_type;
    /* Of multigrid, and otherwise 0: the entries of all its levels over those of the finest. */
    double operator_complexity;
    int levels;
} weft_solver_info;

#define WEFT_SOLVER_INFO_INIT                                                                      \
    {                                                                                              \
        sizeof(weft_solver_info), WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, 0, 0, 0, NULL, NULL, 0,     \
            WEFT_F64, 0, 0                                                                         \
    }

/* One level of multigrid. Level 0 is the finest. */
typedef struct weft_level_info {
    size_t size;
    int64_t rows, entries; /* on all ranks */
    int64_t held_bytes; /* on this rank's device, with its vectors and its way to the next level */
    weft_type entry_type, vector_type;
    int block_size;
    int ranks; /* that hold some of its rows */
} weft_level_info;

#define WEFT_LEVEL_INFO_INIT                                                                       \
    { sizeof(weft_level_info), 0, 0, 0, WEFT_F64, WEFT_F64, 0, 0 }

/* Collective. The matrix is square, with x split like its rows; the solver keeps it alive. Faults
 * of its values, such as a zero on the diagonal, show when it solves. `options` may be null. */
WEFT_API weft_status weft_solver_create(weft_matrix *matrix, const weft_solver_options *options,
                                        weft_solver **solver);
WEFT_API weft_status weft_solver_create_for_operator(weft_context *ctx,
                                                     const weft_linear_operator *op,
                                                     const weft_solver_options *options,
                                                     weft_solver **solver);

/* Collective. As weft_solver_create, for a caller with an iteration of its own. The preconditioner
 * is linear to the matrix's precision. WEFT_PRECOND_AUTO is multigrid, or Jacobi if it is complex.
 */
WEFT_API weft_status weft_solver_create_preconditioner(weft_matrix *matrix,
                                                       const weft_solver_options *options,
                                                       weft_solver **solver);
/* Collective. Applies such a solver's preconditioner once, so that z is close to the solution of
 * A z = r. It notices new values, and has ended on return. z may be r. */
WEFT_API weft_status weft_solver_precondition(weft_solver *solver, const void *r, void *z);

/* Waits for the context's stream, then frees. Accepts null; clears the handle. */
WEFT_API void weft_solver_destroy(weft_solver **solver);

/* Collective. Makes the preconditioner again, from an operator's changed diagonal. A matrix's new
 * values need no call: the next solve notices them. */
WEFT_API weft_status weft_solver_update(weft_solver *solver);

/* Collective. It starts after the work on the context's stream, and has ended on return. b and x do
 * not overlap. `options` and `result` may be null.
 * WEFT_ERR_NOT_CONVERGED also fills the result, and leaves in x the best iterate (see
 * docs/solvers.md), or the last if a monitor stopped it. That is finite, unless the guess was not.
 * After another error, such as WEFT_ERR_CALLBACK, x is undefined. */
WEFT_API weft_status weft_solve(weft_solver *solver, const void *b, void *x,
                                const weft_solve_options *options, weft_solve_result *result);

/* Collective. weft_solve for `count` right-hand sides: the columns of b and x, which have no gaps.
 * WEFT_ORDER_C means that they are interleaved, and WEFT_ORDER_FORTRAN that they follow one
 * another. Each meets the tolerance by itself. `results` is null, or has an initialised one for
 * each column. WEFT_ERR_NOT_CONVERGED names the first column that fell short; the others are solved
 * regardless, unless a monitor stopped the solve. A monitor sees runs that each start at iteration
 * 0: of one column, or of the worst of several. */
WEFT_API weft_status weft_solve_several(weft_solver *solver, int count, weft_order order,
                                        const void *b, void *x, const weft_solve_options *options,
                                        weft_solve_result *results);

/* weft_solve as a node. b and x are in the device's memory, with this rank's rows in the order of
 * the view; one with gaps is copied. The options are copied, and may be null. A solve that falls
 * short fails the step. It adds up to four nodes; *node is the last. */
WEFT_API weft_status weft_graph_add_solve(weft_graph *graph, const char *name, weft_solver *solver,
                                          const weft_view *b, const weft_view *x,
                                          const weft_solve_options *options, int *node);
/* Of the last solve that this node has made, or as from an unfinished one before its first. */
WEFT_API weft_status weft_graph_get_solve_result(const weft_graph *graph, int node,
                                                 weft_solve_result *result);

WEFT_API weft_status weft_solver_get_info(weft_solver *solver, weft_solver_info *info);
WEFT_API weft_status weft_solver_get_level(const weft_solver *solver, int level,
                                           weft_level_info *info);

/* The names that the weft command uses, or null for a value that is not in the enum. */
WEFT_API const char *weft_solver_method_name(weft_solver_method method);
WEFT_API const char *weft_precond_name(weft_precond precond);
WEFT_API const char *weft_reason_name(weft_reason reason);

#endif
