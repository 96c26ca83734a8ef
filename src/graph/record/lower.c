/* Matching the ranks' statements, letting each add its parts, and putting all nodes in serial
 * order. Parts are numbered after the recorded nodes, whose numbers the caller holds. */
#include "graph/record/lower.h"

#include "core/sort.h"
#include "graph/fields/fields.h"
#include "graph/loops/loop.h"
#include "graph/record/arrays.h"

#define STATEMENTS "solves, new values, loops, reductions, fields, and box and mesh kernels"

static weft_status compare_with(const weft_graph *graph, const uint64_t *signatures) {
    for (const weft_statement *s = graph->statements;
         s < graph->statements + graph->statement_count; s++)
        if (s->signature != *signatures++)
            return WEFT_FAIL(
                WEFT_ERR_ARGUMENT,
                "%s: rank 0 has recorded something else in its place, or this with "
                "another name or other arguments; all ranks record the same " STATEMENTS
                " in one order",
                s->node < 0 ? "the fields" : graph->nodes[s->node].name);
    return WEFT_OK;
}

/* Collective. */
static weft_status match_statements(const weft_graph *graph) {
    const weft_context *ctx = graph->ctx;
    int count = graph->statement_count;
    uint64_t *signatures = NULL;
    if (!graph->is_own)
        WEFT_TRY(weft_require_same(ctx, count, "how many " STATEMENTS " the graph has"));
    if (count == 0 || ctx->ranks == 1)
        return WEFT_OK;
    weft_status status = weft_agree(ctx, WEFT_NEW(signatures, count));
    for (int i = 0; status == WEFT_OK && i < count; i++)
        signatures[i] = graph->statements[i].signature;
    if (status == WEFT_OK)
        status = weft_broadcast(ctx, signatures, count * (int)sizeof *signatures, 0);
    if (status == WEFT_OK)
        status = weft_agree(ctx, compare_with(graph, signatures));
    free(signatures);
    return status;
}

static int next_part(const weft_graph *graph, int node) {
    return graph->nodes[node].next_part > 0 ? graph->nodes[node].next_part : -1;
}

/* An edge between two recorded nodes holds between all their parts. */
static weft_status spread_edges(weft_graph *graph, int recorded_edges) {
    for (int i = 0; i < recorded_edges; i++) {
        weft_edge edge = graph->edges.list[i];
        for (int from = edge.from; from >= 0; from = next_part(graph, from))
            for (int to = edge.to; to >= 0; to = next_part(graph, to))
                if (from != edge.from || to != edge.to)
                    WEFT_TRY(weft_edges_add(&graph->edges, from, to));
    }
    return WEFT_OK;
}

static weft_status take_turns(weft_graph *graph, weft_pair *pairs) {
    WEFT_TRY(WEFT_NEW(graph->sequence, graph->count));
    WEFT_TRY(WEFT_NEW(graph->turns, graph->count));
    for (int node = 0; node < graph->count; node++) {
        const weft_graph_node *n = &graph->nodes[node];
        pairs[node] = (weft_pair){2 * (uint64_t)n->origin + !n->precedes_origin, (uint64_t)node};
    }
    weft_sort_pairs(pairs, pairs + graph->count, graph->count);
    for (int turn = 0; turn < graph->count; turn++)
        graph->turns[graph->sequence[turn] = (int)pairs[turn].value] = turn;
    return WEFT_OK;
}

static weft_status sort_accesses(weft_graph *graph, weft_pair *pairs) {
    weft_access *sorted;
    if (graph->statement_count == 0)
        return WEFT_OK;
    WEFT_TRY(WEFT_NEW(sorted, graph->access_count));
    for (int64_t i = 0; i < graph->access_count; i++)
        pairs[i] = (weft_pair){(uint64_t)graph->turns[graph->accesses[i].node], (uint64_t)i};
    weft_sort_pairs(pairs, pairs + graph->access_count, graph->access_count);
    for (int64_t i = 0; i < graph->access_count; i++)
        sorted[i] = graph->accesses[pairs[i].value];
    free(graph->accesses);
    graph->accesses = sorted;
    return WEFT_OK;
}

static weft_status order_claims(weft_graph *graph, weft_pair *pairs) {
    for (int i = 0; i < graph->claim_count; i++)
        pairs[i] = (weft_pair){(uintptr_t)graph->claims[i].thing,
                               (uint64_t)graph->turns[graph->claims[i].node]};
    weft_sort_pairs(pairs, pairs + graph->claim_count, graph->claim_count);
    for (const weft_pair *claim = pairs + 1; claim < pairs + graph->claim_count; claim++)
        if (claim->key == claim[-1].key && claim->value != claim[-1].value)
            WEFT_TRY(weft_edges_add(&graph->edges, graph->sequence[claim[-1].value],
                                    graph->sequence[claim->value]));
    return WEFT_OK;
}

/* A loop that rotates arrays changes what other nodes' views mean, so none may run beside it. */
static weft_status isolate_rotating_loops(weft_graph *graph) {
    for (int i = 0; i < graph->loop_count; i++) {
        int loop = graph->loops[i]->node;
        for (int node = 0; graph->loops[i]->body->moves_arrays && node < graph->count; node++) {
            bool precedes = graph->turns[node] < graph->turns[loop];
            if (node != loop)
                WEFT_TRY(
                    weft_edges_add(&graph->edges, precedes ? node : loop, precedes ? loop : node));
        }
    }
    return WEFT_OK;
}

static weft_status order_and_seal(weft_graph *graph, int recorded_edges, weft_pair *pairs) {
    WEFT_TRY(spread_edges(graph, recorded_edges));
    WEFT_TRY(take_turns(graph, pairs));
    WEFT_TRY(sort_accesses(graph, pairs));
    WEFT_TRY(order_claims(graph, pairs));
    WEFT_TRY(isolate_rotating_loops(graph));
    return weft_graph_seal(graph);
}

static weft_status finish(weft_graph *graph, int recorded_edges) {
    weft_pair *pairs;
    WEFT_TRY(WEFT_NEW(pairs, 2 * weft_max(graph->access_count, graph->count + graph->claim_count)));
    weft_status status = order_and_seal(graph, recorded_edges, pairs);
    free(pairs);
    return status;
}

/* Collective. A body comes first, since its loop stands for all that it does. */
static weft_status lower(weft_graph *graph, bool repeats) {
    int recorded_edges = graph->edges.count;
    graph->last_barrier = -1;
    WEFT_TRY(match_statements(graph));
    WEFT_TRY(weft_graph_agree_on_corners(graph));
    for (int i = 0; i < graph->loop_count; i++)
        WEFT_TRY(weft_in_file(graph->nodes[graph->loops[i]->node].name,
                              lower(graph->loops[i]->body, graph->loops[i]->kind != WEFT_EVERY)));
    WEFT_TRY(weft_graph_place_exchanges(graph, repeats));
    for (const weft_statement *s = graph->statements;
         s < graph->statements + graph->statement_count; s++) {
        graph->current = s->node;
        if (s->lower)
            WEFT_TRY(weft_in_file(graph->nodes[s->node].name,
                                  weft_agree(graph->ctx, s->lower(graph, s->self, s->exchange))));
    }
    return weft_agree(graph->ctx, finish(graph, recorded_edges));
}

weft_status weft_graph_lower(weft_graph *graph) {
    weft_status status = weft_failure_note(&graph->failure, lower(graph, true));
    graph->is_sealed = status == WEFT_OK;
    return status;
}
