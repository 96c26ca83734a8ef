// The gather kernel: to[i] = from[picks[i]].
#include "core/numbers.h"
#include "device/cuda/launch.cuh"
#include "device/cuda/launchers.h"

namespace {

constexpr int THREADS = 256;

// A complex number, which is aligned only as its parts are.
template <class Word> struct TwoWords { Word word[2]; };

template <class Bits>
__global__ void gather(Bits *to, const Bits *from, const uint32_t *picks, int64_t count) {
    int64_t at = thread_in_grid();
    uint32_t pick = at < count ? picks[at] : 0;
    pdl_wait();
    if (at < count)
        to[at] = from[pick];
}

template <class Bits>
weft_status launch_gather(const weft_stream *stream, void *to, const void *from,
                          const uint32_t *picks, int64_t count) {
    return launch(stream, {weft_ceil_div(count, THREADS), THREADS}, gather<Bits>,
                  static_cast<Bits *>(to), static_cast<const Bits *>(from), picks, count);
}

} // namespace

weft_status weft_cuda_gather(const weft_stream *stream, void *to, const void *from,
                             const uint32_t *picks, int64_t count, size_t element_bytes) {
    if (element_bytes == 16)
        return launch_gather<TwoWords<uint64_t>>(stream, to, from, picks, count);
    if (element_bytes == 8 && reinterpret_cast<uintptr_t>(from) % 8 != 0)
        return launch_gather<TwoWords<uint32_t>>(stream, to, from, picks, count);
    return element_bytes == 4 ? launch_gather<uint32_t>(stream, to, from, picks, count)
                              : launch_gather<uint64_t>(stream, to, from, picks, count);
}

// All kernels but Hopper's own are built for the same architectures, so one speaks for them.
bool weft_cuda_kernels_have_pdl(void) {
    cudaFuncAttributes attributes = {};
    if (cudaFuncGetAttributes(&attributes, gather<uint32_t>) != cudaSuccess)
        cudaGetLastError();
    return attributes.ptxVersion >= 90;
}
