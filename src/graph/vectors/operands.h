/* The views of a reduction or an update, as rows that are cut into tiles. A team takes one tile at
 * a time, so an index is divided once a tile, and the order of a sum depends only on the shape. */
#ifndef WEFT_GRAPH_VECTORS_OPERANDS_H
#define WEFT_GRAPH_VECTORS_OPERANDS_H

#include "core/numbers.h"
#include "weft/graph_vectors.h"

enum {
    WEFT_OPERANDS = 3
};

/* Dimension 0 is that of a row. An operand that is absent has a null array. */
typedef struct weft_operands {
    void *arrays[WEFT_OPERANDS];
    int64_t offset[WEFT_OPERANDS], stride[WEFT_OPERANDS][WEFT_MOST_DIMS];
    int64_t extent[WEFT_MOST_DIMS];
    int64_t tiles, tiles_per_row;
    int dims, tile_length;
    weft_type type;
} weft_operands;

/* Sets where a tile starts in each array, and returns its length. */
WEFT_ANYWHERE int weft_locate_tile(const weft_operands *o, int64_t tile, int64_t *starts) {
    int64_t row = tile / o->tiles_per_row, first = (tile - row * o->tiles_per_row) * o->tile_length;
    for (int i = 0; i < WEFT_OPERANDS; i++)
        starts[i] = o->offset[i] + first * o->stride[i][0];
    for (int dim = 1; dim < o->dims; dim++) {
        int64_t rest = dim + 1 < o->dims ? row / o->extent[dim] : 0;
        for (int i = 0; i < WEFT_OPERANDS; i++)
            starts[i] += (row - rest * o->extent[dim]) * o->stride[i][dim];
        row = rest;
    }
    return (int)(o->extent[0] - first < o->tile_length ? o->extent[0] - first : o->tile_length);
}

#ifndef __CUDACC__
#include "graph/nodes.h"

/* Gives the current node three arrays, of which it writes the first if `writes`. That view is
 * there, and the others may be null. `names` are for messages. */
weft_status weft_graph_use_operands(weft_graph *graph, const weft_view *const *views,
                                    const char *const *names, bool writes, weft_operands *o);
/* Gives it one more: a scalar, or null. */
weft_status weft_graph_use_scalar(weft_graph *graph, const double *scalar, bool writes);
#endif

#endif
