// For-each, reduce, scan and sort on the GPU. The last two are CUB's.
#include "core/numbers.h"
#include "device/cuda/launchers.h"
#include "device/cuda/tally.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace {

constexpr int MERGING_THREADS = 8 * WARP;
// More than run at once, so that uneven items even out.
constexpr int PARTS_PER_MULTIPROCESSOR = 16;

// A block for each field.
__global__ void merge_parts(weft_tally *parts, int count, weft_tally *total) {
    __shared__ int64_t of_warps[MERGING_THREADS / WARP];
    int field = blockIdx.x;
    int64_t value = empty_field(field);
    pdl_wait();
#pragma unroll 8
    for (int part = threadIdx.x; part < count; part += MERGING_THREADS)
        value = merge_field(field, value, field_of(parts[part], field));
    value = merge_in_warp(field, value, WARP);
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (int warp = 1; warp < MERGING_THREADS / WARP; warp++)
        value = merge_field(field, value, of_warps[warp]);
    field_of(*total, field) = value;
}

// Runs `work` on temporary memory.
template <class Work> weft_status with_memory(const weft_stream *stream, size_t bytes, Work work) {
    void *memory = nullptr;
    WEFT_TRY(stream->device->ops->allocate_pooled(stream, bytes, &memory));
    weft_status status = work(memory);
    stream->device->ops->release_pooled(stream, memory);
    return status;
}

// CUB's calls first say how much memory they need.
template <class Call>
weft_status run_cub(const weft_stream *stream, const char *action, Call call) {
    size_t bytes = 0;
    WEFT_TRY(weft_cuda_check(call(nullptr, bytes), action));
    return with_memory(stream, bytes,
                       [&](void *memory) { return weft_cuda_check(call(memory, bytes), action); });
}

template <class Key> weft_status sort(const weft_stream *stream, weft_sorting *s) {
    cub::DoubleBuffer<Key> keys(static_cast<Key *>(s->keys[0]), static_cast<Key *>(s->keys[1]));
    cub::DoubleBuffer<uint32_t> values(s->values[0], s->values[1]);
    WEFT_TRY(run_cub(stream, "sort", [&](void *memory, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, values,
                                               static_cast<uint32_t>(s->count), 0, s->bits,
                                               static_cast<cudaStream_t>(stream->handle));
    }));
    *s = {{keys.Current(), keys.Alternate()},
          {values.Current(), values.Alternate()},
          s->count,
          s->key_bytes,
          s->bits};
    return WEFT_OK;
}

} // namespace

weft_status weft_cuda_for_each(const weft_stream *stream, const weft_parallel_loop *loop,
                               weft_range range, const void *arguments, weft_tally *total) {
    if (!total || range.count == 0)
        return range.count > 0 ? loop->cuda(stream, arguments, range, nullptr, nullptr) : WEFT_OK;
    int64_t count = PARTS_PER_MULTIPROCESSOR * stream->device->multiprocessors;
    return with_memory(stream, (count + 1) * sizeof *total, [&](void *memory) {
        auto *merged = static_cast<weft_tally *>(memory), *parts = merged + 1;
        WEFT_TRY(loop->cuda(stream, arguments, range, parts, &count));
        WEFT_TRY(launch(stream, {TALLY_FIELDS, MERGING_THREADS}, merge_parts, parts,
                        static_cast<int>(count), merged));
        return weft_device_copy(stream, total, merged, sizeof *total);
    });
}

weft_status weft_cuda_scan(const weft_stream *stream, uint32_t *counts, int64_t count) {
#if CUB_VERSION < 200800 // whose scan counts in int
    if (count > INT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "over 2^31 entries on a GPU need CUDA 12.9 or newer");
#endif
    return run_cub(stream, "add up counts", [&](void *memory, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(memory, bytes, counts, counts,
                                             static_cast<uint32_t>(count),
                                             static_cast<cudaStream_t>(stream->handle));
    });
}

weft_status weft_cuda_sort(const weft_stream *stream, weft_sorting *sorting) {
    return sorting->key_bytes == 4 ? sort<uint32_t>(stream, sorting)
                                   : sort<uint64_t>(stream, sorting);
}
