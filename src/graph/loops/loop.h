/* What a graph keeps of a node that runs a subgraph, its body. */
#ifndef WEFT_GRAPH_LOOPS_LOOP_H
#define WEFT_GRAPH_LOOPS_LOOP_H

#include "graph/loops/until.h"

typedef enum weft_loop_kind {
    WEFT_REPEAT,
    WEFT_EVERY,
    WEFT_UNTIL
} weft_loop_kind;

typedef struct weft_graph_loop {
    weft_loop_kind kind;
    int64_t count; /* its times, or its period */
    weft_until until;
    weft_graph *body;
    int node;
    int64_t steps;         /* that have come to it */
    weft_trips *on_device; /* if the device decides when it ends */
} weft_graph_loop;

#endif
