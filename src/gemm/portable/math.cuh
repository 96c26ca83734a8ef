// How the portable kernel multiplies one stage, for each type. `left` is the warpgroup's 64 rows.
// Each calls `load(part, parts)` for some parts in order, where that stalls it least.
#pragma once

#include "gemm/portable/load.cuh"

// Of a tensor core's 16 x 8 results, a warp has four above one another, every 32 columns.
struct MmaLayout {
    using Sum = float;

    __device__ static int row(int thread, int i) {
        return i / 4 % 4 * 16 + i / 2 % 2 * 8 + thread % WARP / 4;
    }

    __device__ static int col(int thread, int i) {
        return i / 16 * 32 + thread / WARP * 8 + thread % 4 * 2 + i % 2;
    }

    __device__ static int sums_for(int cols) {
        return (cols + 31) / 32 * 16;
    }
};

// A stage keeps the operand's own layout, padded against bank conflicts.
struct HalfMath {
    using Element = uint16_t;
    using Layout = MmaLayout;
    static constexpr int DEPTH = WEFT_PORTABLE_HALF_DEPTH;
    template <int EXTENT> using Loader = HalfLoader<HalfMath, EXTENT>;

    __host__ __device__ static constexpr StageStrides strides(bool is_k_major, int extent) {
        return is_k_major ? StageStrides{DEPTH + 8, 1} : StageStrides{1, extent + 8};
    }

    // Four squares of 8 x 8. Each 8 lanes name the corner of one.
    __device__ static void load_squares(unsigned (&to)[4], const Element *stage, StageStrides s,
                                        int first, int k, int thread) {
        unsigned corner = shared_address(stage + first * s.line + k * s.k_step);
        if (s.k_step == 1)
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                         : "r"(corner + thread % 8 * 2 * s.line));
        else
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                         : "r"(corner + thread % 8 * 2 * s.k_step));
    }

#define HALF_MMA(type)                                                                             \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 {%0, %1, %2, %3},"            \
        "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                            \
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                                           \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

    template <bool IS_BF16>
    __device__ static void mma(float *c, const unsigned *a, const unsigned *b) {
        if constexpr (IS_BF16)
            HALF_MMA("bf16");
        else
            HALF_MMA("f16");
    }

    template <bool IS_BF16, int COUNT>
    __device__ static void multiply_as(const Element *left, StageStrides l, const Element *right,
                                       StageStrides r, int thread, float (&sums)[COUNT]) {
        static_assert(DEPTH == 32, "one load of the right factor spans the stage");
        int square = thread % WARP / 8;
        unsigned a[4], b[COUNT / 16][4];
#pragma unroll
        for (int across = 0; across < COUNT / 16; across++)
            load_squares(b[across], right, r, across * 32 + thread / WARP * 8, square * 8, thread);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            int down = i % 4, half = i / 4;
            load_squares(a, left, l, down * 16 + square % 2 * 8, half * 16 + square / 2 * 8,
                         thread);
#pragma unroll
            for (int across = 0; across < COUNT / 16; across++)
                mma<IS_BF16>(sums + across * 16 + down * 4, a, b[across] + 2 * half);
        }
    }

    template <int COUNT, class Load>
    __device__ static void multiply(const weft_product &p, const Element *left, StageStrides l,
                                    const Element *right, StageStrides r, int thread,
                                    float (&sums)[COUNT], Load load) {
        load(0, 1);
        if (p.type == WEFT_BF16)
            multiply_as<true>(left, l, right, r, thread, sums);
        else
            multiply_as<false>(left, l, right, r, thread, sums);
    }
};

// A thread has squares of 4 x 4: two above one another, every 64 columns.
struct FloatLayout {
    using Sum = float;

    __device__ static int row(int thread, int i) {
        return i / 4 % 2 * 32 + thread % 8 * 4 + i % 4;
    }

    __device__ static int col(int thread, int i) {
        return i / 32 * 64 + thread / 8 * 4 + i / 8 % 4;
    }

    __device__ static int sums_for(int cols) {
        return (cols + 63) / 64 * 32;
    }
};

// No tensor core multiplies in true f32. The copies transpose where they must, so that a thread
// reads four rows or columns at once.
struct FloatMath {
    using Element = float;
    using Layout = FloatLayout;
    static constexpr int DEPTH = WEFT_PORTABLE_DEPTH;
    template <int EXTENT> using Loader = FloatLoader<FloatMath, EXTENT>;

    // A stage has neighbouring rows swapped. Elements and sums both move as vectors, so a row's
    // element would otherwise lie in the register bank of its sums.
    __device__ static constexpr int place_of(int row) {
        return row ^ 1;
    }

    __host__ __device__ static constexpr StageStrides strides(bool, int extent) {
        return {1, extent + 4};
    }

    template <int COUNT>
    __device__ static void read(float (&to)[COUNT], const float *from, int step) {
#pragma unroll
        for (int i = 0; i < COUNT / 4; i++) {
            float4 four = *reinterpret_cast<const float4 *>(from + i * step);
            memcpy(to + 4 * i, &four, sizeof four);
        }
    }

    // It reads one k ahead.
    template <int COUNT, class Load>
    __device__ static void multiply(const weft_product &, const float *left, StageStrides l,
                                    const float *right, StageStrides r, int thread,
                                    float (&sums)[COUNT], Load load) {
        float a[2][8], b[2][COUNT / 8];
        read(a[0], left += Layout::row(thread, 0), 32);
        read(b[0], right += Layout::col(thread, 0), 64);
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            if (k + 1 < DEPTH) {
                read(a[1 - k % 2], left += l.k_step, 32);
                read(b[1 - k % 2], right += r.k_step, 64);
            }
            if (k >= 4 && k < 12 && k % 2 == 0)
                load(k / 2 - 2, 4);
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                int col = i / 8, row = col % 2 ? 7 - i % 8 : i % 8; // keeps one operand in hand
                sums[col * 8 + row] += a[k % 2][place_of(row)] * b[k % 2][place_of(col)];
            }
        }
    }
};
