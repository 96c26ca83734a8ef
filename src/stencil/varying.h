/* The rows of a stencil whose weights vary by level. Those outweigh the fields, so it reads them in
 * order and takes the fields from the caches. */
#ifndef WEFT_STENCIL_VARYING_H
#define WEFT_STENCIL_VARYING_H

#include "device/device.h"
#include "stencil/fields.h"

/* An item is one level of a row. Items run along whichever of the two the fields have contiguous.
 */
typedef struct weft_varying {
    weft_field_shape shape;
    int inputs, outputs, first[WEFT_MOST_FIELDS + 1];
    uint32_t in_stride[WEFT_MOST_FIELDS], out_stride;
    int64_t rows, bytes;
    uint32_t *offsets; /* [slot][row], or WEFT_NO_OFFSET; the outputs' follow the last slot */
    void *weights;     /* [output][slot][item] */
} weft_varying;

/* Free it on failure too. */
weft_status weft_varying_plan(const weft_stream *stream, const weft_stencil *stencil,
                              weft_field_shape shape, weft_point_list rows, weft_varying *v);
weft_status weft_varying_run(const weft_stream *stream, const weft_varying *v,
                             const weft_fields *fields);
void weft_varying_free(const weft_device *device, weft_varying *v);

#endif
