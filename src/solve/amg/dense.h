/* The inverse of a small dense matrix that may be singular, on either device. */
#ifndef WEFT_SOLVE_AMG_DENSE_H
#define WEFT_SOLVE_AMG_DENSE_H

#include "core/anywhere.h"

#include <math.h>
#include <stdbool.h>

/* A pivot below these shares of its noise scale is rounding. Blocks are noisier, since their
 * prolongators hold the near-null vectors only to f32. */
#define WEFT_AMG_SCALAR_NOISE 2e-14
#define WEFT_AMG_BLOCK_NOISE 1e-12

/* Gauss-Jordan elimination in place. An unknown whose pivot is at most `noise` times its scale is
 * held at 0, which gives a generalised inverse that is symmetric if the matrix is. With
 * `is_definite` that goes for negative pivots too. */
WEFT_ANYWHERE void weft_amg_invert(double *m, int n, const double *scales, double noise,
                                   bool is_definite) {
    for (int k = 0; k < n; k++) {
        double *row = m + k * n, pivot = row[k];
        bool is_sound = (is_definite ? pivot : fabs(pivot)) > noise * scales[k];
        double inverse = is_sound ? 1 / pivot : 0;
        row[k] = 1;
        for (int j = 0; j < n; j++)
            row[j] *= inverse;
        for (double *other = m; other < m + n * n; other += n) {
            if (other == row)
                continue;
            double factor = other[k];
            other[k] = 0;
            for (int j = 0; j < n; j++)
                other[j] -= factor * row[j];
        }
    }
}

#endif
