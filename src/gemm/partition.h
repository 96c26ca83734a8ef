/* Who computes which iterations of which tile. The GPU's kernels, the CPU's and the planner all
 * walk it with these functions.
 *
 * The iterations of the first `streamed` tiles are laid end to end and cut into `units` equal
 * shares. Worker w takes units w, w + workers and so on, and then the other tiles likewise, whole.
 */
#ifndef WEFT_GEMM_PARTITION_H
#define WEFT_GEMM_PARTITION_H

#include "core/anywhere.h"
#include "core/error.h"

typedef struct weft_partition {
    int rows, cols; /* the tiles of one matrix */
    int tiles;      /* of the whole batch */
    int iterations; /* of a tile; at least 1 */
    int band;       /* the columns that are walked together, row by row; 0 is Morton's order */
    int workers;
    int streamed, units;
    int claim; /* the tiles that a worker takes from the queue at once; 0 without a queue */
} weft_partition;

/* Consecutive iterations of one tile. */
typedef struct weft_segment {
    int tile;
    int first, count;
    int turn;                  /* they run from first + turn on, and wrap round */
    int unit;                  /* whose piece this is */
    int first_unit, last_unit; /* with a piece of the tile; the same if it is whole */
} weft_segment;

typedef struct weft_cell {
    int matrix, row, col;
} weft_cell;

typedef struct weft_walk {
    int unit;
    int64_t left;       /* where the unit's remaining iterations end, or -1 before its first */
    int tile, tile_end; /* the next whole one, and the end of the claim */
} weft_walk;

WEFT_ANYWHERE int weft_lesser(int a, int b) {
    return a < b ? a : b;
}

WEFT_ANYWHERE int64_t weft_unit_start(const weft_partition *p, int unit) {
    return (int64_t)p->streamed * p->iterations * unit / p->units;
}

WEFT_ANYWHERE int weft_unit_of(const weft_partition *p, int64_t iteration) {
    return (int)(((iteration + 1) * p->units - 1) / ((int64_t)p->streamed * p->iterations));
}

/* A streamed tile as a whole, with the units that share it. */
WEFT_ANYWHERE weft_segment weft_streamed_tile(const weft_partition *p, int tile) {
    int64_t start = (int64_t)tile * p->iterations;
    int first = weft_unit_of(p, start), last = weft_unit_of(p, start + p->iterations - 1);
    weft_segment whole = {tile, 0, p->iterations, 0, first, first, last};
    return whole;
}

/* Where a unit stores its piece of a split tile. It has two at most: one that starts a tile, and
 * one that does not. */
WEFT_ANYWHERE int weft_slot_of(const weft_partition *p, const weft_segment *s, int unit) {
    return unit == s->first_unit && p->units % p->streamed != 0 ? p->units + unit : unit;
}

WEFT_ANYWHERE int weft_slots(const weft_partition *p) {
    return p->units > 0 && p->units % p->streamed != 0 ? 2 * p->units : p->units;
}

WEFT_ANYWHERE int weft_iteration_at(const weft_segment *s, int step) {
    return s->first + step + s->turn - (step + s->turn < s->count ? 0 : s->count);
}

/* A unit goes from its last tile to its first, so the piece that another unit needs is made first.
 * The turns bring workers to the same k at the same time, where they find each other's operands in
 * the cache. A tile's first and last pieces do that unturned. */
WEFT_ANYWHERE weft_segment weft_next_of_unit(const weft_partition *p, weft_walk *walk) {
    int64_t begin = weft_unit_start(p, walk->unit), end = weft_unit_start(p, walk->unit + 1);
    int64_t top = walk->left < 0 ? end : walk->left;
    weft_segment s = weft_streamed_tile(p, (int)((top - 1) / p->iterations));
    int64_t start = (int64_t)s.tile * p->iterations, bottom = begin > start ? begin : start;
    s.unit = walk->unit;
    s.first = (int)(bottom - start);
    s.count = (int)(top - bottom);
    if (s.first_unit == s.last_unit) {
        s.turn = (int)((end - top) % s.count);
    } else if (s.unit != s.first_unit && s.unit != s.last_unit) {
        int share = (int)weft_unit_start(p, 1);
        s.turn = (share - s.first % share) % share;
    }
    walk->left = bottom > begin ? bottom : -1;
    walk->unit += bottom > begin ? 0 : p->workers;
    return s;
}

WEFT_ANYWHERE weft_walk weft_walk_start(const weft_partition *p, int worker) {
    weft_walk walk = {worker, -1, p->streamed + worker, p->claim ? 0 : p->tiles};
    return walk;
}

WEFT_ANYWHERE bool weft_walk_needs_ticket(const weft_partition *p, const weft_walk *walk) {
    return p->claim && walk->tile >= walk->tile_end;
}

/* Every worker ends with a ticket for nothing. The counter goes back to 0 after this one. */
WEFT_ANYWHERE unsigned weft_last_ticket(const weft_partition *p) {
    return (unsigned)((p->tiles - 1) / p->claim + p->workers);
}

WEFT_ANYWHERE void weft_walk_take_ticket(const weft_partition *p, weft_walk *walk,
                                         unsigned ticket) {
    walk->tile = (int)ticket * p->claim;
    walk->tile_end = weft_lesser(walk->tile + p->claim, p->tiles);
}

/* A count of 0 ends the walk. */
WEFT_ANYWHERE weft_segment weft_walk_next(const weft_partition *p, weft_walk *walk) {
    if (walk->unit < p->units)
        return weft_next_of_unit(p, walk);
    weft_segment whole = {walk->tile, 0, walk->tile < walk->tile_end ? p->iterations : 0, 0, 0,
                          0,          0};
    walk->tile += p->claim ? 1 : p->workers;
    return whole;
}

/* Halves the rows and the columns in turn, and counts only the tiles that exist. */
WEFT_ANYWHERE void weft_find_in_morton_order(int rows, int cols, int number, weft_cell *cell) {
    int side = 1;
    while (2 * side < rows || 2 * side < cols)
        side *= 2;
    for (; side > 0; side /= 2) {
        int upper = weft_lesser(rows, side), left = weft_lesser(cols, side);
        bool is_below = number >= upper * cols;
        number -= is_below ? upper * cols : 0;
        cell->row += is_below ? upper : 0;
        rows = is_below ? rows - upper : upper;
        bool is_right = number >= rows * left;
        number -= is_right ? rows * left : 0;
        cell->col += is_right ? left : 0;
        cols = is_right ? cols - left : left;
    }
}

WEFT_ANYWHERE weft_cell weft_cell_of(const weft_partition *p, int tile) {
    weft_cell cell = {tile / (p->rows * p->cols), 0, 0};
    int number = tile % (p->rows * p->cols);
    if (p->band == 0) {
        weft_find_in_morton_order(p->rows, p->cols, number, &cell);
        return cell;
    }
    int first_col = number / (p->band * p->rows) * p->band;
    int width = weft_lesser(p->band, p->cols - first_col);
    number -= first_col * p->rows;
    cell.row = number / width;
    cell.col = first_col + number % width;
    return cell;
}

/* Each takes a partition with its tiles, iterations and the workers that it may use, and leaves in
 * it those that get work. */
WEFT_INTERNAL void weft_deal_tiles(weft_partition *p);
WEFT_INTERNAL void weft_deal_queue(weft_partition *p, int claim);
WEFT_INTERNAL void weft_deal_splitk(weft_partition *p, int splits);
/* A unit gets at least `least_share` iterations, or a whole tile. */
WEFT_INTERNAL void weft_deal_streamk(weft_partition *p, int least_share);

typedef struct weft_load {
    int64_t most_iterations; /* of one worker */
    int most_pieces;         /* of one tile */

} weft_load;

WEFT_INTERNAL weft_load weft_load_of(const weft_partition *p);

#endif
