/* Running a segment: on a GPU as a CUDA graph, and on the CPU on several threads. */
#include "graph/replay/segment.h"

#include "core/text.h"
#include "graph/replay/ops.h"
#include "graph/replay/stream.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

/* Nothing of a capture has run, so if CUDA refuses it the segment can still be launched directly.
 * A node that fails in a sound capture has failed for a reason of its own. */
static void capture(weft_graph *graph, weft_graph_segment *segment, void **made) {
    const weft_device_ops *ops = graph->ctx->device.ops;
    graph->is_capturing = true;
    graph->refuses_capture = false;
    void **stand_in = &graph->streams[WEFT_CALLERS_STREAM];
    weft_status status = *stand_in ? WEFT_OK : ops->create_stream(false, stand_in);
    weft_stream origin = weft_graph_stream(graph, segment->places[0]);
    if (status == WEFT_OK)
        status = ops->begin_capture(&origin);
    if (status == WEFT_OK) {
        weft_graph_run_ops(graph, segment->ops);
        status = ops->end_capture(&origin, made);
    }
    graph->is_capturing = false;
    weft_failure_note(&graph->failure, status);
    if (graph->failure.status != WEFT_OK && *made) {
        ops->destroy_capture(*made);
        *made = NULL;
    }
    if (status == WEFT_OK && !graph->refuses_capture)
        return;
    segment->refused = true;
    graph->refusal[0] = 0;
    weft_append(graph->refusal, sizeof graph->refusal, "%s", graph->failure.message);
    graph->failure.status = WEFT_OK;
}

/* The first step with some arrays is direct. Libraries set themselves up in their first call, which
 * a capture forbids, and arrays that never come back cost no capture. */
static weft_status run_on_gpu(weft_graph *graph, int number) {
    weft_graph_segment *segment = &graph->program.segments[number];
    const weft_binding *binding = graph->program.binding;
    void **captured = &binding->captures[number];
    if (!*captured && binding->has_run && !segment->refused && !graph->is_direct)
        capture(graph, segment, captured);
    weft_stream origin = weft_graph_stream(graph, segment->places[0]);
    if (*captured && !graph->is_direct)
        return origin.device->ops->launch_capture(&origin, *captured);
    weft_graph_run_ops(graph, segment->ops);
    return WEFT_OK;
}

typedef struct team {
    weft_graph *graph;
    const weft_graph_segment *segment;
    atomic_int next;
    atomic_bool has_failed;
} team;

static void await_predecessors(weft_graph *graph, int place, bool polls) {
    const weft_program *p = &graph->program;
    WEFT_FOR_EACH(earlier, graph->table.dag.before, place) {
        while (p->owners[*earlier] == p->owners[place] && !atomic_load(&p->ended[*earlier])) {
            if (polls)
                weft_graph_poll(graph);
            sched_yield();
        }
    }
}

/* Nodes are taken in a topological order, so the oldest that has been taken can always run. */
static void work(team *t, bool is_caller) {
    weft_graph *graph = t->graph;
    const weft_stream stream = {.device = &graph->ctx->device};
    for (int i = atomic_fetch_add(&t->next, 1); i < t->segment->count;
         i = atomic_fetch_add(&t->next, 1)) {
        int place = t->segment->places[i];
        await_predecessors(graph, place, is_caller);
        weft_status status =
            atomic_load(&t->has_failed) ? WEFT_OK : weft_graph_run_node(graph, place, &stream);
        if (status != WEFT_OK && !atomic_exchange(&t->has_failed, true))
            weft_graph_blame(graph, place, status);
        atomic_store(&graph->program.ended[place], 1);
        if (is_caller)
            weft_graph_poll(graph);
    }
}

static void run_on_cpu(weft_graph *graph, const weft_graph_segment *segment) {
    team t = {graph, segment, 0, false};
    for (int i = 0; i < segment->count; i++)
        atomic_store(&graph->program.ended[segment->places[i]], 0);
#pragma omp parallel num_threads((int)weft_min(segment->width, graph->ctx->device.threads))
    work(&t, omp_get_thread_num() == 0);
}

weft_status weft_graph_run_segment(weft_graph *graph, int number) {
    if (graph->failure.status != WEFT_OK)
        return WEFT_OK;
    if (weft_is_gpu(&graph->ctx->device))
        return run_on_gpu(graph, number);
    run_on_cpu(graph, &graph->program.segments[number]);
    return WEFT_OK;
}
