#include "comm/exchange.h"

#include "core/memory.h"

/* Positions and lengths are in elements. */
typedef struct message {
    int peer;
    int64_t first, count;
    bool packed; /* `first` is then in the send buffer, and otherwise in the source or target */
} message;

struct weft_exchange {
    const weft_context *ctx;
    int64_t element_bytes;
    bool staged;

    message *sends, *receives; /* those of other ranks */
    int send_count, receive_count;
    int64_t packed_count, target_count;
    /* What this rank sends itself. If it is packed, its picks follow the others'. */
    message own;
    int64_t own_landing;
    uint32_t *picks; /* on the device */

    int *gather_counts, *gather_starts; /* only in an allgather */

    char *send_buffer, *receive_buffer;
    weft_batch *batch;

    const char *source; /* of the run in flight */
    char *target;
};

static bool is_one_run(const uint32_t *picks, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (picks[i] != picks[0] + i)
            return false;
    return true;
}

/* Consecutive elements are sent from where they are, unless they have to leave the GPU first. */
static message plan_send(const weft_exchange *plan, const weft_peers *sends, int i,
                         const uint32_t *picks, uint32_t *packed_picks) {
    const uint32_t *mine = picks + sends->start[i];
    message send = {sends->rank[i], mine[0], sends->start[i + 1] - sends->start[i], false};
    bool leaves_gpu = plan->staged && send.peer != plan->ctx->rank;
    if (leaves_gpu || !is_one_run(mine, send.count)) {
        send.packed = true;
        send.first = plan->packed_count;
        memcpy(packed_picks + send.first, mine, (size_t)send.count * sizeof *mine);
    }
    return send;
}

static int64_t pick_count(const weft_exchange *plan) {
    return plan->packed_count + (plan->own.packed ? plan->own.count : 0);
}

static weft_status plan_sends(weft_exchange *plan, const weft_peers *sends, const uint32_t *picks) {
    int own = -1;
    WEFT_TRY(WEFT_NEW(plan->sends, sends->count));
    WEFT_TRY(WEFT_NEW(plan->picks, weft_peers_total(sends)));
    for (int i = 0; i < sends->count; i++) {
        if (sends->rank[i] == plan->ctx->rank) {
            own = i;
            continue;
        }
        message send = plan_send(plan, sends, i, picks, plan->picks);
        plan->packed_count += send.packed ? send.count : 0;
        plan->sends[plan->send_count++] = send;
    }
    if (own >= 0)
        plan->own = plan_send(plan, sends, own, picks, plan->picks);
    return weft_device_adopt(&plan->ctx->stream, &plan->picks,
                             (size_t)pick_count(plan) * sizeof *plan->picks);
}

static weft_status plan_receives(weft_exchange *plan, const weft_peers *receives) {
    WEFT_TRY(WEFT_NEW(plan->receives, receives->count));
    plan->target_count = weft_peers_total(receives);
    for (int i = 0; i < receives->count; i++) {
        int64_t first = receives->start[i], count = receives->start[i + 1] - first;
        if (receives->rank[i] == plan->ctx->rank)
            plan->own_landing = first;
        else
            plan->receives[plan->receive_count++] =
                (message){receives->rank[i], first, count, false};
    }
    return WEFT_OK;
}

static weft_status allocate_buffers(weft_exchange *plan) {
    const weft_device_ops *ops = plan->ctx->device.ops;
    weft_exchange_sizes sizes = weft_exchange_measure(plan);
    WEFT_TRY(ops->allocate_staging((size_t)(plan->packed_count * plan->element_bytes),
                                   (void **)&plan->send_buffer));
    /* An allgather works in place, so its buffer also has room for this rank's own part. */
    int64_t own_bytes = plan->gather_counts ? plan->own.count * plan->element_bytes : 0;
    if (plan->staged)
        WEFT_TRY(ops->allocate_staging((size_t)(sizes.received_bytes + own_bytes),
                                       (void **)&plan->receive_buffer));
    weft_wire *wire = plan->ctx->wire;
    return wire->ops->create_batch(wire, plan->send_count + plan->receive_count + 1,
                                   sizes.sent_bytes + sizes.received_bytes, &plan->batch);
}

static weft_status new_plan(const weft_context *ctx, size_t element_bytes, weft_exchange **plan) {
    WEFT_TRY(WEFT_NEW_ZEROED(*plan, 1));
    (*plan)->ctx = ctx;
    (*plan)->element_bytes = (int64_t)element_bytes;
    (*plan)->staged = weft_is_gpu(&ctx->device);
    return WEFT_OK;
}

weft_status weft_exchange_create(const weft_context *ctx, size_t element_bytes,
                                 const weft_peers *sends, const uint32_t *picks,
                                 const weft_peers *receives, weft_exchange **plan) {
    WEFT_TRY(new_plan(ctx, element_bytes, plan));
    WEFT_TRY(plan_sends(*plan, sends, picks));
    WEFT_TRY(plan_receives(*plan, receives));
    return allocate_buffers(*plan);
}

weft_status weft_exchange_create_allgather(const weft_context *ctx, size_t element_bytes,
                                           const int64_t *starts, weft_exchange **made) {
    WEFT_TRY(new_plan(ctx, element_bytes, made));
    weft_exchange *plan = *made;
    WEFT_TRY(WEFT_NEW(plan->gather_counts, ctx->ranks));
    WEFT_TRY(WEFT_NEW(plan->gather_starts, ctx->ranks));
    for (int rank = 0; rank < ctx->ranks; rank++) {
        plan->gather_starts[rank] = (int)starts[rank];
        plan->gather_counts[rank] = (int)(starts[rank + 1] - starts[rank]);
    }
    plan->own = (message){ctx->rank, 0, starts[ctx->rank + 1] - starts[ctx->rank], false};
    plan->own_landing = starts[ctx->rank];
    plan->target_count = starts[ctx->ranks];
    return allocate_buffers(plan);
}

void weft_exchange_destroy(weft_exchange **handle) {
    weft_exchange *plan = *handle;
    if (!plan)
        return;
    const weft_device_ops *ops = plan->ctx->device.ops;
    plan->ctx->wire->ops->destroy_batch(plan->batch);
    ops->release(plan->picks);
    ops->release_staging(plan->send_buffer);
    ops->release_staging(plan->receive_buffer);
    free(plan->sends);
    free(plan->receives);
    free(plan->gather_counts);
    free(plan->gather_starts);
    free(plan);
    *handle = NULL;
}

/* Where MPI puts the target's element `at`. The buffer has no gap for the rank's own message. */
static char *landing(const weft_exchange *plan, int64_t at) {
    if (!plan->staged)
        return plan->target + at * plan->element_bytes;
    if (!plan->gather_counts && at > plan->own_landing)
        at -= plan->own.count;
    return plan->receive_buffer + at * plan->element_bytes;
}

static weft_status post_allgather(weft_exchange *plan) {
    if (!plan->source) /* a collective cannot say "no data", but all ones is a NaN */
        memset(landing(plan, plan->own_landing), 0xff,
               (size_t)(plan->own.count * plan->element_bytes));
    return plan->ctx->wire->ops->gather_all(plan->batch, landing(plan, 0), plan->gather_counts,
                                            plan->gather_starts, (size_t)plan->element_bytes);
}

static weft_status post(weft_exchange *plan) {
    const weft_wire_ops *wire = plan->ctx->wire->ops;
    int64_t size = plan->element_bytes;
    if (plan->gather_counts)
        return post_allgather(plan);
    for (const message *m = plan->receives; m < plan->receives + plan->receive_count; m++)
        WEFT_TRY(wire->receive(plan->batch, m->peer, landing(plan, m->first), m->count * size));
    for (const message *m = plan->sends; m < plan->sends + plan->send_count; m++) {
        const char *base = m->packed ? plan->send_buffer : plan->source;
        WEFT_TRY(wire->send(plan->batch, m->peer, plan->source ? base + m->first * size : NULL,
                            m->count * size));
    }
    return WEFT_OK;
}

static weft_status pack(const weft_exchange *plan, const weft_stream *stream) {
    const weft_device_ops *ops = stream->device->ops;
    size_t size = (size_t)plan->element_bytes;
    if (plan->gather_counts && plan->staged)
        return ops->copy(stream, landing(plan, plan->own_landing), plan->source,
                         (size_t)plan->own.count * size);
    return ops->gather(stream, plan->send_buffer, plan->source, plan->picks, plan->packed_count,
                       size);
}

static weft_status deliver_own(const weft_exchange *plan, const weft_stream *stream) {
    const weft_device_ops *ops = stream->device->ops;
    int64_t size = plan->element_bytes;
    char *to = plan->target + plan->own_landing * size;
    if (plan->own.packed)
        return ops->gather(stream, to, plan->source, plan->picks + plan->own.first, plan->own.count,
                           (size_t)size);
    return ops->copy(stream, to, plan->source + plan->own.first * size,
                     (size_t)(plan->own.count * size));
}

weft_status weft_exchange_begin(weft_exchange *plan, const weft_stream *stream, const void *source,
                                void *target) {
    plan->source = source;
    plan->target = target;
    weft_status status = source ? pack(plan, stream) : WEFT_OK;
    if (source && status == WEFT_OK)
        status = deliver_own(plan, stream);
    if (status != WEFT_OK)
        plan->source = NULL;
    if (!plan->staged)
        WEFT_TRY(post(plan));
    return status;
}

void weft_exchange_progress(weft_exchange *plan) {
    if (!plan->staged)
        plan->ctx->wire->ops->progress(plan->batch);
}

static weft_status upload(const weft_exchange *plan, const weft_stream *stream, int64_t first,
                          int64_t end) {
    return stream->device->ops->copy(stream, plan->target + first * plan->element_bytes,
                                     landing(plan, first),
                                     (size_t)((end - first) * plan->element_bytes));
}

/* The fence also proves that the last run's upload has left the receive buffer. */
static weft_status end_staged(weft_exchange *plan, const weft_stream *stream) {
    weft_status fenced = stream->device->ops->finish(stream);
    if (fenced != WEFT_OK)
        plan->source = NULL;
    WEFT_TRY(post(plan));
    WEFT_TRY(plan->ctx->wire->ops->wait(plan->batch));
    WEFT_TRY(fenced);
    WEFT_TRY(upload(plan, stream, 0, plan->own_landing));
    return upload(plan, stream, plan->own_landing + plan->own.count, plan->target_count);
}

weft_status weft_exchange_end(weft_exchange *plan, const weft_stream *stream) {
    return plan->staged ? end_staged(plan, stream) : plan->ctx->wire->ops->wait(plan->batch);
}

weft_exchange_sizes weft_exchange_measure(const weft_exchange *plan) {
    int others = plan->ctx->ranks - 1;
    int64_t sent = plan->gather_counts ? plan->own.count * others : 0;
    for (int i = 0; i < plan->send_count; i++)
        sent += plan->sends[i].count;
    return (weft_exchange_sizes){
        .sent_bytes = sent * plan->element_bytes,
        .received_bytes = (plan->target_count - plan->own.count) * plan->element_bytes,
        .held_bytes = pick_count(plan) * (int64_t)sizeof *plan->picks,
    };
}

const char *weft_exchange_transport(const weft_exchange *plan) {
    return plan->staged ? "MPI through pinned staging" : "MPI on host memory";
}
