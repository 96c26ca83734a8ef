/* Temporary device arrays, and the scans and sorts of the device table. */
#include "device/workspace.h"

#include "core/memory.h"
#include "core/numbers.h"

static void *read_pointer(const void *array) {
    void *memory;
    memcpy(&memory, array, sizeof memory);
    return memory;
}

weft_status weft_device_array(const weft_stream *stream, void *array, int64_t count,
                              size_t element_bytes) {
    void *memory = NULL;
    size_t bytes;
    if (count < 0 || __builtin_mul_overflow((size_t)count, element_bytes, &bytes))
        bytes = SIZE_MAX;
    weft_status status = stream->device->ops->allocate_pooled(stream, bytes, &memory);
    memory = status == WEFT_OK ? memory : NULL;
    memcpy(array, &memory, sizeof memory);
    return status;
}

weft_status weft_take(weft_workspace *work, void *array, int64_t count, size_t element_bytes) {
    WEFT_TRY(WEFT_GROW(work->arrays, work->count));
    WEFT_TRY(weft_device_array(work->stream, array, count, element_bytes));
    work->arrays[work->count++] = read_pointer(array);
    work->bytes += count * (int64_t)element_bytes;
    return WEFT_OK;
}

weft_status weft_take_filled(weft_workspace *work, void *array, int64_t count, size_t element_bytes,
                             int byte) {
    WEFT_TRY(weft_take(work, array, count, element_bytes));
    return work->stream->device->ops->fill(work->stream, read_pointer(array), byte,
                                           (size_t)count * element_bytes);
}

weft_status weft_take_copy(weft_workspace *work, void *array, const void *from, int64_t count,
                           size_t element_bytes) {
    const weft_device_ops *ops = work->stream->device->ops;
    WEFT_TRY(weft_take(work, array, count, element_bytes));
    WEFT_TRY(ops->copy(work->stream, read_pointer(array), from, (size_t)count * element_bytes));
    /* A copy from pageable memory has read its source when it returns. */
    return count > 0 && ops->locate(from) == WEFT_IN_PINNED ? ops->finish(work->stream) : WEFT_OK;
}

weft_status weft_bring_to_device(weft_workspace *work, const char *name, const void **array,
                                 int64_t count, weft_type type) {
    weft_location location;
    if (count == 0)
        return WEFT_OK;
    if (!*array)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null", name);
    WEFT_TRY(weft_locate(work->stream->device, name, *array, &location));
    if (location >= WEFT_IN_MANAGED &&
        (uintptr_t)*array % weft_type_bytes(weft_real_type(type)) == 0)
        return WEFT_OK;
    return weft_take_copy(work, array, *array, count, weft_type_bytes(type));
}

static bool forget(weft_workspace *work, const void *array) {
    for (int64_t i = work->count - 1; i >= 0; i--) {
        if (work->arrays[i] == array) {
            work->arrays[i] = work->arrays[--work->count];
            return true;
        }
    }
    return false;
}

void weft_give_back(weft_workspace *work, const void *array) {
    if (forget(work, array))
        work->stream->device->ops->release_pooled(work->stream, (void *)array);
}

void weft_keep(weft_workspace *work, const void *array) {
    forget(work, array);
}

void weft_workspace_close(weft_workspace *work) {
    while (work->count > 0)
        weft_give_back(work, work->arrays[work->count - 1]);
    free(work->arrays);
    *work = (weft_workspace){.stream = work->stream};
}

weft_status weft_download(const weft_stream *stream, void *array, const void *from, int64_t count,
                          size_t element_bytes) {
    void *memory = weft_array(count, element_bytes);
    memcpy(array, &memory, sizeof memory);
    WEFT_TRY(WEFT_ALLOCATED(memory));
    return weft_device_copy(stream, memory, from, (size_t)count * element_bytes);
}

weft_status weft_scan(const weft_stream *stream, uint32_t *counts, int64_t count, int64_t *total) {
    const weft_device_ops *ops = stream->device->ops;
    uint32_t sum;
    WEFT_TRY(ops->fill(stream, counts + count, 0, sizeof *counts));
    WEFT_TRY(ops->scan(stream, counts, count + 1));
    if (!total)
        return WEFT_OK;
    WEFT_TRY(weft_device_copy(stream, &sum, counts + count, sizeof sum));
    *total = sum;
    return WEFT_OK;
}

weft_status weft_sort(weft_workspace *work, void *keys, size_t key_bytes, uint32_t **values,
                      int64_t count, int bits) {
    weft_sorting s = {{read_pointer(keys)}, {*values}, count, key_bytes, bits};
    if (count < 2 || bits == 0)
        return WEFT_OK;
    WEFT_TRY(weft_take(work, &s.keys[1], count, key_bytes));
    WEFT_TRY(WEFT_TAKE(work, s.values[1], count));
    WEFT_TRY(work->stream->device->ops->sort(work->stream, &s));
    weft_give_back(work, s.keys[1]);
    weft_give_back(work, s.values[1]);
    memcpy(keys, &s.keys[0], sizeof s.keys[0]);
    *values = s.values[0];
    return WEFT_OK;
}
