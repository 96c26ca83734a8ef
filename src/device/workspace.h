/* A workspace: the temporary device arrays of a set-up step, and scans and sorts of them.
 *
 * The arrays come from the context's pool, in the order of its stream, so taking and returning one
 * does not wait for the device. Closing the workspace returns all that are left, which gives a step
 * one exit however it fails. Every array is followed by WEFT_SLACK_BYTES readable bytes. */
#ifndef WEFT_DEVICE_WORKSPACE_H
#define WEFT_DEVICE_WORKSPACE_H

#include "device/device.h"

/* It starts as {stream}. */
typedef struct weft_workspace {
    const weft_stream *stream;
    void **arrays;
    int64_t count;
    int64_t bytes; /* of all the arrays that it was ever asked for */
} weft_workspace;

void weft_workspace_close(weft_workspace *work);

/* In these, `array` points to a pointer. */
weft_status weft_take(weft_workspace *work, void *array, int64_t count, size_t element_bytes);
weft_status weft_take_filled(weft_workspace *work, void *array, int64_t count, size_t element_bytes,
                             int byte);
/* A copy of an array of the host or the device. The host's may change once this returns. */
weft_status weft_take_copy(weft_workspace *work, void *array, const void *from, int64_t count,
                           size_t element_bytes);
#define WEFT_TAKE(work, pointer, count) weft_take(work, &(pointer), count, sizeof *(pointer))
#define WEFT_TAKE_FILLED(work, pointer, count, byte)                                               \
    weft_take_filled(work, &(pointer), count, sizeof *(pointer), byte)
#define WEFT_TAKE_ZEROED(work, pointer, count) WEFT_TAKE_FILLED(work, pointer, count, 0)
#define WEFT_TAKE_COPY(work, pointer, from, count)                                                 \
    weft_take_copy(work, &(pointer), from, count, sizeof *(pointer))

/* Points a caller's array at a copy in the workspace, unless the device's kernels can read it. */
weft_status weft_bring_to_device(weft_workspace *work, const char *name, const void **array,
                                 int64_t count, weft_type type);

/* These two ignore an array that is not the workspace's. The first returns it to the pool early.
 * The second leaves it to the caller, who frees it with the device table's `release`. */
void weft_give_back(weft_workspace *work, const void *array);
void weft_keep(weft_workspace *work, const void *array);

/* An array from the pool that no workspace holds, such as a table of a plan. */
weft_status weft_device_array(const weft_stream *stream, void *array, int64_t count,
                              size_t element_bytes);
#define WEFT_DEVICE_NEW(stream, pointer, count)                                                    \
    weft_device_array(stream, &(pointer), count, sizeof *(pointer))

/* A copy in host memory, which the caller frees, on failure too. It waits for the stream. */
weft_status weft_download(const weft_stream *stream, void *array, const void *from, int64_t count,
                          size_t element_bytes);
#define WEFT_DOWNLOAD(stream, pointer, from, count)                                                \
    weft_download(stream, &(pointer), from, count, sizeof *(pointer))

/* Replaces each of `count` counts by the sum of those before it, and sets counts[count] to the sum
 * of all, which must fit in 32 bits. With `total` it waits for that sum. */
weft_status weft_scan(const weft_stream *stream, uint32_t *counts, int64_t count, int64_t *total);

/* A stable sort of unsigned keys of 4 or 8 bytes by their lowest `bits`, which their values follow.
 * `keys` points to a pointer. Both arrays are the workspace's, and both pointers may change. */
weft_status weft_sort(weft_workspace *work, void *keys, size_t key_bytes, uint32_t **values,
                      int64_t count, int bits);
#define WEFT_SORT(work, keys, values, count, bits)                                                 \
    weft_sort(work, &(keys), sizeof *(keys), &(values), count, bits)

/* The bits that hold every number below `extent`. */
static inline int weft_bits_below(int64_t extent) {
    return extent > 1 ? 64 - __builtin_clzll((uint64_t)extent - 1) : 0;
}

#endif
