/* The plan of a distributed SpMM. It shares the matrix's blocks, and has its own halo exchange, in
 * which the vectors travel interleaved. */
#ifndef WEFT_SPARSE_SPMM_PLAN_H
#define WEFT_SPARSE_SPMM_PLAN_H

#include "sparse/matrix.h"
#include "weft/spmm.h"

/* The copies that X or Y may go through. */
typedef struct weft_spmm_copies {
    void *for_kernels;     /* where the plan transposes or reorders */
    void *staged, *packed; /* on the GPU and the host; made when a GPU first gets a host array */
} weft_spmm_copies;

struct weft_spmm {
    weft_matrix *matrix;
    weft_spmm_info info;
    char description[160];

    bool transposes; /* the kernels cannot take the caller's row-major arrays */
    weft_spmm_copies x, y;

    weft_exchange *exchange;
    int64_t sent_rows;
    uint32_t *picks; /* the rows of X that are sent, or null for all of them */
    void *sent, *ghosts;
    void *ghosts_by_vector; /* where the off-diagonal block does not take them interleaved */

    weft_graph *graph;
    weft_spmm_pass running; /* with all of the vectors */
};

static inline bool weft_spmm_copies_operands(const weft_spmm *plan) {
    return plan->transposes || plan->matrix->order;
}

/* The other blocks need each vector without gaps. */
static inline bool weft_takes_interleaved(const weft_block *block) {
    return weft_multiplies_several(block) && !weft_is_complex(block->vector_type);
}

static inline size_t weft_spmm_bytes(const weft_spmm *plan, int64_t rows) {
    return (size_t)rows * (size_t)plan->info.vectors * weft_type_bytes(plan->info.value_type);
}

static inline weft_status weft_spmm_allocate(weft_spmm *plan, int64_t rows, void **memory) {
    size_t bytes = weft_spmm_bytes(plan, rows);
    plan->info.held_bytes += (int64_t)bytes;
    return plan->matrix->ctx->device.ops->allocate(bytes, memory);
}

/* Collective. Plans the exchange, and allocates what it sends and receives. */
weft_status weft_spmm_plan_halo(weft_spmm *plan);

/* Collective. Builds the graph, once the exchange exists. */
weft_status weft_spmm_record(weft_spmm *plan);

/* Collective. The product of plan->running, which is in the device's memory. After a failed
 * `status` it only takes part in the exchange. */
weft_status weft_spmm_replay(weft_spmm *plan, weft_status status);

/* Collective. Y = A X for interleaved arrays on the device, without gaps and in the matrix's own
 * order. The plan must not transpose. `status` is as above. */
weft_status weft_spmm_run_ordered(weft_spmm *plan, const void *x, void *y, weft_status status);

#endif
