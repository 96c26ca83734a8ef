/* A kernel for every device, and for the host as its own reference: each point of a part gets a
 * hash of the points within reach in its inputs. So one stale ghost changes the result. */
#ifndef WEFT_TESTS_SWEEPS_H
#define WEFT_TESTS_SWEEPS_H

#include "core/numbers.h"
#include "weft/weft.h"

enum {
    SWEEP_INPUTS = 2
};

/* Arrays of three dimensions, at their first owned point. */
typedef struct sweep {
    const int64_t *inputs[SWEEP_INPUTS]; /* or null */
    int64_t *output;
    int reach[SWEEP_INPUTS][3];
    bool is_star;
    int64_t stride[3], offset[3], extent[3];
    /* If given, input 0 is read at the two points of each row here instead; -1 is none. */
    const int32_t *neighbours;
} sweep;

WEFT_ANYWHERE int64_t sweep_hash(int64_t so_far, int64_t value) {
    return (31 * so_far + value + 1) % 1000003;
}

#ifndef __CUDACC__
/* Returns 0, as a callback does. */
int queue_sweep(const weft_context *ctx, void *stream, const sweep *s);
#endif

#endif
