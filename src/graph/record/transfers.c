/* Nodes that run an exchange plan: the user's, or one that the graph makes for a copy or a sum. */
#include "graph/nodes.h"

#include "core/random.h"
#include "core/view.h"
#include "graph/record/record.h"

static weft_status open_exchange(weft_graph *graph, const char *name, const char *part,
                                 weft_graph_node node) {
    WEFT_TRY(weft_exchange_get_traits(node.plan, node.reverse, &node.traits));
    WEFT_TRY(weft_graph_require_recording(graph, node.traits.ctx));
    if ((unsigned)node.reduction > WEFT_MAX)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_reduction", (int)node.reduction);
    node.on_host = weft_is_gpu(&graph->ctx->device) && node.traits.on_host;
    node.may_join = node.traits.capturable && weft_is_gpu(&graph->ctx->device);
    WEFT_TRY(weft_graph_open_node(graph, name, part, node));
    return node.owns_plan ? WEFT_OK : weft_graph_claim(graph, node.plan);
}

weft_status weft_graph_open_routed(weft_graph *graph, const char *name, const char *part,
                                   weft_exchange *plan) {
    return open_exchange(graph, name, part, (weft_graph_node){.plan = plan, .is_routed = true});
}

static weft_status declare_box(void *argument, int array, const weft_box *box, bool sent) {
    weft_graph *graph = argument;
    const weft_graph_node *node = &graph->nodes[graph->count - 1];
    return weft_graph_access(graph, node->first_use + array, box, sent == node->reverse);
}

weft_status weft_graph_open_exchange(weft_graph *graph, const char *name, const char *part,
                                     weft_exchange *plan, const void *const *arrays,
                                     bool declares) {
    WEFT_TRY(open_exchange(graph, name, part, (weft_graph_node){.plan = plan}));
    for (int i = 0; i < graph->nodes[graph->count - 1].traits.arrays; i++)
        WEFT_TRY(weft_graph_use(graph, arrays[i], 0, false));
    return declares ? weft_exchange_visit(plan, declare_box, graph) : WEFT_OK;
}

static void release_plan(void *plan) {
    weft_exchange_destroy(&(weft_exchange *){plan});
}

static weft_status add_plan(weft_graph *graph, const char *name, const char *part,
                            weft_graph_node node) {
    node.is_users_plan = !node.owns_plan;
    WEFT_TRY(open_exchange(graph, name, part, node));
    if (node.is_users_plan) {
        weft_exchange_retain(node.plan);
        WEFT_TRY(weft_graph_hold(graph, node.plan, release_plan));
    }
    for (int i = 0; i < graph->nodes[graph->count - 1].traits.arrays; i++)
        WEFT_TRY(weft_graph_use(graph, weft_exchange_array(node.plan, i), 0, false));
    return weft_exchange_visit(node.plan, declare_box, graph);
}

weft_status weft_graph_open_own_plan(weft_graph *graph, const char *name, const char *part,
                                     weft_exchange *plan) {
    int first = graph->count;
    weft_status status =
        add_plan(graph, name, part, (weft_graph_node){.plan = plan, .owns_plan = true});
    if (graph->count == first)
        weft_exchange_destroy(&plan);
    return status;
}

weft_status weft_graph_add_exchange(weft_graph *graph, const char *name, weft_exchange *plan,
                                    int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    return weft_graph_conclude(graph, add_plan(graph, name, NULL, (weft_graph_node){.plan = plan}),
                               first, node);
}

weft_status weft_graph_add_reverse(weft_graph *graph, const char *name, weft_exchange *plan,
                                   weft_reduction reduction, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    weft_graph_node added = {.plan = plan, .reverse = true, .reduction = reduction};
    return weft_graph_conclude(graph, add_plan(graph, name, NULL, added), first, node);
}

weft_status weft_region_of_view(const weft_context *ctx, const weft_view *given,
                                weft_region *region) {
    weft_view view;
    weft_index_list list;
    weft_box box;
    WEFT_TRY(weft_view_read(given, &view, &list));
    WEFT_TRY(weft_fetch_box(ctx, &view, &list, &box));
    weft_status status = weft_region_of(view.array, &box, region);
    free((void *)box.from.picks);
    return status;
}

static weft_status create_copy(weft_context *ctx, const weft_view *from, const weft_view *to,
                               weft_exchange **plan) {
    weft_region source = {0}, target = {0};
    WEFT_TRY(weft_activate(ctx));
    weft_status status = weft_region_of_view(ctx, from, &source);
    if (status == WEFT_OK)
        status = weft_region_of_view(ctx, to, &target);
    if (status == WEFT_OK)
        status =
            weft_exchange_create_copy(ctx, from, to, weft_regions_overlap(&source, &target), plan);
    free(source.picks);
    free(target.picks);
    return status;
}

weft_status weft_graph_open_copy(weft_graph *graph, const char *name, const char *part,
                                 const weft_view *from, const weft_view *to) {
    weft_exchange *plan = NULL;
    weft_status made = create_copy(graph->ctx, from, to, &plan);
    if (made == WEFT_OK)
        return weft_graph_open_own_plan(graph, name, part, plan);
    weft_exchange_destroy(&plan);
    return made;
}

weft_status weft_graph_add_copy(weft_graph *graph, const char *name, const weft_view *from,
                                const weft_view *to, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    return weft_graph_conclude(graph, weft_graph_open_copy(graph, name, NULL, from, to), first,
                               node);
}

/* Collective. Allreduces meet in the order of the calls, and only their names can show a mix-up. */
static weft_status require_same_name(const weft_context *ctx, const char *name) {
    uint64_t own = 0;
    for (const char *at = name; at && *at; at++)
        own = weft_hash(own + (unsigned char)*at);
    uint64_t first = own;
    WEFT_TRY(weft_broadcast(ctx, &first, sizeof first, 0));
    return weft_agree(ctx, own == first
                               ? WEFT_OK
                               : WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                           "the allreduce '%s' meets one of another name on rank "
                                           "0; all ranks add theirs in the same order",
                                           name ? name : ""));
}

weft_status weft_graph_add_allreduce(weft_graph *graph, const char *name, const weft_view *sent,
                                     const weft_view *received, weft_reduction reduction,
                                     int *node) {
    WEFT_REQUIRE(graph);
    weft_exchange *plan = NULL;
    weft_status made = weft_meet(graph->ctx, WEFT_CALL_GRAPH_ALLREDUCE, 0);
    if (made == WEFT_OK)
        made = require_same_name(graph->ctx, name);
    if (made == WEFT_OK)
        made = weft_exchange_create_flagged_allreduce(graph->ctx, sent, received, reduction, &plan);
    int first = graph->count;
    if (made == WEFT_OK)
        made = weft_graph_open_own_plan(graph, name, NULL, plan);
    return weft_graph_conclude(graph, made, first, node);
}
