/* What can be said of a whole matrix from its CSR, with sorted columns. Nothing is collective. */
#ifndef WEFT_CLI_INSPECT_STRUCTURE_H
#define WEFT_CLI_INSPECT_STRUCTURE_H

#include "cases/product.h"

typedef struct structure {
    int64_t entries, stored_zeros, not_finite;
    int64_t shortest_row, median_row, longest_row, empty_rows;
    double least_scale, most_scale; /* of the largest magnitude in each row that is not all zero */
    /* The rest is for a square matrix. */
    double
        pattern_symmetry;   /* the share of the entries off the diagonal that have a mirror image */
    double asymmetry;       /* |A - A'| / |A|, in the Frobenius norm; A' is conjugated */
    double plain_asymmetry; /* likewise, without conjugating */
    int64_t positive, negative,
        zero;              /* on the diagonal, by the real part; the last is absent too */
    int64_t dominant_rows; /* whose diagonal is at least the sum of the rest */
    int block_size;        /* the largest, up to 8, whose blocks are all dense */
    int64_t components, largest_component;
} structure;

/* False if the memory does not suffice. */
bool structure_measure(const product *whole, structure *s);

static inline int64_t row_start(const product *p, int64_t row) {
    return index_at(p->csr.row_start, p->csr.start_type, row);
}

static inline int64_t column_at(const product *p, int64_t at) {
    return index_at(p->csr.columns, p->csr.index_type, at);
}

#endif
