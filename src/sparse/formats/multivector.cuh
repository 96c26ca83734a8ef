// What the GPU's SpMM kernels share: the two ways in which threads divide a row of X and Y.
#pragma once

#include "sparse/formats/epilogue.cuh"
#include "sparse/formats/multivector.h"

// A thread's share of one row.
template <class T, int COUNT> struct alignas(sizeof(T) < 8 ? 8 : 16) Elements { T at[COUNT]; };

template <class T, int COUNT>
__device__ inline void add_entry(T value, const Elements<T, COUNT> &x, Elements<T, COUNT> &sums) {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        sums.at[i] = fma(value, x.at[i], sums.at[i]);
}

template <class T>
__device__ inline T *row_of(const weft_multivector &vectors, uint32_t row, int first_vector) {
    return static_cast<T *>(vectors.data) + first_vector +
           static_cast<uint64_t>(row) * static_cast<uint32_t>(vectors.row_stride);
}

// One thread has all vectors of a row, at any strides.
template <class T, class Stored = T> struct WholeRows {
    static constexpr int THREADS_PER_ROW = 1, COUNT = WEFT_SPMM_VECTORS;
    using Value = T;
    using Share = Elements<T, COUNT>;

    __device__ static Share load(const weft_multivector &from, uint32_t row, int count) {
        const Stored *first = row_of<Stored>(from, row, 0);
        Share share;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            share.at[i] = i < count ? T(first[i * from.vector_stride]) : 0;
        return share;
    }

    __device__ static void store(const weft_multivector &to, uint32_t row, int count, Share share) {
        T *first = row_of<T>(to, row, 0);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            if (i < count)
                __stcs(first + i * to.vector_stride, share.at[i]);
    }
};

// Neighbouring threads each have two vectors of an interleaved row, so that one instruction reads
// whole rows. Threads past the last pair read the first again, and store nothing.
template <class T> struct Pairs {
    static constexpr int COUNT = 2, THREADS_PER_ROW = WEFT_SPMM_VECTORS / COUNT;
    using Value = T;
    using Share = Elements<T, COUNT>;

    __device__ static int first_vector() {
        return threadIdx.x % THREADS_PER_ROW * COUNT;
    }

    __device__ static Share load(const weft_multivector &from, uint32_t row, int count) {
        int first = first_vector() < count ? first_vector() : 0;
        return *reinterpret_cast<const Share *>(row_of<T>(from, row, first));
    }

    __device__ static void store(const weft_multivector &to, uint32_t row, int count, Share share) {
        if (first_vector() >= count)
            return;
        T *first = row_of<T>(to, row, first_vector());
        if constexpr (sizeof(T) == sizeof(double))
            __stcs(reinterpret_cast<double2 *>(first), double2{share.at[0], share.at[1]});
        else
            __stcs(reinterpret_cast<float2 *>(first), float2{share.at[0], share.at[1]});
    }
};

template <class T> bool has_aligned_pairs(const weft_multivector &vectors) {
    return vectors.vector_stride == 1 && vectors.row_stride % 2 == 0 &&
           reinterpret_cast<uintptr_t>(vectors.data) % (2 * sizeof(T)) == 0;
}

// With only two vectors, three threads in four would idle.
template <class T> bool suits_pairs(const weft_spmm_pass &pass) {
    return pass.count > 2 && pass.count % 2 == 0 && has_aligned_pairs<T>(pass.x) &&
           has_aligned_pairs<T>(pass.y);
}

// It rounds as end_row() does. Adding 0 gives a zero one sign, whatever the padding.
template <class Split, class T, int COUNT>
__device__ inline void end_share(const weft_spmm_pass &pass, uint32_t row,
                                 Elements<T, COUNT> sums) {
    T alpha = static_cast<T>(pass.alpha), beta = static_cast<T>(pass.beta);
    if (pass.row_map)
        row = pass.row_map[row];
#pragma unroll
    for (int i = 0; i < Split::COUNT; i++)
        sums.at[i] = alpha == 0 ? 0 : alpha * (sums.at[i] + T(0));
    if (beta != 0)
        add_entry(beta, Split::load(pass.y, row, pass.count), sums);
    Split::store(pass.y, row, pass.count, sums);
}

template <class Split, class Real, int COUNT>
__device__ inline void end_share(const weft_spmm_pass &pass, uint32_t row,
                                 Elements<Complex<Real>, COUNT> sums) {
    static_assert(Split::THREADS_PER_ROW == 1, "complex vectors are not interleaved");
    Complex<Real> alpha(pass.alpha, pass.alpha_imaginary), beta(pass.beta, pass.beta_imaginary);
    auto *y = row_of<LooseComplex<Real>>(pass.y, pass.row_map ? pass.row_map[row] : row, 0);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (i < pass.count)
            update(y + i * pass.y.vector_stride, scaled(alpha, sums.at[i] + Real(0)), beta);
}
