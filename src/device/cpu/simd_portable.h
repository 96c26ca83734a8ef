/* The operations of simd.h in plain C. */
#ifndef WEFT_DEVICE_SIMD_PORTABLE_H
#define WEFT_DEVICE_SIMD_PORTABLE_H

typedef struct vec {
    real lane[LANES];
} vec;

typedef struct ivec {
    int32_t lane[LANES];
} ivec;

#define EACH_LANE(i) _Pragma("GCC unroll 8") for (int(i) = 0; (i) < LANES; (i)++)

static inline vec vec_zero(void) {
    return (vec){{0}};
}

static inline vec vec_load(const real *from) {
    vec v;
    memcpy(v.lane, from, sizeof v.lane);
    return v;
}

static inline void vec_store(real *to, vec v) {
    memcpy(to, v.lane, sizeof v.lane);
}

static inline vec vec_add(vec a, vec b) {
    EACH_LANE(i) a.lane[i] += b.lane[i];
    return a;
}

static inline vec vec_mul(vec a, vec b) {
    EACH_LANE(i) a.lane[i] *= b.lane[i];
    return a;
}

/* a b + c */
static inline vec vec_fma(vec a, vec b, vec c) {
    return vec_add(vec_mul(a, b), c);
}

/* Zero outside the mask, even where v is not finite. */
static inline vec vec_keep(unsigned mask, vec v) {
    EACH_LANE(i) v.lane[i] = mask >> i & 1 ? v.lane[i] : 0;
    return v;
}

/* Reads nothing outside the mask, and gives zero there. */
static inline vec vec_load_where(unsigned mask, const real *from) {
    vec v;
    EACH_LANE(i) v.lane[i] = mask >> i & 1 ? from[i] : 0;
    return v;
}

/* a b + c within the mask and c outside it, given an `a` that is zero there. */
static inline vec vec_fma_where(unsigned mask, vec a, vec b, vec c) {
    return vec_fma(a, vec_keep(mask, b), c);
}

static inline vec vec_spread(real value) {
    vec v;
    EACH_LANE(i) v.lane[i] = value;
    return v;
}

/* Deals consecutive elements out to the lanes of the mask; the others become zero. It may read
 * eight. */
static inline vec vec_load_dealt(unsigned mask, const real *from) {
    vec dealt;
    unsigned next = 0;
    EACH_LANE(i) {
        dealt.lane[i] = from[next];
        next += mask >> i & 1;
    }
    return vec_keep(mask, dealt);
}

static inline vec vec_of(real a, real b, real c, real d, real e, real f, real g, real h) {
    return (vec){{a, b, c, d, e, f, g, h}};
}

static inline vec vec_of_pairs(const real *a, const real *b, const real *c, const real *d) {
    return vec_of(a[0], a[1], b[0], b[1], c[0], c[1], d[0], d[1]);
}

/* a b + c, where each pair of lanes is a complex number. */
static inline vec vec_fma_pairs(vec a, vec b, vec c) {
    vec re, im, turned;
    EACH_LANE(i) {
        re.lane[i] = a.lane[i & ~1];
        im.lane[i] = i & 1 ? a.lane[i] : -a.lane[i + 1];
        turned.lane[i] = b.lane[i ^ 1];
    }
    return vec_fma(re, b, vec_fma(im, turned, c));
}

static inline void ivec_store(uint32_t *to, ivec v) {
    memcpy(to, v.lane, sizeof v.lane);
}

static inline ivec ivec_load(const uint32_t *from) {
    ivec v;
    memcpy(v.lane, from, sizeof v.lane);
    return v;
}

static inline ivec ivec_load_narrow(const uint16_t *from) {
    ivec v;
    EACH_LANE(i) v.lane[i] = from[i];
    return v;
}

/* The mask of the lanes that exceed `bound`. */
static inline unsigned ivec_above(ivec v, int bound) {
    unsigned mask = 0;
    EACH_LANE(i) mask |= (unsigned)(v.lane[i] > bound) << i;
    return mask;
}

/* The mask of the lanes that are odd. */
static inline unsigned ivec_odd(ivec v) {
    unsigned mask = 0;
    EACH_LANE(i) mask |= ((unsigned)v.lane[i] & 1) << i;
    return mask;
}

static inline ivec ivec_halve(ivec v) {
    EACH_LANE(i) v.lane[i] = (int32_t)((uint32_t)v.lane[i] >> 1);
    return v;
}

/* Zeroes the lanes in which `flags` is odd. */
static inline vec vec_clear_odd(ivec flags, vec v) {
    EACH_LANE(i) v.lane[i] = flags.lane[i] & 1 ? 0 : v.lane[i];
    return v;
}

/* Replaces what lies above the lowest `bits` of each code by the lane of `pages` that it names. */
static inline ivec ivec_unpage(ivec codes, ivec pages, int bits) {
    EACH_LANE(i) {
        int32_t code = codes.lane[i];
        codes.lane[i] = pages.lane[code >> bits] << bits | (code & ((1 << bits) - 1));
    }
    return codes;
}

#endif
