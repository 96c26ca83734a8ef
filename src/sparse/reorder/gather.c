/* Copies of a vector into another order, on either device. */
#define WEFT_LOOP_SET reorder_gather
#include "device/parallel.h"

#include "sparse/reorder/gather.h"

/* A complex vector need only be aligned for its parts. */
#define DEFINE_COPY(name, real, parts)                                                             \
    WEFT_LOOP(name, weft_permuted_copy) {                                                          \
        if (a->skip && *a->skip)                                                                   \
            return;                                                                                \
        int64_t from = a->picks ? a->picks[i] : i;                                                 \
        for (int part = 0; part < (parts); part++)                                                 \
            ((real *)a->to)[i * (parts) + part] = ((const real *)a->from)[from * (parts) + part];  \
    }
DEFINE_COPY(copy_f32, float, 1)
DEFINE_COPY(copy_f64, double, 1)
DEFINE_COPY(copy_c64, float, 2)
DEFINE_COPY(copy_c128, double, 2)

#ifndef __CUDACC__

weft_status weft_copy_permuted(const weft_stream *stream, weft_permuted_copy copy) {
    const weft_parallel_loop *loop = copy.type == WEFT_F32   ? &copy_f32
                                     : copy.type == WEFT_F64 ? &copy_f64
                                     : copy.type == WEFT_C64 ? &copy_c64
                                                             : &copy_c128;
    return weft_for_each(stream, loop, weft_items(copy.count), &copy);
}

#endif
