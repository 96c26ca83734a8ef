/* What both devices share of a copy between layouts of several vectors. */
#ifndef WEFT_SPARSE_SPMM_REPACK_ELEMENT_H
#define WEFT_SPARSE_SPMM_REPACK_ELEMENT_H

#include "core/numbers.h"
#include "device/device.h"
#include "sparse/formats/multivector.h"

/* Row i of `to` becomes row picks[i] of `from`, or row i where there are no picks. */
typedef struct weft_repack {
    weft_multivector to, from;
    const uint32_t *picks;
    int64_t rows;
    int vectors;
    weft_type type;
} weft_repack;

WEFT_ANYWHERE void weft_repack_element(const weft_repack *r, int64_t row, int64_t vector) {
    int64_t to = row * r->to.row_stride + vector * r->to.vector_stride;
    int64_t from =
        (r->picks ? r->picks[row] : row) * r->from.row_stride + vector * r->from.vector_stride;
    int parts = weft_type_parts(r->type);
    for (int part = 0; part < parts; part++) {
        if (weft_real_type(r->type) == WEFT_F32)
            ((float *)r->to.data)[parts * to + part] =
                ((const float *)r->from.data)[parts * from + part];
        else
            ((double *)r->to.data)[parts * to + part] =
                ((const double *)r->from.data)[parts * from + part];
    }
}

WEFT_INTERNAL weft_status weft_repack_cuda(const weft_stream *stream, const weft_repack *repack);

#endif
