/* The halo of a level: the nodes of other ranks that this one reads.
 *
 * A rank numbers its own nodes from 0. Ghosts that come before them in the whole level get negative
 * numbers, and the others follow them. So local numbers ascend as the global ones do, and an array
 * holds its ghosts in a margin at each end. */
#ifndef WEFT_SOLVE_AMG_HALO_H
#define WEFT_SOLVE_AMG_HALO_H

#include "comm/setup/route.h"
#include "solve/amg/collective.h"
#include "solve/recorder.h"
#include "sparse/csr/block_csr.h"

/* It starts zeroed. */
typedef struct weft_amg_halo {
    bool is_planned;
    bool has_ghosts; /* on any rank */
    int64_t first, own, lower, upper;
    weft_workspace held;
    int64_t *ghosts;  /* their global numbers, ascending, on the device */
    weft_route route; /* from the owners to the readers */
    uint32_t *picks, *device_picks;

    /* For the cycle. */
    weft_exchange *exchange;
    weft_vec received;
    int size; /* the elements of a node */
} weft_amg_halo;

/* Global numbers of nodes on the device: WEFT_I64, or WEFT_I32 that are read as unsigned. */
typedef struct weft_amg_numbers {
    const void *global;
    weft_type type;
    int64_t count;
} weft_amg_numbers;

/* Collective. Turns global numbers into local ones, which may take their place. Rank r owns the
 * nodes from starts[r] on. Unless the halo is planned, these numbers define it. */
weft_status weft_amg_localize(weft_amg_ranks *ranks, weft_amg_halo *halo, const int64_t *starts,
                              weft_amg_numbers numbers, int32_t *local);
/* Turns local numbers back, in place. */
weft_status weft_amg_globalize(const weft_stream *stream, const weft_amg_halo *halo,
                               int32_t *numbers, int64_t count);

/* Collective. Plans the halo of the transpose of `m`: the rows of other ranks that have an entry in
 * this rank's columns. Those are global. */
weft_status weft_amg_plan_transposed(weft_amg_ranks *ranks, weft_amg_halo *halo,
                                     const int64_t *row_starts, const int64_t *column_starts,
                                     const weft_block_csr *m);

/* An array with margins. `array` points to a pointer, which is set to the first own node. */
weft_status weft_amg_take(weft_workspace *work, const weft_amg_halo *halo, void *array,
                          size_t node_bytes);
#define WEFT_AMG_TAKE(work, halo, pointer) weft_amg_take(work, halo, &(pointer), sizeof *(pointer))

/* Collective. Fills the margins through the host, as the set-up does. A node has whole words. */
weft_status weft_amg_fill(weft_amg_ranks *ranks, const weft_amg_halo *halo, void *array,
                          size_t node_bytes);
#define WEFT_AMG_FILL(ranks, halo, pointer) weft_amg_fill(ranks, halo, pointer, sizeof *(pointer))

/* Collective. The rows of `m` between those of its ghosts. Without ghosts it is `m` itself. */
weft_status weft_amg_extend(weft_amg_ranks *ranks, weft_workspace *work, const weft_amg_halo *halo,
                            const weft_block_csr *m, weft_block_csr *extended);

/* Collective. Plans the exchange that the cycle records, of `size` elements a node. */
weft_status weft_amg_plan_exchange(weft_amg_ranks *ranks, weft_amg_halo *halo, int size,
                                   weft_type type, weft_transport transport);
void weft_amg_record_exchange(const weft_recorder *r, const weft_amg_halo *halo, void *vector);

void weft_amg_halo_free(const weft_context *ctx, weft_amg_halo *halo);

#endif
