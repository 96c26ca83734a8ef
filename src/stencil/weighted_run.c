/* Putting the default variant's tables on the device, and calling that device's kernel. */
#include "stencil/weighted.h"

#include "core/memory.h"
#include "device/kernels.h"

WEFT_DECLARE_CPU_KERNELS(weft_weighted_cpu_fn, weft_weighted_run);

weft_status weft_weighted_plan(const weft_stream *stream, const weft_stencil *stencil,
                               weft_field_shape shape, weft_point_list rows, weft_launch *launch,
                               weft_weighted *w) {
    weft_status status = weft_weighted_lay_out(stream->device, stencil, shape, rows, launch, w);
    if (status == WEFT_OK)
        status = weft_weighted_upload(stream, w);
    if (status != WEFT_OK)
        weft_weighted_free(free, w);
    return status;
}

weft_status weft_weighted_prepare(const weft_device *device, const weft_weighted *w,
                                  weft_launch launch, weft_kernel_attributes *attributes) {
    *attributes = (weft_kernel_attributes){.max_threads = INT32_MAX};
    if (!weft_is_gpu(device))
        return WEFT_OK;
    return WEFT_CUDA_KERNEL(weft_weighted_prepare_cuda)(device, w, launch, attributes);
}

weft_status weft_weighted_run(const weft_stream *stream, const weft_weighted *w, weft_launch launch,
                              const weft_fields *fields) {
    static weft_weighted_cpu_fn *const kernels[][2] = {WEFT_CPU_KERNELS(weft_weighted_run)};
    if (weft_is_gpu(stream->device))
        return WEFT_CUDA_KERNEL(weft_weighted_run_cuda)(stream, w, launch, fields);
    kernels[stream->device->isa][w->shape.type](stream, w, launch, fields);
    return WEFT_OK;
}
