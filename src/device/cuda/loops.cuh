// The loops, teams and atomics of device/parallel.h on the GPU, where a team is part of a warp.
// device/cpu/loops.h documents each function.
#pragma once

#include "device/cuda/launch.cuh"
#include "device/cuda/tally.cuh"

#define WEFT_STEP static __device__ __forceinline__ __attribute__((unused))

__device__ inline int aligned_scratch_bytes(const weft_range &range) {
    return (range.scratch_bytes + 15) & ~15;
}

// Only a reduction has fewer threads than its range, and strides.
template <class Body, bool REDUCES>
__global__ void run_loop(const __grid_constant__ typename Body::Arguments arguments,
                         weft_range range, weft_tally *parts) {
    extern __shared__ __align__(16) char loop_scratch[];
    int shift = __ffs(range.lanes) - 1, lane = threadIdx.x & (range.lanes - 1);
    weft_team team = {lane, range.lanes,
                      loop_scratch + (threadIdx.x >> shift) * aligned_scratch_bytes(range),
                      WHOLE_WARP >> (WARP - range.lanes) << (threadIdx.x % WARP - lane)};
    weft_tally tally;
    weft_tally_clear(&tally);
    pdl_launch_dependents();
    pdl_wait();
    int64_t i = thread_in_grid() >> shift;
    if constexpr (REDUCES) {
        for (; i < range.count; i += int64_t{gridDim.x} * blockDim.x >> shift) {
            Body::run(&arguments, i, team, &tally);
            if (range.scratch_bytes > 0)
                __syncwarp(team.members);
        }
        store_block_tally(tally, parts + blockIdx.x);
    } else if (i < range.count) {
        Body::run(&arguments, i, team, &tally);
    }
}

template <class Body, bool REDUCES>
weft_status launch_loop(const weft_stream *stream, const void *arguments, weft_range range,
                        weft_tally *parts, int64_t *part_count) {
    int threads = 256, team_bytes = static_cast<int>(weft_round_up(range.scratch_bytes, 16));
    while (threads > range.lanes && threads / range.lanes * team_bytes > WEFT_MAX_SCRATCH_BYTES)
        threads /= 2;
    int64_t blocks = weft_ceil_div(range.count * range.lanes, threads);
    if (REDUCES)
        blocks = *part_count = weft_min(blocks, *part_count);
    return launch(stream,
                  {blocks, threads, static_cast<size_t>(threads / range.lanes * team_bytes)},
                  run_loop<Body, REDUCES>,
                  *static_cast<const typename Body::Arguments *>(arguments), range, parts);
}

#define WEFT_DEFINE_LOOP(name, type, reduces)                                                      \
    WEFT_LOOP_BODY(name, type);                                                                    \
    namespace {                                                                                    \
    struct name##_loop {                                                                           \
        using Arguments = type;                                                                    \
        static __device__ void run(const type *a, int64_t i, weft_team team, weft_tally *tally) {  \
            name##_body(a, i, team, tally);                                                        \
        }                                                                                          \
    };                                                                                             \
    }                                                                                              \
    WEFT_DECLARE_LAUNCHER(name) {                                                                  \
        return launch_loop<name##_loop, reduces>(stream, arguments, range, parts, part_count);     \
    }                                                                                              \
    WEFT_LOOP_BODY(name, type)

template <class T> WEFT_STEP T weft_team_read(weft_team team, T value, int from) {
    return __shfl_sync(team.members, value, from, team.lanes);
}

WEFT_STEP uint32_t weft_team_ballot(weft_team team, bool holds) {
    return (__ballot_sync(team.members, holds) & team.members) >> (__ffs(team.members) - 1);
}

WEFT_STEP void weft_team_sync(weft_team team) {
    __syncwarp(team.members);
}

WEFT_STEP int weft_count_bits(uint32_t bits) {
    return __popc(bits);
}

WEFT_STEP int weft_lowest_bit(uint32_t bits) {
    return __ffs(bits) - 1;
}

WEFT_STEP uint32_t weft_atomic_add(uint32_t *word, uint32_t value) {
    return atomicAdd(word, value);
}

WEFT_STEP int64_t weft_atomic_add64(int64_t *word, int64_t value) {
    return atomicAdd(reinterpret_cast<unsigned long long *>(word), value);
}

WEFT_STEP uint32_t weft_atomic_or(uint32_t *word, uint32_t value) {
    return atomicOr(word, value);
}

WEFT_STEP uint32_t weft_atomic_load(const uint32_t *word) {
    return *static_cast<const volatile uint32_t *>(word);
}

WEFT_STEP uint32_t weft_atomic_replace(uint32_t *word, uint32_t expected, uint32_t value) {
    return atomicCAS(word, expected, value);
}

WEFT_STEP uint32_t weft_atomic_min(uint32_t *word, uint32_t value) {
    return atomicMin(word, value);
}

WEFT_STEP uint32_t weft_atomic_max(uint32_t *word, uint32_t value) {
    return atomicMax(word, value);
}

WEFT_STEP uint32_t weft_shared_add(uint32_t *word, uint32_t value) {
    return atomicAdd(word, value);
}

WEFT_STEP uint32_t weft_shared_replace(uint32_t *word, uint32_t expected, uint32_t value) {
    return atomicCAS(word, expected, value);
}
