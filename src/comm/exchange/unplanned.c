/* Sends and receives without a plan. Each drafts one, and looks it up in an LRU cache. */
#include "comm/exchange/plan.h"

#include "comm/exchange/add.h"
#include "comm/exchange/commit.h"
#include "comm/exchange/place.h"

#include <stdio.h>

typedef struct request {
    const weft_view *sent, *received;
    int to, from, tag;
} request;

static bool are_alike(const weft_exchange *a, const weft_exchange *b) {
    bool alike = a->unplanned_tag == b->unplanned_tag && a->view_count == b->view_count &&
                 a->options.transport == b->options.transport;
    for (int i = 0; alike && i < a->view_count; i++) {
        const weft_held_view *v = &a->views[i], *w = &b->views[i];
        alike = a->transfers[i].kind == b->transfers[i].kind &&
                a->transfers[i].peer == b->transfers[i].peer && v->on_gpu == w->on_gpu &&
                v->location == w->location &&
                (v->array == a->views->array) == (w->array == b->views->array) &&
                weft_box_has_source(&v->box, &w->box);
    }
    return alike;
}

/* Replaces the draft by a committed plan that the context keeps. */
static weft_status look_up(weft_exchange **draft) {
    weft_exchange **recent = (*draft)->ctx->plans->recent, *plan = *draft;
    int at = 0;
    while (at < WEFT_RECENT_PLANS && recent[at] && !are_alike(recent[at], plan))
        at++;
    if (at < WEFT_RECENT_PLANS && recent[at]) {
        plan = recent[at];
        for (int i = 0; i < plan->view_count; i++)
            weft_exchange_set_array(plan, plan->views[i].box.from.slot, (*draft)->views[i].array);
        weft_exchange_destroy(draft);
    } else {
        WEFT_TRY(weft_exchange_commit_alone(plan));
        at = (int)weft_min(at, WEFT_RECENT_PLANS - 1);
        weft_exchange_destroy(&recent[at]);
    }
    for (; at > 0; at--)
        recent[at] = recent[at - 1];
    *draft = recent[0] = plan;
    return WEFT_OK;
}

static weft_status draft_plan(weft_exchange *plan, request r) {
    plan->unplanned_tag = r.tag;
    if (r.to != WEFT_NO_RANK)
        WEFT_TRY(weft_exchange_add_send(plan, r.sent, r.to, r.tag, NULL));
    if (r.from != WEFT_NO_RANK)
        WEFT_TRY(weft_exchange_add_receive(plan, r.received, r.from, r.tag, NULL));
    int64_t bytes = plan->transfers->bytes, other = plan->transfers[plan->transfer_count - 1].bytes;
    if (bytes != other)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "rank %d sends itself %" PRId64 " bytes, but the receive has %" PRId64,
                         r.to, bytes, other);
    if (bytes > WEFT_MAX_CHUNK_BYTES)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "without a plan a view has at most %d bytes, not %" PRId64,
                         WEFT_MAX_CHUNK_BYTES, bytes);
    return WEFT_OK;
}

/* Leaves *plan null on failure. */
static weft_status find_plan(weft_context *ctx, request r, weft_exchange **plan) {
    weft_exchange_options options = WEFT_EXCHANGE_OPTIONS_INIT;
    options.chunk_bytes = WEFT_MAX_CHUNK_BYTES; /* one message, whose size the receiver can check */
    weft_status status = weft_exchange_open(ctx, &options, plan);
    if (status == WEFT_OK) {
        (*plan)->sends_whole = true;
        status = draft_plan(*plan, r);
    }
    if (status == WEFT_OK)
        status = look_up(plan);
    if (status != WEFT_OK)
        weft_exchange_destroy(plan);
    return status;
}

/* A rank without data sends an empty message, so that its receiver does not wait. */
static weft_status begin_send(weft_context *ctx, request r, weft_exchange **plan) {
    r.from = WEFT_NO_RANK;
    weft_status status = find_plan(ctx, r, plan);
    if (status == WEFT_OK)
        status = weft_exchange_begin(*plan);
    WEFT_TRY(weft_failure_raise(&ctx->communicator->failure));
    if (!*plan || !(*plan)->run.in_flight || (*plan)->transfers->bytes == 0)
        WEFT_TRY(ctx->communicator->request_ops->send_empty(ctx->communicator, r.to, r.tag));
    return status;
}

static weft_status receive(weft_context *ctx, request r) {
    weft_exchange *plan = NULL;
    r.to = WEFT_NO_RANK;
    weft_status status = find_plan(ctx, r, &plan);
    int64_t bytes = plan ? plan->transfers->bytes : 0, found;
    WEFT_TRY(
        ctx->communicator->request_ops->expect(ctx->communicator, r.from, r.tag, bytes, &found));
    WEFT_TRY(status);
    if (found == bytes)
        return weft_exchange_run(plan);
    return WEFT_FAIL(found ? WEFT_ERR_ARGUMENT : WEFT_ERR_PEER,
                     "rank %d sent %" PRId64
                     " bytes to rank %d with tag %d, but the receive has %" PRId64,
                     r.from, found, ctx->rank, r.tag, bytes);
}

static weft_status check_request(const weft_context *ctx, request r) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_require_ranks(ctx));
    if (r.tag < 0 || r.tag > WEFT_LAST_TAG)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the tag is %d, but without a plan tags are 0 to %d",
                         r.tag, WEFT_LAST_TAG);
    for (int i = 0, peer = r.to; i < 2; i++, peer = r.from)
        if (peer < WEFT_NO_RANK || peer >= ctx->ranks)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the peer is %d, but the ranks are 0 to %d", peer,
                             ctx->ranks - 1);
    if ((r.to == ctx->rank) != (r.from == ctx->rank))
        return WEFT_FAIL(
            WEFT_ERR_ARGUMENT,
            "a rank that sends to itself must receive that in the same weft_send_receive");
    return WEFT_OK;
}

weft_status weft_send_receive(weft_context *ctx, const weft_view *sent, int to,
                              const weft_view *received, int from, int tag) {
    request r = {sent, received, to, from, tag};
    weft_exchange *plan = NULL;
    WEFT_TRY(check_request(ctx, r));
    if (to == ctx->rank) {
        WEFT_TRY(find_plan(ctx, r, &plan));
        return weft_exchange_run(plan);
    }
    weft_status sending = to == WEFT_NO_RANK ? WEFT_OK : begin_send(ctx, r, &plan);
    char message[WEFT_MESSAGE_BYTES];
    if (sending != WEFT_OK)
        snprintf(message, sizeof message, "%s", weft_last_error());
    weft_status receiving = from == WEFT_NO_RANK ? WEFT_OK : receive(ctx, r);
    if (plan && plan->run.in_flight)
        WEFT_TRY(weft_exchange_end(plan, WEFT_NO_TIMEOUT));
    return sending != WEFT_OK ? WEFT_FAIL(sending, "%s", message) : receiving;
}

weft_status weft_send(weft_context *ctx, const weft_view *view, int peer, int tag) {
    return weft_send_receive(ctx, view, peer, NULL, WEFT_NO_RANK, tag);
}

weft_status weft_receive(weft_context *ctx, const weft_view *view, int peer, int tag) {
    return weft_send_receive(ctx, NULL, WEFT_NO_RANK, view, peer, tag);
}
