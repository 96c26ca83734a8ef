/* The steps from a list of transfers to a plan that can run. */
#include "comm/exchange/commit.h"

#include "comm/exchange/channels.h"
#include "comm/exchange/ipc.h"
#include "comm/exchange/match.h"
#include "comm/exchange/overlap.h"
#include "comm/exchange/place.h"
#include "comm/exchange/report.h"
#include "comm/exchange/retired.h"
#include "comm/exchange/scatter_reduce.h"
#include "comm/exchange/schedule.h"
#include "comm/exchange/swap.h"
#include "comm/exchange/transport.h"
#include "comm/exchange/whole_dims.h"

static weft_status check_reversible(const weft_exchange *plan) {
    for (const weft_transfer *t = plan->transfers; t < plan->transfers + plan->transfer_count; t++)
        if (t->kind == WEFT_SEND && t->bytes > 0 && weft_view_of(plan, t)->type == WEFT_BYTES)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the send to rank %d with tag %d is of opaque bytes, which a reverse "
                             "run cannot combine",
                             t->peer, t->tag);
    return WEFT_OK;
}

static weft_status prepare(weft_exchange *plan) {
    WEFT_TRY(weft_failure_raise(&plan->failure));
    WEFT_TRY(weft_activate(plan->ctx));
    WEFT_TRY(weft_exchange_prepare_to_retire(plan));
    if (plan->options.reversible)
        WEFT_TRY(check_reversible(plan));
    return weft_exchange_sort(plan);
}

static weft_status make_links(weft_exchange *plan) {
    WEFT_TRY(weft_exchange_link(plan));
    WEFT_TRY(weft_exchange_choose_transports(plan));
    return weft_exchange_assign_slots(plan);
}

static void lay_out(weft_exchange *plan) {
    bool involves_host = false;
    weft_exchange_choose_methods(plan);
    weft_exchange_assign_offsets(plan);
    weft_exchange_restrict_swaps(plan);
    for (const weft_link *link = plan->links; link < plan->links + plan->link_count; link++) {
        for (int64_t i = 0; i < weft_link_count(link); i++) {
            bool on_gpu = weft_view_of(plan, weft_link_at(link, i))->on_gpu;
            plan->uses_gpu |= on_gpu;
            involves_host |= !on_gpu || link->transport != WEFT_TRANSPORT_LOCAL;
        }
    }
    plan->fences = plan->uses_gpu && involves_host;
}

static double host_bytes(const weft_exchange *plan) {
    double bytes = (double)plan->buffers.bytes[WEFT_HOST_BUFFER];
    for (const weft_transfer *t = plan->transfers; t < plan->transfers + plan->transfer_count;
         t++) {
        if (t->peer == WEFT_NO_RANK)
            continue;
        bytes += (double)weft_chunk_count(plan, t->bytes) *
                 (sizeof(weft_chunk_stage) + 2 * sizeof(weft_move));
        if (plan->options.reversible && t->kind == WEFT_SEND)
            bytes += weft_exchange_scatter_bytes(plan, t);
    }
    return bytes;
}

static weft_status allocate_buffers(weft_exchange *plan) {
    const weft_context *ctx = plan->ctx;
    weft_buffers *b = &plan->buffers;
    if (b->bytes[WEFT_HOST_BUFFER] > 0)
        WEFT_TRY((b->pinned ? &ctx->device : &ctx->host)
                     ->ops->allocate_staging((size_t)b->bytes[WEFT_HOST_BUFFER],
                                             &b->memory[WEFT_HOST_BUFFER]));
    if (b->bytes[WEFT_DEVICE_BUFFER] > 0)
        WEFT_TRY(ctx->device.ops->allocate((size_t)b->bytes[WEFT_DEVICE_BUFFER],
                                           &b->memory[WEFT_DEVICE_BUFFER]));
    for (int slot = 0; slot < plan->slot_count; slot++)
        weft_exchange_set_address(
            plan, slot, slot < WEFT_FIRST_ARRAY ? b->memory[slot] : plan->addresses[slot]);
    plan->host_addresses.all = plan->addresses;
    return WEFT_OK;
}

static int64_t pick_bytes(const weft_held_view *view) {
    return view->box.from.picks ? view->box.extent[0] * view->box.from.pick_bytes : 0;
}

static weft_status upload_picks(weft_exchange *plan) {
    const weft_device_ops *ops = plan->ctx->device.ops;
    int64_t bytes = 0;
    for (const weft_held_view *view = plan->views; view < plan->views + plan->view_count; view++)
        bytes += view->on_gpu ? weft_round_up(pick_bytes(view), 8) : 0;
    if (bytes == 0)
        return WEFT_OK;
    WEFT_TRY(ops->allocate((size_t)bytes, (void **)&plan->gpu_picks));
    char *next = plan->gpu_picks;
    for (weft_held_view *view = plan->views; view < plan->views + plan->view_count; view++) {
        if (!view->on_gpu || !view->box.from.picks)
            continue;
        WEFT_TRY(ops->copy(weft_upload_stream(plan), next, view->box.from.picks,
                           (size_t)pick_bytes(view)));
        view->gpu_picks = next;
        next += weft_round_up(pick_bytes(view), 8);
    }
    return ops->finish(weft_upload_stream(plan));
}

static weft_status prepare_gpu(weft_exchange *plan) {
    const weft_device_ops *ops = plan->ctx->device.ops;
    if (plan->fences) {
        WEFT_TRY(ops->create_stream(true, &plan->urgent.handle));
        WEFT_TRY(ops->create_event(false, &plan->event));
    }
    if (plan->slot_count > WEFT_INLINE_SLOTS)
        WEFT_TRY(ops->allocate((size_t)plan->slot_count * sizeof(char *),
                               (void **)&plan->gpu_addresses.all));
    return upload_picks(plan);
}

static weft_status write_tables(weft_exchange *plan) {
    WEFT_TRY(allocate_buffers(plan));
    if (plan->uses_gpu)
        WEFT_TRY(prepare_gpu(plan));
    WEFT_TRY(weft_exchange_schedule(plan, WEFT_FORWARD));
    if (!plan->options.reversible)
        return WEFT_OK;
    WEFT_TRY(weft_exchange_schedule(plan, WEFT_REVERSE));
    WEFT_TRY(weft_exchange_build_scatter(plan, false));
    return weft_exchange_build_scatter(plan, true);
}

static weft_status create_requests(weft_exchange *plan) {
    weft_communicator *communicator = plan->ctx->communicator;
    for (int direction = 0; direction <= plan->options.reversible; direction++) {
        weft_schedule *schedule = &plan->schedules[direction];
        weft_message_list *list = &schedule->list;
        if (list->count == 0)
            continue;
        list->unplanned = plan->unplanned_tag >= 0;
        list->tag = list->unplanned ? plan->unplanned_tag
                                    : WEFT_FIRST_PLAN_TAG + 2 * plan->channel + direction;
        WEFT_TRY(communicator->request_ops->create(communicator, list, &schedule->requests));
        WEFT_TRY(communicator->request_ops->bind(schedule->requests, plan->addresses));
        schedule->is_bound = true;
    }
    return WEFT_OK;
}

static weft_status commit(weft_exchange *plan) {
    const weft_context *ctx = plan->ctx;
    WEFT_TRY(weft_agree(ctx, prepare(plan)));
    WEFT_TRY(weft_exchange_check_lists(plan));
    WEFT_TRY(weft_exchange_match(plan));
    WEFT_TRY(weft_exchange_take_channel(plan));
    WEFT_TRY(weft_agree(ctx, make_links(plan)));
    WEFT_TRY(weft_exchange_connect(plan));
    lay_out(plan);
    WEFT_TRY(weft_require_memory(ctx, host_bytes(plan), "the exchange plan"));
    WEFT_TRY(weft_agree(ctx, write_tables(plan)));
    if (plan->collective)
        WEFT_TRY(weft_synchronize(ctx));
    return weft_agree(ctx, create_requests(plan));
}

static void conclude(weft_exchange *plan) {
    plan->committed = true;
    weft_exchange_describe(plan);
}

static weft_status commit_together(weft_exchange *plan) {
    WEFT_TRY(weft_meet(plan->ctx, WEFT_CALL_EXCHANGE_COMMIT, 0));
    if (plan->committed)
        return weft_agree(plan->ctx, WEFT_FAIL(WEFT_ERR_ARGUMENT, "the plan is already committed"));
    WEFT_TRY(weft_failure_note(&plan->failure, commit(plan)));
    conclude(plan);
    for (weft_held_view *view = plan->views; view < plan->views + plan->view_count; view++) {
        if (view->gpu_picks) {
            free((void *)view->box.from.picks);
            view->box.from.picks = NULL;
        }
    }
    return WEFT_OK;
}

weft_status weft_exchange_commit(weft_exchange *plan) {
    WEFT_REQUIRE(plan);
    if (!plan->committed && plan->failure.status == WEFT_OK)
        weft_failure_note(&plan->failure, weft_exchange_check_overlaps(plan));
    return commit_together(plan);
}

weft_status weft_exchange_complete(weft_status status, weft_exchange **plan) {
    weft_failure_note(&(*plan)->failure, status);
    status = commit_together(*plan);
    if (status != WEFT_OK)
        weft_exchange_destroy(plan);
    return status;
}

weft_status weft_exchange_commit_alone(weft_exchange *plan) {
    WEFT_TRY(prepare(plan));
    WEFT_TRY(make_links(plan));
    lay_out(plan);
    WEFT_TRY(write_tables(plan));
    WEFT_TRY(create_requests(plan));
    conclude(plan);
    return WEFT_OK;
}
