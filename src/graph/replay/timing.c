/* Timing each node of a step, for tuning and for traces. */
#include "graph/replay/timing.h"

#include "core/text.h"
#include "graph/replay/stream.h"
#include "graph/trace.h"

#include <math.h>
#include <omp.h>

static bool is_on_gpu(const weft_graph *graph, int place) {
    return weft_is_gpu(&graph->ctx->device) &&
           (place == graph->count || graph->program.physical_streams[place] != WEFT_HOST_STREAM);
}

static weft_status make_stamps(weft_graph *graph) {
    weft_program *p = &graph->program;
    if (!p->stamps)
        WEFT_TRY(WEFT_NEW_ZEROED(p->stamps, graph->count + 1));
    for (int i = 0; i < 2 * (graph->count + 1); i++) {
        void **timer = &p->stamps[i / 2].timers[i % 2];
        p->stamps[i / 2].seconds[i % 2] = NAN; /* until the node runs */
        if (is_on_gpu(graph, i / 2) && !*timer)
            WEFT_TRY(graph->ctx->device.ops->create_event(true, timer));
    }
    return WEFT_OK;
}

/* Ties the GPU's clock to the host's. */
static weft_status start(weft_graph *graph) {
    const weft_context *ctx = graph->ctx;
    WEFT_TRY(make_stamps(graph));
    weft_stamps *step = &graph->program.stamps[graph->count];
    WEFT_TRY(ctx->device.ops->record(&ctx->stream, step->timers[0]));
    WEFT_TRY(ctx->device.ops->finish(&ctx->stream));
    step->seconds[0] = omp_get_wtime();
    return WEFT_OK;
}

void weft_graph_start_timing(weft_graph *graph) {
    graph->is_timed = weft_failure_note(&graph->failure, start(graph)) == WEFT_OK;
}

void weft_graph_stamp(weft_graph *graph, int place, int end) {
    if (!graph->is_timed)
        return;
    weft_stamps *stamps = &graph->program.stamps[place];
    stamps->seconds[end] = omp_get_wtime();
    if (is_on_gpu(graph, place)) {
        weft_stream stream = weft_graph_stream(graph, place);
        weft_graph_blame(graph, place, stream.device->ops->record(&stream, stamps->timers[end]));
    }
}

static void add_span(weft_trace *trace, const weft_graph *graph, int place) {
    const weft_graph_node *node = weft_node_at(graph, place);
    const double *seconds = graph->program.stamps[place].seconds;
    if (!node->kernel && !node->plan && !node->drive)
        return;
    if (trace->count == WEFT_MAX_SPANS) {
        trace->dropped++;
        return;
    }
    weft_span *span = &trace->spans[trace->count++];
    *span = (weft_span){seconds[0] - trace->began, seconds[1] - trace->began,
                        graph->table.tasks[place].stream, ""};
    weft_append(span->name, sizeof span->name, "%s", node->name);
}

static weft_status read_timers(const weft_graph *graph) {
    const weft_context *ctx = graph->ctx;
    const weft_stamps *step = &graph->program.stamps[graph->count];
    WEFT_TRY(ctx->device.ops->finish(&ctx->stream));
    for (int place = 0; place < graph->count; place++) {
        weft_stamps *stamps = &graph->program.stamps[place];
        if (isnan(stamps->seconds[1]))
            continue;
        for (int end = 0; is_on_gpu(graph, place) && end < 2; end++) {
            WEFT_TRY(ctx->device.ops->seconds_between(step->timers[0], stamps->timers[end],
                                                      &stamps->seconds[end]));
            stamps->seconds[end] += step->seconds[0];
        }
        if (ctx->trace)
            add_span(ctx->trace, graph, place);
    }
    return WEFT_OK;
}

void weft_graph_end_timing(weft_graph *graph) {
    if (graph->failure.status == WEFT_OK)
        weft_failure_note(&graph->failure, read_timers(graph));
}

/* The ranks' clocks start together, as they leave the agreement. */
weft_status weft_trace_start(weft_context *ctx) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_TRACE_START, 0));
    free(ctx->trace);
    weft_status status = weft_agree(ctx, WEFT_NEW_ZEROED(ctx->trace, 1));
    if (status == WEFT_OK) {
        ctx->trace->began = omp_get_wtime();
    } else {
        free(ctx->trace);
        ctx->trace = NULL;
    }
    return status;
}
