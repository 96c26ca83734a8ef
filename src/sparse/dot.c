#include "sparse/dot.h"

weft_status weft_finish_dot(const weft_stream *stream, const weft_epilogue *epilogue,
                            int64_t parts) {
#ifdef WEFT_WITH_CUDA
    if (weft_is_gpu(stream->device))
        return weft_finish_dot_cuda(stream, epilogue, parts);
#else
    (void)stream;
#endif
    if (epilogue->skip && *epilogue->skip)
        return WEFT_OK;
    double sum = 0;
    for (int64_t i = 0; i < parts; i++)
        sum += epilogue->dot_parts[i];
    *epilogue->dot += sum;
    return WEFT_OK;
}
