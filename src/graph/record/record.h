/* Recording: creating a graph, and what all kinds of node have in common. */
#ifndef WEFT_GRAPH_RECORD_RECORD_H
#define WEFT_GRAPH_RECORD_RECORD_H

#include "graph/nodes.h"

weft_status weft_graph_open_node(weft_graph *graph, const char *name, const char *part,
                                 weft_graph_node node);
/* While lowering: makes the last node a part of a recorded one. */
void weft_graph_attach(weft_graph *graph, int origin, bool precedes);
/* A node for a plan that the graph then owns, even on failure. */
weft_status weft_graph_open_own_plan(weft_graph *graph, const char *name, const char *part,
                                     weft_exchange *plan);

/* An array that is no node's, but has a slot. */
weft_status weft_graph_mention(weft_graph *graph, const void *array);
/* For the current node: the source of the box, with its picks on the host, within a use's array. */
weft_status weft_graph_access(weft_graph *graph, int64_t use, const weft_box *box, bool writes);
/* Likewise for a view that has been read and has no index list, and for another access's bytes. */
weft_status weft_graph_access_view(weft_graph *graph, int64_t use, const weft_view *view,
                                   bool writes);
weft_status weft_graph_access_again(weft_graph *graph, int64_t use, weft_access access);
weft_status weft_region_of_view(const weft_context *ctx, const weft_view *given,
                                weft_region *region);

/* Its signature gets the name, which may be null. */
weft_status weft_graph_add_statement(weft_graph *graph, const char *name, weft_statement statement);
/* Ends a public call that adds no node. Returns `status`. */
weft_status weft_graph_note_recording(weft_graph *graph, weft_status status);

/* Of a graph or a body. */
void weft_graph_free(weft_graph *graph);

#endif
