// What the GPU's GEMM kernels share. A thread block computes a tile with one or two warpgroups,
// each of 128 threads and 64 rows. A kernel's Layout says where in those rows a thread's
// accumulators (its sums) lie:
//
//     Sum                  their type
//     row(thread, i)       of sum i
//     col(thread, i)       likewise; for store_staged, every 32 sums cover the next 64 columns
//     sums_for(columns)    how many of them cover the first columns
#pragma once

#include "device/cuda/launch.cuh"
#include "gemm/gpu.h"

constexpr int WARPGROUP = 128;
constexpr int WARPGROUP_ROWS = 64;
constexpr int MMA_THREADS = 2 * WARPGROUP;

using WorkTile = weft_work_tile;

template <bool VALUE> struct Known {
    __device__ constexpr operator bool() const {
        return VALUE;
    }
};

// With COPIES, `use` is compiled once for either value.
template <bool COPIES, class Use> __device__ inline void with_flag(bool flag, Use use) {
    if constexpr (!COPIES)
        use(flag);
    else if (flag)
        use(Known<true>());
    else
        use(Known<false>());
}

// The position of a thread that multiplies.
struct ThreadCoord {
    int member; // of its block in the team
    int group, thread;
};

__device__ inline WorkTile next_work_tile(const weft_gemm_work &work,
                                          weft_tile_scheduler &scheduler, int member) {
    const weft_partition *p = &work.tiling.partition;
    if (weft_tile_scheduler_needs_ticket(p, &scheduler))
        weft_tile_scheduler_take_ticket(
            p, &scheduler, atomicInc(work.counters + WEFT_QUEUE_COUNTER, weft_last_ticket(p)));
    return weft_next_work_tile(&work.tiling, &scheduler, member);
}

// For kernels in which all threads of a block multiply. `multiply` may use shared memory freely.
// Unless it comes from the queue, the first tile is found while the kernel before still runs.
template <class Multiply>
__device__ inline void for_each_work_tile(const weft_gemm_work &work, Multiply multiply) {
    __shared__ WorkTile work_tile;
    __shared__ weft_tile_scheduler scheduler;
    if (work.tiling.partition.claim)
        pdl_wait();
    if (threadIdx.x == 0) {
        scheduler = weft_tile_scheduler_start(&work.tiling.partition, blockIdx.x);
        work_tile = next_work_tile(work, scheduler, 0);
    }
    __syncthreads();
    pdl_wait();
    pdl_launch_dependents();
    while (work_tile.segment.count > 0) {
        multiply(work_tile);
        __syncthreads();
        if (threadIdx.x == 0)
            work_tile = next_work_tile(work, scheduler, 0);
        __syncthreads();
    }
}

// The rows of the warpgroup's part of a tile that lie within C. There may be none.
__device__ inline int rows_inside(const weft_gemm_work &work, const WorkTile &work_tile,
                                  ThreadCoord self) {
    int rows = min(work.tiling.height, work.product.left.extent - work_tile.origin.row);
    return min(WARPGROUP_ROWS, rows - self.group * WARPGROUP_ROWS);
}

__device__ inline int cols_inside(const weft_gemm_work &work, const WorkTile &work_tile) {
    return min(work.tiling.width, work.product.right.extent - work_tile.origin.col);
}

// Marks a value as warp-uniform, so that the compiler keeps it in a uniform register.
template <class T> __device__ inline T warp_uniform(T value) {
    return __shfl_sync(WHOLE_WARP, value, 0);
}

// The compiler cannot see through a shuffle, so it keeps this in a register and does not
// rematerialise it.
__device__ inline unsigned opaque(unsigned value) {
    return __shfl_xor_sync(WHOLE_WARP, value, 0);
}

__device__ inline void sync_warpgroup(ThreadCoord self) {
    if (self.group == 0)
        asm volatile("bar.sync 1, %0;" ::"n"(WARPGROUP) : "memory");
    else
        asm volatile("bar.sync 2, %0;" ::"n"(WARPGROUP) : "memory");
}

template <int BARRIER> __device__ inline bool any_at(bool mine) {
    int any;
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; bar.red.or.pred p, %2, %3, p;"
                 "selp.b32 %0, 1, 0, p; }"
                 : "=r"(any)
                 : "r"(static_cast<int>(mine)), "n"(BARRIER), "n"(WARPGROUP)
                 : "memory");
    return any;
}

// Also a barrier.
__device__ inline bool any_in_warpgroup(ThreadCoord self, bool mine) {
    return self.group == 0 ? any_at<1>(mine) : any_at<2>(mine);
}

__device__ inline unsigned shared_address(const void *pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__device__ inline void end_copies_of_stage() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

inline Grid grid_of(const weft_tiling &tiling, int threads, size_t shared_bytes) {
    Grid grid = {tiling.partition.workers * weft_team_size(&tiling), threads, shared_bytes};
    grid.cluster = weft_cluster_size(&tiling);

    grid.is_cooperative = weft_reduces_later(&tiling) && tiling.reduction == WEFT_REDUCTION_BARRIER;
    return grid;
}
