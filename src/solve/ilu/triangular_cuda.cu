// The level-scheduled triangular solve on the GPU.
#include "core/numbers.h"
#include "device/cuda/launch.cuh"
#include "solve/ilu/triangular.h"

namespace {

constexpr int THREADS = 256;

// A wide level has a thread for each row, and so have thin ones within their one block.
template <class T>
__global__ void __launch_bounds__(WEFT_THIN_LEVEL)
    solve_stage(weft_triangular t, weft_level_range stage, const void *x, void *y,
                const int *skip) {
    pdl_launch_dependents();
    pdl_wait();
    if (*skip)
        return;
    for (uint32_t level = stage.first; level < stage.end; level++) {
        int64_t k = t.level_start[level] + thread_in_grid();
        if (k < t.level_start[level + 1])
            WEFT_SOLVE_ROW(T, &t, k, x, y);
        __syncthreads();
    }
}

} // namespace

weft_status weft_triangular_solve_cuda(const weft_stream *stream, const weft_triangular *t,
                                       const void *x, void *y, const int *skip) {
    for (const weft_level_range *stage = t->stages; stage < t->stages + t->stage_count; stage++) {
        Grid grid = stage->rows ? Grid{weft_ceil_div(stage->rows, THREADS), THREADS}
                                : Grid{1, WEFT_THIN_LEVEL};
        WEFT_TRY(launch(stream, grid,
                        t->type == WEFT_F32 ? solve_stage<float> : solve_stage<double>, *t, *stage,
                        x, y, skip));
    }
    return WEFT_OK;
}
