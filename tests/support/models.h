/* Model problems on a box of nodes, for multigrid: diffusion and elasticity. Memory is scratch. */
#ifndef WEFT_TESTS_MODELS_H
#define WEFT_TESTS_MODELS_H

#include "support/systems.h"

/* Finite volumes. All that is left 0 gives the Laplacian, with 0 beyond the boundary. */
typedef struct diffusion {
    int64_t sides[3];
    weft_type type;
    int unknowns;      /* at a node, which dense blocks couple */
    double jump;       /* of the coefficient, between the boxes of a checkerboard */
    int64_t box_side;  /* of that; by default 7. Boxes of 1 are stiff at random. */
    double anisotropy; /* the factor of the links along the first axis */
    double peclet;     /* of a cell, in a recirculating flow with upwind differences */
    double noise;      /* each link is multiplied by a seeded factor between 1 and 1 + noise */
    double shift;      /* of the diagonal */
    int insulated;     /* the parts that it is cut into, through whose boundaries nothing flows */
} diffusion;

linear_system diffusion_system(diffusion model);
/* Bilinear elements on a square of nodes, each `aspect` times as long as it is wide. */
linear_system stretched_system(int64_t side, double aspect);
/* A weighted graph's Laplacian, with `shift` added to its diagonal. An edge is an entry. */
linear_system laplacian_of(int64_t nodes, const entry *edges, int64_t count, double shift);
/* Of a row of a scalar model, counted from 0. */
int insulated_part_of(diffusion model, int64_t row);

/* Stokes flow in a square, on a staggered grid. The pressures come last. */
typedef struct stokes {
    int64_t side;         /* in cells */
    bool has_outflow;     /* without it, the constant pressure is a null vector */
    double mass;          /* is added to the velocities' diagonal */
    double stabilisation; /* is taken from the pressures' */
} stokes;

linear_system stokes_system(stokes model);

/* Springs join each node to those one edge or face diagonal away, and hold the end of the first
 * axis. That is isotropic elasticity. */
typedef struct truss {
    linear_system system;
    int dimensions;
    double *coordinates;
} truss;

truss make_truss(int64_t length, int64_t width, int64_t height);

/* Renumbers the nodes at random. Returns the new number of each. */
int64_t *shuffle_nodes(linear_system *s, int unknowns, dice *d);
void shuffle_truss(truss *t, dice *d);

#endif
