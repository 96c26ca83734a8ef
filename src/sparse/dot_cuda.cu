#include "sparse/dot.h"
#include "sparse/epilogue.cuh"

namespace {

constexpr int THREADS = 1024;

__global__ void finish_dot(weft_epilogue epilogue, int64_t parts) {
    wait_for_earlier_work();
    if (skips(epilogue))
        return;
    double sum = 0;
#pragma unroll 8
    for (int64_t i = threadIdx.x; i < parts; i += THREADS)
        sum += epilogue.dot_parts[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        *epilogue.dot += sum;
}

} // namespace

weft_status weft_finish_dot_cuda(const weft_stream *stream, const weft_epilogue *epilogue,
                                 int64_t parts) {
    return launch(stream, {1, THREADS}, finish_dot, *epilogue, parts);
}
