/* A multigrid hierarchy, and the state of its set-up. A level's nodes are its rows, or its block
 * rows where near-null vectors were given. */
#ifndef WEFT_SOLVE_AMG_LEVEL_H
#define WEFT_SOLVE_AMG_LEVEL_H

#include "solve/amg/halo.h"
#include "solve/amg/storage.h"
#include "sparse/spgemm/spgemm.h"

enum {
    WEFT_AMG_MAX_LEVELS = 32,
    WEFT_AMG_MAX_DEGREE = 2
};

/* What new values replace. */
typedef struct weft_amg_operator {
    weft_workspace held;
    weft_amg_rows rows;
    weft_amg_diagonals diagonals; /* in place of the rows' quads, if it has links */
    void *row_sums;
    void *inverse; /* of the diagonal or its blocks */
    double *dense; /* the inverse of a coarsest level that is solved directly */

    double largest_eigenvalue; /* of D^-1 A, as estimated */
    int degree;                /* of the Chebyshev smoother */
    float weights[WEFT_AMG_MAX_DEGREE];
} weft_amg_operator;

typedef struct weft_amg_level {
    int64_t *starts; /* rank r owns the nodes from starts[r] on */
    int64_t nodes, total_nodes, total_entries;
    int size; /* the unknowns of a node */
    bool is_direct;
    weft_amg_halo halo;
    weft_amg_operator op;

    weft_workspace held;
    double *scaling; /* or null. The level holds V A V, whose near-null vector is constant. */
    /* From and to the next level. The second halo is of that level's nodes. */
    weft_amg_rows restriction, prolongation;
    weft_amg_halo restriction_halo, prolongation_halo;
    weft_spgemm_symbolic ap, rap; /* of the Galerkin product */
    /* Vectors with margins. Only a level of blocks keeps the right-hand side beside y. */
    void *y, *rhs, *x[2];
} weft_amg_level;

typedef struct weft_amg_hierarchy {
    weft_context *ctx;
    weft_type type;   /* of the cycle's vectors */
    double scale;     /* the levels hold A times this power of two, which may be negative */
    bool has_blocks;  /* since near-null vectors were given */
    int unknowns;     /* at a node of the matrix. Without blocks, only like ones are linked. */
    bool is_cautious; /* the smoothers take Gershgorin's bound for the largest eigenvalue */
    bool has_stalled; /* its coarsest level is large, and only smoothed */
    int count;
    weft_amg_level levels[WEFT_AMG_MAX_LEVELS];
} weft_amg_hierarchy;

/* A level in f64 while it is set up. Arrays by node have margins for the level's halo. */
typedef struct weft_amg_matrix {
    weft_workspace work;
    weft_block_csr a; /* with local columns */
    /* By unknown: the finest diagonal, carried down by the squares of the prolongators. Rounding
     * errors in `a` are in proportion to it. */
    double *noise_scales;
    double *near_null; /* of a level of blocks: a block for each node */

    /* weft_amg_measure sets the rest. */
    double *diagonal;     /* by unknown; 0 where it is only rounding errors */
    uint32_t *is_coupled; /* by unknown; 0 where the smoother alone settles it */
    double *row_sums;     /* of a scalar level */
    double *inverse_blocks;
    int64_t bandwidth; /* on this rank: the greatest distance from a row to its column */
    double gershgorin; /* the bound of D^-1 A's eigenvalues */
    double least_diagonal, largest_diagonal, largest_link;
    int64_t negative_diagonals, negative_sums;
} weft_amg_matrix;

typedef struct weft_amg_setup {
    weft_amg_ranks ranks;
    const weft_stream *stream;
    weft_amg_hierarchy *hierarchy;
    bool is_symmetric, is_reproducible, may_decline;
    weft_transport transport;
} weft_amg_setup;

/* The teams for the rows of a level's matrices. The counts are those of all ranks, so that the
 * order of a row's sum does not depend on the ranks. */
static inline int weft_amg_lanes(int64_t total_rows, int64_t total_entries, int per_lane) {
    const int64_t few_threads = 1 << 17; /* which leave a GPU waiting for each load */
    int lanes = 1;
    while (lanes < WEFT_MAX_TEAM_LANES &&
           total_entries > total_rows * lanes * (total_rows * lanes < few_threads ? 2 : per_lane))
        lanes *= 2;
    return lanes;
}

static inline weft_range weft_amg_teams(const weft_amg_level *level) {
    return (weft_range){level->nodes, weft_amg_lanes(level->total_nodes, level->total_entries, 8),
                        0};
}

#endif
