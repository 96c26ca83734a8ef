// Hopper's copy engine, and the barriers in shared memory that it reports to. Addresses are those
// of the shared window.
#pragma once

#include <cuda.h>

#include <cstdint>

__device__ inline void barrier_init(unsigned barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

// Until the phase of that parity has ended. A new barrier passes for parity 1.
__device__ inline void barrier_wait(unsigned barrier, int parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

// The phase then also waits for that many bytes of copies.
__device__ inline void barrier_arrive(unsigned barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

__device__ inline void barrier_arrive_in_block(unsigned barrier, int block) {
    asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;\n"
                 "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(barrier),
                 "r"(block)
                 : "memory");
}

// After it, all threads and copies of the cluster may use the barriers.
__device__ inline void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;\n"
                 "barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                     : "memory");
}

// True for one thread of the warp. The compiler then knows that it runs alone.
__device__ inline bool is_elected() {
    int elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }"
                 : "=r"(elected));
    return elected;
}

// A box of a tensor map, by its first element.
struct Box {
    const CUtensorMap *map;
    int along, line, matrix;
};

__device__ inline void prefetch_map(const CUtensorMap *map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(map));
}

__device__ inline void prefetch_box(Box box) {
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(box.map),
                 "r"(box.along), "r"(box.line), "r"(box.matrix));
}

// For data that is read once, or else for any.
__device__ inline uint64_t cache_policy(bool is_read_once) {
    uint64_t policy;
    if (is_read_once)
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    else
        asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
    return policy;
}

__device__ inline void load_box(unsigned to, Box box, unsigned barrier, uint64_t policy) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
                 "l"(box.map), "r"(box.along), "r"(box.line), "r"(box.matrix), "r"(barrier),
                 "l"(policy)
                 : "memory");
}

__device__ inline void load_box(unsigned to, Box box, unsigned barrier) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
                 "l"(box.map), "r"(box.along), "r"(box.line), "r"(box.matrix), "r"(barrier)
                 : "memory");
}

// To the same place, and the same barrier, in both blocks of a cluster.
__device__ inline void load_box_for_pair(unsigned to, Box box, unsigned barrier) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
                 "l"(box.map), "r"(box.along), "r"(box.line), "r"(box.matrix), "r"(barrier),
                 "h"(static_cast<uint16_t>(3))
                 : "memory");
}

// Every thread that has written what the copy engine will read calls this, before their barrier.
__device__ inline void fence_for_copy_engine() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void store_box(Box box, unsigned from) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
                 "cp.async.bulk.commit_group;" ::"l"(box.map),
                 "r"(box.along), "r"(box.line), "r"(box.matrix), "r"(from)
                 : "memory");
}

// Until all but this thread's last few stores have been read from shared memory.
template <int PENDING> __device__ inline void wait_for_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}
