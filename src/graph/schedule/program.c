/* The order in which the host does a step.
 *
 * It launches all that can be launched before it waits for anything, and first what it will have to
 * wait for soonest. Neighbours that have the same such deadline form a segment. Nothing is queued
 * before all that it depends on is, so the device never waits for MPI. */
#include "graph/schedule/program.h"

#include "graph/schedule/events.h"
#include "graph/schedule/heap.h"

typedef struct planner {
    weft_graph *graph;
    weft_program *program;
    int *pending, *deadline;
    weft_heap queued, on_host; /* that are ready */
    weft_heap in_flight;       /* with the driven nodes that are ready, which keep the same order */
    int *unposted, unposted_count;
    int gathered; /* of the segment_places */
} planner;

/* At one deadline exchanges go first, and segments last, so that more can join them. */
static double key_of(const planner *p, int place) {
    const weft_graph_node *node = weft_node_at(p->graph, place);
    return weft_is_split(node) ? -1 : 2.0 * p->deadline[place] + node->may_join;
}

static void release(planner *p, int place) {
    const weft_graph_node *node = weft_node_at(p->graph, place);
    if (--p->pending[place] > 0)
        return;
    if (node->drive)
        weft_heap_push(&p->in_flight, 0, place);
    else
        weft_heap_push(node->on_host ? &p->on_host : &p->queued, key_of(p, place), place);
}

static void release_after(planner *p, int place) {
    WEFT_FOR_EACH(later, p->graph->table.dag.after, place)
        release(p, *later);
}

/* A callback or a loop may launch many kernels, so it counts as two. */
static int count_streams(const planner *p, const int *places, int count, int *launches) {
    bool seen[WEFT_PHYSICAL_STREAMS] = {false};
    int streams = 0;
    for (const int *place = places; place < places + count; place++) {
        const weft_graph_node *node = weft_node_at(p->graph, *place);
        bool works = node->kernel || node->plan,
             *is_seen = &seen[p->program->physical_streams[*place]];
        *launches += works + (node->calls_user || node->is_loop);
        streams += works && !*is_seen;
        *is_seen |= works;
    }
    return streams;
}

static weft_status emit_segment(planner *p) {
    const weft_device *device = &p->graph->ctx->device;
    weft_program *program = p->program;
    weft_graph_segment segment = {.places = program->segment_places + p->gathered};
    for (double key = p->queued.items->key; p->queued.count > 0 && p->queued.items->key == key;)
        release_after(p, segment.places[segment.count++] = weft_heap_pop(&p->queued));
    int launches = 0;
    segment.width = count_streams(p, segment.places, segment.count, &launches);
    bool pays = weft_is_gpu(device) ? p->graph->options.capture && launches > 1
                                    : device->threads > 1 && segment.width > 1;
    if (!pays || p->graph->options.serial) {
        for (int i = 0; i < segment.count; i++)
            WEFT_TRY(weft_ops_add(&program->ops, WEFT_OP_RUN, segment.places[i], 0));
        return WEFT_OK;
    }
    for (int i = 0; i < segment.count; i++)
        program->owners[segment.places[i]] = segment.places[0];
    p->gathered += segment.count;
    WEFT_TRY(WEFT_GROW(program->segments, program->segment_count));
    program->segments[program->segment_count] = segment;
    return weft_ops_add(&program->ops, WEFT_OP_SEGMENT, segment.places[0],
                        program->segment_count++);
}

/* An exchange that waits for a GPU is posted only when the host has nothing left to launch. */
static weft_status emit_node(planner *p, int place) {
    const weft_graph_node *node = weft_node_at(p->graph, place);
    if (!weft_is_split(node)) {
        release_after(p, place);
        return weft_ops_add(&p->program->ops, WEFT_OP_RUN, place, 0);
    }
    weft_heap_push(&p->in_flight, 0, place);
    WEFT_TRY(weft_ops_add(&p->program->ops, WEFT_OP_LAUNCH, place, 0));
    if (!node->traits.stream)
        return weft_ops_add(&p->program->ops, WEFT_OP_POST, place, 0);
    p->unposted[p->unposted_count++] = place;
    return WEFT_OK;
}

static weft_status emit_next(planner *p) {
    if (p->queued.count > 0)
        return weft_node_at(p->graph, p->queued.items->node)->may_join
                   ? emit_segment(p)
                   : emit_node(p, weft_heap_pop(&p->queued));
    for (int i = 0; i < p->unposted_count; i++)
        WEFT_TRY(weft_ops_add(&p->program->ops, WEFT_OP_POST, p->unposted[i], 0));
    p->unposted_count = 0;
    if (p->on_host.count > 0)
        return emit_node(p, weft_heap_pop(&p->on_host));
    int place = weft_heap_pop(&p->in_flight);
    release_after(p, place);
    return weft_ops_add(&p->program->ops,
                        weft_node_at(p->graph, place)->drive ? WEFT_OP_RUN : WEFT_OP_FINISH, place,
                        0);
}

static weft_status order_work(planner *p) {
    const weft_dag *dag = &p->graph->table.dag;
    for (int place = dag->count - 1; place >= 0; place--) {
        const weft_graph_node *node = weft_node_at(p->graph, place);
        bool blocks = node->on_host || node->drive || weft_is_split(node);
        p->program->involves_host |= blocks;
        p->program->owners[place] = place;
        p->deadline[place] = blocks ? place : dag->count;
        WEFT_FOR_EACH(later, dag->after, place)
            p->deadline[place] = (int)weft_min(p->deadline[place], p->deadline[*later]);
        p->pending[place] = weft_degree(dag->before, place) + 1;
        release(p, place);
    }
    while (p->queued.count + p->on_host.count + p->in_flight.count > 0)
        WEFT_TRY(emit_next(p));
    return WEFT_OK;
}

static weft_status allocate(planner *p, int count) {
    WEFT_TRY(WEFT_NEW(p->program->owners, count));
    WEFT_TRY(WEFT_NEW(p->program->segment_places, count));
    WEFT_TRY(WEFT_NEW(p->program->in_flight, count));
    WEFT_TRY(WEFT_NEW_ZEROED(p->program->ended, count));
    WEFT_TRY(WEFT_NEW(p->pending, count));
    WEFT_TRY(WEFT_NEW(p->deadline, count));
    WEFT_TRY(WEFT_NEW(p->unposted, count));
    WEFT_TRY(WEFT_NEW(p->queued.items, count));
    WEFT_TRY(WEFT_NEW(p->on_host.items, count));
    return WEFT_NEW(p->in_flight.items, count);
}

weft_status weft_graph_write_program(weft_graph *graph) {
    planner p = {graph, .program = &graph->program};
    weft_status status = allocate(&p, graph->count);
    if (status == WEFT_OK)
        status = order_work(&p);
    void *arrays[] = {p.pending,      p.deadline,      p.unposted,
                      p.queued.items, p.on_host.items, p.in_flight.items};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    return status == WEFT_OK && weft_is_gpu(&graph->ctx->device) ? weft_graph_add_events(graph)
                                                                 : status;
}
