/* The CPU's entries for the parallel primitives of the device table. */
#ifndef WEFT_DEVICE_CPU_PRIMITIVES_H
#define WEFT_DEVICE_CPU_PRIMITIVES_H

#include "device/device.h"

weft_status weft_cpu_for_each(const weft_stream *stream, const weft_parallel_loop *loop,
                              weft_range range, const void *arguments, weft_tally *total);
weft_status weft_cpu_scan(const weft_stream *stream, uint32_t *counts, int64_t count);
weft_status weft_cpu_sort(const weft_stream *stream, weft_sorting *sorting);

#endif
