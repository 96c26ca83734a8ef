/* The geometry of a loaded grid: local frames, distances, and the coefficients of its operators. */
#ifndef WEFT_MESH_GEOMETRY_H
#define WEFT_MESH_GEOMETRY_H

#include "mesh/grid.h"

typedef struct weft_frame {
    weft_vec3 place, axes[2]; /* east and north */
} weft_frame;

/* Of a point of a loaded grid. */
weft_frame weft_frame_of(const weft_grid *grid, weft_points set, int64_t point);

/* The displacement from one point on a torus to the nearest periodic image of another. */
weft_vec3 weft_torus_step(const weft_surface *surface, const double from[2], const double to[2]);
double weft_distance(const weft_surface *surface, weft_vec3 from, weft_vec3 to);

/* Of any length. */
weft_vec3 weft_edge_tangent(const weft_grid *grid, int64_t edge);
weft_vec3 weft_edge_normal(const weft_surface *surface, weft_vec3 middle, weft_vec3 tangent);
/* A unit vector in the frame's east and north. */
weft_vec3 weft_direction_in(const weft_frame *f, weft_vec3 vector);

/* Derives the coefficients of nabla4 and of the interpolation, and the order of sums. */
weft_status weft_grid_measure(weft_grid *grid, const weft_grid_options *options);

#endif
