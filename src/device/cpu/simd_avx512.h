/* The operations of simd.h in AVX-512. Eight floats take half a register. */
#ifndef WEFT_DEVICE_SIMD_AVX512_H
#define WEFT_DEVICE_SIMD_AVX512_H

#include "device/cpu/simd_x86.h"

#if WEFT_REAL_BITS == 64
typedef __m512d vec;
typedef int64_t lane_order __attribute__((vector_size(sizeof(vec))));
#define PERMUTE(order, v) _mm512_permutexvar_pd((__m512i)(order), v)
#define LOAD_HALF(from) _mm512_zextpd256_pd512(_mm256_loadu_pd(from))
#define INTRINSIC(name) _mm512_##name##_pd
#define JOIN(low, high) _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1)
#define PAIR_ORDER(even, odd) (0x55 * ((even) | (odd) << 1))
#else
typedef __m256 vec;
typedef int32_t lane_order __attribute__((vector_size(sizeof(vec))));
#define PERMUTE(order, v) _mm256_permutexvar_ps((__m256i)(order), v)
#define LOAD_HALF(from) _mm256_zextps128_ps256(_mm_loadu_ps(from))
#define INTRINSIC(name) _mm256_##name##_ps
#define JOIN(low, high) _mm256_insertf128_ps(_mm256_castps128_ps256(low), high, 1)
#define PAIR_ORDER(even, odd) _MM_SHUFFLE(2 + (odd), 2 + (even), odd, even)
#endif

static inline vec vec_zero(void) {
    return INTRINSIC(setzero)();
}

static inline vec vec_load(const real *from) {
    return INTRINSIC(loadu)(from);
}

static inline void vec_store(real *to, vec v) {
    INTRINSIC(storeu)(to, v);
}

static inline vec vec_add(vec a, vec b) {
    return INTRINSIC(add)(a, b);
}

static inline vec vec_mul(vec a, vec b) {
    return INTRINSIC(mul)(a, b);
}

static inline vec vec_fma(vec a, vec b, vec c) {
    return INTRINSIC(fmadd)(a, b, c);
}

static inline vec vec_keep(unsigned mask, vec v) {
    return INTRINSIC(maskz_mov)((__mmask8)mask, v);
}

static inline vec vec_clear_odd(ivec flags, vec v) {
    return vec_keep(_mm256_testn_epi32_mask(flags, _mm256_set1_epi32(1)), v);
}

static inline vec vec_load_where(unsigned mask, const real *from) {
    return INTRINSIC(maskz_loadu)((__mmask8)mask, from);
}

static inline vec vec_fma_where(unsigned mask, vec a, vec b, vec c) {
    return INTRINSIC(mask3_fmadd)(a, b, c, (__mmask8)mask);
}

static inline vec vec_spread(real value) {
    return INTRINSIC(set1)(value);
}

/* On AMD's cores, expanding waits for the register that it overwrites even when
 * told to zero it. So it merges into a zero that the compiler cannot fold away. */
static inline vec fresh_zero(void) {
    vec zero;
    __asm__ volatile("vxorps %x0, %x0, %x0" : "=v"(zero));
    return zero;
}

static inline vec vec_load_dealt(unsigned mask, const real *from) {
    return INTRINSIC(mask_expand)(fresh_zero(), (__mmask8)mask, vec_load(from));
}

static inline vec vec_of(real a, real b, real c, real d, real e, real f, real g, real h) {
    return INTRINSIC(set)(h, g, f, e, d, c, b, a);
}

static inline vec vec_of_pairs(const real *a, const real *b, const real *c, const real *d) {
    return JOIN(load_two_pairs(a, b), load_two_pairs(c, d));
}

/* These two exist only for AVX-512. The first fills lanes 0 to 3. */
static inline vec vec_load_half(const real *from) {
    return LOAD_HALF(from);
}

static inline vec vec_permute(vec v, lane_order order) {
    return PERMUTE(order, v);
}

static inline vec vec_fma_pairs(vec a, vec b, vec c) {
    vec re = INTRINSIC(permute)(a, PAIR_ORDER(0, 0)), im = INTRINSIC(permute)(a, PAIR_ORDER(1, 1));
    vec turned = INTRINSIC(permute)(b, PAIR_ORDER(1, 0));
    return INTRINSIC(fmaddsub)(re, b, INTRINSIC(fmaddsub)(im, turned, c));
}

#endif
