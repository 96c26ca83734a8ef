// Passes on the GPU, compiled for each precision. The block that ends last adds up the blocks'
// parts in a fixed order and takes the step, so a pass is one kernel and nobody waits.
#include "core/numbers.h"
#include "device/cuda/launch.cuh"
#include "solve/steps.h"

#if WEFT_REAL_BITS == 64
using real = double;
#define LAUNCH_PASS weft_pass_f64_cuda
#else
using real = float;
#define LAUNCH_PASS weft_pass_f32_cuda
#endif

#define INLINE __host__ __device__ static __forceinline__
#include "solve/pass_math.h"

namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;
constexpr int EXACT_ELEMENTS = 4; // of a thread, between two reductions over its warp

using Word = unsigned long long;

__device__ int64_t grid_threads() {
    return static_cast<int64_t>(gridDim.x) * THREADS;
}

// The parts of sum s are parts[s * blocks] and the following.
template <int TERMS>
__device__ void store_parts(const weft_pass &pass, const double (&sums)[WEFT_GROUP], int group) {
    __shared__ double warp_sums[WEFT_GROUP][WARPS];
    for (int t = 0; t != TERMS; t++) {
        double sum = warp_sum(sums[t]);
        if (threadIdx.x % WARP == 0)
            warp_sums[t][threadIdx.x / WARP] = sum;
    }
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < min(TERMS, pass.sums.count)) {
        double sum = 0;
        for (int warp = 0; warp < WARPS; warp++)
            sum += warp_sums[threadIdx.x][warp];
        static_cast<double *>(
            pass.sums.parts)[(group * WEFT_GROUP + threadIdx.x) * gridDim.x + blockIdx.x] = sum;
    }
    __syncthreads();
}

// Called by every thread.
template <weft_pass_kind KIND, int TERMS>
__device__ void add_plainly(const weft_pass &pass, const operands &o, int group) {
    double sums[WEFT_GROUP] = {};
    // The vectors may be the same, so an unrolled loop's loads would still wait for its stores.
#pragma unroll 1
    for (int64_t i = thread_in_grid(); i < pass.count; i += grid_threads()) {
        double given[WEFT_GROUP];
        pass_element(KIND, &o, i, {given, 1});
        for (int t = 0; t != TERMS; t++)
            sums[t] += given[t];
    }
    if (TERMS > 0 && pass.sums.count > 0)
        store_parts<TERMS>(pass, sums, group);
}

// Integers add up alike in any order.
__device__ void add_units(Word *words, int digit, int64_t units) {
    atomicAdd(words + digit, static_cast<Word>(weft_low_units(units)));
    atomicAdd(words + digit + 1, static_cast<Word>(weft_carried_units(units)));
}

// As weft_exact_add, with the terms in the registers of a whole warp.
__device__ void add_warp_exactly(Word *words, double (&given)[EXACT_ELEMENTS]) {
    bool is_first = threadIdx.x % WARP == 0;
    double size = 0;
    for (double term : given)
        size += fabs(term);
    size = warp_sum(size);
    if (weft_digit_for(size) > WEFT_HIGHEST_DIGIT) {
        atomicAdd(words + WEFT_SPOILED, Word{is_first});
        return;
    }
    for (int digit = weft_next_digit(WEFT_SPOILED, size); digit >= 0;
         digit = weft_next_digit(digit, size)) {
        double magic = weft_magic(digit), sum = 0;
        size = 0;
        for (double &term : given) {
            double part = (term + magic) - magic;
            term -= part;
            sum += part;
            size += fabs(term);
        }
        sum = warp_sum(sum);
        size = warp_sum(size);
        if (is_first)
            add_units(words, digit, weft_units(sum, magic));
    }
}

// Called by every thread. All blocks add to one set of words, at the start of the parts.
template <weft_pass_kind KIND, int TERMS>
__device__ void add_exactly(const weft_pass &pass, const operands &o, int group) {
    static_assert(WEFT_GROUP * WEFT_EXACT_WORDS <= THREADS, "a thread for each word");
    __shared__ Word words[THREADS];
    words[threadIdx.x] = 0;
    __syncthreads();
    for (int64_t first = blockIdx.x * int64_t{THREADS}; first < pass.count;
         first += EXACT_ELEMENTS * grid_threads()) {
        double given[WEFT_GROUP][EXACT_ELEMENTS] = {};
#pragma unroll
        for (int e = 0; e < EXACT_ELEMENTS; e++) {
            int64_t i = first + e * grid_threads() + threadIdx.x;
            if (i < pass.count)
                pass_element(KIND, &o, i, {&given[0][e], EXACT_ELEMENTS});
        }
#pragma unroll
        for (int t = 0; t != TERMS; t++)
            if (t < pass.sums.count)
                add_warp_exactly(words + t * WEFT_EXACT_WORDS, given[t]);
    }
    __syncthreads();
    int digit = threadIdx.x % WEFT_EXACT_WORDS;
    Word own = words[threadIdx.x], *all = static_cast<Word *>(pass.sums.parts) +
                                          group * WEFT_GROUP * WEFT_EXACT_WORDS + threadIdx.x -
                                          digit;
    if (own && digit <= WEFT_HIGHEST_DIGIT)
        add_units(all, digit, static_cast<int64_t>(own));
    else if (own)
        atomicAdd(all + digit, own);
}

// The count wraps to 0, ready for the next pass.
__device__ bool arrives_last(unsigned *arrivals) {
    __shared__ bool is_last;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads();
    __threadfence();
    return is_last;
}

__device__ void collect_plainly(const weft_sums &sums, int count) {
    for (int sum = threadIdx.x / WARP; sum < count; sum += WARPS) {
        const double *parts = static_cast<const double *>(sums.parts) + sum * gridDim.x;
        double total = 0;
#pragma unroll 8
        for (unsigned block = threadIdx.x % WARP; block < gridDim.x; block += WARP)
            total += __ldcg(parts + block);
        total = warp_sum(total);
        if (threadIdx.x % WARP == 0)
            static_cast<double *>(sums.words)[sum] = total;
    }
}

// It leaves the parts zeroed.
__device__ void collect_exactly(const weft_sums &sums, int count) {
    for (int i = threadIdx.x; i < count * WEFT_EXACT_WORDS; i += THREADS)
        static_cast<Word *>(sums.words)[i] =
            atomicExch(static_cast<Word *>(sums.parts) + i, Word{0});
    __syncthreads();
    for (int sum = threadIdx.x; sum < count; sum += THREADS)
        weft_exact_carry(static_cast<int64_t *>(sums.words) + sum * WEFT_EXACT_WORDS);
}

// Not inlined, so that its registers do not count against the loop's.
__device__ __noinline__ void conclude(const weft_pass &pass) {
    weft_conclude_pass(&pass);
}

template <weft_pass_kind KIND, int TERMS, bool EXACT>
__global__ void __launch_bounds__(THREADS, EXACT || KIND == WEFT_PASS_PIPECG ? 3 : 6)
    run_pass(const __grid_constant__ weft_pass pass) {
    admit_next_kernel();
    wait_for_earlier_work();
    if (weft_pass_skips(&pass))
        return;
    for (int group = 0, groups = groups_of(KIND, &pass); group < groups; group++) {
        operands o;
        read_operands(KIND, &pass, group, &o);
        if constexpr (EXACT)
            add_exactly<KIND, TERMS>(pass, o, group);
        else
            add_plainly<KIND, TERMS>(pass, o, group);
    }
    if constexpr (TERMS > 0) {
        if (pass.sums.count == 0 || !arrives_last(pass.sums.arrivals))
            return;
        (EXACT ? collect_exactly : collect_plainly)(pass.sums, weft_sums_in_use(&pass));
        __syncthreads();
        if (threadIdx.x == 0)
            conclude(pass);
    }
}

__global__ void take_step(const __grid_constant__ weft_pass pass) {
    admit_next_kernel();
    wait_for_earlier_work();
    if (!weft_pass_skips(&pass))
        conclude(pass);
}

template <weft_pass_kind KIND, int TERMS>
weft_status launch_kind(const weft_stream *stream, const weft_pass &pass) {
    // A rank without rows still owes its sums. A product's few parts are quickest in one block.
    int64_t wanted = weft_ceil_div(pass.count, KIND == WEFT_PASS_DOT_PARTS ? 8 * THREADS : THREADS);
    Grid grid = {weft_max(1, weft_min(wanted, weft_pass_workers(stream->device))), THREADS};
    if (pass.sums.is_exact && pass.sums.count > 0)
        return launch(stream, grid, run_pass<KIND, TERMS, (TERMS > 0)>, pass);
    return launch(stream, grid, run_pass<KIND, TERMS, false>, pass);
}

} // namespace

#define LAUNCH_KIND(name, terms)                                                                   \
    case WEFT_PASS_##name:                                                                         \
        return launch_kind<WEFT_PASS_##name, terms>(stream, *pass);

weft_status LAUNCH_PASS(const weft_stream *stream, const weft_pass *pass) {
    switch (pass->kind) {
        WEFT_PASS_KINDS(LAUNCH_KIND)
    default:
        return launch(stream, {1, 1}, take_step, *pass);
    }
}
