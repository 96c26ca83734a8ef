/* Exchange plans for operators such as SpMV, whose source array is not known until they run. Their
 * first view is the source, and the context's address stands in for it meanwhile. */
#include "comm/exchange/plan.h"

#include "comm/exchange/add.h"
#include "comm/exchange/collective.h"
#include "comm/exchange/commit.h"
#include "comm/exchange/place.h"

static weft_status hold(weft_exchange *plan, void *array, weft_type type, weft_box box) {
    bool on_gpu = weft_is_gpu(&plan->ctx->device);
    /* The source may turn out to be managed memory, which MPI is not given. */
    weft_location location = array == plan->ctx ? WEFT_IN_MANAGED : WEFT_IN_DEVICE;
    return weft_exchange_hold(plan,
                              (weft_held_view){box, array, NULL, type, location, .on_gpu = on_gpu});
}

static bool is_one_run(const uint32_t *picks, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (picks[i] != picks[0] + i)
            return false;
    return true;
}

static weft_status add_run(weft_exchange *plan, weft_type type, int64_t first, int64_t count,
                           int peer) {
    int64_t size = (int64_t)weft_type_bytes(type);
    WEFT_TRY(hold(plan, plan->ctx, type, weft_box_of_bytes(0, first * size, count * size)));
    return weft_exchange_add_range(plan, WEFT_SEND, 0, count * size, peer, 0);
}

static weft_status add_picked(weft_exchange *plan, weft_type type, const uint32_t *picks,
                              int64_t count, int peer) {
    if (is_one_run(picks, count))
        return add_run(plan, type, picks[0], count, peer);
    int64_t size = (int64_t)weft_type_bytes(type);
    uint32_t *copy;
    WEFT_TRY(WEFT_NEW(copy, count));
    memcpy(copy, picks, (size_t)count * sizeof *picks);
    weft_box box = {{count, size}, {0, {size, 1}, copy, sizeof *picks, 0}, .dims = 2};
    WEFT_TRY(hold(plan, plan->ctx, type, box));
    return weft_exchange_add_range(plan, WEFT_SEND, 0, count * size, peer, 0);
}

static weft_status add_routes(weft_exchange *plan, weft_type type, const weft_peers *sends,
                              const uint32_t *picks, const weft_peers *receives, void *target) {
    int64_t size = (int64_t)weft_type_bytes(type);
    WEFT_TRY(hold(plan, plan->ctx, type, weft_box_of_bytes(0, 0, 0)));
    for (int i = 0; i < sends->count; i++) {
        int64_t first = sends->start[i], count = sends->start[i + 1] - first;
        WEFT_TRY(picks ? add_picked(plan, type, picks + first, count, sends->rank[i])
                       : add_run(plan, type, first, count, sends->rank[i]));
    }
    WEFT_TRY(hold(plan, target, type, weft_box_of_bytes(0, 0, weft_peers_total(receives) * size)));
    for (int i = 0; i < receives->count; i++)
        WEFT_TRY(weft_exchange_add_range(plan, WEFT_RECEIVE, receives->start[i] * size,
                                         (receives->start[i + 1] - receives->start[i]) * size,
                                         receives->rank[i], 0));
    return WEFT_OK;
}

static weft_status create_on(weft_context *ctx, weft_transport transport, weft_exchange **plan) {
    weft_exchange_options options = WEFT_EXCHANGE_OPTIONS_INIT;
    options.transport = transport;
    return weft_exchange_create(ctx, &options, plan);
}

weft_status weft_exchange_create_routed(weft_context *ctx, weft_type type, const weft_peers *sends,
                                        const uint32_t *picks, const weft_peers *receives,
                                        void *target, weft_transport transport,
                                        weft_exchange **plan) {
    WEFT_TRY(create_on(ctx, transport, plan));
    return weft_exchange_complete(add_routes(*plan, type, sends, picks, receives, target), plan);
}

weft_status weft_exchange_create_packed(weft_context *ctx, weft_type type, const weft_peers *sends,
                                        const weft_peers *receives, void *target,
                                        weft_transport transport, weft_exchange **plan) {
    WEFT_TRY(create_on(ctx, transport, plan));
    (*plan)->sends_whole = true;
    return weft_exchange_complete(add_routes(*plan, type, sends, NULL, receives, target), plan);
}

/* A view has no complex type. */
static weft_view vector(void *array, weft_type type, int64_t count) {
    count *= weft_type_parts(type);
    type = weft_real_type(type);
    return (weft_view){sizeof(weft_view), array,        .extent = {count},
                       .stride = {1},     .type = type, .memory = WEFT_MEMORY_DEVICE,
                       .dims = 1};
}

weft_status weft_exchange_create_gathered(weft_context *ctx, weft_type type, int64_t source_count,
                                          int64_t target_count, void *target,
                                          weft_exchange **plan) {
    weft_view sent = vector(ctx, type, source_count), received = vector(target, type, target_count);
    WEFT_TRY(weft_exchange_create(ctx, NULL, plan));
    (*plan)->stand_in = ctx;
    return weft_exchange_complete(weft_exchange_add_allgather(*plan, &sent, &received, NULL), plan);
}

void weft_exchange_set_source(weft_exchange *plan, const void *source) {
    if (source)
        weft_exchange_set_array(plan, plan->views->box.from.slot, (void *)source);
}
