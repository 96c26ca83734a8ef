/* A rank's points and tables. Each table has its slots side by side: neighbours as int32_t, and
 * anything else as double. */
#ifndef WEFT_MESH_GRID_H
#define WEFT_MESH_GRID_H

#include "mesh/lattice.h"
#include "mesh/mesh.h"
#include "mesh/points.h"
#include "mesh/space.h"

enum {
    WEFT_LOADED_TABLES = WEFT_REFIN_C_CTRL + 1,
    WEFT_TABLE_NAMES = WEFT_NUDGECOEFF_E + 1,
    WEFT_NO_POINTS = -1,
    WEFT_MISSING = -1,
    WEFT_MAX_LEVELS = 100000
};

typedef struct weft_table_kind {
    const char *name;
    weft_points rows;
    int width;
    int names; /* the weft_points of its neighbours, or WEFT_NO_POINTS */
} weft_table_kind;

extern const weft_table_kind weft_table_kinds[WEFT_TABLE_NAMES];

struct weft_grid {
    weft_context *ctx;
    int64_t id; /* the same on all ranks */
    int users;  /* the caller and the stencils */
    int64_t total[WEFT_POINT_SETS];
    int32_t count[WEFT_POINT_SETS];
    unsigned char *is_owned[WEFT_POINT_SETS];
    int64_t *global[WEFT_POINT_SETS]; /* optional */
    void *tables[WEFT_TABLE_NAMES];
    int base;
    int64_t nproma;
    /* A bit for each table that the caller has set: slot-major neighbours, and coefficients with
     * the default strides. */
    uint64_t slot_major, defaulted;
    uint64_t derived; /* likewise, those that have been made on demand */

    /* The rest is only in a loaded grid. */
    weft_surface surface;
    int rings;
    weft_lattice lattice;
    unsigned char *is_closed; /* the vertices that cells surround */
    /* A smooth function of a point's place. Sums run in its order, which no numbering or partition
     * changes, and in which points side by side read neighbours side by side. */
    double *sum_order[WEFT_POINT_SETS];
};

static inline int32_t *weft_neighbours(const weft_grid *grid, weft_table_name name, int64_t point) {
    return (int32_t *)grid->tables[name] + point * weft_table_kinds[name].width;
}

static inline double *weft_reals(const weft_grid *grid, weft_table_name name, int64_t point) {
    return (double *)grid->tables[name] + point * weft_table_kinds[name].width;
}

/* The other end of an edge. */
static inline int32_t weft_across(const weft_grid *grid, int32_t edge, int32_t vertex) {
    const int32_t *ends = weft_neighbours(grid, WEFT_E2C2V, edge);
    return ends[ends[0] == vertex];
}

/* The number by which a message names a point: a file's, from 1, or else the caller's own. */
static inline int64_t weft_point_label(const weft_grid *grid, weft_points set, int64_t point) {
    return grid->surface.geometry ? grid->global[set][point] + 1 : point + grid->base;
}

/* Not collective. A grid without tables, that owns nothing. Destroy it on failure too. */
weft_status weft_grid_open(weft_context *ctx, const int64_t *counts, weft_grid **grid);
/* Collective. Sets `total`. */
weft_status weft_grid_count_owned(weft_grid *grid);
/* Whether its totals are those of a sphere or a torus without a boundary. */
bool weft_grid_is_whole(const weft_grid *grid);

weft_status weft_check_table_name(weft_table_name name);
/* Allocates the entries of a table, which the caller frees. Null if there is no memory. */
void *weft_grid_zeroed_table(const weft_grid *grid, weft_table_name name);
/* Gives the grid such a table. */
weft_status weft_grid_new_table(weft_grid *grid, weft_table_name name);
weft_status weft_grid_require_table(const weft_grid *grid, weft_table_name name);

/* That each point's global index is below the number that all ranks own. */
weft_status weft_grid_require_global(const weft_grid *grid, weft_points set);

#endif
