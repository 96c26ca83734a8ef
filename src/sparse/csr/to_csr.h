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

#endif
