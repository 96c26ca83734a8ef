/* Following the diffusion's reads outwards from the owned points. Everything that a kernel will use
 * is checked here, so the later steps can take it for granted. */
#include "stencil/diffusion/steps.h"

#include "core/memory.h"
#include "mesh/coefficients.h"

typedef weft_diffusion_draft draft;

static const weft_table_name of_strain[] = {
    WEFT_PRIMAL_NORMAL_VERT_V1,  WEFT_PRIMAL_NORMAL_VERT_V2,   WEFT_INV_VERT_VERT_LENGTH,
    WEFT_INV_PRIMAL_EDGE_LENGTH, WEFT_EDGE_SYSTEM_ORIENTATION, WEFT_DUAL_NORMAL_VERT_V1,
    WEFT_DUAL_NORMAL_VERT_V2};

enum {
    LAPLACIAN_TABLES = 4, /* the first of those */
    STRAIN_TABLES = sizeof of_strain / sizeof *of_strain
};

static weft_status refuse_halo(const draft *d, weft_points set, int32_t point) {
    return WEFT_FAIL(
        WEFT_ERR_ARGUMENT,
        "the halo is too thin for the diffusion, which reads the neighbours of %s %" PRId64 "; %s",
        weft_point_names[set], weft_point_label(d->grid, set, point),
        d->grid->rings ? "load the grid with a `halo` of 3"
                       : "it needs all edges of the vertices within two rings of the owned ones");
}

static weft_status refuse_boundary(const draft *d, weft_points set, int32_t point) {
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "the diffusion reaches %s %" PRId64 ", which is too near a boundary: check "
                     "refin_e_ctrl, refin_c_ctrl and the tables of neighbours%s",
                     weft_point_names[set], weft_point_label(d->grid, set, point),
                     d->grid->ctx->ranks > 1 && !d->grid->rings ? ", or widen the halo" : "");
}

static weft_status require_neighbours(const draft *d, weft_table_name name, int32_t point) {
    const weft_table_kind *kind = &weft_table_kinds[name];
    WEFT_TRY(weft_grid_provide_table(d->grid, name));
    for (int slot = 0; slot < kind->width; slot++) {
        int32_t neighbour = weft_neighbours(d->grid, name, point)[slot];
        if (neighbour < 0)
            return (neighbour == WEFT_MISSING ? refuse_boundary : refuse_halo)(d, kind->rows,
                                                                               point);
    }
    return WEFT_OK;
}

static weft_status require_finite(const draft *d, weft_table_name name, int32_t point) {
    const weft_table_kind *kind = &weft_table_kinds[name];
    WEFT_TRY(weft_grid_provide_table(d->grid, name));
    for (int slot = 0; slot < kind->width; slot++) {
        double value = weft_reals(d->grid, name, point)[slot];
        bool is_used =
            kind->rows != WEFT_VERTICES || weft_neighbours(d->grid, WEFT_V2E, point)[slot] >= 0;
        if (is_used && !isfinite(value))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is %g for %s %" PRId64 "%s", kind->name, value,
                             weft_point_names[kind->rows],
                             weft_point_label(d->grid, kind->rows, point),
                             d->grid->derived >> name & 1
                                 ? "; it is derived from the lengths, areas and places there"
                                 : "");
    }
    return WEFT_OK;
}

/* The edge's Laplacian, or with all `tables` its strain too. */
static weft_status trace_diamond(const draft *d, int32_t e, int tables) {
    if (d->edge_rows[e] < WEFT_STRAIN_ROW)
        return refuse_boundary(d, WEFT_EDGES, e);
    WEFT_TRY(require_neighbours(d, WEFT_E2C2V, e));
    for (int i = 0; i < tables; i++)
        WEFT_TRY(require_finite(d, of_strain[i], e));
    for (int slot = 0; slot < 4; slot++)
        d->is_needed[WEFT_FIRST_WIND][weft_neighbours(d->grid, WEFT_E2C2V, e)[slot]] = 1;
    d->is_read[WEFT_VN][e] = 1;
    return WEFT_OK;
}

static weft_status trace_owned_edge(const draft *d, int32_t e) {
    weft_edge_update update = weft_update_of(d, e);
    if (d->carriers[e] < 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "c2e gives edge %" PRId64 " to no cell of its rank",
                         weft_point_label(d->grid, WEFT_EDGES, e));
    if (update == WEFT_EDGE_KEPT)
        return WEFT_OK;
    WEFT_TRY(trace_diamond(d, e, STRAIN_TABLES));
    for (int slot = 0; update == WEFT_EDGE_DIFFUSED && slot < 4; slot++)
        d->is_needed[WEFT_SECOND_WIND][weft_neighbours(d->grid, WEFT_E2C2V, e)[slot]] = 1;
    if (d->grid->tables[WEFT_NUDGECOEFF_E] && d->plan->namelist.limited_area)
        WEFT_TRY(require_finite(d, WEFT_NUDGECOEFF_E, e));
    return require_finite(d, WEFT_AREA_EDGE, e);
}

/* The cell and its neighbours. */
static weft_status trace_star(const draft *d, weft_diffusion_array field, int32_t c) {
    WEFT_TRY(require_neighbours(d, WEFT_C2E2C, c));
    d->is_read[field][c] = 1;
    for (int slot = 0; slot < 3; slot++)
        d->is_read[field][weft_neighbours(d->grid, WEFT_C2E2C, c)[slot]] = 1;
    return WEFT_OK;
}

/* With the normal the other way round, heat would flow towards the warmer cell. */
static weft_status trace_flux(const draft *d, int32_t c, int slot) {
    int32_t e = weft_neighbours(d->grid, WEFT_C2E, c)[slot];
    WEFT_TRY(require_neighbours(d, WEFT_E2C, e));
    WEFT_TRY(require_finite(d, WEFT_INV_DUAL_EDGE_LENGTH, e));
    const int32_t *cells = weft_neighbours(d->grid, WEFT_E2C, e);
    if (cells[weft_reals(d->grid, WEFT_GEOFAC_DIV, c)[slot] < 0] != c)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the normal of edge %" PRId64
                         " must point from its first cell to its second, "
                         "but e2c and the sign of geofac_div or orientation_of_normal disagree",
                         weft_point_label(d->grid, WEFT_EDGES, e));
    for (int side = 0; side < 2; side++) {
        d->is_read[WEFT_THETA][cells[side]] = 1;
        if (d->edge_rows[e] >= WEFT_COLD_POOL_ROW && !d->may_be_pool[cells[side]]++)
            WEFT_TRY(trace_star(d, WEFT_THETA, cells[side]));
    }
    return WEFT_OK;
}

static weft_status trace_edges_of_cell(const draft *d, int32_t c) {
    const weft_diffusion_tables *t = &d->plan->tables;
    WEFT_TRY(require_neighbours(d, WEFT_C2E, c));
    WEFT_TRY(require_finite(d, WEFT_CELL_AREA, c));
    WEFT_TRY(require_finite(d, WEFT_GEOFAC_DIV, c));
    for (int slot = 0; slot < 3; slot++) {
        WEFT_TRY(trace_diamond(d, weft_neighbours(d->grid, WEFT_C2E, c)[slot], STRAIN_TABLES));
        if (t->has_temperature)
            WEFT_TRY(trace_flux(d, c, slot));
    }
    if (d->plan->namelist.l_zdiffu_t) {
        WEFT_TRY(trace_star(d, WEFT_THETA, c));
        WEFT_TRY(require_finite(d, WEFT_GEOFAC_N2S, c));
    }
    return t->has_divergence ? require_finite(d, WEFT_E_BLN_C_S, c) : WEFT_OK;
}

static weft_status trace_w(const draft *d, int32_t c) {
    WEFT_TRY(trace_star(d, WEFT_W, c));
    for (int axis = 0; d->plan->has_gradient && axis < 2; axis++)
        WEFT_TRY(require_finite(d, WEFT_GEOFAC_GRG_X + axis, c));
    if (d->cell_rows[c] < WEFT_DIFFUSED_W_ROW)
        return WEFT_OK;
    WEFT_TRY(require_finite(d, WEFT_CELL_AREA, c));
    WEFT_TRY(require_finite(d, WEFT_GEOFAC_N2S, c));
    for (int slot = 0; slot < 3; slot++) {
        int32_t neighbour = weft_neighbours(d->grid, WEFT_C2E2C, c)[slot];
        WEFT_TRY(trace_star(d, WEFT_W, neighbour));
        WEFT_TRY(require_finite(d, WEFT_GEOFAC_N2S, neighbour));
    }
    return WEFT_OK;
}

static weft_status trace_wind(const draft *d, int wind, int32_t v) {
    const int32_t *edges = weft_neighbours(d->grid, WEFT_V2E, v);
    for (int slot = 0; slot < 6; slot++) {
        if (edges[slot] == WEFT_BEYOND_HALO)
            return refuse_halo(d, WEFT_VERTICES, v);
        if (edges[slot] >= 0 && wind == WEFT_SECOND_WIND)
            WEFT_TRY(trace_diamond(d, edges[slot], LAPLACIAN_TABLES));
        if (edges[slot] >= 0)
            d->is_read[WEFT_VN][edges[slot]] = 1;
    }
    if (d->stencils[wind]->states[v] != WEFT_ROW_DEFINED)
        return (d->stencils[wind]->states[v] == WEFT_ROW_UNDEFINED ? refuse_boundary : refuse_halo)(
            d, WEFT_VERTICES, v);
    WEFT_TRY(require_finite(d, WEFT_RBF_COEFF_1, v));
    return require_finite(d, WEFT_RBF_COEFF_2, v);
}

/* An edge goes with its highest cell, which is numbered with the same row of vertices, so a patch
 * writes long runs of edges. An edge may have only cells of the halo. */
static void choose_carriers(const draft *d) {
    const weft_grid *grid = d->grid;
    for (int32_t e = 0; e < grid->count[WEFT_EDGES]; e++)
        d->carriers[e] = WEFT_MISSING;
    for (int owned = 1; owned >= 0; owned--) {
        for (int32_t c = grid->count[WEFT_CELLS] - 1; c >= 0; c--) {
            for (int slot = 0; grid->is_owned[WEFT_CELLS][c] == owned && slot < 3; slot++) {
                int32_t e = weft_neighbours(grid, WEFT_C2E, c)[slot];
                if (e >= 0 && grid->is_owned[WEFT_EDGES][e] && d->carriers[e] < 0)
                    d->carriers[e] = c;
            }
        }
    }
}

static weft_status allocate_marks(draft *d) {
    const int32_t *count = d->grid->count;
    WEFT_TRY(WEFT_NEW(d->carriers, count[WEFT_EDGES]));
    WEFT_TRY(WEFT_NEW_ZEROED(d->may_be_pool, count[WEFT_CELLS]));
    for (int wind = 0; wind < WEFT_WINDS; wind++)
        WEFT_TRY(WEFT_NEW_ZEROED(d->is_needed[wind], count[WEFT_VERTICES]));
    for (int field = 0; field < WEFT_EXNER; field++)
        WEFT_TRY(
            WEFT_NEW_ZEROED(d->is_read[field], count[field == WEFT_VN ? WEFT_EDGES : WEFT_CELLS]));
    return WEFT_OK;
}

weft_status weft_trace_reach(draft *d) {
    const weft_grid *grid = d->grid;
    WEFT_TRY(weft_grid_require_table(grid, WEFT_C2E));
    WEFT_TRY(allocate_marks(d));
    choose_carriers(d);
    for (int32_t e = 0; e < grid->count[WEFT_EDGES]; e++)
        if (grid->is_owned[WEFT_EDGES][e])
            WEFT_TRY(trace_owned_edge(d, e));
    for (int32_t c = 0; c < grid->count[WEFT_CELLS]; c++) {
        if (weft_reads_edges(d, c))
            WEFT_TRY(trace_edges_of_cell(d, c));
        if (weft_is_active_cell(d, c) && d->plan->namelist.lhdiff_w)
            WEFT_TRY(trace_w(d, c));
    }
    for (int wind = WEFT_SECOND_WIND; wind >= WEFT_FIRST_WIND; wind--)
        for (int32_t v = 0; v < grid->count[WEFT_VERTICES]; v++)
            if (d->is_needed[wind][v])
                WEFT_TRY(trace_wind(d, wind, v));
    return WEFT_OK;
}
