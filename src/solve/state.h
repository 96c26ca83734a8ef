/* The scalars of a solve. They live in the device's memory, where kernels update them, and the host
 * has a copy from its last convergence check. */
#ifndef WEFT_SOLVE_STATE_H
#define WEFT_SOLVE_STATE_H

#include <stdint.h>

/* Why a run of iterations has ended. From then on its kernels do nothing, so the host may queue
 * more iterations than are needed. */
typedef enum weft_stop {
    WEFT_RUNNING,
    WEFT_STOP_REACHED, /* the target, by the method's own estimate */
    WEFT_STOP_LIMIT,
    WEFT_STOP_CYCLE,   /* a restarted method has ended its cycle */
    WEFT_STOP_DRIFTED, /* the method's recurrences no longer agree */
    WEFT_STOP_STALLED,
    WEFT_STOP_BROKE,
    WEFT_STOP_NOT_FINITE,
    WEFT_STOP_INDEFINITE
} weft_stop;

enum {
    WEFT_HISTORY = 256,
    WEFT_METHOD_SCALAR_WORDS = 12
};

/* The inputs and results of measuring norms; see kernels/norms.c. */
typedef struct weft_measurement {
    /* The plain and row-scaled norms of b - A x, and then of b, are multiplied by the first four,
     * so that their squares stay in range. */
    double factors[4], squares[4];
    double multiple;          /* of x and b, for other rounding errors; mostly 1 */
    int seed;                 /* not 0: each element of x gets a random multiple instead */
    const double *row_scales; /* or null, for all 1 */
} weft_measurement;

typedef struct weft_krylov_state {
    int stop; /* a weft_stop */
    /* The update that reaches the target is completed, so that the run can go on to a lower one. */
    int has_reached, stop_if_resumed;
    int parts; /* 2 for a complex system, else 1 */
    void *x;   /* the caller's two vectors, which are here so that no graph names them */
    const void *b;
    double epsilon; /* of the vectors' type */

    /* A run works on the residual times `scale`, a power of two that brings its norm near 1. */
    double scale, unscale;
    double residual, target, least_residual;
    int64_t iterations, most_iterations;
    int64_t steps;               /* the iterations of this run */
    int64_t best_step, patience; /* a patience of 0 has no end */

    int sum_groups, groups; /* how often WEFT_GROUPED kernels with and without sums loop */
    int skips_optional;     /* not 0: kernels that are marked optional do nothing */
    /* The method's own struct of scalars. A run starts with it zeroed. */
    double method[WEFT_METHOD_SCALAR_WORDS];

    weft_measurement measurement;
    double *history; /* that of its record, on the device */
} weft_krylov_state;

/* Of a vector as it is, and with each element times its row's scale. */
typedef struct weft_norms {
    double plain, scaled;
} weft_norms;

/* What the device notes of a solve that it steers by itself; see control/resident.h. */
typedef struct weft_course {
    weft_norms b, first_r, last_r;
    double tolerance, deepest;
    int has_ended; /* its run has */
    int is_usual;
} weft_course;

/* One download brings it all. Kernels that copy the state leave the history where it is. */
typedef struct weft_krylov_record {
    weft_krylov_state state;
    weft_course course;
    double history[WEFT_HISTORY]; /* the residuals of the last iterations, as a ring */
} weft_krylov_record;

#endif
