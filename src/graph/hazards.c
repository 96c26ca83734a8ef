/* Inferring edges. A node follows each earlier one with which it shares a byte that either writes.
 *
 * Accesses are compared only within a cluster, whose spans overlap one another and no others. Those
 * of nodes that already precede are passed over, and one that a later write covers is forgotten. */
#include "graph/nodes.h"

#include "core/sort.h"

/* Of an access; small, since the lists of these are scanned again and again. */
typedef struct entry {
    int64_t low, high;
    int access, node;
} entry;

/* A cluster has two, of its reads and of its writes, from the oldest on. */
typedef struct history {
    entry *entries;
    int64_t count;
} history;

typedef struct inference {
    const weft_graph *graph;
    weft_edges *edges;
    weft_reach reach;
    weft_dag given;
    int *cluster; /* of each access */
    history (*histories)[2];
    entry *room;
    int settled; /* the nodes below this all precede the present one */
} inference;

static int find_clusters(const inference *in, weft_pair *spans) {
    const weft_access *accesses = in->graph->accesses;
    int64_t count = in->graph->access_count, end = INT64_MIN;
    int clusters = 0;
    for (int64_t i = 0; i < count; i++)
        spans[i] = (weft_pair){(uint64_t)accesses[i].region.low ^ UINT64_C(1) << 63, (uint64_t)i};
    weft_sort_pairs(spans, spans + count, count);
    for (const weft_pair *span = spans; span < spans + count; span++) {
        const weft_region *region = &accesses[span->value].region;
        clusters += region->low >= end;
        end = weft_max(end, region->high);
        in->cluster[span->value] = clusters - 1;
    }
    return clusters;
}

static weft_status make_histories(inference *in) {
    const weft_graph *graph = in->graph;
    weft_pair *spans;
    WEFT_TRY(WEFT_NEW(in->cluster, graph->access_count));
    WEFT_TRY(WEFT_NEW(in->room, graph->access_count));
    WEFT_TRY(WEFT_NEW(spans, 2 * graph->access_count));
    int clusters = find_clusters(in, spans);
    free(spans);
    WEFT_TRY(WEFT_NEW_ZEROED(in->histories, clusters));
    for (int64_t i = 0; i < graph->access_count; i++)
        in->histories[in->cluster[i]][graph->accesses[i].writes].count++;
    entry *next = in->room;
    for (int i = 0; i < 2 * clusters; i++) {
        history *h = &in->histories[i / 2][i % 2];
        h->entries = next;
        next += h->count;
        h->count = 0;
    }
    return WEFT_OK;
}

static void settle(inference *in, int node) {
    const uint64_t *row = weft_reach_row(in->reach, node);
    while (row[in->settled / 64] == UINT64_MAX)
        in->settled += 64;
}

/* From the latest down, since an edge from a later node often implies those from earlier ones. */
static weft_status look_back(inference *in, const weft_access *access, history *h) {
    const weft_region *region = &access->region;
    int64_t forgotten = h->count;
    for (int64_t i = h->count - 1; i >= 0 && h->entries[i].node >= in->settled; i--) {
        entry *e = &h->entries[i];
        if (e->high <= region->low || region->high <= e->low || e->node == access->node)
            continue;
        const weft_region *other = &in->graph->accesses[e->access].region;
        if (!weft_reaches(in->reach, e->node, access->node) &&
            weft_regions_overlap(region, other)) {
            weft_reach_add(in->reach, e->node, access->node);
            settle(in, access->node);
            WEFT_TRY(weft_edges_add(in->edges, e->node, access->node));
        }
        if (access->writes && e->low >= region->low && e->high <= region->high &&
            weft_region_covers(region, other)) {
            e->node = -1;
            forgotten = i;
        }
    }
    int64_t count = h->count;
    for (h->count = forgotten; forgotten < count; forgotten++)
        if (h->entries[forgotten].node >= 0)
            h->entries[h->count++] = h->entries[forgotten];
    return WEFT_OK;
}

static weft_status add_access(inference *in, int64_t number) {
    const weft_access *access = &in->graph->accesses[number];
    history *histories = in->histories[in->cluster[number]], *own = &histories[access->writes];
    if (access->writes)
        WEFT_TRY(look_back(in, access, &histories[false]));
    WEFT_TRY(look_back(in, access, &histories[true]));
    own->entries[own->count++] =
        (entry){access->region.low, access->region.high, (int)number, access->node};
    return WEFT_OK;
}

static weft_status infer(inference *in) {
    const weft_graph *graph = in->graph;
    WEFT_TRY(make_histories(in));
    WEFT_TRY(weft_reach_make(graph->count, &in->reach));
    WEFT_TRY(weft_dag_make(graph->count, graph->edges, &in->given));
    int64_t next = 0;
    for (int node = 0; node < graph->count; node++) {
        WEFT_FOR_EACH(earlier, in->given.before, node)
            if (*earlier < node)
                weft_reach_add(in->reach, *earlier, node);
        in->settled = 0;
        settle(in, node);
        for (; next < graph->access_count && graph->accesses[next].node == node; next++)
            WEFT_TRY(add_access(in, next));
    }
    return WEFT_OK;
}

weft_status weft_graph_infer(const weft_graph *graph, weft_edges *edges) {
    inference in = {graph, .edges = edges};
    weft_status status = graph->access_count > 0 ? infer(&in) : WEFT_OK;
    weft_dag_free(&in.given);
    free(in.reach.bits);
    free(in.cluster);
    free(in.histories);
    free(in.room);
    return status;
}
