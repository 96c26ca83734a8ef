/* Laying out and applying weights that vary by level, on both devices. */
#define WEFT_LOOP_SET varying
#include "stencil/varying.h"

#include "device/parallel.h"

typedef struct summing {
    weft_varying v;
    weft_fields fields;
} summing;

WEFT_STEP int64_t row_of(const weft_varying *v, int64_t item) {
    return v->out_stride == 1 ? item / v->shape.levels : item % v->rows;
}

WEFT_STEP uint32_t level_of(const weft_varying *v, int64_t item) {
    return (uint32_t)(v->out_stride == 1 ? item % v->shape.levels : item / v->rows);
}

WEFT_LOOP(sum_slots, summing) {
    const weft_varying *v = &a->v;
    const uint32_t *offset = v->offsets + row_of(v, i);
    int64_t items = v->rows * v->shape.levels, reads = v->first[v->inputs];
    uint32_t level = level_of(v, i), target = offset[reads * v->rows] + level * v->out_stride;
    for (int output = 0; output < v->outputs; output++) {
        double sum = 0;
        for (int input = 0; input < v->inputs; input++)
            for (int64_t slot = v->first[input]; slot < v->first[input + 1]; slot++)
                if (offset[slot * v->rows] != WEFT_NO_OFFSET)
                    sum += weft_real_at(v->weights, v->shape.type,
                                        (output * reads + slot) * items + i) *
                           weft_real_at(a->fields.in[input], v->shape.type,
                                        offset[slot * v->rows] + level * v->in_stride[input]);
        weft_set_real(a->fields.out[output], v->shape.type, target, sum);
    }
}

#ifndef __CUDACC__
#include "core/memory.h"
#include "stencil/stencil.h"

static weft_status upload_offsets(const weft_stream *stream, const weft_stencil *s,
                                  const int32_t *points, weft_varying *v) {
    int64_t count = (s->reads + 1) * v->rows;
    uint32_t *offsets;
    WEFT_TRY(WEFT_NEW(offsets, count));
    for (int64_t row = 0; row < v->rows; row++) {
        const int32_t *neighbours = s->neighbours + (int64_t)points[row] * s->reads;
        for (int input = 0; input < v->inputs; input++)
            for (int slot = s->first[input]; slot < s->first[input + 1]; slot++)
                offsets[slot * v->rows + row] =
                    neighbours[slot] < 0
                        ? WEFT_NO_OFFSET
                        : weft_offset(&v->shape, s->fields.from[input], neighbours[slot]);
        offsets[s->reads * v->rows + row] = weft_offset(&v->shape, s->fields.to, points[row]);
    }
    v->offsets = offsets;
    v->bytes += count * (int64_t)sizeof *offsets;
    return weft_device_adopt(stream, &v->offsets, (size_t)count * sizeof *offsets);
}

static weft_status upload_weights(const weft_stream *stream, const weft_stencil *s,
                                  const int32_t *points, weft_varying *v) {
    int64_t items = v->rows * v->shape.levels, count = items * s->reads * v->outputs;
    size_t bytes = weft_type_bytes(v->shape.type);
    WEFT_TRY(WEFT_ALLOCATED(v->weights = weft_array(count, bytes)));
#pragma omp parallel for num_threads(stream->device->threads)
    for (int64_t item = 0; item < items; item++) {
        const double *weights =
            weft_stencil_weights(s, points[row_of(v, item)], (int)level_of(v, item));
        for (int64_t slot = 0; slot < s->reads; slot++)
            for (int64_t output = 0; output < v->outputs; output++)
                weft_set_real(v->weights, v->shape.type, (output * s->reads + slot) * items + item,
                              *weights++);
    }
    v->bytes += count * (int64_t)bytes;
    return weft_device_adopt(stream, &v->weights, (size_t)count * bytes);
}

weft_status weft_varying_plan(const weft_stream *stream, const weft_stencil *stencil,
                              weft_field_shape shape, weft_point_list rows, weft_varying *v) {
    const weft_signature *fields = &stencil->fields;
    *v = (weft_varying){shape, fields->inputs, fields->outputs,
                        .out_stride = shape.nproma[fields->to], .rows = rows.count};
    memcpy(v->first, stencil->first, sizeof v->first);
    for (int input = 0; input < v->inputs; input++)
        v->in_stride[input] = shape.nproma[fields->from[input]];
    WEFT_TRY(upload_offsets(stream, stencil, rows.points, v));
    return upload_weights(stream, stencil, rows.points, v);
}

weft_status weft_varying_run(const weft_stream *stream, const weft_varying *v,
                             const weft_fields *fields) {
    return weft_for_each(stream, &sum_slots, weft_items(v->rows * v->shape.levels),
                         &(summing){*v, *fields});
}

void weft_varying_free(const weft_device *device, weft_varying *v) {
    device->ops->release(v->offsets);
    device->ops->release(v->weights);
}

#endif
