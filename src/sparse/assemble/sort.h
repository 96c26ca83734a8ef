/* Sorting a rank's entries into CSR rows and merging their duplicates, on the device. */
#ifndef WEFT_SPARSE_ASSEMBLE_SORT_H
#define WEFT_SPARSE_ASSEMBLE_SORT_H

#include "sparse/csr/rows.h"

/* Valid positions in any order, on the device. */
typedef struct weft_positions {
    int64_t count, rows, cols;
    const uint32_t *row_start; /* of CSR; or null, and then there are row indices */
    const void *row_indices, *columns;
    weft_type index_type;
    int base;
    int64_t first_row; /* which the row indices have, besides the base */
} weft_positions;

/* The arrays are a workspace's. The last two are as in weft_value_map. */
typedef struct weft_sorted_rows {
    weft_csr_rows rows;
    uint32_t *order, *merge_start;
} weft_sorted_rows;

/* Duplicates keep the order in which they were given. */
weft_status weft_sort_positions(weft_workspace *work, const weft_positions *given,
                                weft_sorted_rows *sorted);

#endif
