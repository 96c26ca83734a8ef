#include "sparse/values.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"

enum {
    TASK_VALUES = 1 << 15
};

static inline double entry_value(const weft_fill *fill, uint32_t entry) {
    const weft_value_map *map = &fill->map;
    if (!map->merge_start)
        return weft_real_at(fill->given, fill->type, map->order ? map->order[entry] : entry);
    double sum = -0.0; /* which, unlike 0, changes no first term */
    for (uint32_t at = map->merge_start[entry]; at < map->merge_start[entry + 1]; at++)
        sum += weft_real_at(fill->given, fill->type, map->order[at]);
    return sum;
}

static void fill_task(const void *argument, int64_t task) {
    const weft_fill fill = *(const weft_fill *)argument;
    int64_t end = weft_min(fill.count, (task + 1) * TASK_VALUES);
    for (int64_t at = task * TASK_VALUES; at < end; at++) {
        uint32_t entry = fill.sources[at];
        weft_set_real(fill.stored, fill.type, at,
                      entry == WEFT_NO_ENTRY ? 0 : entry_value(&fill, entry));
    }
}

weft_status weft_fill_values(const weft_stream *stream, const weft_fill *fill) {
#ifdef WEFT_WITH_CUDA
    if (weft_is_gpu(stream->device))
        return weft_fill_values_cuda(stream, fill);
#endif
    weft_cpu_run(stream, weft_ceil_div(fill->count, TASK_VALUES), fill_task, fill);
    return WEFT_OK;
}
