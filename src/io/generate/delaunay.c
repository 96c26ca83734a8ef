/* A node's Delaunay tetrahedra, as the corners of its Voronoi cell.
 *
 * The cell starts as a large cube, and is clipped by the bisecting plane of each node nearby. That
 * needs no shared mesh, so any rank or thread can make any node's tetrahedra. */
#include "io/generate/delaunay.h"

#include "core/random.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define JITTER 0.3
#define CUBE_REACH 64.0 /* far beyond the centre of any tetrahedron's sphere */

enum {
    FIRST_NEIGHBOUR = 7, /* after the node itself, and the cube's faces */
    JITTER_BITS = 21
};

/* The points p with normal . p <= bound, where the cell's node is the origin. */
typedef struct half_space {
    double normal[3], bound;
} half_space;

/* All corners list their faces in the same sense of rotation. */
typedef struct corner {
    double at[3];
    int faces[3];
} corner;

/* Its faces are numbered as the star's nodes. */
typedef struct cell {
    half_space faces[WEFT_STAR_NODES];
    corner corners[WEFT_STAR_ELEMENTS];
    int corner_count;
    double radius2;
} cell;

static int compare_offsets(const void *a, const void *b) {
    const weft_lattice_offset *x = a, *y = b;
    if (x->least_distance2 != y->least_distance2)
        return x->least_distance2 < y->least_distance2 ? -1 : 1;
    return memcmp(x->by, y->by, sizeof x->by);
}

void weft_lattice_list_offsets(weft_jittered_lattice *lattice) {
    const int side = 2 * WEFT_LATTICE_HALO + 1;
    for (int i = 0; i < WEFT_LATTICE_OFFSETS; i++) {
        weft_lattice_offset *offset = &lattice->offsets[i];
        offset->least_distance2 = 0;
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= side) {
            offset->by[axis] = rest % side - WEFT_LATTICE_HALO;
            double gap = fmax(0, abs(offset->by[axis]) - 2 * JITTER);
            offset->least_distance2 += gap * gap;
        }
    }
    qsort(lattice->offsets, WEFT_LATTICE_OFFSETS, sizeof *lattice->offsets, compare_offsets);
}

/* Returns false outside the lattice. A node of the boundary moves only within it. */
static bool locate(const weft_jittered_lattice *lattice, const int64_t *from, const int *by,
                   weft_lattice_node *node) {
    int64_t number = 0;
    for (int axis = 0; axis < 3; axis++) {
        node->index[axis] = from[axis] + by[axis];
        if (node->index[axis] < 0 || node->index[axis] >= lattice->shape[axis])
            return false;
        number = number * lattice->shape[axis] + node->index[axis];
    }
    uint64_t bits = weft_hash((uint64_t)number);
    for (int axis = 0; axis < 3; axis++, bits >>= JITTER_BITS) {
        int64_t index = node->index[axis];
        double move = (double)(int)(bits % (1U << JITTER_BITS)) / (1U << (JITTER_BITS - 1)) - 1;
        bool is_held = index == 0 || index == lattice->shape[axis] - 1;
        node->at[axis] = (double)index + (is_held ? 0 : JITTER * move);
    }
    return true;
}

static void add_corner(cell *c, int first, int second, int third) {
    const half_space *a = &c->faces[first], *b = &c->faces[second], *d = &c->faces[third];
    double bd[3], da[3], ab[3];
    weft_cross3(b->normal, d->normal, bd);
    weft_cross3(d->normal, a->normal, da);
    weft_cross3(a->normal, b->normal, ab);
    double scale = 1 / weft_dot3(a->normal, bd);
    corner *made = &c->corners[c->corner_count++];
    *made = (corner){.faces = {first, second, third}};
    for (int axis = 0; axis < 3; axis++)
        made->at[axis] = (a->bound * bd[axis] + b->bound * da[axis] + d->bound * ab[axis]) * scale;
}

static void start_cube(cell *c) {
    for (int face = 0; face < 6; face++) {
        c->faces[1 + face] = (half_space){.bound = CUBE_REACH};
        c->faces[1 + face].normal[face / 2] = face % 2 ? -1 : 1;
    }
    c->corner_count = 0;
    c->radius2 = INFINITY;
    for (int i = 0; i < 8; i++) {
        int x = 1 + i % 2, y = 3 + i / 2 % 2, z = 5 + i / 4;
        bool is_mirrored = (x + y + z) % 2 == 0;
        add_corner(c, x, is_mirrored ? z : y, is_mirrored ? y : z);
    }
}

static bool has_edge(const corner *corners, int count, int from, int to) {
    bool found = false;
    for (const corner *c = corners; c < corners + count; c++)
        for (int i = 0; i < 3; i++)
            found |= (c->faces[i] == from) & (c->faces[i == 2 ? 0 : i + 1] == to);
    return found;
}

/* Returns false if the face misses the cell. Each edge that it cuts gives a new corner. */
static bool clip(cell *c, int face) {
    corner lost[WEFT_STAR_ELEMENTS];
    int lost_count = 0;
    for (int i = c->corner_count - 1; i >= 0; i--) {
        if (weft_dot3(c->faces[face].normal, c->corners[i].at) > c->faces[face].bound) {
            lost[lost_count++] = c->corners[i];
            c->corners[i] = c->corners[--c->corner_count];
        }
    }
    if (lost_count == 0)
        return false;
    for (int edge = 0; edge < 3 * lost_count && c->corner_count < WEFT_STAR_ELEMENTS; edge++) {
        int first = lost[edge / 3].faces[edge % 3], second = lost[edge / 3].faces[(edge + 1) % 3];
        if (!has_edge(lost, lost_count, second, first))
            add_corner(c, first, second, face);
    }
    c->radius2 = 0;
    for (const corner *at = c->corners; at < c->corners + c->corner_count; at++) {
        double distance2 = weft_dot3(at->at, at->at);
        c->radius2 = distance2 > c->radius2 ? distance2 : c->radius2;
    }
    return true;
}

/* A node beyond twice the cell's radius cannot clip it. */
static void clip_by_neighbours(const weft_jittered_lattice *lattice, cell *c, weft_star *star) {
    const weft_lattice_node *centre = &star->nodes[0];
    for (int i = 1;
         i < WEFT_LATTICE_OFFSETS && lattice->offsets[i].least_distance2 < 4 * c->radius2; i++) {
        weft_lattice_node *node = &star->nodes[star->node_count];
        half_space *face = &c->faces[star->node_count];
        if (!locate(lattice, centre->index, lattice->offsets[i].by, node))
            continue;
        for (int axis = 0; axis < 3; axis++)
            face->normal[axis] = node->at[axis] - centre->at[axis];
        face->bound = weft_dot3(face->normal, face->normal) / 2;
        if (face->bound < 2 * c->radius2 && clip(c, star->node_count))
            star->node_count++;
    }
}

weft_lattice_node weft_lattice_node_at(const weft_jittered_lattice *lattice,
                                       const int64_t index[3]) {
    weft_lattice_node node = {0};
    locate(lattice, index, lattice->offsets[0].by, &node);
    return node;
}

void weft_find_star(const weft_jittered_lattice *lattice, const int64_t index[3], weft_star *star) {
    cell c;
    start_cube(&c);
    star->nodes[0] = weft_lattice_node_at(lattice, index);
    star->node_count = FIRST_NEIGHBOUR;
    clip_by_neighbours(lattice, &c, star);
    star->element_count = 0;
    for (const corner *at = c.corners; at < c.corners + c.corner_count; at++)
        if (at->faces[0] >= FIRST_NEIGHBOUR && at->faces[1] >= FIRST_NEIGHBOUR &&
            at->faces[2] >= FIRST_NEIGHBOUR)
            memcpy(star->elements[star->element_count++], at->faces, sizeof at->faces);
}
