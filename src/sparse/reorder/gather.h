/* Copies of a vector into another order. */
#ifndef WEFT_SPARSE_REORDER_GATHER_H
#define WEFT_SPARSE_REORDER_GATHER_H

#include "device/device.h"

/* to[i] = from[picks[i]], or from[i] without picks. All pointers are to the device's memory. */
typedef struct weft_permuted_copy {
    void *to;
    const void *from;
    const uint32_t *picks;
    int64_t count;
    weft_type type;
    const int *skip; /* where given and not zero when the kernel runs, it does nothing */
} weft_permuted_copy;

/* It allocates nothing, and does not wait. */
WEFT_INTERNAL weft_status weft_copy_permuted(const weft_stream *stream, weft_permuted_copy copy);

#endif
