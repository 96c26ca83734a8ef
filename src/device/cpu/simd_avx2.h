/* The operations of simd.h in AVX2, on two halves of four lanes. */
#ifndef WEFT_DEVICE_SIMD_AVX2_H
#define WEFT_DEVICE_SIMD_AVX2_H

#include "device/cpu/simd_x86.h"

/* Masks and lane orders are tables of 32-bit words, of which a double takes two. */
#if WEFT_REAL_BITS == 64
typedef __m256d half;
typedef __m256i half_words;
#define INTRINSIC(name) _mm256_##name##_pd
#define AS_REALS _mm256_castsi256_pd
#define WIDEN _mm256_cvtepi32_epi64
#define PAIR_ORDER(even, odd) (5 * ((even) | (odd) << 1))
#define LANE_IF(bit) -(bit), -(bit)
#define LANE_FROM(lane) 2 * (lane), 2 * (lane) + 1
#define PERMUTE(v, order) _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(v), order))
#else
typedef __m128 half;
typedef __m128i half_words;
#define INTRINSIC(name) _mm_##name##_ps
#define AS_REALS _mm_castsi128_ps
#define WIDEN(words) (words)
#define PAIR_ORDER(even, odd) _MM_SHUFFLE(2 + (odd), 2 + (even), odd, even)
#define LANE_IF(bit) (-(bit))
#define LANE_FROM(lane) (lane)
#define PERMUTE _mm_permutevar_ps
#endif

typedef struct vec {
    half low, high;
} vec;

typedef union half_table {
    int32_t word[sizeof(half) / 4];
    half_words words;
} half_table;

#define BIT(mask, lane) ((mask) >> (lane)&1)
#define BITS_BELOW(mask, lane)                                                                     \
    (BIT(mask, 0) * ((lane) > 0) + BIT(mask, 1) * ((lane) > 1) + BIT(mask, 2) * ((lane) > 2))
#define MASK_LANE(mask, lane) LANE_IF(BIT(mask, lane))
#define EXPAND_LANE(mask, lane) LANE_FROM(BITS_BELOW(mask, lane))
#define ROW(F, n)                                                                                  \
    {                                                                                              \
        { F(n, 0), F(n, 1), F(n, 2), F(n, 3) }                                                     \
    }
#define FOUR_ROWS(F, n) ROW(F, n), ROW(F, (n) + 1), ROW(F, (n) + 2), ROW(F, (n) + 3)
#define TABLE(F)                                                                                   \
    { FOUR_ROWS(F, 0), FOUR_ROWS(F, 4), FOUR_ROWS(F, 8), FOUR_ROWS(F, 12) }

static const half_table half_masks[16] = TABLE(MASK_LANE);
static const half_table expand_orders[16] = TABLE(EXPAND_LANE);

static inline half half_keep(unsigned mask, half v) {
    return INTRINSIC(and)(v, AS_REALS(half_masks[mask & 15].words));
}

static inline vec vec_zero(void) {
    return (vec){INTRINSIC(setzero)(), INTRINSIC(setzero)()};
}

static inline vec vec_load(const real *from) {
    return (vec){INTRINSIC(loadu)(from), INTRINSIC(loadu)(from + 4)};
}

static inline void vec_store(real *to, vec v) {
    INTRINSIC(storeu)(to, v.low);
    INTRINSIC(storeu)(to + 4, v.high);
}

static inline vec vec_add(vec a, vec b) {
    return (vec){INTRINSIC(add)(a.low, b.low), INTRINSIC(add)(a.high, b.high)};
}

static inline vec vec_mul(vec a, vec b) {
    return (vec){INTRINSIC(mul)(a.low, b.low), INTRINSIC(mul)(a.high, b.high)};
}

static inline vec vec_fma(vec a, vec b, vec c) {
    return (vec){INTRINSIC(fmadd)(a.low, b.low, c.low), INTRINSIC(fmadd)(a.high, b.high, c.high)};
}

static inline vec vec_keep(unsigned mask, vec v) {
    return (vec){half_keep(mask, v.low), half_keep(mask >> 4, v.high)};
}

static inline vec vec_clear_odd(ivec flags, vec v) {
    ivec signs = _mm256_slli_epi32(flags, 31);
    half zero = INTRINSIC(setzero)();
    return (vec){
        INTRINSIC(blendv)(v.low, zero, AS_REALS(WIDEN(_mm256_castsi256_si128(signs)))),
        INTRINSIC(blendv)(v.high, zero, AS_REALS(WIDEN(_mm256_extracti128_si256(signs, 1))))};
}

static inline vec vec_load_where(unsigned mask, const real *from) {
    return (vec){INTRINSIC(maskload)(from, half_masks[mask & 15].words),
                 INTRINSIC(maskload)(from + 4, half_masks[mask >> 4 & 15].words)};
}

static inline vec vec_fma_where(unsigned mask, vec a, vec b, vec c) {
    return vec_fma(a, vec_keep(mask, b), c);
}

static inline vec vec_spread(real value) {
    return (vec){INTRINSIC(set1)(value), INTRINSIC(set1)(value)};
}

static inline half half_load_dealt(unsigned mask, const real *from) {
    return half_keep(mask, PERMUTE(INTRINSIC(loadu)(from), expand_orders[mask].words));
}

static inline vec vec_load_dealt(unsigned mask, const real *from) {
    return (vec){half_load_dealt(mask & 15, from),
                 half_load_dealt(mask >> 4 & 15, from + __builtin_popcount(mask & 15))};
}

static inline vec vec_of(real a, real b, real c, real d, real e, real f, real g, real h) {
    return (vec){INTRINSIC(set)(d, c, b, a), INTRINSIC(set)(h, g, f, e)};
}

static inline vec vec_of_pairs(const real *a, const real *b, const real *c, const real *d) {
    return (vec){load_two_pairs(a, b), load_two_pairs(c, d)};
}

static inline half half_fma_pairs(half a, half b, half c) {
    half re = INTRINSIC(permute)(a, PAIR_ORDER(0, 0)), im = INTRINSIC(permute)(a, PAIR_ORDER(1, 1));
    half turned = INTRINSIC(permute)(b, PAIR_ORDER(1, 0));
    return INTRINSIC(fmaddsub)(re, b, INTRINSIC(fmaddsub)(im, turned, c));
}

static inline vec vec_fma_pairs(vec a, vec b, vec c) {
    return (vec){half_fma_pairs(a.low, b.low, c.low), half_fma_pairs(a.high, b.high, c.high)};
}

#endif
