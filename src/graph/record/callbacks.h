/* Nodes that call the user. */
#ifndef WEFT_GRAPH_RECORD_CALLBACKS_H
#define WEFT_GRAPH_RECORD_CALLBACKS_H

#include "graph/nodes.h"

/* The argument of such a node. The pointers to the views follow the views. */
typedef struct weft_user_call {
    const weft_graph *graph;
    weft_node_fn *run;
    void *user;
    int read_count, count, threads;
    int64_t offset[3], extent[3];
    weft_view views[];
} weft_user_call;

/* Adds the node, without its views. *given gets the caller's, with the fields that it lacks. */
weft_status weft_graph_open_callback(weft_graph *graph, const weft_node *theirs, bool on_host,
                                     weft_node *given);

/* The reads come first. */
const weft_view *weft_view_of_node(const weft_node *given, int number);

/* While lowering: adds a part that calls what `origin` does, with its arrays and accesses so far.
 */
weft_status weft_graph_open_twin(weft_graph *graph, int origin, const char *part,
                                 int64_t first_access, int64_t access_count);

#endif
