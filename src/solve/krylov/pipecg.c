/* Pipelined CG (Ghysels and Vanroose, 2014): one reduction for each iteration, which the
 * preconditioner and the SpMV hide. */
#define WEFT_KERNEL_SET weft_pipecg_kernels
#define WEFT_KERNEL_LIST(X) X(update_all, 3, WEFT_MANY_REGISTERS) X(update_direction, 0, 0)
#include "solve/kernels/kernel_set.h"

/* u = M r, w = A u, m = M w and n = A m; s = A p, q = M s and z = A q. */
typedef struct vectors {
    real *r, *u, *w, *m, *n, *p, *s, *q, *z;
} vectors;

enum {
    ALPHA_AND_BETA = 1,
    CHECK_CURVATURE
};

#ifdef WEFT_REAL_BITS
#include "solve/krylov/cg_scalars.h"
#include "solve/krylov/checks.h"

ELEMENT(update_all) {
    real r = v->r[i], u = v->u[i], w = v->w[i], x = c->x[i];
    real p = u + c->beta * v->p[i], s = w + c->beta * v->s[i];
    real q = v->m[i] + c->beta * v->q[i], z = v->n[i] + c->beta * v->z[i];
    c->x[i] = moved(x, c->step, p);
    v->r[i] = r -= c->alpha * s;
    v->u[i] = u -= c->alpha * q;
    v->w[i] = w -= c->alpha * z;
    v->p[i] = p;
    v->s[i] = s;
    v->q[i] = q;
    v->z[i] = z;
    put(t, 0, r, u);
    put(t, 1, w, u);
    put(t, 2, r, r);
}

ELEMENT(update_direction) {
    v->p[i] = v->u[i] + c->beta * v->p[i];
}

/* The curvature p'Ap comes from a recurrence, which rounding can turn negative, so only the first
 * is believed. */
INLINE void find_alpha_and_beta(weft_krylov_state *s, scalars *m, double rho, double delta,
                                double squares) {
    bool is_first = m->alpha == 0;
    if (!is_first && !weft_end_iteration(s, sqrt(squares)))
        return;
    m->beta = is_first ? 0 : rho / m->rho;
    double curvature = is_first ? delta : delta - m->beta * rho / m->alpha;
    m->rho = rho;
    if (!is_first && (rho <= 0 || curvature <= 0))
        s->stop = WEFT_STOP_DRIFTED;
    else if (weft_check_positive(s, rho))
        m->alpha = weft_step_length(s, rho, curvature);
}

#define WEFT_HAS_UPDATES
UPDATE_SCALARS {
    if (update == ALPHA_AND_BETA)
        find_alpha_and_beta(s, m, sums[0], sums[1], sums[2]);
    else
        s->stop = sums[0] < 0 ? WEFT_STOP_INDEFINITE : WEFT_RUNNING;
}

#include "solve/kernels/loops.h"
#else
#include "solve/kernels/norms.h"
#include "solve/kernels/vector.h"
#include "solve/krylov/method.h"

enum {
    R,
    P,
    N,
    U,
    W,
    M,
    S,
    Q,
    Z,
    VECTORS,
    SUMS = 3
};

/* Without a preconditioner, u is r and m is w. */
static weft_vec preconditioned(const weft_krylov *k, int vector, int source) {
    return k->work[weft_is_identity(k->m) ? source : vector];
}

static weft_fused update_with(const weft_krylov *k, weft_vec m) {
    const weft_vec *work = k->work;
    return KERNEL(update_all, m, .r = work[R].data, .u = preconditioned(k, U, R).data,
                  .w = work[W].data, .m = m.data, .n = work[N].data, .p = work[P].data,
                  .s = work[S].data, .q = work[Q].data, .z = work[Z].data);
}

/* middle = M from, and to = A middle. */
static void apply_both(const weft_krylov *k, const weft_recorder *rec, int from, int middle,
                       int to) {
    weft_record_product(rec, k->a, weft_record_precond(rec, k->m, k->work[from], k->work[middle]),
                        k->work[to]);
}

/* An update that moves nothing gives the first sums. */
static void start(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_record_fused(rec, "scaling", weft_scale_for_run(k->work[R], k->work[R]));
    apply_both(k, rec, R, U, W);
    for (int vector = S; vector <= Z; vector++)
        weft_record_fused(rec, "clearing", weft_clear(k->work[vector]));
    weft_record_sums(rec, "update", update_with(k, k->work[W]), SUMS);
}

static void iterate(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_record_reduction(rec, SUMS);
    apply_both(k, rec, W, M, N);
    weft_record_update(rec, weft_scalar_update(&kernel_set, ALPHA_AND_BETA), SUMS);
    weft_record_sums(rec, "update", update_with(k, preconditioned(k, M, W)), SUMS);
}

/* Recomputes u, w, s, q and z, whose recurrences drift. */
static void refresh(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    apply_both(k, rec, R, U, W);
    weft_record_product(rec, k->a, k->work[P], k->work[S]);
    apply_both(k, rec, S, Q, Z);
}

/* x is complete. This only learns whether the next direction's curvature is really negative. */
static void finish(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_vec p = k->work[P];
    weft_record_fused(rec, "direction",
                      KERNEL(update_direction, p, .p = p.data, .u = preconditioned(k, U, R).data));
    weft_prologue verdict = weft_record_product_and_dot(
        rec, k->a, p, k->work[N], p, weft_scalar_update(&kernel_set, CHECK_CURVATURE));
    weft_record_update(rec, weft_with_prologue(weft_scalar_update(&kernel_set, 0), verdict), 0);
}

static weft_fused residual_norms(const weft_krylov *k) {
    return weft_squared_norms(k->work[R], NULL);
}

/* It stops before an iteration's vector update, and so owes that. */
static weft_status resume(const weft_krylov *k, const weft_launcher *l) {
    return weft_launch(l, update_with(k, preconditioned(k, M, W)), SUMS);
}

const weft_method_ops weft_pipecg_ops = {
    .name = "pipecg",
    .title = "pipelined CG",
    .vectors = VECTORS,
    .needs_symmetric = true,
    .needs_definite = true,
    .needs_linear = true,
    .start = start,
    .iterate = iterate,
    .refresh = refresh,
    .finish = finish,
    .residual_norms = residual_norms,
    .resume = resume,
};

#endif
