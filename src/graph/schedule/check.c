/* An independent check that a schedule is safe. It reads only the public streams, positions and
 * waits, and shares nothing with inference and scheduling but the test for overlap. */
#include "graph/loops/loops.h"

typedef struct proof {
    const weft_graph *graph;
    weft_dag given, scheduled;
    int *reached; /* for each node, the last from which a search has found it, plus one */
    int *stack;
} proof;

static weft_status list_orderings(const weft_graph *graph, int *last, weft_edges *edges) {
    const weft_timetable *table = &graph->table;
    for (int stream = 0; stream < table->streams; stream++)
        last[stream] = -1;
    for (int place = 0; place < graph->count; place++) {
        int *before = &last[table->tasks[place].stream];
        if (*before >= 0)
            WEFT_TRY(weft_edges_add(edges, *before, table->order[place]));
        *before = table->order[place];
    }
    for (const weft_edge *wait = table->waits.list; wait < table->waits.list + table->waits.count;
         wait++) {
        if (table->place[wait->from] >= table->place[wait->to])
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s waits for %s, which is launched after it",
                             graph->nodes[wait->to].name, graph->nodes[wait->from].name);
        WEFT_TRY(weft_edges_add(edges, wait->from, wait->to));
    }
    return WEFT_OK;
}

static void mark_what_precedes(const proof *p, int node) {
    int depth = 0;
    p->stack[depth++] = node;
    while (depth > 0) {
        int later = p->stack[--depth];
        WEFT_FOR_EACH(earlier, p->scheduled.before, later) {
            if (p->reached[*earlier] != node + 1)
                p->stack[depth++] = *earlier;
            p->reached[*earlier] = node + 1;
        }
    }
}

static weft_status require_order(const proof *p, int earlier, int later, const char *why) {
    if (p->reached[earlier] == later + 1)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the schedule does not put %s before %s, despite %s",
                     p->graph->nodes[earlier].name, p->graph->nodes[later].name, why);
}

static weft_status check_access(const proof *p, const weft_access *access) {
    for (const weft_access *other = p->graph->accesses; other->node != access->node; other++)
        if ((other->writes || access->writes) && p->reached[other->node] != access->node + 1 &&
            weft_regions_overlap(&other->region, &access->region))
            return require_order(p, other->node, access->node, "a hazard");
    return WEFT_OK;
}

static weft_status check_nodes(const proof *p) {
    const weft_graph *graph = p->graph;
    int64_t access = 0;
    for (int turn = 0; turn < graph->count; turn++) {
        int node = graph->sequence[turn];
        mark_what_precedes(p, node);
        WEFT_FOR_EACH(earlier, p->given.before, node)
            WEFT_TRY(require_order(p, *earlier, node, "an edge"));
        for (const int *earlier = graph->sequence; *earlier != node; earlier++)
            if (graph->nodes[*earlier].is_barrier || graph->nodes[node].is_barrier)
                WEFT_TRY(require_order(p, *earlier, node, "a barrier"));
        for (; graph->options.infer && access < graph->access_count &&
               graph->accesses[access].node == node;
             access++)
            WEFT_TRY(check_access(p, &graph->accesses[access]));
    }
    return WEFT_OK;
}

static weft_status prove(proof *p, weft_edges *orderings) {
    const weft_graph *graph = p->graph;
    WEFT_TRY(WEFT_NEW_ZEROED(p->reached, graph->count));
    WEFT_TRY(WEFT_NEW(p->stack, graph->count));
    WEFT_TRY(list_orderings(graph, p->stack, orderings));
    WEFT_TRY(weft_dag_make(graph->count, *orderings, &p->scheduled));
    WEFT_TRY(weft_dag_make(graph->count, graph->edges, &p->given));
    return check_nodes(p);
}

weft_status weft_graph_check(const weft_graph *graph) {
    WEFT_TRY(weft_graph_require_built(graph));
    proof p = {.graph = graph};
    weft_edges orderings = {NULL, 0};
    weft_status status = prove(&p, &orderings);
    weft_dag_free(&p.given);
    weft_dag_free(&p.scheduled);
    free(orderings.list);
    free(p.reached);
    free(p.stack);
    for (int i = 0; status == WEFT_OK && i < graph->loop_count; i++)
        status = weft_graph_check(graph->loops[i]->body);
    return status;
}
