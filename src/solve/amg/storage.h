/* How the levels of multigrid are stored for the cycle, and the arguments of its loops.
 *
 * A scalar level holds links w = -a and row sums s, and is applied as
 * (A x)_i = s_i x_i + sum_j w_ij (x_i - x_j). Rounding a link then cannot disturb the constant
 * vector, so 16 bits or fewer are enough for it.
 *
 * Vectors and blocks have the cycle's type: f32, or f64 where the diagonal's range is wide. A
 * scalar level's row sums and inverse diagonal are in bf16 under f32, and in f64 otherwise. */
#ifndef WEFT_SOLVE_AMG_STORAGE_H
#define WEFT_SOLVE_AMG_STORAGE_H

#include "core/anywhere.h"
#include "device/loop.h"

enum {
    WEFT_AMG_DIAGONALS = 32,
    WEFT_AMG_TILE_ROWS = 128, /* that a team takes of a DIA level; its vectors have whole tiles */
    WEFT_AMG_QUAD = 4,
    WEFT_AMG_LANE_ENTRIES = 16, /* of a row of quads, for each of a GPU's lanes */
    WEFT_AMG_WEIGHT_UNITS =
        64, /* a prolongator's weights are multiples of one over this, and so exact */
    WEFT_AMG_WEIGHT_COLUMN_BITS = 25
};

/* Links in bf16, by diagonals. A symmetric level stores only the upper ones. */
typedef struct weft_amg_diagonals {
    uint16_t *links;
    int count;
    int32_t offsets[WEFT_AMG_DIAGONALS]; /* from row to column, ascending, and never 0 */
    int64_t starts[WEFT_AMG_DIAGONALS];  /* where row 0 would have its link */
} weft_amg_diagonals;

/* Four entries, which a lane loads at once. An entry's low bits give its column. The rest is the
 * top of a float for a link, and an integer for a weight. Padding is a link or weight of 0. */
typedef struct __attribute__((aligned(16))) weft_amg_quad {
    uint32_t words[WEFT_AMG_QUAD];
} weft_amg_quad;

/* The first half of a quad whose second is padding. */
typedef struct __attribute__((aligned(8))) weft_amg_pair {
    uint32_t words[2];
} weft_amg_pair;

/* CSR of quads. A row deals its entries out to its quads in turn, so that neighbouring lanes read
 * neighbouring elements of x. */
typedef struct weft_amg_rows {
    int64_t count, entries;
    int lanes; /* that share a row on a GPU */
    int column_bits;
    uint32_t *row_start; /* null in a prolongator, whose rows are one quad each */
    int64_t base;        /* from which columns count; those of links also count from their row */
    weft_amg_quad *quads;
    weft_amg_pair *pairs;        /* in place of the quads, in a prolongator with such short rows */
    weft_amg_quad *wide_columns; /* in place of the low bits, where those are too few; else null */

    /* A matrix of blocks has these in place of quads. */
    int32_t *columns;
    int height, width;
    void *blocks;
} weft_amg_rows;

/* The vector that a loop writes. */
typedef struct weft_amg_output {
    void *data;
    /* These concern only the last sweep of a level. */
    bool is_f64, is_f32; /* neither: the cycle's type */
    double factor;
    const double *scaling; /* or null: the level's near-null vector */
} weft_amg_output;

typedef enum weft_amg_sweep_kind {
    WEFT_AMG_SMOOTH,  /* out = alpha x + beta y + gamma D^-1 A x */
    WEFT_AMG_RESIDUAL /* out = D y + gamma A x */
} weft_amg_sweep_kind;

/* A product with a level's operator. y is the right-hand side over the diagonal. */
typedef struct weft_amg_sweep {
    const int *skip; /* or null. Not 0: the loop does nothing. */
    weft_amg_sweep_kind kind;
    float alpha, beta, gamma;
    const void *x, *y;
    weft_amg_output out;
    const void *row_sums, *inverse; /* the second is D^-1 */
    const void *rhs;                /* of a level of blocks: D y */
    weft_amg_rows rows;
    weft_amg_diagonals diagonals;
} weft_amg_sweep;

/* out = inverse scaling M x + keep kept, for a restriction, a prolongation or a block diagonal. */
typedef struct weft_amg_transfer {
    const int *skip;
    weft_amg_rows rows;
    const void *x, *kept, *inverse; /* the last two may be null */
    const double *scaling;          /* or null */
    float keep;
    void *out;

    bool is_x_f64;       /* of the solver's vector, as it enters the cycle */
    const double *dense; /* the inverse of the coarsest level */
} weft_amg_transfer;

/* The loops of the cycle, in one precision. */
typedef struct weft_amg_loops {
    const weft_parallel_loop *sweep_diagonals, *sweep_links, *sweep_blocks;
    const weft_parallel_loop *enter, *restrict_weights, *prolong_weights, *transfer_blocks,
        *multiply_dense;
} weft_amg_loops;

extern const weft_amg_loops weft_amg_f32_loops, weft_amg_f64_loops;

WEFT_ANYWHERE weft_amg_quad weft_amg_quad_at(const weft_amg_rows *rows, uint32_t at) {
    if (!rows->pairs)
        return rows->quads[at];
    weft_amg_pair pair = rows->pairs[at];
    weft_amg_quad quad = {{pair.words[0], pair.words[1], 0, 0}};
    return quad;
}

WEFT_ANYWHERE float weft_amg_link_of(uint32_t bits) {
    float link;
    __builtin_memcpy(&link, &bits, sizeof link);
    return link;
}

/* The top of the nearest float that has `spare` low bits free. */
WEFT_ANYWHERE uint32_t weft_amg_round_link(double link, int spare) {
    float narrow = (float)link;
    uint32_t bits;
    __builtin_memcpy(&bits, &narrow, sizeof bits);
    return (bits + (1U << (spare - 1))) >> spare << spare;
}

#endif
