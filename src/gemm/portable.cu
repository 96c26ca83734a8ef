// The kernel for f64 and f32, and for 16-bit types on GPUs other than Hopper. All threads copy and
// all compute.
#include "gemm/portable_math.cuh"
#include "gemm/reduce.cuh"

#include <algorithm>

namespace {

constexpr int MOST_STAGES = 4;
constexpr int SPARE_BYTES = 2048; // for the job, and for a read past the last stage

template <class Math> constexpr int elements_of(int extent) {
    return std::max(extent * Math::strides(true, extent).line,
                    Math::DEPTH * Math::strides(false, extent).k_step);
}

template <class Math, int WIDTH> struct Stage {
    typename Math::Element left[elements_of<Math>(WEFT_GPU_HEIGHT)],
        right[elements_of<Math>(WIDTH)];
};

template <class Math, int WIDTH, class Sum, int COUNT>
__device__ inline void main_loop(const weft_product &p, const Job &job, Seat seat,
                                 Stage<Math, WIDTH> *ring, int stages, Sum (&sums)[COUNT]) {
    const Loader<Math, WEFT_GPU_HEIGHT> left(p.left, job.corner.matrix, job.corner.row);
    const Loader<Math, WIDTH> right(p.right, job.corner.matrix, job.corner.col);
    const StageStrides l = Math::strides(p.left.is_k_major, WEFT_GPU_HEIGHT);
    const StageStrides r = Math::strides(p.right.is_k_major, WIDTH);
    // The first steps only fill the ring, and the last only empty it.
#pragma unroll 1
    for (int step = 1 - stages, filled = 0; step < job.segment.count; step++) {
        if (stages == MOST_STAGES)
            wait_for_stages<MOST_STAGES - 2>();
        else if (step >= 0)
            wait_for_stages<0>();
        __syncthreads();
        if (step + stages - 1 < job.segment.count) {
            int k = weft_iteration_at(&job.segment, step + stages - 1) * Math::DEPTH;
            left.load(ring[filled].left, k, p.depth);
            right.load(ring[filled].right, k, p.depth);
        }
        end_copies_of_stage();
        filled = filled + 1 == stages ? 0 : filled + 1;
        if (step >= 0)
            Math::multiply(p, ring[filled].left + seat.group * GROUP_ROWS * l.line, l,
                           ring[filled].right, r, seat.thread, sums);
    }
}

template <class Math, int WIDTH>
__global__ void __launch_bounds__(COMPUTING_THREADS, 1)
    multiply_tiles(const __grid_constant__ weft_work work, int stages) {
    using Layout = typename Math::Layout;
    using Sum = typename Layout::Sum;
    extern __shared__ float4 shared[];
    __shared__ Job job;
    __shared__ weft_walk walk;
    int thread = threadIdx.x;
    const Seat seat = {0, thread / GROUP, thread % GROUP};
    if (thread == 0)
        walk = weft_walk_start(&work.tiling.partition, blockIdx.x);
    wait_for_earlier_work();
    for (;; __syncthreads()) {
        if (thread == 0)
            job = next_job(work, walk, 0);
        __syncthreads();
        if (job.segment.count == 0)
            break;
        Sum sums[WIDTH / 2] = {};
        main_loop(work.product, job, seat, reinterpret_cast<Stage<Math, WIDTH> *>(shared), stages,
                  sums);
        __syncthreads(); // the ring becomes the staging area
        if (complete_tile<Layout, 8, 1>(work, job, seat, sums))
            store_staged<Layout>(work, job, seat, sums,
                                 reinterpret_cast<Sum *>(shared) +
                                     seat.group * SQUARE * SQUARE_PITCH);
    }
    finish_at_barrier<Layout>(work, seat);
}

struct Kernel {
    void (*function)(weft_work, int);
    weft_status (*finish)(const weft_stream *, const weft_work &);
    int stages, shared_bytes;
};

template <class Math, int WIDTH> Kernel kernel_for(const weft_device *device) {
    using Layout = typename Math::Layout;
    constexpr int STAGE_BYTES = sizeof(Stage<Math, WIDTH>);
    int stages =
        MOST_STAGES * STAGE_BYTES + 2 * SPARE_BYTES <= device->near_bytes ? MOST_STAGES : 2;
    return {multiply_tiles<Math, WIDTH>, launch_second_kernel<Layout>, stages,
            std::max(stages * STAGE_BYTES + SPARE_BYTES, 2 * STAGING_BYTES<typename Layout::Sum>)};
}

Kernel kernel_of(const weft_device *device, const weft_work &work) {
    weft_type type = work.product.type;
    bool is_wide = work.tiling.width == weft_portable_width(type, true);
    if (type == WEFT_F64)
        return is_wide ? kernel_for<DoubleMath, 128>(device) : kernel_for<DoubleMath, 32>(device);
    if (type == WEFT_F32)
        return is_wide ? kernel_for<FloatMath, 256>(device) : kernel_for<FloatMath, 64>(device);
    return is_wide ? kernel_for<HalfMath, 256>(device) : kernel_for<HalfMath, 64>(device);
}

} // namespace

weft_status weft_portable_prepare(const weft_device *device, const weft_work *work) {
    Kernel kernel = kernel_of(device, *work);
    return allow_shared_bytes(kernel.function, kernel.shared_bytes);
}

weft_status weft_portable_run(const weft_stream *stream, const weft_work *work) {
    Kernel kernel = kernel_of(stream->device, *work);
    WEFT_TRY(launch(stream, grid_of(work->tiling, COMPUTING_THREADS, kernel.shared_bytes),
                    kernel.function, *work, kernel.stages));
    return kernel.finish(stream, *work);
}
