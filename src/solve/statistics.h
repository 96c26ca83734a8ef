/* Statistics of an operator's values, for the automatic choice and for the preconditioners. */
#ifndef WEFT_SOLVE_STATISTICS_H
#define WEFT_SOLVE_STATISTICS_H

#include "solve/linop.h"
#include "solve/row_statistics.h"

#define WEFT_NO_ROW INT64_MAX

/* The same on all ranks. Rows are counted as the caller does. */
typedef struct weft_value_statistics {
    int64_t zeros, negatives;                                  /* on the diagonal */
    int64_t zero_row, negative_row, not_finite_row, empty_row; /* the first of each */
    bool has_complex_diagonal, is_symmetric;
    double dominance; /* the largest sum of a row's other entries, over its diagonal */
    /* Of the rows that their diagonal does not dominate, those whose real parts add up to nearly 0.
     * It is 0 for an operator that is no matrix. */
    double balanced_share;
    int64_t zero_sums; /* the rows whose real parts add up to 0, but for rounding */
} weft_value_statistics;

/* Collective. `csr` is null unless the operator is a matrix, and only a matrix is tested for
 * symmetry. The arrays of `rows` are the workspace's. */
weft_status weft_gather_value_statistics(weft_workspace *work, const weft_linop *a,
                                         const weft_device_csr *csr, weft_value_statistics *values,
                                         weft_row_statistics *rows);
/* Collective. The largest size at which the blocks on the diagonal are nine tenths full, or 0. */
weft_status weft_find_block_size(const weft_linop *a, const weft_row_statistics *rows, int *found);

/* The first row that a reduction has noted by its negative, or WEFT_NO_ROW. */
static inline int64_t weft_first_noted(int64_t maximum) {
    return maximum == INT64_MIN ? WEFT_NO_ROW : -maximum;
}

#endif
