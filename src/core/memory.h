/* Host arrays, with checked sizes. All are released with free(). */
#ifndef WEFT_CORE_MEMORY_H
#define WEFT_CORE_MEMORY_H

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

/* Every array is followed by this many readable bytes, so that a vector load may start at its
 * last element. */
enum {
    WEFT_SLACK_BYTES = 64
};

/* These return null, and set the last error, on failure. */
WEFT_INTERNAL void *weft_array(int64_t count, size_t element_bytes);
WEFT_INTERNAL void *weft_zeroed_array(int64_t count, size_t element_bytes);

/* Resizes *array, which is left as it was on failure. */
WEFT_INTERNAL weft_status weft_resize(void **array, int64_t count, size_t element_bytes);

/* Makes room for one more element in an array that has only ever grown by this call. */
static inline weft_status weft_grow(void **array, int64_t count, size_t element_bytes) {
    return count & (count - 1) ? WEFT_OK : weft_resize(array, count ? 2 * count : 1, element_bytes);
}

#define WEFT_GROW(array, count) weft_grow((void **)&(array), count, sizeof *(array))

/* The memory of this host, or of this process's control group if that is less. */
WEFT_INTERNAL double weft_host_memory_bytes(void);

#define WEFT_ALLOCATED(pointer) ((pointer) ? WEFT_OK : WEFT_ERR_MEMORY)
#define WEFT_NEW(pointer, count) WEFT_ALLOCATED((pointer) = weft_array(count, sizeof *(pointer)))
#define WEFT_NEW_ZEROED(pointer, count)                                                            \
    WEFT_ALLOCATED((pointer) = weft_zeroed_array(count, sizeof *(pointer)))

#endif
