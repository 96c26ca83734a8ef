// SELL SpMM on the GPU, with one warp for each slice. Each lane reads its own entries as in the
// SpMV. Where threads share the rows of X, the lanes then hand those entries round.
#include "sparse/formats/multivector.cuh"
#include "sparse/formats/sell/lanes.cuh"

namespace {

constexpr int THREADS = WEFT_SELL_BLOCK_WARPS * WARP;
template <class T> constexpr int BLOCKS = sizeof(T) > 8 ? 4 : 6; // on a multiprocessor
constexpr int PREFETCHED_LINES = 64;                             // of a slice's values
constexpr int NO_COLUMN = -1;

// A thread sums its share of as many of the slice's lanes as there are threads to a row.
template <class Split> struct Sums { typename Split::Share of[Split::THREADS_PER_ROW]; };

template <class Split> __device__ int summed_lane(int turn) {
    return (turn * WARP + threadIdx.x % WARP) / Split::THREADS_PER_ROW;
}

template <class Split, class Item> __device__ Item from_summed_lane(Item item, int turn) {
    return Split::THREADS_PER_ROW == 1 ? item
                                       : __shfl_sync(WHOLE_WARP, item, summed_lane<Split>(turn));
}

template <class Split, class T>
__device__ void add_step(const weft_spmm_pass &pass, T value, int column, Sums<Split> &sums) {
    typename Split::Share x[Split::THREADS_PER_ROW] = {};
#pragma unroll
    for (int turn = 0; turn < Split::THREADS_PER_ROW; turn++) {
        int row = from_summed_lane<Split>(column, turn);
        if (row != NO_COLUMN)
            x[turn] = Split::load(pass.x, row, pass.count);
    }
#pragma unroll
    for (int turn = 0; turn < Split::THREADS_PER_ROW; turn++)
        add_entry(from_summed_lane<Split>(value, turn), x[turn], sums.of[turn]);
}

template <class T> struct Entry {
    int code;
    T value;
};

// FULL steps have a place for every lane. The next step's entry is on its way while X is read.
template <class Split, bool FULL, class T, class Columns>
__device__ Sums<Split> sum_steps(const weft_spmm_pass &pass, const T *values, Columns columns,
                                 int length, int steps) {
    unsigned lane = threadIdx.x % WARP, lanes_below = (1u << lane) - 1, step_start = 0;
    auto fetch = [&](int step) -> Entry<T> {
        bool active = step < length;
        unsigned lanes = FULL ? WHOLE_WARP : __ballot_sync(WHOLE_WARP, active);
        unsigned entry = step_start + (FULL ? lane : __popc(lanes & lanes_below));
        step_start += __popc(lanes);
        return {active ? columns.fetch(step, entry) : 0, active ? __ldcs(values + entry) : 0};
    };
    Sums<Split> sums = {};
    Entry<T> next = fetch(0);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        int column = columns.column(next.code);
        T value = next.value;
        next = fetch(step + 1);
        add_step(pass, value, step < length ? column : NO_COLUMN, sums);
    }
    return sums;
}

template <class Split, class T>
__device__ Sums<Split> sum_slice(const weft_sell &sell, Lane lane, int row, const T *values,
                                 const weft_spmm_pass &pass) {
    int steps = lane.slice.steps;
    const uint32_t *columns = sell.codes + lane.slice.codes + WARP;
    values += lane.slice.first_value;
    switch (lane.slice.coding) {
    case WEFT_CODING_UNIFORM:
    case WEFT_CODING_SHAPES:
        return sum_steps<Split, true>(pass, values,
                                      ShapeColumns{sell.shapes + lane.shape_or_page + 1, row},
                                      lane.length, steps);
    case WEFT_CODING_PAGED:
        return sum_steps<Split, false>(
            pass, values,
            PagedColumns{reinterpret_cast<const uint16_t *>(columns), lane.shape_or_page},
            lane.length, steps);
    default:
        return sum_steps<Split, false>(pass, values, WideColumns{columns}, lane.length, steps);
    }
}

template <class T>
__device__ void prefetch_slice(const weft_sell &sell, Lane lane, const T *values) {
    int lines = min(static_cast<int>(lane.slice.steps * (WARP * sizeof(T) / CACHE_LINE_BYTES)),
                    PREFETCHED_LINES);
    prefetch_lines(values + lane.slice.first_value, lines);
    int code_bytes = lane.slice.coding == WEFT_CODING_PAGED ? 2 : 4;
    if (lane.slice.coding >= WEFT_CODING_PAGED)
        prefetch_lines(sell.codes + lane.slice.codes + WARP, lines * code_bytes / sizeof(T));
}

// Only WholeRows takes a matrix with several lanes to a row.
template <class Split>
__global__ void __launch_bounds__(THREADS, BLOCKS<typename Split::Value>)
    multiply_sell(weft_sell sell, const typename Split::Value *values, weft_spmm_pass pass) {
    pdl_launch_dependents();
    int64_t thread = thread_in_grid(), slice = thread / WARP;
    int shift = __ffs(sell.lanes_per_row) - 1;
    Lane lane = read_lane(sell, slice, threadIdx.x % WARP);
    prefetch_slice(sell, lane, values);
    pdl_wait();
    Sums<Split> sums =
        sum_slice<Split>(sell, lane, static_cast<int>(thread >> shift), values, pass);
    if constexpr (Split::THREADS_PER_ROW == 1)
        for (int distance = 1; distance < sell.lanes_per_row; distance *= 2)
#pragma unroll
            for (int i = 0; i < Split::COUNT; i++)
                sums.of[0].at[i] += __shfl_xor_sync(WHOLE_WARP, sums.of[0].at[i], distance);
#pragma unroll
    for (int turn = 0; turn < Split::THREADS_PER_ROW; turn++) {
        int summed = summed_lane<Split>(turn);
        int64_t row = (slice * WARP + summed) >> shift;
        if (row < sell.rows && (summed & (sell.lanes_per_row - 1)) == 0)
            end_share<Split>(pass, static_cast<uint32_t>(row), sums.of[turn]);
    }
}

template <class T> auto choose_kernel(const weft_sell &sell, const weft_spmm_pass &pass) {
    if constexpr (Number<T>::IS_COMPLEX)
        return is_aligned_for<T>(pass.x.data) ? multiply_sell<WholeRows<T>>
                                              : multiply_sell<WholeRows<T, Loose<T>>>;
    else
        return sell.lanes_per_row == 1 && suits_pairs<T>(pass) ? multiply_sell<Pairs<T>>
                                                               : multiply_sell<WholeRows<T>>;
}

template <class T>
weft_status multiply(const weft_stream *stream, const weft_sell *sell, const void *values,
                     const weft_spmm_pass *pass) {
    return launch(stream, {sell->tasks, THREADS}, choose_kernel<T>(*sell, *pass), *sell,
                  static_cast<const T *>(values), *pass);
}

} // namespace

weft_status weft_sell_spmm_f64_cuda(const weft_stream *stream, const weft_sell *sell,
                                    const void *values, const weft_spmm_pass *pass) {
    return multiply<double>(stream, sell, values, pass);
}

weft_status weft_sell_spmm_f32_cuda(const weft_stream *stream, const weft_sell *sell,
                                    const void *values, const weft_spmm_pass *pass) {
    return multiply<float>(stream, sell, values, pass);
}

weft_status weft_sell_spmm_complex_f64_cuda(const weft_stream *stream, const weft_sell *sell,
                                            const void *values, const weft_spmm_pass *pass) {
    return multiply<Complex<double>>(stream, sell, values, pass);
}

weft_status weft_sell_spmm_complex_f32_cuda(const weft_stream *stream, const weft_sell *sell,
                                            const void *values, const weft_spmm_pass *pass) {
    return multiply<Complex<float>>(stream, sell, values, pass);
}
