/* A grid as a file or a generator gives it: a record for each point, spread over the ranks.
 * Neighbours are global indices from 0, or -1. */
#ifndef WEFT_MESH_MESH_H
#define WEFT_MESH_MESH_H

#include "comm/setup/spread.h"
#include "weft/grid.h"

#define WEFT_EARTH_RADIUS 6371229.0
#define WEFT_UUID_BYTES 64

/* Each record starts with its coordinates, and ends with its refin_*_ctrl. */
typedef struct weft_vertex_record {
    double at[2], area;
    int64_t edges[6];
    double row;
} weft_vertex_record;

typedef struct weft_edge_record {
    double at[2], length, dual_length, orientation;
    int64_t ends[2], cells[2];
    double row;
} weft_edge_record;

typedef struct weft_cell_record {
    double at[2], area, orientation[3];
    int64_t corners[3], edges[3];
    double row;
} weft_cell_record;

typedef struct weft_surface {
    weft_geometry geometry;
    double radius;
    double length, height;
    double skew;    /* how far in x a torus moves for each turn in y */
    double spacing; /* the root of the mean cell area, or on a torus the mean dual edge */
    char uuid[WEFT_UUID_BYTES]; /* a file's uuidOfHGrid, or empty */
    bool is_generated;
} weft_surface;

typedef struct weft_mesh {
    weft_surface surface;
    weft_spread sets[WEFT_POINT_SETS];
    uint32_t lacks; /* a bit for each weft_table_name that the file cannot supply */
} weft_mesh;

/* Collective. Allocates zeroed records, if the grid that they lead to will fit in memory beside
 * `other_bytes` on each rank. Free the mesh on failure too. */
weft_status weft_mesh_allocate(const weft_context *ctx, const int64_t totals[WEFT_POINT_SETS],
                               double other_bytes, weft_mesh *mesh);
void weft_mesh_free(weft_mesh *mesh);

#endif
