// The end of a sliced-K tile: adding up the slices in shared memory, the fixup, and the stores to
// C.
#pragma once

#include "gemm/reduce.cuh"

#include <algorithm>

// For the fixup, a warpgroup's threads hold up to 64 rows, column by column.
template <class T, int ROWS> struct ColumnLayout {
    using Sum = T;
    static constexpr int HEIGHT = ROWS, ACROSS = WARPGROUP / ROWS, PACKET = Packet<T>::SUMS;

    __device__ static int row(int thread, int) {
        return thread % ROWS;
    }

    __device__ static int col(int thread, int i) {
        return i * ACROSS + thread / ROWS;
    }

    __host__ __device__ static constexpr int sums_for(int cols) {
        return (cols + ACROSS * PACKET - 1) / (ACROSS * PACKET) * PACKET;
    }
};

template <class S>
using LayoutOf = ColumnLayout<typename S::T, std::min(S::HEIGHT, WARPGROUP_ROWS)>;

template <class S, int SLICES, class T> __device__ inline T add_slices(const T *first) {
    T sum = *first;
#pragma unroll
    for (int slice = 1; slice < SLICES; slice++)
        sum += first[slice * S::WIDTH * S::PITCH];
    return sum;
}

// Returns whether the warpgroup must store its rows of a split tile, which are then in one slice.
template <class S, class T>
__device__ inline bool fixup_in_staging(const weft_gemm_work &work, const WorkTile &work_tile,
                                        ThreadCoord self, T *staging) {
    using Layout = LayoutOf<S>;
    constexpr int COUNT = Layout::sums_for(S::WIDTH), PACKETS = COUNT / Layout::PACKET;
    // Deep splits have small tiles, which leave the registers to read many pieces at once.
    constexpr int ALONG = PACKETS < 8 ? PACKETS : 8, ACROSS = PACKETS > 8 ? 1 : 24 / ALONG;
    static_assert(COUNT * Layout::ACROSS == S::WIDTH, "whole packets cover the tile");
    int row = Layout::row(self.thread, 0);
    T sums[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        sums[i] = add_slices<S, S::SLICES>(staging + Layout::col(self.thread, i) * S::PITCH + row);
    if (!fixup_tile<Layout, ALONG, ACROSS>(work, work_tile, self, sums))
        return false;
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        staging[Layout::col(self.thread, i) * S::PITCH + row] = sums[i];
    sync_warpgroup(self);
    return true;
}

// THREADS threads store ROWS rows of a tile, and take consecutive elements of C's lines.
template <class S, int SLICES, int ROWS, int THREADS, bool IS_COLUMN_MAJOR, class T>
__device__ inline void store_lines(const weft_product &p, const T *staging, T *c, int rows,
                                   int cols) {
    constexpr int LENGTH = IS_COLUMN_MAJOR ? ROWS : S::WIDTH, LINES = THREADS / LENGTH;
    constexpr int COUNT = ROWS * S::WIDTH / THREADS, AT_ONCE = COUNT < 8 ? COUNT : 8;
    constexpr int LINE = IS_COLUMN_MAJOR ? S::PITCH : 1, ALONG = IS_COLUMN_MAJOR ? 1 : S::PITCH;
    const Scaling<T> scaling(p);
    int along = threadIdx.x % LENGTH, line = threadIdx.x % THREADS / LENGTH;
    int lines =
        along >= (IS_COLUMN_MAJOR ? rows : cols) ? 0 : (IS_COLUMN_MAJOR ? cols : rows) - line;
    int64_t leading = IS_COLUMN_MAJOR ? p.col_stride : p.row_stride;
    staging += along * ALONG + line * LINE;
    c += along + line * leading;
#pragma unroll 1
    for (; lines > 0; lines -= AT_ONCE * LINES, staging += AT_ONCE * LINES * LINE) {
        T values[AT_ONCE] = {};
        if (scaling.alpha != 0) {
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                values[i] = scaling.alpha * add_slices<S, SLICES>(staging + i * LINES * LINE);
        }
        if (scaling.beta != 0) {
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                values[i] =
                    fma(scaling.beta, i * LINES < lines ? c[i * LINES * leading] : 0, values[i]);
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++, c += LINES * leading)
            if (i * LINES < lines)
                *c = values[i];
    }
}

template <class S, int SLICES, int ROWS, int THREADS, class T>
__device__ inline void store_rows(const weft_gemm_work &work, const WorkTile &work_tile, int first,
                                  const T *staging) {
    const weft_product &p = work.product;
    const weft_tile_coord origin = work_tile.origin;
    int rows = min(ROWS, p.left.extent - origin.row - first), cols = cols_inside(work, work_tile);
    T *c =
        static_cast<T *>(p.c) + weft_offset_in_c(&p, origin.matrix, origin.row + first, origin.col);
    if (p.row_stride == 1)
        store_lines<S, SLICES, ROWS, THREADS, true>(p, staging + first, c, rows, cols);
    else
        store_lines<S, SLICES, ROWS, THREADS, false>(p, staging + first, c, rows, cols);
}
