/* The epilogue on the CPU, for kernels that are compiled through simd.h. */
#ifndef WEFT_SPARSE_EPILOGUE_CPU_H
#define WEFT_SPARSE_EPILOGUE_CPU_H

#include "device/cpu/simd.h"
#include "sparse/epilogue.h"

static inline bool epilogue_skips(const weft_epilogue *epilogue) {
    return epilogue->skip && *epilogue->skip;
}

/* Ends `count` rows from `first` on, given their sums. Returns their share of the dot product. */
static inline double end_rows(const weft_epilogue *epilogue, int64_t first, int count,
                              const real *restrict sums) {
    real alpha = (real)(epilogue->device_alpha ? *epilogue->device_alpha : epilogue->alpha);
    real beta = (real)(epilogue->device_beta ? *epilogue->device_beta : epilogue->beta);
    real *y = epilogue->y;
    if (epilogue->adds)
        beta = 1;
    if (!epilogue->row_map && !epilogue->dot && alpha != 0 && beta == 0) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            y[first + i] = alpha * sums[i];
        return 0;
    }
    const real *dot_with = epilogue->dot ? epilogue->dot_with : NULL;
    double dot = 0;
    for (int i = 0; i < count; i++) {
        int64_t row = epilogue->row_map ? epilogue->row_map[first + i] : first + i;
        real term = alpha == 0 ? 0 : alpha * sums[i];
        real result = beta == 0 ? term : term + beta * y[row];
        y[row] = result;
        if (dot_with)
            dot += (double)dot_with[row] * (epilogue->adds ? term : result);
    }
    return dot;
}

#endif
