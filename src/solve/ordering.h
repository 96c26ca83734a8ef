/* The order in which a solver works, and the moves of vectors between it and the caller's.
 *
 * Up to three steps lead there: the order of the caller's matrix inside each rank, a partition
 * between the ranks, and the order of the partitioned matrix inside each rank. */
#ifndef WEFT_SOLVE_ORDERING_H
#define WEFT_SOLVE_ORDERING_H

#include "sparse/matrix.h"
#include "weft/partition.h"

/* Zeroed, it stands for the order of an operator that is no matrix. */
typedef struct weft_ordering {
    weft_matrix *given;
    weft_matrix *used; /* the same, or the partitioned one */
    weft_row_partition *partition;
    int64_t updates;           /* of the given matrix, when the other last got its values */
    bool starts_in_plan_order; /* for weft_ordering_bring: the first step has been taken */
    char outcome[320];         /* of a partition, if one was considered */
} weft_ordering;

/* The same on all ranks. */
static inline bool weft_ordering_is_given(const weft_ordering *o) {
    return !o->given || (!o->partition && !o->given->order);
}

/* Retains the matrix, and uses it as it is. */
weft_ordering weft_ordering_of(weft_matrix *matrix);
void weft_ordering_free(weft_ordering *o);

/* Collective. Partitions the matrix if that pays, and PT-Scotch and the memory allow it. Nodes of
 * `block_size` rows stay whole; 0 leaves that to the matrix. */
weft_status weft_ordering_redistribute(weft_ordering *o, int block_size);
/* Collective. Passes on new values of the given matrix. */
weft_status weft_ordering_follow_values(weft_ordering *o);

/* Collective, with a status that the ranks agree on. Both vectors are in the device's memory and
 * have the matrix's type: `given` has the caller's rows, and `used` the solver's. The work is left
 * on the context's stream. */
weft_status weft_ordering_bring(const weft_ordering *o, const void *given, void *used);
weft_status weft_ordering_take_back(const weft_ordering *o, const void *used, void *given);

/* Collective. Turns a row of the whole matrix in the solver's order into the caller's. */
weft_status weft_ordering_find_given_row(const weft_ordering *o, int64_t *row);

#endif
