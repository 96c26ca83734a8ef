/* Kernels whose halo exchanges, interior and rim a graph finds by itself. docs/fields.md is the
 * guide. All ranks make these calls in the same order, and the build checks that. */
#ifndef WEFT_GRAPH_FIELDS_H
#define WEFT_GRAPH_FIELDS_H

#include "weft/graph.h"
#include "weft/halo.h"

/* Says which arrays have ghosts, as weft_exchange_create_halo would. Kernels decide the corners. */
WEFT_API weft_status weft_graph_add_fields(weft_graph *graph, const weft_halo *halo,
                                           const weft_view *fields, int field_count);
/* Likewise on a mesh, where one dimension of each field numbers the points, and the ghosts follow
 * the owned ones. The lists are copied. */
WEFT_API weft_status weft_graph_add_mesh_fields(weft_graph *graph, const weft_ghosts *ghosts,
                                                const weft_view *fields, int field_count);

/* In place of a reach: the kernel may read all of an array that is no field. */
#define WEFT_EVERYWHERE (-1)

/* A kernel over a box of points. It is called once for each part of the box, with whole views and
 * with the part in call->offset and call->extent, and writes only that part's points. It reads
 * reads[i] up to reach[i] points away in each dimension; a null `reach` means 0.
 * The box is given like a part. If both its arrays are null, it is the owned points of the first
 * field that the kernel writes, or else reads. */
WEFT_API weft_status weft_graph_add_box_kernel(weft_graph *graph, const weft_node *kernel,
                                               const int *reach, const int64_t *offset,
                                               const int64_t *extent, int *node);

/* Likewise over the first `points` of a mesh. It reads reads[i] at the points that neighbours[i]
 * lists in a row of integers for each of its own, with the fields' base; one below that means none.
 * Where that view has no array, or `neighbours` is null, it reads only at its own point. */
WEFT_API weft_status weft_graph_add_mesh_kernel(weft_graph *graph, const weft_node *kernel,
                                                const weft_view *neighbours, int64_t points,
                                                int *node);

#endif
