/* The gather of a format's values from the caller's, which planning and every update share. */
#ifndef WEFT_SPARSE_FORMATS_VALUES_H
#define WEFT_SPARSE_FORMATS_VALUES_H

#include "core/numbers.h"
#include "device/device.h"
#include "sparse/csr/pattern.h"

/* From the rank's sorted, distinct entries to the values as they were given. On the device. */
typedef struct weft_value_map {
    uint32_t *order;       /* the given values by row and column; null if they came so */
    uint32_t *merge_start; /* each entry's range of `order`; null if there are no duplicates */
} weft_value_map;

typedef struct weft_fill {
    void *stored;
    const uint32_t
        *sources; /* the entry of each stored value, or WEFT_NO_ENTRY; null if in order */
    /* There are `count` values in each of `diagonals` arrays; all formats but DIA have one. The
     * diagonals of a few rows are filled together, since those are neighbours among the given
     * values. */
    int64_t count;
    int diagonals;
    const void *given;
    weft_value_map map;
    weft_type type;
    bool conjugates;
} weft_fill;

WEFT_ANYWHERE double weft_given_value(const weft_fill *fill, uint32_t number, bool imaginary) {
    int64_t at = weft_is_complex(fill->type) ? 2 * (int64_t)number + imaginary : number;
    return weft_real_at(fill->given, weft_real_type(fill->type), at);
}

/* Duplicates are added in the order given, in double precision. */
WEFT_ANYWHERE double weft_entry_value(const weft_fill *fill, uint32_t sorted, bool imaginary) {
    const weft_value_map *map = &fill->map;
    if (!map->merge_start)
        return weft_given_value(fill, map->order ? map->order[sorted] : sorted, imaginary);
    double sum = -0.0; /* which, unlike 0, changes no first term */
    for (uint32_t at = map->merge_start[sorted]; at < map->merge_start[sorted + 1]; at++)
        sum += weft_given_value(fill, map->order[at], imaginary);
    return sum;
}

WEFT_ANYWHERE void weft_store_value(const weft_fill *fill, int64_t at) {
    uint32_t source = fill->sources ? fill->sources[at] : (uint32_t)at;
    double value = source == WEFT_NO_ENTRY ? 0 : weft_entry_value(fill, source, false);
    if (!weft_is_complex(fill->type)) {
        weft_set_real(fill->stored, fill->type, at, value);
        return;
    }
    double imaginary = source == WEFT_NO_ENTRY ? 0 : weft_entry_value(fill, source, true);
    weft_type type = weft_real_type(fill->type);
    weft_set_real(fill->stored, type, 2 * at, value);
    weft_set_real(fill->stored, type, 2 * at + 1, fill->conjugates ? -imaginary : imaginary);
}

WEFT_INTERNAL weft_status weft_fill_values(const weft_stream *stream, const weft_fill *fill);
WEFT_INTERNAL weft_status weft_fill_values_cuda(const weft_stream *stream, const weft_fill *fill);

#endif
