/* A level's smoother: a Chebyshev polynomial in D^-1 A, applied as weighted Jacobi sweeps. The
 * power method estimates the largest eigenvalue, and Gershgorin's bound caps it. */
#define WEFT_LOOP_SET amg_smoother
#include "device/parallel.h"

#include "core/random.h"

/* Vectors are weighed by the root of the diagonal, which makes D^-1 A symmetric. */
typedef struct iterates {
    void *last, *before;
    weft_type type;
    const double *diagonal;
    double scale;
    int64_t first;
} iterates;

WEFT_LOOP(randomize, iterates) {
    double diagonal = fabs(a->scale * a->diagonal[i]), random = weft_uniform(a->first + i) - 0.5;
    weft_set_real(a->last, a->type, i, diagonal > 0 ? random / sqrt(diagonal) : 0);
}

WEFT_REDUCTION(measure_growth, iterates) {
    for (int k = 0; k < 2; k++) {
        double element = weft_real_at(k ? a->before : a->last, a->type, i);
        double square = fabs(a->scale * a->diagonal[i]) * element * element;
        tally->real_sum[k] += square;
        weft_tally_real_max(tally, k, square);
    }
}

#ifndef __CUDACC__
#include "solve/amg/cycle.h"
#include "solve/amg/steps.h"

/* The spectrum is moved down by this, which speeds up the power method. */
#define SHIFT 0.6
/* The power method comes from below. */
#define SAFETY 1.1
/* Without a bound, a cautious smoother takes this in place of it. */
#define CAUTIOUS_SAFETY 1.6
/* A Chebyshev polynomial grows on complex eigenvalues, so an unsymmetric level takes plain Jacobi
 * sweeps, with this weight over the bound. */
#define UNSYMMETRIC_WEIGHT 1.3
/* Estimates are rounded up to a multiple of this, so that the ranks' order of summing is lost. */
#define RESOLUTION 0x1p-6

enum {
    POWER_STEPS = 8,
    STAR_ENTRIES =
        7 /* in a row of a 5- or 7-point stencil, which attains Gershgorin's bound of 2 */
};

/* The growth of the largest element shows a local mode, such as that of one bad cell, long before
 * the growth of the norm does. */
static weft_status run_power_method(weft_amg_setup *s, weft_workspace *work,
                                    const weft_amg_level *level, const weft_amg_matrix *m,
                                    double *typical, double *local) {
    const weft_amg_hierarchy *h = s->hierarchy;
    weft_range unknowns = weft_items(level->nodes * level->size);
    iterates v = {.type = h->type, m->diagonal, h->scale, level->halo.first * level->size};
    weft_tally tally;
    WEFT_TRY(weft_amg_take_vector(work, h, level, &v.last));
    WEFT_TRY(weft_amg_take_vector(work, h, level, &v.before));
    WEFT_TRY(weft_for_each(s->stream, &randomize, unknowns, &v));
    for (int step = 0; step < POWER_STEPS; step++) {
        void *x = v.last;
        v.last = v.before;
        v.before = x;
        WEFT_TRY(weft_amg_fill(&s->ranks, &level->halo, x,
                               (size_t)level->size * weft_type_bytes(h->type)));
        WEFT_TRY(weft_amg_run_sweep(
            s->stream, h, level,
            (weft_amg_sweep){.alpha = -SHIFT, .gamma = 1, .x = x, .y = x, .out.data = v.last}));
    }
    WEFT_TRY(weft_tally_each(s->stream, &measure_growth, unknowns, &v, &tally));
    WEFT_TRY(weft_amg_merge(&s->ranks, &tally));
    *typical = SHIFT + sqrt(tally.real_sum[0] / tally.real_sum[1]);
    *local = SHIFT + sqrt(tally.real_max[0] / tally.real_max[1]);
    return WEFT_OK;
}

static double settle(double estimate, double bound) {
    return fmin(ceil(fmax(1, estimate) / RESOLUTION) * RESOLUTION, bound);
}

/* The weights are the inverse roots of the polynomial for the eigenvalues up to `upper`. */
static void set_weights(weft_amg_operator *op, double upper) {
    const double spans[WEFT_AMG_MAX_DEGREE] = {4, 8};
    double lower = upper / spans[op->degree - 1];
    for (int k = 0; k < op->degree; k++)
        op->weights[k] =
            (float)(2 / (upper + lower + (upper - lower) * cos(M_PI * (k + 0.5) / op->degree)));
}

weft_status weft_amg_choose_smoother(weft_amg_setup *s, weft_amg_level *level,
                                     const weft_amg_matrix *m) {
    const weft_amg_hierarchy *h = s->hierarchy;
    weft_workspace work = {.stream = s->stream};
    weft_amg_operator *op = &level->op;
    double bound = m->gershgorin, typical = bound, local = bound;
    bool is_star = level->total_entries <= STAR_ENTRIES * level->total_nodes && bound < 2.001;
    weft_status status = is_star ? WEFT_OK : run_power_method(s, &work, level, m, &typical, &local);
    weft_workspace_close(&work);
    double upper = fmax(SAFETY * typical, local);
    if (h->is_cautious)
        upper = isfinite(bound) ? bound : CAUTIOUS_SAFETY * upper;
    op->largest_eigenvalue = settle(typical, bound);
    op->degree = level == h->levels ? 1 : WEFT_AMG_MAX_DEGREE;
    set_weights(op, settle(upper, bound));
    for (int k = 0; !s->is_symmetric && k < op->degree; k++)
        op->weights[k] =
            (float)(UNSYMMETRIC_WEIGHT / (isfinite(bound) ? bound : settle(upper, bound)));
    return status;
}

#endif
