/* Discovering a route by NBX, and sending arrays along it. */
#include "comm/setup/route.h"

#include "core/memory.h"
#include "core/sort.h"

typedef struct discovery {
    int64_t *out_counts;
    int heard;
    int *heard_from;
    int64_t *heard_counts;
    weft_pair *sorted;
    weft_batch *batch;
} discovery;

static weft_status reserve_peers(weft_peers *peers, int capacity) {
    WEFT_TRY(WEFT_NEW(peers->rank, capacity));
    return WEFT_NEW_ZEROED(peers->start, capacity + 1);
}

static void add_peer(weft_peers *peers, int rank, int64_t count) {
    peers->rank[peers->count] = rank;
    peers->start[peers->count + 1] = peers->start[peers->count] + count;
    peers->count++;
}

static weft_status prepare(const weft_context *ctx, const int64_t *starts, weft_peers *out,
                           discovery *work) {
    int peers = 0;
    for (int rank = 0; rank < ctx->ranks; rank++)
        peers += starts[rank + 1] > starts[rank];
    WEFT_TRY(reserve_peers(out, peers));
    WEFT_TRY(WEFT_NEW(work->out_counts, peers));
    for (int rank = 0; rank < ctx->ranks; rank++) {
        if (starts[rank + 1] > starts[rank]) {
            work->out_counts[out->count] = starts[rank + 1] - starts[rank];
            add_peer(out, rank, starts[rank + 1] - starts[rank]);
        }
    }
    WEFT_TRY(WEFT_NEW_ZEROED(work->heard_from, ctx->ranks));
    WEFT_TRY(WEFT_NEW_ZEROED(work->heard_counts, ctx->ranks));
    if (ctx->ranks == 1)
        return WEFT_OK;
    return ctx->communicator->ops->create_batch(ctx->communicator, peers + 1, 0, &work->batch);
}

static weft_status list_senders(discovery *work, weft_peers *in) {
    WEFT_TRY(reserve_peers(in, work->heard));
    WEFT_TRY(WEFT_NEW(work->sorted, 2 * (int64_t)work->heard));
    for (int i = 0; i < work->heard; i++)
        work->sorted[i] =
            (weft_pair){(uint64_t)work->heard_from[i], (uint64_t)work->heard_counts[i]};
    weft_sort_pairs(work->sorted, work->sorted + work->heard, work->heard);
    for (int i = 0; i < work->heard; i++)
        add_peer(in, (int)work->sorted[i].key, (int64_t)work->sorted[i].value);
    return WEFT_OK;
}

static weft_status discover(const weft_context *ctx, const int64_t *starts, weft_route *route,
                            discovery *work) {
    WEFT_TRY(weft_agree(ctx, prepare(ctx, starts, &route->out, work)));
    if (ctx->ranks > 1) {
        WEFT_TRY(weft_synchronize(ctx));
        WEFT_TRY(ctx->communicator->ops->discover_senders(
            ctx->communicator, work->batch, route->out.count, route->out.rank, work->out_counts,
            &work->heard, work->heard_from, work->heard_counts));
    } else {
        work->heard = route->out.count;
        work->heard_counts[0] = weft_peers_total(&route->out);
    }
    /* Agreeing also keeps a fast rank's next discovery out of a slow rank's present one. */
    return weft_agree(ctx, list_senders(work, &route->in));
}

weft_status weft_route_find(const weft_context *ctx, const int64_t *starts, weft_route *route) {
    discovery work = {0};
    *route = (weft_route){0};
    weft_status status = discover(ctx, starts, route, &work);
    if (work.batch)
        ctx->communicator->ops->destroy_batch(work.batch);
    free(work.out_counts);
    free(work.heard_from);
    free(work.heard_counts);
    free(work.sorted);
    return status;
}

weft_status weft_route_to_root(const weft_context *ctx, int64_t count, weft_route *route) {
    int64_t *starts;
    weft_status status = weft_agree(ctx, WEFT_NEW_ZEROED(starts, ctx->ranks + 1));
    for (int rank = 1; status == WEFT_OK && rank <= ctx->ranks; rank++)
        starts[rank] = count;
    if (status == WEFT_OK)
        status = weft_route_find(ctx, starts, route);
    free(starts);
    return status;
}

static weft_status post_and_wait(const weft_context *ctx, weft_batch *batch,
                                 const weft_route *route, const char *from, char *to,
                                 int64_t size) {
    const weft_communicator_ops *ops = ctx->communicator->ops;
    const weft_peers *in = &route->in, *out = &route->out;
    WEFT_TRY(weft_synchronize(ctx));
    for (int i = 0; i < in->count; i++)
        WEFT_TRY(ops->receive(batch, in->rank[i], to + in->start[i] * size,
                              (in->start[i + 1] - in->start[i]) * size));
    for (int i = 0; i < out->count; i++)
        WEFT_TRY(ops->send(batch, out->rank[i], from + out->start[i] * size,
                           (out->start[i + 1] - out->start[i]) * size));
    return ops->wait(batch);
}

weft_status weft_route_move(const weft_context *ctx, const weft_route *route, const void *from,
                            void *to, size_t element_bytes) {
    int64_t size = (int64_t)element_bytes, sent = weft_peers_total(&route->out);
    if (ctx->ranks == 1) {
        if (sent > 0)
            memcpy(to, from, (size_t)(sent * size));
        return WEFT_OK;
    }
    weft_batch *batch = NULL;
    weft_status status = weft_agree(ctx, ctx->communicator->ops->create_batch(
                                             ctx->communicator, route->out.count + route->in.count,
                                             (sent + weft_peers_total(&route->in)) * size, &batch));
    if (status == WEFT_OK)
        status = post_and_wait(ctx, batch, route, from, to, size);
    ctx->communicator->ops->destroy_batch(batch);
    return status;
}

void weft_route_free(weft_route *route) {
    free(route->out.rank);
    free(route->out.start);
    free(route->in.rank);
    free(route->in.start);
    *route = (weft_route){0};
}
