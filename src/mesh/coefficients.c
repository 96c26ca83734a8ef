/* ICON's coefficients for the diffusion, from lengths, areas and places. Each point's depend on its
 * own neighbours alone. A slot whose neighbour is missing stays 0. */
#include "mesh/coefficients.h"

#include "core/memory.h"
#include "core/sized.h"
#include "mesh/geometry.h"

#define BIT(name) (UINT64_C(1) << WEFT_##name)
#define PLACES                                                                                     \
    (BIT(VERTEX_COORDINATES) | BIT(EDGE_COORDINATES) | BIT(E2C2V) | BIT(EDGE_SYSTEM_ORIENTATION))
#define GRADIENT (PLACES | BIT(CELL_COORDINATES) | BIT(C2E) | BIT(E2C) | BIT(GEOFAC_DIV))

typedef void point_fn(const weft_grid *grid, weft_table_name name, int32_t point);

static weft_vec3 place_of(const weft_grid *grid, weft_points set, int32_t point) {
    return weft_frame_of(grid, set, point).place;
}

static void adjoin_cells(const weft_grid *grid, weft_table_name name, int32_t c) {
    for (int slot = 0; slot < 3; slot++) {
        int32_t e = weft_neighbours(grid, WEFT_C2E, c)[slot];
        const int32_t *cells = weft_neighbours(grid, WEFT_E2C, weft_max(e, 0));
        weft_neighbours(grid, name, c)[slot] = e < 0 ? e : cells[cells[0] == c];
    }
}

static void invert_dual_length(const weft_grid *grid, weft_table_name name, int32_t e) {
    *weft_reals(grid, name, e) = 1 / *weft_reals(grid, WEFT_DUAL_EDGE_LENGTH, e);
}

static void multiply_lengths(const weft_grid *grid, weft_table_name name, int32_t e) {
    *weft_reals(grid, name, e) =
        *weft_reals(grid, WEFT_EDGE_LENGTH, e) * *weft_reals(grid, WEFT_DUAL_EDGE_LENGTH, e);
}

static void project_tangent(const weft_grid *grid, weft_table_name name, int32_t e) {
    const int32_t *diamond = weft_neighbours(grid, WEFT_E2C2V, e);
    weft_vec3 tangent = weft_edge_tangent(grid, e);
    for (int slot = 0; slot < 4; slot++) {
        if (diamond[slot] < 0)
            continue;
        weft_frame f = weft_frame_of(grid, WEFT_VERTICES, diamond[slot]);
        weft_vec3 seen = weft_direction_in(&f, tangent);
        weft_reals(grid, name, e)[slot] = name == WEFT_DUAL_NORMAL_VERT_V1 ? seen.x : seen.y;
    }
}

static void weigh_divergence(const weft_grid *grid, weft_table_name name, int32_t c) {
    const int32_t *edges = weft_neighbours(grid, WEFT_C2E, c);
    for (int slot = 0; slot < 3; slot++)
        if (edges[slot] >= 0)
            weft_reals(grid, name, c)[slot] =
                weft_reals(grid, WEFT_ORIENTATION_OF_NORMAL, c)[slot] *
                *weft_reals(grid, WEFT_EDGE_LENGTH, edges[slot]) /
                *weft_reals(grid, WEFT_CELL_AREA, c);
}

static void weigh_laplacian(const weft_grid *grid, weft_table_name name, int32_t c) {
    const int32_t *edges = weft_neighbours(grid, WEFT_C2E, c);
    double *weights = weft_reals(grid, name, c);
    for (int slot = 0; slot < 3; slot++) {
        if (edges[slot] < 0)
            continue;
        weights[1 + slot] = fabs(weft_reals(grid, WEFT_GEOFAC_DIV, c)[slot]) *
                            *weft_reals(grid, WEFT_INV_DUAL_EDGE_LENGTH, edges[slot]);
        weights[0] -= weights[1 + slot];
    }
}

/* Green and Gauss's gradient, with each edge's value interpolated between its two cells. */
static void weigh_gradient(const weft_grid *grid, weft_table_name name, int32_t c) {
    weft_frame f = weft_frame_of(grid, WEFT_CELLS, c);
    double *weights = weft_reals(grid, name, c);
    for (int slot = 0; slot < 3; slot++) {
        int32_t e = weft_neighbours(grid, WEFT_C2E, c)[slot];
        const int32_t *cells = weft_neighbours(grid, WEFT_E2C, weft_max(e, 0));
        if (e < 0 || cells[0] < 0 || cells[1] < 0)
            continue;
        weft_vec3 middle = place_of(grid, WEFT_EDGES, e),
                  other = place_of(grid, WEFT_CELLS, cells[cells[0] == c]);
        double near = weft_distance(&grid->surface, middle, f.place),
               far = weft_distance(&grid->surface, middle, other);
        weft_vec3 normal = weft_direction_in(
            &f, weft_edge_normal(&grid->surface, middle, weft_edge_tangent(grid, e)));
        double flux = weft_reals(grid, WEFT_GEOFAC_DIV, c)[slot] *
                      (name == WEFT_GEOFAC_GRG_X ? normal.x : normal.y);
        weights[0] += flux * far / (near + far);
        weights[1 + slot] = flux * near / (near + far);
    }
}

/* The centre's barycentric weights among the edges, in longitudes and latitudes about itself. */
static void weigh_edges(const weft_grid *grid, weft_table_name name, int32_t c) {
    const int32_t *edges = weft_neighbours(grid, WEFT_C2E, c);
    weft_frame f = weft_frame_of(grid, WEFT_CELLS, c);
    double x[3], y[3], areas[3];
    if (edges[0] < 0 || edges[1] < 0 || edges[2] < 0)
        return;
    for (int slot = 0; slot < 3; slot++) {
        weft_vec3 middle = place_of(grid, WEFT_EDGES, edges[slot]);
        x[slot] = atan2(weft_inner(middle, f.axes[0]), weft_inner(middle, f.place));
        y[slot] = asin(weft_inner(middle, f.axes[1]));
    }
    for (int slot = 0; slot < 3; slot++)
        areas[slot] =
            grid->surface.geometry == WEFT_TORUS
                ? 1
                : x[(slot + 1) % 3] * y[(slot + 2) % 3] - x[(slot + 2) % 3] * y[(slot + 1) % 3];
    for (int slot = 0; slot < 3; slot++)
        weft_reals(grid, name, c)[slot] = areas[slot] / (areas[0] + areas[1] + areas[2]);
}

/* A table's sources come before it. */
static const struct {
    point_fn *derive;
    uint64_t sources;
} recipes[WEFT_TABLE_NAMES] = {
    [WEFT_C2E2C] = {adjoin_cells, BIT(C2E) | BIT(E2C)},
    [WEFT_INV_DUAL_EDGE_LENGTH] = {invert_dual_length, BIT(DUAL_EDGE_LENGTH)},
    [WEFT_AREA_EDGE] = {multiply_lengths, BIT(EDGE_LENGTH) | BIT(DUAL_EDGE_LENGTH)},
    [WEFT_DUAL_NORMAL_VERT_V1] = {project_tangent, PLACES},
    [WEFT_DUAL_NORMAL_VERT_V2] = {project_tangent, PLACES},
    [WEFT_GEOFAC_DIV] = {weigh_divergence,
                         BIT(C2E) | BIT(ORIENTATION_OF_NORMAL) | BIT(EDGE_LENGTH) | BIT(CELL_AREA)},
    [WEFT_GEOFAC_N2S] = {weigh_laplacian, BIT(C2E) | BIT(GEOFAC_DIV) | BIT(INV_DUAL_EDGE_LENGTH)},
    [WEFT_GEOFAC_GRG_X] = {weigh_gradient, GRADIENT},
    [WEFT_GEOFAC_GRG_Y] = {weigh_gradient, GRADIENT},
    [WEFT_E_BLN_C_S] = {weigh_edges, BIT(EDGE_COORDINATES) | BIT(CELL_COORDINATES) | BIT(C2E)},
};

weft_status weft_grid_provide_table(weft_grid *grid, weft_table_name name) {
    uint64_t sources = recipes[name].sources;
    bool lacks_surface = (sources & BIT(EDGE_COORDINATES)) && !grid->surface.geometry;
    if (grid->tables[name] || !sources || lacks_surface)
        return weft_grid_require_table(grid, name);
    for (int source = 0; source < WEFT_TABLE_NAMES; source++) {
        weft_status status =
            sources >> source & 1 ? weft_grid_provide_table(grid, source) : WEFT_OK;
        if (status == WEFT_ERR_ARGUMENT)
            return WEFT_FAIL(status, "the grid has no %s, nor the %s to derive that from",
                             weft_table_kinds[name].name, weft_table_kinds[source].name);
        WEFT_TRY(status);
    }
    WEFT_TRY(weft_grid_new_table(grid, name));
    grid->derived |= UINT64_C(1) << name;
#pragma omp parallel for num_threads(grid->ctx->device.threads)
    for (int32_t point = 0; point < grid->count[weft_table_kinds[name].rows]; point++)
        recipes[name].derive(grid, name, point);
    return WEFT_OK;
}

void weft_grid_drop_derived(weft_grid *grid, weft_table_name source) {
    uint64_t changed = UINT64_C(1) << source;
    for (int name = (int)source + 1; name < WEFT_TABLE_NAMES; name++) {
        if (!(grid->derived >> name & 1) || !(recipes[name].sources & changed))
            continue;
        changed |= UINT64_C(1) << name;
        free(grid->tables[name]);
        grid->tables[name] = NULL;
    }
    grid->derived &= ~changed;
}

/* To the caller a derived table has always been there, so the grid counts as unchanged. */
weft_status weft_grid_get_table(const weft_grid *grid, weft_table_name name, weft_table *table) {
    WEFT_REQUIRE(grid);
    WEFT_TRY(weft_check_table_name(name));
    WEFT_TRY(weft_grid_provide_table((weft_grid *)grid, name));
    const weft_table_kind *kind = &weft_table_kinds[name];
    weft_table ours = {sizeof ours,   grid->tables[name],
                       NULL,          kind->names == WEFT_NO_POINTS ? WEFT_F64 : WEFT_I32,
                       kind->width,   1,
                       .from_zero = 1};
    return weft_sized_write(table, &ours, "weft_table");
}
