/* The kernels of a GPU's device table. */
#ifndef WEFT_DEVICE_CUDA_LAUNCHERS_H
#define WEFT_DEVICE_CUDA_LAUNCHERS_H

#include "device/device.h"

/* Whether the code that this GPU runs was compiled with PDL. That for sm_80 was not. */
WEFT_INTERNAL bool weft_cuda_kernels_have_pdl(void);

WEFT_INTERNAL weft_status weft_cuda_gather(const weft_stream *stream, void *to, const void *from,
                                           const uint32_t *picks, int64_t count,
                                           size_t element_bytes);
WEFT_INTERNAL weft_status weft_cuda_move(const weft_stream *stream, weft_moves moves,
                                         const weft_addresses *addresses);
WEFT_INTERNAL weft_status weft_cuda_combine(const weft_stream *stream, weft_scatter_table table,
                                            weft_reduction how, const weft_addresses *addresses);

WEFT_INTERNAL weft_status weft_cuda_begin_while(const weft_stream *stream, const weft_stream *body,
                                                const int *stop, uint64_t *condition);
WEFT_INTERNAL weft_status weft_cuda_end_while(const weft_stream *body, const int *stop,
                                              uint64_t condition);

WEFT_INTERNAL weft_status weft_cuda_for_each(const weft_stream *stream,
                                             const weft_parallel_loop *loop, weft_range range,
                                             const void *arguments, weft_tally *total);
WEFT_INTERNAL weft_status weft_cuda_scan(const weft_stream *stream, uint32_t *counts,
                                         int64_t count);
WEFT_INTERNAL weft_status weft_cuda_sort(const weft_stream *stream, weft_sorting *sorting);

#endif
