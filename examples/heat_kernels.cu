// The GPU kernels of the heat example.
#include "heat_kernels.h"

#include <cuda_runtime.h>

namespace {

constexpr unsigned THREADS = 256;

__global__ void heat(heat_box box, unsigned cells) {
    unsigned cell = blockIdx.x * THREADS + threadIdx.x, line = cell / box.extent[2];
    int64_t at =
        line / box.extent[1] * box.plane + line % box.extent[1] * box.row + cell % box.extent[2];
    if (cell < cells)
        box.v[at] = heat_of(box.u + at, box.plane, box.row, *box.rate);
}

} // namespace

int heat_on_gpu(heat_box box, void *stream) {
    unsigned cells = box.extent[0] * box.extent[1] * box.extent[2];
    heat<<<(cells + THREADS - 1) / THREADS, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(box,
                                                                                             cells);
    return cudaGetLastError();
}
