/* Lowering: what the first build does to the recorded nodes, before any is scheduled. */
#ifndef WEFT_GRAPH_RECORD_LOWER_H
#define WEFT_GRAPH_RECORD_LOWER_H

#include "graph/nodes.h"

/* Collective. Completes the statements of a graph and of its bodies, and seals them. A failure
 * stays with the graph. */
weft_status weft_graph_lower(weft_graph *graph);

#endif
