/* A square part of a CSR pattern in the device's memory, which the orderings read as a graph. */
#ifndef WEFT_ORDER_SQUARE_PATTERN_H
#define WEFT_ORDER_SQUARE_PATTERN_H

#include "core/anywhere.h"
#include "core/numbers.h"

/* Columns ascend in each row. Those outside the square are ignored. */
typedef struct weft_square_pattern {
    int64_t rows, entries;
    const uint32_t *row_start;
    const void *columns;
    weft_type index_type;
    int64_t first_column; /* the one that belongs to row 0 */
} weft_square_pattern;

/* The row that an entry points to, or -1 if it lies outside. */
WEFT_ANYWHERE int64_t weft_square_column(const weft_square_pattern *pattern, uint32_t at) {
    int64_t column =
        weft_index_at(pattern->columns, pattern->index_type, at) - pattern->first_column;
    return column >= 0 && column < pattern->rows ? column : -1;
}

/* Runs of `size` rows from row `first` on, such as the unknowns at a mesh's nodes. */
typedef struct weft_row_groups {
    uint32_t size, first;
} weft_row_groups;

/* On the device. Place i holds row rows[i], and row i is at places[i]. Null is the identity. */
typedef struct weft_permutation {
    uint32_t *rows, *places;
} weft_permutation;

#endif
