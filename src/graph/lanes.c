/* Where each node is queued. The schedule's busiest stream is the caller's own, so that a graph
 * without branches needs no event. */
#include "graph/nodes.h"

typedef struct usage {
    double cost;
    bool is_used, urgent;
    int lane;
} usage;

static bool is_queued(const weft_graph_node *node) {
    return !node->on_host && !(node->plan && node->traits.stream);
}

/* An urgent stream is one of Weft's, which has the priority, unless nothing runs beside it. */
static int choose_callers(const usage *streams, int count) {
    int best = -1, used = 0, any = -1;
    for (int i = 0; i < count; i++) {
        used += streams[i].is_used;
        any = streams[i].is_used ? i : any;
        if (streams[i].is_used && !streams[i].urgent &&
            (best < 0 || streams[i].cost > streams[best].cost))
            best = i;
    }
    return used == 1 ? any : best;
}

static weft_status open_lanes(weft_graph *graph, usage *streams) {
    const weft_device_ops *ops = graph->ctx->device.ops;
    int count = graph->table.streams, callers = choose_callers(streams, count), opened[2] = {0, 0};
    for (usage *s = streams; s < streams + count; s++) {
        if (!s->is_used || s - streams == callers)
            continue;
        s->lane = 1 + s->urgent * WEFT_OWN_LANES + opened[s->urgent]++ % WEFT_OWN_LANES;
        if (!graph->streams[s->lane])
            WEFT_TRY(ops->create_stream(s->urgent, &graph->streams[s->lane]));
    }
    return WEFT_OK;
}

weft_status weft_graph_assign_lanes(weft_graph *graph) {
    const weft_task *tasks = graph->table.tasks;
    usage *streams;
    WEFT_TRY(WEFT_NEW(graph->program.lanes, graph->count));
    WEFT_TRY(WEFT_NEW_ZEROED(streams, graph->table.streams));
    for (int place = 0; place < graph->count; place++) {
        usage *s = &streams[tasks[place].stream];
        if (is_queued(weft_node_at(graph, place)))
            *s = (usage){s->cost + tasks[place].cost, true, s->urgent || tasks[place].urgent,
                         WEFT_CALLERS_LANE};
    }
    weft_status status = open_lanes(graph, streams);
    for (int place = 0; place < graph->count; place++) {
        const weft_graph_node *node = weft_node_at(graph, place);
        graph->program.lanes[place] = node->on_host     ? WEFT_HOST_LANE
                                      : is_queued(node) ? streams[tasks[place].stream].lane
                                                        : WEFT_PLANS_LANE;
    }
    free(streams);
    return status;
}
