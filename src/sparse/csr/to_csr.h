/* Conversion of a planned matrix back to CSR, since it keeps no copy of its input. */
#ifndef WEFT_SPARSE_CSR_TO_CSR_H
#define WEFT_SPARSE_CSR_TO_CSR_H

#include "device/workspace.h"
#include "weft/matrix.h"

/* A rank's rows in the device's memory. Columns are those of the whole matrix, from 0. */
typedef struct weft_device_csr {
    int64_t rows, entries;
    int64_t first_row;
    const uint32_t *row_start;
    void *columns, *values;
    weft_type index_type, type;
} weft_device_csr;

/* Not collective. The columns and values are the workspace's, and the row starts the matrix's. */
WEFT_INTERNAL weft_status weft_matrix_to_csr(const weft_matrix *matrix, weft_workspace *work,
                                             weft_device_csr *csr);

/* A complex entry a + bi is handed over as four of these: the block [a -b; b a] of a real matrix
 * with twice the rows and columns. */
typedef struct weft_stored_entry {
    int64_t row;    /* on this rank */
    int64_t column; /* in the whole matrix */
    double value;
} weft_stored_entry;

/* Called on several threads, but for one row never on two at once. */
typedef void weft_entry_fn(void *argument, weft_stored_entry entry);

/* Not collective. For work on the host: it downloads the rank's rows, and hands over each entry. */
WEFT_INTERNAL weft_status weft_matrix_for_each_entry(const weft_matrix *matrix,
                                                     weft_entry_fn *receive, void *argument);

#endif
