/* Building and checking a grid's neighbour tables. Messages name the variables of an ICON file. */
#include "mesh/connect.h"

static int32_t local_index(const weft_subdomain *subdomain, weft_points set, int64_t index) {
    if (index < 0)
        return WEFT_MISSING;
    int64_t at = weft_find_index(subdomain->indices[set], subdomain->count[set], index);
    return at < 0 ? WEFT_BEYOND_HALO : (int32_t)at;
}

static bool owns(const weft_subdomain *subdomain, int64_t vertex) {
    return weft_find_index(subdomain->owned_vertices, subdomain->owned_count, vertex) >= 0;
}

static bool lists(const int64_t *indices, int count, int64_t index) {
    while (count > 0 && indices[count - 1] != index)
        count--;
    return count > 0;
}

static weft_status connect_vertex(weft_grid *grid, const weft_subdomain *subdomain, int64_t v) {
    const weft_vertex_record *vertex = (weft_vertex_record *)subdomain->records[WEFT_VERTICES] + v;
    const weft_edge_record *edges = subdomain->records[WEFT_EDGES];
    int64_t index = subdomain->indices[WEFT_VERTICES][v];
    int full = 0, others = 0;
    for (int slot = 0; slot < 6; slot++) {
        int32_t e = lists(vertex->edges, slot, vertex->edges[slot])
                        ? WEFT_MISSING
                        : local_index(subdomain, WEFT_EDGES, vertex->edges[slot]);
        weft_neighbours(grid, WEFT_V2E, v)[slot] = e;
        others += e == WEFT_BEYOND_HALO;
        if (e < 0)
            continue;
        if (!lists(edges[e].ends, 2, index))
            return WEFT_FAIL(WEFT_ERR_FORMAT,
                             "edges_of_vertex gives vertex %" PRId64 " the edge %" PRId64
                             ", which edge_vertices gives other ends",
                             index + 1, vertex->edges[slot] + 1);
        weft_reals(grid, WEFT_EDGE_ORIENTATION, v)[slot] =
            edges[e].ends[0] == index ? edges[e].orientation : -edges[e].orientation;
        *(lists(edges[e].cells, 2, WEFT_MISSING) ? &others : &full) += 1;
    }
    grid->is_closed[v] = full >= 3 && others == 0;
    grid->is_owned[WEFT_VERTICES][v] = owns(subdomain, index);
    *weft_reals(grid, WEFT_DUAL_AREA, v) = vertex->area;
    *weft_reals(grid, WEFT_REFIN_V_CTRL, v) = vertex->row;
    return WEFT_OK;
}

/* The corner of a cell that is no end of the edge, or WEFT_MISSING if the edge is not its. */
static int64_t far_corner(const weft_cell_record *cell, const weft_edge_record *edge) {
    for (int slot = 0; slot < 3; slot++)
        if (lists(cell->corners, 3, edge->ends[0]) && lists(cell->corners, 3, edge->ends[1]) &&
            !lists(edge->ends, 2, cell->corners[slot]))
            return cell->corners[slot];
    return WEFT_MISSING;
}

static weft_status connect_side(weft_grid *grid, const weft_subdomain *subdomain, int64_t e,
                                int side) {
    const weft_edge_record *edge = (weft_edge_record *)subdomain->records[WEFT_EDGES] + e;
    const weft_vertex_record *vertices = subdomain->records[WEFT_VERTICES];
    const weft_cell_record *cells = subdomain->records[WEFT_CELLS];
    int64_t index = subdomain->indices[WEFT_EDGES][e];
    int32_t *diamond = weft_neighbours(grid, WEFT_E2C2V, e);
    int32_t c = local_index(subdomain, WEFT_CELLS, edge->cells[side]);
    int64_t corner = c < 0 ? WEFT_MISSING : far_corner(&cells[c], edge);
    diamond[side] = local_index(subdomain, WEFT_VERTICES, edge->ends[side]);
    diamond[2 + side] = local_index(subdomain, WEFT_VERTICES, corner);
    weft_neighbours(grid, WEFT_E2C, e)[side] = c;
    if (!lists(vertices[diamond[side]].edges, 6, index))
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "edge_vertices gives edge %" PRId64 " the end %" PRId64
                         ", for which edges_of_vertex does not list it",
                         index + 1, edge->ends[side] + 1);
    if (c >= 0 && corner < 0)
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "adjacent_cell_of_edge gives edge %" PRId64 " the cell %" PRId64
                         ", whose corners in vertex_of_cell do not include the edge's ends",
                         index + 1, edge->cells[side] + 1);
    return WEFT_OK;
}

static weft_status connect_edge(weft_grid *grid, const weft_subdomain *subdomain, int64_t e) {
    weft_edge_record *edge = (weft_edge_record *)subdomain->records[WEFT_EDGES] + e;
    if (edge->ends[0] == edge->ends[1])
        return WEFT_FAIL(WEFT_ERR_FORMAT, "edge_vertices gives edge %" PRId64 " the same end twice",
                         subdomain->indices[WEFT_EDGES][e] + 1);
    if (edge->cells[1] == edge->cells[0])
        edge->cells[1] = WEFT_MISSING;
    WEFT_TRY(connect_side(grid, subdomain, e, 0));
    WEFT_TRY(connect_side(grid, subdomain, e, 1));
    grid->is_owned[WEFT_EDGES][e] = owns(subdomain, edge->ends[0]);
    *weft_reals(grid, WEFT_EDGE_LENGTH, e) = edge->length;
    *weft_reals(grid, WEFT_DUAL_EDGE_LENGTH, e) = edge->dual_length;
    *weft_reals(grid, WEFT_EDGE_SYSTEM_ORIENTATION, e) = edge->orientation;
    *weft_reals(grid, WEFT_REFIN_E_CTRL, e) = edge->row;
    return WEFT_OK;
}

static weft_status connect_cell(weft_grid *grid, const weft_subdomain *subdomain, int64_t c) {
    const weft_cell_record *cell = (weft_cell_record *)subdomain->records[WEFT_CELLS] + c;
    const weft_edge_record *edges = subdomain->records[WEFT_EDGES];
    int64_t index = subdomain->indices[WEFT_CELLS][c];
    for (int slot = 0; slot < 3; slot++) {
        int32_t e = local_index(subdomain, WEFT_EDGES, cell->edges[slot]);
        if (e >= 0 &&
            (!lists(edges[e].cells, 2, index) || lists(cell->edges, slot, cell->edges[slot])))
            return WEFT_FAIL(WEFT_ERR_FORMAT,
                             "edge_of_cell gives cell %" PRId64 " the edge %" PRId64 "%s",
                             index + 1, cell->edges[slot] + 1,
                             lists(edges[e].cells, 2, index)
                                 ? " twice"
                                 : ", which adjacent_cell_of_edge gives other cells");
        weft_neighbours(grid, WEFT_C2E, c)[slot] = e;
        weft_neighbours(grid, WEFT_C2V, c)[slot] =
            local_index(subdomain, WEFT_VERTICES, cell->corners[slot]);
        weft_reals(grid, WEFT_ORIENTATION_OF_NORMAL, c)[slot] = cell->orientation[slot];
    }
    grid->is_owned[WEFT_CELLS][c] = owns(subdomain, cell->corners[0]);
    *weft_reals(grid, WEFT_CELL_AREA, c) = cell->area;
    *weft_reals(grid, WEFT_REFIN_C_CTRL, c) = cell->row;
    return WEFT_OK;
}

weft_status weft_grid_connect(weft_grid *grid, const weft_subdomain *subdomain) {
    for (int64_t e = 0; e < subdomain->count[WEFT_EDGES]; e++)
        WEFT_TRY(connect_edge(grid, subdomain, e));
    for (int64_t v = 0; v < subdomain->count[WEFT_VERTICES]; v++)
        WEFT_TRY(connect_vertex(grid, subdomain, v));
    for (int64_t c = 0; c < subdomain->count[WEFT_CELLS]; c++)
        WEFT_TRY(connect_cell(grid, subdomain, c));
    return WEFT_OK;
}
