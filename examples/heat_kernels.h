/* One explicit step of the heat equation on a box of cells, for the CPU and for a GPU. */
#ifndef HEAT_KERNELS_H
#define HEAT_KERNELS_H

#include <stdint.h>

typedef struct heat_box {
    const double *u; /* both point to the box's first cell */
    double *v;
    int extent[3];
    int64_t plane, row; /* the strides of the first two dimensions */
    const double *rate; /* dt / dx^2, in the device's memory */
} heat_box;

#ifdef __CUDACC__
__device__
#endif
    static inline double
    heat_of(const double *u, int64_t plane, int64_t row, double rate) {
    return *u + rate * (u[-1] + u[1] + u[-row] + u[row] + u[-plane] + u[plane] - 6 * *u);
}

#ifdef __CUDACC__
extern "C"
#endif
    int
    heat_on_gpu(heat_box box, void *stream);

#ifndef __CUDACC__
static inline void heat_on_cpu(heat_box box, int threads) {
    const double rate = *box.rate;
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int i = 0; i < box.extent[0]; i++) {
        for (int j = 0; j < box.extent[1]; j++) {
            const double *restrict u = box.u + i * box.plane + j * box.row;
            double *restrict v = box.v + i * box.plane + j * box.row;
            for (int k = 0; k < box.extent[2]; k++)
                v[k] = heat_of(u + k, box.plane, box.row, rate);
        }
    }
}

/* Splits the n^3 cells of a block, which count from 1. Part 0 reads no ghost; 1 to 6 are its rim.
 */
static inline void heat_part(int n, int part, int64_t first[3], int64_t extent[3]) {
    int across = part ? (part - 1) / 2 : 3;
    for (int dim = 0; dim < 3; dim++) {
        first[dim] = dim < across ? 2 : dim == across && part % 2 == 0 ? n : 1;
        extent[dim] = dim < across ? n - 2 : dim == across ? 1 : n;
    }
}
#endif

#endif
