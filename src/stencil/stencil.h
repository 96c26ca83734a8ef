/* A stencil on the host: for each output point of this rank, halo included, a row of weighted
 * neighbours. */
#ifndef WEFT_STENCIL_STENCIL_H
#define WEFT_STENCIL_STENCIL_H

#include "mesh/grid.h"
#include "weft/stencil.h"

enum {
    WEFT_MAX_READS = 256,
    WEFT_OWN_STENCIL = -1
};

/* Where two states apply, the later one wins. */
typedef enum weft_stencil_row_state {
    WEFT_ROW_DEFINED,
    WEFT_ROW_BEYOND_HALO, /* this rank lacks a neighbour */
    WEFT_ROW_UNDEFINED    /* the grid does */
} weft_stencil_row_state;

typedef struct weft_signature {
    int inputs, outputs;
    weft_points from[WEFT_MOST_FIELDS], to;
    int levels; /* on which its weights vary, or 0 */
} weft_signature;

struct weft_stencil {
    weft_grid *grid;
    int users; /* the caller and the plans */
    int which; /* a weft_operator, or WEFT_OWN_STENCIL */
    weft_signature fields;
    int derivatives;                 /* that it takes, for grids on which no wave can show that */
    int reads;                       /* the slots of a row */
    int first[WEFT_MOST_FIELDS + 1]; /* the first slot of each input */
    unsigned char *states;
    int32_t *neighbours; /* [row][slot], in the order of the sum, and then WEFT_MISSING */
    double *weights;     /* [level][row][slot][output] */
    int64_t id;          /* the same on all ranks */
};

static inline int weft_weight_levels(const weft_stencil *s) {
    return s->fields.levels ? s->fields.levels : 1;
}

static inline double weft_stencil_bytes(const weft_stencil *s) {
    return (4 + 8.0 * s->fields.outputs * weft_weight_levels(s)) * s->reads *
           s->grid->count[s->fields.to];
}

static inline double *weft_stencil_weights(const weft_stencil *s, int64_t row, int level) {
    int64_t earlier = s->fields.levels ? (int64_t)level * s->grid->count[s->fields.to] : 0;
    return s->weights + (earlier + row) * s->reads * s->fields.outputs;
}

/* It shares the tables, and has this level's weights on all. */
static inline weft_stencil weft_stencil_on_level(const weft_stencil *s, int level) {
    weft_stencil one = *s;
    one.weights = weft_stencil_weights(s, 0, level);
    one.fields.levels = 0;
    return one;
}

typedef struct weft_addend {
    int input;
    int32_t point;
    long double weights[WEFT_MOST_FIELDS];
} weft_addend;

/* A row while it is made. */
typedef struct weft_stencil_row {
    weft_stencil_row_state state;
    int level, outputs, count;
    weft_addend addends[WEFT_MAX_READS + 2]; /* one too many, and one to discard */
} weft_stencil_row;

/* The weights of a neighbour so far, to be added to. One that is missing or beyond the halo sets
 * the row's state. */
long double *weft_stencil_row_weights(weft_stencil_row *row, int input, int64_t point);

static inline void weft_stencil_row_mark(weft_stencil_row *row, weft_stencil_row_state state) {
    row->state = state > row->state ? state : row->state;
}

/* It is called more than once for each point, from any thread. Only the weights may depend on the
 * row's level. */
typedef void weft_stencil_row_fn(const void *argument, int64_t point, weft_stencil_row *row);

/* Not collective. Destroy the stencil on failure too. */
weft_status weft_stencil_build(weft_grid *grid, weft_signature fields,
                               weft_stencil_row_fn *make_row, const void *argument,
                               weft_stencil **stencil);
weft_status weft_stencil_fuse(const weft_stencil *first, const weft_stencil *second,
                              const int *sources, weft_stencil **stencil);

/* Collective. Ends a public call: hands `made` over if all ranks succeeded, and else destroys it.
 */
weft_status weft_stencil_deliver(const weft_context *ctx, weft_status status, weft_stencil *made,
                                 weft_stencil **stencil);

#endif
