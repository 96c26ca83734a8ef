/* The pattern of P A P' from that of A, and the route of the values into it. */
#ifndef WEFT_SPARSE_REORDER_PERMUTE_H
#define WEFT_SPARSE_REORDER_PERMUTE_H

#include "device/workspace.h"
#include "order/square_pattern.h"
#include "sparse/formats/values.h"

/* A rank's rows and the new numbers of their columns, on the device. All columns fit 31 bits. */
typedef struct weft_renumbered_rows {
    weft_square_pattern pattern;
    weft_permutation order;
    uint32_t first_row;
    /* The columns of other ranks, ascending and from 0, and the numbers that their owners gave. */
    const uint32_t *ghosts, *new_ghosts;
    uint32_t ghost_count;
} weft_renumbered_rows;

/* Columns ascend in each row, and count from 0 in the whole matrix. */
typedef struct weft_permuted_rows {
    uint32_t *row_start;
    int32_t *columns;
    uint32_t *sources; /* the number that each entry had before */
} weft_permuted_rows;

/* The arrays that these make are the workspace's. */
WEFT_INTERNAL weft_status weft_list_identity(weft_workspace *work, int64_t rows,
                                             weft_permutation *order);
WEFT_INTERNAL weft_status weft_permute_rows(weft_workspace *work, const weft_renumbered_rows *given,
                                            weft_permuted_rows *permuted);
/* Points the map at tables for the permuted entries, for which it may overwrite `sources`. */
WEFT_INTERNAL weft_status weft_permute_value_map(weft_workspace *work, uint32_t *sources,
                                                 int64_t entries, weft_value_map *map);

#endif
