/* The preconditions of calls on a graph, and its lists of operations. */
#include "graph/nodes.h"

#include "graph/loops/loop.h"

weft_status weft_ops_add(weft_ops *ops, weft_op_kind kind, int place, int number) {
    WEFT_TRY(WEFT_GROW(ops->list, ops->count));
    ops->list[ops->count++] = (weft_op){kind, place, number};
    return WEFT_OK;
}

weft_status weft_graph_require_node(const weft_graph *graph, int node) {
    if (node >= 0 && node < graph->count)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the graph has %d nodes, so no node %d", graph->count,
                     node);
}

weft_status weft_graph_require_built(const weft_graph *graph) {
    WEFT_REQUIRE(graph);
    if (graph->is_running)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a callback may not call its graph");
    return graph->is_built ? WEFT_OK : WEFT_FAIL(WEFT_ERR_ARGUMENT, "the graph has not been built");
}

static weft_status require_idle_plans(const weft_graph *graph) {
    for (int i = 0; i < graph->claim_count; i++) {
        const weft_graph_node *node = &graph->nodes[graph->claims[i].node];
        if (node->plan && weft_exchange_is_in_flight(node->plan))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s: the plan has a run in flight: end it first",
                             node->name);
    }
    for (int i = 0; i < graph->loop_count; i++)
        WEFT_TRY(require_idle_plans(graph->loops[i]->body));
    return WEFT_OK;
}

weft_status weft_graph_require_outermost(const weft_graph *graph) {
    if (!graph->parent)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "this is the body of a loop; give the call the graph that has the loop");
}

weft_status weft_graph_require_idle(const weft_graph *graph) {
    WEFT_TRY(weft_graph_require_built(graph));
    WEFT_TRY(weft_graph_require_outermost(graph));
    WEFT_TRY(require_idle_plans(graph));
    return weft_activate(graph->ctx);
}

bool weft_graph_is_trial(const weft_graph *graph) {
    return graph->is_trial;
}
