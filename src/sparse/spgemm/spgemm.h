/* The product of two sparse matrices on the device (SpGEMM). */
#ifndef WEFT_SPARSE_SPGEMM_H
#define WEFT_SPARSE_SPGEMM_H

#include "sparse/csr/block_csr.h"
#include "sparse/spgemm/symbolic.h"

/* C = A B, in arrays of the workspace. Column j of A names row `first` + j of B. B's columns are
 * any 32 bits but all ones, and its arrays end in slack, as a workspace's do. `symbolic` may be
 * null.
 *
 * A row of C lists its columns as they first occur, and adds its terms in the order of A's row, so
 * its bits depend on no other row. */
WEFT_INTERNAL weft_status weft_spgemm(weft_workspace *work, const weft_block_csr *a,
                                      const weft_block_csr *b, int64_t first,
                                      weft_spgemm_symbolic *symbolic, weft_block_csr *c);

#endif
