/* A plan for the diffusion, and what its set-up steps share. */
#ifndef WEFT_STENCIL_DIFFUSION_PLAN_H
#define WEFT_STENCIL_DIFFUSION_PLAN_H

#include "stencil/diffusion/prologue.h"
#include "stencil/plan.h"
#include "weft/diffusion.h"

enum {
    WEFT_FIRST_WIND,  /* from vn */
    WEFT_SECOND_WIND, /* from vn and the first */
    WEFT_WINDS,
    WEFT_MAX_DIFFUSION_TABLES = 24
};

/* The first boundary row on which each part of the step acts. */
enum {
    WEFT_STRAIN_ROW = 5,
    WEFT_COLD_POOL_ROW = 9,
    WEFT_DIFFUSED_EDGE_ROW = 10,
    WEFT_ACTIVE_CELL_ROW = 5,
    WEFT_DIFFUSED_W_ROW = 6
};

typedef struct weft_wind_part {
    weft_weighted weighted;
    weft_launch launch;
} weft_wind_part;

struct weft_diffusion {
    weft_context *ctx;
    int users; /* the caller, and each graph that has it */
    weft_grid *grid;
    weft_diffusion_namelist namelist;
    weft_diffusion_options options;
    bool has_gradient;
    weft_field_shape full, half; /* of fields on those levels; the first has the winds' too */
    weft_wind_part winds[WEFT_STENCIL_PARTS][WEFT_WINDS];
    weft_prologue_tables prologue;
    weft_diffusion_tables tables;
    void *held[WEFT_MAX_DIFFUSION_TABLES]; /* the arrays of those two */
    int held_count;
    int64_t held_bytes, temporary_bytes, least_bytes;
    weft_exchange *exchange; /* or null; its arrays are the first three fields */
    weft_graph *graph;
    weft_diffusion_factors factors;             /* of the call that its own graph is making */
    double placeholders[WEFT_DIFFUSION_ARRAYS]; /* their addresses are bound to the fields */
    char description[512];
};

/* What is known of the points while a plan is made. */
typedef struct weft_diffusion_draft {
    weft_diffusion *plan;
    weft_grid *grid;
    weft_terrain terrain;
    int32_t *edge_rows, *cell_rows;
    int32_t *carriers; /* for each owned edge, the cell whose patch writes it */
    weft_stencil *stencils[WEFT_WINDS];
    unsigned char *is_needed[WEFT_WINDS]; /* for each vertex */
    unsigned char *is_read[WEFT_EXNER];   /* for each point of the fields that have a halo */
    unsigned char *may_be_pool;           /* for each cell */
    uint32_t *steep_columns;              /* likewise */
    uint16_t *steep_levels;
} weft_diffusion_draft;

static inline bool weft_is_active_cell(const weft_diffusion_draft *d, int32_t cell) {
    return d->grid->is_owned[WEFT_CELLS][cell] && d->cell_rows[cell] >= WEFT_ACTIVE_CELL_ROW;
}

/* Whether a cell needs the Smagorinsky coefficient on its edges. */
static inline bool weft_reads_edges(const weft_diffusion_draft *d, int32_t cell) {
    const weft_diffusion_tables *t = &d->plan->tables;
    return weft_is_active_cell(d, cell) && (t->has_temperature || t->has_divergence);
}

static inline weft_edge_update weft_update_of(const weft_diffusion_draft *d, int32_t edge) {
    int32_t row = d->edge_rows[edge];
    return row >= WEFT_DIFFUSED_EDGE_ROW                              ? WEFT_EDGE_DIFFUSED
           : row >= WEFT_STRAIN_ROW && d->plan->namelist.limited_area ? WEFT_EDGE_RELAXED
                                                                      : WEFT_EDGE_KEPT;
}

/* `pointer` points to a host array, which goes to the device and the plan, on failure too. */
weft_status weft_diffusion_hold(weft_diffusion *plan, void *pointer, int64_t bytes);
/* Zeroed doubles on the device, which each call writes. */
weft_status weft_diffusion_reserve(weft_diffusion *plan, double **array, int64_t count);
/* In the order of the fields' own elements. */
weft_status weft_diffusion_reserve_columns(weft_diffusion *plan, weft_columns *columns,
                                           int64_t count, uint32_t field_stride);

#endif
