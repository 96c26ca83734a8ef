/* DAGs: adjacency lists, topological orders, reachability and transitive reduction. */
#ifndef WEFT_GRAPH_SCHEDULE_DAG_H
#define WEFT_GRAPH_SCHEDULE_DAG_H

#include "core/memory.h"

enum {
    WEFT_MAX_NODES = 100000,
    WEFT_MAX_EDGES = 30000000
};

typedef struct weft_edge {
    int from, to;
} weft_edge;

typedef struct weft_edges {
    weft_edge *list;
    int count;
} weft_edges;

weft_status weft_edges_add(weft_edges *edges, int from, int to);

typedef struct weft_neighbours {
    int *start; /* of each node's, and their end */
    int *nodes;
} weft_neighbours;

typedef struct weft_dag {
    int count;
    weft_neighbours before, after;
} weft_dag;

/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here. */
#define WEFT_FOR_EACH(at, neighbours, node)                                                        \
    for (const int *at = (neighbours).nodes + (neighbours).start[node];                            \
         at < (neighbours).nodes + (neighbours).start[(node) + 1]; at++)

/* NOLINTEND(bugprone-macro-parentheses) */

static inline int weft_degree(weft_neighbours neighbours, int node) {
    return neighbours.start[node + 1] - neighbours.start[node];
}

/* Free the graph on failure too, here and below. */
weft_status weft_dag_make(int count, weft_edges edges, weft_dag *dag);
void weft_dag_free(weft_dag *dag);
weft_status weft_dag_list_edges(const weft_dag *dag, weft_edges *edges);

/* A topological order that takes the lowest key among the nodes that are ready, or without keys
 * the lowest node. If fewer than all are *sorted, the rest lie on or behind a cycle. */
weft_status weft_dag_sort(const weft_dag *dag, const double *keys, int *order, int *sorted);

/* The transitive closure: a bit for each pair of places in a topological order. A large graph has
 * only a band of it, and a pair that is further apart counts as unordered. */
typedef struct weft_reach {
    uint64_t *bits;
    int words; /* of a row */
} weft_reach;

weft_status weft_reach_make(int count, weft_reach *reach);

/* A row has the words from this one to place / 64. */
static inline int weft_first_word(weft_reach reach, int place) {
    return place / 64 < reach.words ? 0 : place / 64 + 1 - reach.words;
}

static inline uint64_t *weft_reach_word(weft_reach reach, int place, int word) {
    return reach.bits + (int64_t)place * reach.words + word - weft_first_word(reach, place);
}

static inline bool weft_reaches(weft_reach reach, int earlier, int later) {
    return earlier < later && earlier / 64 >= weft_first_word(reach, later) &&
           *weft_reach_word(reach, later, earlier / 64) >> earlier % 64 & 1;
}

/* Puts `earlier`, and all that precedes it, before `later`. False if it already was. */
bool weft_reach_add(weft_reach reach, int earlier, int later);

/* The transitive reduction, as far as the band shows it, as edges between the nodes' places in
 * `order`. */
weft_status weft_dag_reduce(const weft_dag *dag, const int *order, weft_reach *reach,
                            weft_edges *kept);

#endif
