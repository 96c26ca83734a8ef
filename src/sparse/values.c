#include "sparse/values.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"

enum {
    TASK_VALUES = 1 << 15
};

static void fill_task(const void *argument, int64_t task) {
    const weft_fill fill = *(const weft_fill *)argument;
    int64_t end = weft_min(fill.count, (task + 1) * TASK_VALUES);
    for (int64_t at = task * TASK_VALUES; at < end; at++)
        weft_set_real(fill.stored, fill.type, at, weft_source_value(&fill, fill.sources[at]));
}

weft_status weft_fill_values(const weft_stream *stream, const weft_fill *fill) {
#ifdef WEFT_WITH_CUDA
    if (weft_is_gpu(stream->device))
        return weft_fill_values_cuda(stream, fill);
#endif
    weft_cpu_run(stream, weft_ceil_div(fill->count, TASK_VALUES), fill_task, fill);
    return WEFT_OK;
}
