/* Fields: arrays whose ghosts the graph keeps fresh for the kernels that read them. */
#ifndef WEFT_GRAPH_FIELDS_FIELDS_H
#define WEFT_GRAPH_FIELDS_FIELDS_H

#include "graph/nodes.h"
#include "weft/graph_fields.h"

enum {
    WEFT_AXES = 3
};

/* How the fields of one call are spread over the ranks. */
typedef struct weft_field_spread {
    bool is_mesh;
    weft_halo halo;
    weft_ghosts ghosts; /* with copies of its lists */
} weft_field_spread;

/* A dimension of a view along which a kernel's points are counted. */
typedef struct weft_point_axis {
    int dim;
    int64_t below, owned, above; /* its points; the first and the last are ghosts */
    bool receives[2];            /* an exchange fills those below, and those above */
} weft_point_axis;

typedef struct weft_graph_field {
    weft_view view;
    weft_region region;
    weft_field_spread *decomposition;
    int axis_count;
    weft_point_axis axes[WEFT_AXES];
} weft_graph_field;

/* A set of fields has a bit for each. */
static inline int weft_field_words(const weft_graph *graph) {
    return weft_outermost(graph)->field_count / 64 + 1;
}

static inline bool weft_has_field(const uint64_t *set, int field) {
    return set[field / 64] >> field % 64 & 1;
}

static inline void weft_put_field(uint64_t *set, int field) {
    set[field / 64] |= UINT64_C(1) << field % 64;
}

/* Whether a region has any of the field's bytes. */
static inline bool weft_touches(const weft_region *region, const weft_graph_field *field) {
    return region->low < region->high && field->region.low < field->region.high &&
           weft_regions_overlap(region, &field->region);
}

/* Collective. Halos get corners if a kernel of any rank needs them. */
weft_status weft_graph_agree_on_corners(weft_graph *graph);
/* Collective. One plan for a set of fields. It stays null if that is empty. */
weft_status weft_graph_plan_exchange(const weft_graph *graph, const uint64_t *set,
                                     weft_exchange **plan);
/* Collective. Adds an exchange before each statement that would read stale ghosts. If the graph
 * `repeats`, ghosts that a step leaves fresh count in the next. */
weft_status weft_graph_place_exchanges(weft_graph *graph, bool repeats);
/* Collective, though the ranks need not agree on its status. The caller may have changed any field
 * between runs, so this fills the ghosts that a step takes to be fresh. */
weft_status weft_graph_refresh_fields(weft_graph *graph);

#endif
