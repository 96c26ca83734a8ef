// The GEMM kernel for f64, and for small or skinny products in f32. A tile that is too small for
// all warps is shared out along k as well (sliced-K).
#include "gemm/sliced/main_loop.cuh"
#include "gemm/sliced/store.cuh"

#include <algorithm>

namespace {

// Only the main loop is compiled for each layout and alignment.
template <class Base, class Use>
__device__ inline void with_shape(const weft_product &p, bool is_aligned, Use use) {
    with_flag<true>(p.left.is_k_major, [&](auto left) {
        with_flag<true>(p.right.is_k_major, [&](auto right) {
            with_flag<true>(is_aligned, [&](auto aligned) {
                use(Shape<Base, decltype(left){}, decltype(right){}, decltype(aligned){}>());
            });
        });
    });
}

template <class S>
__global__ void __launch_bounds__(MMA_THREADS, 1)
    multiply_sliced(const __grid_constant__ weft_gemm_work work, bool is_aligned) {
    using T = typename S::T;
    extern __shared__ __align__(CACHE_LINE_BYTES) char shared[];
    int thread = threadIdx.x;
    const ThreadCoord self = {0, warp_uniform(thread / WARPGROUP), thread % WARPGROUP};
    for_each_work_tile(work, [&](const WorkTile &work_tile) {
        const weft_product &p = work.product;
        T *staging = reinterpret_cast<T *>(shared);
        with_shape<S>(p, is_aligned,
                      [&](auto shape) { multiply_slices(p, work_tile, shape, staging); });
        int first = self.group * WARPGROUP_ROWS;
        if (work_tile.segment.first_unit == work_tile.segment.last_unit)
            store_rows<S, S::SLICES, S::HEIGHT, MMA_THREADS>(work, work_tile, 0, staging);
        else if (first < S::HEIGHT && fixup_in_staging<S>(work, work_tile, self, staging + first))
            store_rows<S, 1, LayoutOf<S>::HEIGHT, WARPGROUP>(work, work_tile, first, staging);
    });
    finish_at_barrier<LayoutOf<S>>(work, self);
}

struct Kernel {
    void (*function)(weft_gemm_work, bool);
    weft_status (*finish)(const weft_stream *, const weft_gemm_work &);
};

template <class S>
constexpr Kernel KERNEL = {multiply_sliced<S>, launch_second_kernel<LayoutOf<S>>};

#define KERNEL_OF_TILE(type, height, width, depth, rows, cols, stages, us)                         \
    KERNEL<Tile<type, height, width, depth, rows, cols, stages>>,
const Kernel kernels[] = {WEFT_SLICED_TILES(KERNEL_OF_TILE)};

// A block takes over half of the shared memory. Two blocks of the next product, which start early,
// could otherwise end up on one multiprocessor while another has none.
size_t shared_bytes_of(const weft_device *device, int number) {
    return std::max<int64_t>(weft_sliced_shared_bytes(&weft_sliced_tiles[number]),
                             device->shared_or_l2_bytes / 2 + WEFT_STATIC_SHARED_BYTES);
}

} // namespace

weft_status weft_sliced_prepare(const weft_device *device, const weft_gemm_work *work) {
    int number = weft_sliced_tile_number(work->product.type, &work->tiling);
    return allow_shared_bytes(kernels[number].function, shared_bytes_of(device, number));
}

weft_status weft_sliced_run(const weft_stream *stream, const weft_gemm_work *work) {
    const weft_product &p = work->product;
    int number = weft_sliced_tile_number(p.type, &work->tiling);
    size_t bytes = weft_type_bytes(p.type);
    WEFT_TRY(launch(stream,
                    grid_of(work->tiling, MMA_THREADS, shared_bytes_of(stream->device, number)),
                    kernels[number].function, *work,
                    weft_is_aligned(&p.left, bytes) && weft_is_aligned(&p.right, bytes)));
    return kernels[number].finish(stream, *work);
}
