/* The vectors of simd.h with a complex number in each lane. Their two halves hold four numbers
 * each, as those lie in memory. At the end they take over the names of the real operations, so that
 * a kernel on `lane_value` and `vec` compiles for either. */
#ifndef WEFT_DEVICE_SIMD_COMPLEX_H
#define WEFT_DEVICE_SIMD_COMPLEX_H

typedef struct cvec {
    vec low, high;
} cvec;

/* The mask of the reals of the four lowest lanes. */
static inline unsigned both_parts(unsigned mask) {
    static const uint8_t doubled[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                        0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
    return doubled[mask & 15];
}

static inline cvec cvec_zero(void) {
    return (cvec){vec_zero(), vec_zero()};
}

static inline cvec cvec_load(const lane_value *from) {
    return (cvec){vec_load((const real *)from), vec_load((const real *)from + LANES)};
}

static inline void cvec_store(lane_value *to, cvec v) {
    vec_store((real *)to, v.low);
    vec_store((real *)to + LANES, v.high);
}

static inline cvec cvec_add(cvec a, cvec b) {
    return (cvec){vec_add(a.low, b.low), vec_add(a.high, b.high)};
}

static inline cvec cvec_fma(cvec a, cvec b, cvec c) {
    return (cvec){vec_fma_pairs(a.low, b.low, c.low), vec_fma_pairs(a.high, b.high, c.high)};
}

static inline cvec cvec_mul(cvec a, cvec b) {
    return cvec_fma(a, b, cvec_zero());
}

static inline cvec cvec_keep(unsigned mask, cvec v) {
    return (cvec){vec_keep(both_parts(mask), v.low), vec_keep(both_parts(mask >> 4), v.high)};
}

static inline cvec cvec_clear_odd(ivec flags, cvec v) {
    return cvec_keep(~ivec_odd(flags), v);
}

static inline cvec cvec_load_where(unsigned mask, const lane_value *from) {
    return (cvec){vec_load_where(both_parts(mask), (const real *)from),
                  vec_load_where(both_parts(mask >> 4), (const real *)from + LANES)};
}

static inline cvec cvec_fma_where(unsigned mask, cvec a, cvec b, cvec c) {
    return cvec_fma(a, cvec_keep(mask, b), c);
}

static inline cvec cvec_spread(lane_value value) {
    const real *z = (const real *)&value;
    vec four = vec_of_pairs(z, z, z, z);
    return (cvec){four, four};
}

static inline cvec cvec_load_dealt(unsigned mask, const lane_value *from) {
    const lane_value *rest = from + __builtin_popcount(mask & 15);
    return (cvec){vec_load_dealt(both_parts(mask), (const real *)from),
                  vec_load_dealt(both_parts(mask >> 4), (const real *)rest)};
}

#define GATHER_HALF(x, at)                                                                         \
    vec_of_pairs((const real *)&(x)[(at)[0]], (const real *)&(x)[(at)[1]],                         \
                 (const real *)&(x)[(at)[2]], (const real *)&(x)[(at)[3]])
#define VEC_GATHER(x, at) ((cvec){GATHER_HALF(x, at), GATHER_HALF(x, (at) + 4)})

#define vec cvec
#define vec_zero cvec_zero
#define vec_load cvec_load
#define vec_store cvec_store
#define vec_add cvec_add
#define vec_mul cvec_mul
#define vec_fma cvec_fma
#define vec_keep cvec_keep
#define vec_clear_odd cvec_clear_odd
#define vec_load_where cvec_load_where
#define vec_fma_where cvec_fma_where
#define vec_spread cvec_spread
#define vec_load_dealt cvec_load_dealt

#endif
