/* A walk over the blocks of one block row of a CSR pattern, whose columns ascend. */
#ifndef WEFT_SPARSE_FORMATS_BSR_WALK_H
#define WEFT_SPARSE_FORMATS_BSR_WALK_H

#include "sparse/formats/bsr/bsr.h"

/* Loops over its rows also have a constant bound, so that a GPU unrolls them and keeps the walk in
 * registers. */
typedef struct weft_bsr_walk {
    const weft_pattern *pattern;
    weft_bsr_shape shape;
    int64_t first_row; /* it may lie above the matrix */
    int32_t column;    /* the first of the current block */
    /* Each row's entries in the current block are those from `first` up to `next`. */
    uint32_t first[WEFT_BSR_LARGEST], next[WEFT_BSR_LARGEST], end[WEFT_BSR_LARGEST];
} weft_bsr_walk;

WEFT_ANYWHERE int64_t weft_bsr_block_rows(const weft_pattern *pattern, weft_bsr_shape shape) {
    return weft_ceil_div(pattern->rows + shape.phase, shape.size);
}

/* It stands before the first block. */
WEFT_ANYWHERE weft_bsr_walk weft_bsr_start_walk(const weft_pattern *pattern, weft_bsr_shape shape,
                                                int64_t block_row) {
    weft_bsr_walk w = {pattern, shape, block_row * shape.size - shape.phase, 0, {0}, {0}, {0}};
    for (int i = 0; i < WEFT_BSR_LARGEST && i < shape.size; i++) {
        int64_t row = w.first_row + i;
        if (row >= 0 && row < pattern->rows) {
            w.next[i] = pattern->row_start[row];
            w.end[i] = pattern->row_start[row + 1];
        }
    }
    return w;
}

/* Returns false after the last block. */
WEFT_ANYWHERE bool weft_bsr_next_block(weft_bsr_walk *w) {
    const int32_t *columns = w->pattern->columns;
    int size = w->shape.size;
    int32_t least = INT32_MAX;
    for (int i = 0; i < WEFT_BSR_LARGEST && i < size; i++)
        if (w->next[i] < w->end[i] && columns[w->next[i]] < least)
            least = columns[w->next[i]];
    if (least == INT32_MAX)
        return false;
    w->column = least - (least + w->shape.phase) % size;
    for (int i = 0; i < WEFT_BSR_LARGEST && i < size; i++) {
        uint32_t at = w->first[i] = w->next[i];
        while (at < w->end[i] && columns[at] < w->column + size)
            at++;
        w->next[i] = at;
    }
    return true;
}

#endif
