/* The interface of a Krylov method. Each is one file with its scalars, its fused kernels and a
 * weft_method_ops, and a row of the table in table.c.
 *
 * A run starts with the method's scalars zeroed, the true residual in work[0], and finite values in
 * the next two vectors. It solves for that residual times the state's `scale`, adds to the state's
 * x, and counts with weft_end_iteration. Its estimate must be of the unpreconditioned residual. */
#ifndef WEFT_SOLVE_KRYLOV_METHOD_H
#define WEFT_SOLVE_KRYLOV_METHOD_H

#include "solve/krylov/persistent.h"
#include "solve/precond/precond.h"

enum {
    WEFT_MAX_WORK = 9
};

/* What a method's functions get as `self`. */
typedef struct weft_krylov {
    const weft_linop *a;
    const weft_preconditioner *m;
    weft_vec work[WEFT_MAX_WORK];
    int cycle;                      /* the iterations between restarts, or 0 */
    weft_vec basis, preconditioned; /* as many vectors each; the second in a flexible method */
    void *arrays;                   /* on the device, from `setup` */
    weft_persistent persistent;
} weft_krylov;

typedef struct weft_method_ops {
    const char *name;     /* as an option */
    const char *title;    /* in a description */
    int vectors;          /* of work, from 3 to WEFT_MAX_WORK */
    int bases;            /* 1 if it is restarted, and 2 if it is flexible too */
    bool needs_symmetric; /* A must be so, and M positive definite too */
    bool needs_definite;  /* A must be positive definite as well */
    bool needs_linear;    /* its recurrences carry M, whose rounding errors they amplify */
    bool is_monotone;     /* its estimate cannot rise, and so never shows that x has blown up */
    bool may_wander;      /* it can go on for ever without progress */

    weft_recording_fn *start, *iterate;

    /* The rest is optional. */
    weft_recording_fn *refresh; /* recomputes what drifts, every few dozen iterations */
    weft_recording_fn *finish;  /* applies the deferred update to x */
    weft_status (*setup)(weft_krylov *k, weft_arena *arena);
    /* Sets those of its scalars that do not start as 0, in the host's copy. */
    void (*reset)(const weft_krylov *k, weft_krylov_state *s);
    /* The kernel for the norms of its own residual once it has reached its target, and what must
     * then be done before it iterates on to a lower one. */
    weft_fused (*residual_norms)(const weft_krylov *k);
    weft_status (*resume)(const weft_krylov *k, const weft_launcher *l);
    /* Queues up to `count` iterations as one persistent kernel, for a diagonal M or none. */
    weft_status (*iterate_persistently)(const weft_krylov *k, const weft_launcher *l, int count);
} weft_method_ops;

#endif
