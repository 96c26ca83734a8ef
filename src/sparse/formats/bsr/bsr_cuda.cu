// BSR SpMV on the GPU, with a team of lanes for each block row, and the renewal of the links.
#include "sparse/formats/bsr/bsr.h"
#include "sparse/formats/bsr/loads.cuh"
#include "sparse/formats/epilogue.cuh"

namespace {

constexpr int THREADS = WEFT_BSR_GPU_THREADS;
constexpr int RESIDENT_BLOCKS = 2048 / THREADS; // full occupancy hides more than deeper batches do
constexpr int VALUES_IN_FLIGHT = 3;             // for each lane
constexpr int RELINK_LANES = 8;                 // for each block row

template <int SIZE> struct Team {
    static constexpr int LANES = WEFT_BSR_TEAM_LANES(SIZE);
    static constexpr int ROW_LANES = LANES / SIZE;  // those that share a row
    static constexpr int VALUES = SIZE / ROW_LANES; // that a lane takes of a block
    static constexpr int BATCH = VALUES_IN_FLIGHT / VALUES;
};

// A lane's terms of row i of the blocks from `at` to `end`. No load has a condition: past the end
// the last block is read again, and outside the matrix the value is 0 and the column is the last.
template <int SIZE, class T>
__device__ T sum_terms(const weft_bsr &b, const T *values, const T *x, uint32_t at, uint32_t end,
                       uint32_t i, uint32_t first_j) {
    using team = Team<SIZE>;
    const uint2 *links = reinterpret_cast<const uint2 *>(b.links);
    uint32_t last_column = static_cast<uint32_t>(b.cols - 1);
    T sum = 0;
#pragma unroll 1
    for (; at < end; at += team::BATCH) {
        uint2 link[team::BATCH];
        T value[team::BATCH * team::VALUES], element[team::BATCH * team::VALUES];
#pragma unroll
        for (int n = 0; n < team::BATCH; n++)
            link[n] = links[min(at + n, end - 1)];
#pragma unroll
        for (int k = 0; k < team::BATCH * team::VALUES; k++) {
            uint32_t column = link[k / team::VALUES].x, code = link[k / team::VALUES].y;
            uint32_t j = first_j + k % team::VALUES * team::ROW_LANES;
            uint32_t within = code % 2 ? j * SIZE + i : i * SIZE + j;
            value[k] = load_with_line(values + (code / 2 * (SIZE * SIZE) + within));
            element[k] = x[min(column + j, last_column)];
        }
#pragma unroll
        for (int k = 0; k < team::BATCH * team::VALUES; k++)
            sum = fma(at + k / team::VALUES < end ? value[k] : 0, element[k], sum);
    }
    return sum;
}

// Called by the whole warp. The first lane of each row gets its sum.
template <int ROW_LANES, class T> __device__ T sum_lanes(T own) {
    T sum = own;
#pragma unroll
    for (int distance = 1; distance < ROW_LANES; distance++)
        sum += __shfl_down_sync(WHOLE_WARP, own, distance);
    return sum;
}

// Called by the whole warp. A block of 2 is a sector at most, so one lane reads all of it. Every
// lane of the team gets the sum of its row i.
template <class T>
__device__ T sum_small_blocks(const weft_bsr &b, const T *values, const T *x, uint32_t at,
                              uint32_t end, uint32_t i) {
    constexpr int LANES = Team<2>::LANES;
    uint32_t last_column = static_cast<uint32_t>(b.cols - 1);
    T upper = 0, lower = 0;
#pragma unroll 1
    for (at += threadIdx.x % LANES; at < end; at += LANES) {
        uint2 link = reinterpret_cast<const uint2 *>(b.links)[at];
        auto block = load_block(values + link.y / 2 * 4);
        T left = x[min(link.x, last_column)], right = x[min(link.x + 1, last_column)];
        upper = fma(link.y % 2 ? block.z : block.y, right, fma(block.x, left, upper));
        lower = fma(block.w, right, fma(link.y % 2 ? block.y : block.z, left, lower));
    }
    T sum = (i ? lower : upper) + __shfl_xor_sync(WHOLE_WARP, i ? upper : lower, 2);
    return sum + __shfl_xor_sync(WHOLE_WARP, sum, 1);
}

template <int SIZE, class T>
__device__ T sum_entries(const weft_bsr &b, const T *values, const uint32_t *sources, const T *x,
                         uint32_t block_row, uint32_t i) {
    T sum = 0;
#pragma unroll 1
    for (uint32_t at = b.starts[block_row]; at < b.starts[block_row + 1]; at++) {
        uint32_t first = (weft_bsr_place(&b, block_row, at) * SIZE + i) * SIZE;
#pragma unroll 1
        for (int j = 0; j < SIZE; j++)
            if (sources[first + j] != WEFT_NO_ENTRY)
                sum = fma(values[first + j], x[b.links[at].column + j], sum);
    }
    return sum;
}

template <int SIZE, class T>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    multiply_bsr(const __grid_constant__ weft_bsr b, const T *values, const uint32_t *sources,
                 const T *x, weft_epilogue epilogue) {
    using team = Team<SIZE>;
    constexpr uint32_t TEAMS = WARP / team::LANES;
    pdl_launch_dependents();
    uint32_t lane = threadIdx.x % WARP, warp = blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP;
    uint32_t block_row = warp * TEAMS + lane / team::LANES;
    uint32_t i = lane % team::LANES / team::ROW_LANES, in_row = lane % team::ROW_LANES;
    bool works = lane < TEAMS * team::LANES && block_row < b.block_rows;
    uint32_t start = works ? b.starts[block_row] : 0, end = works ? b.starts[block_row + 1] : 0;
    // The links change with the values, so they are not read before this.
    pdl_wait();
    if (skips(epilogue))
        return;
    T sum = SIZE == 2
                ? sum_small_blocks(b, values, x, start, end, i)
                : sum_lanes<team::ROW_LANES>(sum_terms<SIZE>(b, values, x, start, end, i, in_row));
    uint32_t row = block_row * SIZE + i - b.shape.phase; // it wraps above the matrix
    double dot = 0;
    if (works && in_row == 0 && row < b.rows) {
        if (isnan(sum))
            sum = sum_entries<SIZE>(b, values, sources, x, block_row, i);
        dot = end_row(epilogue, row, sum);
    }
    end_block(epilogue, dot);
}

__global__ void clear_count(uint32_t *count) {
    pdl_wait();
    *count = 0;
}

__global__ void relink(const __grid_constant__ weft_bsr b, const void *values, weft_type type) {
    int64_t block_row = thread_in_grid() / RELINK_LANES;
    pdl_wait();
    uint32_t mirrored = 0;
    if (block_row < b.block_rows)
        mirrored =
            weft_bsr_relink(&b, values, type, block_row, threadIdx.x % RELINK_LANES, RELINK_LANES);
    mirrored = warp_sum(mirrored);
    if (threadIdx.x % WARP == 0 && mirrored > 0)
        atomicAdd(b.mirrored, mirrored);
}

template <class T>
weft_status multiply(const weft_stream *stream, const weft_block *block, const void *x,
                     const weft_epilogue *epilogue) {
    const weft_bsr &b = *static_cast<const weft_bsr *>(block->state);
    decltype(&multiply_bsr<3, T>) kernels[] = {multiply_bsr<2, T>, multiply_bsr<3, T>,
                                               multiply_bsr<4, T>, multiply_bsr<5, T>,
                                               multiply_bsr<6, T>};
    return launch(stream, {block->tasks, THREADS}, kernels[b.shape.size - WEFT_BSR_SMALLEST], b,
                  static_cast<const T *>(block->values), block->sources, static_cast<const T *>(x),
                  *epilogue);
}

} // namespace

weft_status weft_bsr_relink_cuda(const weft_stream *stream, const weft_bsr *b, const void *values,
                                 weft_type type) {
    WEFT_TRY(launch(stream, {1, 1}, clear_count, b->mirrored));
    return launch(stream, {weft_ceil_div(b->block_rows * RELINK_LANES, THREADS), THREADS}, relink,
                  *b, values, type);
}

weft_status weft_bsr_f64_cuda(const weft_stream *stream, const weft_block *block, const void *x,
                              const weft_epilogue *epilogue) {
    return multiply<double>(stream, block, x, epilogue);
}

weft_status weft_bsr_f32_cuda(const weft_stream *stream, const weft_block *block, const void *x,
                              const weft_epilogue *epilogue) {
    return multiply<float>(stream, block, x, epilogue);
}
