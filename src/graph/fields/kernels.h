/* A kernel over a box or a range of points, from its recording to its lowering. */
#ifndef WEFT_GRAPH_FIELDS_KERNELS_H
#define WEFT_GRAPH_FIELDS_KERNELS_H

#include "graph/fields/fields.h"
#include "graph/record/callbacks.h"

/* Half-open, and counted from the first owned point. An axis that is not used is 0 to 1. */
typedef struct weft_point_box {
    int64_t low[WEFT_AXES], high[WEFT_AXES];
} weft_point_box;

/* How a kernel uses one of its views. */
typedef struct weft_usage {
    int axis_count; /* 0 if every part may use all of it */
    weft_point_axis axes[WEFT_AXES];
    int reach;
    bool is_indirect; /* through a table of neighbours */
    bool reads_ghosts;
} weft_usage;

typedef struct weft_split_kernel {
    const weft_graph *root;
    int node;
    const weft_user_call *callback;
    bool has_diagonals;
    bool is_first_axis_fastest;
    weft_point_box box, interior;
    int64_t first_access, access_count; /* of the views that every part may use */
    weft_usage usages[];
} weft_split_kernel;

static inline bool weft_has_points(const weft_point_box *p) {
    return p->low[0] < p->high[0] && p->low[1] < p->high[1] && p->low[2] < p->high[2];
}

/* Gives the recorded node its part, and adds a node for each other one. */
weft_status weft_lower_split_kernel(weft_graph *graph, void *self, int exchange);

#endif
