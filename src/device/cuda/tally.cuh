// The merging of the tallies of a thread block, in a fixed order.
#pragma once

#include "device/cuda/launch.cuh"
#include "device/tally.h"

constexpr int MAX_TALLY_WARPS = 8;

// Called by every thread. The block has a power of two of them, which may be less than a warp.
// The fields go one at a time, so that this does not set the number of registers of a kernel.
template <class T, class Merge> __device__ inline void merge_field(T value, T *to, Merge merge) {
    __shared__ T of_warps[MAX_TALLY_WARPS];
    int lanes = min(WARP, blockDim.x);
    for (int distance = 1; distance < lanes; distance *= 2)
        value = merge(value, __shfl_xor_sync(WHOLE_WARP >> (WARP - lanes), value, distance));
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
            value = merge(value, of_warps[warp]);
        *to = value;
    }
    __syncthreads();
}

__device__ inline void store_block_tally(const weft_tally &tally, weft_tally *to) {
    auto add = [](auto a, auto b) { return a + b; };
    auto larger = [](auto a, auto b) { return b > a ? b : a; };
#pragma unroll
    for (int i = 0; i < WEFT_TALLIES; i++) {
        merge_field(tally.sum[i], &to->sum[i], add);
        merge_field(tally.max[i], &to->max[i], larger);
        merge_field(tally.real_sum[i], &to->real_sum[i], add);
        merge_field(tally.real_max[i], &to->real_max[i], larger);
    }
}
