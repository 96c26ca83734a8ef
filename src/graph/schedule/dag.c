/* Adjacency lists, topological sorting and transitive reduction. */
#include "graph/schedule/dag.h"

#include "core/numbers.h"
#include "graph/schedule/heap.h"

enum {
    MAX_REACH_WORDS = 1 << 21 /* the whole closure of 11,500 nodes */
};

weft_status weft_edges_add(weft_edges *edges, int from, int to) {
    if (edges->count == WEFT_MAX_EDGES)
        return WEFT_FAIL(
            WEFT_ERR_LIMIT,
            "a graph has at most %d edges; a barrier replaces those between two groups of nodes",
            WEFT_MAX_EDGES);
    WEFT_TRY(WEFT_GROW(edges->list, edges->count));
    edges->list[edges->count++] = (weft_edge){from, to};
    return WEFT_OK;
}

static weft_status list_neighbours(int count, weft_edges edges, bool after, weft_neighbours *n) {
    WEFT_TRY(WEFT_NEW_ZEROED(n->start, count + 2));
    WEFT_TRY(WEFT_NEW(n->nodes, edges.count));
    int *next = n->start + 1;
    for (int i = 0; i < edges.count; i++)
        next[(after ? edges.list[i].from : edges.list[i].to) + 1]++;
    for (int node = 0; node < count; node++)
        next[node + 1] += next[node];
    for (int i = 0; i < edges.count; i++) {
        weft_edge edge = edges.list[i];
        n->nodes[next[after ? edge.from : edge.to]++] = after ? edge.to : edge.from;
    }
    return WEFT_OK;
}

weft_status weft_dag_make(int count, weft_edges edges, weft_dag *dag) {
    *dag = (weft_dag){.count = count};
    WEFT_TRY(list_neighbours(count, edges, false, &dag->before));
    return list_neighbours(count, edges, true, &dag->after);
}

void weft_dag_free(weft_dag *dag) {
    free(dag->before.start);
    free(dag->before.nodes);
    free(dag->after.start);
    free(dag->after.nodes);
    *dag = (weft_dag){0};
}

weft_status weft_dag_list_edges(const weft_dag *dag, weft_edges *edges) {
    for (int node = 0; node < dag->count; node++)
        WEFT_FOR_EACH(next, dag->after, node)
            WEFT_TRY(weft_edges_add(edges, node, *next));
    return WEFT_OK;
}

static int sort(const weft_dag *dag, const double *keys, int *pending, weft_heap ready,
                int *order) {
    int sorted = 0;
    for (int node = 0; node < dag->count; node++) {
        pending[node] = weft_degree(dag->before, node);
        if (pending[node] == 0)
            weft_heap_push(&ready, keys ? keys[node] : 0, node);
    }
    while (ready.count > 0) {
        int node = order[sorted++] = weft_heap_pop(&ready);
        WEFT_FOR_EACH(next, dag->after, node)
            if (--pending[*next] == 0)
                weft_heap_push(&ready, keys ? keys[*next] : 0, *next);
    }
    return sorted;
}

weft_status weft_dag_sort(const weft_dag *dag, const double *keys, int *order, int *sorted) {
    int *pending = weft_array(dag->count, sizeof *pending);
    weft_heap ready = {weft_array(dag->count, sizeof(weft_keyed)), 0};
    weft_status status = WEFT_ALLOCATED(pending && ready.items);
    if (status == WEFT_OK)
        *sorted = sort(dag, keys, pending, ready, order);
    free(pending);
    free(ready.items);
    return status;
}

weft_status weft_reach_make(int count, weft_reach *reach) {
    reach->words = (int)weft_min(count / 64 + 1, MAX_REACH_WORDS / weft_max(1, count));
    return WEFT_NEW_ZEROED(reach->bits, (int64_t)count * reach->words);
}

bool weft_reach_add(weft_reach reach, int earlier, int later) {
    int first = weft_first_word(reach, later), last = earlier / 64;
    if (weft_reaches(reach, earlier, later))
        return false;
    if (last < first)
        return true;
    uint64_t *restrict to = weft_reach_word(reach, later, first);
    const uint64_t *restrict from = weft_reach_word(reach, earlier, first);
    for (int word = 0; word <= last - first; word++)
        to[word] |= from[word];
    to[last - first] |= UINT64_C(1) << earlier % 64;
    return true;
}

/* Each place gets its predecessors from the latest down, since only later ones imply others. */
static weft_status list_backwards(const weft_dag *dag, const int *order, weft_neighbours *before) {
    int *place;
    weft_edges edges = {NULL, 0};
    WEFT_TRY(WEFT_NEW(place, dag->count));
    for (int at = 0; at < dag->count; at++)
        place[order[at]] = at;
    weft_status status = WEFT_NEW(edges.list, dag->after.start[dag->count]);
    for (int at = dag->count - 1; status == WEFT_OK && at >= 0; at--)
        WEFT_FOR_EACH(next, dag->after, order[at])
            edges.list[edges.count++] = (weft_edge){at, place[*next]};
    if (status == WEFT_OK)
        status = list_neighbours(dag->count, edges, false, before);
    free(place);
    free(edges.list);
    return status;
}

static bool is_repeat(weft_neighbours before, int place, const int *earlier) {
    return earlier > before.nodes + before.start[place] && earlier[-1] == *earlier;
}

static weft_status keep_unimplied(int count, weft_neighbours before, weft_reach *reach,
                                  weft_edges *kept) {
    WEFT_TRY(weft_reach_make(count, reach));
    for (int at = 0; at < count; at++)
        WEFT_FOR_EACH(earlier, before, at)
            if (!is_repeat(before, at, earlier) && weft_reach_add(*reach, *earlier, at))
                WEFT_TRY(weft_edges_add(kept, *earlier, at));
    return WEFT_OK;
}

weft_status weft_dag_reduce(const weft_dag *dag, const int *order, weft_reach *reach,
                            weft_edges *kept) {
    weft_neighbours before = {NULL, NULL};
    weft_status status = list_backwards(dag, order, &before);
    if (status == WEFT_OK)
        status = keep_unimplied(dag->count, before, reach, kept);
    free(before.start);
    free(before.nodes);
    return status;
}
