/* A sparse all-to-all, of which only the senders know the pattern. Receivers discover their senders
 * by the NBX algorithm (Hoefler, Siebert and Lumsdaine, 2010). */
#ifndef WEFT_COMM_SETUP_ROUTE_H
#define WEFT_COMM_SETUP_ROUTE_H

#include "comm/setup/agreement.h"

/* Ascending ranks, this one possibly among them, each with a range of one array. */
typedef struct weft_peers {
    int count;
    int *rank;
    int64_t *start; /* count + 1 */
} weft_peers;

typedef struct weft_route {
    weft_peers out, in;
} weft_route;

static inline int64_t weft_peers_total(const weft_peers *peers) {
    return peers->start[peers->count];
}

/* Collective. Rank r is to get elements starts[r] to starts[r + 1] - 1 of this rank's array.
 * Only ranks that have something for each other exchange a message. */
weft_status weft_route_find(const weft_context *ctx, const int64_t *starts, weft_route *route);

/* Collective. The route on which each rank's `count` elements reach rank 0. */
weft_status weft_route_to_root(const weft_context *ctx, int64_t count, weft_route *route);

/* Collective. Sends a host array along the route. */
weft_status weft_route_move(const weft_context *ctx, const weft_route *route, const void *from,
                            void *to, size_t element_bytes);

void weft_route_free(weft_route *route);

#endif
