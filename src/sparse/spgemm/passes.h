/* What the kernels of SpGEMM share. Each has a symbolic pass, which counts the columns of each row,
 * and a numeric pass, which adds up the values. */
#ifndef WEFT_SPARSE_SPGEMM_PASSES_H
#define WEFT_SPARSE_SPGEMM_PASSES_H

#include "sparse/csr/block_csr.h"
#include "sparse/spgemm/symbolic.h"

typedef struct weft_spgemm_job {
    weft_workspace *work, temporary;
    weft_block_csr a, b, c;
    weft_spgemm_symbolic *symbolic;
    /* Once it is counted, C has its entries, and its row starts hold the lengths. */
    bool is_counted;
    int64_t longest;
} weft_spgemm_job;

/* Of the product of a block of height x depth with one of depth x width. */
typedef struct weft_block_sides {
    int height, depth, width;
} weft_block_sides;

/* sum += left right. A sum that `is_new` is not read. */
WEFT_ANYWHERE void weft_add_block_product(weft_block_sides s, const double *__restrict left,
                                          const double *__restrict right, bool is_new,
                                          double *__restrict sum) {
    for (int r = 0; r < s.height; r++) {
        double row[WEFT_MAX_BLOCK_SIDE];
        for (int c = 0; c < s.width; c++)
            row[c] = is_new ? 0 : sum[r * s.width + c];
        for (int k = 0; k < s.depth; k++)
            for (int c = 0; c < s.width; c++)
                row[c] += left[r * s.depth + k] * right[k * s.width + c];
        for (int c = 0; c < s.width; c++)
            sum[r * s.width + c] = row[c];
    }
}

static inline bool weft_spgemm_has_blocks(const weft_spgemm_job *job) {
    return weft_block_area(&job->a) * job->b.width > 1;
}

/* lengths.c. The first makes C's row starts, and counts the job if its lengths are known. The
 * second comes between the passes, and turns them into starts. */
weft_status weft_spgemm_recall_lengths(weft_spgemm_job *job);
weft_status weft_spgemm_lay_out(weft_spgemm_job *job);

/* Both passes, on a GPU and on a CPU. */
weft_status weft_spgemm_hashed(weft_spgemm_job *job);
weft_status weft_spgemm_dense(weft_spgemm_job *job);

#endif
