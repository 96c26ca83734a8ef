/* Collectives on views, as committed exchange plans: run, swap and destroy them like any other.
 *
 * These calls are collective, and `options` may be null. Counts and starts are in elements, in the
 * order in which a view's elements travel, with one for each rank. */
#ifndef WEFT_COLLECTIVE_H
#define WEFT_COLLECTIVE_H

#include "weft/exchange.h"

/* `received` becomes the reduction of the ranks' `sent`, element by element. They may be one. */
WEFT_API weft_status weft_exchange_create_allreduce(weft_context *ctx, const weft_view *sent,
                                                    const weft_view *received,
                                                    weft_reduction reduction,
                                                    const weft_exchange_options *options,
                                                    weft_exchange **plan);

WEFT_API weft_status weft_exchange_create_broadcast(weft_context *ctx, const weft_view *view,
                                                    int root, const weft_exchange_options *options,
                                                    weft_exchange **plan);

/* Every rank receives every rank's `sent`, which may differ in size. They land at `starts`, or if
 * that is null one after the other, and then fill `received`. */
WEFT_API weft_status weft_exchange_create_allgather(weft_context *ctx, const weft_view *sent,
                                                    const weft_view *received,
                                                    const int64_t *starts,
                                                    const weft_exchange_options *options,
                                                    weft_exchange **plan);

/* Each rank sends a range of `sent` to each rank, and receives a range from each; the two views do
 * not overlap. Null counts are equal shares of the view, and null starts follow one another. */
WEFT_API weft_status weft_exchange_create_alltoall(
    weft_context *ctx, const weft_view *sent, const int64_t *sent_counts,
    const int64_t *sent_starts, const weft_view *received, const int64_t *received_counts,
    const int64_t *received_starts, const weft_exchange_options *options, weft_exchange **plan);

#endif
