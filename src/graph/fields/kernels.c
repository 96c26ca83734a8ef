/* Recording box and mesh kernels: which of their views are fields, and which points read ghosts. */
#include "graph/fields/kernels.h"

#include "core/view.h"
#include "graph/record/record.h"

typedef struct recording {
    weft_graph *graph;
    weft_node given;
    weft_split_kernel *k;
    weft_user_call *c;
    bool is_on_mesh;
} recording;

static weft_status refuse_view(const recording *r, int number, const char *fault) {
    bool writes = number >= r->c->read_count;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s[%d] %s", writes ? "writes" : "reads",
                     writes ? number - r->c->read_count : number, fault);
}

/* It may have only some of the field's levels or components. */
static bool has_points_of(const weft_view *view, const weft_graph_field *f) {
    for (const weft_point_axis *a = f->axes; a < f->axes + f->axis_count; a++)
        if (a->dim >= view->dims || view->extent[a->dim] != f->view.extent[a->dim] ||
            (view->extent[a->dim] > 1 && view->stride[a->dim] * view->element_bytes !=
                                             f->view.stride[a->dim] * f->view.element_bytes))
            return false;
    return !view->picks;
}

static bool is_view_of(const weft_view *view, const weft_region *region,
                       const weft_graph_field *f) {
    if (f->region.low == f->region.high)
        return view->array == f->view.array && has_points_of(view, f);
    return weft_view_points(view, 0) > 0 && weft_touches(region, f);
}

/* Sets *field to one that the view has, if there is one. */
static weft_status find_field(const recording *r, int number, const weft_graph_field **field) {
    const weft_graph *root = r->k->root;
    weft_view view;
    weft_index_list list;
    weft_region region = {0};
    bool fits = true;
    *field = NULL;
    WEFT_TRY(weft_view_read(weft_view_of_node(&r->given, number), &view, &list));
    WEFT_TRY(weft_region_of_view(root->ctx, &view, &region));
    for (const weft_graph_field *f = root->fields; f < root->fields + root->field_count; f++) {
        if (!is_view_of(&view, &region, f))
            continue;
        fits &= has_points_of(&view, f) && f->decomposition->is_mesh == r->is_on_mesh &&
                (!*field || (*field)->decomposition == f->decomposition);
        *field = f;
    }
    free(region.picks);
    r->c->views[number] = view;
    r->c->views[number].picks = NULL;
    return fits ? WEFT_OK
                : refuse_view(r, number,
                              "overlaps a field, and so must view all its points, with the ghosts, "
                              "in a kernel of that field's kind");
}

static void take_axes(weft_usage *u, const weft_graph_field *f) {
    u->axis_count = f->axis_count;
    memcpy(u->axes, f->axes, sizeof f->axes);
}

/* Lowering declares the views that differ from part to part. */
static weft_status declare(const recording *r, int number) {
    weft_view *view = &r->c->views[number];
    if (r->k->usages[number].axis_count == 0)
        return weft_graph_use_view(r->graph, weft_view_of_node(&r->given, number),
                                   number >= r->c->read_count, view);
    WEFT_TRY(weft_graph_use(r->graph, view->array, 0, false));
    weft_graph_align(r->graph, view->type);
    return WEFT_OK;
}

static void list_fields(const void *self, uint64_t *needed, uint64_t *written) {
    const weft_split_kernel *k = self;
    for (int i = 0; weft_has_points(&k->box) && i < k->callback->count; i++) {
        bool writes = i >= k->callback->read_count;
        weft_region region;
        if (k->usages[i].axis_count == 0 || !(writes || k->usages[i].reads_ghosts) ||
            weft_region_of_view(k->root->ctx, &k->callback->views[i], &region) != WEFT_OK)
            continue;
        for (int field = 0; field < k->root->field_count; field++)
            if (weft_touches(&region, &k->root->fields[field]))
                weft_put_field(writes ? written : needed, field);
    }
}

static weft_status open_kernel(recording *r, const weft_node *kernel) {
    weft_graph *graph = r->graph;
    WEFT_TRY(weft_graph_open_callback(graph, kernel, false, &r->given));
    r->c = graph->nodes[graph->current].argument;
    r->k = weft_zeroed_array(1, sizeof *r->k + (size_t)r->c->count * sizeof *r->k->usages);
    WEFT_TRY(WEFT_ALLOCATED(r->k));
    *r->k = (weft_split_kernel){weft_outermost(graph),
                                graph->current,
                                r->c,
                                .has_diagonals = !(r->given.flags & WEFT_NO_DIAGONALS),
                                .box.high = {1, 1, 1},
                                .first_access = graph->access_count};
    return weft_graph_hold(graph, r->k, free);
}

static weft_status close_kernel(const recording *r) {
    for (int i = 0; i < r->c->count; i++)
        WEFT_TRY(declare(r, i));
    r->k->access_count = r->graph->access_count - r->k->first_access;
    weft_statement statement = {r->is_on_mesh, r->k->node, r->k, .list_fields = list_fields,
                                .lower = weft_lower_split_kernel};
    return weft_graph_add_statement(r->graph, r->given.name, statement);
}

/* The first field that it writes, or else reads. */
static weft_status find_model(const recording *r, const weft_graph_field **model) {
    *model = NULL;
    for (int i = 0; !*model && i < r->c->count; i++)
        WEFT_TRY(find_field(r, (r->c->read_count + i) % r->c->count, model));
    return *model ? WEFT_OK
                  : WEFT_FAIL(WEFT_ERR_ARGUMENT,
                              "none of its views is a field; weft_graph_add_fields comes first");
}

static weft_status set_box(weft_split_kernel *k, const weft_graph_field *model,
                           const int64_t *offset, const int64_t *extent) {
    const int64_t *stride = model->view.stride;
    if (!offset != !extent)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "give both offset and extent, or neither");
    for (int i = 0; i < model->axis_count; i++) {
        const weft_point_axis *a = &model->axes[i];
        int64_t low = offset ? offset[i] : 0, count = extent ? extent[i] : a->owned;
        if (count < 0 || low < -a->below || count > a->owned + a->above - low)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "%" PRId64 " points from %" PRId64
                             " on do not fit dimension %d of its "
                             "field, which has %" PRId64 " between its ghosts",
                             count, low, i, a->owned);
        k->box.low[i] = low;
        k->box.high[i] = low + count;
    }
    k->interior = k->box;
    k->is_first_axis_fastest = llabs(stride[0]) < llabs(stride[model->axis_count - 1]);
    return WEFT_OK;
}

/* An array that is no field is cut too if it has the model's shape, with or without the ghosts. */
static void follow_model(const recording *r, int number, const weft_graph_field *model) {
    const weft_view *view = weft_view_of_node(&r->given, number);
    weft_usage *u = &r->k->usages[number];
    bool has_ghosts = !view->picks && view->dims >= model->axis_count, is_bare = has_ghosts;
    for (int i = 0; i < model->axis_count; i++) {
        has_ghosts &= view->extent[i] == model->view.extent[i];
        is_bare &= view->extent[i] == model->axes[i].owned && r->k->box.low[i] >= 0 &&
                   r->k->box.high[i] <= view->extent[i];
    }
    if (has_ghosts || is_bare)
        take_axes(u, model);
    for (int i = 0; is_bare && i < model->axis_count; i++)
        u->axes[i].below = u->axes[i].above = 0;
}

/* Keeps the interior clear of this field's ghosts. Past the domain's end it may reach further. */
static weft_status fit_reach(const recording *r, int number, const weft_graph_field *f) {
    weft_split_kernel *k = r->k;
    weft_usage *u = &k->usages[number];
    int crossed = 0;
    for (int i = 0; i < f->axis_count; i++) {
        const weft_point_axis *a = &f->axes[i];
        int64_t below = u->reach - k->box.low[i], above = k->box.high[i] + u->reach - a->owned;
        bool is_bounded = a->below > 0 || f->decomposition->halo.ranks[i] > 1 || a->receives[0];
        if (is_bounded && weft_max(below, above) > a->below)
            return refuse_view(r, number, "has too few ghosts for the kernel's box and reach");
        if (number >= r->c->read_count)
            continue;
        if (a->receives[0])
            k->interior.low[i] = weft_max(k->interior.low[i], u->reach);
        if (a->receives[1])
            k->interior.high[i] = weft_min(k->interior.high[i], a->owned - u->reach);
        crossed += (a->receives[0] && below > 0) || (a->receives[1] && above > 0);
    }
    bool leaves_block = false;
    for (int i = 0; i < f->axis_count; i++)
        leaves_block |= k->box.low[i] < 0 || k->box.high[i] > f->axes[i].owned;
    u->reads_ghosts = crossed > 0;
    f->decomposition->halo.corners |= crossed > 1 && (k->has_diagonals || leaves_block);
    return WEFT_OK;
}

static weft_status use_on_box(const recording *r, int number, int reach,
                              const weft_graph_field *model) {
    const weft_graph_field *f;
    WEFT_TRY(find_field(r, number, &f));
    if (reach < (f ? 0 : WEFT_EVERYWHERE))
        return refuse_view(
            r, number, f ? "is a field, so its reach must be 0 or more" : "has a negative reach");
    if (!f && reach > 0)
        return refuse_view(r, number, "has a reach, but is no field, so nothing fills its ghosts");
    if (!f && reach == 0)
        follow_model(r, number, model);
    if (!f)
        return WEFT_OK;
    if (f->axis_count != model->axis_count)
        return refuse_view(r, number, "has a halo of other dimensions than the kernel's box");
    take_axes(&r->k->usages[number], f);
    r->k->usages[number].reach = reach;
    return weft_has_points(&r->k->box) ? fit_reach(r, number, f) : WEFT_OK;
}

static weft_status add_box_kernel(recording *r, const weft_node *kernel, const int *reach,
                                  const int64_t *offset, const int64_t *extent) {
    const weft_graph_field *model;
    WEFT_TRY(open_kernel(r, kernel));
    WEFT_TRY(find_model(r, &model));
    WEFT_TRY(set_box(r->k, model, offset, extent));
    for (int i = 0; i < r->c->count; i++)
        WEFT_TRY(use_on_box(r, i, reach && i < r->c->read_count ? reach[i] : 0, model));
    return close_kernel(r);
}

weft_status weft_graph_add_box_kernel(weft_graph *graph, const weft_node *kernel, const int *reach,
                                      const int64_t *offset, const int64_t *extent, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    recording r = {.graph = graph};
    return weft_graph_conclude(graph, add_box_kernel(&r, kernel, reach, offset, extent), first,
                               node);
}

static weft_status mark_from_table(const recording *r, int number, const weft_graph_field *f,
                                   const weft_view *table, const char *entries, bool *is_rim) {
    const weft_ghosts *g = &f->decomposition->ghosts;
    for (int64_t point = 0; point < r->k->box.high[0]; point++) {
        for (int64_t slot = 0; slot < (table->dims == 2 ? table->extent[1] : 1); slot++) {
            int64_t at = point * table->stride[0] + slot * table->stride[1];
            int64_t neighbour = weft_index_at(entries + at * table->element_bytes, table->type, 0);
            if (neighbour >= g->base + g->owned + g->ghosts)
                return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                 "neighbours[%d] has %" PRId64 " in row %" PRId64
                                 ", but the field has only %" PRId64 " points",
                                 number, neighbour, point, g->owned + g->ghosts);
            is_rim[point] |= neighbour >= g->base + g->owned;
            r->k->usages[number].reads_ghosts |= neighbour >= g->base + g->owned;
        }
    }
    return WEFT_OK;
}

static weft_status read_table(const recording *r, int number, const weft_graph_field *f,
                              const weft_view *given, bool *is_rim) {
    weft_view table;
    weft_index_list list;
    weft_region region;
    WEFT_TRY(weft_view_read(given, &table, &list));
    WEFT_TRY(weft_check_indexing(table.type, 0));
    if (table.picks || table.dims < 1 || table.dims > 2 || table.extent[0] < r->k->box.high[0])
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "neighbours[%d] needs a row for each of the %" PRId64
                         " points, in its first dimension, and no index list",
                         number, r->k->box.high[0]);
    WEFT_TRY(weft_region_of_view(r->graph->ctx, &table, &region));
    int64_t before = (int64_t)(uintptr_t)table.array - region.low;
    const void *span = (const char *)table.array - before;
    void *copy = NULL;
    WEFT_TRY(weft_fetch(r->graph->ctx, &span, (region.high - region.low) / table.element_bytes,
                        table.type, &copy));
    weft_status status =
        mark_from_table(r, number, f, &table,
                        (const char *)span + before + table.offset * table.element_bytes, is_rim);
    free(copy);
    return status;
}

static weft_status use_on_mesh(const recording *r, int number, const weft_view *table,
                               bool *is_rim) {
    const weft_graph_field *f;
    weft_usage *u = &r->k->usages[number];
    int64_t points = r->k->box.high[0];
    WEFT_TRY(find_field(r, number, &f));
    u->is_indirect = table && table->array;
    if (!f)
        return u->is_indirect ? refuse_view(r, number,
                                            "has neighbours, but is no field, so nothing "
                                            "fills its ghosts")
                              : WEFT_OK;
    take_axes(u, f);
    if (u->is_indirect)
        return read_table(r, number, f, table, is_rim);
    if (points > f->axes->owned + f->axes->above)
        return refuse_view(r, number, "has fewer points than the kernel");
    for (int64_t point = f->axes->owned; number < r->c->read_count && point < points; point++)
        is_rim[point] = u->reads_ghosts = true;
    return WEFT_OK;
}

/* The interior is the longest run of points that read no ghost. */
static void find_interior(weft_split_kernel *k, const bool *is_rim) {
    k->interior = k->box;
    k->interior.high[0] = 0;
    for (int64_t point = 0, first = 0; point < k->box.high[0]; point++) {
        first = is_rim[point] ? point + 1 : first;
        if (point + 1 - first > k->interior.high[0] - k->interior.low[0]) {
            k->interior.low[0] = first;
            k->interior.high[0] = point + 1;
        }
    }
}

static weft_status add_mesh_kernel(recording *r, const weft_node *kernel,
                                   const weft_view *neighbours, int64_t points) {
    bool *is_rim;
    WEFT_TRY(open_kernel(r, kernel));
    if (points < 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "it cannot have %" PRId64 " points", points);
    r->k->box.high[0] = points;
    WEFT_TRY(WEFT_NEW_ZEROED(is_rim, points));
    weft_status status = WEFT_OK;
    for (int i = 0; status == WEFT_OK && i < r->c->count; i++)
        status = use_on_mesh(
            r, i, neighbours && i < r->c->read_count ? weft_view_at(neighbours, i) : NULL, is_rim);
    find_interior(r->k, is_rim);
    free(is_rim);
    return status == WEFT_OK ? close_kernel(r) : status;
}

weft_status weft_graph_add_mesh_kernel(weft_graph *graph, const weft_node *kernel,
                                       const weft_view *neighbours, int64_t points, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    recording r = {graph, .is_on_mesh = true};
    return weft_graph_conclude(graph, add_mesh_kernel(&r, kernel, neighbours, points), first, node);
}
