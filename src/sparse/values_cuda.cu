#include "core/numbers.h"
#include "device/cuda/launch.cuh"
#include "sparse/values.h"

namespace {

constexpr int THREADS = 256;

template <class T> __device__ T entry_value(const T *given, weft_value_map map, uint32_t entry) {
    if (!map.merge_start)
        return given[map.order ? map.order[entry] : entry];
    double sum = -0.0; // which, unlike 0, changes no first term
    for (uint32_t at = map.merge_start[entry]; at < map.merge_start[entry + 1]; at++)
        sum += given[map.order[at]];
    return static_cast<T>(sum);
}

template <class T> __global__ void fill_values(weft_fill fill) {
    int64_t at = thread_in_grid();
    wait_for_earlier_work();
    if (at >= fill.count)
        return;
    uint32_t entry = fill.sources[at];
    static_cast<T *>(fill.stored)[at] =
        entry == WEFT_NO_ENTRY ? 0
                               : entry_value(static_cast<const T *>(fill.given), fill.map, entry);
}

} // namespace

weft_status weft_fill_values_cuda(const weft_stream *stream, const weft_fill *fill) {
    return launch(stream, {weft_ceil_div(fill->count, THREADS), THREADS},
                  fill->type == WEFT_F32 ? fill_values<float> : fill_values<double>, *fill);
}
