/* The interface of a preconditioner. Each is one file that defines a weft_precond_ops, and a row of
 * the table in table.c. */
#ifndef WEFT_SOLVE_PRECOND_PRECOND_H
#define WEFT_SOLVE_PRECOND_PRECOND_H

#include "solve/hints.h"
#include "solve/statistics.h"

/* What a preconditioner is made from. It outlives the preconditioner. */
typedef struct weft_precond_input {
    const weft_linop *a;
    const weft_solver_options *options;
    const weft_value_statistics *values;
    /* These two are gone while it is applied or described. Only a matrix has a CSR. */
    const weft_row_statistics *rows;
    const weft_device_csr *csr;
    int block_size;    /* in the caller's rows, where it has blocks */
    bool is_definite;  /* the method needs it symmetric and positive definite */
    bool is_linear;    /* the method needs it so, to the precision of A */
    bool is_automatic; /* so it replaces a zero pivot if it can, and may fail in favour of the next
                        */
    /* It is applied in the caller's order, between two copies. Its result passes through `spare`.
     */
    bool is_in_given_order;
    weft_vec spare;
    weft_launcher *launcher;
    weft_arena *arena;   /* owns its device arrays */
    weft_vec scratch[2]; /* free during `update` */
    const weft_hints *hints;
    /* A complete factorisation leaves its cost here, and declines one above the most, unless that
     * is 0. */
    double *flops, most_flops;
} weft_precond_input;

/* After so many iterations a choice gives way to the next, if at its pace so far it would need more
 * than `most_left` others. Zeroed, it goes on regardless. Further trials follow for as long as the
 * solve lasts, with both numbers `later_scale` times those of the first. */
typedef struct weft_trial {
    int64_t iterations, most_left;
    int later_scale;
} weft_trial;

typedef struct weft_precond_ops {
    const char *name;  /* as an option */
    const char *title; /* in a description, unless it has `describe` */
    bool needs_diagonal, needs_matrix;
    bool depends_on_ranks; /* so it is not reproducible */
    bool has_blocks;
    bool keeps_given_order; /* the caller's rows define it, so they stay on their ranks */
    bool has_many_kernels;  /* too many to unroll iterations in a graph */
    bool may_decline; /* under auto, a set-up that fails for want of means gives way to the next */
    bool is_complete; /* a direct solver on the host, after which nothing else would help */
    int cycle;        /* not 0: the longest that a restarted method needs with it */
    bool moves_with_values; /* `update` may replace its arrays, so graphs are recorded after it */

    /* All the functions are optional. `self` is `bytes` zeroed bytes. */
    size_t bytes;
    /* The vectors that it would hold. New values that change this number get a new set-up. */
    int (*count_vectors)(const weft_precond_input *in);
    /* Allocates. The arrays must stay the same from then on, since graphs capture them. */
    weft_status (*setup)(void *self, const weft_precond_input *in);
    /* Collective, and returns a status that the ranks agree on. Computes it from the values.
     * *zero_row is WEFT_NO_ROW; a zero pivot sets it, through weft_agree_on_pivots. */
    weft_status (*update)(void *self, const weft_precond_input *in, int64_t *zero_row);
    /* y = M x. Without it, M is the identity. */
    void (*record)(const void *self, const weft_precond_input *in, const weft_recorder *r,
                   weft_vec x, weft_vec y);
    /* M's diagonal if M is diagonal, so that a method can fuse it; else null. */
    void *(*diagonal)(const void *self);
    /* These three are for one whose update may keep parts that were made for earlier values. It
     * gives such parts a trial. It learns of each solve that has converged, and of each attempt
     * that has failed, and then returns whether another update would do better. */
    weft_trial (*trial)(const void *self);
    bool (*learn)(void *self, int64_t iterations, double decades);
    bool (*recover)(void *self, weft_reason reason);
    /* A row that it has found to depend on others, or WEFT_NO_ROW. */
    int64_t (*find_dependent_row)(const void *self);
    /* What it holds on the device outside the arena. */
    int64_t (*count_bytes)(const void *self);
    /* Of a hierarchy. False past the last level. */
    bool (*get_level)(const void *self, int level, weft_level_info *info);
    /* Appends to the text. */
    void (*describe)(const void *self, const weft_precond_input *in, char *text, size_t size);
    /* Frees what `self` holds outside the arena. It may be half set up. */
    void (*destroy)(void *self);
} weft_precond_ops;

typedef struct weft_preconditioner {
    const weft_precond_ops *ops;
    void *self;
    weft_precond_input in;
} weft_preconditioner;

static inline bool weft_is_identity(const weft_preconditioner *m) {
    return !m->ops->record;
}

static inline void *weft_diagonal_of(const weft_preconditioner *m) {
    return m->ops->diagonal ? m->ops->diagonal(m->self) : NULL;
}

/* Whether a reordered matrix makes it need the two copies. */
bool weft_needs_given_order(const weft_preconditioner *m);
void weft_record_in_given_order(const weft_recorder *r, const weft_preconditioner *m, weft_vec x,
                                weft_vec y);

/* Returns y, or for the identity x. */
static inline weft_vec weft_record_precond(const weft_recorder *r, const weft_preconditioner *m,
                                           weft_vec x, weft_vec y) {
    if (weft_is_identity(m))
        return x;
    if (m->in.is_in_given_order)
        weft_record_in_given_order(r, m, x, y);
    else
        m->ops->record(m->self, &m->in, r, x, y);
    return y;
}

/* Collective. Turns each rank's first zero pivot, or WEFT_NO_ROW, into the caller's first row. */
weft_status weft_agree_on_pivots(const weft_linop *a, weft_status mine, int64_t *zero_row);

/* Stores 1 / (factor times the diagonal). An entry too small to invert counts as a zero pivot. */
weft_status weft_invert_diagonal(const weft_precond_input *in, double factor, weft_vec inverse,
                                 int64_t *zero_row);

#endif
