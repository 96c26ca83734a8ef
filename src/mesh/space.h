/* Vectors in three dimensions, and places on the unit sphere. */
#ifndef WEFT_MESH_SPACE_H
#define WEFT_MESH_SPACE_H

#include <math.h>

typedef struct weft_vector {
    double x, y, z;
} weft_vector;

static inline weft_vector weft_plus(weft_vector a, weft_vector b) {
    return (weft_vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline weft_vector weft_minus(weft_vector a, weft_vector b) {
    return (weft_vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline weft_vector weft_times(double factor, weft_vector a) {
    return (weft_vector){factor * a.x, factor * a.y, factor * a.z};
}

static inline double weft_inner(weft_vector a, weft_vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline weft_vector weft_cross(weft_vector a, weft_vector b) {
    return (weft_vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double weft_length(weft_vector a) {
    return sqrt(weft_inner(a, a));
}

static inline weft_vector weft_unit(weft_vector a) {
    return weft_times(1 / weft_length(a), a);
}

/* The arccosine of the inner product would lose its digits between close places. */
static inline double weft_angle(weft_vector a, weft_vector b) {
    return 2 * atan(weft_length(weft_minus(a, b)) / weft_length(weft_plus(a, b)));
}

#endif
