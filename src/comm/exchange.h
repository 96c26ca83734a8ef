/* Exchange plans: picked elements of each rank's source array land in other ranks' targets.
 *
 * A target holds what each sender sent, one after the other in rank order. Both arrays are on
 * the context's device, and a GPU's data passes through pinned memory, so any MPI will do. */
#ifndef WEFT_COMM_EXCHANGE_H
#define WEFT_COMM_EXCHANGE_H

#include "comm/route.h"

typedef struct weft_exchange weft_exchange;

typedef struct weft_exchange_sizes {
    int64_t sent_bytes, received_bytes; /* without what a rank sends to itself */
    int64_t held_bytes;
} weft_exchange_sizes;

/* Not collective, and for two ranks or more. Peer i of `sends` gets the source's elements
 * picks[start[i]] to picks[start[i + 1] - 1]. Destroy the plan on failure too. */
weft_status weft_exchange_create(const weft_context *ctx, size_t element_bytes,
                                 const weft_peers *sends, const uint32_t *picks,
                                 const weft_peers *receives, weft_exchange **plan);

/* Likewise, for a plan that gives every rank all sources. Rank r's lands at starts[r], and the
 * total is below 2^31. */
weft_status weft_exchange_create_allgather(const weft_context *ctx, size_t element_bytes,
                                           const int64_t *starts, weft_exchange **made);

void weft_exchange_destroy(weft_exchange **handle);

/* Starts a run without waiting for the device. Every begin needs its end, after a failure too.
 * A rank that has no data passes a null source, and its peers then learn of it from their end. */
weft_status weft_exchange_begin(weft_exchange *plan, const weft_stream *stream, const void *source,
                                void *target);

/* Gives MPI a turn. */
void weft_exchange_progress(weft_exchange *plan);

/* Returns when MPI has finished. The target is complete for later work on the stream. */
weft_status weft_exchange_end(weft_exchange *plan, const weft_stream *stream);

weft_exchange_sizes weft_exchange_measure(const weft_exchange *plan);
const char *weft_exchange_transport(const weft_exchange *plan);

#endif
