/* The counts that say whether and how a pattern is to be partitioned. */
#include "sparse/partition/statistics.h"

#include "core/memory.h"
#include "sparse/csr/dense_blocks.h"

enum {
    FEW_DIAGONALS = 256, /* a 27-point stencil of 5 x 5 blocks has 243 */
    DIAGONAL_SLOTS = 1021
};

weft_status weft_count_sent(const weft_context *ctx, const int64_t *starts, weft_indices columns,
                            int64_t *sent) {
    int64_t *ghosts = NULL;
    weft_status status =
        weft_list_ghosts(columns, starts[ctx->rank], starts[ctx->rank + 1], &ghosts, sent);
    free(ghosts);
    WEFT_TRY(weft_agree(ctx, status));
    return weft_reduce(ctx, sent, 1, WEFT_SUM);
}

/* It stops once there are too many. The diagonals are numbered from 1, so 0 marks a free slot. */
static int64_t count_diagonals(const weft_row_pattern *p) {
    int64_t seen[DIAGONAL_SLOTS] = {0}, count = 0;
    for (int64_t row = 0; row < p->rows; row++) {
        for (int64_t at = p->row_start[row]; at < p->row_start[row + 1]; at++) {
            int64_t diagonal = p->total + weft_indices_at(p->columns, at) - (p->first + row);
            int64_t slot = diagonal % DIAGONAL_SLOTS;
            while (seen[slot] != 0 && seen[slot] != diagonal)
                slot = (slot + 1) % DIAGONAL_SLOTS;
            count += seen[slot] == 0;
            seen[slot] = diagonal;
            if (count > FEW_DIAGONALS)
                return count;
        }
    }
    return count;
}

weft_status weft_has_few_diagonals(const weft_context *ctx, const weft_row_pattern *pattern,
                                   bool *has_few) {
    int64_t most = count_diagonals(pattern);
    WEFT_TRY(weft_reduce(ctx, &most, 1, WEFT_MAX));
    *has_few = most <= FEW_DIAGONALS;
    return WEFT_OK;
}

weft_status weft_find_dense_blocks(const weft_context *ctx, const weft_row_pattern *pattern,
                                   int *block_size) {
    int64_t filled[WEFT_WIDEST_DENSE_BLOCK + 1] = {0};
    for (int64_t row = 0; row < pattern->rows; row++) {
        uint32_t near = 0;
        for (int64_t at = pattern->row_start[row]; at < pattern->row_start[row + 1]; at++)
            near |= weft_near_bit(weft_indices_at(pattern->columns, at) - (pattern->first + row));
        for (int size = 2; size <= WEFT_WIDEST_DENSE_BLOCK; size++)
            filled[size] +=
                __builtin_popcount(weft_bits_in_block(near, pattern->first + row, size));
    }
    WEFT_TRY(weft_reduce(ctx, filled, WEFT_WIDEST_DENSE_BLOCK + 1, WEFT_SUM));
    *block_size = weft_largest_dense_size(filled, WEFT_WIDEST_DENSE_BLOCK, pattern->total);
    return WEFT_OK;
}
