/* Binding a graph's slots to arrays, through swaps and rotations. */
#ifndef WEFT_GRAPH_RECORD_ARRAYS_H
#define WEFT_GRAPH_RECORD_ARRAYS_H

#include "graph/nodes.h"

weft_status weft_graph_seal(weft_graph *graph);
/* Of an array as it was recorded, or -1. */
int weft_graph_slot_of(const weft_graph *graph, const void *recorded);
weft_status weft_graph_prepare_bindings(weft_graph *graph);
/* Finds or makes the binding of the present arrays. */
weft_status weft_graph_choose_binding(weft_graph *graph);
void weft_graph_drop_captures(const weft_graph *graph, weft_binding *binding);
void weft_graph_rotate(weft_graph *graph);
/* The first gives a loop's body its parent's arrays, and the second hands rotated ones back. */
void weft_graph_bind_body(weft_graph *body);
weft_status weft_graph_follow_body(const weft_graph *body);
/* Gives the user's plans the arrays that their nodes will have in the next step. */
void weft_graph_update_plans(weft_graph *graph);

#endif
