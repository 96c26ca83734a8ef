/* Graph partitioning by PT-Scotch, which is loaded when it is first needed. */
#ifndef WEFT_COMM_SCOTCH_H
#define WEFT_COMM_SCOTCH_H

#include "comm/setup/agreement.h"

/* This rank's vertices, which follow those of the rank before. Each edge is listed once at either
 * end, and none is a loop. */
typedef struct weft_weighted_graph {
    int64_t vertices;
    uint32_t *edge_start; /* vertices + 1 */
    int32_t *neighbours;  /* in the whole graph */
    int32_t *weights;     /* positive, and under 2^31 on all ranks together */
    bool expands;         /* unlike a mesh, it keeps most of its edges when it is coarsened */
} weft_weighted_graph;

/* Collective. Fails unless every rank has a PT-Scotch that it can call. */
weft_status weft_scotch_require(const weft_context *ctx);

/* Collective, on several ranks that each have a vertex. Gives each vertex a rank. */
weft_status weft_scotch_partition(const weft_context *ctx, const weft_weighted_graph *graph,
                                  int64_t *parts);

#endif
