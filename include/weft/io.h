/* Matrices, vectors and graphs in files, and generators; docs/files.md has the formats.
 * All arrays here are in host memory. If one rank fails, all return its error. */
#ifndef WEFT_IO_H
#define WEFT_IO_H

#include "weft/graph.h"

/* Collective. Gives each rank a range of the rows of a Matrix Market file or of a generator such
 * as "grid7:100", split for equal work, with base 0 and ascending, distinct columns.
 * `csr` starts as WEFT_CSR_INIT; its arrays are then the caller's, until weft_csr_free. */
WEFT_API weft_status weft_csr_load(weft_context *ctx, const char *source, weft_type value_type,
                                   weft_csr *csr);

/* Frees the arrays of weft_csr_load and clears the pointers. Accepts null. */
WEFT_API void weft_csr_free(weft_csr *csr);

/* Collective. Reads a vector from Matrix Market, .npy or a column of numbers. Each rank takes the
 * next `count` elements; the file must have as many as all ranks take together. */
WEFT_API weft_status weft_vector_read(weft_context *ctx, const char *path, weft_type type,
                                      int64_t count, void *values);

/* Collective. Writes the ranks' elements in rank order: as .npy if the name ends so, else as a
 * Matrix Market array that reads back to the same bits, gzipped if the name ends in .gz. The file
 * appears whole or not at all. */
WEFT_API weft_status weft_vector_write(weft_context *ctx, const char *path, weft_type type,
                                       int64_t count, const void *values);

/* Collective. Records a Standard Task Graph file as empty nodes, with its costs and edges, on each
 * rank. Task t is node t - 1. */
WEFT_API weft_status weft_graph_read(weft_context *ctx, const char *path, weft_graph **graph);

/* Not collective. Writes this rank's schedule for Graphviz. */
WEFT_API weft_status weft_graph_write_dot(const weft_graph *graph, const char *path);

/* Collective. From now on notes when each node of the context's graphs and products runs. Each step
 * is then launched without CUDA graphs, and awaited. */
WEFT_API weft_status weft_trace_start(weft_context *ctx);
/* Collective. Writes a timeline for Perfetto, and if that succeeds ends the trace. */
WEFT_API weft_status weft_trace_write(weft_context *ctx, const char *path);

#endif
