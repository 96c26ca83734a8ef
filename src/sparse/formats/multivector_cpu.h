/* What the CPU's SpMM kernels share. It is compiled through simd.h. */
#ifndef WEFT_SPARSE_FORMATS_MULTIVECTOR_CPU_H
#define WEFT_SPARSE_FORMATS_MULTIVECTOR_CPU_H

#include "device/cpu/simd.h"
#include "sparse/formats/epilogue.h"
#include "sparse/formats/multivector.h"

#include <math.h>

_Static_assert((int)WEFT_SPMM_VECTORS == (int)LANES, "a row of X fills one SIMD vector");

#define EACH_ROW(i) _Pragma("GCC unroll 8") for (int(i) = 0; (i) < LANES; (i)++)

/* For vectors that lie one after another, which the SpMV's own code multiplies. */
static inline const lane_value *x_of_vector(const weft_spmm_pass *pass, int vector) {
    return (const lane_value *)pass->x.data + vector * pass->x.vector_stride;
}

static inline weft_epilogue epilogue_of_vector(const weft_spmm_pass *pass, int vector) {
    return (weft_epilogue){(lane_value *)pass->y.data + vector * pass->y.vector_stride,
                           pass->alpha,
                           pass->beta,
                           .alpha_imaginary = pass->alpha_imaginary,
                           .beta_imaginary = pass->beta_imaginary,
                           .row_map = pass->row_map};
}

#ifndef WEFT_COMPLEX

/* The rest is for a real, interleaved X, with a vector in each lane. `is_full` is a constant that
 * says whether all lanes have one. */
static inline __attribute__((always_inline)) vec add_entry(const weft_spmm_pass *pass, bool is_full,
                                                           real value, int64_t column, vec sums) {
    const real *x = (const real *)pass->x.data + column * pass->x.row_stride;
    return vec_fma(vec_spread(value),
                   is_full ? vec_load(x) : vec_load_where((1U << pass->count) - 1, x), sums);
}

static inline bool has_nan(vec sums) {
    real lanes[LANES];
    int found = 0;
    vec_store(lanes, sums);
#pragma omp simd reduction(| : found)
    for (int lane = 0; lane < LANES; lane++)
        found |= isnan(lanes[lane]);
    return found;
}

/* It rounds as the SpMV's epilogue does. Adding 0 gives a zero one sign. */
static inline void end_interleaved_row(const weft_spmm_pass *pass, int64_t row, vec sums) {
    real alpha = (real)pass->alpha, beta = (real)pass->beta;
    real *y =
        (real *)pass->y.data + (pass->row_map ? pass->row_map[row] : row) * pass->y.row_stride;
    vec terms = alpha == 0 ? vec_zero() : vec_mul(vec_spread(alpha), vec_add(sums, vec_zero()));
    if (pass->count == LANES && pass->y.vector_stride == 1) {
        vec_store(y, beta == 0 ? terms : vec_add(terms, vec_mul(vec_spread(beta), vec_load(y))));
        return;
    }
    real lanes[LANES];
    vec_store(lanes, terms);
    for (int vector = 0; vector < pass->count; vector++, y += pass->y.vector_stride) {
        real kept = beta == 0 ? 0 : beta * *y;
        *y = beta == 0 ? lanes[vector] : lanes[vector] + kept;
    }
}

#endif

#endif
