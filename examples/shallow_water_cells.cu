// The GPU kernels of the shallow-water example.
#include "shallow_water_cells.h"

#include <cuda_runtime.h>

namespace {

constexpr unsigned THREADS = 256;

template <stage WHAT> __global__ void update(const cells s, unsigned columns, unsigned count) {
    unsigned cell = blockIdx.x * THREADS + threadIdx.x;
    if (cell < count)
        update_cell(&s, WHAT, s.offset[0] + cell / columns, s.offset[1] + cell % columns,
                    WHAT == PREDICT ? *s.dt : 0);
}

} // namespace

int update_on_gpu(cells s, stage what, void *stream) {
    unsigned count = s.extent[0] * s.extent[1];
    auto kernel = what == PREDICT   ? update<PREDICT>
                  : what == CORRECT ? update<CORRECT>
                                    : update<ACCUMULATE>;
    kernel<<<(count + THREADS - 1) / THREADS, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        s, s.extent[1], count);
    return cudaGetLastError();
}
