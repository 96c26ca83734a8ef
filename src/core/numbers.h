/* Integer helpers, and arrays whose element type is known only at run time. */
#ifndef WEFT_CORE_NUMBERS_H
#define WEFT_CORE_NUMBERS_H

#include "core/anywhere.h"
#include "weft/base.h"

#include <stdbool.h>

WEFT_ANYWHERE int64_t weft_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

WEFT_ANYWHERE int64_t weft_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

WEFT_ANYWHERE int64_t weft_ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

WEFT_ANYWHERE int64_t weft_round_up(int64_t a, int64_t unit) {
    return weft_ceil_div(a, unit) * unit;
}

/* Where part `part` starts when `total` things are dealt into `parts` even ranges. */
WEFT_ANYWHERE int64_t weft_share_start(int64_t total, int64_t parts, int64_t part) {
    return total / parts * part + total % parts * part / parts;
}

/* The last of the `count` ascending `starts` that is at most `value`, or 0 if none is. */
WEFT_ANYWHERE int64_t weft_range_of(const int64_t *starts, int64_t count, int64_t value) {
    int64_t found = 0;
    for (; count > 1; count -= count / 2)
        found += starts[found + count / 2] <= value ? count / 2 : 0;
    return found;
}

WEFT_ANYWHERE bool weft_overlap(const void *a, int64_t a_bytes, const void *b, int64_t b_bytes) {
    return a_bytes > 0 && b_bytes > 0 && (uintptr_t)a < (uintptr_t)b + (uintptr_t)b_bytes &&
           (uintptr_t)b < (uintptr_t)a + (uintptr_t)a_bytes;
}

WEFT_ANYWHERE bool weft_is_complex(weft_type type) {
    return type == WEFT_C128 || type == WEFT_C64;
}

/* How many reals an element has, and their type. */
WEFT_ANYWHERE int weft_type_parts(weft_type type) {
    return weft_is_complex(type) ? 2 : 1;
}

WEFT_ANYWHERE weft_type weft_real_type(weft_type type) {
    return type == WEFT_C128 ? WEFT_F64 : type == WEFT_C64 ? WEFT_F32 : type;
}

WEFT_ANYWHERE weft_type weft_complex_type(weft_type type) {
    return weft_real_type(type) == WEFT_F32 ? WEFT_C64 : WEFT_C128;
}

WEFT_ANYWHERE size_t weft_type_bytes(weft_type type) {
    if (type == WEFT_C128)
        return 16;
    return type == WEFT_F16 || type == WEFT_BF16 ? 2 : type == WEFT_F32 || type == WEFT_I32 ? 4 : 8;
}

/* The narrowest type that holds every index below `extent`. */
WEFT_ANYWHERE weft_type weft_index_type_for(int64_t extent) {
    return extent <= INT32_MAX ? WEFT_I32 : WEFT_I64;
}

WEFT_ANYWHERE int64_t weft_index_at(const void *array, weft_type type, int64_t at) {
    return type == WEFT_I32 ? ((const int32_t *)array)[at] : ((const int64_t *)array)[at];
}

WEFT_ANYWHERE void weft_set_index(void *array, weft_type type, int64_t at, int64_t value) {
    if (type == WEFT_I32)
        ((int32_t *)array)[at] = (int32_t)value;
    else
        ((int64_t *)array)[at] = value;
}

WEFT_ANYWHERE double weft_real_at(const void *array, weft_type type, int64_t at) {
    return type == WEFT_F32 ? ((const float *)array)[at] : ((const double *)array)[at];
}

WEFT_ANYWHERE void weft_set_real(void *array, weft_type type, int64_t at, double value) {
    if (type == WEFT_F32)
        ((float *)array)[at] = (float)value;
    else
        ((double *)array)[at] = value;
}

/* The bits of an element of 4 or 8 bytes, whatever its type. */
WEFT_ANYWHERE uint64_t weft_bits_at(const void *array, size_t bytes, int64_t at) {
    uint32_t narrow;
    uint64_t wide;
    if (bytes == 4) {
        __builtin_memcpy(&narrow, (const char *)array + 4 * at, 4);
        return narrow;
    }
    __builtin_memcpy(&wide, (const char *)array + 8 * at, 8);
    return wide;
}

WEFT_ANYWHERE void weft_set_bits(void *array, size_t bytes, int64_t at, uint64_t bits) {
    uint32_t narrow = (uint32_t)bits;
    if (bytes == 4)
        __builtin_memcpy((char *)array + 4 * at, &narrow, 4);
    else
        __builtin_memcpy((char *)array + 8 * at, &bits, 8);
}

WEFT_ANYWHERE int64_t weft_bits_of_double(double value) {
    int64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
