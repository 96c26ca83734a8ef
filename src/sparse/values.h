/* Filling a format's values from the caller's, which planning and every later update share. */
#ifndef WEFT_SPARSE_VALUES_H
#define WEFT_SPARSE_VALUES_H

#include "device/device.h"
#include "sparse/pattern.h"

/* From the rank's sorted, distinct entries to the values as they were given. On the device. */
typedef struct weft_value_map {
    uint32_t *order;       /* the given values by row and column; null if they came so */
    uint32_t *merge_start; /* each entry's range of `order`; null if nothing is repeated */
} weft_value_map;

typedef struct weft_fill {
    void *stored;
    const uint32_t *sources; /* the entry of each stored value, or WEFT_NO_ENTRY */
    int64_t count;
    const void *given;
    weft_value_map map;
    weft_type type;
} weft_fill;

/* Repeated entries are added in the order given, in double precision. */
WEFT_INTERNAL weft_status weft_fill_values(const weft_stream *stream, const weft_fill *fill);
WEFT_INTERNAL weft_status weft_fill_values_cuda(const weft_stream *stream, const weft_fill *fill);

#endif
