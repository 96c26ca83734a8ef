// BSR SpMM on the GPU. A thread sums its share of one row, so the threads of a block row read the
// same links and rows of X together. Interleaved vectors in f64 go through the tensor cores
// instead.
#include "device/cuda/mma_f64.cuh"
#include "sparse/formats/bsr/bsr.h"
#include "sparse/formats/bsr/loads.cuh"
#include "sparse/formats/multivector.cuh"

#include <type_traits>

namespace {

constexpr int THREADS = 256;

// With `sources` it leaves out the holes.
template <int SIZE, class Split, class T>
__device__ typename Split::Share sum_row(const weft_bsr &b, const T *values,
                                         const uint32_t *sources, const weft_spmm_pass &pass,
                                         uint32_t block_row, uint32_t i) {
    const uint2 *links = reinterpret_cast<const uint2 *>(b.links);
    uint32_t last_column = static_cast<uint32_t>(b.cols - 1), end = b.starts[block_row + 1];
    uint32_t at = b.starts[block_row];
    typename Split::Share sums = {};
    uint2 next = at < end ? links[at] : uint2{};
#pragma unroll 1
    for (; at < end; at++) {
        uint2 link = next;
        next = links[min(at + 1, end - 1)];
        const T *block = values + link.y / 2 * (SIZE * SIZE);
#pragma unroll
        for (uint32_t j = 0; j < SIZE; j++) {
            if (sources &&
                sources[(weft_bsr_place(&b, block_row, at) * SIZE + i) * SIZE + j] == WEFT_NO_ENTRY)
                continue;
            // Outside the matrix the value is 0, and the column is the last.
            add_entry(load_with_line(block + (link.y % 2 ? j * SIZE + i : i * SIZE + j)),
                      Split::load(pass.x, min(link.x + j, last_column), pass.count), sums);
        }
    }
    return sums;
}

template <int SIZE, class Split, class T>
__device__ void end_row_share(const weft_bsr &b, const T *values, const uint32_t *sources,
                              const weft_spmm_pass &pass, uint32_t row,
                              typename Split::Share sums) {
    uint32_t shifted = row + b.shape.phase;
    bool has_nan = false;
    for (auto sum : sums.at)
        has_nan |= isnan(sum);
    if (has_nan)
        sums = sum_row<SIZE, Split>(b, values, sources, pass, shifted / SIZE, shifted % SIZE);
    end_share<Split>(pass, row, sums);
}

template <int SIZE, class Split>
__global__ void __launch_bounds__(THREADS, Split::THREADS_PER_ROW > 1 && SIZE <= 3 ? 6 : 4)
    multiply_bsr(const __grid_constant__ weft_bsr b, const typename Split::Value *values,
                 const uint32_t *sources, const __grid_constant__ weft_spmm_pass pass) {
    pdl_launch_dependents();
    uint32_t row = static_cast<uint32_t>(thread_in_grid() / Split::THREADS_PER_ROW);
    uint32_t block_row = (row + b.shape.phase) / SIZE, i = (row + b.shape.phase) % SIZE;
    pdl_wait();
    if (row < b.rows)
        end_row_share<SIZE, Split>(b, values, sources, pass, row,
                                   sum_row<SIZE, Split>(b, values, nullptr, pass, block_row, i));
}

using DoublePairs = Pairs<double>;
constexpr int MMA_DEPTH = 4;

// Called by the whole warp, for one block row. A product of 8 x 8 over 4 of k takes the same column
// of 4 blocks. Lane 4 g + q brings row g and vector g of block q, and gets pair q of row g.
template <int SIZE>
__device__ DoublePairs::Share sum_block_row(const weft_bsr &b, const double *values,
                                            const weft_spmm_pass &pass, uint32_t block_row) {
    constexpr int BATCH = SIZE <= 3 ? 2 : 1;
    const uint2 *links = reinterpret_cast<const uint2 *>(b.links);
    uint32_t g = threadIdx.x % WARP / MMA_DEPTH, q = threadIdx.x % MMA_DEPTH;
    uint32_t last_column = static_cast<uint32_t>(b.cols - 1), end = b.starts[block_row + 1];
    int vector = min(static_cast<int>(g), pass.count - 1);
    DoublePairs::Share sums = {};
#pragma unroll 1
    for (uint32_t at = b.starts[block_row]; at < end; at += BATCH * MMA_DEPTH) {
        uint2 link[BATCH];
        double value[BATCH * SIZE], element[BATCH * SIZE];
#pragma unroll
        for (int n = 0; n < BATCH; n++)
            link[n] = links[min(at + n * MMA_DEPTH + q, end - 1)];
#pragma unroll
        for (uint32_t k = 0; k < BATCH * SIZE; k++) {
            uint32_t column = link[k / SIZE].x, code = link[k / SIZE].y, j = k % SIZE;
            uint32_t place = code / 2 * (SIZE * SIZE) + (code % 2 ? j * SIZE + g : g * SIZE + j);
            bool exists = at + k / SIZE * MMA_DEPTH + q < end;
            value[k] = exists && g < SIZE ? load_with_line(values + place) : 0;
            element[k] = exists ? *row_of<double>(pass.x, min(column + j, last_column), vector) : 0;
        }
#pragma unroll
        for (int k = 0; k < BATCH * SIZE; k++)
            mma_f64_8x8(sums.at, value[k], element[k]);
    }
    return sums;
}

template <int SIZE>
__global__ void __launch_bounds__(THREADS, SIZE <= 4 ? 6 : 5)
    multiply_by_mma(const __grid_constant__ weft_bsr b, const double *values,
                    const uint32_t *sources, const __grid_constant__ weft_spmm_pass pass) {
    pdl_launch_dependents();
    uint32_t block_row = blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP;
    uint32_t i = threadIdx.x % WARP / MMA_DEPTH;
    uint32_t row = block_row * SIZE + i - b.shape.phase; // it wraps above the matrix
    pdl_wait();
    if (block_row >= b.block_rows)
        return;
    DoublePairs::Share sums = sum_block_row<SIZE>(b, values, pass, block_row);
    if (i < SIZE && row < b.rows)
        end_row_share<SIZE, DoublePairs>(b, values, sources, pass, row, sums);
}

template <class Split, int SIZE = WEFT_BSR_SMALLEST>
weft_status launch_split(const weft_stream *stream, const weft_block *block,
                         const weft_spmm_pass *pass) {
    const weft_bsr &b = *static_cast<const weft_bsr *>(block->state);
    if constexpr (SIZE < WEFT_BSR_LARGEST)
        if (b.shape.size > SIZE)
            return launch_split<Split, SIZE + 1>(stream, block, pass);
    auto start = [&](auto kernel, int64_t threads) {
        return launch(stream, {weft_ceil_div(threads, THREADS), THREADS}, kernel, b,
                      static_cast<const typename Split::Value *>(block->values), block->sources,
                      *pass);
    };
    // Blocks of 2 would leave three quarters of a product empty.
    if constexpr (std::is_same_v<Split, DoublePairs> && SIZE > 2)
        return start(multiply_by_mma<SIZE>, b.block_rows * WARP);
    else
        return start(multiply_bsr<SIZE, Split>, b.rows * Split::THREADS_PER_ROW);
}

template <class T>
weft_status multiply(const weft_stream *stream, const weft_block *block,
                     const weft_spmm_pass *pass) {
    return suits_pairs<T>(*pass) ? launch_split<Pairs<T>>(stream, block, pass)
                                 : launch_split<WholeRows<T>>(stream, block, pass);
}

} // namespace

weft_status weft_bsr_spmm_f64_cuda(const weft_stream *stream, const weft_block *block,
                                   const weft_spmm_pass *pass) {
    return multiply<double>(stream, block, pass);
}

weft_status weft_bsr_spmm_f32_cuda(const weft_stream *stream, const weft_block *block,
                                   const weft_spmm_pass *pass) {
    return multiply<float>(stream, block, pass);
}
