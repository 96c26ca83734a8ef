// The epilogue on the GPU. Call these only after pdl_wait().
#pragma once

#include "device/cuda/complex.cuh"
#include "sparse/formats/epilogue.h"

__device__ inline bool skips(const weft_epilogue &epilogue) {
    return epilogue.skip && *epilogue.skip;
}

// Returns the row's share of the dot product.
template <class T> __device__ inline double end_row(const weft_epilogue &epilogue, int row, T sum) {
    T alpha = static_cast<T>(epilogue.device_alpha ? *epilogue.device_alpha : epilogue.alpha);
    T beta = static_cast<T>(epilogue.device_beta ? *epilogue.device_beta : epilogue.beta);
    if (epilogue.accumulates)
        beta = 1;
    if (epilogue.row_map)
        row = epilogue.row_map[row];
    T *y = static_cast<T *>(epilogue.y) + row;
    T term = alpha == 0 ? 0 : alpha * sum;
    T result = beta == 0 ? term : term + beta * *y;
    *y = result;
    if (!epilogue.dot_parts)
        return 0;
    return static_cast<double>(static_cast<const T *>(epilogue.dot_with)[row]) *
           (epilogue.accumulates ? term : result);
}

// The intrinsics keep the compiler from fusing differently in each kernel.
__device__ inline double rounded_product(double a, double b) {
    return __dmul_rn(a, b);
}

__device__ inline float rounded_product(float a, float b) {
    return __fmul_rn(a, b);
}

// A real factor scales each part alone, so that an infinity in one does not make the other a NaN.
template <class Real> __device__ inline Complex<Real> scaled(Complex<Real> by, Complex<Real> z) {
    Complex<Real> product = {rounded_product(by.re, z.re), rounded_product(by.re, z.im)};
    if (by.im == 0)
        return by.re == 0 ? Complex<Real>(0) : product;
    return {fma(-by.im, z.im, product.re), fma(by.im, z.re, product.im)};
}

// Stores term + beta y, and returns it.
template <class Real>
__device__ inline Complex<Real> update(LooseComplex<Real> *y, Complex<Real> term,
                                       Complex<Real> beta) {
    if (beta.re != 0 || beta.im != 0)
        term += scaled<Real>(beta, *y);
    *y = {term.re, term.im};
    return term;
}

template <class Real>
__device__ inline double end_row(const weft_epilogue &epilogue, int row, Complex<Real> sum) {
    Complex<Real> alpha(epilogue.device_alpha ? *epilogue.device_alpha : epilogue.alpha,
                        epilogue.alpha_imaginary);
    Complex<Real> beta(epilogue.device_beta ? *epilogue.device_beta : epilogue.beta,
                       epilogue.beta_imaginary);
    if (epilogue.accumulates)
        beta = 1;
    if (epilogue.row_map)
        row = epilogue.row_map[row];
    Complex<Real> term = scaled(alpha, sum);
    Complex<Real> result = update(static_cast<LooseComplex<Real> *>(epilogue.y) + row, term, beta);
    if (!epilogue.dot_parts)
        return 0;
    Complex<Real> with = static_cast<const LooseComplex<Real> *>(epilogue.dot_with)[row];
    Complex<Real> counted = epilogue.accumulates ? term : result;
    return static_cast<double>(with.re) * counted.re + static_cast<double>(with.im) * counted.im;
}

// Called by every thread of the block; the first warp gets the sum.
__device__ inline double block_sum(double value) {
    __shared__ double warp_sums[WARP];
    value = warp_sum(value);
    if (threadIdx.x % WARP == 0)
        warp_sums[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_sum(threadIdx.x < blockDim.x / WARP ? warp_sums[threadIdx.x] : 0);
}

// Called by every thread of the block, with what end_row() gave it or with 0.
__device__ inline void end_block(const weft_epilogue &epilogue, double dot) {
    if (!epilogue.dot_parts)
        return;
    dot = block_sum(dot);
    if (threadIdx.x == 0)
        epilogue.dot_parts[blockIdx.x] = dot;
}
