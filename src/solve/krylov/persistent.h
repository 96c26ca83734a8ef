/* A small matrix laid out for a persistent kernel, which runs many iterations in one launch on one
 * GPU. Each block keeps a range of the rows in shared memory, and a team of lanes has each row. */
#ifndef WEFT_SOLVE_KRYLOV_PERSISTENT_H
#define WEFT_SOLVE_KRYLOV_PERSISTENT_H

#include "solve/arena.h"
#include "solve/state.h"
#include "sparse/csr/to_csr.h"

enum {
    WEFT_PERSISTENT_THREADS = 1024,
    WEFT_PERSISTENT_BLOCKS = 160,
    WEFT_PERSISTENT_STATIC_BYTES = 4096, /* of shared memory, beside the rows */
    /* Two reductions alternate. Each has two sums of two words for each block. */
    WEFT_MAILBOX_WORDS = 2 * 2 * 2 * WEFT_PERSISTENT_BLOCKS
};

/* Zeroed, it has no blocks, and the solver replays its graphs. The arrays are on the device. */
typedef struct weft_persistent {
    int blocks, block_rows, lanes;
    int block_entries; /* the most that one has */
    int rows;
    uint32_t *row_start;
    int32_t *columns;
    void *values;
    uint64_t *mailbox; /* its words, and then the number of the last reduction */
} weft_persistent;

/* Leaves it without blocks unless the matrix fits. New values keep the arrays. */
WEFT_INTERNAL weft_status weft_persistent_plan(const weft_device_csr *csr, weft_arena *arena,
                                               weft_persistent *p);

/* CG with the inverse of a diagonal as its preconditioner, or with none if that is null. */
typedef struct weft_persistent_cg {
    weft_persistent a;
    void *z, *p;
    const void *inverse;
    weft_krylov_state *state;
    int iterations;
} weft_persistent_cg;

/* They fail if the GPU cannot run all the blocks at once, as when it is shared under MPS. */
WEFT_INTERNAL weft_status weft_persistent_cg_f32_cuda(const weft_stream *stream,
                                                      const weft_persistent_cg *cg);
WEFT_INTERNAL weft_status weft_persistent_cg_f64_cuda(const weft_stream *stream,
                                                      const weft_persistent_cg *cg);

#endif
