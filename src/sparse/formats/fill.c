/* The gather of a format's values on the CPU, and the choice of device for it. */
#include "sparse/formats/values.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "device/kernels.h"

static int64_t task_length(const weft_fill *fill) {
    return (1 << 15) / fill->diagonals;
}

static void fill_task(const void *argument, int64_t task) {
    const weft_fill fill = *(const weft_fill *)argument;
    int64_t first = task * task_length(&fill),
            end = weft_min(fill.count, first + task_length(&fill));
    for (int64_t start = 0; start < fill.diagonals * fill.count; start += fill.count)
        for (int64_t at = start + first; at < start + end; at++)
            weft_store_value(&fill, at);
}

weft_status weft_fill_values(const weft_stream *stream, const weft_fill *fill) {
    if (weft_is_gpu(stream->device))
        return WEFT_CUDA_KERNEL(weft_fill_values_cuda)(stream, fill);
    weft_cpu_run(stream, weft_ceil_div(fill->count, task_length(fill)), fill_task, fill);
    return WEFT_OK;
}
