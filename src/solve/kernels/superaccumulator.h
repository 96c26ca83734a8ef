/* A superaccumulator: sums of doubles without rounding, which no order of the terms can change.
 *
 * A sum is a long integer, in digits of 40 bits that cover the range of a double. Adding a digit's
 * magic number to a term, and taking it away again, rounds the term to that digit's unit. Up to
 * WEFT_EXACT_TERMS such parts add up without error, and what is left goes on to lower digits. */
#ifndef WEFT_SOLVE_KERNELS_SUPERACCUMULATOR_H
#define WEFT_SOLVE_KERNELS_SUPERACCUMULATOR_H

#include "core/numbers.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    WEFT_DIGIT_BITS = 40,
    WEFT_HIGHEST_DIGIT = 51, /* that has a magic number; the next takes its carries */
    WEFT_SPOILED = 53,       /* the word that counts terms which were too large, or NaN */
    WEFT_EXACT_WORDS = 54,
    WEFT_EXACT_TERMS = 1024
};

/* The digit to start from, for terms whose sizes add up to `size`. */
WEFT_ANYWHERE int weft_digit_for(double size) {
    int exponent = (int)(weft_bits_of_double(size) >> 52 & 0x7ff);
    return (exponent + 51) / WEFT_DIGIT_BITS;
}

/* After `digit` has been taken from terms, of which `size` is left. */
WEFT_ANYWHERE int weft_next_digit(int digit, double size) {
    return size == 0 ? -1 : weft_digit_for(size) < digit ? weft_digit_for(size) : digit - 1;
}

WEFT_ANYWHERE double weft_magic(int digit) {
    int64_t bits = (int64_t)(WEFT_DIGIT_BITS * digit + 1) << 52 | INT64_C(1) << 51;
    double magic;
    memcpy(&magic, &bits, sizeof magic);
    return magic;
}

/* A sum of parts, in its digit's units. */
WEFT_ANYWHERE int64_t weft_units(double sum, double magic) {
    return weft_bits_of_double(sum + magic) - weft_bits_of_double(magic);
}

/* Adding these two to a digit and to the next keeps both far from overflowing. */
WEFT_ANYWHERE int64_t weft_low_units(int64_t units) {
    return units & ((INT64_C(1) << WEFT_DIGIT_BITS) - 1);
}

WEFT_ANYWHERE int64_t weft_carried_units(int64_t units) {
    return units >> WEFT_DIGIT_BITS;
}

/* Leaves the sign in the last digit alone, so that equal sums have equal digits. */
WEFT_ANYWHERE void weft_exact_carry(int64_t *words) {
    for (int digit = 0; digit <= WEFT_HIGHEST_DIGIT; digit++) {
        words[digit + 1] += weft_carried_units(words[digit]);
        words[digit] = weft_low_units(words[digit]);
    }
}

/* Within two roundings. It changes the words. */
WEFT_ANYWHERE double weft_exact_value(int64_t *words) {
    if (words[WEFT_SPOILED])
        return NAN;
    weft_exact_carry(words);
    bool is_negative = words[WEFT_HIGHEST_DIGIT + 1] < 0;
    for (int digit = 0; is_negative && digit < WEFT_SPOILED; digit++)
        words[digit] = -words[digit];
    if (is_negative)
        weft_exact_carry(words);
    double value = 0;
    for (int digit = 0; digit < WEFT_SPOILED; digit++)
        if (words[digit])
            value += ldexp((double)words[digit], WEFT_DIGIT_BITS * digit - 1074);
    return is_negative ? -value : value;
}

#endif
