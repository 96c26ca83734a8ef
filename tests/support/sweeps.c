/* The kernel of sweeps.h. */
#define WEFT_LOOP_SET test_sweeps
#include "support/sweeps.h"

#include "device/parallel.h"

WEFT_STEP int64_t hash_around(const sweep *s, int input, int64_t at, int64_t hash) {
    const int *reach = s->reach[input];
    for (int i = -reach[0]; i <= reach[0]; i++)
        for (int j = -reach[1]; j <= reach[1]; j++)
            for (int k = -reach[2]; k <= reach[2]; k++)
                if (!s->is_star || (i != 0) + (j != 0) + (k != 0) < 2)
                    hash = sweep_hash(hash, s->inputs[input][at + i * s->stride[0] +
                                                             j * s->stride[1] + k * s->stride[2]]);
    return hash;
}

WEFT_LOOP(hash_points, sweep) {
    int64_t at = 0, hash = 0;
    for (int64_t dim = 2, rest = i; dim >= 0; rest /= a->extent[dim--])
        at += (a->offset[dim] + rest % a->extent[dim]) * a->stride[dim];
    for (int slot = 0; a->neighbours && slot < 2; slot++)
        if (a->neighbours[2 * at + slot] >= 0)
            hash = sweep_hash(hash, a->inputs[0][a->neighbours[2 * at + slot]]);
    for (int input = a->neighbours ? 1 : 0; input < SWEEP_INPUTS; input++)
        if (a->inputs[input])
            hash = hash_around(a, input, at, hash);
    a->output[at] = hash;
}

#ifndef __CUDACC__
#include "comm/setup/context.h"

int queue_sweep(const weft_context *ctx, void *stream, const sweep *s) {
    return weft_for_each(&(weft_stream){&ctx->device, .handle = stream}, &hash_points,
                         weft_items(s->extent[0] * s->extent[1] * s->extent[2]), s);
}
#endif
