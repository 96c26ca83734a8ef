/* Exchange plans that fill the halo of a grid's fields. */
#ifndef WEFT_MESH_HALO_H
#define WEFT_MESH_HALO_H

#include "comm/exchange.h"
#include "mesh/grid.h"

enum {
    WEFT_MAX_HALO_FIELDS = 8
};

typedef struct weft_halo_field {
    weft_points set;
    weft_view view;               /* as (nproma, levels, blocks), on ascending arrays */
    const unsigned char *is_read; /* for each point */
} weft_halo_field;

/* Collective. One plan for the halo points that are read, or null if no rank reads any. */
weft_status weft_grid_plan_halo(const weft_grid *grid, const weft_halo_field *fields, int count,
                                weft_transport transport, weft_exchange **plan);

#endif
