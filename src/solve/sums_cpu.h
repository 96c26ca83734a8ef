/* Plain and exact sums on the CPU. An array of terms has room for a multiple of
 * WEFT_TERMS_AT_ONCE, and weft_plain_sum fills that up with zeros. */
#ifndef WEFT_SOLVE_SUMS_CPU_H
#define WEFT_SOLVE_SUMS_CPU_H

#include "solve/exact.h"

enum {
#if defined(__AVX512F__)
    WEFT_TERM_LANES = 8,
#elif defined(__AVX__)
    WEFT_TERM_LANES = 4,
#else
    WEFT_TERM_LANES = 2,
#endif
    WEFT_SIDE_SUMS = 4, /* that are kept side by side, since one would wait for each addition */
    WEFT_TERMS_AT_ONCE = WEFT_SIDE_SUMS * WEFT_TERM_LANES
};

typedef double weft_term_lanes __attribute__((vector_size(8 * WEFT_TERM_LANES), aligned(8)));
typedef int64_t weft_bit_lanes __attribute__((vector_size(8 * WEFT_TERM_LANES)));

static inline weft_term_lanes weft_sizes_of(weft_term_lanes terms) {
    return (weft_term_lanes)((weft_bit_lanes)terms & INT64_MAX);
}

static inline double weft_add_side_sums(const weft_term_lanes sums[WEFT_SIDE_SUMS]) {
    weft_term_lanes all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    double halves[2] = {all[0], all[1]};
#pragma GCC unroll 6
    for (int lane = 2; lane < WEFT_TERM_LANES; lane++)
        halves[lane % 2] += all[lane];
    return halves[0] + halves[1];
}

/* Of the terms, or of their sizes. */
static inline double weft_plain_sum(double *terms, int count, bool of_sizes) {
    for (; count % WEFT_TERMS_AT_ONCE != 0; count++)
        terms[count] = 0;
    weft_term_lanes sums[WEFT_SIDE_SUMS] = {0};
    for (int first = 0; first < count; first += WEFT_TERMS_AT_ONCE) {
        const weft_term_lanes *some = (const weft_term_lanes *)(terms + first);
#pragma GCC unroll 4
        for (int i = 0; i < WEFT_SIDE_SUMS; i++)
            sums[i] += of_sizes ? weft_sizes_of(some[i]) : some[i];
    }
    return weft_add_side_sums(sums);
}

/* Takes a digit from each term and returns their sum; *size is what is left of the terms. */
static inline double weft_take_digit(double *terms, int count, double magic, double *size) {
    weft_term_lanes sums[WEFT_SIDE_SUMS] = {0}, sizes[WEFT_SIDE_SUMS] = {0};
    for (int first = 0; first < count; first += WEFT_TERMS_AT_ONCE) {
        weft_term_lanes *some = (weft_term_lanes *)(terms + first);
#pragma GCC unroll 4
        for (int i = 0; i < WEFT_SIDE_SUMS; i++) {
            weft_term_lanes part = (some[i] + magic) - magic, left = some[i] - part;
            some[i] = left;
            sums[i] += part;
            sizes[i] += weft_sizes_of(left);
        }
    }
    *size = weft_add_side_sums(sizes);
    return weft_add_side_sums(sums);
}

/* Adds up to WEFT_EXACT_TERMS terms, and spoils them. */
static inline void weft_exact_add(int64_t *words, double *terms, int count) {
    double size = weft_plain_sum(terms, count, true);
    if (weft_digit_for(size) > WEFT_HIGHEST_DIGIT) {
        words[WEFT_SPOILED]++;
        return;
    }
    for (int digit = weft_next_digit(WEFT_SPOILED, size); digit >= 0;
         digit = weft_next_digit(digit, size)) {
        double magic = weft_magic(digit);
        int64_t units = weft_units(weft_take_digit(terms, count, magic, &size), magic);
        words[digit] += weft_low_units(units);
        words[digit + 1] += weft_carried_units(units);
    }
}

#endif
