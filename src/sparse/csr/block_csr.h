/* A CSR matrix of small dense blocks in the device's memory, as the set-up of multigrid uses it. A
 * scalar matrix has blocks of 1 x 1. */
#ifndef WEFT_SPARSE_CSR_BLOCK_CSR_H
#define WEFT_SPARSE_CSR_BLOCK_CSR_H

#include "core/anywhere.h"
#include "device/workspace.h"

enum {
    WEFT_MAX_BLOCK_SIDE = 6
};

/* Rows, columns and entries count blocks. The entries of a row are distinct, in any order. */
typedef struct weft_block_csr {
    int64_t rows, entries;
    int height, width; /* of a block, whose values lie row by row */
    uint32_t *row_start;
    int32_t *columns;
    double *values;
} weft_block_csr;

WEFT_ANYWHERE int weft_block_area(const weft_block_csr *m) {
    return m->height * m->width;
}

#ifndef __CUDACC__

/* Allocates the columns and the values. */
static inline weft_status weft_block_csr_reserve(weft_workspace *work, weft_block_csr *m) {
    WEFT_TRY(WEFT_TAKE(work, m->columns, m->entries));
    return WEFT_TAKE(work, m->values, m->entries * weft_block_area(m));
}

static inline void weft_block_csr_give_back(weft_workspace *work, const weft_block_csr *m) {
    weft_give_back(work, m->row_start);
    weft_give_back(work, m->columns);
    weft_give_back(work, m->values);
}

#endif
#endif
