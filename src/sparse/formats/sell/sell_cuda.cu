// SELL SpMV on the GPU, with one warp for each slice.
#include "sparse/formats/epilogue.cuh"
#include "sparse/formats/sell/lanes.cuh"

#include <type_traits>

namespace {

constexpr int THREADS = WEFT_SELL_BLOCK_WARPS * WARP;

// The steps that a warp has in flight trade against the warps that fit on a multiprocessor.
// Deep suits the stencils, whose 27 or 81 steps it divides, and matrices that fill no GPU.
struct Deep {
    static constexpr int FULL_BATCH = 9, RAGGED_BATCH = WEFT_SELL_BATCH, BLOCKS = 8;
    static constexpr int PREFETCHED_LINES = 64;
};

// Ragged slices spend longer waiting for x, which more warps hide better.
struct Shallow {
    static constexpr int FULL_BATCH = 9, RAGGED_BATCH = 6, BLOCKS = 10;
    static constexpr int PREFETCHED_LINES = 0;
};

// Complex sums need the registers of Deep. A complex double takes twice as many, and half of the
// steps keep as many bytes in flight.
template <class T, class Tuning> struct ForComplex {
    static constexpr int FULL_BATCH = sizeof(T) > 8 ? 4 : Deep::FULL_BATCH;
    static constexpr int RAGGED_BATCH = sizeof(T) > 8 ? 4 : Deep::RAGGED_BATCH;
    static constexpr int BLOCKS = Deep::BLOCKS, PREFETCHED_LINES = Tuning::PREFETCHED_LINES;
};

// All loads of a batch are issued before the first is used. FULL steps have a place for every lane.
template <int BATCH, bool FULL, class T, class Columns, class X>
__device__ T sum_lane(const T *values, Columns columns, int length, int steps, const X *x) {
    unsigned lane = threadIdx.x % WARP, lanes_below = (1u << lane) - 1, step_start = 0;
    T sum = 0;
    for (int first = 0; first < steps; first += BATCH) {
        T value[BATCH], element[BATCH];
        int code[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            bool active = first + i < length;
            unsigned lanes = FULL ? WHOLE_WARP : __ballot_sync(WHOLE_WARP, active);
            unsigned entry = step_start + (FULL ? lane : __popc(lanes & lanes_below));
            step_start += __popc(lanes);
            code[i] = active ? columns.fetch(first + i, entry) : 0;
            value[i] = active ? __ldcs(values + entry) : 0;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            int column = columns.column(code[i]);
            element[i] = first + i < length ? T(x[column]) : 0;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            sum = fma(value[i], element[i], sum);
    }
    return sum;
}

template <class Tuning, class T, class X>
__device__ T sum_slice(const weft_sell &sell, Lane lane, int row, const T *values, const X *x) {
    int steps = lane.slice.steps;
    const uint32_t *columns = sell.codes + lane.slice.codes + WARP;
    ShapeColumns shape = {sell.shapes + lane.shape_or_page + 1, row};
    values += lane.slice.first_value;
    switch (lane.slice.coding) {
    case WEFT_CODING_UNIFORM:
    case WEFT_CODING_SHAPES:
        return sum_lane<Tuning::FULL_BATCH, true>(values, shape, lane.length, steps, x);
    case WEFT_CODING_PAGED:
        return sum_lane<Tuning::RAGGED_BATCH, false>(
            values, PagedColumns{reinterpret_cast<const uint16_t *>(columns), lane.shape_or_page},
            lane.length, steps, x);
    default:
        return sum_lane<Tuning::RAGGED_BATCH, false>(values, WideColumns{columns}, lane.length,
                                                     steps, x);
    }
}

// X is T, or a complex T that is less aligned.
template <class T, class X, class Tuning>
__global__ void __launch_bounds__(THREADS, Tuning::BLOCKS)
    multiply_sell(weft_sell sell, const T *values, const X *x, weft_epilogue epilogue) {
    pdl_launch_dependents();
    int64_t thread = thread_in_grid();
    int row = static_cast<int>(thread >> (__ffs(sell.lanes_per_row) - 1));
    Lane lane = read_lane(sell, thread / WARP, threadIdx.x % WARP);
    int lines = lane.slice.steps * (WARP * sizeof(T) / CACHE_LINE_BYTES);
    prefetch_lines(values + lane.slice.first_value, min(lines, Tuning::PREFETCHED_LINES));
    pdl_wait();
    if (skips(epilogue))
        return;
    T sum = sum_slice<Tuning>(sell, lane, row, values, x);
    for (int distance = 1; distance < sell.lanes_per_row; distance *= 2)
        sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
    bool ends_row = row < sell.rows && (threadIdx.x & (sell.lanes_per_row - 1)) == 0;
    // Without the added 0, a zero's sign would depend on whether idle steps followed.
    end_block(epilogue, ends_row ? end_row(epilogue, row, sum + T(0)) : 0);
}

template <class T, class Tuning>
using Tuned = std::conditional_t<Number<T>::IS_COMPLEX, ForComplex<T, Tuning>, Tuning>;

template <class T, class X>
weft_status multiply_as(const weft_stream *stream, const weft_sell *sell, const void *values,
                        const void *x, const weft_epilogue *epilogue) {
    int64_t ragged = sell->coded_entries[WEFT_CODING_PAGED] + sell->coded_entries[WEFT_CODING_WIDE];
    bool shallow = 2 * ragged > sell->value_count &&
                   sell->tasks > Deep::BLOCKS * stream->device->multiprocessors;
    return launch(stream, {sell->tasks, THREADS},
                  shallow ? multiply_sell<T, X, Tuned<T, Shallow>>
                          : multiply_sell<T, X, Tuned<T, Deep>>,
                  *sell, static_cast<const T *>(values), static_cast<const X *>(x), *epilogue);
}

template <class T>
weft_status multiply(const weft_stream *stream, const weft_sell *sell, const void *values,
                     const void *x, const weft_epilogue *epilogue) {
    return is_aligned_for<T>(x) ? multiply_as<T, T>(stream, sell, values, x, epilogue)
                                : multiply_as<T, Loose<T>>(stream, sell, values, x, epilogue);
}

} // namespace

weft_status weft_sell_f64_cuda(const weft_stream *stream, const weft_sell *sell, const void *values,
                               const void *x, const weft_epilogue *epilogue) {
    return multiply<double>(stream, sell, values, x, epilogue);
}

weft_status weft_sell_f32_cuda(const weft_stream *stream, const weft_sell *sell, const void *values,
                               const void *x, const weft_epilogue *epilogue) {
    return multiply<float>(stream, sell, values, x, epilogue);
}

weft_status weft_sell_complex_f64_cuda(const weft_stream *stream, const weft_sell *sell,
                                       const void *values, const void *x,
                                       const weft_epilogue *epilogue) {
    return multiply<Complex<double>>(stream, sell, values, x, epilogue);
}

weft_status weft_sell_complex_f32_cuda(const weft_stream *stream, const weft_sell *sell,
                                       const void *values, const void *x,
                                       const weft_epilogue *epilogue) {
    return multiply<Complex<float>>(stream, sell, values, x, epilogue);
}
