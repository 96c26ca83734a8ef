/* The step graph: kernels and exchanges recorded in serial order, replayed with overlap.
 *
 * Nodes name slots, not addresses, and each replay binds the slots anew. Kernels run in order on
 * the context's stream. An exchange runs on a stream of higher priority, from its place in that
 * order until the first node that has a hazard with it. */
#ifndef WEFT_GRAPH_GRAPH_H
#define WEFT_GRAPH_GRAPH_H

#include "comm/exchange.h"

typedef struct weft_graph weft_graph;

/* A set of slots, numbered from 0 to 63. */
typedef uint64_t weft_slots;
#define WEFT_SLOT(number) (UINT64_C(1) << (number))

/* Queues work on the stream. `bound` holds the address of each slot. */
typedef weft_status weft_kernel_fn(const void *argument, const weft_stream *stream,
                                   void *const *bound);

typedef enum weft_replay {
    WEFT_REPLAY_ALL,
    WEFT_REPLAY_KERNELS,  /* to time them apart */
    WEFT_REPLAY_EXCHANGES /* likewise */
} weft_replay;

weft_status weft_graph_create(const weft_context *ctx, weft_graph **graph);
void weft_graph_destroy(weft_graph **handle);

/* The name, the argument and the plan must outlive the graph. */
weft_status weft_graph_add_kernel(weft_graph *graph, const char *name, weft_kernel_fn *kernel,
                                  const void *argument, weft_slots reads, weft_slots writes);
weft_status weft_graph_add_exchange(weft_graph *graph, const char *name, weft_exchange *plan,
                                    int source_slot, int target_slot);

/* Collective if the graph has exchanges. Returns once its MPI work has ended; its device work
 * stays ordered on the context's stream. After a failure it abstains from the rest. */
weft_status weft_graph_replay(weft_graph *graph, void *const *bound, weft_replay what);

/* In place of a replay, on a rank that has just failed: runs no kernel and sends no data, but takes
 * part in the exchanges, so that its peers do not hang. Returns the failure, with its sentence. */
weft_status weft_graph_abstain(weft_graph *graph, void *const *bound, weft_status failure);

#endif
