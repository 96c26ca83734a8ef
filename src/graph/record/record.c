/* Making graphs, and what all kinds of nodes have in common. */
#include "graph/record/record.h"

#include "core/random.h"
#include "core/view.h"
#include "graph/schedule/build.h"

#include <stdio.h>

enum {
    MAX_ROTATED = 10000
};

weft_status weft_graph_create(weft_context *ctx, weft_graph **graph) {
    WEFT_REQUIRE(graph);
    *graph = NULL;
    WEFT_REQUIRE(ctx);
    WEFT_TRY(WEFT_NEW_ZEROED(*graph, 1));
    (*graph)->ctx = weft_context_retain(ctx);
    (*graph)->last_barrier = -1;
    return WEFT_OK;
}

static void free_on_device(weft_graph *graph) {
    const weft_device_ops *ops = graph->ctx->device.ops;
    weft_context_wait(graph->ctx); /* if the device has failed, there is nothing to wait for */
    weft_graph_unbuild(graph);
    for (int physical = 0; physical < WEFT_PHYSICAL_STREAMS; physical++)
        ops->destroy_stream(graph->streams[physical]);
    for (int i = 0; i < graph->scalar_count; i++)
        ops->release(graph->scalars[i]);
}

void weft_graph_free(weft_graph *graph) {
    free_on_device(graph);
    weft_exchange_destroy(&graph->refresh);
    for (weft_graph_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->owns_plan)
            weft_exchange_destroy(&node->plan);
        free(node->name);
        free(node->argument);
    }
    for (int64_t i = 0; i < graph->access_count; i++)
        if (!graph->accesses[i].borrows_picks)
            free(graph->accesses[i].region.picks);
    for (int i = 0; i < graph->held_count; i++)
        graph->held[i].release(graph->held[i].object);
    weft_context_release(graph->ctx);
    void *arrays[] = {graph->held,
                      graph->followers,
                      graph->nodes,
                      graph->accesses,
                      graph->edges.list,
                      graph->claims,
                      graph->scalars,
                      graph->used,
                      graph->use_slots,
                      graph->use_types,
                      graph->sequence,
                      graph->turns,
                      graph->statements,
                      graph->loops,
                      graph->fields,
                      graph->assumed_fresh,
                      graph->written_fields,
                      graph->rotations.list,
                      graph->recorded,
                      graph->arrays,
                      graph->slots,
                      graph->spans,
                      graph};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

void weft_graph_destroy(weft_graph **graph) {
    if (!graph || !*graph)
        return;
    if (!(*graph)->parent)
        weft_graph_free(*graph);
    *graph = NULL;
}

weft_status weft_graph_require_recording(const weft_graph *graph, const weft_context *ctx) {
    if (graph->is_sealed)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "nothing can be added to a graph that has been built");
    if (ctx != graph->ctx)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "it belongs to another context than the graph");
    return WEFT_OK;
}

static weft_status make_name(int number, const char *name, const char *part, char **made) {
    char plain[32];
    snprintf(plain, sizeof plain, "node %d", number);
    name = name && *name ? name : plain;
    size_t bytes = strlen(name) + (part ? strlen(part) + 2 : 0) + 1;
    WEFT_TRY(WEFT_NEW(*made, (int64_t)bytes));
    snprintf(*made, bytes, "%s%s%s", name, part ? ": " : "", part ? part : "");
    return WEFT_OK;
}

weft_status weft_graph_open_node(weft_graph *graph, const char *name, const char *part,
                                 weft_graph_node node) {
    WEFT_TRY(weft_graph_require_recording(graph, graph->ctx));
    if (graph->count == WEFT_MAX_NODES)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "a graph has at most %d nodes", WEFT_MAX_NODES);
    WEFT_TRY(WEFT_GROW(graph->nodes, graph->count));
    WEFT_TRY(make_name(graph->count, name, part, &node.name));
    node.cost = 1;
    node.first = node.origin = graph->current = graph->count;
    node.first_use = graph->use_count;
    graph->nodes[graph->count++] = node;
    return graph->last_barrier < 0 ? WEFT_OK
                                   : weft_edges_add(&graph->edges, graph->last_barrier, node.first);
}

weft_status weft_graph_open_kernel(weft_graph *graph, const char *name, const char *part,
                                   weft_kernel_fn *kernel, const void *argument,
                                   size_t argument_bytes) {
    weft_graph_node node = {.kernel = kernel, .may_join = weft_is_gpu(&graph->ctx->device)};
    WEFT_TRY(weft_graph_open_node(graph, name, part, node));
    void **copy = &graph->nodes[graph->count - 1].argument;
    WEFT_TRY(WEFT_ALLOCATED(*copy = weft_array(1, argument_bytes)));
    memcpy(*copy, argument, argument_bytes);
    return WEFT_OK;
}

void weft_graph_attach(weft_graph *graph, int origin, bool precedes) {
    weft_graph_node *part = &graph->nodes[graph->count - 1];
    part->origin = origin;
    part->precedes_origin = precedes;
    part->next_part = graph->nodes[origin].next_part;
    graph->nodes[origin].next_part = graph->count - 1;
}

weft_status weft_graph_add_statement(weft_graph *graph, const char *name,
                                     weft_statement statement) {
    for (const char *at = name; at && *at; at++)
        statement.signature = weft_hash(statement.signature + (unsigned char)*at);
    statement.exchange = -1;
    WEFT_TRY(WEFT_GROW(graph->statements, graph->statement_count));
    graph->statements[graph->statement_count++] = statement;
    return WEFT_OK;
}

weft_status weft_graph_open_driven(weft_graph *graph, const char *name, weft_drive_fn *drive,
                                   void *self, uint64_t signature) {
    weft_graph_node node = {.drive = drive, .statement = graph->statement_count};
    WEFT_TRY(weft_graph_open_node(graph, name, NULL, node));
    return weft_graph_add_statement(graph, name,
                                    (weft_statement){signature, graph->current, .self = self});
}

void *weft_graph_find_driven(const weft_graph *graph, int node, weft_drive_fn *drive) {
    if (node < 0 || node >= graph->count)
        return NULL;
    for (const weft_graph_node *n = graph->nodes + graph->nodes[node].first;
         n <= graph->nodes + node; n++)
        if (n->drive == drive && n->statement < graph->statement_count)
            return graph->statements[n->statement].self;
    return NULL;
}

weft_status weft_graph_mention(weft_graph *graph, const void *array) {
    WEFT_TRY(WEFT_GROW(graph->used, graph->use_count));
    WEFT_TRY(WEFT_GROW(graph->use_types, graph->use_count));
    graph->use_types[graph->use_count] = WEFT_BYTES;
    graph->used[graph->use_count++] = (void *)array;
    return WEFT_OK;
}

weft_status weft_graph_access(weft_graph *graph, int64_t use, const weft_box *box, bool writes) {
    weft_access access = {.use = use, .node = graph->current, .writes = writes};
    if (weft_box_bytes(box) == 0)
        return WEFT_OK;
    WEFT_TRY(WEFT_GROW(graph->accesses, graph->access_count));
    WEFT_TRY(weft_region_of(graph->used[use], box, &access.region));
    graph->accesses[graph->access_count++] = access;
    return WEFT_OK;
}

weft_status weft_graph_access_view(weft_graph *graph, int64_t use, const weft_view *view,
                                   bool writes) {
    weft_box box;
    WEFT_TRY(weft_view_to_box(view, &box));
    return weft_graph_access(graph, use, &box, writes);
}

weft_status weft_graph_access_again(weft_graph *graph, int64_t use, weft_access access) {
    WEFT_TRY(WEFT_GROW(graph->accesses, graph->access_count));
    graph->accesses[graph->access_count++] =
        (weft_access){access.region, use, graph->current, access.writes, .borrows_picks = true};
    return WEFT_OK;
}

weft_status weft_graph_use(weft_graph *graph, const void *array, int64_t bytes, bool writes) {
    weft_box box = weft_box_of_bytes(0, 0, bytes);
    WEFT_TRY(weft_graph_mention(graph, array));
    graph->nodes[graph->current].use_count++;
    return weft_graph_access(graph, graph->use_count - 1, &box, writes);
}

weft_status weft_graph_use_view(weft_graph *graph, const weft_view *given, bool writes,
                                weft_view *ours) {
    weft_index_list list;
    weft_box box;
    WEFT_TRY(weft_view_read(given, ours, &list));
    WEFT_TRY(weft_graph_use(graph, ours->array, 0, writes));
    weft_graph_align(graph, ours->type);
    WEFT_TRY(weft_fetch_box(graph->ctx, ours, &list, &box));
    ours->picks = NULL;
    weft_status status = weft_graph_access(graph, graph->use_count - 1, &box, writes);
    free((void *)box.from.picks);
    return status;
}

void weft_graph_align(weft_graph *graph, weft_type type) {
    graph->use_types[graph->use_count - 1] = (uint8_t)type;
}

void weft_graph_keep_direct(weft_graph *graph) {
    graph->nodes[graph->count - 1].may_join = false;
}

weft_status weft_graph_claim(weft_graph *graph, const void *thing) {
    WEFT_TRY(WEFT_GROW(graph->claims, graph->claim_count));
    graph->claims[graph->claim_count++] = (weft_claim){thing, graph->current};
    return WEFT_OK;
}

weft_status weft_graph_hold(weft_graph *graph, void *object, weft_release_fn *release) {
    weft_status status = WEFT_GROW(graph->held, graph->held_count);
    if (status == WEFT_OK)
        graph->held[graph->held_count++] = (weft_held){object, release};
    else
        release(object);
    return status;
}

int weft_graph_next_node(const weft_graph *graph) {
    return graph->count;
}

/* A graph that has been built stays usable. */
weft_status weft_graph_note_recording(weft_graph *graph, weft_status status) {
    return graph->is_sealed ? status : weft_failure_note(&graph->failure, status);
}

weft_status weft_graph_conclude(weft_graph *graph, weft_status status, int first, int *node) {
    if (node)
        *node = status == WEFT_OK ? graph->count - 1 : -1;
    if (status == WEFT_OK)
        graph->nodes[graph->count - 1].first = first;
    else if (first < graph->count)
        weft_set_error("%s: %s", graph->nodes[first].name, weft_last_error());
    else
        weft_set_error("node %d: %s", first, weft_last_error());
    return weft_graph_note_recording(graph, status);
}

static weft_status add_barrier(weft_graph *graph, const char *name) {
    int barrier = graph->count;
    WEFT_TRY(weft_graph_open_node(graph, name ? name : "barrier", NULL,
                                  (weft_graph_node){.is_barrier = true, .may_join = true}));
    graph->nodes[barrier].cost = 0;
    for (int earlier = graph->last_barrier + 1; earlier < barrier; earlier++)
        WEFT_TRY(weft_edges_add(&graph->edges, earlier, barrier));
    graph->last_barrier = barrier;
    return WEFT_OK;
}

weft_status weft_graph_add_barrier(weft_graph *graph, const char *name, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    return weft_graph_conclude(graph, add_barrier(graph, name), first, node);
}

static weft_status add_edge(weft_graph *graph, int earlier, int later) {
    WEFT_TRY(weft_graph_require_recording(graph, graph->ctx));
    WEFT_TRY(weft_graph_require_node(graph, earlier));
    WEFT_TRY(weft_graph_require_node(graph, later));
    for (int node = graph->nodes[later].first; node <= later; node++)
        WEFT_TRY(weft_edges_add(&graph->edges, earlier, node));
    return WEFT_OK;
}

weft_status weft_graph_add_edge(weft_graph *graph, int earlier, int later) {
    WEFT_REQUIRE(graph);
    return weft_graph_note_recording(graph, add_edge(graph, earlier, later));
}

static weft_status set_cost(weft_graph *graph, int node, double cost) {
    WEFT_TRY(weft_graph_require_node(graph, node));
    if (!(cost >= 0 && cost <= 1e100))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s: a cost is 0 to 1e100, not %g",
                         graph->nodes[node].name, cost);
    graph->nodes[node].cost = cost;
    return WEFT_OK;
}

weft_status weft_graph_set_cost(weft_graph *graph, int node, double cost) {
    WEFT_REQUIRE(graph);
    return weft_graph_note_recording(graph, set_cost(graph, node, cost));
}

static weft_status add_scalar(weft_graph *graph, double value, double **scalar) {
    WEFT_REQUIRE(scalar);
    WEFT_TRY(WEFT_GROW(graph->scalars, graph->scalar_count));
    WEFT_TRY(weft_malloc(graph->ctx, sizeof value, (void **)scalar));
    graph->scalars[graph->scalar_count++] = *scalar;
    return weft_copy(graph->ctx, *scalar, &value, sizeof value);
}

weft_status weft_graph_add_scalar(weft_graph *graph, double value, double **scalar) {
    WEFT_REQUIRE(graph);
    return weft_graph_note_recording(graph, add_scalar(graph, value, scalar));
}

/* CUDA has read plain host memory when the call returns. */
weft_status weft_graph_set_scalar(weft_graph *graph, double *scalar, double value) {
    WEFT_REQUIRE(graph);
    WEFT_REQUIRE(scalar);
    const weft_context *ctx = graph->ctx;
    WEFT_TRY(weft_activate(ctx));
    if (ctx->device.ops->is_capturing(&ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "setting a scalar cannot be captured in a CUDA graph");
    return ctx->device.ops->copy(&ctx->stream, scalar, &value, sizeof value);
}

weft_status weft_graph_get_scalar(weft_graph *graph, const double *scalar, double *value) {
    WEFT_REQUIRE(graph);
    WEFT_REQUIRE(scalar);
    WEFT_REQUIRE(value);
    return weft_copy(graph->ctx, value, scalar, sizeof *value);
}

static weft_status add_rotation(weft_graph *graph, void *const *arrays, int count) {
    WEFT_TRY(weft_graph_require_recording(graph, graph->ctx));
    WEFT_REQUIRE(arrays);
    if (count < 2)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a rotation needs two arrays or more, not %d", count);
    if (count > MAX_ROTATED)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "a rotation has at most %d arrays, not %d", MAX_ROTATED,
                         count);
    for (int i = 0; i < count; i++) {
        for (int earlier = 0; arrays[i] && earlier < i; earlier++)
            if (arrays[earlier] == arrays[i])
                return WEFT_FAIL(WEFT_ERR_ARGUMENT, "arrays %d and %d of a rotation are the same",
                                 earlier, i);
        WEFT_TRY(weft_graph_mention(graph, arrays[i]));
    }
    for (weft_graph *outer = graph; outer; outer = outer->parent)
        outer->moves_arrays = true;
    return weft_edges_add(&graph->rotations, (int)graph->use_count - count, (int)graph->use_count);
}

weft_status weft_graph_add_rotation(weft_graph *graph, void *const *arrays, int count) {
    WEFT_REQUIRE(graph);
    return weft_graph_note_recording(graph, add_rotation(graph, arrays, count));
}
