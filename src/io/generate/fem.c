/* Linear finite elements for Poisson's equation and for elasticity, on the Delaunay mesh of a
 * jittered lattice in the unit cube, or in a beam along x.
 *
 * Poisson's is fixed on all faces. The elastic body is clamped on x = 0, and has E = 1 and a
 * Poisson's ratio of 0.3. Fixed nodes are left out, so both matrices are positive definite. */
#include "io/generate/row_sink.h"

#include "core/random.h"
#include "io/generate/delaunay.h"

#include <math.h>
#include <string.h>

#define POISSON_RATIO 0.3
#define LAMBDA (POISSON_RATIO / ((1 + POISSON_RATIO) * (1 - 2 * POISSON_RATIO)))
#define MU (0.5 / (1 + POISSON_RATIO))
/* An element with less than this share of a regular one's volume is weighted as if it had that. */
#define SLIVER 0.1

enum {
    SHUFFLE_ROUNDS = 4,
    FIXED = -1
};

typedef struct problem {
    weft_jittered_lattice lattice;
    int unknowns;           /* of a node */
    int64_t free[3], nodes; /* the free ones */
    int64_t first_free[3];
    int half_bits; /* of a node's number if they are shuffled, or else 0 */
    double spacing;
} problem;

/* The block of a node's rows that lies in the columns of another node. */
typedef struct coupling {
    int64_t node;
    double values[3][3];
} coupling;

typedef struct element {
    const weft_lattice_node *nodes[4];
    int in_star[4];
    double gradients[4][3]; /* times six volumes, and up to a common sign */
    double weight;
} element;

/* A Feistel network permutes the numbers below a power of 4, and is repeated until one fits. */
static int64_t shuffle(const problem *p, int64_t number, bool backwards) {
    if (p->half_bits == 0)
        return number;
    uint64_t mask = (UINT64_C(1) << p->half_bits) - 1;
    do {
        uint64_t halves[2] = {(uint64_t)number & mask, (uint64_t)number >> p->half_bits};
        for (uint64_t i = 0; i < SHUFFLE_ROUNDS; i++) {
            uint64_t round = backwards ? SHUFFLE_ROUNDS - 1 - i : i;
            halves[round % 2] ^= weft_hash_pair(round, halves[1 - round % 2]) & mask;
        }
        number = (int64_t)(halves[1] << p->half_bits | halves[0]);
    } while (number >= p->nodes);
    return number;
}

static int64_t number_of(const problem *p, const weft_lattice_node *node) {
    int64_t number = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t index = node->index[axis] - p->first_free[axis];
        if (index < 0 || index >= p->free[axis])
            return FIXED;
        number = number * p->free[axis] + index;
    }
    return shuffle(p, number, false);
}

static bool precedes(const weft_lattice_node *a, const weft_lattice_node *b) {
    int axis = a->index[0] != b->index[0] ? 0 : a->index[1] != b->index[1] ? 1 : 2;
    return a->index[axis] < b->index[axis];
}

/* In the lattice's order, so that all four of them work out the same bits. */
static void list_nodes(const weft_star *star, const int *others, element *e) {
    for (int i = 0; i < 4; i++) {
        int added = i < 3 ? others[i] : 0, at = i;
        for (; at > 0 && precedes(&star->nodes[added], e->nodes[at - 1]); at--) {
            e->nodes[at] = e->nodes[at - 1];
            e->in_star[at] = e->in_star[at - 1];
        }
        e->nodes[at] = &star->nodes[added];
        e->in_star[at] = added;
    }
}

static void measure_element(element *e) {
    double edges[3][3], edge_sum[3] = {0}, squares = 0;
    for (int i = 0; i < 3; i++) {
        for (int axis = 0; axis < 3; axis++) {
            edges[i][axis] = e->nodes[i + 1]->at[axis] - e->nodes[0]->at[axis];
            edge_sum[axis] += edges[i][axis];
        }
        squares += weft_dot3(edges[i], edges[i]);
    }
    for (int i = 0; i < 3; i++)
        weft_cross3(edges[(i + 1) % 3], edges[(i + 2) % 3], e->gradients[i + 1]);
    for (int axis = 0; axis < 3; axis++)
        e->gradients[0][axis] =
            -(e->gradients[1][axis] + e->gradients[2][axis] + e->gradients[3][axis]);
    double volume = fabs(weft_dot3(edges[0], e->gradients[1])) / 6;
    double mean_square = (4 * squares - weft_dot3(edge_sum, edge_sum)) / 6;
    double regular_volume = mean_square * sqrt(mean_square / 72);
    e->weight = 1 / (36 * fmax(volume, SLIVER * regular_volume));
}

/* Sums of such terms are exact in any order, which makes the matrix symmetric bit for bit. */
static double to_fixed_point(double term) {
    return (double)(int64_t)(term * 0x1p44) * 0x1p-44;
}

/* `own` and `other` are the gradients of the row's and the column's node. */
static void add_stiffness(int unknowns, double weight, const double *own, const double *other,
                          coupling *to) {
    double laplacian = weight * weft_dot3(own, other);
    for (int i = 0; i < unknowns; i++) {
        to->values[i][i] += to_fixed_point(unknowns == 1 ? laplacian : MU * laplacian);
        for (int j = 0; unknowns > 1 && j < unknowns; j++)
            to->values[i][j] += to_fixed_point(LAMBDA * weight * (own[i] * other[j])) +
                                to_fixed_point(MU * weight * (own[j] * other[i]));
    }
}

static void add_element(const problem *p, const weft_star *star, const int *others,
                        coupling *couplings) {
    element e;
    list_nodes(star, others, &e);
    measure_element(&e);
    int own = 0;
    while (own < 3 && e.in_star[own] != 0)
        own++;
    for (int i = 0; i < 4; i++)
        add_stiffness(p->unknowns, e.weight, e.gradients[own], e.gradients[i],
                      &couplings[e.in_star[i]]);
}

/* Numbers the coupling of each node of the star. Lists those with free neighbours by ascending
 * number, and returns their count. */
static int list_couplings(const problem *p, const weft_star *star, coupling *couplings,
                          const coupling **sorted) {
    bool is_joined[WEFT_STAR_NODES] = {true};
    for (int i = 0; i < 3 * star->element_count; i++)
        is_joined[star->elements[i / 3][i % 3]] = true;
    int count = 0;
    for (int i = 0; i < star->node_count; i++) {
        couplings[i].node = is_joined[i] ? number_of(p, &star->nodes[i]) : FIXED;
        if (couplings[i].node == FIXED)
            continue;
        int at = count++;
        for (; at > 0 && sorted[at - 1]->node > couplings[i].node; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = &couplings[i];
    }
    return count;
}

static void find_index(const problem *p, int64_t node, int64_t index[3]) {
    int64_t rest = shuffle(p, node, true);
    for (int axis = 2; axis >= 0; rest /= p->free[axis--])
        index[axis] = p->first_free[axis] + rest % p->free[axis];
}

static void make_rows_of_node(const problem *p, const weft_row_sink *sink, int64_t node) {
    int64_t index[3];
    find_index(p, node, index);
    weft_star star;
    weft_find_star(&p->lattice, index, &star);
    coupling couplings[WEFT_STAR_NODES] = {0};
    const coupling *sorted[WEFT_STAR_NODES];
    int count = list_couplings(p, &star, couplings, sorted);
    for (int i = 0; sink->entries && i < star.element_count; i++)
        add_element(p, &star, star.elements[i], couplings);
    for (int i = 0; i < p->unknowns; i++) {
        weft_generated_row row = {sink, node * p->unknowns + i, 0};
        if (row.number < sink->first_row || row.number >= sink->end_row)
            continue;
        for (int nth = 0; nth < count; nth++)
            for (int j = 0; j < p->unknowns; j++)
                weft_row_add(&row, sorted[nth]->node * p->unknowns + j,
                             p->spacing * sorted[nth]->values[i][j]);
        weft_row_end(&row);
    }
}

static void set_up(const weft_generator_spec *spec, problem *p) {
    int64_t side = spec->number[0], length = spec->number[1];
    int64_t held = spec->block == 1; /* whether all faces are */
    *p = (problem){.lattice.shape = {length + 1 + held, side + 2 * held, side + 2 * held},
                   .unknowns = spec->block,
                   .free = {length, side, side},
                   .nodes = length * side * side,
                   .first_free = {1, held, held},
                   .spacing = 1 / (double)(side + 2 * held - 1)};
    weft_lattice_list_offsets(&p->lattice);
    while (spec->is_shuffled && INT64_C(1) << 2 * p->half_bits < p->nodes)
        p->half_bits++;
}

weft_status weft_generate_fem(const weft_generator_spec *spec, const weft_row_sink *sink,
                              int threads) {
    problem p;
    set_up(spec, &p);
    int64_t end = weft_ceil_div(sink->end_row, p.unknowns);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
    for (int64_t node = sink->first_row / p.unknowns; node < end; node++)
        make_rows_of_node(&p, sink, node);
    return WEFT_OK;
}

void weft_place_fem_nodes(const weft_generator_spec *spec, double *coordinates) {
    problem p;
    set_up(spec, &p);
    for (int64_t node = 0; node < p.nodes; node++) {
        int64_t index[3];
        find_index(&p, node, index);
        weft_lattice_node found = weft_lattice_node_at(&p.lattice, index);
        for (int axis = 0; axis < 3; axis++)
            *coordinates++ = p.spacing * found.at[axis];
    }
}
