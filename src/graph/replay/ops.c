/* The interpreter of a program's operations. After a failure no node runs, but events and exchanges
 * go on, so that the streams rejoin and no peer is left waiting. */
#include "graph/replay/ops.h"

#include "graph/conditional.h"
#include "graph/replay/audit.h"
#include "graph/replay/stream.h"
#include "graph/replay/timing.h"

static void **present_arrays(const weft_graph *graph, const weft_graph_node *node) {
    for (int64_t use = node->first_use; use < node->first_use + node->use_count; use++)
        graph->used[use] = graph->arrays[graph->use_slots[use]];
    return node->use_count ? graph->used + node->first_use : NULL;
}

/* A plan has the node's arrays from its launch to its finish, and its own again afterwards. */
static void launch_exchange(weft_graph *graph, int place, const weft_stream *stream) {
    const weft_graph_node *node = weft_node_at(graph, place);
    void **arrays = present_arrays(graph, node);
    if (node->is_routed)
        weft_exchange_set_source(node->plan, graph->failure.status == WEFT_OK ? arrays[0] : NULL);
    else
        weft_exchange_trade_arrays(node->plan, arrays);
    weft_exchange_launch(node->plan, stream, node->reverse, node->reduction,
                         graph->failure.status != WEFT_OK);
}

static weft_status finish_exchange(const weft_graph *graph, const weft_graph_node *node,
                                   const weft_stream *stream) {
    weft_status status = weft_exchange_finish(node->plan, stream, WEFT_NO_TIMEOUT);
    if (!node->is_routed && node->use_count)
        weft_exchange_trade_arrays(node->plan, graph->used + node->first_use);
    return status;
}

static weft_status drive(weft_graph *graph, const weft_graph_node *node,
                         const weft_stream *stream) {
    void *callers = weft_switch_stream(graph->ctx, stream->handle);
    weft_status status =
        node->drive(graph->statements[node->statement].self, present_arrays(graph, node),
                    weft_failure_raise(&graph->failure));
    weft_switch_stream(graph->ctx, callers);
    return status;
}

weft_status weft_graph_run_node(weft_graph *graph, int place, const weft_stream *stream) {
    const weft_graph_node *node = weft_node_at(graph, place);
    weft_status status = WEFT_OK;
    weft_graph_stamp(graph, place, 0);
    if (node->drive) {
        status = drive(graph, node, stream);
    } else if (graph->options.check && node->calls_user && !graph->is_trial) {
        status = weft_graph_audit(graph, node, stream, present_arrays(graph, node));
    } else if (node->kernel && graph->what != WEFT_REPLAY_EXCHANGES) {
        status = node->kernel(node->argument, stream, present_arrays(graph, node));
    } else if (node->plan && graph->what != WEFT_REPLAY_KERNELS) {
        launch_exchange(graph, place, stream);
        status = finish_exchange(graph, node, stream);
    }
    weft_graph_stamp(graph, place, 1);
    return status;
}

static weft_status run_exchange_part(weft_graph *graph, weft_op op, const weft_stream *stream) {
    const weft_graph_node *node = weft_node_at(graph, op.place);
    weft_program *p = &graph->program;
    if (op.kind == WEFT_OP_LAUNCH) {
        weft_graph_stamp(graph, op.place, 0);
        launch_exchange(graph, op.place, stream);
        return WEFT_OK;
    }
    if (op.kind == WEFT_OP_POST) {
        weft_exchange_post(node->plan);
        p->in_flight[p->in_flight_count++] = op.place;
        return WEFT_OK;
    }
    int at = 0;
    while (p->in_flight[at] != op.place)
        at++;
    p->in_flight[at] = p->in_flight[--p->in_flight_count];
    weft_status status = finish_exchange(graph, node, stream);
    weft_graph_stamp(graph, op.place, 1);
    return status;
}

static weft_status run_work(weft_graph *graph, weft_op op, const weft_stream *stream) {
    if (op.kind != WEFT_OP_RUN)
        return graph->what == WEFT_REPLAY_KERNELS ? WEFT_OK : run_exchange_part(graph, op, stream);
    bool runs = graph->failure.status == WEFT_OK || weft_node_at(graph, op.place)->drive;
    return runs ? weft_graph_run_node(graph, op.place, stream) : WEFT_OK;
}

static weft_status run_op(weft_graph *graph, weft_op op) {
    const weft_device_ops *ops = graph->ctx->device.ops;
    weft_stream stream = weft_graph_stream(graph, op.place);
    if (op.kind == WEFT_OP_RECORD)
        return ops->record(&stream, graph->program.events[op.number]);
    if (op.kind == WEFT_OP_WAIT)
        return weft_is_gpu(stream.device) ? ops->follow(&stream, graph->program.events[op.number])
                                          : ops->await(graph->program.events[op.number]);
    weft_graph_push_range(graph, op.place);
    weft_status status = run_work(graph, op, &stream);
    weft_graph_pop_range(graph);
    if (graph->is_capturing && status == WEFT_OK)
        return ops->check_capture(&stream);
    if (graph->options.serial && status == WEFT_OK)
        return stream.device->ops->finish(&stream);
    return status;
}

void weft_graph_run_ops(weft_graph *graph, weft_ops ops) {
    bool on_gpu = weft_is_gpu(&graph->ctx->device);
    for (const weft_op *op = ops.list; op < ops.list + ops.count; op++) {
        weft_graph_blame(graph, op->place, run_op(graph, *op));
        if (op->kind == WEFT_OP_RUN && !on_gpu)
            weft_graph_poll(graph);
    }
}
