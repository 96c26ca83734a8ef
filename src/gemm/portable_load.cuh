// Copying a factor into the stages of shared memory, with zeros past its edges.
#pragma once

#include "gemm/block.cuh"

// Of a factor's part of a stage: element (i, k) is at i * line + k * k_step.
struct StageStrides {
    int line, k_step;
};

// Reads only the first `valid` bytes.
template <int BYTES> __device__ inline void copy_async(unsigned to, const void *from, int valid) {
    if constexpr (BYTES == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                     "r"(valid));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(to), "l"(from),
                     "r"(valid), "n"(BYTES));
}

// One thread's copies of EXTENT rows or columns, Math::CHUNK elements at a time.
template <class Math, int EXTENT> struct Loader {
    using Element = typename Math::Element;
    static constexpr int CHUNK = Math::CHUNK, DEPTH = Math::DEPTH;
    static constexpr int COPIES = EXTENT * DEPTH / CHUNK / COMPUTING_THREADS;
    static_assert(COPIES >= 1 && EXTENT / CHUNK <= COMPUTING_THREADS);

    const weft_factor &factor;
    const Element *origin;
    int inside; // of the EXTENT

    __device__ Loader(const weft_factor &f, int matrix, int first)
        : factor(f), origin(static_cast<const Element *>(f.data) + matrix * f.matrix_stride +
                            first * (f.is_k_major ? f.leading : 1)),
          inside(f.extent - first) {
    }

    template <bool K_MAJOR>
    __device__ void copy(unsigned to, const Element *from, int length, int lines) const {
        constexpr int PER_LINE = (K_MAJOR ? DEPTH : EXTENT) / CHUNK, BYTES = sizeof(Element);
        constexpr int LINES = COMPUTING_THREADS / PER_LINE;
        constexpr StageStrides s = Math::strides(K_MAJOR, EXTENT);
        constexpr int ALONG_STEP = K_MAJOR ? s.k_step : s.line,
                      LINE_STEP = K_MAJOR ? s.line : s.k_step;
        int along = threadIdx.x % PER_LINE * CHUNK, line = threadIdx.x / PER_LINE;
        int valid = max(0, min(CHUNK, length - along)) * BYTES;
        from += line * factor.leading + along;
        to += (line * LINE_STEP + along * ALONG_STEP) * BYTES;
        lines -= line;
#pragma unroll
        for (int i = 0; i < COPIES; i++, from += LINES * factor.leading)
            copy_async<CHUNK * BYTES>(to + i * LINES * LINE_STEP * BYTES, from,
                                      i * LINES < lines ? valid : 0);
    }

    __device__ void load(const Element *to, int k, int depth) const {
        if (factor.is_k_major)
            copy<true>(shared_address(to), origin + k, depth - k, inside);
        else
            copy<false>(shared_address(to), origin + k * factor.leading, inside, depth - k);
    }
};

__device__ inline void end_copies_of_stage() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int PENDING> __device__ inline void wait_for_stages() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}
