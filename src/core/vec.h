/* Vectors as kernels and operators take them. */
#ifndef WEFT_CORE_VEC_H
#define WEFT_CORE_VEC_H

#include "core/numbers.h"

/* `count` vectors of `length` elements, `ld` apart, in the device's memory. It owns nothing. */
typedef struct weft_vec {
    void *data;
    int64_t length, ld;
    int count;
    weft_type type; /* real, except in the product of a complex block */
} weft_vec;

static inline weft_vec weft_one_vec(const void *data, int64_t length, weft_type type) {
    return (weft_vec){(void *)data, length, length, 1, type};
}

/* Of one of the vectors. */
static inline size_t weft_vec_bytes(weft_vec v) {
    return (size_t)v.length * weft_type_bytes(v.type);
}

#endif
