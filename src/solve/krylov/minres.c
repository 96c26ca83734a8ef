/* MINRES (Paige and Saunders, 1975), for a symmetric or Hermitian A of any inertia and a positive
 * definite preconditioner M. It minimises the residual in M's norm, so the plain residual r has a
 * recurrence of its own. u is the Lanczos vector, v = M u / beta, and w is the direction. */
#define WEFT_KERNEL_SET weft_minres_kernels
#define WEFT_KERNEL_LIST(X)                                                                        \
    X(begin, 0, 0) X(normalise, 0, 0) X(lanczos, 0, WEFT_HAS_PROLOGUE) X(advance, 1, 0)
#include "solve/kernels/kernel_set.h"

typedef struct vectors {
    real *r, *u, *old_u, *v, *z, *q, *w, *old_w;
} vectors;

enum {
    FIRST_BETA = 1,
    ALPHA,
    ROTATE,
    RESIDUAL
};

#ifdef WEFT_REAL_BITS
#include "solve/krylov/checks.h"

typedef WEFT_SCALARS scalars {
    double alpha, beta, old_beta;       /* of the Lanczos tridiagonal matrix */
    double gamma, delta, epsilon;       /* its column in R, from the diagonal up */
    double next_delta, next_epsilon;    /* the next column, as far as it has been rotated */
    double cosine, sine, phi, phi_left; /* the last rotation, and the rotated right-hand side */
}
scalars;

typedef struct coefficients {
    real *x;
    real over_beta, of_u, of_old_u;
    real over_gamma, delta, epsilon, step, kept, added;
} coefficients;

INLINE double ratio(double a, double b) {
    return b > 0 ? a / b : 0;
}

READ_COEFFICIENTS {
    const scalars *m = (const scalars *)s->method;
    c->x = (real *)s->x;
    c->over_beta = (real)ratio(1, m->beta);
    c->of_u = (real)ratio(m->alpha, m->beta);
    c->of_old_u = (real)ratio(m->beta, m->old_beta);
    c->over_gamma = (real)ratio(1, m->gamma);
    c->delta = (real)m->delta;
    c->epsilon = (real)m->epsilon;
    c->step = (real)(s->unscale * m->phi);
    c->kept = (real)(m->sine * m->sine);
    c->added = (real)ratio(-m->phi, m->gamma);
}

ELEMENT(begin) {
    v->u[i] = v->r[i];
    v->old_u[i] = v->w[i] = v->old_w[i] = 0;
}

ELEMENT(normalise) {
    v->v[i] = c->over_beta * v->z[i];
}

ELEMENT(lanczos) {
    real u = v->u[i];
    v->u[i] = v->q[i] - c->of_u * u - c->of_old_u * v->old_u[i];
    v->old_u[i] = u;
}

ELEMENT(advance) {
    real old = v->w[i], r = c->kept * v->r[i] + c->added * v->u[i];
    real w = c->over_gamma * (v->v[i] - c->delta * old - c->epsilon * v->old_w[i]);
    v->old_w[i] = old;
    v->w[i] = w;
    v->r[i] = r;
    c->x[i] = moved(c->x[i], c->step, w);
    put(t, 0, r, r);
}

/* `squares` is u'M u, which is 0 once the Krylov space holds the solution. */
INLINE void rotate(weft_krylov_state *s, scalars *m, double squares) {
    if (squares != 0 && !weft_check_positive(s, squares))
        return;
    double beta = sqrt(squares), diagonal = m->sine * m->next_delta - m->cosine * m->alpha;
    m->delta = m->cosine * m->next_delta + m->sine * m->alpha;
    m->epsilon = m->next_epsilon;
    m->next_epsilon = m->sine * beta;
    m->next_delta = -m->cosine * beta;
    m->gamma = hypot(diagonal, beta);
    m->old_beta = m->beta;
    m->beta = beta;
    if (!weft_check_nonzero(s, m->gamma <= s->epsilon * fabs(m->delta) ? 0 : m->gamma))
        return;
    m->cosine = diagonal / m->gamma;
    m->sine = beta / m->gamma;
    m->phi = m->cosine * m->phi_left;
    m->phi_left *= m->sine;
}

#define WEFT_HAS_UPDATES
UPDATE_SCALARS {
    if (update == FIRST_BETA && weft_check_positive(s, sums[0])) {
        m->beta = m->phi_left = sqrt(sums[0]);
        m->cosine = -1;
    } else if (update == ALPHA) {
        m->alpha = weft_check_finite(s, sums[0]) ? sums[0] : 0;
    } else if (update == ROTATE) {
        rotate(s, m, sums[0]);
    } else if (update == RESIDUAL) {
        weft_end_iteration(s, sqrt(sums[0]));
    }
}

#include "solve/kernels/loops.h"
#else
#include "solve/kernels/norms.h"
#include "solve/kernels/vector.h"
#include "solve/krylov/method.h"

enum {
    R,
    V,
    Q,
    U,
    OLD_U,
    W,
    OLD_W,
    VECTORS
};

/* z = M u takes the place of q = A v. */
static weft_fused kernel_of(const weft_krylov *k, int kernel) {
    const weft_vec *work = k->work;
    weft_fused fused = KERNEL(begin, work[R], work[R].data, work[U].data, work[OLD_U].data,
                              work[V].data, work[weft_is_identity(k->m) ? U : Q].data, work[Q].data,
                              work[W].data, work[OLD_W].data);
    fused.kernel = kernel;
    return fused;
}

static void precondition(const weft_krylov *k, const weft_recorder *rec, int update) {
    weft_vec u = k->work[U], z = weft_record_precond(rec, k->m, u, k->work[Q]);
    weft_record_sums(rec, "dot product", weft_with_update(weft_dots(&kernel_set, u, z), update), 1);
}

static void start(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_record_fused(rec, "scaling", weft_scale_for_run(k->work[R], k->work[R]));
    weft_record_fused(rec, "first vector", kernel_of(k, KERNEL_begin));
    precondition(k, rec, FIRST_BETA);
}

static void iterate(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_vec v = k->work[V];
    weft_record_fused(rec, "next vector", kernel_of(k, KERNEL_normalise));
    weft_prologue alpha = weft_record_product_and_dot(rec, k->a, v, k->work[Q], v,
                                                      weft_scalar_update(&kernel_set, ALPHA));
    weft_record_fused(rec, "Lanczos step", weft_with_prologue(kernel_of(k, KERNEL_lanczos), alpha));
    precondition(k, rec, ROTATE);
    weft_record_sums(rec, "update", weft_with_update(kernel_of(k, KERNEL_advance), RESIDUAL), 1);
}

static weft_fused residual_norms(const weft_krylov *k) {
    return weft_squared_norms(k->work[R], NULL);
}

const weft_method_ops weft_minres_ops = {
    .name = "minres",
    .title = "MINRES",
    .vectors = VECTORS,
    .needs_symmetric = true,
    .is_monotone = true,
    .may_wander = true,
    .start = start,
    .iterate = iterate,
    .residual_norms = residual_norms,
};

#endif
