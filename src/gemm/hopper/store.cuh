// The TMA epilogue, for a 16-bit C with beta 0. The store is asynchronous, so the warpgroup goes on
// to its next tile.
#pragma once

#include "gemm/hopper/pipeline.cuh"
#include "gemm/hopper/wgmma.cuh"

template <bool IS_BF16> __device__ inline unsigned round_pair(float low, float high) {
    unsigned pair;
    if constexpr (IS_BF16)
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    else
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

constexpr int STRIP = 16, STRIPS = SUBTILE / STRIP;
constexpr int WHOLE_LINE = 8; // in units of 16 bytes

// A thread's offsets in a subtile, for its warp's 16 rows of each strip of columns. The subtile's
// lines run as those of C do. Short ones are not swizzled, and leave room for what lies past them.
__device__ inline void place_strips(unsigned thread, bool down, unsigned units,
                                    unsigned (&offsets)[STRIPS]) {
    unsigned lane = thread % WARP, row_eighth = thread / WARP * 2 + lane / 8 % 2;
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        unsigned col_eighth = 2 * strip + lane / 16;
        unsigned line = 8 * (down ? col_eighth : row_eighth) + lane % 8;
        unsigned unit = down ? row_eighth : col_eighth;
        offsets[strip] = 16 * (units == WHOLE_LINE ? WHOLE_LINE * line + (unit ^ lane % 8)
                               : unit < units      ? units * line + unit
                                                   : 7 * SUBTILE + line);
    }
}

template <bool IS_BF16, bool DOWN>
__device__ inline void write_strip(unsigned address, const float *sums) {
    unsigned pairs[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        pairs[i] = round_pair<IS_BF16>(sums[2 * i], sums[2 * i + 1]);
    if constexpr (DOWN)
        asm volatile(
            "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
            "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
            : "memory");
    else
        asm volatile(
            "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
            "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
            : "memory");
}

// TMA may clip in units of 16 bytes, so a line that ends within one is stored by threads.
__device__ inline bool tma_can_store(const HopperParams &h, const WorkTile &work_tile,
                                     const Scaling<float> &scaling) {
    const weft_product &p = h.work.product;
    bool down = p.row_stride == 1;
    int length = down ? p.left.extent : p.right.extent;
    int end = down ? work_tile.origin.row + h.work.tiling.height
                   : work_tile.origin.col + h.work.tiling.width;
    return h.has_c_maps && scaling.beta == 0 && scaling.alpha != 0 &&
           (length % 8 == 0 || end <= length);
}

// The staging area is a ring buffer of two or more subtiles, and `buffer` is the next. That one is
// always free: the barrier before a subtile's store also tells the warpgroup that the following
// buffer has been read.
template <bool IS_BF16, bool DOWN>
__device__ inline void store_subtiles(const HopperParams &h, const WorkTile &work_tile,
                                      ThreadCoord self, const float (&sums)[MAX_SUMS],
                                      unsigned staging, int &buffer) {
    int row = work_tile.origin.row + self.group * WARPGROUP_ROWS,
        cols = cols_inside(h.work, work_tile);
    int subtiles = static_cast<unsigned>(h.staging_bytes) / BLOCK_BYTES,
        width = h.work.tiling.width;
    unsigned offsets[STRIPS];
    place_strips(self.thread, DOWN, WHOLE_LINE, offsets);
#pragma unroll
    for (int first = 0; first < WEFT_WIDEST; first += SUBTILE) {
        if (first >= cols)
            break;
        unsigned subtile = staging + buffer * BLOCK_BYTES;
        bool is_whole = first + SUBTILE <= width;
        if (!DOWN && __builtin_expect(!is_whole, false))
            place_strips(self.thread, DOWN, static_cast<unsigned>(width) % SUBTILE / 8, offsets);
        buffer = buffer + 1 == subtiles ? 0 : buffer + 1;
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++)
            write_strip<IS_BF16, DOWN>(subtile + offsets[strip],
                                       sums + (first + STRIP * strip) / 2);
        fence_async_proxy();
        if (subtiles == 2)
            wait_for_stores<0>();
        else if (subtiles == 3)
            wait_for_stores<1>();
        else
            wait_for_stores<2>();
        sync_warpgroup(self);
        int col = work_tile.origin.col + first;
        if (self.thread == 0)
            tma_store({is_whole ? &h.c_subtile : &h.c_rest, DOWN ? row : col, DOWN ? col : row,
                       work_tile.origin.matrix},
                      subtile);
    }
}

// The tensor cores idle meanwhile, so this is compiled for each type and order of C.
__device__ inline void store_by_tma(const HopperParams &h, const WorkTile &work_tile,
                                    ThreadCoord self, float alpha, float (&sums)[MAX_SUMS],
                                    unsigned staging, int &buffer) {
    if (alpha != 1) {
#pragma unroll
        for (float &sum : sums)
            sum *= alpha;
    }
    with_flag<true>(h.work.product.type == WEFT_BF16, [&](auto is_bf16) {
        with_flag<true>(h.work.product.row_stride == 1, [&](auto down) {
            store_subtiles<decltype(is_bf16){}, decltype(down){}>(h, work_tile, self, sums, staging,
                                                                  buffer);
        });
    });
}
