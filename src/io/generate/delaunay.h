/* The Delaunay mesh of a jittered lattice, one node's tetrahedra at a time. */
#ifndef WEFT_IO_GENERATE_DELAUNAY_H
#define WEFT_IO_GENERATE_DELAUNAY_H

#include <stdint.h>

enum {
    WEFT_LATTICE_HALO = 3, /* no edge spans more cells than this along an axis */
    WEFT_LATTICE_OFFSETS = 7 * 7 * 7,
    WEFT_STAR_NODES = WEFT_LATTICE_OFFSETS + 6,
    WEFT_STAR_ELEMENTS = 2 * WEFT_STAR_NODES
};

typedef struct weft_lattice_offset {
    int by[3];
    double least_distance2; /* the square of the least that jitter leaves */
} weft_lattice_offset;

typedef struct weft_jittered_lattice {
    int64_t shape[3];
    weft_lattice_offset offsets[WEFT_LATTICE_OFFSETS]; /* the nearest first */
} weft_jittered_lattice;

typedef struct weft_lattice_node {
    int64_t index[3];
    double at[3]; /* in units of the spacing */
} weft_lattice_node;

/* The tetrahedra around node 0, each named by its other three nodes. Some nodes are in none. */
typedef struct weft_star {
    int node_count, element_count;
    weft_lattice_node nodes[WEFT_STAR_NODES];
    int elements[WEFT_STAR_ELEMENTS][3];
} weft_star;

/* Given the shape, which is at least 3 each way. */
void weft_lattice_list_offsets(weft_jittered_lattice *lattice);

weft_lattice_node weft_lattice_node_at(const weft_jittered_lattice *lattice,
                                       const int64_t index[3]);

void weft_find_star(const weft_jittered_lattice *lattice, const int64_t index[3], weft_star *star);

static inline double weft_dot3(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void weft_cross3(const double *a, const double *b, double *product) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

#endif
