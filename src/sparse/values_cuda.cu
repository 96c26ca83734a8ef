#include "core/numbers.h"
#include "device/cuda/launch.cuh"
#include "sparse/values.h"

namespace {

constexpr int THREADS = 256;

template <class T> __global__ void fill_values(weft_fill fill) {
    int64_t at = thread_in_grid();
    wait_for_earlier_work();
    if (at < fill.count)
        static_cast<T *>(fill.stored)[at] =
            static_cast<T>(weft_source_value(&fill, fill.sources[at]));
}

} // namespace

weft_status weft_fill_values_cuda(const weft_stream *stream, const weft_fill *fill) {
    return launch(stream, {weft_ceil_div(fill->count, THREADS), THREADS},
                  fill->type == WEFT_F32 ? fill_values<float> : fill_values<double>, *fill);
}
