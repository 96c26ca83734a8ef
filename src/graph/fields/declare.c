/* Declaring fields, and the exchange plans that fill their ghosts. */
#include "graph/fields/fields.h"

#include "core/random.h"
#include "core/view.h"
#include "graph/record/record.h"

enum {
    MAX_FIELDS = 10000
};

static void free_decomposition(void *object) {
    weft_field_spread *d = object;
    free((void *)d->ghosts.owned_indices);
    free((void *)d->ghosts.ghost_indices);
    free(d);
}

static weft_status open_decomposition(weft_graph *graph, const weft_view *fields, int count,
                                      weft_field_spread **d) {
    WEFT_TRY(weft_graph_require_recording(graph, graph->ctx));
    WEFT_TRY(weft_graph_require_outermost(graph));
    WEFT_TRY(weft_check_fields(fields, count));
    if (count > MAX_FIELDS - graph->field_count)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "a graph has at most %d fields", MAX_FIELDS);
    WEFT_TRY(WEFT_NEW_ZEROED(*d, 1));
    return weft_graph_hold(graph, *d, free_decomposition);
}

static weft_status keep_field(weft_graph *graph, weft_graph_field field) {
    WEFT_TRY(weft_region_of_view(graph->ctx, &field.view, &field.region));
    if (weft_view_points(&field.view, 0) == 0)
        field.region.high = field.region.low;
    for (int other = 0; other < graph->field_count; other++)
        if (weft_touches(&field.region, &graph->fields[other]))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "fields %d and %d overlap", other,
                             graph->field_count);
    WEFT_TRY(weft_graph_mention(graph, field.view.array));
    WEFT_TRY(WEFT_GROW(graph->fields, graph->field_count));
    graph->fields[graph->field_count++] = field;
    return WEFT_OK;
}

static weft_status add_grid_field(weft_graph *graph, weft_field_spread *d, const weft_view *view) {
    const weft_halo *h = &d->halo;
    weft_graph_field f = {.decomposition = d, .axis_count = h->dims};
    WEFT_TRY(weft_read_halo_field(h, view, graph->field_count, &f.view));
    for (int dim = h->dims - 1, rest = graph->ctx->rank; dim >= 0; rest /= h->ranks[dim--]) {
        int place = rest % h->ranks[dim];
        f.axes[dim] = (weft_point_axis){
            dim,
            h->width[dim],
            f.view.extent[dim] - 2 * h->width[dim],
            h->width[dim],
            {h->periodic[dim] || place > 0, h->periodic[dim] || place < h->ranks[dim] - 1}};
    }
    return keep_field(graph, f);
}

static weft_status add_fields(weft_graph *graph, const weft_halo *halo, const weft_view *fields,
                              int count) {
    weft_field_spread *d;
    WEFT_TRY(open_decomposition(graph, fields, count, &d));
    WEFT_TRY(weft_read_halo(graph->ctx, halo, &d->halo));
    uint64_t signature = weft_hash_pair((uint64_t)count, (uint64_t)d->halo.dims);
    for (int dim = 0; dim < d->halo.dims; dim++)
        signature = weft_hash_pair(signature + (uint64_t)d->halo.width[dim],
                                   2 * (uint64_t)d->halo.ranks[dim] + !d->halo.periodic[dim]);
    for (int i = 0; i < count; i++)
        WEFT_TRY(add_grid_field(graph, d, weft_view_at(fields, i)));
    return weft_graph_add_statement(graph, "fields", (weft_statement){signature, .node = -1});
}

weft_status weft_graph_add_fields(weft_graph *graph, const weft_halo *halo, const weft_view *fields,
                                  int field_count) {
    WEFT_REQUIRE(graph);
    return weft_graph_note_recording(graph, add_fields(graph, halo, fields, field_count));
}

static weft_status copy_list(const void *list, int64_t count, weft_type type, const void **copy) {
    if (!list)
        return WEFT_OK;
    void *room = weft_array(count, weft_type_bytes(type));
    WEFT_TRY(WEFT_ALLOCATED(room));
    *copy = memcpy(room, list, (size_t)count * weft_type_bytes(type));
    return WEFT_OK;
}

static weft_status add_mesh_field(weft_graph *graph, weft_field_spread *d, const weft_view *view) {
    const weft_ghosts *g = &d->ghosts;
    weft_graph_field f = {.decomposition = d, .axis_count = 1};
    weft_index_list list;
    WEFT_TRY(weft_view_read(view, &f.view, &list));
    uint64_t numbering = ~g->whole_dims & (WEFT_DIM(f.view.dims) - 1);
    int dim = numbering ? __builtin_ctzll(numbering) : 0;
    if (f.view.picks || numbering != WEFT_DIM(dim) || f.view.extent[dim] < g->owned + g->ghosts)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "field %d needs exactly one dimension outside whole_dims, with room for "
                         "%" PRId64 " points, and no index list",
                         graph->field_count, g->owned + g->ghosts);
    f.axes[0] = (weft_point_axis){dim, 0, g->owned, f.view.extent[dim] - g->owned, {false, true}};
    return keep_field(graph, f);
}

static weft_status add_mesh_fields(weft_graph *graph, const weft_ghosts *ghosts,
                                   const weft_view *fields, int count) {
    weft_field_spread *d;
    weft_ghosts g;
    WEFT_TRY(open_decomposition(graph, fields, count, &d));
    WEFT_TRY(weft_read_ghosts(ghosts, &g));
    *d = (weft_field_spread){.is_mesh = true, .ghosts = g};
    d->ghosts.owned_indices = d->ghosts.ghost_indices = NULL;
    WEFT_TRY(copy_list(g.owned_indices, g.owned, g.index_type, &d->ghosts.owned_indices));
    WEFT_TRY(copy_list(g.ghost_indices, g.ghosts, g.index_type, &d->ghosts.ghost_indices));
    for (int i = 0; i < count; i++)
        WEFT_TRY(add_mesh_field(graph, d, weft_view_at(fields, i)));
    return weft_graph_add_statement(graph, "mesh fields",
                                    (weft_statement){(uint64_t)count, .node = -1});
}

weft_status weft_graph_add_mesh_fields(weft_graph *graph, const weft_ghosts *ghosts,
                                       const weft_view *fields, int field_count) {
    WEFT_REQUIRE(graph);
    return weft_graph_note_recording(graph, add_mesh_fields(graph, ghosts, fields, field_count));
}

weft_status weft_graph_agree_on_corners(weft_graph *graph) {
    for (const weft_graph_field *f = graph->fields; f < graph->fields + graph->field_count; f++) {
        int64_t corners = f->decomposition->halo.corners != 0;
        if (f > graph->fields && f[-1].decomposition == f->decomposition)
            continue;
        WEFT_TRY(weft_reduce(graph->ctx, &corners, 1, WEFT_MAX));
        f->decomposition->halo.corners = (int)corners;
    }
    return WEFT_OK;
}

static weft_status fill_plan(const weft_graph *root, const uint64_t *set, weft_exchange **plan) {
    for (int number = 0; number < root->field_count; number++) {
        const weft_graph_field *f = &root->fields[number];
        if (!weft_has_field(set, number))
            continue;
        if (!*plan)
            WEFT_TRY(weft_exchange_create(root->ctx, NULL, plan));
        WEFT_TRY(f->decomposition->is_mesh
                     ? weft_exchange_add_ghosts(*plan, &f->decomposition->ghosts, &f->view, number)
                     : weft_exchange_add_halo(*plan, &f->decomposition->halo, &f->view, 1, number));
    }
    return *plan ? weft_exchange_commit(*plan) : WEFT_OK;
}

weft_status weft_graph_plan_exchange(const weft_graph *graph, const uint64_t *set,
                                     weft_exchange **plan) {
    *plan = NULL;
    weft_status status = fill_plan(weft_outermost(graph), set, plan);
    if (status != WEFT_OK)
        weft_exchange_destroy(plan);
    return status;
}

weft_status weft_graph_refresh_fields(weft_graph *graph) {
    return graph->refresh ? weft_exchange_run(graph->refresh) : WEFT_OK;
}
