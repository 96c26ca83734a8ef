/* The trips of a loop: counted by the host, or ended by the device. */
#include "graph/loops/run.h"

#include "graph/conditional.h"
#include "graph/record/arrays.h"

#include <math.h>

enum {
    TRIPS_BETWEEN_AGREEMENTS = 256
};

static weft_status make_trip(weft_graph *body, weft_status status) {
    status = weft_graph_replay(body, WEFT_REPLAY_ALL, status);
    weft_graph_rotate(body);
    return status;
}

/* Collective. */
static weft_status repeat(weft_graph *body, int64_t times, weft_status status) {
    for (int64_t trip = 1; trip <= times; trip++) {
        status = make_trip(body, status);
        if (trip % TRIPS_BETWEEN_AGREEMENTS == 0)
            WEFT_TRY(weft_graph_join(body->ctx, status));
    }
    return status;
}

/* With the array that its scalar is in this trip. */
static weft_until present_test(const weft_graph_loop *l) {
    weft_until until = l->until;
    int slot = weft_graph_slot_of(l->body, until.scalar);
    until.scalar = slot < 0 ? until.scalar : l->body->arrays[slot];
    return until;
}

static weft_status explain(const weft_until *until, weft_trips trips) {
    if (isnan(trips.value))
        return WEFT_FAIL(WEFT_ERR_NOT_CONVERGED, "its scalar is NaN after trip %" PRId64,
                         trips.count);
    return WEFT_FAIL(WEFT_ERR_NOT_CONVERGED,
                     "it has reached its limit of %" PRId64 " trips, and its scalar is %g, not at "
                     "%s %g",
                     trips.count, trips.value, until->side == WEFT_AT_MOST ? "most" : "least",
                     until->bound);
}

/* Collective. The ranks' scalars may differ, and their trips must not. */
static weft_status repeat_until(const weft_graph_loop *l, weft_status status) {
    const weft_context *ctx = l->body->ctx;
    for (weft_trips trips = {.count = 1};; trips.count++) {
        weft_until until = present_test(l);
        status = make_trip(l->body, status);
        if (status == WEFT_OK)
            status = weft_device_copy(&ctx->stream, &trips.value, until.scalar, sizeof trips.value);
        bool goes_on = !weft_has_passed(&until, trips.value);
        if (status == WEFT_OK && goes_on && (isnan(trips.value) || trips.count >= until.limit))
            status = explain(&until, trips);
        int64_t any[] = {status != WEFT_OK, goes_on};
        WEFT_TRY(weft_reduce(ctx, any, 2, WEFT_MAX));
        if (any[0])
            return weft_graph_join(ctx, status);
        if (!any[1])
            return WEFT_OK;
    }
}

static void enter(const weft_graph_loop *l) {
    weft_graph_bind_body(l->body);
    l->body->is_trial = l->body->parent->is_trial;
}

/* Trials are no steps, so they neither count nor run what is seldom run. */
weft_status weft_drive_loop(void *self, void *const *arrays, weft_status status) {
    weft_graph_loop *l = self;
    (void)arrays;
    if (l->kind == WEFT_EVERY && (l->body->parent->is_trial || ++l->steps % l->count != 0))
        return status;
    enter(l);
    status = l->kind == WEFT_UNTIL ? repeat_until(l, status)
                                   : repeat(l->body, l->kind == WEFT_EVERY ? 1 : l->count, status);
    weft_status followed = l->body->moves_arrays ? weft_graph_follow_body(l->body) : WEFT_OK;
    return status == WEFT_OK ? followed : status;
}

static weft_status queue_trip(void *argument) {
    const weft_graph_loop *l = argument;
    WEFT_TRY(make_trip(l->body, WEFT_OK));
    return weft_queue_end_of_trip(&l->body->ctx->stream, present_test(l), l->on_device);
}

static bool is_within_rehearsed(const weft_graph *graph) {
    return graph && (graph->is_rehearsed || is_within_rehearsed(graph->parent));
}

/* CUDA's driver crashes if the capture of a conditional node's body fails, as it does when a
 * callback waits or allocates. So a trip is first captured on its own, where a failure is safe. */
static weft_status rehearse(weft_graph_loop *l) {
    weft_context *ctx = l->body->ctx;
    const weft_device_ops *ops = ctx->device.ops;
    const weft_stream spare = {&ctx->device, .handle = l->body->streams[WEFT_CALLERS_STREAM]};
    weft_failure failure = {WEFT_OK, ""};
    if (!ops->is_capturing(&ctx->stream) || is_within_rehearsed(l->body))
        return WEFT_OK;
    WEFT_TRY(ops->begin_capture(&spare));
    void *outer = weft_switch_stream(ctx, spare.handle);
    weft_failure_note(&failure, queue_trip(l));
    weft_switch_stream(ctx, outer);
    weft_failure_note(&failure, ops->end_capture(&spare, NULL));
    l->body->is_rehearsed = true;
    return weft_failure_raise(&failure);
}

/* The outer capture does not see the failure of these inner ones. */
static weft_status queue_until(weft_graph_loop *l) {
    weft_context *ctx = l->body->ctx;
    WEFT_TRY(weft_queue_first_trip(&ctx->stream, l->on_device));
    weft_status status = rehearse(l);
    if (status == WEFT_OK)
        status = weft_repeat_while(ctx, l->body->streams[WEFT_CALLERS_STREAM], &l->on_device->stop,
                                   queue_trip, l);
    l->body->is_rehearsed = false;
    for (weft_graph *outer = l->body->parent; status != WEFT_OK && outer; outer = outer->parent)
        outer->refuses_capture = true;
    return status;
}

weft_status weft_queue_loop(void *argument, const weft_stream *stream, void *const *arrays) {
    weft_graph_loop *l = *(weft_graph_loop **)argument;
    (void)arrays;
    enter(l);
    void *callers = weft_switch_stream(l->body->ctx, stream->handle);
    weft_status status =
        l->kind == WEFT_UNTIL ? queue_until(l) : repeat(l->body, l->count, WEFT_OK);
    weft_switch_stream(l->body->ctx, callers);
    return status;
}

static weft_status collect_fault(const weft_graph_loop *l) {
    const weft_stream *stream = &l->body->ctx->stream;
    weft_trips trips;
    if (!l->on_device || stream->device->ops->is_capturing(stream))
        return WEFT_OK;
    WEFT_TRY(weft_device_copy(stream, &trips, l->on_device, sizeof trips));
    if (!trips.has_failed)
        return WEFT_OK;
    WEFT_TRY(stream->device->ops->fill(stream, l->on_device, 0, sizeof trips));
    return explain(&l->until, trips);
}

/* An inner loop's failure comes first, since it may be the cause of an outer one's. */
weft_status weft_graph_collect_faults(weft_graph *graph, weft_status status) {
    if (graph->loop_count == 0)
        return status;
    weft_failure first = {WEFT_OK, ""};
    weft_failure_note(&first, status);
    for (int i = 0; i < graph->loop_count; i++) {
        const weft_graph_loop *l = graph->loops[i];
        const char *name = graph->nodes[l->node].name;
        weft_failure_note(&first, weft_in_file(name, weft_graph_collect_faults(l->body, WEFT_OK)));
        weft_failure_note(&first, weft_in_file(name, collect_fault(l)));
    }
    return weft_failure_raise(&first);
}
