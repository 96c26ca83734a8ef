/* What a solver knows of each of this rank's rows while it is set up. */
#ifndef WEFT_SOLVE_ROW_STATISTICS_H
#define WEFT_SOLVE_ROW_STATISTICS_H

#include "core/anywhere.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* A row whose other entries add up to less than this share of its diagonal needs no coarse level.
 * Identity and penalty rows are of that kind. */
#define WEFT_DOMINATED 0.1

/* Device arrays with an element for each of the caller's rows, so one for a complex row too. */
typedef struct weft_row_statistics {
    double *diagonal;
    double *imaginary; /* of a complex diagonal; else null */
    double *size;      /* the sum of the magnitudes of all parts but the real diagonal */
    double *largest;   /* of all its parts */
    uint16_t *near;    /* see sparse/csr/dense_blocks.h */
} weft_row_statistics;

/* Unlike hypot, this rounds alike on both devices. */
WEFT_ANYWHERE double weft_magnitude(double re, double im) {
    if (im == 0)
        return fabs(re);
    double large = fmax(fabs(re), fabs(im));
    double ratio = fmin(fabs(re), fabs(im)) / large;
    return large * sqrt(1 + ratio * ratio);
}

/* Whether a row's sum is no more than the rounding errors of entries whose magnitudes add up to
 * `size`. In f64 that allows for a file of 15 digits. */
WEFT_ANYWHERE bool weft_is_zero_sum(double sum, double size, bool is_single) {
    return fabs(sum) <= (is_single ? 1.2e-7 : 5e-15) * size;
}

/* The caller's row for one of the real form. */
WEFT_ANYWHERE int64_t weft_callers_row(const weft_row_statistics *rows, int64_t real_row) {
    return rows->imaginary ? real_row / 2 : real_row;
}

WEFT_ANYWHERE double weft_diagonal_size(const weft_row_statistics *rows, int64_t row) {
    return weft_magnitude(rows->diagonal[row], rows->imaginary ? rows->imaginary[row] : 0);
}

#endif
