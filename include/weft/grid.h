/* Triangular grids as ICON has them: three sets of points, and the tables that relate them.
 *
 * A rank has the points that it owns, and a halo of copies. Tables and fields use the rank's own
 * numbering of those. Everything here is in host memory. weft_grid_load is in io.h. */
#ifndef WEFT_GRID_H
#define WEFT_GRID_H

#include "weft/context.h"

typedef struct weft_grid weft_grid;

typedef enum weft_points {
    WEFT_VERTICES = 0,
    WEFT_EDGES = 1,
    WEFT_CELLS = 2
} weft_points;

#define WEFT_POINT_SETS 3

/* A few numbers for each point. Slot s of point p is entries[p point_stride + s slot_stride].
 * With both strides 0, the slots of one point follow those of the last.
 * In a blocked array, p is block nproma + index, both counted from 0. */
typedef struct weft_table {
    size_t size;
    const void *entries;
    const void *blocks; /* optional: neighbours then count within a block, and these name that */
    weft_type type;     /* any; WEFT_BYTES is one unsigned byte */
    int64_t point_stride, slot_stride;
    int64_t points; /* optional, as are the slots: how many the array has, to be checked */
    int slots;
    int from_zero; /* not 0: its neighbours count from 0, whatever the grid's base */
    /* Not 0: it has this many levels, and level k lies k level_stride further on. With all three
     * strides 0, it is [point][slot][level]. Only weights and a terrain may have levels. */
    int64_t levels, level_stride;
    /* Not 0: point p lies at (p % nproma) point_stride + (p / nproma) block_stride. */
    int64_t nproma, block_stride;
} weft_table;

#define WEFT_TABLE_INIT                                                                            \
    { sizeof(weft_table), NULL, NULL, WEFT_F64, 0, 0, 0, 0, 0, 0, 0, 0, 0 }

/* A neighbour below the base is missing. This one exists, but not on this rank, as does one past
 * the last point in a row of the halo. */
#define WEFT_BEYOND_HALO INT32_MIN

/* ICON's names, with the points and slots of each. docs/stencils.md defines them. */
typedef enum weft_table_name {
    WEFT_E2C2V = 0,                    /* edges x 4 vertices: the two ends, then the far corners */
    WEFT_V2E = 1,                      /* vertices x 6 edges */
    WEFT_E2C = 2,                      /* edges x 2 cells */
    WEFT_C2E = 3,                      /* cells x 3 edges */
    WEFT_C2V = 4,                      /* cells x 3 vertices */
    WEFT_PRIMAL_NORMAL_VERT_V1 = 5,    /* edges x 4 */
    WEFT_PRIMAL_NORMAL_VERT_V2 = 6,    /* edges x 4 */
    WEFT_INV_VERT_VERT_LENGTH = 7,     /* edges */
    WEFT_INV_PRIMAL_EDGE_LENGTH = 8,   /* edges */
    WEFT_RBF_COEFF_1 = 9,              /* vertices x 6 */
    WEFT_RBF_COEFF_2 = 10,             /* vertices x 6 */
    WEFT_EDGE_LENGTH = 11,             /* edges */
    WEFT_DUAL_EDGE_LENGTH = 12,        /* edges */
    WEFT_CELL_AREA = 13,               /* cells */
    WEFT_DUAL_AREA = 14,               /* vertices */
    WEFT_ORIENTATION_OF_NORMAL = 15,   /* cells x 3 */
    WEFT_EDGE_ORIENTATION = 16,        /* vertices x 6 */
    WEFT_EDGE_SYSTEM_ORIENTATION = 17, /* edges */
    /* Points x 2: longitude and latitude in radians, or on a torus x and y in metres. */
    WEFT_VERTEX_COORDINATES = 18,
    WEFT_EDGE_COORDINATES = 19,
    WEFT_CELL_COORDINATES = 20,
    /* Each point's row of the lateral boundary, from 1; any other value means the interior. */
    WEFT_REFIN_V_CTRL = 21,
    WEFT_REFIN_E_CTRL = 22,
    WEFT_REFIN_C_CTRL = 23,
    /* The diffusion's. Unless they are set, they are derived from the others where that can be. */
    WEFT_C2E2C = 24,                /* cells x 3 cells */
    WEFT_INV_DUAL_EDGE_LENGTH = 25, /* edges */
    WEFT_AREA_EDGE = 26,            /* edges */
    WEFT_DUAL_NORMAL_VERT_V1 = 27,  /* edges x 4 */
    WEFT_DUAL_NORMAL_VERT_V2 = 28,  /* edges x 4 */
    WEFT_GEOFAC_DIV = 29,           /* cells x 3 */
    WEFT_GEOFAC_N2S = 30,           /* cells x 4: the cell, then those of C2E2C */
    WEFT_GEOFAC_GRG_X = 31,         /* likewise */
    WEFT_GEOFAC_GRG_Y = 32,         /* likewise */
    WEFT_E_BLN_C_S = 33,            /* cells x 3 */
    WEFT_NUDGECOEFF_E = 34          /* edges; by default from the diffusion's namelist */
} weft_table_name;

/* A model's own points, by weft_points. */
typedef struct weft_decomposition {
    size_t size;
    int64_t points[WEFT_POINT_SETS]; /* on this rank, with its halo; 0 for a set that is not used */
    const weft_table *owned[WEFT_POINT_SETS];          /* not 0 where owned; null means all */
    const weft_table *global_indices[WEFT_POINT_SETS]; /* needed where Weft is to fill the halo */
    int base;       /* 0 or 1: of these, and of the neighbours and blocks in all tables */
    int64_t nproma; /* the points of a block, for tables that have `blocks` */
} weft_decomposition;

#define WEFT_DECOMPOSITION_INIT                                                                    \
    { sizeof(weft_decomposition), {0}, {NULL}, {NULL}, 0, 0 }

/* Collective. A grid that has no tables yet. */
WEFT_API weft_status weft_grid_create(weft_context *ctx, const weft_decomposition *decomposition,
                                      weft_grid **grid);

/* Collective. Copies a table, in the place of any that the grid has, while it has no stencils.
 * A neighbour that a row repeats is missing. Coefficients of missing neighbours may be anything. */
WEFT_API weft_status weft_grid_set_table(weft_grid *grid, weft_table_name name,
                                         const weft_table *table);

/* The grid's own copy, valid until it or a table that it derives from is replaced: WEFT_F64, or
 * neighbours as WEFT_I32, which count from 0 whatever the base, and are -1 where missing. */
WEFT_API weft_status weft_grid_get_table(const weft_grid *grid, weft_table_name name,
                                         weft_table *table);

/* Collective. Writes each point's row of the lateral boundary, from 1, or 0 for none. The rows are
 * those of its WEFT_REFIN_* table if that has any, and else are counted from E2C2V and C2E. */
WEFT_API weft_status weft_grid_get_boundary_rows(const weft_grid *grid, weft_points points,
                                                 int32_t *rows);

/* The grid lives on while stencils use it. Accepts null; clears the handle. */
WEFT_API void weft_grid_destroy(weft_grid **grid);

typedef enum weft_geometry {
    WEFT_GEOMETRY_UNKNOWN = 0, /* of weft_grid_create */
    WEFT_SPHERE = 1,
    WEFT_TORUS = 2
} weft_geometry;

/* The arrays belong to the grid. */
typedef struct weft_grid_info {
    size_t size;
    weft_geometry geometry;
    int is_lattice;                  /* not 0: the structured variants work on it */
    int64_t total[WEFT_POINT_SETS];  /* owned by all ranks together */
    int64_t points[WEFT_POINT_SETS]; /* on this rank, with its halo */
    int64_t owned[WEFT_POINT_SETS];  /* in a loaded grid, these come first */
    const unsigned char *is_owned[WEFT_POINT_SETS];
    const int64_t *global_indices[WEFT_POINT_SETS]; /* from 0; null where none were given */
} weft_grid_info;

#define WEFT_GRID_INFO_INIT                                                                        \
    {                                                                                              \
        sizeof(weft_grid_info), WEFT_GEOMETRY_UNKNOWN, 0, {0}, {0}, {0}, {NULL}, {                 \
            NULL                                                                                   \
        }                                                                                          \
    }

WEFT_API weft_status weft_grid_get_info(const weft_grid *grid, weft_grid_info *info);

typedef enum weft_rbf_kernel {
    WEFT_RBF_GAUSSIAN = 0,
    WEFT_RBF_INVERSE_MULTIQUADRIC = 1
} weft_rbf_kernel;

/* For weft_grid_load; the same on all ranks. */
typedef struct weft_grid_options {
    size_t size;
    int renumber; /* not 0: number the points for speed, and not in the order of the file */
    int halo;     /* rings of vertices around the owned ones; WEFT_AUTO is 2 */
    weft_rbf_kernel rbf_kernel;
    double rbf_scale; /* in radians, or on a torus in metres; WEFT_AUTO is ICON's choice */
    int base;         /* 0 or 1: of the neighbours in the tables that the grid is then given */
} weft_grid_options;

#define WEFT_GRID_OPTIONS_INIT                                                                     \
    { sizeof(weft_grid_options), 0, WEFT_AUTO, WEFT_RBF_GAUSSIAN, WEFT_AUTO, 0 }

#endif
