#include "graph/graph.h"

#include "core/memory.h"

#include <stdio.h>

typedef struct node {
    const char *name;
    weft_slots reads, writes;

    weft_kernel_fn *kernel;
    const void *argument;

    weft_exchange *exchange;
    int source_slot;
    bool in_flight;
} node;

struct weft_graph {
    const weft_context *ctx;
    node *nodes;
    int count;
    bool has_exchanges;
};

typedef struct replay {
    weft_graph *graph;
    void *const *bound;
    weft_status status; /* of the first failure */
    char *message;      /* likewise, since later ones replace the thread's last error */
} replay;

weft_status weft_graph_create(const weft_context *ctx, weft_graph **graph) {
    WEFT_TRY(WEFT_NEW_ZEROED(*graph, 1));
    (*graph)->ctx = ctx;

    return WEFT_OK;
}

void weft_graph_destroy(weft_graph **handle) {
    weft_graph *graph = *handle;
    if (!graph)
        return;

    free(graph->nodes);
    free(graph);
    *handle = NULL;
}

static weft_status add(weft_graph *graph, node added) {
    WEFT_TRY(weft_resize((void **)&graph->nodes, graph->count + 1, sizeof added));
    graph->nodes[graph->count++] = added;
    return WEFT_OK;
}

weft_status weft_graph_add_kernel(weft_graph *graph, const char *name, weft_kernel_fn *kernel,
                                  const void *argument, weft_slots reads, weft_slots writes) {
    return add(graph, (node){name, reads, writes, .kernel = kernel, .argument = argument});
}

weft_status weft_graph_add_exchange(weft_graph *graph, const char *name, weft_exchange *plan,
                                    int source_slot, int target_slot) {
    graph->has_exchanges = true;
    return add(graph, (node){name, WEFT_SLOT(source_slot), WEFT_SLOT(target_slot), .exchange = plan,
                             .source_slot = source_slot});
}

static bool has_hazard(const node *earlier, const node *later) {
    return (earlier->writes & (later->reads | later->writes)) || (earlier->reads & later->writes);
}

static void note(replay *run, const node *at, weft_status status) {
    if (status == WEFT_OK || run->status != WEFT_OK)
        return;
    run->status = status;
    snprintf(run->message, WEFT_MESSAGE_BYTES, "%s: %s", at->name, weft_last_error());
}

/* A GPU's fence is put off until the exchange must end, so that kernels are launched before it. */
static void begin_exchange(replay *run, node *at) {
    weft_exchange_set_source(at->exchange, run->bound[at->source_slot]);
    weft_exchange_launch(at->exchange, &run->graph->ctx->stream, run->status != WEFT_OK);
    if (!weft_exchange_fences(at->exchange))
        weft_exchange_post(at->exchange);
    at->in_flight = true;
}

/* Ends the exchanges that `next` has a hazard with, or all of them if it is null. */
static void end_exchanges(replay *run, const node *next) {
    weft_graph *graph = run->graph;

    for (node *at = graph->nodes; at < graph->nodes + graph->count; at++) {
        if (!at->in_flight || (next && !has_hazard(at, next)))
            continue;
        note(run, at, weft_exchange_finish(at->exchange, &graph->ctx->stream, WEFT_NO_TIMEOUT));
        at->in_flight = false;
    }
}

static void poll_exchanges(void *argument) {
    const weft_graph *graph = argument;
    for (const node *at = graph->nodes; at < graph->nodes + graph->count; at++)
        if (at->in_flight)
            weft_exchange_progress(at->exchange);
}

static weft_status run_nodes(replay *run, weft_replay what) {
    weft_graph *graph = run->graph;
    weft_stream stream = graph->ctx->stream;
    if (graph->has_exchanges) {
        if (stream.device->ops->is_capturing(&stream))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "work that exchanges data by MPI cannot be captured in a CUDA graph");
        stream.poll = poll_exchanges;
        stream.poll_argument = graph;
    }
    for (node *at = graph->nodes; at < graph->nodes + graph->count; at++) {
        end_exchanges(run, at);
        if (at->exchange && what != WEFT_REPLAY_KERNELS)
            begin_exchange(run, at);
        else if (at->kernel && what != WEFT_REPLAY_EXCHANGES && run->status == WEFT_OK)
            note(run, at, at->kernel(at->argument, &stream, run->bound));
    }
    end_exchanges(run, NULL);
    return run->status == WEFT_OK ? WEFT_OK : WEFT_FAIL(run->status, "%s", run->message);
}

weft_status weft_graph_replay(weft_graph *graph, void *const *bound, weft_replay what) {
    char message[WEFT_MESSAGE_BYTES];
    return run_nodes(&(replay){graph, bound, WEFT_OK, message}, what);
}

weft_status weft_graph_abstain(weft_graph *graph, void *const *bound, weft_status failure) {
    char message[WEFT_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", weft_last_error());
    return run_nodes(&(replay){graph, bound, failure, message}, WEFT_REPLAY_ALL);
}
