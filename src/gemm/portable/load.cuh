// Loading an operand into the shared-memory stages by cp.async, with zeros past its edges. It is
// branch-free, so that it can be interleaved with the multiplications.
#pragma once

#include "gemm/block.cuh"

// Of an operand's part of a stage: element (i, k) is at i * line + k * k_step.
struct StageStrides {
    int line, k_step;
};

// One thread's copies of EXTENT rows or columns of 16-bit elements, 8 at a time.
template <class Math, int EXTENT> struct HalfLoader {
    static constexpr int BYTES = sizeof(uint16_t), CHUNK = WEFT_ALIGNED_BYTES / BYTES;
    static constexpr int COPIES = EXTENT * Math::DEPTH / MMA_THREADS / CHUNK;

    bool is_k_major;
    int inside;             // of the EXTENT
    int along, line, lines; // of its first copy, and from one copy to the next
    const uint16_t *first;
    int64_t from_step, k_step;
    unsigned to_first, to_step;

    // Of the stage at hand.
    const uint16_t *from;
    unsigned to;
    int valid, lines_left;

    __device__ HalfLoader(const weft_gemm_operand &f, int matrix, int corner)
        : is_k_major(f.is_k_major), inside(f.extent - corner) {
        const StageStrides s = Math::strides(is_k_major, EXTENT);
        int length = is_k_major ? Math::DEPTH : EXTENT;
        along = threadIdx.x * CHUNK % length;
        line = threadIdx.x * CHUNK / length;
        lines = MMA_THREADS * CHUNK / length;
        first = static_cast<const uint16_t *>(f.data) + matrix * f.matrix_stride +
                corner * (is_k_major ? f.leading : 1) + line * f.leading + along;
        from_step = lines * f.leading;
        k_step = is_k_major ? 1 : f.leading;
        to_first =
            BYTES * (is_k_major ? line * s.line + along * s.k_step : line * s.k_step + along);
        to_step = BYTES * lines * (is_k_major ? s.line : s.k_step);
    }

    // Only `depth` elements from k on exist.
    __device__ void start(const uint16_t *stage, int k, int depth) {
        from = first + k * k_step;
        to = shared_address(stage) + to_first;
        valid = BYTES * max(0, min(CHUNK, (is_k_major ? depth : inside) - along));
        lines_left = (is_k_major ? inside : depth) - line;
    }

    // The parts come in order.
    __device__ void copy_part(int part, int parts) {
#pragma unroll
        for (int i = COPIES * part / parts; i < COPIES * (part + 1) / parts; i++) {
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                         "r"(i * lines < lines_left ? valid : 0));
            from += from_step;
            to += to_step;
        }
    }
};

// The same for f32, an element at a time, which transposes a k-major operand. Every instruction
// here displaces a multiply-add, so in either layout a thread has one k of every 16th row.
template <class Math, int EXTENT> struct FloatLoader {
    static constexpr int ROWS = MMA_THREADS / Math::DEPTH, COPIES = EXTENT / ROWS;
    static_assert(ROWS == Math::DEPTH, "the threads form a square");

    int own_k, inside;
    const char *first;
    int64_t from_step, k_step;
    unsigned to_first;

    // Of the stage at hand.
    const char *from;
    unsigned to;
    int rows_left;

    __device__ FloatLoader(const weft_gemm_operand &f, int matrix, int corner) {
        int along = threadIdx.x % ROWS, line = threadIdx.x / ROWS,
            row = f.is_k_major ? line : along;
        int64_t row_step = sizeof(float) * (f.is_k_major ? f.leading : 1);
        own_k = f.is_k_major ? along : line;
        inside = f.extent - corner - row;
        from_step = ROWS * row_step;
        k_step = sizeof(float) * (f.is_k_major ? 1 : f.leading);
        first = static_cast<const char *>(f.data) + sizeof(float) * matrix * f.matrix_stride +
                (corner + row) * row_step + own_k * k_step;
        to_first =
            sizeof(float) * (own_k * Math::strides(false, EXTENT).k_step + Math::place_of(row));
    }

    __device__ void start(const float *stage, int k, int depth) {
        from = first + k * k_step;
        to = shared_address(stage) + to_first;
        rows_left = own_k < depth ? inside : 0;
    }

    __device__ void copy_part(int part, int parts) {
#pragma unroll
        for (int i = COPIES * part / parts; i < COPIES * (part + 1) / parts; i++, from += from_step)
            asm volatile("{ .reg .pred skips; setp.le.s32 skips, %2, %3;\n"
                         "cp.async.ca.shared.global [%0], [%1], 4, skips; }" ::"r"(
                             to + i * ROWS * unsigned{sizeof(float)}),
                         "l"(from), "r"(rows_left), "r"(i * ROWS));
    }
};

// Waits for this thread's copies, but for those of its last few stages.
template <int FEW, int MORE> __device__ inline void wait_for_all_but(bool more) {
    asm volatile("{ .reg .pred more; setp.ne.b32 more, %0, 0;\n"
                 "cp.async.wait_group %2; @!more cp.async.wait_group %1; }" ::"r"(int{more}),
                 "n"(FEW), "n"(MORE)
                 : "memory");
}
