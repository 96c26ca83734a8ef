/* Hazard analysis: a node follows each earlier one with which it shares a byte that either writes.
 *
 * An access has a piece for each point of a short index list, and otherwise one. Two trees hold the
 * pieces that have been read and written so far, less what later writes have covered. Nodes are
 * known here by their turns in the serial order. */
#include "graph/record/hazards.h"

#include "graph/record/piece_tree.h"

enum {
    MAX_PIECES = 32, /* of an access */
    ANY_ACCESS = -1,

    /* Beyond a budget, a node that has followed this many pieces stands for them from then on. That
     * orders a little more than is needed, where the exact edges would grow as the nodes squared.
     */
    MIN_MERGED = 16,
    FREE_EDGES = 500000,
    EDGES_PER_PIECE = 2,
    FREE_VISITS = 4000000,
    VISITS_PER_PIECE = 16
};

typedef struct piece {
    int access, turn;
} piece;

/* Of the reads, or of the writes. */
typedef struct history {
    piece *pieces;
    weft_bounds *bounds;
    int count, added;
    weft_piece_tree tree;
} history;

typedef struct inference {
    const weft_graph *graph;
    weft_edges *edges;
    weft_reach reach;
    weft_dag given;
    history histories[2];
    weft_pair *found; /* with room for sorting */
    int *followed_by; /* the last turn that has got an edge from each, plus one */
    int64_t edges_left, visits_left;
} inference;

static int count_pieces(const weft_region *region) {
    return region->picks && region->pick_count <= MAX_PIECES ? (int)region->pick_count : 1;
}

static bool has_gapless_pieces(const weft_region *region) {
    return region->axis_count == 0 && (!region->picks || region->pick_count <= MAX_PIECES);
}

static weft_bounds span_of(const weft_region *region, int number) {
    weft_bounds b = {region->low, region->high, 0, 1};
    if (count_pieces(region) > 1) {
        b.low += region->picks[number];
        b.high += region->picks[number] - region->picks[region->pick_count - 1];
    }
    return b;
}

static void find_columns(const weft_region *region, int64_t origin, int64_t row_bytes,
                         weft_bounds *b) {
    int64_t columns = region->picks && count_pieces(region) == 1 ? row_bytes : region->run;
    for (const weft_axis *axis = region->axes; axis < region->axes + region->axis_count; axis++)
        columns += axis->stride % row_bytes * axis->last;
    int64_t left = (b->low - origin) % row_bytes;
    bool wraps = left + columns > row_bytes;
    b->left = (int32_t)(wraps ? 0 : left);
    b->right = (int32_t)(wraps ? row_bytes : left + columns);
}

static weft_bounds *bounds_at(const inference *in, weft_pair sorted) {
    return &in->histories[sorted.value % 2].bounds[sorted.value / 2];
}

static const weft_region *region_at(const inference *in, weft_pair sorted) {
    return &in->graph->accesses[in->histories[sorted.value % 2].pieces[sorted.value / 2].access]
                .region;
}

/* Pieces whose spans overlap one another and no others share a length of row. Any length is right,
 * and the first stride that is seen is most likely that of the array. Returns the next cluster. */
static const weft_pair *measure_cluster(const inference *in, const weft_pair *first,
                                        const weft_pair *last) {
    int64_t origin = bounds_at(in, *first)->low, high = origin + 1, row_bytes = 1;
    const weft_pair *end = first;
    for (; end < last && bounds_at(in, *end)->low < high; end++) {
        high = weft_max(high, bounds_at(in, *end)->high);
        if (row_bytes == 1 && region_at(in, *end)->axis_count > 0)
            row_bytes = weft_min(region_at(in, *end)->axes->stride, INT32_MAX);
    }
    for (; first < end; first++)
        find_columns(region_at(in, *first), origin, row_bytes, bounds_at(in, *first));
    return end;
}

static void list_pieces(inference *in) {
    const weft_graph *graph = in->graph;
    weft_pair *end = in->found;
    for (const weft_access *a = graph->accesses; a < graph->accesses + graph->access_count; a++) {
        history *h = &in->histories[a->writes];
        for (int i = 0; i < count_pieces(&a->region); i++, h->count++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): make_histories counted it. */
            h->pieces[h->count] = (piece){(int)(a - graph->accesses), graph->turns[a->node]};
            h->bounds[h->count] = span_of(&a->region, i);
            *end++ = (weft_pair){(uint64_t)h->bounds[h->count].low ^ UINT64_C(1) << 63,
                                 2 * (uint64_t)h->count + a->writes};
        }
    }
    weft_sort_pairs(in->found, end, end - in->found);
    for (const weft_pair *next = in->found; next < end;)
        next = measure_cluster(in, next, end);
}

static weft_status make_histories(inference *in) {
    const weft_graph *graph = in->graph;
    int64_t counts[2] = {0, 0};
    for (const weft_access *a = graph->accesses; a < graph->accesses + graph->access_count; a++)
        counts[a->writes] += count_pieces(&a->region);
    for (int writes = 0; writes < 2; writes++) {
        WEFT_TRY(WEFT_NEW(in->histories[writes].pieces, counts[writes]));
        WEFT_TRY(WEFT_NEW(in->histories[writes].bounds, counts[writes]));
    }
    WEFT_TRY(WEFT_NEW(in->found, 2 * (counts[0] + counts[1])));
    in->edges_left = FREE_EDGES + EDGES_PER_PIECE * (counts[0] + counts[1]);
    in->visits_left = FREE_VISITS + VISITS_PER_PIECE * (counts[0] + counts[1]);
    list_pieces(in);
    for (history *h = in->histories; h < in->histories + 2; h++)
        WEFT_TRY(weft_piece_tree_make(h->bounds, h->count, &h->tree));
    return WEFT_OK;
}

static bool follows(const inference *in, int earlier, int later) {
    return in->followed_by[earlier] == later + 1 || weft_reaches(in->reach, earlier, later);
}

static weft_status order_if_they_overlap(inference *in, piece old, piece now) {
    const weft_graph *graph = in->graph;
    if (follows(in, old.turn, now.turn) ||
        (old.access != ANY_ACCESS && !weft_regions_overlap(&graph->accesses[now.access].region,
                                                           &graph->accesses[old.access].region)))
        return WEFT_OK;
    weft_reach_add(in->reach, old.turn, now.turn);
    in->followed_by[old.turn] = now.turn + 1;
    in->edges_left--;
    return weft_edges_add(in->edges, graph->sequence[old.turn], graph->sequence[now.turn]);
}

/* Whatever comes later meets the write instead, in the bytes that it has covered. */
static void trim(const inference *in, history *h, int number, piece write, weft_bounds written) {
    const weft_access *accesses = in->graph->accesses;
    const weft_region *region = &accesses[write.access].region;
    weft_bounds b = weft_piece_bounds(&h->tree, number);
    int access = h->pieces[number].access;
    bool covers_low = written.low <= b.low, covers_high = written.high >= b.high;
    if (covers_low && covers_high &&
        (has_gapless_pieces(region) ||
         (access != ANY_ACCESS && weft_region_covers(region, &accesses[access].region)))) {
        weft_piece_tree_set(&h->tree, number, WEFT_NO_BOUNDS);
    } else if ((covers_low || covers_high) && has_gapless_pieces(region)) {
        b.low = covers_low ? written.high : b.low;
        b.high = covers_high ? written.low : b.high;
        weft_piece_tree_set(&h->tree, number, b);
    }
}

/* The pieces that the node follows become one, which is the node's and has no gaps. */
static void merge_found(const inference *in, history *h, int count, int turn) {
    weft_bounds around = WEFT_NO_BOUNDS;
    int kept = -1;
    for (const weft_pair *found = in->found; found < in->found + count; found++) {
        int number = (int)found->value;
        if (!follows(in, h->pieces[number].turn, turn))
            continue;
        around = weft_bounds_around(around, weft_piece_bounds(&h->tree, number));
        weft_piece_tree_set(&h->tree, kept = number, WEFT_NO_BOUNDS);
    }
    if (kept < 0)
        return;
    h->pieces[kept] = (piece){ANY_ACCESS, turn};
    weft_piece_tree_set(&h->tree, kept, around);
}

/* From the latest down, since an edge from a later node often implies those from earlier ones. */
static weft_status add_hazard_edges(inference *in, piece now, weft_bounds bounds, history *h) {
    int count = weft_piece_tree_find(&h->tree, bounds, in->found);
    for (weft_pair *found = in->found; found < in->found + count; found++)
        found->key = (uint64_t)(now.turn - h->pieces[found->value].turn);
    weft_sort_pairs(in->found, in->found + count, count);
    for (const weft_pair *found = in->found; found < in->found + count; found++) {
        if (found->key == 0)
            continue;
        WEFT_TRY(order_if_they_overlap(in, h->pieces[found->value], now));
        if (in->graph->accesses[now.access].writes)
            trim(in, h, (int)found->value, now, bounds);
    }
    in->visits_left -= count;
    if (count >= MIN_MERGED && (in->edges_left < 0 || in->visits_left < 0))
        merge_found(in, h, count, now.turn);
    return WEFT_OK;
}

static weft_status add_next_piece(inference *in, bool writes) {
    history *own = &in->histories[writes];
    int number = own->added++;
    if (writes)
        WEFT_TRY(add_hazard_edges(in, own->pieces[number], own->bounds[number], &in->histories[0]));
    WEFT_TRY(add_hazard_edges(in, own->pieces[number], own->bounds[number], &in->histories[1]));
    weft_piece_tree_set(&own->tree, number, own->bounds[number]);
    return WEFT_OK;
}

static weft_status infer(inference *in) {
    const weft_graph *graph = in->graph;
    const weft_access *next = graph->accesses, *end = next + graph->access_count;
    WEFT_TRY(make_histories(in));
    WEFT_TRY(WEFT_NEW_ZEROED(in->followed_by, graph->count));
    WEFT_TRY(weft_reach_make(graph->count, &in->reach));
    WEFT_TRY(weft_dag_make(graph->count, graph->edges, &in->given));
    for (int turn = 0; turn < graph->count; turn++) {
        int node = graph->sequence[turn];
        WEFT_FOR_EACH(earlier, in->given.before, node)
            if (graph->turns[*earlier] < turn)
                weft_reach_add(in->reach, graph->turns[*earlier], turn);
        for (; next < end && next->node == node; next++)
            for (int i = 0; i < count_pieces(&next->region); i++)
                WEFT_TRY(add_next_piece(in, next->writes));
    }
    return WEFT_OK;
}

weft_status weft_graph_infer(const weft_graph *graph, weft_edges *edges) {
    inference in = {graph, .edges = edges};
    weft_status status = graph->access_count > 0 ? infer(&in) : WEFT_OK;
    for (history *h = in.histories; h < in.histories + 2; h++) {
        weft_piece_tree_free(&h->tree);
        free(h->pieces);
        free(h->bounds);
    }
    weft_dag_free(&in.given);
    free(in.reach.bits);
    free(in.followed_by);
    free(in.found);
    return status;
}
