// Segmented-sum SpMV on the GPU: one warp for each run, then one thread for each row.
#include "core/numbers.h"
#include "sparse/formats/epilogue.cuh"
#include "sparse/formats/segmented/segmented.h"

#include <cuda_pipeline.h>

namespace {

constexpr int NARROW_THREADS = WEFT_BLOCK_RUNS * WARP;
constexpr int WIDE_THREADS = 128;

// A lane's entries of one chunk.
template <class T> union Octet {
    T element[WEFT_LANE_ENTRIES];
    int4 piece[sizeof(T) / 2];
};

template <class T> __device__ Octet<T> load_octet(const T *array, size_t chunk, int lane) {
    const int4 *pieces = reinterpret_cast<const int4 *>(array + chunk * WEFT_CHUNK_ENTRIES);
    Octet<T> octet;
#pragma unroll
    for (int i = 0; i < sizeof(T) / 2; i++)
        octet.piece[i] = __ldcs(pieces + i * WARP + lane);
    return octet;
}

template <class T> __device__ void prefetch_chunk(const T *array, size_t chunk) {
    prefetch_lines(array + chunk * WEFT_CHUNK_ENTRIES,
                   WEFT_CHUNK_ENTRIES * sizeof(T) / CACHE_LINE_BYTES);
}

// Where a warp stands in its run.
template <class T> struct Cursor {
    T *sums; // of the next segment to end
    T carry; // of the segment that is open
};

// Stores the sums of the segments that end in a chunk, given each lane's terms and end marks.
template <class T>
__device__ void end_segments(const T (&terms)[WEFT_LANE_ENTRIES], unsigned ends, int lane,
                             Cursor<T> &cursor) {
    T open = lane == 0 ? cursor.carry : 0; // what the lane leaves after its last mark
#pragma unroll
    for (int i = 0; i < WEFT_LANE_ENTRIES; i++)
        open = ends >> i & 1 ? 0 : open + terms[i];
    unsigned marked = __ballot_sync(WHOLE_WARP, ends != 0) & (WHOLE_WARP >> (WARP - 1 - lane));
    int reach = lane - (marked ? 31 - __clz(marked) : 0); // lanes back to where `open` began
    int ended = __popc(ends);
#pragma unroll
    for (int by = 1; by < WARP; by *= 2) {
        T earlier_open = __shfl_up_sync(WHOLE_WARP, open, by);
        int earlier_ended = __shfl_up_sync(WHOLE_WARP, ended, by);
        if (by <= reach)
            open += earlier_open;
        if (by <= lane)
            ended += earlier_ended;
    }
    T sum = __shfl_up_sync(WHOLE_WARP, open, 1);
    if (lane == 0)
        sum = cursor.carry;
    T *sums = cursor.sums + (ended - __popc(ends));
#pragma unroll
    for (int i = 0; i < WEFT_LANE_ENTRIES; i++) {
        sum += terms[i];
        if (ends >> i & 1) {
            *sums++ = sum;
            sum = 0;
        }
    }
    cursor.carry = __shfl_sync(WHOLE_WARP, open, WARP - 1);
    cursor.sums += __shfl_sync(WHOLE_WARP, ended, WARP - 1);
}

// `columns` starts at chunk `first_coded`, and `x` at the column block's first column.
template <class T, class Column, class X>
__device__ void sum_run(const weft_segmented &b, int64_t run, weft_segmented_run at,
                        uint32_t end_chunk, const T *values, const Column *columns,
                        size_t first_coded, const X *x) {
    // The smallest chunks leave too few bytes in flight; with the others a prefetch only costs.
    constexpr bool PREFETCHES = sizeof(T) + sizeof(Column) < 8;
    int lane = threadIdx.x % WARP;
    Cursor<T> cursor = {static_cast<T *>(b.sums) + at.first_segment, 0};
    for (uint32_t chunk = at.first_chunk; chunk < end_chunk; chunk++) {
        Octet<Column> column = load_octet(columns, chunk - first_coded, lane);
        Octet<T> term = load_octet(values, chunk, lane);
        unsigned ends = __ldcs(b.ends + static_cast<size_t>(chunk) * WARP + lane);
        if (PREFETCHES && chunk + 1 < end_chunk) {
            prefetch_chunk(columns, chunk + 1 - first_coded);
            prefetch_chunk(values, chunk + 1);
        }
#pragma unroll
        for (int i = 0; i < WEFT_LANE_ENTRIES; i++)
            term.element[i] *= x[column.element[i]];
        end_segments(term.element, ends, lane, cursor);
    }
    if (lane == 0)
        static_cast<T *>(b.carries)[run] = cursor.carry;
}

template <class T> __device__ void stage_x(T *to, const T *from, int count) {
    constexpr int PIECE = 16 / sizeof(T);
    int whole = reinterpret_cast<uintptr_t>(from) % 16 == 0 ? count / PIECE * PIECE : 0;
    for (int i = threadIdx.x * PIECE; i < whole; i += NARROW_THREADS * PIECE)
        __pipeline_memcpy_async(to + i, from + i, 16);
    for (int i = whole + threadIdx.x; i < count; i += NARROW_THREADS)
        __pipeline_memcpy_async(to + i, from + i, sizeof(T));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

template <class Real>
__device__ void stage_x(Complex<Real> *to, const LooseComplex<Real> *from, int count) {
    stage_x(reinterpret_cast<Real *>(to), reinterpret_cast<const Real *>(from), 2 * count);
}

// This kernel does not trigger the next one early (PDL), since that slows it down.
template <class T>
__global__ void __launch_bounds__(NARROW_THREADS)
    sum_narrow_runs(weft_segmented b, const T *values, const Loose<T> *x, weft_epilogue epilogue) {
    extern __shared__ int4 shared_pieces[];
    T *shared_x = reinterpret_cast<T *>(shared_pieces);
    int64_t run = thread_in_grid() / WARP;
    weft_segmented_run at = b.runs[run];
    uint32_t end_chunk = b.runs[run + 1].first_chunk;
    if (at.first_chunk < end_chunk) { // keeps memory busy while x is staged
        prefetch_chunk(b.narrow_columns, at.first_chunk);
        prefetch_chunk(values, at.first_chunk);
    }
    pdl_wait();
    if (skips(epilogue))
        return;
    stage_x(shared_x, x + at.first_column, at.columns);
    sum_run(b, run, at, end_chunk, values, b.narrow_columns, 0, shared_x);
}

// X is T, or a complex T that is less aligned.
template <class T, class X>
__global__ void __launch_bounds__(WIDE_THREADS, sizeof(T) > 8 ? 5 : 8)
    sum_wide_runs(weft_segmented b, const T *values, const X *x, weft_epilogue epilogue) {
    pdl_launch_dependents();
    int64_t run = b.narrow_runs + thread_in_grid() / WARP;
    weft_segmented_run at = b.runs[min(run, b.run_count)];
    uint32_t end_chunk = b.runs[min(run + 1, b.run_count)].first_chunk;
    pdl_wait();
    if (run < b.run_count && !skips(epilogue))
        sum_run(b, run, at, end_chunk, values, b.wide_columns, b.narrow_chunks,
                x + at.first_column);
}

// Lane p holds the rows' group of column block p.
template <class T>
__device__ T add_segments(const weft_segmented &b, weft_row_group held, int lane) {
    constexpr int BATCH = 8;
    const T *sums = static_cast<const T *>(b.sums);
    T total = 0;
    for (int first = 0; first < b.column_blocks; first += BATCH) {
        T sum[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            uint32_t rows = __shfl_sync(WHOLE_WARP, held.rows, first + i);
            uint32_t segment =
                __shfl_sync(WHOLE_WARP, held.first, first + i) + __popc(rows & ((1u << lane) - 1));
            sum[i] = rows >> lane & 1 ? sums[segment] : 0;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            total += sum[i];
    }
    return total;
}

__device__ weft_spill first_spill(const weft_segmented &b, int64_t group, int lane) {
    weft_row_group spilled = b.spill_groups[group];
    return spilled.rows >> lane & 1
               ? b.spills[spilled.first + __popc(spilled.rows & ((1u << lane) - 1))]
               : weft_spill{};
}

// Each lane adds up its own spill, so that all wait for memory together, unless a very long row
// has left so many carries that the whole warp should.
template <class T> __device__ T sum_spill(const T *carries, weft_spill spill, int lane) {
    constexpr int FEW = 8;
    T sum = 0;
#pragma unroll
    for (int run = 0; run < FEW; run++)
        sum += run < spill.runs ? carries[spill.first_run + run] : 0;
    for (unsigned left = __ballot_sync(WHOLE_WARP, spill.runs > FEW); left; left &= left - 1) {
        int owner = __ffs(left) - 1;
        uint32_t first = __shfl_sync(WHOLE_WARP, spill.first_run, owner),
                 runs = __shfl_sync(WHOLE_WARP, spill.runs, owner);
        T rest = 0;
        for (uint32_t run = FEW + lane; run < runs; run += WARP)
            rest += carries[first + run];
        rest = warp_sum(rest);
        sum += lane == owner ? rest : 0;
    }
    return sum;
}

template <class T> __device__ T add_carries(const weft_segmented &b, weft_spill spill, int lane) {
    T total = 0;
    while (__any_sync(WHOLE_WARP, spill.runs > 0)) {
        weft_spill next = spill.next ? b.spills[spill.next] : weft_spill{};
        total += sum_spill(static_cast<const T *>(b.carries), spill, lane);
        spill = next;
    }
    return total;
}

template <class T>
__global__ void __launch_bounds__(WEFT_GPU_ENDING_ROWS, sizeof(T) > 8 ? 4 : 8)
    end_rows(weft_segmented b, weft_epilogue epilogue) {
    int64_t row = thread_in_grid(), group = min(row / WARP, b.group_count - 1);
    int lane = threadIdx.x % WARP;
    weft_row_group held =
        lane < b.column_blocks ? b.groups[group * b.column_blocks + lane] : weft_row_group{};
    weft_spill spill = first_spill(b, group, lane);
    pdl_wait();
    if (skips(epilogue))
        return;
    T sum = add_segments<T>(b, held, lane) + add_carries<T>(b, spill, lane);
    end_block(epilogue, row < b.rows ? end_row(epilogue, static_cast<int>(row), sum) : 0);
}

template <class T>
weft_status multiply(const weft_stream *stream, const weft_segmented &b, const void *untyped_values,
                     const void *x, const weft_epilogue &epilogue) {
    const T *values = static_cast<const T *>(untyped_values);
    const Loose<T> *loose_x = static_cast<const Loose<T> *>(x);
    Grid narrow = {b.narrow_runs / WEFT_BLOCK_RUNS, NARROW_THREADS, b.narrow_width * sizeof(T)};
    Grid wide = {weft_ceil_div(b.run_count - b.narrow_runs, WIDE_THREADS / WARP), WIDE_THREADS};
    WEFT_TRY(launch(stream, narrow, sum_narrow_runs<T>, b, values, loose_x, epilogue));
    WEFT_TRY(is_aligned_for<T>(x)
                 ? launch(stream, wide, sum_wide_runs<T, T>, b, values, static_cast<const T *>(x),
                          epilogue)
                 : launch(stream, wide, sum_wide_runs<T, Loose<T>>, b, values, loose_x, epilogue));
    return launch(stream, {b.tasks, WEFT_GPU_ENDING_ROWS}, end_rows<T>, b, epilogue);
}

} // namespace

weft_status weft_segmented_f64_cuda(const weft_stream *stream, const weft_segmented *segmented,
                                    const void *values, const void *x,
                                    const weft_epilogue *epilogue) {
    return multiply<double>(stream, *segmented, values, x, *epilogue);
}

weft_status weft_segmented_f32_cuda(const weft_stream *stream, const weft_segmented *segmented,
                                    const void *values, const void *x,
                                    const weft_epilogue *epilogue) {
    return multiply<float>(stream, *segmented, values, x, *epilogue);
}

weft_status weft_segmented_complex_f64_cuda(const weft_stream *stream,
                                            const weft_segmented *segmented, const void *values,
                                            const void *x, const weft_epilogue *epilogue) {
    return multiply<Complex<double>>(stream, *segmented, values, x, *epilogue);
}

weft_status weft_segmented_complex_f32_cuda(const weft_stream *stream,
                                            const weft_segmented *segmented, const void *values,
                                            const void *x, const weft_epilogue *epilogue) {
    return multiply<Complex<float>>(stream, *segmented, values, x, *epilogue);
}

weft_status weft_segmented_prepare_cuda(const weft_device *device) {
    WEFT_TRY(allow_shared_bytes(sum_narrow_runs<double>, device->shared_or_l2_bytes));
    WEFT_TRY(allow_shared_bytes(sum_narrow_runs<Complex<double>>, device->shared_or_l2_bytes));
    WEFT_TRY(allow_shared_bytes(sum_narrow_runs<Complex<float>>, device->shared_or_l2_bytes));
    return allow_shared_bytes(sum_narrow_runs<float>, device->shared_or_l2_bytes);
}
