/* A k-d tree over the spans of accesses, which finds those that may meet a new one.
 *
 * All pieces are known beforehand, so its shape is fixed. They enter and leave it, and each branch
 * keeps the bounding box of those that are in. */
#ifndef WEFT_GRAPH_RECORD_PIECE_TREE_H
#define WEFT_GRAPH_RECORD_PIECE_TREE_H

#include "core/sort.h"

/* Addresses, and the columns that those bytes have if memory is cut into rows. Both are half-open.
 */
typedef struct weft_bounds {
    int64_t low, high;
    int32_t left, right;
} weft_bounds;

#define WEFT_NO_BOUNDS ((weft_bounds){INT64_MAX, INT64_MIN, INT32_MAX, INT32_MIN})

weft_bounds weft_bounds_around(weft_bounds a, weft_bounds b);

typedef struct weft_piece_tree {
    int count, leaves;
    int *pieces, *positions; /* in the tree's order, and the inverse of that */
    weft_bounds *present;    /* by position; WEFT_NO_BOUNDS while a piece is out */
    weft_bounds *branches;   /* the root is 1, and the children of i are 2 i and 2 i + 1 */
} weft_piece_tree;

/* No piece is in it yet. Free it on failure too. */
weft_status weft_piece_tree_make(const weft_bounds *pieces, int count, weft_piece_tree *tree);
void weft_piece_tree_free(weft_piece_tree *tree);

static inline weft_bounds weft_piece_bounds(const weft_piece_tree *tree, int piece) {
    return tree->present[tree->positions[piece]];
}

void weft_piece_tree_set(weft_piece_tree *tree, int piece, weft_bounds bounds);
/* Lists the pieces that meet these bounds as the values of `found`, and returns how many. */
int weft_piece_tree_find(const weft_piece_tree *tree, weft_bounds bounds, weft_pair *found);

#endif
