/* A rank's CSR rows with global, ascending, distinct columns, and the extraction of the diagonal
 * and off-diagonal block from them. All arrays are in the device's memory. */
#ifndef WEFT_SPARSE_CSR_ROWS_H
#define WEFT_SPARSE_CSR_ROWS_H

#include "sparse/assemble/column_set.h"
#include "sparse/csr/pattern.h"

typedef struct weft_csr_rows {
    int64_t count;
    const uint32_t *row_start;
    const void *columns;
    weft_type index_type;
    int base;
    int64_t entries, cols;
} weft_csr_rows;

typedef struct weft_column_range {
    int64_t first, end;
} weft_column_range;

/* A pattern whose arrays are the rows' own or a workspace's. */
typedef struct weft_subpattern {
    weft_pattern pattern;
    int64_t entries;
    uint32_t *row_map; /* only where rows without entries were left out */
} weft_subpattern;

/* The entries outside a range of columns, and the rows that have any. */
typedef struct weft_outside {
    weft_column_range range;
    int64_t entries, rows;
} weft_outside;

weft_status weft_count_outside(const weft_stream *stream, const weft_csr_rows *rows,
                               weft_column_range range, weft_outside *outside);

/* The entries within the range, with columns counted from its start. */
weft_status weft_extract_inside(weft_workspace *work, const weft_csr_rows *rows,
                                const weft_outside *outside, weft_subpattern *sub);

/* The other entries, without the rows that have none; or all rows whole, if `outside` is null.
 * It finds the set and numbers the columns by it, or leaves them as they are if that is null. */
weft_status weft_extract_outside(weft_workspace *work, const weft_csr_rows *rows,
                                 const weft_outside *outside, weft_column_set *set,
                                 weft_subpattern *sub);

#endif
