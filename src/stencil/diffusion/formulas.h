/* The diffusion's arithmetic for one point and level, on both devices. */
#ifndef WEFT_STENCIL_DIFFUSION_FORMULAS_H
#define WEFT_STENCIL_DIFFUSION_FORMULAS_H

#include "stencil/diffusion/kernels.h"

#include <math.h>

#define FORMULA WEFT_ANYWHERE __attribute__((always_inline))
#define RD_OVER_CVD (287.04 / 717.6)

/* A value at an edge's two ends, and then at its two far corners. */
typedef struct diamond {
    double end0, end1, corner0, corner1;
} diamond;

FORMULA diamond project(const double axes[4][2], diamond u, diamond v) {
    diamond p = {u.end0 * axes[0][0] + v.end0 * axes[0][1],
                 u.end1 * axes[1][0] + v.end1 * axes[1][1],
                 u.corner0 * axes[2][0] + v.corner0 * axes[2][1],
                 u.corner1 * axes[3][0] + v.corner1 * axes[3][1]};
    return p;
}

FORMULA double laplacian(const weft_patch_edge *e, diamond p, double middle) {
    return 4 * ((p.corner0 + p.corner1 - 2 * middle) * (e->across * e->across) +
                (p.end0 + p.end1 - 2 * middle) * (e->along * e->along));
}

/* From the normal and the tangential winds. */
FORMULA double strain_rate(const weft_patch_edge *e, diamond p, diamond q) {
    double tension = e->across * (p.corner1 - p.corner0) - e->along * (q.end1 - q.end0);
    double shear = e->along * (p.end1 - p.end0) + e->across * (q.corner1 - q.corner0);
    return sqrt(tension * tension + shear * shear);
}

/* Unlike fmax, it keeps a NaN in its first argument, and can be vectorised. */
FORMULA double at_least(double value, double least) {
    return value < least ? least : value;
}

FORMULA double smagorinsky_k(const weft_diffusion_factors *f, double profile, double strain) {
    double k = at_least(f->dtime * profile * strain - f->k_offset, 0);
    return k > f->k_limit ? f->k_limit : k;
}

/* z is vn's Laplacian, and y is that of z. */
FORMULA double diffused_vn(const weft_patch_edge *e, const weft_diffusion_factors *f, double vn,
                           double k, double z, double y) {
    return vn + e->area * (at_least(k, e->least_k) * z - f->fourth * e->area * y);
}

FORMULA double relaxed_vn(const weft_patch_edge *e, const weft_diffusion_factors *f, double vn,
                          double z) {
    return vn + e->area * f->boundary * z;
}

/* On one of the lowest two levels. */
FORMULA double k_in_cold_pools(const weft_diffusion_tables *t, const weft_patch_theta *thetas,
                               const weft_patch_edge *e, uint32_t level, double k) {
    const double *pools = t->cold_pools + (level + 2 - t->levels);
    return at_least(at_least(k, pools[2 * (int64_t)thetas[e->cells[0]].point]),
                    pools[2 * (int64_t)thetas[e->cells[1]].point]);
}

FORMULA double heat_flux(const weft_patch_edge *e, double k, double theta0, double theta1) {
    return k * e->inverse_dual * (theta1 - theta0);
}

FORMULA double sum_of_edges(const double weights[3], double first, double second, double third) {
    return weights[0] * first + weights[1] * second + weights[2] * third;
}

FORMULA double on_half_level(double weight, double above, double below) {
    return weight * below + (1 - weight) * above;
}

FORMULA double adjusted_exner(double exner, double old_theta, double new_theta) {
    return exner * (1 + RD_OVER_CVD * (new_theta / old_theta - 1));
}

/* `w` points to a level of the field. */
FORMULA double sum_of_cells(const double *weights, const double *w, const uint32_t *offsets,
                            int count) {
    double sum = weights[0] * w[offsets[0]];
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (int slot = 1; slot < count; slot++)
        sum += weights[slot] * w[offsets[slot]];
    return sum;
}

FORMULA double diffused_w(const weft_w_cell *c, double damping, double fourth, const double *w) {
    return w[c->offsets[0]] + (damping * sum_of_cells(c->second, w, c->offsets, 4) -
                               fourth * sum_of_cells(c->fourth, w, c->offsets, WEFT_W_READS));
}

#endif
