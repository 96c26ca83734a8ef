/* The steps of multigrid's set-up, in the order in which a level takes them. All are collective,
 * and fail as collective.h describes. Matrices between two levels have global columns. */
#ifndef WEFT_SOLVE_AMG_STEPS_H
#define WEFT_SOLVE_AMG_STEPS_H

#include "solve/amg/level.h"
#include "sparse/csr/to_csr.h"

/* finest.c. Replaces WEFT_AUTO with the size of the dense blocks that most rows consist of, or 1.
 * A named size becomes 1 if its blocks hold one unknown at several points. */
weft_status weft_amg_detect_unknowns(weft_amg_setup *s, const weft_device_csr *csr, int64_t total,
                                     int *unknowns);
/* Makes the finest level's matrix. It may borrow the arrays of `csr`. */
weft_status weft_amg_take_matrix(weft_amg_setup *s, const weft_device_csr *csr, weft_amg_matrix *m);

/* measure.c. Row sums that are within `rounding` of the diagonal become 0. */
weft_status weft_amg_measure(weft_amg_setup *s, const weft_amg_level *level, double rounding,
                             weft_amg_matrix *m);

/* scaling.c. Smooths a guess at the near-null vector of a measured scalar level. If that is much
 * better than the constant, or `is_wanted`, it becomes the level's scaling. */
weft_status weft_amg_find_scaling(weft_amg_setup *s, weft_amg_level *level,
                                  const weft_amg_matrix *m, bool is_wanted);
/* A = V A V, in an array of its own. */
weft_status weft_amg_apply_scaling(weft_amg_setup *s, const weft_amg_level *level,
                                   weft_amg_matrix *m);

/* store_operator.c and smoother.c */
weft_status weft_amg_store_operator(weft_amg_setup *s, weft_amg_level *level,
                                    const weft_amg_matrix *m);
weft_status weft_amg_choose_smoother(weft_amg_setup *s, weft_amg_level *level,
                                     const weft_amg_matrix *m);
/* coarsest.c. The level lies on one rank. */
weft_status weft_amg_invert_coarsest(weft_amg_setup *s, weft_amg_level *level,
                                     const weft_amg_matrix *m);

/* aggregate.c */
#define WEFT_AMG_NO_AGGREGATE UINT32_MAX

typedef struct weft_amg_aggregates {
    uint32_t *of_node; /* global numbers, with margins */
    float *thresholds; /* from which a node's links are strong, times the hierarchy's scale */
} weft_amg_aggregates;

/* `starts` gets each rank's first aggregate, and is the caller's to free. */
weft_status weft_amg_aggregate(weft_amg_setup *s, weft_workspace *work, const weft_amg_level *level,
                               const weft_amg_matrix *m, weft_amg_aggregates *aggregates,
                               int64_t **starts);

/* prolongator.c and block_prolongator.c. The second also makes the coarse near-null vectors. */
weft_status weft_amg_smooth_weights(weft_amg_setup *s, weft_workspace *work,
                                    const weft_amg_level *level, const weft_amg_matrix *m,
                                    weft_amg_aggregates aggregates, weft_block_csr *p);
weft_status weft_amg_smooth_blocks(weft_amg_setup *s, weft_workspace *work,
                                   const weft_amg_level *level, const weft_amg_matrix *m,
                                   weft_amg_aggregates aggregates, weft_amg_matrix *coarse,
                                   weft_block_csr *p);

/* galerkin.c. R = P', whose local columns lie in `halo`, which it plans. The next level follows
 * `level` in the hierarchy. */
weft_status weft_amg_transpose(weft_amg_setup *s, weft_workspace *work, const weft_amg_level *level,
                               const weft_block_csr *p, weft_amg_halo *halo, weft_block_csr *r);
/* C = A B, where A's columns are local and B's rows are spread as the nodes of `halo`. */
weft_status weft_amg_multiply(weft_amg_setup *s, weft_workspace *work, const weft_block_csr *a,
                              const weft_amg_halo *halo, const weft_block_csr *b,
                              weft_spgemm_symbolic *symbolic, weft_block_csr *c);
/* The next level's matrix, R A P, and its noise scales. */
weft_status weft_amg_galerkin(weft_amg_setup *s, weft_amg_level *level, const weft_amg_matrix *m,
                              const weft_block_csr *p, const weft_block_csr *r,
                              weft_amg_matrix *coarse);

/* store_transfers.c. Storing P overwrites its columns. Loading gives both back exactly. */
weft_status weft_amg_store_transfers(weft_amg_setup *s, weft_amg_level *level, weft_block_csr *p,
                                     const weft_block_csr *r);
weft_status weft_amg_load_transfers(weft_workspace *work, const weft_amg_hierarchy *h,
                                    const weft_amg_level *level, weft_block_csr *p,
                                    weft_block_csr *r);
/* Makes the row starts of `m` in quads, and room for those. */
weft_status weft_amg_reserve_quads(weft_workspace *held, const weft_block_csr *m,
                                   bool omits_diagonal, bool is_wide, weft_amg_rows *rows);
/* Stores a matrix of blocks in the cycle's type, times `factor`. */
weft_status weft_amg_store_blocks(weft_workspace *held, weft_type type, const weft_block_csr *m,
                                  double factor, weft_amg_rows *rows);

#endif
