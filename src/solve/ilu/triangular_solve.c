/* The triangular solve on the CPU, and the choice of the device. */
#include "solve/ilu/triangular_solve.h"

#include "device/kernels.h"

weft_status weft_triangular_solve(const weft_stream *stream, const weft_triangular *t,
                                  const void *x, void *y, const int *skip) {
    if (weft_is_gpu(stream->device))
        return WEFT_CUDA_KERNEL(weft_triangular_solve_cuda)(stream, t, x, y, skip);
    const weft_triangular own = *t; /* which no store to y can change */
    int64_t count = *skip ? 0 : own.count;
    for (int64_t k = 0; own.type == WEFT_F64 && k < count; k++)
        WEFT_SOLVE_ROW(double, &own, k, x, y);
    for (int64_t k = 0; own.type == WEFT_F32 && k < count; k++)
        WEFT_SOLVE_ROW(float, &own, k, x, y);
    return WEFT_OK;
}
