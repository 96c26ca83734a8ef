/* Inserting events between the segments and single nodes of a step, and then within each segment.
 * Each list of operations forks from one stream, its origin, and has rejoined that by its end. */
#include "graph/schedule/events.h"

typedef struct item {
    bool is_awaited, has_successor;
    int last_waiter; /* plus one */
} item;

typedef struct inserter {
    weft_graph *graph;
    int origin;  /* the first place of the segment, or -1 for the step */
    int fork;    /* its event */
    item *items; /* by event */
    weft_ops merged;
} inserter;

static bool needs_event(const weft_graph *graph, int earlier, int later) {
    const int *physical_streams = graph->program.physical_streams;
    int from = earlier < 0 ? WEFT_CALLERS_STREAM : physical_streams[earlier],
        to = later < 0 ? WEFT_CALLERS_STREAM : physical_streams[later];
    if (from == WEFT_PLANS_STREAM && to == from)
        return weft_node_at(graph, earlier)->plan != weft_node_at(graph, later)->plan;
    return from != WEFT_HOST_STREAM && from != to;
}

static weft_status wait_for(inserter *w, int waiter, int event) {
    w->items[event].is_awaited = true;
    return weft_ops_add(&w->merged, WEFT_OP_WAIT, waiter, event);
}

/* What stands for a place in this list, or -1 if it is outside. */
static int item_of(const inserter *w, int place) {
    int owner = w->graph->program.owners[place];
    return w->origin < 0 ? owner : owner == w->origin ? place : -1;
}

static weft_status add_waits(inserter *w, int waiter, const int *places, int count) {
    bool is_root = true;
    for (const int *place = places; place < places + count; place++) {
        WEFT_FOR_EACH(before, w->graph->table.dag.before, *place) {
            int earlier = item_of(w, *before);
            if (earlier < 0 || earlier == waiter || w->items[earlier].last_waiter == waiter + 1)
                continue;
            is_root = false;
            w->items[earlier].has_successor = true;
            w->items[earlier].last_waiter = waiter + 1;
            if (needs_event(w->graph, earlier, waiter))
                WEFT_TRY(wait_for(w, waiter, earlier));
        }
    }
    return is_root && needs_event(w->graph, w->origin, waiter) ? wait_for(w, waiter, w->fork)
                                                               : WEFT_OK;
}

static bool ends_item(weft_op op) {
    return op.kind == WEFT_OP_RUN || op.kind == WEFT_OP_SEGMENT || op.kind == WEFT_OP_FINISH;
}

static weft_status add_op(inserter *w, weft_op op) {
    const weft_graph_segment *segments = w->graph->program.segments;
    if (op.kind == WEFT_OP_SEGMENT)
        WEFT_TRY(add_waits(w, op.place, segments[op.number].places, segments[op.number].count));
    else if (op.kind == WEFT_OP_RUN || op.kind == WEFT_OP_LAUNCH)
        WEFT_TRY(add_waits(w, op.place, &op.place, 1));
    WEFT_TRY(weft_ops_add(&w->merged, op.kind, op.place, op.number));
    return ends_item(op) ? weft_ops_add(&w->merged, WEFT_OP_RECORD, op.place, op.place) : WEFT_OK;
}

/* Of the items that nothing follows, the last on each physical stream stands for the rest. */
static weft_status rejoin(inserter *w, weft_ops plain) {
    bool joined[WEFT_PHYSICAL_STREAMS] = {false};
    for (int i = plain.count - 1; i >= 0; i--) {
        int place = plain.list[i].place, physical = w->graph->program.physical_streams[place];
        if (!ends_item(plain.list[i]) || w->items[place].has_successor ||
            !needs_event(w->graph, place, w->origin) || (physical >= 0 && joined[physical]))
            continue;
        if (physical >= 0)
            joined[physical] = true;
        WEFT_TRY(wait_for(w, w->origin, place));
    }
    return WEFT_OK;
}

static weft_status keep_awaited_events(inserter *w, weft_ops *kept) {
    void **events = w->graph->program.events;
    for (const weft_op *op = w->merged.list; op < w->merged.list + w->merged.count; op++) {
        if (op->kind == WEFT_OP_RECORD && !w->items[op->number].is_awaited)
            continue;
        if (op->kind == WEFT_OP_RECORD && !events[op->number])
            WEFT_TRY(w->graph->ctx->device.ops->create_event(false, &events[op->number]));
        WEFT_TRY(weft_ops_add(kept, op->kind, op->place, op->number));
    }
    return WEFT_OK;
}

static weft_status insert_events(inserter w, weft_ops *ops) {
    weft_ops plain = *ops;
    *ops = (weft_ops){NULL, 0};
    w.items[w.fork].is_awaited = false;
    weft_status status = weft_ops_add(&w.merged, WEFT_OP_RECORD, w.origin, w.fork);
    for (int i = 0; status == WEFT_OK && i < plain.count; i++)
        status = add_op(&w, plain.list[i]);
    if (status == WEFT_OK)
        status = rejoin(&w, plain);
    if (status == WEFT_OK)
        status = keep_awaited_events(&w, ops);
    free(plain.list);
    free(w.merged.list);
    return status;
}

static weft_status insert_all(weft_graph *graph, item *items) {
    weft_program *p = &graph->program;
    WEFT_TRY(insert_events((inserter){graph, -1, graph->count, .items = items}, &p->ops));
    memset(items, 0, (size_t)graph->count * sizeof *items);
    for (weft_graph_segment *s = p->segments; s < p->segments + p->segment_count; s++) {
        for (int i = 0; i < s->count; i++)
            WEFT_TRY(weft_ops_add(&s->ops, WEFT_OP_RUN, s->places[i], 0));
        WEFT_TRY(insert_events((inserter){graph, s->places[0], graph->count + 1, .items = items},
                               &s->ops));
    }
    return WEFT_OK;
}

weft_status weft_graph_add_events(weft_graph *graph) {
    item *items;
    WEFT_TRY(WEFT_NEW_ZEROED(graph->program.events, graph->count + 2));
    WEFT_TRY(WEFT_NEW_ZEROED(items, graph->count + 2));
    weft_status status = insert_all(graph, items);
    free(items);
    return status;
}
