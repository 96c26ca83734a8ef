/* Making plans, and adding to them. */
#include "comm/exchange/add.h"

#include "comm/exchange/transport.h"
#include "comm/exchange/whole_dims.h"
#include "comm/setup/context.h"
#include "comm/setup/device_memory.h"
#include "core/sized.h"
#include "core/view.h"

#include <stdio.h>

enum {
    DEFAULT_CHUNK_BYTES = 4 << 20
};

static weft_status check_transport(weft_transport transport) {
    if ((unsigned)transport <= WEFT_TRANSPORT_IPC)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "transport %d cannot be asked for", (int)transport);
}

static weft_status read_transport_variable(weft_transport *transport) {
    const char *name = getenv("WEFT_TRANSPORT");
    if (!name || !*name)
        return WEFT_OK;
    for (*transport = WEFT_TRANSPORT_AUTO; *transport <= WEFT_TRANSPORT_IPC; ++*transport)
        if (strcmp(name, weft_transport_name(*transport)) == 0)
            return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "WEFT_TRANSPORT is '%s', not auto, staged, device or ipc",
                     name);
}

static weft_status read_options(const weft_exchange_options *given,
                                weft_exchange_options *options) {
    WEFT_TRY(weft_sized_read(options, given, "weft_exchange_options"));
    WEFT_TRY(check_transport(options->transport));
    options->reversible = options->reversible != 0;
    if (options->chunk_bytes == WEFT_AUTO)
        options->chunk_bytes = DEFAULT_CHUNK_BYTES;
    if (options->chunk_bytes < WEFT_MIN_CHUNK_BYTES)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "chunk_bytes is %" PRId64 ", and must be at least %d",
                         options->chunk_bytes, WEFT_MIN_CHUNK_BYTES);
    options->chunk_bytes = weft_min(options->chunk_bytes, WEFT_MAX_CHUNK_BYTES);
    options->chunk_bytes -= options->chunk_bytes % WEFT_WIDEST_UNIT;
    return options->transport ? WEFT_OK : read_transport_variable(&options->transport);
}

weft_status weft_exchange_open(weft_context *ctx, const weft_exchange_options *options,
                               weft_exchange **plan) {
    WEFT_REQUIRE(plan);
    WEFT_TRY(WEFT_NEW(*plan, 1));
    **plan = (weft_exchange){weft_context_retain(ctx),
                             1,
                             WEFT_EXCHANGE_OPTIONS_INIT,
                             .unplanned_tag = -1,
                             .channel = -1,
                             .urgent.device = &ctx->device};
    if (!ctx->plans)
        WEFT_TRY(WEFT_NEW_ZEROED(ctx->plans, 1));
    WEFT_TRY(weft_activate(ctx));
    return read_options(options, &(*plan)->options);
}

weft_status weft_exchange_create_for(weft_context *ctx, weft_collective_call call,
                                     const weft_exchange_options *options, weft_exchange **plan) {
    if (plan)
        *plan = NULL;
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, call, 0));
    weft_status status = weft_agree(ctx, weft_exchange_open(ctx, options, plan));
    if (status == WEFT_OK)
        status =
            weft_require_same(ctx, (*plan)->options.reversible, "whether a plan is reversible");
    if (status == WEFT_OK)
        status = weft_require_same(ctx, (*plan)->options.chunk_bytes, "chunk_bytes");
    if (status != WEFT_OK)
        weft_exchange_destroy(plan);
    return status;
}

weft_status weft_exchange_create(weft_context *ctx, const weft_exchange_options *options,
                                 weft_exchange **plan) {
    return weft_exchange_create_for(ctx, WEFT_CALL_EXCHANGE_CREATE, options, plan);
}

weft_status weft_exchange_hold(weft_exchange *plan, weft_held_view view) {
    weft_status status =
        plan->view_count < WEFT_MAX_VIEWS
            ? WEFT_GROW(plan->views, plan->view_count)
            : WEFT_FAIL(WEFT_ERR_LIMIT, "a plan takes at most %d views on a rank", WEFT_MAX_VIEWS);
    if (status == WEFT_OK)
        plan->views[plan->view_count++] = view;
    else
        free((void *)view.box.from.picks);
    return status;
}

/* What a stand-in stands for may turn out to be managed memory, which MPI is not given. */
static weft_status locate(const weft_exchange *plan, const void *array, weft_location *location) {
    *location = WEFT_IN_MANAGED;
    return array == plan->stand_in
               ? WEFT_OK
               : weft_locate(&plan->ctx->device, "a view's array", array, location);
}

static weft_status check_memory(const weft_held_view *view) {
    if (view->location == WEFT_IN_DEVICE && !view->on_gpu)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "a view says WEFT_MEMORY_HOST, but its array is on the GPU");
    if (view->location == WEFT_IN_HOST && view->on_gpu && weft_box_bytes(&view->box) > 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a view says WEFT_MEMORY_DEVICE, but its array is host "
                                            "memory that is not pinned");
    return WEFT_OK;
}

/* The indices are fetched here, since the verdict needs them as well as the box. */
static weft_status describe(const weft_context *ctx, const weft_view *view, weft_index_list *list,
                            weft_held_view *held) {
    void *copy = NULL;
    weft_status status = weft_fetch(ctx, &list->indices, list->count, list->index_type, &copy);
    if (status == WEFT_OK)
        status = weft_fetch_box(ctx, view, list, &held->box);
    if (status == WEFT_OK)
        held->verdict = weft_judge_list(view);
    free(copy);
    return status;
}

weft_status weft_exchange_hold_view(weft_exchange *plan, const weft_view *view) {
    const weft_device *device = &plan->ctx->device;
    weft_view ours;
    weft_index_list list;
    WEFT_TRY(weft_view_read(view, &ours, &list));
    WEFT_TRY(weft_activate(plan->ctx));
    weft_held_view held = {.array = ours.array, .type = ours.type};
    if (weft_is_gpu(device) && ours.array) {
        WEFT_TRY(locate(plan, ours.array, &held.location));
        held.on_gpu =
            ours.memory ? ours.memory == WEFT_MEMORY_DEVICE : held.location >= WEFT_IN_MANAGED;
    }
    WEFT_TRY(describe(plan->ctx, &ours, &list, &held));
    WEFT_TRY(weft_exchange_hold(plan, held));
    return check_memory(&held);
}

weft_status weft_exchange_add_range(weft_exchange *plan, weft_message_kind kind, int64_t first,
                                    int64_t bytes, int peer, int tag) {
    WEFT_TRY(WEFT_GROW(plan->transfers, plan->transfer_count));
    plan->transfers[plan->transfer_count++] = (weft_transfer){kind,
                                                              plan->view_count - 1,
                                                              first,
                                                              bytes,
                                                              peer,
                                                              tag,
                                                              WEFT_TRANSFER_OPTIONS_INIT,
                                                              .method = WEFT_METHOD_DIRECT,
                                                              .transport = WEFT_TRANSPORT_LOCAL};
    return WEFT_OK;
}

static weft_status check_buffer(const weft_exchange *plan, const weft_transfer *t) {
    const weft_held_view *view = weft_view_of(plan, t);
    const weft_device *device = &plan->ctx->device;
    if (t->asked.method != WEFT_METHOD_AUTO && t->asked.method != WEFT_METHOD_PACK)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "method %s takes no buffer",
                         weft_method_name(t->asked.method));
    if (t->asked.buffer_bytes < t->bytes)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the buffer has %" PRId64 " bytes, and the view needs %" PRId64,
                         t->asked.buffer_bytes, t->bytes);
    if (view->type != WEFT_BYTES && (uintptr_t)t->asked.buffer % weft_type_bytes(view->type))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the buffer is not aligned for %s",
                         weft_type_name(view->type));
    weft_location location;
    WEFT_TRY(weft_locate(device, "the buffer", t->asked.buffer, &location));
    if (weft_is_gpu(device) && location == (view->on_gpu ? WEFT_IN_HOST : WEFT_IN_DEVICE))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         view->on_gpu
                             ? "the buffer of a view on the GPU must be pinned or device memory"
                             : "the buffer of a view on the host must be host memory");
    return WEFT_OK;
}

static weft_status add_transfer(weft_exchange *plan, weft_message_kind kind, const weft_view *view,
                                int peer, int tag, const weft_transfer_options *options) {
    if (peer < WEFT_NO_RANK || peer >= plan->ctx->ranks)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the ranks are 0 to %d", plan->ctx->ranks - 1);
    WEFT_TRY(weft_exchange_hold_view(plan, view));
    const weft_box *box = &plan->views[plan->view_count - 1].box;
    WEFT_TRY(weft_exchange_add_range(plan, kind, 0, weft_box_bytes(box), peer, tag));
    weft_transfer *t = &plan->transfers[plan->transfer_count - 1];
    if (peer == plan->ctx->rank)
        return WEFT_OK;
    WEFT_TRY(weft_sized_read(&t->asked, options, "weft_transfer_options"));
    WEFT_TRY(check_transport(t->asked.transport));
    if (!weft_method_name(t->asked.method))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_method", (int)t->asked.method);
    if (t->asked.method == WEFT_METHOD_DIRECT && !weft_box_is_contiguous(box))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the view has gaps, so it cannot go without a copy");
    return t->asked.buffer ? check_buffer(plan, t) : WEFT_OK;
}

static weft_status add(weft_exchange *plan, weft_message_kind kind, const weft_view *view, int peer,
                       int tag, const weft_transfer_options *options) {
    WEFT_REQUIRE(plan);
    if (plan->committed)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "nothing can be added to a committed plan");
    weft_status status = add_transfer(plan, kind, view, peer, tag, options);
    if (status != WEFT_OK)
        weft_set_error("%s rank %d with tag %d: %s",
                       kind == WEFT_SEND ? "the send to" : "the receive from", peer, tag,
                       weft_last_error());
    return weft_failure_note(&plan->failure, status);
}

weft_status weft_exchange_add_send(weft_exchange *plan, const weft_view *view, int peer, int tag,
                                   const weft_transfer_options *options) {
    return add(plan, WEFT_SEND, view, peer, tag, options);
}

weft_status weft_exchange_add_receive(weft_exchange *plan, const weft_view *view, int peer, int tag,
                                      const weft_transfer_options *options) {
    return add(plan, WEFT_RECEIVE, view, peer, tag, options);
}
