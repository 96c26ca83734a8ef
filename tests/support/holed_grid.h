/* A model's own grid with a lateral boundary: a torus that has lost one vertex. */
#ifndef WEFT_TESTS_HOLED_GRID_H
#define WEFT_TESTS_HOLED_GRID_H

#include "support/meshes.h"

/* Collective. It keeps the numbering and every table of a loaded torus. Its vertex 0, and the edges
 * and cells around that, stay as points that no rank owns. */
weft_grid *cut_hole(weft_context *ctx, const weft_grid *torus);

/* The steps from vertex 0 to each vertex, by global index, on a lone context's grid. */
int *steps_from_hole(const weft_context *ctx, const char *source);

#endif
