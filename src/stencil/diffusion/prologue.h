/* The small kernels that read the old fields before the patches overwrite them. */
#ifndef WEFT_STENCIL_DIFFUSION_PROLOGUE_H
#define WEFT_STENCIL_DIFFUSION_PROLOGUE_H

#include "stencil/diffusion/kernels.h"

/* The offsets are those of the cell and its three neighbours. */
typedef struct weft_pool_cell {
    double reference[2]; /* how far theta_ref_mc is above the neighbours', on the lowest levels */
    uint32_t offsets[4];
    int32_t point;
} weft_pool_cell;

typedef struct __attribute__((aligned(16))) weft_steep_cell {
    double laplacian[4];
    uint32_t offsets[4];
} weft_steep_cell;

/* Each neighbour's temperature is interpolated to its height, between a level and the next. */
typedef struct __attribute__((aligned(16))) weft_steep_point {
    double coefficient, weights[3];
    uint32_t column;
    uint16_t level, levels[3];
} weft_steep_point;

typedef struct weft_prologue_tables {
    int64_t pool_count, steep_count;
    weft_pool_cell *pools;
    weft_steep_cell *steep_cells;
    weft_steep_point *steep_points;
    uint32_t *copied_edges, *copied_cells; /* the offsets of the snapshots' columns */
} weft_prologue_tables;

/* Finds the cold pools and the steep terms, and takes the snapshots that the call needs. */
weft_status weft_run_prologue(const weft_stream *stream, const weft_prologue_tables *tables,
                              const weft_diffusion_call *call);
weft_status weft_copy_field(const weft_stream *stream, const double *from, double *to,
                            int64_t bytes);

#endif
