/* The diffusion's two kernels on the CPU, where `real` is the diagnostics' type. Vectors run along
 * the levels, so a column that is not contiguous is first copied into the thread's stage. */
#include "stencil/diffusion/formulas.h"

#include "device/cpu/cpu.h"
#include "device/cpu/simd.h"

#include <omp.h>

/* A level's result may replace its own input, but no other level's. */
#ifdef __clang__
#define ALONG_LEVELS _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define ALONG_LEVELS _Pragma("GCC ivdep")
#endif

enum {
    SLOTS = WEFT_PATCH_SLOTS,
    W_CELLS = 256 /* of a task */
};

typedef struct patch {
    const weft_diffusion_call *call;
    const weft_diffusion_tables *t;
    const weft_patch_theta *thetas;
    size_t levels;
    double *free_column;
    double *strains, *fluxes, *spare[4];
    const double *winds[4][SLOTS], *vn[SLOTS], *theta[SLOTS];
} patch;

static double *take_columns(patch *p, size_t count) {
    p->free_column += count * p->levels;
    return p->free_column - count * p->levels;
}

static const double *copy_column(const patch *p, const double *from, size_t stride, double *to) {
    for (size_t k = 0; k < p->levels; k++)
        to[k] = from[k * stride];
    return to;
}

static const double *read_column(const patch *p, const double *from, size_t stride, double *spare) {
    return stride == 1 ? from : copy_column(p, from, stride, spare);
}

static const double *stage_column(patch *p, const double *from, size_t stride) {
    return stride == 1 ? from : copy_column(p, from, stride, take_columns(p, 1));
}

/* For a column that has been made in its place, or else in a spare one. */
static void store_column(const patch *p, const double *from, double *to, size_t stride) {
    for (size_t k = 0; from != to && k < p->levels; k++)
        to[k * stride] = from[k];
}

static double *array_at(const patch *p, weft_diffusion_array which, uint32_t offset) {
    return (double *)p->call->arrays[which] + offset;
}

static bool is_in_place(const patch *p, weft_diffusion_array which) {
    return p->call->arrays[which] == p->call->arrays[which + WEFT_VN_OUT];
}

static void stage_vertex(patch *p, int slot, const weft_patch_vertex *v) {
    for (int i = 0; i < (v->second_offset == WEFT_NO_OFFSET ? 2 : 4); i++)
        p->winds[i][slot] = stage_column(p, p->t->winds[i] + v->offset, p->t->vertex_stride);
}

static const double *stage_theta(patch *p, const weft_patch_theta *theta) {
    const weft_columns *snapshot = &p->t->theta_copy;
    if (is_in_place(p, WEFT_THETA) && theta->copy != WEFT_NO_OFFSET)
        return stage_column(p, snapshot->values + theta->copy, snapshot->level_stride);
    return stage_column(p, array_at(p, WEFT_THETA, theta->offset), p->t->cell_stride);
}

/* The cells read vn after the edges have been written. */
static const double *stage_vn(patch *p, const weft_patch_edge *e) {
    const weft_columns *snapshot = &p->t->vn_copy;
    const double *column = array_at(p, WEFT_VN, e->offset);
    if (!is_in_place(p, WEFT_VN))
        return stage_column(p, column, p->t->edge_stride);
    if (e->copy != WEFT_NO_OFFSET)
        return stage_column(p, snapshot->values + e->copy, snapshot->level_stride);
    return copy_column(p, column, p->t->edge_stride, take_columns(p, 1));
}

typedef struct diamond_columns {
    const double *end0, *end1, *corner0, *corner1;
} diamond_columns;

FORMULA diamond_columns around(const patch *p, const weft_patch_edge *e, int wind) {
    const double *const *all = p->winds[wind];
    return (diamond_columns){all[e->vertices[0]], all[e->vertices[1]], all[e->vertices[2]],
                             all[e->vertices[3]]};
}

FORMULA diamond on_level(diamond_columns d, size_t k) {
    return (diamond){d.end0[k], d.end1[k], d.corner0[k], d.corner1[k]};
}

static void find_strain(const patch *p, const weft_patch_edge e, const double *vn, double *strain,
                        double *k_smag, double *z) {
    const weft_diffusion_factors f = p->call->factors;
    const diamond_columns u = around(p, &e, 0), v = around(p, &e, 1);
    const double *profile = p->t->smagorinsky;
    const size_t levels = p->levels;
    ALONG_LEVELS
    for (size_t k = 0; k < levels; k++) {
        diamond normal = project(e.normal, on_level(u, k), on_level(v, k));
        double rate = strain_rate(&e, normal, project(e.tangent, on_level(u, k), on_level(v, k)));
        z[k] = laplacian(&e, normal, vn[k]);
        strain[k] = rate;
        k_smag[k] = smagorinsky_k(&f, profile[k], rate);
    }
}

static void diffuse_vn(const patch *p, const weft_patch_edge e, const double *vn,
                       const double *k_smag, const double *z, double *out) {
    const weft_diffusion_factors f = p->call->factors;
    const diamond_columns u = around(p, &e, 2), v = around(p, &e, 3);
    const size_t levels = p->levels;
    ALONG_LEVELS
    for (size_t k = 0; k < levels; k++)
        out[k] =
            diffused_vn(&e, &f, vn[k], k_smag[k], z[k],
                        laplacian(&e, project(e.normal, on_level(u, k), on_level(v, k)), z[k]));
}

static void write_vn(const patch *p, const weft_patch_edge *e, const double *vn,
                     const double *k_smag, const double *z) {
    double *field = array_at(p, WEFT_VN_OUT, e->offset),
           *out = p->t->edge_stride == 1 ? field : p->spare[1];
    if (e->update == WEFT_EDGE_DIFFUSED)
        diffuse_vn(p, *e, vn, k_smag, z, out);
    for (size_t k = 0; e->update == WEFT_EDGE_RELAXED && k < p->levels; k++)
        out[k] = relaxed_vn(e, &p->call->factors, vn[k], z[k]);
    store_column(p, e->update == WEFT_EDGE_KEPT ? vn : out, field, p->t->edge_stride);
}

/* Turns the Smagorinsky coefficient into the flux. */
static void find_flux(const patch *p, const weft_patch_edge e, double *column) {
    const double *theta0 = p->theta[e.cells[0]], *theta1 = p->theta[e.cells[1]];
    const size_t levels = p->levels;
    for (size_t k = levels - 2; e.feels_cold_pools && k < levels; k++)
        column[k] = k_in_cold_pools(p->t, p->thetas, &e, (uint32_t)k, column[k]);
    ALONG_LEVELS
    for (size_t k = 0; k < levels; k++)
        column[k] = heat_flux(&e, column[k], theta0[k], theta1[k]);
}

static void work_on_edge(patch *p, size_t slot, const weft_patch_edge *e) {
    bool reads_vn = e->update != WEFT_EDGE_FOREIGN || p->t->has_divergence;
    const double *vn = p->vn[slot] =
        reads_vn ? stage_vn(p, e) : p->t->smagorinsky; /* or any column */
    double *k_smag = p->fluxes + slot * p->levels, *z = p->spare[0];
    if (e->has_strain)
        find_strain(p, *e, vn, p->strains + slot * p->levels, k_smag, z);
    if (e->update != WEFT_EDGE_FOREIGN)
        write_vn(p, e, vn, k_smag, z);
    if (e->has_flux)
        find_flux(p, *e, k_smag);
}

static void sum_columns(const patch *p, const double weights[3], const double *first,
                        const double *second, const double *third, double *sum) {
    const double own[] = {weights[0], weights[1], weights[2]};
    const size_t levels = p->levels;
    ALONG_LEVELS
    for (size_t k = 0; k < levels; k++)
        sum[k] = sum_of_edges(own, first[k], second[k], third[k]);
}

static void sum_around_cell(const patch *p, const weft_patch_cell *c, const double weights[3],
                            const double *columns, double *sum) {
    sum_columns(p, weights, columns + c->edges[0] * p->levels, columns + c->edges[1] * p->levels,
                columns + c->edges[2] * p->levels, sum);
}

FORMULA void write_diagnostics(const patch *p, uint32_t offset, size_t stride) {
    const real *weights = (const real *)p->t->half_weights + offset;
    real *div_ic = (real *)p->call->arrays[WEFT_DIV_IC] + offset,
         *hdef_ic = (real *)p->call->arrays[WEFT_HDEF_IC] + offset;
    const double *divergence = p->spare[0], *strain = p->spare[1];
    const size_t levels = p->levels;
    ALONG_LEVELS
    for (size_t k = 1; k < levels; k++) {
        double weight = weights[k * stride],
               deformation = on_half_level(weight, strain[k - 1], strain[k]);
        div_ic[k * stride] = (real)on_half_level(weight, divergence[k - 1], divergence[k]);
        hdef_ic[k * stride] = (real)(deformation * deformation);
    }
}

static void diagnose(const patch *p, const weft_patch_cell *c) {
    sum_columns(p, c->divergence, p->vn[c->edges[0]], p->vn[c->edges[1]], p->vn[c->edges[2]],
                p->spare[0]);
    sum_around_cell(p, c, c->bilinear, p->strains, p->spare[1]);
    if (p->t->cell_stride == 1)
        write_diagnostics(p, c->half_offset, 1);
    else
        write_diagnostics(p, c->half_offset, p->t->cell_stride);
}

static void advance_temperature(const patch *p, const weft_patch_cell *c, const double *theta,
                                const double *exner, double *theta_out, double *exner_out) {
    const weft_columns *steep = &p->t->steep_terms;
    const size_t levels = p->levels;
    double *tendency = p->spare[0], area = c->area;
    sum_around_cell(p, c, c->divergence, p->fluxes, tendency);
    for (size_t k = c->steep_level; k < levels; k++)
        tendency[k] += steep->values[c->steep + k * steep->level_stride];
    ALONG_LEVELS
    for (size_t k = 0; k < levels; k++) {
        double old_theta = theta[k], new_theta = old_theta + area * tendency[k];
        exner_out[k] = adjusted_exner(exner[k], old_theta, new_theta);
        theta_out[k] = new_theta;
    }
}

static void heat(const patch *p, const weft_patch_cell *c, const double *theta) {
    size_t stride = p->t->cell_stride;
    const double *exner = read_column(p, array_at(p, WEFT_EXNER, c->offset), stride, p->spare[1]);
    double *fields[] = {array_at(p, WEFT_THETA_OUT, c->offset),
                        array_at(p, WEFT_EXNER_OUT, c->offset)};
    double *const *out = stride == 1 ? fields : p->spare + 2;
    if (c->is_active)
        advance_temperature(p, c, theta, exner, out[0], out[1]);
    store_column(p, c->is_active ? out[0] : theta, fields[0], stride);
    store_column(p, c->is_active ? out[1] : exner, fields[1], stride);
}

static void diffuse_patch(const void *argument, int64_t number) {
    const weft_diffusion_call *call = argument;
    const weft_diffusion_tables *t = &call->tables;
    const weft_patch_start first = t->starts[number], end = t->starts[number + 1];
    patch p = {call, t, t->thetas + first.theta, t->levels,
               .free_column = t->cpu_stages + (size_t)(omp_get_thread_num() % t->threads) *
                                                  WEFT_CPU_STAGE_COLUMNS * t->levels};
    p.strains = take_columns(&p, (size_t)(end.edge - first.edge));
    p.fluxes = take_columns(&p, (size_t)(end.edge - first.edge));
    for (int i = 0; i < 4; i++)
        p.spare[i] = take_columns(&p, 1);
    for (int slot = 0; slot < end.vertex - first.vertex; slot++)
        stage_vertex(&p, slot, &t->vertices[first.vertex + slot]);
    for (int slot = 0; slot < end.theta - first.theta; slot++)
        p.theta[slot] = stage_theta(&p, &p.thetas[slot]);
    for (int slot = 0; slot < end.edge - first.edge; slot++)
        work_on_edge(&p, (size_t)slot, &t->edges[first.edge + slot]);
    for (int slot = 0; slot < end.cell - first.cell; slot++) {
        const weft_patch_cell *c = &t->cells[first.cell + slot];
        if (c->is_active && t->has_divergence)
            diagnose(&p, c);
        if (t->has_temperature)
            heat(&p, c, p.theta[slot]);
    }
}

/* The levels from `first` to `end` - 1. */
FORMULA void diffuse_w_column(const weft_diffusion_call *call, const weft_w_cell *c, size_t first,
                              size_t end, size_t stride) {
    const double *w = call->arrays[WEFT_W], *damping = call->tables.damping,
                 fourth = call->factors.fourth_w;
    double *out = (double *)call->arrays[WEFT_W_OUT] + c->offsets[0];
    size_t diffused = c->is_diffused ? (size_t)weft_min((int64_t)end, call->tables.levels) : first;
    ALONG_LEVELS
    for (size_t k = first; k < diffused; k++)
        out[k * stride] = diffused_w(c, damping[k], fourth, w + k * stride);
    for (size_t k = diffused; k < end; k++)
        out[k * stride] = w[c->offsets[0] + k * stride];
    if (!c->has_gradient)
        return;
    real *dwdx = (real *)call->arrays[WEFT_DWDX] + c->offsets[0],
         *dwdy = (real *)call->arrays[WEFT_DWDY] + c->offsets[0];
    size_t inner_end = (size_t)weft_min((int64_t)end, call->tables.levels);
    ALONG_LEVELS
    for (size_t k = first + (first == 0); k < inner_end; k++) {
        dwdx[k * stride] = (real)sum_of_cells(c->gradient[0], w + k * stride, c->offsets, 4);
        dwdy[k * stride] = (real)sum_of_cells(c->gradient[1], w + k * stride, c->offsets, 4);
    }
}

static void diffuse_w_cells(const void *argument, int64_t task) {
    const weft_diffusion_call *call = argument;
    const weft_diffusion_tables *t = &call->tables;
    const weft_w_cell *first = t->w_cells + task * W_CELLS,
                      *end = t->w_cells + weft_min(t->w_cell_count, (task + 1) * W_CELLS);
    for (const weft_w_cell *c = first; t->cell_stride == 1 && c < end; c++) {
        const weft_w_cell own = *c;
        diffuse_w_column(call, &own, 0, t->levels + 1, 1);
    }
    for (size_t k = 0; t->cell_stride > 1 && k <= t->levels; k++)
        for (const weft_w_cell *c = first; c < end; c++)
            diffuse_w_column(call, c, k, k + 1, t->cell_stride);
}

weft_diffusion_fn WEFT_VARIANT(weft_diffuse_patches), WEFT_VARIANT(weft_diffuse_w);

weft_status WEFT_VARIANT(weft_diffuse_patches)(const weft_stream *stream,
                                               const weft_diffusion_call *call) {
    weft_cpu_run_long(stream, call->tables.patches, diffuse_patch, call);
    return WEFT_OK;
}

weft_status WEFT_VARIANT(weft_diffuse_w)(const weft_stream *stream,
                                         const weft_diffusion_call *call) {
    weft_cpu_run_long(stream, weft_ceil_div(call->tables.w_cell_count, W_CELLS), diffuse_w_cells,
                      call);
    return WEFT_OK;
}
