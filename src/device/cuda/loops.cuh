// The loops, teams and atomics of device/parallel.h on the GPU, where a team is part of a warp.
// device/cpu/loops.h documents each function.
#pragma once

#include "device/cuda/launch.cuh"
#include "device/cuda/tally.cuh"

#define WEFT_STEP static __device__ __forceinline__ __attribute__((unused))

// A warp runs a collective once for each different mask, and fastest with a constant one. So while
// all its teams are together, they take their collectives together.
template <class Collective> WEFT_STEP auto with_mask(weft_team team, Collective collective) {
    if (team.members == WHOLE_WARP || __activemask() == WHOLE_WARP)
        return collective(WHOLE_WARP);
    return collective(team.members);
}

template <class T> WEFT_STEP T weft_team_read(weft_team team, T value, int from) {
    return with_mask(team,
                     [&](unsigned mask) { return __shfl_sync(mask, value, from, team.lanes); });
}

WEFT_STEP uint32_t weft_team_ballot(weft_team team, bool holds) {
    if (team.lanes == 1)
        return holds;
    unsigned votes = with_mask(team, [&](unsigned mask) { return __ballot_sync(mask, holds); });
    return (votes & team.members) >> (threadIdx.x % WARP - team.lane);
}

WEFT_STEP void weft_team_sync(weft_team team) {
    if (team.lanes > 1)
        with_mask(team, [](unsigned mask) { __syncwarp(mask); });
}

template <class T, class Combine>
WEFT_STEP T reduce_team(weft_team team, T value, Combine combine) {
    if (team.lanes == 1)
        return value;
    return with_mask(team, [&](unsigned mask) {
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2) {
            if (distance == team.lanes)
                break;
            value = combine(value, __shfl_xor_sync(mask, value, distance));
        }
        return value;
    });
}

#define WEFT_DEFINE_TEAM_REDUCTION(name, type, combined)                                           \
    WEFT_STEP type name(weft_team team, type value) {                                              \
        return reduce_team(team, value, [](type mine, type other) { return combined; });           \
    }

WEFT_STEP weft_team weft_whole_warp(weft_team team) {
    return {static_cast<int>(threadIdx.x % WARP), WARP, team.scratch, WHOLE_WARP};
}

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
                weft_team_sync(team);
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
