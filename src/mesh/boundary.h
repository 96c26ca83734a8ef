/* The rows of a lateral boundary, which ICON counts inwards from 1. */
#ifndef WEFT_MESH_BOUNDARY_H
#define WEFT_MESH_BOUNDARY_H

#include "mesh/grid.h"

enum {
    WEFT_INTERIOR_ROW = INT32_MAX /* past all rows */
};

/* Collective. Each point's row, from refin_*_ctrl if that has any, and else from the neighbours.
 * The caller frees *rows, on failure too. */
weft_status weft_grid_find_rows(const weft_grid *grid, weft_points set, int32_t **rows);

#endif
