/* The terms of a quad in the cycle's loops, for vectors of type `real`. A GPU's lane adds them up
 * one by one, and a CPU keeps a vector of four sums. */
#ifndef WEFT_SOLVE_AMG_QUAD_SUMS_H
#define WEFT_SOLVE_AMG_QUAD_SUMS_H

#include "device/parallel.h"
#include "solve/amg/storage.h"

WEFT_STEP uint32_t column_mask(const weft_amg_rows *m) {
    return (1U << m->column_bits) - 1;
}

#ifdef __CUDACC__

typedef real quad_sum;

WEFT_STEP real total_of(const quad_sum *sum) {
    return *sum;
}

WEFT_STEP void gather(const weft_amg_rows *m, uint32_t at, weft_amg_quad quad, const real *x,
                      real *elements) {
#pragma unroll
    for (int k = 0; k < WEFT_AMG_QUAD; k++)
        quad.words[k] &= column_mask(m);
    if (m->wide_columns)
        quad = m->wide_columns[at];
#pragma unroll
    for (int k = 0; k < WEFT_AMG_QUAD; k++)
        elements[k] = x[m->base + quad.words[k]];
}

WEFT_STEP void add_links(const weft_amg_rows *m, uint32_t at, const real *x, real own,
                         quad_sum *products) {
    weft_amg_quad quad = m->quads[at];
    real others[WEFT_AMG_QUAD];
    gather(m, at, quad, x, others);
#pragma unroll
    for (int k = 0; k < WEFT_AMG_QUAD; k++) {
        real link = weft_amg_link_of(quad.words[k] & ~column_mask(m));
        *products += link * (own - others[k]);
    }
}

WEFT_STEP void add_weights(const weft_amg_rows *m, uint32_t at, weft_amg_quad quad, const real *x,
                           quad_sum *units) {
    real elements[WEFT_AMG_QUAD];
    gather(m, at, quad, x, elements);
#pragma unroll
    for (int k = 0; k < WEFT_AMG_QUAD; k++)
        *units += (real)(int32_t)(quad.words[k] >> WEFT_AMG_WEIGHT_COLUMN_BITS) * elements[k];
}

#else

typedef real quad_sum __attribute__((vector_size(WEFT_AMG_QUAD * sizeof(real))));
typedef float quad_floats __attribute__((vector_size(sizeof(weft_amg_quad))));
typedef uint32_t quad_words __attribute__((vector_size(sizeof(weft_amg_quad))));
typedef int32_t quad_units __attribute__((vector_size(sizeof(weft_amg_quad))));

WEFT_STEP real total_of(const quad_sum *sum) {
    return ((*sum)[0] + (*sum)[2]) + ((*sum)[1] + (*sum)[3]);
}

WEFT_STEP quad_words words_of(weft_amg_quad quad) {
    quad_words words;
    __builtin_memcpy(&words, &quad, sizeof words);
    return words;
}

WEFT_STEP void gather(const weft_amg_rows *m, uint32_t at, weft_amg_quad quad, const real *x,
                      quad_sum *elements) {
    uint32_t mask = column_mask(m);
    const uint32_t *wide = m->wide_columns ? m->wide_columns[at].words : NULL;
    *elements =
        wide ? (quad_sum){x[m->base + wide[0]], x[m->base + wide[1]], x[m->base + wide[2]],
                          x[m->base + wide[3]]}
             : (quad_sum){x[m->base + (quad.words[0] & mask)], x[m->base + (quad.words[1] & mask)],
                          x[m->base + (quad.words[2] & mask)], x[m->base + (quad.words[3] & mask)]};
}

WEFT_STEP void add_links(const weft_amg_rows *m, uint32_t at, const real *x, real own,
                         quad_sum *products) {
    quad_sum others, link = __builtin_convertvector(
                         (quad_floats)(words_of(m->quads[at]) & ~column_mask(m)), quad_sum);
    gather(m, at, m->quads[at], x, &others);
    *products += link * (own - others);
}

WEFT_STEP void add_weights(const weft_amg_rows *m, uint32_t at, weft_amg_quad quad, const real *x,
                           quad_sum *units) {
    quad_sum elements;
    gather(m, at, quad, x, &elements);
    *units += __builtin_convertvector((quad_units)(words_of(quad) >> WEFT_AMG_WEIGHT_COLUMN_BITS),
                                      quad_sum) *
              elements;
}

#endif
#endif
