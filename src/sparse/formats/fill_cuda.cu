// The gather of a format's values on the GPU, with one thread for each.
#include "core/numbers.h"
#include "device/cuda/launch.cuh"
#include "sparse/formats/values.h"

namespace {

constexpr int THREADS = 256;

__global__ void fill_values(weft_fill fill) {
    int64_t nth = static_cast<int64_t>(blockIdx.x / fill.diagonals) * THREADS + threadIdx.x;
    int64_t at = blockIdx.x % fill.diagonals * fill.count + nth;
    pdl_wait();
    if (nth < fill.count)
        weft_store_value(&fill, at);
}

} // namespace

weft_status weft_fill_values_cuda(const weft_stream *stream, const weft_fill *fill) {
    return launch(stream, {weft_ceil_div(fill->count, THREADS) * fill->diagonals, THREADS},
                  fill_values, *fill);
}
