/* What operators use of the step graph, beyond the public calls. */
#ifndef WEFT_GRAPH_GRAPH_H
#define WEFT_GRAPH_GRAPH_H

#include "comm/exchange.h"
#include "comm/setup/context.h"
#include "weft/graph.h"

/* Queues work on the stream. `arrays` are what the node's arrays mean in this step. */
typedef weft_status weft_kernel_fn(void *argument, const weft_stream *stream, void *const *arrays);

/* Recording a node takes one of the next five calls, and then those after them, which concern the
 * last node. `part` may be null, and otherwise follows the name. */

/* The argument is copied. A null kernel makes an empty node. */
weft_status weft_graph_open_kernel(weft_graph *graph, const char *name, const char *part,
                                   weft_kernel_fn *kernel, const void *argument,
                                   size_t argument_bytes);
/* For a plan of weft_exchange_create_routed or _gathered; its first array becomes the source. */
weft_status weft_graph_open_routed(weft_graph *graph, const char *name, const char *part,
                                   weft_exchange *plan);

/* A run of a plan on other arrays than its own. The node gets those, and if it `declares`, what
 * the plan reads and writes of them. */
weft_status weft_graph_open_exchange(weft_graph *graph, const char *name, const char *part,
                                     weft_exchange *plan, const void *const *arrays, bool declares);

weft_status weft_graph_open_copy(weft_graph *graph, const char *name, const char *part,
                                 const weft_view *from, const weft_view *to);

/* Collective work that the host drives, such as a solve. The context's stream is then the node's.
 * It is called after a failure too, which it gets as `status`, so that no other rank waits. */
typedef weft_status weft_drive_fn(void *self, void *const *arrays, weft_status status);

/* All ranks record such nodes in one order, with the same names and signatures. */
weft_status weft_graph_open_driven(weft_graph *graph, const char *name, weft_drive_fn *drive,
                                   void *self, uint64_t signature);
/* The `self` of the node that `drive` runs, among those that were added with this one; or null. */
void *weft_graph_find_driven(const weft_graph *graph, int node, weft_drive_fn *drive);
/* Collective. For a driven node: fails on all ranks if `status` is a failure on any. */
weft_status weft_graph_join(const weft_context *ctx, weft_status status);
bool weft_graph_is_trial(const weft_graph *graph);

/* Gives the node its next array, of which it reads or writes the first `bytes`. */
weft_status weft_graph_use(weft_graph *graph, const void *array, int64_t bytes, bool writes);
/* Likewise for a view. `ours` gets a checked copy of it, without its index list. */
weft_status weft_graph_use_view(weft_graph *graph, const weft_view *given, bool writes,
                                weft_view *ours);
/* Says that arrays which replace that one must suit this type. */
void weft_graph_align(weft_graph *graph, weft_type type);
/* Keeps it out of CUDA graphs. */
void weft_graph_keep_direct(weft_graph *graph);
/* Puts it behind the last node that claimed the same thing, whether or not hazards are inferred. */
weft_status weft_graph_claim(weft_graph *graph, const void *thing);

/* Keeps an object alive, of which the caller has just taken one more reference. */
typedef void weft_release_fn(void *object);
weft_status weft_graph_hold(weft_graph *graph, void *object, weft_release_fn *release);

/* The number that the next node will get. */
int weft_graph_next_node(const weft_graph *graph);
/* Ends a public call that has added the nodes from `first` on. Returns `status`. */
weft_status weft_graph_conclude(weft_graph *graph, weft_status status, int first, int *node);

weft_status weft_graph_require_recording(const weft_graph *graph, const weft_context *ctx);

/* The rest is for a graph that an operator owns. It is recorded on stand-ins, and not captured. */

/* Collective. `recorded` is this rank's status so far. */
weft_status weft_graph_build_own(weft_graph *graph, weft_status recorded);
void weft_graph_bind(weft_graph *graph, const void *stand_in, const void *array);

typedef enum weft_replay {
    WEFT_REPLAY_ALL,
    WEFT_REPLAY_KERNELS,  /* to time them apart */
    WEFT_REPLAY_EXCHANGES /* likewise */
} weft_replay;

/* One step of any graph, with no agreement after it. Returns once its MPI work has ended. If
 * `status` is a failure, or after one, it runs no kernel and sends no data, but takes part in the
 * exchanges so that its peers do not hang; it then returns that failure, with its sentence. */
weft_status weft_graph_replay(weft_graph *graph, weft_replay what, weft_status status);

/* Collective. Like weft_agree, but prefers a cause to the WEFT_ERR_PEER that it led to. */
weft_status weft_graph_agree(const weft_graph *graph, weft_status mine);

#endif
