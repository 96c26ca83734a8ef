/* Nodes that run a subgraph, their body. */
#ifndef WEFT_GRAPH_LOOPS_LOOPS_H
#define WEFT_GRAPH_LOOPS_LOOPS_H

#include "graph/loops/loop.h"
#include "graph/nodes.h"

/* A loop that the device ends cannot tell the host at once that it has failed. This waits for such
 * loops, and returns the first failure, which may be `status`. */
weft_status weft_graph_collect_faults(weft_graph *graph, weft_status status);

#endif
