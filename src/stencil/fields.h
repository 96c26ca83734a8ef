/* The caller's fields as kernels see them, and how a kernel is launched on them. */
#ifndef WEFT_STENCIL_FIELDS_H
#define WEFT_STENCIL_FIELDS_H

#include "core/box.h"
#include "core/numbers.h"

#include "weft/stencil.h"

/* In place of an offset. No field has this many elements. */
#define WEFT_NO_OFFSET UINT32_MAX

/* Every layout is a blocked one: with contiguous levels a block is one point, and with contiguous
 * points it is all of them. So nproma is also the stride of the levels. */
typedef struct weft_field_shape {
    weft_type type;
    uint32_t levels;
    uint32_t nproma[WEFT_POINT_SETS];
} weft_field_shape;

/* Of a point's first level. */
WEFT_ANYWHERE uint32_t weft_offset(const weft_field_shape *shape, weft_points set, int32_t point) {
    uint32_t nproma = shape->nproma[set], p = (uint32_t)point;
    if (nproma <= 1)
        return p * shape->levels;
    return p < nproma ? p : p + p / nproma * nproma * (shape->levels - 1);
}

/* In whole blocks. */
static inline int64_t weft_field_elements(const weft_field_shape *shape, weft_points set,
                                          int64_t points) {
    return weft_round_up(points, shape->nproma[set]) * shape->levels;
}

typedef struct weft_fields {
    const void *in[WEFT_MOST_FIELDS];
    void *out[WEFT_MOST_FIELDS];
} weft_fields;

enum {
    WEFT_MIN_CAP = 64,
    WEFT_MAX_CAP = 128,
    WEFT_CAP_STEP = 8
};

/* As in weft_stencil_trial. */
typedef struct weft_launch {
    int block, levels, cap;
} weft_launch;

/* Some of a stencil's output points, ascending. */
typedef struct weft_point_list {
    int32_t *points;
    int32_t count;
} weft_point_list;

/* The limits of a compiled GPU kernel, from cudaFuncAttributes. */
typedef struct weft_kernel_attributes {
    int registers, max_threads;
    bool takes_caps;
} weft_kernel_attributes;

#endif
