// The TMA epilogue, for a 16-bit C with beta 0. The store is asynchronous, so the warpgroup goes on
// to its next tile. Until then the tensor cores idle, and with two warps to a scheduler each
// dependent instruction shows. So all that does not depend on the tile is worked out beforehand.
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

constexpr int HALF_TILE = WEFT_WIDEST / 2; // the columns that the least staging area holds
constexpr int STRIP = 16, STRIPS = SUBTILE / STRIP;
constexpr int WHOLE_LINE = 8; // in units of 16 bytes

// A thread's offset in a subtile, for its warp's 16 rows of a strip of columns. The subtile's lines
// run as those of C do. Short ones are not swizzled, and leave room for what lies past them.
__device__ inline unsigned place_strip(unsigned thread, bool down, unsigned units, int strip) {
    unsigned lane = thread % WARP, row_eighth = thread / WARP * 2 + lane / 8 % 2;
    unsigned col_eighth = 2 * strip + lane / 16;
    unsigned line = 8 * (down ? col_eighth : row_eighth) + lane % 8;
    unsigned unit = down ? row_eighth : col_eighth;
    return 16 * (units == WHOLE_LINE ? WHOLE_LINE * line + (unit ^ lane % 8)
                 : unit < units      ? units * line + unit
                                     : 7 * SUBTILE + line);
}

// A warpgroup's staging area, and a thread's addresses in its first subtile.
struct Staging {
    unsigned base;
    unsigned second_half; // its offset, which is 0 if the halves of a tile take turns
    unsigned whole[STRIPS], rest[STRIPS];

    __device__ Staging(const HopperParams &h, ThreadCoord self, unsigned address) {
        bool down = h.work.product.row_stride == 1;
        int width = h.work.tiling.width;
        base = warp_uniform(address);
        second_half =
            warp_uniform(h.staging_bytes < staging_for(width) ? 0 : staging_for(HALF_TILE));
#pragma unroll
        for (int i = 0; i < STRIPS; i++) {
            whole[i] = opaque(base + place_strip(self.thread, down, WHOLE_LINE, i));
            rest[i] = opaque(base + place_strip(self.thread, false, width % SUBTILE / 8, i));
        }
    }
};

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

template <bool IS_BF16, bool DOWN, int FIRST>
__device__ inline void write_subtile(const HopperParams &h, const Staging &staging, unsigned offset,
                                     const float (&sums)[MAX_SUMS]) {
    bool is_whole = DOWN || FIRST + SUBTILE <= h.work.tiling.width;
#pragma unroll
    for (int i = 0; i < STRIPS; i++)
        write_strip<IS_BF16, DOWN>((is_whole ? staging.whole[i] : staging.rest[i]) + offset,
                                   sums + (FIRST + STRIP * i) / 2);
}

template <bool DOWN>
__device__ inline void send_subtile(const HopperParams &h, const BlockTile &tile, ThreadCoord self,
                                    int first, unsigned from) {
    const weft_tile_coord &origin = tile.work_tile.origin;
    int row = origin.row + self.group * WARPGROUP_ROWS, col = origin.col + first;
    tma_store({first + SUBTILE <= h.work.tiling.width ? &h.c_subtile : &h.c_rest, DOWN ? row : col,
               DOWN ? col : row, origin.matrix},
              from);
}

// Stores the columns from FIRST on, up to half of the widest tile.
template <bool IS_BF16, bool DOWN, int FIRST>
__device__ inline void store_half(const HopperParams &h, const BlockTile &tile, ThreadCoord self,
                                  const Staging &staging, const float (&sums)[MAX_SUMS]) {
    unsigned offset = FIRST ? staging.second_half : 0;
    bool has_two = tile.cols > FIRST + SUBTILE;
    write_subtile<IS_BF16, DOWN, FIRST>(h, staging, offset, sums);
    if (has_two)
        write_subtile<IS_BF16, DOWN, FIRST + SUBTILE>(h, staging, offset + BLOCK_BYTES, sums);
    fence_async_proxy();
    sync_warpgroup(self);
    int warp = warp_uniform(self.thread / WARP); // issuing a store takes long, so two share it
    if (warp <= has_two && is_elected())
        send_subtile<DOWN>(h, tile, self, FIRST + warp * SUBTILE,
                           staging.base + offset + warp * BLOCK_BYTES);
}

// Afterwards the whole warpgroup may write its staging area.
__device__ inline void await_staging(ThreadCoord self) {
    wait_for_stores();
    sync_warpgroup(self);
}

template <bool IS_BF16, bool DOWN>
__device__ inline void store_halves(const HopperParams &h, const BlockTile &tile, ThreadCoord self,
                                    const Staging &staging, const float (&sums)[MAX_SUMS]) {
    await_staging(self);
    store_half<IS_BF16, DOWN, 0>(h, tile, self, staging, sums);
    if (tile.cols <= HALF_TILE)
        return;
    if (staging.second_half == 0)
        await_staging(self);
    store_half<IS_BF16, DOWN, HALF_TILE>(h, tile, self, staging, sums);
}

// It is compiled for each type and order of C.
__device__ inline void store_by_tma(const HopperParams &h, const BlockTile &tile, ThreadCoord self,
                                    const Staging &staging, float alpha, float (&sums)[MAX_SUMS]) {
    if (__builtin_expect(alpha != 1, false)) {
#pragma unroll
        for (float &sum : sums)
            sum *= alpha;
    }
    with_flag<true>(h.work.product.type == WEFT_BF16, [&](auto is_bf16) {
        with_flag<true>(h.work.product.row_stride == 1, [&](auto down) {
            store_halves<decltype(is_bf16){}, decltype(down){}>(h, tile, self, staging, sums);
        });
    });
}
