/* Reordering a square matrix inside each rank. From then on it is planned as P A P'. */
#ifndef WEFT_SPARSE_REORDER_REORDER_H
#define WEFT_SPARSE_REORDER_REORDER_H

#include "sparse/matrix.h"

/* Collective. Where that pays on some rank, it replaces the rows by permuted ones, whose columns
 * are the workspace's, and gives the matrix their order, row starts and value map. */
weft_status weft_matrix_reorder(weft_matrix *matrix, const int64_t *col_starts,
                                weft_workspace *work, weft_csr_rows *rows);

#endif
