// The multistage cp.async GEMM kernel: for large products in f32, and for 16-bit types on GPUs
// other than Hopper. All threads both load and multiply.
#include "gemm/portable/math.cuh"
#include "gemm/reduce.cuh"

#include <algorithm>

namespace {

constexpr int MIN_STAGES = 3, MAX_STAGES = 5;

template <class Math> constexpr int elements_of(int extent) {
    return std::max(extent * Math::strides(true, extent).line,
                    Math::DEPTH * Math::strides(false, extent).k_step);
}

template <class Math, int WIDTH> struct Stage {
    typename Math::Element left[elements_of<Math>(WEFT_GPU_HEIGHT)],
        right[elements_of<Math>(WIDTH)];
};

template <class Math, int WIDTH, class Sum, int COUNT>
__device__ inline void main_loop(const weft_product &p, const WorkTile &work_tile, ThreadCoord self,
                                 Stage<Math, WIDTH> *ring, int stages, Sum (&sums)[COUNT]) {
    typename Math::template Loader<WEFT_GPU_HEIGHT> left(p.left, work_tile.origin.matrix,
                                                         work_tile.origin.row);
    typename Math::template Loader<WIDTH> right(p.right, work_tile.origin.matrix,
                                                work_tile.origin.col);
    const StageStrides l = Math::strides(p.left.is_k_major, WEFT_GPU_HEIGHT);
    const StageStrides r = Math::strides(p.right.is_k_major, WIDTH);
    const weft_k_segment s = work_tile.segment;
    auto load = [&](int step, int stage, int part, int parts) {
        if (part == 0) {
            int k = step < s.count ? weft_iteration_at(&s, step) * Math::DEPTH : p.depth;
            left.start(ring[stage].left, k, p.depth - k);
            right.start(ring[stage].right, k, p.depth - k);
        }
        left.copy_part(part, parts);
        right.copy_part(part, parts);
        if (part == parts - 1)
            end_copies_of_stage();
    };
#pragma unroll 1
    for (int step = 0; step < stages - 1; step++)
        load(step, step, 0, 1);
    wait_for_all_but<MIN_STAGES - 2, MAX_STAGES - 2>(stages == MAX_STAGES);
    __syncthreads();
    // The barrier lies within a stage, where the warps have their operands in hand. Past it, the
    // next stage has arrived and the last is spent.
#pragma unroll 1
    for (int step = 0, stage = 0, spent = stages - 1; step < s.count; step++) {
        Math::multiply(p, ring[stage].left + self.group * WARPGROUP_ROWS * l.line, l,
                       ring[stage].right, r, self.thread, sums, [&](int part, int parts) {
                           if (part == 0) {
                               wait_for_all_but<MIN_STAGES - 3, MAX_STAGES - 3>(stages ==
                                                                                MAX_STAGES);
                               __syncthreads();
                           }
                           load(step + stages - 1, spent, part, parts);
                       });
        spent = stage;
        stage = stage + 1 == stages ? 0 : stage + 1;
    }
    wait_for_all_but<0, 0>(false); // zeros are still on their way
}

template <class Math, int WIDTH>
__global__ void __launch_bounds__(MMA_THREADS, 1)
    multiply_tiles(const __grid_constant__ weft_gemm_work work, int stages) {
    using Layout = typename Math::Layout;
    using Sum = typename Layout::Sum;
    extern __shared__ float4 shared[];
    int thread = threadIdx.x;
    const ThreadCoord self = {0, warp_uniform(thread / WARPGROUP), thread % WARPGROUP};
    for_each_work_tile(work, [&](const WorkTile &work_tile) {
        Sum sums[WIDTH / 2] = {};
        main_loop<Math, WIDTH>(work.product, work_tile, self,
                               reinterpret_cast<Stage<Math, WIDTH> *>(shared), stages, sums);
        __syncthreads(); // the ring becomes the staging area
        if (fixup_tile<Layout, 8, 1>(work, work_tile, self, sums))
            store_staged<Layout>(work, work_tile, self, sums,
                                 reinterpret_cast<Sum *>(shared) +
                                     self.group * SUBTILE * SUBTILE_PITCH);
    });
    finish_at_barrier<Layout>(work, self);
}

struct Kernel {
    void (*function)(weft_gemm_work, int);
    weft_status (*finish)(const weft_stream *, const weft_gemm_work &);
    int stages, shared_bytes;
};

template <class Math, int WIDTH> Kernel kernel_for(const weft_device *device) {
    using Layout = typename Math::Layout;
    constexpr int STAGE_BYTES = sizeof(Stage<Math, WIDTH>);
    int stages = MAX_STAGES * STAGE_BYTES + WEFT_STATIC_SHARED_BYTES <= device->shared_or_l2_bytes
                     ? MAX_STAGES
                     : MIN_STAGES;
    return {multiply_tiles<Math, WIDTH>, launch_second_kernel<Layout>, stages,
            std::max(stages * STAGE_BYTES, 2 * STAGING_BYTES<typename Layout::Sum>)};
}

Kernel kernel_of(const weft_device *device, const weft_gemm_work &work) {
    if (work.product.type == WEFT_F32)
        return kernel_for<FloatMath, WEFT_WIDEST>(device);
    return work.tiling.width == WEFT_WIDEST ? kernel_for<HalfMath, WEFT_WIDEST>(device)
                                            : kernel_for<HalfMath, WEFT_WIDEST_NARROW>(device);
}

} // namespace

weft_status weft_portable_prepare(const weft_device *device, const weft_gemm_work *work) {
    Kernel kernel = kernel_of(device, *work);
    return allow_shared_bytes(kernel.function, kernel.shared_bytes);
}

weft_status weft_portable_run(const weft_stream *stream, const weft_gemm_work *work) {
    Kernel kernel = kernel_of(stream->device, *work);
    WEFT_TRY(launch(stream, grid_of(work->tiling, MMA_THREADS, kernel.shared_bytes),
                    kernel.function, *work, kernel.stages));
    return kernel.finish(stream, *work);
}
