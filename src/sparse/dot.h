#ifndef WEFT_SPARSE_DOT_H
#define WEFT_SPARSE_DOT_H

#include "device/device.h"
#include "sparse/epilogue.h"

/* Adds the first `parts` of a kernel's dot_parts to the epilogue's dot, in a fixed order. */
WEFT_INTERNAL weft_status weft_finish_dot(const weft_stream *stream, const weft_epilogue *epilogue,
                                          int64_t parts);
WEFT_INTERNAL weft_status weft_finish_dot_cuda(const weft_stream *stream,
                                               const weft_epilogue *epilogue, int64_t parts);

#endif
