/* Nodes that run a subgraph, their body. */
#ifndef WEFT_GRAPH_LOOPS_LOOPS_H
#define WEFT_GRAPH_LOOPS_LOOPS_H

#include "graph/loops/until.h"
#include "graph/nodes.h"

typedef enum weft_loop_kind {
    WEFT_REPEAT,
    WEFT_EVERY,
    WEFT_UNTIL
} weft_loop_kind;

typedef struct weft_loop {
    weft_loop_kind kind;
    int64_t count; /* its times, or its period */
    weft_until until;
    weft_graph *body;
    int node;
    int64_t steps;         /* that have come to it */
    weft_trips *on_device; /* if the device decides when it ends */
} weft_loop;

/* A loop that the device ends cannot tell the host at once that it has failed. This waits for such
 * loops, and returns the first failure, which may be `status`. */
weft_status weft_graph_collect_faults(weft_graph *graph, weft_status status);

#endif
