/* Preconditioned conjugate gradients (Hestenes and Stiefel, 1952), in two fused kernels and an SpMV
 * for each iteration. With a diagonal preconditioner, z = M r takes the place of r; with another,
 * that of q = A p. */
#define WEFT_KERNEL_SET weft_cg_kernels
#define WEFT_KERNEL_LIST(X)                                                                        \
    X(update_direction, 0, 0) X(update_r, 2, 0) X(update_z, 2, 0) X(update_x, 0, 0)
#include "solve/kernels/kernel_set.h"

typedef struct vectors {
    real *r, *z, *p, *q, *inverse;
} vectors;

enum {
    ALPHA = 1,
    BETA,
    /* The two halves of that, around a costly preconditioner. */
    RESIDUAL,
    RHO
};

#ifdef WEFT_REAL_BITS
#include "solve/krylov/cg_scalars.h"
#include "solve/krylov/checks.h"

/* x gets the last direction here, where that is read anyway. */
ELEMENT(update_direction) {
    real p = v->p[i], z = v->z[i], x = c->x[i];
    c->x[i] = moved(x, c->step, p);
    v->p[i] = z + c->beta * p;
}

ELEMENT(update_r) {
    real r = v->r[i] - c->alpha * v->q[i];
    v->r[i] = r;
    put(t, 0, r, r);
    put(t, 1, r, r);
}

/* Keeping z in place of r saves reading the diagonal a second time. */
ELEMENT(update_z) {
    real inverse = v->inverse[i], z = v->z[i] - inverse * (c->alpha * v->q[i]), r = z / inverse;
    v->z[i] = z;
    put(t, 0, r, z);
    put(t, 1, r, r);
}

ELEMENT(update_x) {
    c->x[i] = moved(c->x[i], c->step, v->p[i]);
}

INLINE bool end_iteration(weft_krylov_state *s, scalars *m, double squares) {
    if (!isfinite(squares))
        m->alpha = 0;
    return weft_end_iteration(s, sqrt(squares));
}

INLINE void find_beta(weft_krylov_state *s, scalars *m, double rho) {
    if (!weft_check_positive(s, rho))
        return;
    m->beta = m->rho > 0 ? rho / m->rho : 0;
    m->rho = rho;
}

#define WEFT_HAS_UPDATES
UPDATE_SCALARS {
    if (update == ALPHA)
        m->alpha = weft_step_length(s, m->rho, sums[0]);
    else if (update == RESIDUAL)
        end_iteration(s, m, sums[0]);
    else if (update == RHO || end_iteration(s, m, sums[1]))
        find_beta(s, m, sums[0]);
}

#include "solve/kernels/loops.h"
#ifdef __CUDACC__
#include "solve/krylov/persistent_cg.cuh"
#endif
#else
#include "solve/kernels/norms.h"
#include "solve/kernels/vector.h"
#include "solve/krylov/method.h"

enum {
    R,
    P,
    Q,
    VECTORS
};

static bool has_z_in_r(const weft_krylov *k) {
    return weft_diagonal_of(k->m) || weft_is_identity(k->m);
}

/* Such a preconditioner opens an iteration, and so is not applied to the last residual. That is
 * worth one more reduction. */
static bool preconditions_first(const weft_krylov *k) {
    return k->m->ops->has_many_kernels;
}

/* z = M r, then the scalar update on r'z and r'r. */
static void precondition(const weft_krylov *k, const weft_recorder *rec, int update) {
    weft_vec r = k->work[R], z = weft_record_precond(rec, k->m, r, k->work[Q]);
    weft_record_sums(rec, "dot products", weft_with_update(weft_dots(&kernel_set, r, z), update),
                     2);
}

/* r -= alpha q, and what else ends an iteration. */
static void update_residual(const weft_krylov *k, const weft_recorder *rec, weft_prologue alpha,
                            int update) {
    weft_vec r = k->work[R], q = k->work[Q];
    void *inverse = weft_diagonal_of(k->m);
    weft_fused fused = inverse ? KERNEL(update_z, r, .z = r.data, .q = q.data, .inverse = inverse)
                               : KERNEL(update_r, r, .r = r.data, .q = q.data);
    fused.prologue = alpha;
    if (has_z_in_r(k) || preconditions_first(k)) {
        weft_record_sums(rec, "update", weft_with_update(fused, has_z_in_r(k) ? update : RESIDUAL),
                         2);
        return;
    }
    weft_record_fused(rec, "update", fused);
    precondition(k, rec, update);
}

static void start(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_record_fused(rec, "scaling", weft_scale_for_run(k->work[R], k->work[R]));
    if (weft_diagonal_of(k->m))
        weft_record_precond(rec, k->m, k->work[R], k->work[R]);
    if (!preconditions_first(k))
        update_residual(k, rec, (weft_prologue){0}, RHO);
}

static void iterate(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_vec p = k->work[P], z = k->work[has_z_in_r(k) ? R : Q];
    if (preconditions_first(k))
        precondition(k, rec, RHO);
    weft_record_fused(rec, "direction", KERNEL(update_direction, p, .p = p.data, .z = z.data));
    weft_prologue alpha = weft_record_product_and_dot(rec, k->a, p, k->work[Q], p,
                                                      weft_scalar_update(&kernel_set, ALPHA));
    update_residual(k, rec, alpha, BETA);
}

static void finish(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_record_fused(rec, "last step", KERNEL(update_x, k->work[P], .p = k->work[P].data));
}

static weft_fused residual_norms(const weft_krylov *k) {
    return weft_squared_norms(k->work[R], weft_diagonal_of(k->m));
}

static weft_status iterate_persistently(const weft_krylov *k, const weft_launcher *l, int count) {
    weft_persistent_cg cg = {k->persistent,          k->work[R].data, k->work[P].data,
                             weft_diagonal_of(k->m), l->device,       count};
    weft_status (*const kernels[])(const weft_stream *, const weft_persistent_cg *) = {
        [WEFT_F64] = WEFT_CUDA_KERNEL(weft_persistent_cg_f64_cuda),
        [WEFT_F32] = WEFT_CUDA_KERNEL(weft_persistent_cg_f32_cuda)};
    return kernels[k->a->shape.type](&l->ctx->stream, &cg);
}

const weft_method_ops weft_cg_ops = {
    .name = "cg",
    .title = "CG",
    .vectors = VECTORS,
    .needs_symmetric = true,
    .needs_definite = true,
    .start = start,
    .iterate = iterate,
    .finish = finish,
    .residual_norms = residual_norms,
    .iterate_persistently = iterate_persistently,
};

#endif
