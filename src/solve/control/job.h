/* The host's record of one solve. */
#ifndef WEFT_SOLVE_CONTROL_JOB_H
#define WEFT_SOLVE_CONTROL_JOB_H

#include "solve/solver.h"

/* An x whose true residual has been measured. */
typedef struct weft_iterate {
    int64_t iteration;
    weft_norms r;
    double worst_residual;
    bool is_zero;
} weft_iterate;

enum {
    WEFT_MAX_MINIMA = 400 /* enough for 18 decades */
};

/* An iteration at which the estimate of the relative residual fell to a new low. */
typedef struct weft_running_minimum {
    int64_t iteration;
    double estimate;
} weft_running_minimum;

typedef struct weft_running_minima {
    int count;
    bool has_rebounded; /* the estimate has risen far above a low, as when x blows up */
    weft_running_minimum list[WEFT_MAX_MINIMA];
} weft_running_minima;

/* The caller's b, while the job solves for its projection on A's range. */
typedef struct weft_given_side {
    const void *b;
    double tolerance, distance; /* from the range; both are over its norm */
    bool is_replaced;
} weft_given_side;

/* One solve. */
typedef struct weft_solve_job {
    weft_solver *solver;
    weft_solve_options options;
    struct weft_resident *resident; /* if the solve is one of a series */
    int64_t last_iteration;         /* the limit, or that of a replay */
    bool has_own_limit;             /* from the caller, for all choices together */
    weft_norms b, r;
    weft_given_side given;
    double tolerance;      /* over the norms of b */
    bool accepts_rounding; /* the caller has left the tolerance to Weft */
    int64_t reported;      /* the last iteration that the host has host */
    bool is_stopped;       /* by a monitor */
    weft_stop stop;        /* of the last run */
    bool has_correction;   /* which the last run added to x */
    double rounding;       /* not 0: x has settled, and rounding explains a residual up to this */
    weft_ending ending;
    bool is_at_rounding;       /* the method has done its part, and what is left may be rounding */
    bool is_undetermined;      /* rounding errors alone move x too far */
    bool is_false_convergence; /* false convergence: a second evaluation of b - A x failed */

    /* Of the present choice. */
    weft_iterate start, best;
    weft_trial trial;        /* until it is over */
    int64_t trial_iteration; /* at which the trial began */
    double trial_residual;
    bool has_failed_trial;
    bool is_consistent; /* its first run has shown that A x = b can be met to the tolerance */
    double first_size;  /* of x after such a run, if more were needed; else 0 */
    double early_size;  /* of x, when its residual first came near the best; else infinite */
    weft_running_minima *minima; /* null in a replay */
} weft_solve_job;

static inline weft_norms weft_relative_residual(const weft_solve_job *job) {
    return (weft_norms){job->b.plain == 0 ? job->r.plain : job->r.plain / job->b.plain,
                        job->b.scaled == 0 ? job->r.scaled : job->r.scaled / job->b.scaled};
}

/* The larger of the two relative residuals, which has to meet the tolerance. */
static inline double weft_worst_residual(const weft_solve_job *job) {
    weft_norms relative = weft_relative_residual(job);
    return fmax(relative.plain, relative.scaled);
}

#endif
