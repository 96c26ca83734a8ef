/* A grid's storage, its kinds of table, and the queries that all grids answer. */
#include "mesh/grid.h"

#include "core/memory.h"
#include "core/sized.h"

const weft_table_kind weft_table_kinds[] = {
    [WEFT_E2C2V] = {"e2c2v", WEFT_EDGES, 4, WEFT_VERTICES},
    [WEFT_V2E] = {"v2e", WEFT_VERTICES, 6, WEFT_EDGES},
    [WEFT_E2C] = {"e2c", WEFT_EDGES, 2, WEFT_CELLS},
    [WEFT_C2E] = {"c2e (edge_of_cell)", WEFT_CELLS, 3, WEFT_EDGES},
    [WEFT_C2V] = {"c2v", WEFT_CELLS, 3, WEFT_VERTICES},
    [WEFT_PRIMAL_NORMAL_VERT_V1] = {"primal_normal_vert_v1", WEFT_EDGES, 4, WEFT_NO_POINTS},
    [WEFT_PRIMAL_NORMAL_VERT_V2] = {"primal_normal_vert_v2", WEFT_EDGES, 4, WEFT_NO_POINTS},
    [WEFT_INV_VERT_VERT_LENGTH] = {"inv_vert_vert_length", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_INV_PRIMAL_EDGE_LENGTH] = {"inv_primal_edge_length", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_RBF_COEFF_1] = {"rbf_coeff_1", WEFT_VERTICES, 6, WEFT_NO_POINTS},
    [WEFT_RBF_COEFF_2] = {"rbf_coeff_2", WEFT_VERTICES, 6, WEFT_NO_POINTS},
    [WEFT_EDGE_LENGTH] = {"edge_length", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_DUAL_EDGE_LENGTH] = {"dual_edge_length", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_CELL_AREA] = {"cell_area", WEFT_CELLS, 1, WEFT_NO_POINTS},
    [WEFT_DUAL_AREA] = {"dual_area", WEFT_VERTICES, 1, WEFT_NO_POINTS},
    [WEFT_ORIENTATION_OF_NORMAL] = {"orientation_of_normal", WEFT_CELLS, 3, WEFT_NO_POINTS},
    [WEFT_EDGE_ORIENTATION] = {"edge_orientation", WEFT_VERTICES, 6, WEFT_NO_POINTS},
    [WEFT_EDGE_SYSTEM_ORIENTATION] = {"edge_system_orientation", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_VERTEX_COORDINATES] = {"vertex_coordinates", WEFT_VERTICES, 2, WEFT_NO_POINTS},
    [WEFT_EDGE_COORDINATES] = {"edge_coordinates", WEFT_EDGES, 2, WEFT_NO_POINTS},
    [WEFT_CELL_COORDINATES] = {"cell_coordinates", WEFT_CELLS, 2, WEFT_NO_POINTS},
    [WEFT_REFIN_V_CTRL] = {"refin_v_ctrl", WEFT_VERTICES, 1, WEFT_NO_POINTS},
    [WEFT_REFIN_E_CTRL] = {"refin_e_ctrl", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_REFIN_C_CTRL] = {"refin_c_ctrl", WEFT_CELLS, 1, WEFT_NO_POINTS},
    [WEFT_C2E2C] = {"c2e2c", WEFT_CELLS, 3, WEFT_CELLS},
    [WEFT_INV_DUAL_EDGE_LENGTH] = {"inv_dual_edge_length", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_AREA_EDGE] = {"area_edge", WEFT_EDGES, 1, WEFT_NO_POINTS},
    [WEFT_DUAL_NORMAL_VERT_V1] = {"dual_normal_vert_v1", WEFT_EDGES, 4, WEFT_NO_POINTS},
    [WEFT_DUAL_NORMAL_VERT_V2] = {"dual_normal_vert_v2", WEFT_EDGES, 4, WEFT_NO_POINTS},
    [WEFT_GEOFAC_DIV] = {"geofac_div", WEFT_CELLS, 3, WEFT_NO_POINTS},
    [WEFT_GEOFAC_N2S] = {"geofac_n2s", WEFT_CELLS, 4, WEFT_NO_POINTS},
    [WEFT_GEOFAC_GRG_X] = {"geofac_grg_x", WEFT_CELLS, 4, WEFT_NO_POINTS},
    [WEFT_GEOFAC_GRG_Y] = {"geofac_grg_y", WEFT_CELLS, 4, WEFT_NO_POINTS},
    [WEFT_E_BLN_C_S] = {"e_bln_c_s", WEFT_CELLS, 3, WEFT_NO_POINTS},
    [WEFT_NUDGECOEFF_E] = {"nudgecoeff_e", WEFT_EDGES, 1, WEFT_NO_POINTS},
};

weft_status weft_grid_open(weft_context *ctx, const int64_t *counts, weft_grid **grid) {
    WEFT_TRY(WEFT_NEW_ZEROED(*grid, 1));
    (*grid)->ctx = weft_context_retain(ctx);
    (*grid)->id = ctx->meetings;
    (*grid)->users = 1;
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        WEFT_TRY(weft_check_point_count(set, counts[set]));
        (*grid)->count[set] = (int32_t)counts[set];
        WEFT_TRY(WEFT_NEW_ZEROED((*grid)->is_owned[set], counts[set]));
    }
    return WEFT_OK;
}

void weft_grid_destroy(weft_grid **handle) {
    weft_grid *grid = handle ? *handle : NULL;
    if (handle)
        *handle = NULL;
    if (!grid || --grid->users > 0)
        return;
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        free(grid->is_owned[set]);
        free(grid->global[set]);
        free(grid->sum_order[set]);
    }
    for (int name = 0; name < WEFT_TABLE_NAMES; name++)
        free(grid->tables[name]);
    free(grid->is_closed);
    weft_context_release(grid->ctx);
    free(grid);
}

static int64_t count_owned(const weft_grid *grid, weft_points set) {
    int64_t count = 0;
    for (int64_t point = 0; point < grid->count[set]; point++)
        count += grid->is_owned[set][point];
    return count;
}

weft_status weft_grid_count_owned(weft_grid *grid) {
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        grid->total[set] = count_owned(grid, set);
    return weft_reduce(grid->ctx, grid->total, WEFT_POINT_SETS, WEFT_SUM);
}

/* By Euler's formula, a boundary would leave more edges for the cells, and fewer for the vertices.
 */
bool weft_grid_is_whole(const weft_grid *grid) {
    const int64_t *total = grid->total;
    if (total[WEFT_CELLS] > 0 && total[WEFT_EDGES] > 0)
        return 2 * total[WEFT_EDGES] == 3 * total[WEFT_CELLS];
    return total[WEFT_VERTICES] > 0 && total[WEFT_EDGES] >= 3 * total[WEFT_VERTICES] - 6;
}

void *weft_grid_zeroed_table(const weft_grid *grid, weft_table_name name) {
    const weft_table_kind *kind = &weft_table_kinds[name];
    return weft_zeroed_array((int64_t)grid->count[kind->rows] * kind->width,
                             kind->names == WEFT_NO_POINTS ? sizeof(double) : sizeof(int32_t));
}

weft_status weft_grid_new_table(weft_grid *grid, weft_table_name name) {
    return WEFT_ALLOCATED(grid->tables[name] = weft_grid_zeroed_table(grid, name));
}

weft_status weft_check_table_name(weft_table_name name) {
    return (unsigned)name < WEFT_TABLE_NAMES
               ? WEFT_OK
               : WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_table_name", (int)name);
}

weft_status weft_grid_require_table(const weft_grid *grid, weft_table_name name) {
    return grid->tables[name]
               ? WEFT_OK
               : WEFT_FAIL(WEFT_ERR_ARGUMENT, "the grid has no %s", weft_table_kinds[name].name);
}

weft_status weft_grid_require_global(const weft_grid *grid, weft_points set) {
    WEFT_TRY(weft_check_points(set));
    if (grid->total[set] == 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the grid has no %s", weft_set_names[set]);
    for (int64_t point = 0; point < grid->count[set]; point++)
        if (!grid->global[set] || (uint64_t)grid->global[set][point] >= (uint64_t)grid->total[set])
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "%s %" PRId64 " needs a global index among the %" PRId64
                             " that are owned",
                             weft_point_names[set], point + grid->base, grid->total[set]);
    return WEFT_OK;
}

weft_status weft_grid_get_info(const weft_grid *grid, weft_grid_info *info) {
    WEFT_REQUIRE(grid);
    weft_grid_info ours = {sizeof ours, grid->surface.geometry, .is_lattice = grid->lattice.nx > 0};
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        ours.total[set] = grid->total[set];
        ours.points[set] = grid->count[set];
        ours.owned[set] = count_owned(grid, set);
        ours.is_owned[set] = grid->is_owned[set];
        ours.global_indices[set] = grid->global[set];
    }
    return weft_sized_write(info, &ours, "weft_grid_info");
}
