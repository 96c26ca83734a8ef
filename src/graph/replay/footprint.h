/* The memory that a graph knows of, as one image on the host, with marks on each byte. */
#ifndef WEFT_GRAPH_REPLAY_FOOTPRINT_H
#define WEFT_GRAPH_REPLAY_FOOTPRINT_H

#include "graph/nodes.h"

enum {
    WEFT_MAY_CHANGE = 1, /* some view has it, in an array that the graph writes */
    WEFT_IS_READ = 2,    /* these two: by the node at hand */
    WEFT_IS_WRITTEN = 4,
    WEFT_IS_INTEGER = 8,
    WEFT_IS_F32 = 16,
    WEFT_IS_F64 = 32
};

/* Arrays whose views interleave share one. It starts as aligned in the image as in memory. */
typedef struct weft_memory_span {
    char *start;
    int64_t bytes, at;
    bool changes;
} weft_memory_span;

typedef struct weft_node_footprint {
    const weft_graph *root;
    weft_memory_span *spans; /* ascending */
    int count;
    int64_t bytes;
    uint8_t *marks;
} weft_node_footprint;

/* For a node of the graph, or of one of its bodies. Free it on failure too. */
weft_status weft_footprint_make(const weft_graph *graph, const weft_graph_node *node,
                                weft_node_footprint *f);
void weft_footprint_free(weft_node_footprint *f);

/* Both wait. Only spans that the graph writes are stored, since the others may be read-only. */
weft_status weft_footprint_load(const weft_node_footprint *f, uint8_t *image);
weft_status weft_footprint_store(const weft_node_footprint *f, const uint8_t *image);

/* Names the element and the array that a byte of the image is in. */
void weft_footprint_describe(const weft_node_footprint *f, int64_t at, char *text, size_t size);

#endif
