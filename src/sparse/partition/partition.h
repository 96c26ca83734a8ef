/* A partition of a matrix's rows: what its files share. */
#ifndef WEFT_SPARSE_PARTITION_PARTITION_H
#define WEFT_SPARSE_PARTITION_PARTITION_H

#include "sparse/assemble/input.h"
#include "sparse/partition/renumbering.h"
#include "weft/partition.h"

/* The plans run between arrays of their own on the device, so the caller's may be anywhere. */
typedef struct weft_vector_moves {
    void *given, *packed, *moved;
    weft_exchange *forward, *backward, *unpack;
} weft_vector_moves;

struct weft_row_partition {
    weft_context *ctx;
    int64_t id; /* the same on all ranks */
    int base;
    weft_row_partition_info info;
    char why[256];
    int64_t *given_starts;
    weft_renumbering renumbering; /* these two are empty where the given order is kept */
    weft_vector_moves moves;
};

static inline weft_row_pattern weft_row_partition_pattern(const weft_row_partition *p,
                                                          const weft_input *input) {
    return (weft_row_pattern){p->given_starts,
                              p->given_starts[p->ctx->ranks],
                              p->given_starts[p->ctx->rank],
                              input->rows,
                              input->row_start,
                              {input->columns, input->count, input->index_type, input->base}};
}

/* Under 4096 elements cost little more than the latency of their messages, and an order that sends
 * under a quarter of x is good enough. */
static inline bool weft_sends_little(int64_t sent, int64_t rows) {
    return sent < 4096 || 4 * sent < rows;
}

/* Collective. Renumbers the rows or leaves them, and says why. */
weft_status weft_row_partition_choose(weft_row_partition *partition, const weft_input *input,
                                      weft_row_partition_options options);

/* Collective. Free the moves on failure too. */
weft_status weft_row_partition_plan_moves(weft_row_partition *partition);
void weft_row_partition_free_moves(weft_row_partition *partition);

#endif
