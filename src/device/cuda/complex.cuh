// Complex numbers with the operations of a real one, so that a kernel's template takes either.
#pragma once

#include "device/cuda/launch.cuh"

// One instruction loads it. It is trivial, so it may lie in a union or in shared memory.
template <class Real> struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;
    Complex() = default;
    __host__ __device__ Complex(Real re, Real im = 0) : re(re), im(im) {
    }
    __device__ friend Complex operator+(Complex a, Complex b) {
        return {a.re + b.re, a.im + b.im};
    }
    __device__ Complex &operator+=(Complex other) {
        return *this = *this + other;
    }
    __device__ Complex &operator*=(Complex other) {
        return *this = {fma(re, other.re, -im * other.im), fma(re, other.im, im * other.re)};
    }
};

// One in a caller's array, which C, Fortran and NumPy align only as they do a real.
template <class Real> struct LooseComplex {
    Real re, im;
    __device__ operator Complex<Real>() const {
        return {re, im};
    }
};

template <class T> struct Number {
    using Loose = T;
    static constexpr bool IS_COMPLEX = false;
};

template <class Real> struct Number<Complex<Real>> {
    using Loose = LooseComplex<Real>;
    static constexpr bool IS_COMPLEX = true;
};

// T itself, if it is real.
template <class T> using Loose = typename Number<T>::Loose;

template <class T> __host__ __device__ bool is_aligned_for(const void *array) {
    return reinterpret_cast<uintptr_t>(array) % alignof(T) == 0;
}

template <class Real>
__device__ inline Complex<Real> fma(Complex<Real> a, Complex<Real> b, Complex<Real> c) {
    return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

__device__ inline Complex<double> __ldcs(const Complex<double> *from) {
    double2 pair = __ldcs(reinterpret_cast<const double2 *>(from));
    return {pair.x, pair.y};
}

__device__ inline Complex<float> __ldcs(const Complex<float> *from) {
    float2 pair = __ldcs(reinterpret_cast<const float2 *>(from));
    return {pair.x, pair.y};
}

template <class Real>
__device__ inline Complex<Real> __shfl_sync(unsigned mask, Complex<Real> z, int lane) {
    return {__shfl_sync(mask, z.re, lane), __shfl_sync(mask, z.im, lane)};
}

template <class Real>
__device__ inline Complex<Real> __shfl_up_sync(unsigned mask, Complex<Real> z, unsigned by) {
    return {__shfl_up_sync(mask, z.re, by), __shfl_up_sync(mask, z.im, by)};
}

template <class Real>
__device__ inline Complex<Real> __shfl_xor_sync(unsigned mask, Complex<Real> z, int bits) {
    return {__shfl_xor_sync(mask, z.re, bits), __shfl_xor_sync(mask, z.im, bits)};
}
