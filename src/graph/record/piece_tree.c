/* Building, updating and searching the k-d tree of pieces. */
#include "graph/record/piece_tree.h"

#include "core/memory.h"
#include "core/numbers.h"

enum {
    LEAF_PIECES = 8
};

weft_bounds weft_bounds_around(weft_bounds a, weft_bounds b) {
    return (weft_bounds){weft_min(a.low, b.low), weft_max(a.high, b.high),
                         (int32_t)weft_min(a.left, b.left), (int32_t)weft_max(a.right, b.right)};
}

static bool meet(weft_bounds a, weft_bounds b) {
    return a.low < b.high && b.low < a.high && a.left < b.right && b.left < a.right;
}

/* The better axis is that along which the pieces cover each other less. */
static bool splits_by_column(const weft_bounds *all, const int *pieces, int count) {
    weft_bounds whole = WEFT_NO_BOUNDS;
    double lengths = 0, widths = 0;
    for (const int *piece = pieces; piece < pieces + count; piece++) {
        whole = weft_bounds_around(whole, all[*piece]);
        lengths += (double)(all[*piece].high - all[*piece].low);
        widths += all[*piece].right - all[*piece].left;
    }
    return widths / (whole.right - whole.left) < lengths / (double)(whole.high - whole.low);
}

/* A branch with room for `room` pieces gives the first half of that room to its first child. */
static void split(const weft_bounds *all, int *pieces, int count, int room, weft_pair *scratch) {
    if (count <= LEAF_PIECES)
        return;
    bool by_column = splits_by_column(all, pieces, count);
    for (int i = 0; i < count; i++) {
        const weft_bounds *b = &all[pieces[i]];
        scratch[i] =
            (weft_pair){by_column ? (uint64_t)b->left : (uint64_t)b->low ^ UINT64_C(1) << 63,
                        (uint64_t)pieces[i]};
    }
    weft_sort_pairs(scratch, scratch + count, count);
    for (int i = 0; i < count; i++)
        pieces[i] = (int)scratch[i].value;
    int first = (int)weft_min(count, room / 2);
    split(all, pieces, first, room / 2, scratch);
    split(all, pieces + first, count - first, room / 2, scratch);
}

weft_status weft_piece_tree_make(const weft_bounds *pieces, int count, weft_piece_tree *tree) {
    weft_pair *scratch;
    *tree = (weft_piece_tree){count, .leaves = 1};
    while (tree->leaves * LEAF_PIECES < count)
        tree->leaves *= 2;
    WEFT_TRY(WEFT_NEW(tree->pieces, count));
    WEFT_TRY(WEFT_NEW(tree->positions, count));
    WEFT_TRY(WEFT_NEW(tree->present, count));
    WEFT_TRY(WEFT_NEW(tree->branches, 2 * (int64_t)tree->leaves));
    WEFT_TRY(WEFT_NEW(scratch, 2 * (int64_t)count));
    for (int piece = 0; piece < count; piece++)
        tree->pieces[piece] = piece;
    split(pieces, tree->pieces, count, tree->leaves * LEAF_PIECES, scratch);
    free(scratch);
    for (int position = 0; position < count; position++) {
        tree->positions[tree->pieces[position]] = position;
        tree->present[position] = WEFT_NO_BOUNDS;
    }
    for (int branch = 0; branch < 2 * tree->leaves; branch++)
        tree->branches[branch] = WEFT_NO_BOUNDS;
    return WEFT_OK;
}

void weft_piece_tree_free(weft_piece_tree *tree) {
    free(tree->pieces);
    free(tree->positions);
    free(tree->present);
    free(tree->branches);
}

static int end_of_leaf(const weft_piece_tree *tree, int leaf) {
    return (int)weft_min(tree->count, (int64_t)(leaf + 1) * LEAF_PIECES);
}

void weft_piece_tree_set(weft_piece_tree *tree, int piece, weft_bounds bounds) {
    int leaf = tree->positions[piece] / LEAF_PIECES;
    weft_bounds around = WEFT_NO_BOUNDS;
    tree->present[tree->positions[piece]] = bounds;
    for (int position = leaf * LEAF_PIECES; position < end_of_leaf(tree, leaf); position++)
        around = weft_bounds_around(around, tree->present[position]);
    for (int branch = tree->leaves + leaf; branch > 0; branch /= 2) {
        tree->branches[branch] = around;
        around = weft_bounds_around(around, tree->branches[branch ^ 1]);
    }
}

static int search(const weft_piece_tree *tree, int branch, weft_bounds bounds, weft_pair *found) {
    int count = 0, leaf = branch - tree->leaves;
    if (!meet(tree->branches[branch], bounds))
        return 0;
    if (leaf < 0) {
        count = search(tree, 2 * branch, bounds, found);
        return count + search(tree, 2 * branch + 1, bounds, found + count);
    }
    for (int position = leaf * LEAF_PIECES; position < end_of_leaf(tree, leaf); position++)
        if (meet(tree->present[position], bounds))
            found[count++].value = (uint64_t)tree->pieces[position];
    return count;
}

int weft_piece_tree_find(const weft_piece_tree *tree, weft_bounds bounds, weft_pair *found) {
    return search(tree, 1, bounds, found);
}
