/* The checking mode. */
#ifndef WEFT_GRAPH_REPLAY_AUDIT_H
#define WEFT_GRAPH_REPLAY_AUDIT_H

#include "graph/nodes.h"

/* Runs a node that calls the user, and fails if it exceeds its views. Nothing else may be running.
 */
weft_status weft_graph_audit(weft_graph *graph, const weft_graph_node *node,
                             const weft_stream *stream, void *const *arrays);

#endif
