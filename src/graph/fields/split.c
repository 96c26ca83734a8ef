/* Cutting a kernel's points into the interior and the slabs of its rim, and its views to suit. */
#include "graph/fields/kernels.h"

#include "graph/record/record.h"

static const char *const slab_names[WEFT_AXES][2] = {
    {"lower rim 0", "upper rim 0"}, {"lower rim 1", "upper rim 1"}, {"lower rim 2", "upper rim 2"}};

/* Grows the part by the view's reach along one axis, or along all if that is -1. */
static weft_view cut_view(weft_view view, const weft_usage *u, const weft_point_box *part,
                          int grown_axis, bool is_interior) {
    for (int i = 0; i < u->axis_count; i++) {
        const weft_point_axis *a = &u->axes[i];
        int64_t reach = grown_axis < 0 || grown_axis == i ? u->reach : 0;
        int64_t low = weft_max(-a->below, part->low[i] - reach),
                high = weft_min(a->owned + a->above, part->high[i] + reach);
        if (u->is_indirect) {
            low = 0;
            high = is_interior || !u->reads_ghosts ? a->owned : a->owned + a->above;
        }
        view.offset += (a->below + low) * view.stride[a->dim];
        view.extent[a->dim] = weft_max(0, high - low);
    }
    return view;
}

/* For the current node. */
static weft_status give_part(weft_graph *graph, const weft_split_kernel *k,
                             const weft_point_box *part, bool is_interior) {
    weft_graph_node *node = &graph->nodes[graph->current];
    weft_user_call *c = node->argument;
    for (int i = 0; i < WEFT_AXES; i++) {
        c->offset[i] = part->low[i];
        c->extent[i] = part->high[i] - part->low[i];
    }
    for (int i = 0; i < c->count; i++) {
        const weft_usage *u = &k->usages[i];
        bool is_star = !k->has_diagonals && u->reach > 0;
        for (int axis = 0; axis < (is_star ? u->axis_count : u->axis_count > 0); axis++) {
            weft_view cut = cut_view(c->views[i], u, part, is_star ? axis : -1, is_interior);
            WEFT_TRY(weft_graph_access_view(graph, node->first_use + i, &cut, i >= c->read_count));
        }
    }
    return WEFT_OK;
}

static weft_status add_slab(weft_graph *graph, const weft_split_kernel *k, weft_point_box slab,
                            const char *name) {
    if (!weft_has_points(&slab))
        return WEFT_OK;
    WEFT_TRY(weft_graph_open_twin(graph, k->node, name, k->first_access, k->access_count));
    return give_part(graph, k, &slab, false);
}

/* The slowest axis goes first, so that the largest slabs have the fewest gaps. */
static weft_status add_rim(weft_graph *graph, const weft_split_kernel *k) {
    weft_point_box rest = k->box;
    for (int nth = 0; nth < WEFT_AXES; nth++) {
        int axis = k->is_first_axis_fastest ? WEFT_AXES - 1 - nth : nth;
        weft_point_box lower = rest, upper = rest;
        lower.high[axis] = rest.low[axis] = k->interior.low[axis];
        upper.low[axis] = rest.high[axis] = k->interior.high[axis];
        WEFT_TRY(add_slab(graph, k, lower, slab_names[axis][0]));
        WEFT_TRY(add_slab(graph, k, upper, slab_names[axis][1]));
    }
    return WEFT_OK;
}

/* A split pays only while messages travel. A rank's copies to itself are over too soon. */
weft_status weft_lower_split_kernel(weft_graph *graph, void *self, int exchange) {
    const weft_split_kernel *k = self;
    if (!weft_has_points(&k->box)) {
        graph->nodes[k->node].kernel = NULL;
        graph->nodes[k->node].calls_user = false;
        return WEFT_OK;
    }
    if (exchange < 0 || !graph->nodes[exchange].traits.has_messages ||
        !weft_has_points(&k->interior))
        return give_part(graph, k, &k->box, false);
    WEFT_TRY(give_part(graph, k, &k->interior, true));
    return add_rim(graph, k);
}
