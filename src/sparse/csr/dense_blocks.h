/* Finding the size of the dense blocks on a matrix's diagonal, from a word for each row. */
#ifndef WEFT_SPARSE_CSR_DENSE_BLOCKS_H
#define WEFT_SPARSE_CSR_DENSE_BLOCKS_H

#include "core/anywhere.h"

#include <stdint.h>

enum {
    WEFT_WIDEST_DENSE_BLOCK = 8
};

/* A row's word has this bit for each entry, by its column minus its row. It fits in 16 bits. */
WEFT_ANYWHERE uint32_t weft_near_bit(int64_t distance) {
    return distance > -WEFT_WIDEST_DENSE_BLOCK && distance < WEFT_WIDEST_DENSE_BLOCK
               ? 1U << (WEFT_WIDEST_DENSE_BLOCK + distance)
               : 0;
}

/* The bits of a row's word that lie in its block. */
WEFT_ANYWHERE uint32_t weft_bits_in_block(uint32_t near, int64_t row, int size) {
    return near >> (WEFT_WIDEST_DENSE_BLOCK - row % size) & ((1U << size) - 1);
}

/* The largest size whose blocks are nine tenths full, or 1. They hold filled[size] entries. */
static inline int weft_largest_dense_size(const int64_t *filled, int widest, int64_t rows) {
    int size = widest;
    while (size > 1 && (double)filled[size] < 0.9 * size * (double)rows)
        size--;
    return size;
}

#endif
