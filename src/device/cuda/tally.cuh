// The merging of the tallies of a thread block, in a fixed order.
#pragma once

#include "device/cuda/launch.cuh"
#include "device/tally.h"

constexpr int MAX_TALLY_WARPS = 8;
constexpr int TALLY_FIELDS = sizeof(weft_tally) / sizeof(int64_t);

// The fields of a tally are numbered in their order, and passed as their bits.
__device__ inline int64_t &field_of(weft_tally &tally, int field) {
    return reinterpret_cast<int64_t *>(&tally)[field];
}

__device__ inline int64_t merge_field(int field, int64_t a, int64_t b) {
    double x = __longlong_as_double(a), y = __longlong_as_double(b);
    switch (field / WEFT_TALLIES) {
    case 0:
        return a + b;
    case 1:
        return b > a ? b : a;
    case 2:
        return __double_as_longlong(x + y);
    default:
        return y > x ? b : a;
    }
}

__device__ inline int64_t empty_field(int field) {
    return field / WEFT_TALLIES % 2 == 0 ? 0
           : field / WEFT_TALLIES == 1   ? INT64_MIN
                                         : __double_as_longlong(-INFINITY);
}

// Most fields are unused, and cost only a vote.
__device__ inline int64_t merge_in_warp(int field, int64_t value, int lanes) {
    unsigned members = WHOLE_WARP >> (WARP - lanes);
    if (__any_sync(members, value != empty_field(field)))
        for (int distance = 1; distance < lanes; distance *= 2)
            value = merge_field(field, value, __shfl_xor_sync(members, value, distance));
    return value;
}

// Called by every thread. The block has a power of two of them, which may be less than a warp.
__device__ inline void store_block_tally(const weft_tally &tally, weft_tally *to) {
    __shared__ int64_t of_warps[MAX_TALLY_WARPS][TALLY_FIELDS];
    int64_t *own = of_warps[threadIdx.x / WARP];
#pragma unroll
    for (int i = 0; i < WEFT_TALLIES; i++) {
        int64_t values[] = {tally.sum[i], tally.max[i], __double_as_longlong(tally.real_sum[i]),
                            __double_as_longlong(tally.real_max[i])};
#pragma unroll
        for (int kind = 0; kind < 4; kind++) {
            int field = kind * WEFT_TALLIES + i;
            int64_t merged = merge_in_warp(field, values[kind], min(WARP, blockDim.x));
            if (threadIdx.x % WARP == 0)
                own[field] = merged;
        }
    }
    __syncthreads();
    for (int field = threadIdx.x; field < TALLY_FIELDS; field += blockDim.x) {
        int64_t value = of_warps[0][field];
        for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
            value = merge_field(field, value, of_warps[warp][field]);
        field_of(*to, field) = value;
    }
}
