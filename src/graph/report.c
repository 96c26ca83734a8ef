/* Queries of a built graph: its statistics, nodes and waits. */
#include "graph/nodes.h"

#include "core/sized.h"
#include "core/text.h"

static int count_captured(const weft_program *p) {
    int count = 0;
    for (int i = 0; i < p->segment_count; i++) {
        bool captured = false;
        for (const weft_binding *b = p->bindings; b < p->bindings + WEFT_BINDINGS; b++)
            captured |= b->captures[i] != NULL;
        count += captured;
    }
    return count;
}

static void describe(weft_graph *graph, const weft_graph_info *info) {
    char *text = graph->description;
    const size_t room = sizeof graph->description;
    text[0] = 0;
    weft_append(text, room, "%d node%s on %d stream%s with %" PRId64 " wait%s", info->nodes,
                info->nodes == 1 ? "" : "s", info->streams, info->streams == 1 ? "" : "s",
                info->waits, info->waits == 1 ? "" : "s");
    if (graph->options.serial)
        weft_append(text, room, graph->options.check ? "; serial, and checked" : "; serial");
    if (info->stretches > 0 && weft_is_gpu(&graph->ctx->device))
        weft_append(text, room, "; %d of %d stretches captured", info->captured, info->stretches);
    else if (info->stretches > 0)
        weft_append(text, room, "; %d stretch%s side by side", info->stretches,
                    info->stretches == 1 ? "" : "es");
    if (*graph->refusal)
        weft_append(text, room, "; a capture failed: %s", graph->refusal);
}

weft_status weft_graph_get_info(weft_graph *graph, weft_graph_info *info) {
    WEFT_TRY(weft_graph_require_built(graph));
    const weft_timetable *table = &graph->table;
    weft_graph_info ours = {sizeof ours,
                            graph->count,
                            table->streams,
                            table->edges,
                            table->waits.count,
                            table->critical_path,
                            table->makespan,
                            graph->program.segment_count,
                            count_captured(&graph->program),
                            graph->description};
    describe(graph, &ours);
    return weft_sized_write(info, &ours, "weft_graph_info");
}

weft_status weft_graph_get_options(const weft_graph *graph, weft_graph_options *options) {
    WEFT_TRY(weft_graph_require_built(graph));
    return weft_sized_write(options, &graph->options, "weft_graph_options");
}

weft_status weft_graph_get_node(const weft_graph *graph, int node, weft_node_info *info) {
    WEFT_TRY(weft_graph_require_built(graph));
    WEFT_TRY(weft_graph_require_node(graph, node));
    int place = graph->table.place[node];
    const weft_task *task = &graph->table.tasks[place];
    weft_node_info ours = {sizeof ours,
                           graph->nodes[node].name,
                           task->stream,
                           place,
                           task->critical,
                           task->urgent,
                           task->cost,
                           task->start,
                           task->earliest,
                           task->latest,
                           task->latest - task->earliest};
    return weft_sized_write(info, &ours, "weft_node_info");
}

weft_status weft_graph_get_wait(const weft_graph *graph, int64_t number, int *earlier, int *later) {
    WEFT_TRY(weft_graph_require_built(graph));
    WEFT_REQUIRE(earlier);
    WEFT_REQUIRE(later);
    const weft_edges *waits = &graph->table.waits;
    if (number < 0 || number >= waits->count)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the graph has %d waits, so no number %" PRId64,
                         waits->count, number);
    *earlier = waits->list[number].from;
    *later = waits->list[number].to;
    return WEFT_OK;
}
