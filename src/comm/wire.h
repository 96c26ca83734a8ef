/* What Weft needs of MPI, as a table: nothing else in the library sees an MPI type. */
#ifndef WEFT_COMM_WIRE_H
#define WEFT_COMM_WIRE_H

#include "core/error.h"

typedef struct weft_wire weft_wire;

/* Messages in flight together. */
typedef struct weft_batch weft_batch;

typedef enum weft_reduction {
    WEFT_SUM,
    WEFT_LEAST,
    WEFT_GREATEST
} weft_reduction;

typedef struct weft_wire_ops {
    void (*close)(weft_wire *wire);

    /* In place, over WEFT_I64 or WEFT_F64 values, on all ranks or on those of this host. */
    weft_status (*reduce)(weft_wire *wire, bool host_only, void *values, int count, weft_type type,
                          weft_reduction reduction);
    weft_status (*allgather)(weft_wire *wire, const void *mine, int bytes, void *all);
    weft_status (*broadcast)(weft_wire *wire, void *data, int bytes, int root);
    /* Collective. Tells each of `peers` a number, and lists who told this rank one, in any order.
     * The two lists that it fills have room for every rank. */
    weft_status (*notify)(weft_wire *wire, weft_batch *batch, int count, const int *peers,
                          const int64_t *numbers, int *heard, int *heard_from,
                          int64_t *heard_numbers);

    /* With room for `messages` that hold `bytes` together. */
    weft_status (*create_batch)(weft_wire *wire, int messages, int64_t bytes, weft_batch **batch);
    void (*destroy_batch)(weft_batch *batch);
    /* Null `data` tells the receiver that the `bytes` will not come. */
    weft_status (*send)(weft_batch *batch, int peer, const void *data, int64_t bytes);
    weft_status (*receive)(weft_batch *batch, int peer, void *data, int64_t bytes);
    /* Collective. `all` already holds this rank's own part. */
    weft_status (*gather_all)(weft_batch *batch, void *all, const int *counts, const int *starts,
                              size_t element_bytes);
    void (*progress)(weft_batch *batch);
    /* Ends and empties the batch. WEFT_ERR_PEER if a sender had no data. */
    weft_status (*wait)(weft_batch *batch);
} weft_wire_ops;

struct weft_wire {
    const weft_wire_ops *ops;
    int rank, ranks;
    int host_rank, host_ranks;
    int64_t piece_bytes; /* longer messages go in pieces, since MPI counts are int */
    const char *gpu_support;
    char library[128];
};

#endif
