// The Tensor Memory Accelerator (TMA) and the mbarriers that it signals. Addresses are 32-bit
// shared-memory addresses.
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

// The same place in another block of the cluster.
__device__ inline unsigned address_in_block(unsigned address, int block) {
    unsigned there;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(address), "r"(block));
    return there;
}

// All threads call both. After the second, they and the cluster's copies may use the barriers.
__device__ inline void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;" ::
                     : "memory");
}

__device__ inline void await_barriers() {
    asm volatile("barrier.cluster.wait;" ::: "memory");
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

__device__ inline void prefetch_tensor_map(const CUtensorMap *map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(map));
}

__device__ inline void tma_prefetch(Box box) {
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(box.map),
                 "r"(box.along), "r"(box.line), "r"(box.matrix));
}

__device__ inline uint64_t evict_first_policy() {
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    return policy;
}

// clang-format off
#define TMA_LOAD(suffixes, extras) \
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" \
                 suffixes " [%0], [%1, {%2, %3, %4}], [%5]" extras ";" \
                 :: "r"(to), "l"(box.map), "r"(box.along), "r"(box.line), "r"(box.matrix), \
                    "r"(barrier), "h"(blocks), "l"(policy) : "memory")
// clang-format on

// If `is_shared`, multicasts to the same address and barrier in the cluster's blocks of the mask.
// Data that `is_read_once` is evict-first in L2. Other data gets no cache hint, since even the
// normal policy costs up to a third of L2's bandwidth.
__device__ inline void tma_load(unsigned to, Box box, unsigned barrier, bool is_shared,
                                uint16_t blocks, bool is_read_once) {
    uint64_t policy = evict_first_policy();
    if (is_shared && is_read_once)
        TMA_LOAD(".multicast::cluster.L2::cache_hint", ", %6, %7");
    else if (is_shared)
        TMA_LOAD(".multicast::cluster", ", %6");
    else if (is_read_once)
        TMA_LOAD(".L2::cache_hint", ", %7");
    else
        TMA_LOAD("", "");
}

// Every thread that has written what TMA will read calls this, before their barrier.
__device__ inline void fence_async_proxy() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void tma_store(Box box, unsigned from) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
                 "cp.async.bulk.commit_group;" ::"l"(box.map),
                 "r"(box.along), "r"(box.line), "r"(box.matrix), "r"(from)
                 : "memory");
}

// Until this thread's stores have been read from shared memory.
__device__ inline void wait_for_stores() {
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}
