/* The inside of a solver: its operator, its choices of method and preconditioner, and the plan for
 * the present one. */
#ifndef WEFT_SOLVE_SOLVER_H
#define WEFT_SOLVE_SOLVER_H

#include "solve/krylov/method.h"
#include "solve/lifting.h"
#include "solve/singular/null_space.h"

typedef struct weft_solver_choice {
    weft_solver_method method;
    weft_precond precond;
    weft_trial trial;
    double most_flops; /* of a direct solver, which declines more; or 0 */
    bool precedes_multigrid;
    bool races_direct; /* it gives way once finishing would cost more than a direct solver */
    bool is_ruled_out;
} weft_solver_choice;

/* How a solve has ended, or what keeps a choice from starting. */
typedef struct weft_ending {
    weft_reason reason;
    int64_t row; /* WEFT_NO_ROW if none is to blame */
} weft_ending;

enum {
    WEFT_MAX_CHOICES = 24
};

/* Each has a graph. */
typedef enum weft_phase {
    WEFT_MEASURING, /* the true residual, into work[0], and A x into work[2] */
    WEFT_CLEARING,  /* likewise, after setting x to 0 */
    WEFT_STARTING,
    WEFT_ITERATING,
    WEFT_REFRESHING,
    WEFT_FINISHING,
    WEFT_PRECONDITIONING, /* work[1] = M work[0], only for weft_solver_precondition */
    WEFT_PHASES
} weft_phase;

/* All that depends on the choice. */
typedef struct weft_solver_plan {
    weft_solver_choice choice;
    const weft_method_ops *method;
    weft_krylov krylov;
    weft_preconditioner precond;
    int precond_vectors;
    weft_lifting lifting; /* around multigrid that is applied alone */
    weft_arena arena;
    double *row_scales;
    weft_graph *graphs[WEFT_PHASES];
    int unrolled; /* the iterations in their graph */
    bool is_whole;
    weft_ending fault; /* it changes with the values */
} weft_solver_plan;

struct weft_solver {
    weft_context *ctx;
    int64_t id;  /* the same on all ranks */
    int holders; /* beside the caller */
    weft_ordering ordering;
    weft_linop a;            /* in the solver's order */
    weft_linear_operator op; /* the caller's, if there is no matrix */
    weft_solver_options options;
    weft_hints hints; /* in the solver's order */
    bool is_exact, any_has_gpu;
    bool is_preconditioner; /* for the caller's own iteration */
    bool may_partition;     /* that has not been considered yet */
    int64_t products;       /* that its solves have cost so far */
    weft_failure failure;   /* of a partition that has left it half moved */

    int64_t updates;      /* of the matrix, when the plan was made; -1 if it is not ready */
    int64_t preparations; /* so far; each may have moved the plan's arrays */
    weft_value_statistics values;
    weft_solver_choice choices[WEFT_MAX_CHOICES]; /* in the order of trying */
    int choice_count, chosen;
    weft_precond served; /* the last solve, so that cheaper ones get no other trial */
    double direct_flops; /* once an analysis has counted them */
    char lack[320];      /* why there is no direct solver, once that has shown */
    weft_null_space null_space;
    weft_solver_plan plan;

    weft_launcher launcher;
    void *staged_b, *staged_x;
    void *ordered_b, *ordered_x; /* where the solver's order is not the caller's */
    void *start_x, *best_x, *correction, *projected_b; /* made when they are first needed */
    bool rows_differ;                                  /* in scale, on some rank */
    bool needs_probing; /* only products can tell the scales of its rows */
    bool is_running;
    char description[640], why[1024];
};

static inline bool weft_calls_back(const weft_solver *s) {
    return !s->a.matrix || s->options.precondition;
}

/* Then iterations that are queued past the end would not be free. */
static inline bool weft_iterates_on_host(const weft_solver *s) {
    return weft_calls_back(s) || s->plan.precond.ops->is_complete;
}

static inline size_t weft_vector_bytes(const weft_solver *s) {
    return weft_vec_bytes(s->a.shape);
}

/* Of the caller's b or x. */
static inline size_t weft_given_bytes(const weft_solver *s) {
    return (size_t)s->op.rows * weft_type_bytes(s->op.type);
}

static inline weft_vec weft_solver_vec(const weft_solver *s, void *data) {
    return weft_one_vec(data, s->a.shape.length, s->a.shape.type);
}

static inline double weft_usual_tolerance(const weft_solver *s) {
    return s->a.shape.type == WEFT_F32 ? 1e-5 : 1e-8;
}

/* What the caller finds if a solve does not get to its end. */
static inline weft_solve_result weft_unfinished_result(void) {
    return (weft_solve_result){sizeof(weft_solve_result), WEFT_REASON_STOPPED, .residual = NAN,
                               .row = -1, .scaled_residual = NAN};
}

static inline weft_status weft_solver_require_idle(const weft_solver *solver) {
    WEFT_REQUIRE(solver);
    if (solver->is_running)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a callback may not call its solver");
    return WEFT_OK;
}

/* Allocates a vector that outlives the plan, unless it is there. Callbacks may hand it to MPI. */
static inline weft_status weft_solver_allocate(const weft_solver *s, void **vector) {
    const weft_context *ctx = s->ctx;
    if (*vector)
        return WEFT_OK;
    return ctx->ranks > 1
               ? ctx->device.ops->allocate(weft_vector_bytes(s), vector)
               : ctx->device.ops->allocate_pooled(&ctx->stream, weft_vector_bytes(s), vector);
}

/* Collective. */
static inline weft_status weft_solver_reserve(const weft_solver *s, void **vector) {
    return weft_agree(s->ctx, weft_solver_allocate(s, vector));
}

/* Collective. Into a vector that it reserves first. */
static inline weft_status weft_solver_copy(const weft_solver *s, void **to, const void *from) {
    const weft_stream *stream = &s->ctx->stream;
    weft_status status = weft_vector_bytes(s) > 0 ? weft_solver_allocate(s, to) : WEFT_OK;
    if (status == WEFT_OK)
        status = stream->device->ops->copy(stream, *to, from, weft_vector_bytes(s));
    return weft_agree(s->ctx, status);
}

#endif
