/* The epilogue on the CPU, for kernels that are compiled through simd.h. */
#ifndef WEFT_SPARSE_FORMATS_EPILOGUE_CPU_H
#define WEFT_SPARSE_FORMATS_EPILOGUE_CPU_H

#include "device/cpu/simd.h"
#include "sparse/formats/epilogue.h"

#include <math.h>

static inline bool epilogue_skips(const weft_epilogue *epilogue) {
    return epilogue->skip && *epilogue->skip;
}

static inline void scale_rows(int count, real alpha, const real *restrict sums, real beta,
                              real *y) {
    if (beta == 0) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            y[i] = alpha * sums[i];
        return;
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        real term = alpha * sums[i], kept = beta * y[i]; /* apart, so that no lane fuses them */
        y[i] = term + kept;
    }
}

/* With a sum for each lane, whose order no alignment changes. */
static inline double dot_rows(int count, const real *a, const real *b) {
    double lanes[LANES] = {0};
    int i = 0;
    for (; i + LANES <= count; i += LANES)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += (double)a[i + lane] * b[i + lane];
    for (; i < count; i++)
        lanes[0] += (double)a[i] * b[i];
    return (lanes[0] + lanes[4]) + (lanes[1] + lanes[5]) +
           ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]));
}

#ifdef WEFT_COMPLEX

typedef struct two_parts {
    real re, im;
} two_parts;

#define FUSED(a, b, c) _Generic(a, float : fmaf, default : fma)(a, b, c)

/* A real factor scales each part alone, so that an infinity in one does not make the other a NaN.
 * The rest is fused outright, since GCC's vectoriser would fuse it in only some of the rows. */
static inline two_parts scaled(two_parts by, const real *z) {
    if (by.im == 0)
        return by.re == 0 ? (two_parts){0, 0} : (two_parts){by.re * z[0], by.re * z[1]};
    return (two_parts){FUSED(-by.im, z[1], by.re * z[0]), FUSED(by.im, z[0], by.re * z[1])};
}

static inline double end_rows(const weft_epilogue *epilogue, int64_t first, int count,
                              const lane_value *restrict numbers) {
    two_parts alpha = {(real)(epilogue->device_alpha ? *epilogue->device_alpha : epilogue->alpha),
                       (real)epilogue->alpha_imaginary};
    two_parts beta = {(real)(epilogue->device_beta ? *epilogue->device_beta : epilogue->beta),
                      (real)epilogue->beta_imaginary};
    if (epilogue->accumulates)
        beta = (two_parts){1, 0};
    real *y = epilogue->y;
    const real *sums = (const real *)numbers;
    const real *dot_with = epilogue->dot_parts ? epilogue->dot_with : NULL;
    if (count > 0 && !epilogue->row_map && !epilogue->accumulates && alpha.re != 0 &&
        alpha.im == 0 && beta.im == 0) {
        scale_rows(2 * count, alpha.re, sums, beta.re, y + 2 * first);
        return dot_with ? dot_rows(2 * count, dot_with + 2 * first, y + 2 * first) : 0;
    }
    double dot = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t at = 2 * (epilogue->row_map ? epilogue->row_map[first + i] : first + i);
        two_parts term = scaled(alpha, sums + 2 * i), result = term;
        if (beta.re != 0 || beta.im != 0) {
            two_parts kept = scaled(beta, y + at);
            result = (two_parts){term.re + kept.re, term.im + kept.im};
        }
        y[at] = result.re;
        y[at + 1] = result.im;
        two_parts counted = epilogue->accumulates ? term : result;
        if (dot_with)
            dot += (double)dot_with[at] * counted.re + (double)dot_with[at + 1] * counted.im;
    }
    return dot;
}

#else

/* Ends `count` rows from `first` on, given their sums. Returns their share of the dot product. */
static inline double end_rows(const weft_epilogue *epilogue, int64_t first, int count,
                              const real *restrict sums) {
    real alpha = (real)(epilogue->device_alpha ? *epilogue->device_alpha : epilogue->alpha);
    real beta = (real)(epilogue->device_beta ? *epilogue->device_beta : epilogue->beta);
    real *y = epilogue->y;
    if (epilogue->accumulates)
        beta = 1;
    const real *dot_with = epilogue->dot_parts ? epilogue->dot_with : NULL;
    if (!epilogue->row_map && !epilogue->accumulates && alpha != 0) {
        scale_rows(count, alpha, sums, beta, y + first);
        return dot_with ? dot_rows(count, dot_with + first, y + first) : 0;
    }
    double dot = 0;
    for (int i = 0; i < count; i++) {
        int64_t row = epilogue->row_map ? epilogue->row_map[first + i] : first + i;
        real term = alpha == 0 ? 0 : alpha * sums[i];
        real result = beta == 0 ? term : term + beta * y[row];
        y[row] = result;
        if (dot_with)
            dot += (double)dot_with[row] * (epilogue->accumulates ? term : result);
    }
    return dot;
}

#endif

#endif
