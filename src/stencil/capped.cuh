// Kernels that are compiled once for each register cap.
//
// A Body has a type Arguments, a function run(), and says whether it TAKES_CAPS: one that needs few
// registers is not worth the copies. Without a cap it can launch MAX_THREADS. With MIN_BLOCKS 1
// the compiler spends all the registers which that leaves on loads in flight; with 0 it saves them.
#pragma once

#include "device/cuda/launch.cuh"
#include "stencil/fields.h"

#include <cuda_pipeline.h>

template <class Arguments> struct Kernel {
    void (*function)(Arguments);
    bool takes_caps;
};

template <class Body>
__global__ void __launch_bounds__(Body::MAX_THREADS, Body::MIN_BLOCKS)
    uncapped(const __grid_constant__ typename Body::Arguments arguments) {
    Body::run(arguments);
}

#if CUDART_VERSION >= 12040
template <class Body, int CAP>
__global__ void __maxnreg__(CAP)
    capped(const __grid_constant__ typename Body::Arguments arguments) {
    Body::run(arguments);
}

template <class Body, int CAP = WEFT_MIN_CAP> Kernel<typename Body::Arguments> kernel_of(int cap) {
    if constexpr (Body::TAKES_CAPS && CAP <= WEFT_MAX_CAP)
        return cap == CAP ? Kernel<typename Body::Arguments>{capped<Body, CAP>, true}
                          : kernel_of<Body, CAP + WEFT_CAP_STEP>(cap);
    else
        return {uncapped<Body>, Body::TAKES_CAPS};
}
#else
template <class Body> Kernel<typename Body::Arguments> kernel_of(int) {
    return {uncapped<Body>, false};
}
#endif

// Loads the kernel, lets it use all of a multiprocessor's shared memory, and merges its limits into
// `attributes`.
template <class Arguments>
weft_status prepare(const weft_device *device, Kernel<Arguments> kernel,
                    weft_kernel_attributes *attributes) {
    cudaFuncAttributes found;
    WEFT_TRY(weft_cuda_check(cudaFuncGetAttributes(&found, kernel.function), "load a kernel"));
    attributes->registers = max(attributes->registers, found.numRegs);
    attributes->max_threads = min(attributes->max_threads, found.maxThreadsPerBlock);
    attributes->takes_caps |= kernel.takes_caps;
    return allow_shared_bytes(kernel.function, device->shared_or_l2_bytes);
}

template <class T> __device__ inline T *shared_memory() {
    extern __shared__ double shared_doubles[];
    return reinterpret_cast<T *>(shared_doubles);
}

// The compiler would work this out again for each copy.
__device__ inline uint32_t shared_address(const void *place) {
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(place));
    asm("" : "+r"(address));
    return address;
}

// Starts copying one element into shared memory, as part of the next __pipeline_commit().
// The L2 cache fetches 128 bytes around it, which the next threads or blocks want.
template <class T>
__device__ inline void copy_async(uint32_t to, const T *from, bool wanted = true) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0;"
                 "  @p cp.async.ca.shared.global.L2::128B [%0], [%1], %3; }" ::"r"(to),
                 "l"(from), "r"(static_cast<uint32_t>(wanted)), "n"(sizeof(T))
                 : "memory");
}

// Blocks take the same levels of all patches first, so that neighbours meet in the L2 cache.
struct Share {
    uint32_t patch, level, end;
};

__device__ inline Share share_of_block(uint32_t patches, uint32_t levels, uint32_t per_block) {
    uint32_t level = blockIdx.x / patches * per_block;
    return {blockIdx.x % patches, level, min(levels, level + per_block)};
}
