// The gather of a format's values on the GPU.
#include "core/numbers.h"
#include "device/cuda/launch.cuh"
#include "sparse/formats/values.h"

namespace {

constexpr int THREADS = 256, BATCH = 8;

// For values that are only moved. A thread takes a batch of diagonals of one row, or of steps of a
// slice. Those are neighbours among the given values, so its loads share their sectors.
template <class Bits> __global__ void move_values(weft_fill fill) {
    unsigned batches = (fill.diagonals + BATCH - 1) / BATCH, batch = blockIdx.x % batches;
    int64_t thread = int64_t{blockIdx.x / batches} * THREADS + threadIdx.x;
    int64_t first = thread / WARP * WARP * BATCH + thread % WARP, step = WARP, end = fill.count;
    if (fill.diagonals > 1) {
        step = fill.count;
        first = int64_t{batch} * BATCH * step + thread;
        end = thread < fill.count ? fill.diagonals * step : 0;
    }
    uint32_t sources[BATCH];
    Bits values[BATCH];
    pdl_wait();
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        sources[i] = first + i * step < end ? fill.sources[first + i * step] : WEFT_NO_ENTRY;
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        if (fill.map.order && sources[i] != WEFT_NO_ENTRY)
            sources[i] = fill.map.order[sources[i]];
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        values[i] = sources[i] == WEFT_NO_ENTRY ? Bits{}
                                                : static_cast<const Bits *>(fill.given)[sources[i]];
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        if (first + i * step < end)
            static_cast<Bits *>(fill.stored)[first + i * step] = values[i];
}

bool only_moves(const weft_fill &fill) {
    return fill.sources && !weft_is_complex(fill.type) && !fill.map.merge_start;
}

weft_status launch_move(const weft_stream *stream, const weft_fill &fill) {
    int64_t blocks = fill.diagonals > 1
                         ? weft_ceil_div(fill.count, THREADS) * weft_ceil_div(fill.diagonals, BATCH)
                         : weft_ceil_div(fill.count, THREADS * BATCH);
    return launch(stream, {blocks, THREADS},
                  fill.type == WEFT_F32 ? move_values<uint32_t> : move_values<uint64_t>, fill);
}

__global__ void fill_values(weft_fill fill) {
    int64_t nth = static_cast<int64_t>(blockIdx.x / fill.diagonals) * THREADS + threadIdx.x;
    int64_t at = blockIdx.x % fill.diagonals * fill.count + nth;
    pdl_wait();
    if (nth < fill.count)
        weft_store_value(&fill, at);
}

} // namespace

weft_status weft_fill_values_cuda(const weft_stream *stream, const weft_fill *fill) {
    if (only_moves(*fill))
        return launch_move(stream, *fill);
    return launch(stream, {weft_ceil_div(fill->count, THREADS) * fill->diagonals, THREADS},
                  fill_values, *fill);
}
