// What the GPU's kernels have in common. A block computes a tile with two groups of 128 threads,
// each of which owns 64 rows, or with only the first. A kernel's Layout says where in those a
// thread's sums lie:
//
//     Sum                  their type
//     row(thread, i)       of sum i
//     col(thread, i)       likewise; every 32 sums of the threads cover the next 64 columns
//     sums_for(columns)    how many of them cover the first columns
#pragma once

#include "device/cuda/launch.cuh"
#include "gemm/gpu.h"

constexpr int GROUP = 128;
constexpr int GROUP_ROWS = 64;
constexpr int COMPUTING_THREADS = 2 * GROUP;

using Job = weft_job;

// A computing thread.
struct Seat {
    int member; // of its block in the team
    int group, thread;
};

__device__ inline Job next_job(const weft_work &work, weft_walk &walk, int member) {
    const weft_partition *p = &work.tiling.partition;
    if (weft_walk_needs_ticket(p, &walk))
        weft_walk_take_ticket(p, &walk,
                              atomicInc(work.counters + WEFT_QUEUE_COUNTER, weft_last_ticket(p)));
    return weft_next_job(&work.tiling, &walk, member);
}

// Of the group's part of a tile, those that lie within C. There may be none.
__device__ inline int rows_inside(const weft_work &work, const Job &job, Seat seat) {
    int rows = min(work.tiling.height, work.product.left.extent - job.corner.row);
    return min(GROUP_ROWS, rows - seat.group * GROUP_ROWS);
}

__device__ inline int cols_inside(const weft_work &work, const Job &job) {
    return min(work.tiling.width, work.product.right.extent - job.corner.col);
}

// Tells the compiler so, which then keeps the value in the registers that a warp shares.
template <class T> __device__ inline T same_in_warp(T value) {
    return __shfl_sync(WHOLE_WARP, value, 0);
}

__device__ inline void sync_group(Seat seat) {
    if (seat.group == 0)
        asm volatile("bar.sync 1, %0;" ::"n"(GROUP) : "memory");
    else
        asm volatile("bar.sync 2, %0;" ::"n"(GROUP) : "memory");
}

template <int BARRIER> __device__ inline bool any_at(bool mine) {
    int any;
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; bar.red.or.pred p, %2, %3, p;"
                 "selp.b32 %0, 1, 0, p; }"
                 : "=r"(any)
                 : "r"(static_cast<int>(mine)), "n"(BARRIER), "n"(GROUP)
                 : "memory");
    return any;
}

// Also a barrier.
__device__ inline bool any_in_group(Seat seat, bool mine) {
    return seat.group == 0 ? any_at<1>(mine) : any_at<2>(mine);
}

__device__ inline unsigned shared_address(const void *pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

inline Grid grid_of(const weft_tiling &tiling, int threads, size_t shared_bytes) {
    Grid grid = {tiling.partition.workers * weft_team_size(&tiling), threads, shared_bytes};
    grid.cluster = weft_cluster_size(&tiling);

    grid.is_cooperative = weft_reduces_later(&tiling) && tiling.reduction == WEFT_REDUCTION_BARRIER;
    return grid;
}
