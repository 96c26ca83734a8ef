// BSR SpMM on the GPU. A thread sums its share of one row, so the threads of a block row read the
// same links and rows of X together.
#include "sparse/formats/bsr/bsr.h"
#include "sparse/formats/multivector.cuh"

namespace {

constexpr int THREADS = 256;

// With `sources` it leaves out the holes.
template <int SIZE, class Split, class T>
__device__ typename Split::Share sum_row(const weft_bsr &b, const T *values,
                                         const uint32_t *sources, const weft_spmm_pass &pass,
                                         uint32_t block_row, uint32_t i) {
    const uint2 *links = reinterpret_cast<const uint2 *>(b.links);
    uint32_t last_column = static_cast<uint32_t>(b.cols - 1), end = b.starts[block_row + 1];
    typename Split::Share sums = {};
#pragma unroll 1
    for (uint32_t at = b.starts[block_row]; at < end; at++) {
        uint2 link = links[at];
        const T *block = values + link.y / 2 * (SIZE * SIZE);
#pragma unroll
        for (uint32_t j = 0; j < SIZE; j++) {
            if (sources &&
                sources[(weft_bsr_place(&b, block_row, at) * SIZE + i) * SIZE + j] == WEFT_NO_ENTRY)
                continue;
            // Outside the matrix the value is 0, and the column is the last.
            add_entry(block[link.y % 2 ? j * SIZE + i : i * SIZE + j],
                      Split::load(pass.x, min(link.x + j, last_column), pass.count), sums);
        }
    }
    return sums;
}

template <int SIZE, class Split>
__global__ void __launch_bounds__(THREADS, Split::THREADS_PER_ROW > 1 && SIZE == 3 ? 6 : 4)
    multiply_bsr(const __grid_constant__ weft_bsr b, const typename Split::Value *values,
                 const uint32_t *sources, const __grid_constant__ weft_spmm_pass pass) {
    pdl_launch_dependents();
    uint32_t row = static_cast<uint32_t>(thread_in_grid() / Split::THREADS_PER_ROW);
    uint32_t block_row = (row + b.shape.phase) / SIZE, i = (row + b.shape.phase) % SIZE;
    pdl_wait();
    if (row >= b.rows)
        return;
    typename Split::Share sums = sum_row<SIZE, Split>(b, values, nullptr, pass, block_row, i);
    bool has_nan = false;
    for (auto sum : sums.at)
        has_nan |= isnan(sum);
    if (has_nan)
        sums = sum_row<SIZE, Split>(b, values, sources, pass, block_row, i);
    end_share<Split>(pass, row, sums);
}

template <class Split>
weft_status launch_split(const weft_stream *stream, const weft_block *block,
                         const weft_spmm_pass *pass) {
    const weft_bsr &b = *static_cast<const weft_bsr *>(block->state);
    decltype(&multiply_bsr<3, Split>) kernels[] = {multiply_bsr<3, Split>, multiply_bsr<4, Split>,
                                                   multiply_bsr<5, Split>, multiply_bsr<6, Split>};
    return launch(stream, {weft_ceil_div(b.rows * Split::THREADS_PER_ROW, THREADS), THREADS},
                  kernels[b.shape.size - WEFT_BSR_SMALLEST], b,
                  static_cast<const typename Split::Value *>(block->values), block->sources, *pass);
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
