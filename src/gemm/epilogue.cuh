// From finished sums to C, for any type, strides and alignment.
#pragma once

#include "gemm/block.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class Sum> struct Scaling {
    Sum alpha, beta;

    __device__ explicit Scaling(const weft_product &p)
        : alpha(static_cast<Sum>(p.alpha_at ? *p.alpha_at : p.alpha)),
          beta(static_cast<Sum>(p.beta_at ? *p.beta_at : p.beta)) {
    }

    template <class Element> __device__ Sum read(const Element *c) const {
        return beta != 0 ? static_cast<Sum>(*c) : 0;
    }

    __device__ Sum apply(Sum sum, Sum old) const {
        Sum scaled = alpha != 0 ? alpha * sum : 0;
        return beta != 0 ? fma(beta, old, scaled) : scaled;
    }
};

// Calls `use` with C as a pointer to its own type.
template <class Sum, class Use> __device__ inline void with_c(const weft_product &p, Use use) {
    if constexpr (sizeof(Sum) == sizeof(double))
        use(static_cast<double *>(p.c));
    else if (p.c_type == WEFT_BF16)
        use(static_cast<__nv_bfloat16 *>(p.c));
    else if (p.c_type == WEFT_F16)
        use(static_cast<__half *>(p.c));
    else
        use(static_cast<float *>(p.c));
}

// Straight from the registers, for a few sums: numbers `first` on, a multiple of their count.
template <class Layout, int COUNT, class Sum>
__device__ inline void store_directly(const weft_work &work, const Job &job, Seat seat,
                                      const Sum *sums, int first) {
    const weft_product &p = work.product;
    const Scaling<Sum> scaling(p);
    int row = Layout::row(seat.thread, first), col = Layout::col(seat.thread, first);
    int rows = rows_inside(work, job, seat) - row, cols = cols_inside(work, job) - col;
    with_c<Sum>(p, [&](auto *c) {
        c += weft_place_in_c(&p, job.corner.matrix, job.corner.row + seat.group * GROUP_ROWS + row,
                             job.corner.col + col);
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            auto *to = c + weft_place_in_c(&p, 0, Layout::row(0, i), Layout::col(0, i));
            if (Layout::row(0, i) < rows && Layout::col(0, i) < cols)
                *to = scaling.apply(sums[i], scaling.read(to));
        }
    });
}

// A group's tile goes through shared memory in squares.
constexpr int SQUARE = 64;
constexpr int SQUARE_SUMS = SQUARE * SQUARE / GROUP;
constexpr int SQUARE_PITCH = SQUARE + 4; // between columns; it spreads them over the banks
template <class Sum> constexpr int STAGING_BYTES = SQUARE *SQUARE_PITCH * sizeof(Sum);

// Neighbouring threads write neighbouring elements of C, whichever way it runs.
template <class Sum, class Element>
__device__ inline void copy_square(const weft_product &p, const Scaling<Sum> &scaling, int thread,
                                   const Sum *square, int rows, int cols, Element *c) {
    constexpr int AT_ONCE = 8, LINES = GROUP / SQUARE;
    bool down = p.row_stride == 1;
    int along = thread % SQUARE, line = thread / SQUARE;
    int lines = along >= (down ? rows : cols) ? 0 : down ? cols : rows;
    int64_t c_step = down ? p.col_stride : p.row_stride;
    int step = down ? SQUARE_PITCH : 1;
    square += along * (down ? 1 : SQUARE_PITCH) + line * step;
    c += along + line * c_step;
#pragma unroll 1
    for (; line < lines; line += AT_ONCE * LINES) {
        Sum old[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            old[i] = line + i * LINES < lines ? scaling.read(c + i * LINES * c_step) : 0;
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++, c += LINES * c_step, square += LINES * step) {
            Element value = scaling.apply(*square, old[i]);
            if (line + i * LINES < lines)
                *c = value;
        }
    }
}

template <class Layout, class Sum, int COUNT>
__device__ inline void store_staged(const weft_work &work, const Job &job, Seat seat,
                                    const Sum (&sums)[COUNT], Sum *square) {
    const weft_product &p = work.product;
    const Scaling<Sum> scaling(p);
    int rows = rows_inside(work, job, seat), cols = cols_inside(work, job);
#pragma unroll 1
    for (int col = 0; col < cols; col += SQUARE) {
        sync_group(seat);
#pragma unroll
        for (int first = 0; first < COUNT; first += SQUARE_SUMS) {
            if (first / SQUARE_SUMS != col / SQUARE)
                continue;
#pragma unroll
            for (int i = 0; i < SQUARE_SUMS && i < COUNT; i++)
                square[Layout::col(seat.thread, i) * SQUARE_PITCH + Layout::row(seat.thread, i)] =
                    sums[first + i];
        }
        sync_group(seat);
        int64_t corner = weft_place_in_c(
            &p, job.corner.matrix, job.corner.row + seat.group * GROUP_ROWS, job.corner.col + col);
        with_c<Sum>(p, [&](auto *c) {
            copy_square(p, scaling, seat.thread, square, rows, min(SQUARE, cols - col), c + corner);
        });
    }
}
