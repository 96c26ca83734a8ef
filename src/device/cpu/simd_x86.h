/* What AVX2 and AVX-512 share of simd.h: the index operations, and loads of pairs. */
#ifndef WEFT_DEVICE_SIMD_X86_H
#define WEFT_DEVICE_SIMD_X86_H

#include <immintrin.h>

typedef __m256i ivec;

static inline ivec ivec_load(const uint32_t *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

static inline void ivec_store(uint32_t *to, ivec v) {
    _mm256_storeu_si256((__m256i *)to, v);
}

static inline ivec ivec_load_narrow(const uint16_t *from) {
    return _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from));
}

static inline unsigned ivec_above(ivec v, int bound) {
    ivec above = _mm256_cmpgt_epi32(v, _mm256_set1_epi32(bound));
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(above));
}

static inline unsigned ivec_odd(ivec v) {
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(v, 31)));
}

static inline ivec ivec_halve(ivec v) {
    return _mm256_srli_epi32(v, 1);
}

static inline ivec ivec_unpage(ivec codes, ivec pages, int bits) {
    ivec page =
        _mm256_permutevar8x32_epi32(_mm256_slli_epi32(pages, bits), _mm256_srli_epi32(codes, bits));
    return _mm256_or_si256(page, _mm256_and_si256(codes, _mm256_set1_epi32((1 << bits) - 1)));
}

#if WEFT_REAL_BITS == 64
static inline __m256d load_two_pairs(const real *a, const real *b) {
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(a)), _mm_loadu_pd(b), 1);
}
#else
static inline __m128 load_two_pairs(const real *a, const real *b) {
    double low, high;
    memcpy(&low, a, sizeof low);
    memcpy(&high, b, sizeof high);
    return _mm_castpd_ps(_mm_set_pd(high, low));
}
#endif

#endif
