/* Nodes that call the user: kernels and host functions. */
#include "graph/record/callbacks.h"

#include "core/sized.h"
#include "core/view.h"
#include "graph/record/record.h"

static const weft_view **pointers_of(weft_user_call *c) {
    return (const weft_view **)(c->views + c->count);
}

static weft_status call_user(void *argument, const weft_stream *stream, void *const *arrays) {
    weft_user_call *c = argument;
    for (int i = 0; i < c->count; i++)
        c->views[i].array = arrays[i];
    weft_call call = {sizeof call,
                      c->user,
                      weft_is_gpu(stream->device) ? stream->handle : NULL,
                      pointers_of(c),
                      pointers_of(c) + c->read_count,
                      c->threads,
                      c->graph->is_trial,
                      {c->offset[0], c->offset[1], c->offset[2]},
                      {c->extent[0], c->extent[1], c->extent[2]}};
    weft_failure refusal;
    refusal.status = WEFT_OK; /* clearing its sentence too would show in a step of small nodes */
    weft_failure *outer = weft_forbid_communication(&refusal);
    int code = c->run(&call);
    weft_forbid_communication(outer);
    WEFT_TRY(weft_failure_raise(&refusal));
    return code ? WEFT_FAIL(WEFT_ERR_CALLBACK, "its callback returned %d", code) : WEFT_OK;
}

static weft_status hold_callback(weft_graph *graph, const weft_user_call *head) {
    weft_user_call *c = graph->nodes[graph->current].argument =
        weft_array(1, sizeof *c + (size_t)head->count * (sizeof(weft_view) + sizeof(void *)));
    WEFT_TRY(WEFT_ALLOCATED(c));
    *c = *head;
    for (int i = 0; i < c->count; i++)
        pointers_of(c)[i] = &c->views[i];
    return WEFT_OK;
}

static weft_status check_node(const weft_node *given) {
    if (given->read_count < 0 || given->write_count < 0 || (given->read_count && !given->reads) ||
        (given->write_count && !given->writes) ||
        given->read_count > INT32_MAX - given->write_count)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "reads or writes is null, or has a negative count");
    if (given->flags & ~(WEFT_CAPTURABLE | WEFT_ONE_THREAD | WEFT_NO_DIAGONALS))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "flags is %d, which this Weft does not know",
                         given->flags);
    return WEFT_OK;
}

weft_status weft_graph_open_callback(weft_graph *graph, const weft_node *theirs, bool on_host,
                                     weft_node *given) {
    *given = (weft_node)WEFT_NODE_INIT;
    if (!theirs)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the weft_node is null");
    WEFT_TRY(weft_sized_read(given, theirs, "weft_node"));
    WEFT_TRY(weft_activate(graph->ctx));
    const weft_device *device = &graph->ctx->device;
    int joining = weft_is_gpu(device) ? WEFT_CAPTURABLE : WEFT_ONE_THREAD;
    weft_graph_node node = {.kernel = given->run ? call_user : NULL,
                            .on_host = on_host && given->run && weft_is_gpu(device),
                            .may_join = !given->run || (!on_host && given->flags & joining),
                            .calls_user = given->run != NULL,
                            .is_host_function = on_host};
    WEFT_TRY(weft_graph_open_node(graph, given->name, NULL, node));
    WEFT_TRY(check_node(given));
    weft_outermost(graph)->calls_user = true;
    return hold_callback(
        graph, &(weft_user_call){graph, given->run, given->user, given->read_count,
                                 given->read_count + given->write_count,
                                 .threads = given->flags & WEFT_ONE_THREAD ? 1 : device->threads});
}

const weft_view *weft_view_of_node(const weft_node *given, int number) {
    return number < given->read_count ? weft_view_at(given->reads, number)
                                      : weft_view_at(given->writes, number - given->read_count);
}

weft_status weft_graph_open_twin(weft_graph *graph, int origin, const char *part,
                                 int64_t first_access, int64_t access_count) {
    const weft_graph_node from = graph->nodes[origin];
    const weft_user_call *c = from.argument;
    weft_graph_node twin = {
        .kernel = from.kernel, .may_join = from.may_join, .calls_user = from.calls_user};
    WEFT_TRY(weft_graph_open_node(graph, from.name, part, twin));
    weft_graph_attach(graph, origin, false);
    WEFT_TRY(hold_callback(graph, c));
    weft_user_call *own = graph->nodes[graph->current].argument;
    int64_t shift = graph->use_count - from.first_use;
    for (int i = 0; i < c->count; i++) {
        own->views[i] = c->views[i];
        WEFT_TRY(weft_graph_use(graph, c->views[i].array, 0, false));
        weft_graph_align(graph, c->views[i].type);
    }
    for (int64_t i = first_access; i < first_access + access_count; i++)
        WEFT_TRY(
            weft_graph_access_again(graph, graph->accesses[i].use + shift, graph->accesses[i]));
    return WEFT_OK;
}

static weft_status add_callback(weft_graph *graph, const weft_node *theirs, bool on_host) {
    weft_node given;
    WEFT_TRY(weft_graph_open_callback(graph, theirs, on_host, &given));
    weft_user_call *c = graph->nodes[graph->current].argument;
    for (int i = 0; i < c->count; i++)
        WEFT_TRY(weft_graph_use_view(graph, weft_view_of_node(&given, i), i >= c->read_count,
                                     &c->views[i]));
    return WEFT_OK;
}

weft_status weft_graph_add_kernel(weft_graph *graph, const weft_node *kernel, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    return weft_graph_conclude(graph, add_callback(graph, kernel, false), first, node);
}

weft_status weft_graph_add_host(weft_graph *graph, const weft_node *function, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    return weft_graph_conclude(graph, add_callback(graph, function, true), first, node);
}
