/* Cold pools, the truly horizontal diffusion at steep points, and snapshots, on both devices. */
#define WEFT_LOOP_SET diffusion_prologue
#include "stencil/diffusion/prologue.h"

#include "device/parallel.h"

#include <float.h>

#define COLD_POOL (-5.0) /* in kelvin, below the neighbours */

typedef struct reading_theta {
    weft_prologue_tables tables;
    const double *theta;
    uint32_t levels, stride;
    double *cold_pools;
    weft_columns steep_terms;
} reading_theta;

/* The result jumps where `reference` changes its sign, so the order of rounding is ICON's. */
WEFT_LOOP(find_cold_pool, reading_theta) {
    const weft_pool_cell *c = &a->tables.pools[i / 2];
    const double *theta = a->theta + (a->levels - 2 + i % 2) * a->stride;
    double reference = c->reference[i % 2];
    double anomaly = theta[c->offsets[0]] -
                     (theta[c->offsets[1]] + theta[c->offsets[2]] + theta[c->offsets[3]]) / 3 -
                     reference;
    bool is_pool = anomaly < 1.5 * COLD_POOL || (anomaly < COLD_POOL && reference < 0);
    a->cold_pools[2 * (int64_t)c->point + i % 2] =
        is_pool ? 5e-4 * (COLD_POOL - anomaly) : DBL_EPSILON;
}

WEFT_LOOP(find_steep_term, reading_theta) {
    const weft_steep_point p = a->tables.steep_points[i];
    const weft_steep_cell c = a->tables.steep_cells[p.column];
    double sum = c.laplacian[0] * a->theta[c.offsets[0] + p.level * a->stride];
    for (int slot = 0; slot < 3; slot++) {
        const double *upper = a->theta + (c.offsets[1 + slot] + p.levels[slot] * a->stride);
        double lower = upper[p.levels[slot] + 1U < a->levels ? a->stride : 0];
        sum += c.laplacian[1 + slot] * (p.weights[slot] * *upper + (1 - p.weights[slot]) * lower);
    }
    a->steep_terms
        .values[p.column * a->steep_terms.point_stride + p.level * a->steep_terms.level_stride] =
        p.coefficient * sum;
}

typedef struct snapshot {
    const double *field;
    const uint32_t *offsets;
    uint32_t levels, stride;
    weft_columns copy;
} snapshot;

WEFT_LOOP(take_snapshot, snapshot) {
    uint32_t item = (uint32_t)i, inner = a->stride == 1 ? a->levels : a->copy.count;
    uint32_t column = a->stride == 1 ? item / inner : item % inner,
             level = a->stride == 1 ? item % inner : item / inner;
    a->copy.values[i] = a->field[a->offsets[column] + level * a->stride];
}

typedef struct copying {
    const double *from;
    double *to;
} copying;

WEFT_LOOP(copy_element, copying) {
    a->to[i] = a->from[i];
}

#ifndef __CUDACC__

static weft_status copy_columns(const weft_stream *stream, const weft_diffusion_call *call,
                                weft_diffusion_array which, snapshot s) {
    s.field = call->arrays[which];
    s.levels = call->tables.levels;
    if (s.field != call->arrays[which + WEFT_VN_OUT])
        return WEFT_OK;
    return weft_for_each(stream, &take_snapshot, weft_items((int64_t)s.copy.count * s.levels), &s);
}

weft_status weft_run_prologue(const weft_stream *stream, const weft_prologue_tables *tables,
                              const weft_diffusion_call *call) {
    const weft_diffusion_tables *t = &call->tables;
    reading_theta r = {*tables,       call->arrays[WEFT_THETA],
                       t->levels,     t->cell_stride,
                       t->cold_pools, t->steep_terms};
    WEFT_TRY(weft_for_each(stream, &find_cold_pool, weft_items(2 * tables->pool_count), &r));
    WEFT_TRY(weft_for_each(stream, &find_steep_term, weft_items(tables->steep_count), &r));
    WEFT_TRY(copy_columns(
        stream, call, WEFT_VN,
        (snapshot){.offsets = tables->copied_edges, .stride = t->edge_stride, .copy = t->vn_copy}));
    return copy_columns(stream, call, WEFT_THETA,
                        (snapshot){.offsets = tables->copied_cells,
                                   .stride = t->cell_stride,
                                   .copy = t->theta_copy});
}

weft_status weft_copy_field(const weft_stream *stream, const double *from, double *to,
                            int64_t bytes) {
    return weft_for_each(stream, &copy_element, weft_items(bytes / (int64_t)sizeof *to),
                         &(copying){from, to});
}

#endif
