/* Restarted GMRES (Saad and Schultz, 1986), preconditioned from the right, with classical
 * Gram-Schmidt and selective reorthogonalisation. One graph serves every column of the basis, so
 * the newest vector is also kept in u, and the kernels take the basis in groups.
 *
 * Flexible GMRES (Saad, 1993) also keeps each preconditioned vector, in a second basis. */
#define WEFT_KERNEL_SET weft_gmres_kernels
#define WEFT_KERNEL_LIST(X)                                                                        \
    X(keep, 0, 0)                                                                                  \
    X(extend_basis, 0, 0)                                                                          \
    X(project, WEFT_GROUP, WEFT_GROUPED)                                                           \
    X(subtract, 0, WEFT_GROUPED)                                                                   \
    X(complex_project, WEFT_GROUP, WEFT_GROUPED | WEFT_ON_PAIRS)                                   \
    X(complex_subtract, 0, WEFT_GROUPED | WEFT_ON_PAIRS)
#include "solve/kernels/kernel_set.h"
#include "solve/kernels/scalar.h"

typedef struct vectors {
    real *w, *basis, *u;
} vectors;

/* The arrays have room for a cycle. */
typedef WEFT_SCALARS scalars {
    weft_scalar *r;               /* R of the Hessenberg matrix's QR, column after column */
    weft_scalar *cosines, *sines; /* of the Givens rotations; the sines are real */
    weft_scalar *g;               /* the rotated right-hand side */
    weft_scalar *weights;         /* of the basis vectors, in the next subtraction */
    int cycle;
    int width;        /* the weights in use */
    double over_norm; /* of w */
    double loss;      /* of orthogonality so far, estimated from above */
}
scalars;

enum {
    START = 1,
    ORTHOGONALIZE,
    REORTHOGONALIZE,
    BACK_SUBSTITUTE
};

#ifdef WEFT_REAL_BITS
#include "solve/krylov/checks.h"

typedef struct coefficients {
    real *basis[WEFT_GROUP];
    pair weights[WEFT_GROUP];
    real over_norm;
} coefficients;

/* Past the basis a projection takes w itself, and a subtraction none of the last vector. */
READ_COEFFICIENTS {
    const scalars *m = (const scalars *)s->method;
    const vectors *v = (const vectors *)(const void *)fused->vectors;
    bool projects = kernel == KERNEL_project || kernel == KERNEL_complex_project;
    bool is_complex = kernel == KERNEL_complex_project || kernel == KERNEL_complex_subtract;
    int size = is_complex ? WEFT_GROUP / 2 : WEFT_GROUP;
    int width = projects ? (int)s->steps + 1 : m->width;
    c->over_norm = (real)m->over_norm;
    if (kernel <= KERNEL_extend_basis)
        c->basis[0] = v->basis + s->steps * fused->shape.ld;
    for (int i = 0; kernel > KERNEL_extend_basis && i < size; i++) {
        int number = group * size + i;
        c->basis[i] = number < width ? v->basis + number * fused->shape.ld
                      : projects     ? v->w
                                     : v->basis + (width - 1) * fused->shape.ld;
        c->weights[i] =
            pair_of(1, !projects && number < width ? m->weights[number] : weft_scalar_of(0, 0));
    }
}

ELEMENT(keep) {
    c->basis[0][i] = v->u[i];
}

ELEMENT(extend_basis) {
    v->u[i] = c->basis[0][i] = c->over_norm * v->w[i];
}

ELEMENT(project) {
    real w = v->w[i];
    put(t, 0, c->basis[0][i], w);
    put(t, 1, c->basis[1][i], w);
    put(t, 2, c->basis[2][i], w);
    put(t, 3, c->basis[3][i], w);
}

ELEMENT(subtract) {
    v->w[i] -= (c->weights[0].re * c->basis[0][i] + c->weights[1].re * c->basis[1][i]) +
               (c->weights[2].re * c->basis[2][i] + c->weights[3].re * c->basis[3][i]);
}

ELEMENT(complex_project) {
    pair w = load(v->w, i), first = load(c->basis[0], i), second = load(c->basis[1], i);
    t.at[0] = real_dot(first, w);
    t.at[t.stride] = imaginary_dot(first, w);
    t.at[2 * t.stride] = real_dot(second, w);
    t.at[3 * t.stride] = imaginary_dot(second, w);
}

ELEMENT(complex_subtract) {
    pair w = plus_product(load(v->w, i), -1, c->weights[0], load(c->basis[0], i));
    store(v->w, i, plus_product(w, -1, c->weights[1], load(c->basis[1], i)));
}

INLINE weft_scalar *column_of_r(const scalars *m, int64_t column) {
    return m->r + column * (column + 1) / 2;
}

/* Givens rotation `number`, of that element and the next. */
INLINE void rotate(const scalars *m, int number, weft_scalar *column) {
    weft_scalar cosine = m->cosines[number], upper = column[number], lower = column[number + 1];
    double sine = m->sines[number].re;
    column[number] = weft_plus(weft_times(weft_conjugate(cosine), upper), weft_scaled(sine, lower));
    column[number + 1] = weft_plus(weft_times(cosine, lower), weft_scaled(-sine, upper));
}

INLINE void set_width(weft_krylov_state *s, scalars *m, int width) {
    m->width = width;
    s->groups = (s->parts * width + WEFT_GROUP - 1) / WEFT_GROUP;
}

/* The next projection is on the basis so far, and then on w. */
INLINE void count_sum_groups(weft_krylov_state *s) {
    s->sum_groups = (int)(s->parts * (s->steps + 1) / WEFT_GROUP + 1);
}

/* `below` is the new vector's norm. A column that rotates to nothing shows a singular matrix. */
INLINE void end_column(weft_krylov_state *s, scalars *m, double below) {
    int last = (int)s->steps;
    weft_scalar *column = column_of_r(m, last);
    double size = below;
    for (int i = 0; i < last; i++) {
        rotate(m, i, column);
        size += weft_size_of(column[i]);
    }
    double length = hypot(hypot(column[last].re, column[last].im), below);
    if (!weft_check_nonzero(s, length <= s->epsilon * size ? 0 : length))
        return;
    m->cosines[last] = weft_scaled(1 / length, column[last]);
    m->sines[last] = weft_scalar_of(below / length, 0);
    column[last] = weft_scalar_of(length, 0);
    m->g[last + 1] = weft_scalar_of(0, 0);
    rotate(m, last, m->g);
    if (weft_end_iteration(s, s->residual * below / length) && s->steps == m->cycle)
        s->stop = WEFT_STOP_CYCLE;
    m->over_norm = 1 / below;
    count_sum_groups(s);
}

/* The sums are w's products with the basis, and then with itself. So Pythagoras gives the norm of
 * what will be left, without another reduction. Cancellation there multiplies the loss of
 * orthogonality, and when that would grow too large the projection is repeated. */
INLINE void orthogonalize(weft_krylov_state *s, scalars *m, const double *sums, bool is_second) {
    weft_scalar *column = column_of_r(m, s->steps);
    set_width(s, m, (int)s->steps + 1);
    double squares = sums[(int64_t)s->parts * m->width], left = squares;
    for (int i = 0; i < m->width; i++, sums += s->parts) {
        weft_scalar weight = m->weights[i] = weft_scalar_of(sums[0], s->parts == 2 ? sums[1] : 0);
        column[i] = is_second ? weft_plus(column[i], weight) : weight;
        left -= weight.re * weight.re + weight.im * weight.im;
    }
    if (!weft_check_finite(s, left))
        return;
    if (!is_second) {
        s->skips_optional = m->loss * squares < sqrt(sqrt(s->epsilon)) * left;
        if (!s->skips_optional)
            return;
        m->loss *= squares / left;
    }
    end_column(s, m, sqrt(fmax(left, 0.0)));
}

/* Solves R y = g. The weights are -y, since they will be subtracted from 0. */
INLINE void back_substitute(weft_krylov_state *s, scalars *m) {
    set_width(s, m, (int)s->steps);
    for (int j = m->width - 1; j >= 0; j--) {
        const weft_scalar *column = column_of_r(m, j);
        m->weights[j] = weft_scaled(-1 / column[j].re, m->g[j]);
        for (int i = 0; i < j; i++)
            m->g[i] = weft_plus(m->g[i], weft_times(m->weights[j], column[i]));
    }
}

INLINE void start_cycle(weft_krylov_state *s, scalars *m) {
    m->g[0] = weft_scalar_of(s->residual, 0);
    m->loss = s->epsilon;
    m->over_norm = 1 / s->residual;
    count_sum_groups(s);
}

#define WEFT_HAS_UPDATES
UPDATE_SCALARS {
    if (update == START)
        start_cycle(s, m);
    else if (update == BACK_SUBSTITUTE)
        back_substitute(s, m);
    else
        orthogonalize(s, m, sums, update == REORTHOGONALIZE);
}

#include "solve/kernels/loops.h"
#else
#include "solve/kernels/vector.h"
#include "solve/krylov/method.h"

enum {
    W,
    U,
    Z,
    VECTORS
};

/* R's triangle and four vectors, of two words for each element. */
static weft_status setup(weft_krylov *k, weft_arena *arena) {
    return weft_arena_zeros(arena, &k->arrays, (int64_t)(k->cycle + 8) * (k->cycle + 1));
}

static void reset(const weft_krylov *k, weft_krylov_state *s) {
    scalars *m = (scalars *)s->method;
    m->cycle = k->cycle;
    m->r = k->arrays;
    m->cosines = m->r + k->cycle * (k->cycle + 1) / 2;
    m->sines = m->cosines + k->cycle + 1;
    m->g = m->sines + k->cycle + 1;
    m->weights = m->g + k->cycle + 1;
}

static void start(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_record_fused(rec, "scaling", weft_scale_for_run(k->work[W], k->work[W]));
    weft_record_update(rec, weft_scalar_update(&kernel_set, START), 0);
}

/* w -= the basis times the weights */
static weft_fused subtraction(const weft_krylov *k, weft_vec basis, weft_vec w) {
    weft_fused fused = KERNEL(subtract, basis, .w = w.data, .basis = basis.data);
    fused.kernel = k->a->parts == 2 ? KERNEL_complex_subtract : KERNEL_subtract;
    return fused;
}

static void record_gram_schmidt(const weft_krylov *k, const weft_recorder *rec, int update) {
    weft_fused subtract = subtraction(k, k->basis, k->work[W]);
    subtract.is_optional = update == REORTHOGONALIZE;
    weft_fused project = weft_with_update(subtract, update);
    project.kernel = k->a->parts == 2 ? KERNEL_complex_project : KERNEL_project;
    weft_record_sums(rec, "projection", project, rec->launcher->sums.count);
    weft_record_fused(rec, "subtraction", subtract);
}

static void iterate(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_vec w = k->work[W], u = k->work[U];
    weft_record_fused(
        rec, "next vector",
        KERNEL(extend_basis, k->basis, .w = w.data, .basis = k->basis.data, .u = u.data));
    weft_vec z = weft_record_precond(rec, k->m, u, k->work[Z]), kept = k->preconditioned;
    if (kept.count > 0)
        weft_record_fused(rec, "keeping", KERNEL(keep, kept, .basis = kept.data, .u = z.data));
    weft_record_product(rec, k->a, z, w);
    record_gram_schmidt(k, rec, ORTHOGONALIZE);
    record_gram_schmidt(k, rec, REORTHOGONALIZE);
}

static void finish(const void *self, const weft_recorder *rec) {
    const weft_krylov *k = self;
    weft_vec u = k->work[U];
    weft_record_update(rec, weft_scalar_update(&kernel_set, BACK_SUBSTITUTE), 0);
    weft_record_fused(rec, "clearing", weft_clear(u));
    bool is_flexible = k->preconditioned.count > 0;
    weft_record_fused(rec, "combination",
                      subtraction(k, is_flexible ? k->preconditioned : k->basis, u));
    weft_vec z = is_flexible ? u : weft_record_precond(rec, k->m, u, k->work[Z]);
    weft_record_fused(rec, "last step", weft_add_unscaled_to_x(z));
}

const weft_method_ops weft_gmres_ops = {
    .name = "gmres",
    .title = "GMRES",
    .vectors = VECTORS,
    .bases = 1,
    .is_monotone = true,
    .start = start,
    .iterate = iterate,
    .finish = finish,
    .setup = setup,
    .reset = reset,
};

const weft_method_ops weft_fgmres_ops = {
    .name = "fgmres",
    .title = "FGMRES",
    .vectors = VECTORS,
    .bases = 2,
    .is_monotone = true,
    .start = start,
    .iterate = iterate,
    .finish = finish,
    .setup = setup,
    .reset = reset,
};

#endif
