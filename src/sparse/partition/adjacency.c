/* Building the graph that is partitioned. */
#include "sparse/partition/adjacency.h"

#include "core/memory.h"
#include "core/sort.h"
#include "sparse/assemble/entries.h"

enum {
    MAX_VERTICES = 1 << 30, /* each weighs at least 1, and the sum must fit 31 bits */
    MAX_WEIGHT = 1 << 29
};

static void add_edge(weft_entries *edges, int64_t from, int64_t to) {
    ((int32_t *)edges->rows)[edges->count] = (int32_t)from;
    ((int32_t *)edges->columns)[edges->count++] = (int32_t)to;
}

static weft_status list_edges(const weft_row_pattern *p, int block_size, weft_entries *edges) {
    WEFT_TRY(weft_entries_reserve(edges, 2 * p->columns.count));
    for (int64_t row = 0; row < p->rows; row++) {
        int64_t from = (p->first + row) / block_size, last = from;
        for (int64_t at = p->row_start[row]; at < p->row_start[row + 1]; at++) {
            int64_t to = weft_indices_at(p->columns, at) / block_size;
            if (to == from || to == last)
                continue;
            add_edge(edges, from, to);
            add_edge(edges, to, from);
            last = to;
        }
    }
    return WEFT_OK;
}

/* A counting sort. It returns the longest list, and leaves each vertex's start at its end. */
static int64_t group_by_vertex(const weft_entries *edges, int64_t first,
                               weft_weighted_graph *graph) {
    const int32_t *from = edges->rows, *to = edges->columns;
    int64_t longest = 0;
    for (int64_t at = 0; at < edges->count; at++)
        graph->edge_start[from[at] - first + 1]++;
    for (int64_t vertex = 0; vertex < graph->vertices; vertex++) {
        longest = weft_max(longest, graph->edge_start[vertex + 1]);
        graph->edge_start[vertex + 1] += graph->edge_start[vertex];
    }
    for (int64_t at = 0; at < edges->count; at++)
        graph->neighbours[graph->edge_start[from[at] - first]++] = to[at];
    return longest;
}

static void drop_repeats(weft_weighted_graph *graph, weft_pair *pairs) {
    uint32_t kept = 0;
    for (int64_t vertex = 0, first = 0; vertex < graph->vertices; vertex++) {
        int64_t count = graph->edge_start[vertex] - first;
        for (int64_t i = 0; i < count; i++)
            pairs[i] = (weft_pair){(uint64_t)graph->neighbours[first + i], 0};
        weft_sort_pairs(pairs, pairs + count, count);
        first += count;
        graph->edge_start[vertex] = kept;
        for (int64_t i = 0; i < count; i++)
            if (i == 0 || pairs[i].key != pairs[i - 1].key)
                graph->neighbours[kept++] = (int32_t)pairs[i].key;
    }
    graph->edge_start[graph->vertices] = kept;
}

static weft_status merge_edges(const weft_entries *edges, int64_t first,
                               weft_weighted_graph *graph) {
    weft_pair *pairs;
    WEFT_TRY(WEFT_NEW_ZEROED(graph->edge_start, graph->vertices + 1));
    WEFT_TRY(WEFT_NEW(graph->neighbours, edges->count));
    WEFT_TRY(WEFT_NEW(graph->weights, graph->vertices));
    int64_t longest = group_by_vertex(edges, first, graph);
    WEFT_TRY(WEFT_NEW(pairs, 2 * longest));
    drop_repeats(graph, pairs);
    free(pairs);
    return WEFT_OK;
}

static weft_status gather_edges(const weft_context *ctx, const weft_row_pattern *pattern,
                                int block_size, weft_adjacency *a) {
    weft_entries edges = {.index_type = WEFT_I32};
    weft_route route = {0};
    uint32_t *picks = NULL;
    weft_status status = weft_agree(ctx, list_edges(pattern, block_size, &edges));
    if (status == WEFT_OK)
        status = weft_entries_deliver(ctx, a->starts, &edges, &route, &picks);
    free(picks);
    weft_route_free(&route);
    if (status == WEFT_OK)
        status = weft_agree(ctx, merge_edges(&edges, a->starts[ctx->rank], &a->graph));
    weft_entries_free(&edges);
    return status;
}

static int64_t degree_of(const weft_weighted_graph *graph, int64_t vertex) {
    return graph->edge_start[vertex + 1] - graph->edge_start[vertex];
}

/* The lookup holds the degrees. */
static void drop_edges_of_hubs(weft_adjacency *a, int64_t most_degree) {
    weft_weighted_graph *graph = &a->graph;
    uint32_t kept = 0, at = 0;
    for (int64_t vertex = 0; vertex < graph->vertices; vertex++) {
        for (; at < graph->edge_start[vertex + 1]; at++) {
            if (weft_max(a->ends.values[vertex], weft_lookup_at(&a->ends, at)) > most_degree)
                continue;
            graph->neighbours[kept] = graph->neighbours[at];
            a->ends.places[kept++] = a->ends.places[at];
        }
        graph->edge_start[vertex + 1] = kept;
    }
}

/* A vertex weighs as much as its row has entries. A dense row or column is cut wherever it goes,
 * and its edges would only hide the structure of the rest. */
static weft_status weigh_and_thin(const weft_context *ctx, weft_adjacency *a) {
    weft_weighted_graph *graph = &a->graph;
    int64_t work = graph->edge_start[graph->vertices] + graph->vertices;
    WEFT_TRY(weft_reduce(ctx, &work, 1, WEFT_SUM));
    int64_t unit = weft_ceil_div(work, MAX_WEIGHT), heaviest = work / ctx->ranks / 2 + 1;
    for (int64_t vertex = 0; vertex < graph->vertices; vertex++) {
        int64_t degree = a->ends.values[vertex] = degree_of(graph, vertex);
        graph->weights[vertex] = (int32_t)weft_ceil_div(weft_min(degree + 1, heaviest), unit);
    }
    WEFT_TRY(weft_lookup_refresh(ctx, &a->ends));
    drop_edges_of_hubs(a, WEFT_HUB_DEGREES * weft_ceil_div(work, a->total));
    return WEFT_OK;
}

weft_status weft_adjacency_create(const weft_context *ctx, const weft_row_pattern *pattern,
                                  int block_size, weft_adjacency *a) {
    *a = (weft_adjacency){.total = weft_ceil_div(pattern->total, block_size),
                          .block_size = block_size};
    if (a->total > MAX_VERTICES)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "at most 2^30 rows or blocks can be partitioned");
    WEFT_TRY(weft_require_memory(ctx, 80.0 * (double)pattern->columns.count / block_size,
                                 "partitioning"));
    weft_weighted_graph *graph = &a->graph;
    graph->vertices = weft_share_start(a->total, ctx->ranks, ctx->rank + 1) -
                      weft_share_start(a->total, ctx->ranks, ctx->rank);
    WEFT_TRY(weft_starts_from_counts(ctx, graph->vertices, &a->starts));
    WEFT_TRY(gather_edges(ctx, pattern, block_size, a));
    weft_indices ends = {graph->neighbours, graph->edge_start[graph->vertices], WEFT_I32, 0};
    WEFT_TRY(weft_lookup_create(ctx, a->starts, ends, &a->ends));
    return weigh_and_thin(ctx, a);
}

weft_status weft_adjacency_find_owners(const weft_context *ctx, const weft_adjacency *a,
                                       const weft_row_pattern *p, const int64_t *parts,
                                       int64_t *owners) {
    for (int64_t row = 0; row < p->rows; row++)
        owners[row] = (p->first + row) / a->block_size;
    weft_lookup lookup;
    weft_status status =
        weft_lookup_create(ctx, a->starts, (weft_indices){owners, p->rows, WEFT_I64, 0}, &lookup);
    if (status == WEFT_OK) {
        memcpy(lookup.values, parts, (size_t)lookup.owned * sizeof *parts);
        status = weft_lookup_refresh(ctx, &lookup);
    }
    /* A short last block stays last, or the blocks after it would lose their alignment. */
    int64_t whole = p->total - p->total % a->block_size;
    for (int64_t row = 0; status == WEFT_OK && row < p->rows; row++)
        owners[row] = p->first + row < whole ? weft_lookup_at(&lookup, row) : ctx->ranks - 1;
    weft_lookup_free(&lookup);
    return status;
}

void weft_adjacency_free(weft_adjacency *a) {
    free(a->starts);
    free(a->graph.edge_start);
    free(a->graph.neighbours);
    free(a->graph.weights);
    weft_lookup_free(&a->ends);
    *a = (weft_adjacency){0};
}
