// CG as one persistent kernel, with the scalar updates of cg.c, which includes this file.
//
// An iteration waits for the whole grid only in its two reductions. It needs no third wait for the
// new direction, since a row forms its neighbours' p = z + beta p itself. The launch is
// cooperative, so all blocks run at once and none can wait for one that has not started.
#ifndef WEFT_SOLVE_KRYLOV_PERSISTENT_CG_CUH
#define WEFT_SOLVE_KRYLOV_PERSISTENT_CG_CUH

#include "solve/krylov/persistent.h"

namespace {

// Each half of a sum shares its word with the reduction's number, so a word that has arrived is its
// own flag.
__device__ void post(Word *slot, double sum, unsigned number) {
    Word bits = __double_as_longlong(sum), flag = Word{number} << 32;
    asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(slot),
                 "l"(flag | (bits & 0xffffffffu)), "l"(flag | bits >> 32)
                 : "memory");
}

__device__ bool peek(const Word *slot, unsigned number, double &sum) {
    Word low, high;
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                 : "=l"(low), "=l"(high)
                 : "l"(slot)
                 : "memory");
    sum = __hiloint2double(static_cast<int>(high), static_cast<int>(low));
    return (low >> 32 == number) & (high >> 32 == number);
}

// A fence for one direction is cheaper, and Hopper has it from CUDA 12.8 on.
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12080
#define FENCE_GPU(order) asm volatile("fence." #order ".gpu;" ::: "memory")
#else
#define FENCE_GPU(order) asm volatile("fence.acq_rel.gpu;" ::: "memory")
#endif

// Called by the first warp. Every block adds all the blocks' sums, in one order.
template <int TERMS> __device__ void collect(const Word *slots, unsigned number, double *sums) {
    constexpr int SLOTS = WEFT_PERSISTENT_BLOCKS / WARP;
    for (bool is_complete = false; !is_complete;) {
        double parts[SLOTS][TERMS] = {};
        is_complete = true;
#pragma unroll
        for (int i = 0; i < SLOTS; i++) {
            unsigned block = i * WARP + threadIdx.x;
#pragma unroll
            for (int t = 0; t < TERMS; t++)
                if (block < gridDim.x)
                    is_complete &= peek(slots + 2 * (TERMS * block + t), number, parts[i][t]);
        }
#pragma unroll
        for (int t = 0; t < TERMS; t++) {
            sums[t] = 0;
#pragma unroll
            for (int i = 0; i < SLOTS; i++)
                sums[t] += parts[i][t];
        }
    }
    for (int t = 0; t < TERMS; t++)
        sums[t] = warp_sum(sums[t]);
}

// Called by every thread of the grid. Each block then updates its own copy of the scalars. The
// reduction with two terms also orders the writes of z and p before the next reads.
template <int TERMS>
__device__ void reduce_over_grid(Word *mailbox, unsigned number, double (&sums)[TERMS], int update,
                                 weft_krylov_state *s) {
    __shared__ double warp_sums[TERMS][WARP];
    Word *slots = mailbox + (TERMS - 1) * (WEFT_MAILBOX_WORDS / 2);
    for (int t = 0; t < TERMS; t++) {
        sums[t] = warp_sum(sums[t]);
        if (threadIdx.x % WARP == 0)
            warp_sums[t][threadIdx.x / WARP] = sums[t];
    }
    __syncthreads();
    if (threadIdx.x < WARP) {
        for (int t = 0; t < TERMS; t++)
            sums[t] = warp_sum(threadIdx.x < blockDim.x / WARP ? warp_sums[t][threadIdx.x] : 0);
        if (TERMS == 2)
            FENCE_GPU(release);
        for (int t = 0; threadIdx.x == 0 && t < TERMS; t++)
            post(slots + 2 * (TERMS * blockIdx.x + t), sums[t], number);
        collect<TERMS>(slots, number, sums);
        if (TERMS == 2)
            FENCE_GPU(acquire);
        if (threadIdx.x == 0)
            apply_update(update, s, sums);
    }
    __syncthreads();
}

// A thread's share of its row, in shared memory.
struct RowShare {
    const real *values;
    const int32_t *columns;
    int first, end, step;
};

// Called by every thread.
__device__ RowShare load_rows(const weft_persistent &a, int row, bool has_row) {
    extern __shared__ double shared_rows[];
    real *values = reinterpret_cast<real *>(shared_rows);
    int32_t *columns = reinterpret_cast<int32_t *>(values + a.block_entries);
    int first_row = blockIdx.x * a.block_rows;
    uint32_t first = a.row_start[first_row];
    int count = a.row_start[min(first_row + a.block_rows, a.rows)] - first;
    for (int at = threadIdx.x; at < count; at += blockDim.x) {
        values[at] = static_cast<const real *>(a.values)[first + at];
        columns[at] = a.columns[first + at];
    }
    if (!has_row)
        return {values, columns, 0, 0, a.lanes};
    return {values, columns, static_cast<int>(a.row_start[row] - first + threadIdx.x % a.lanes),
            static_cast<int>(a.row_start[row + 1] - first), a.lanes};
}

// Called by every thread. The row times z + beta p.
__device__ real multiply_row(const RowShare &row, const real *z, const real *p, real beta) {
    constexpr int BATCH = 8;
    real sum = 0;
    for (int first = row.first; first < row.end; first += BATCH * row.step) {
        real zs[BATCH], ps[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            int at = first + i * row.step, column = row.columns[at < row.end ? at : first];
            zs[i] = z[column];
            ps[i] = p[column];
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (first + i * row.step < row.end)
                sum = multiply_add(row.values[first + i * row.step], zs[i] + beta * ps[i], sum);
    }
    for (int distance = 1; distance < row.step; distance *= 2)
        sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
    return sum;
}

__global__ void __launch_bounds__(WEFT_PERSISTENT_THREADS)
    iterate_persistently(const weft_persistent_cg cg) {
    __shared__ BlockState own;
    weft_krylov_state *s = &own.state;
    const scalars *m = reinterpret_cast<const scalars *>(s->method);
    Word *mailbox = reinterpret_cast<Word *>(cg.a.mailbox);
    real *all_z = static_cast<real *>(cg.z), *all_p = static_cast<real *>(cg.p);
    int place = threadIdx.x / cg.a.lanes, row = blockIdx.x * cg.a.block_rows + place;
    bool has_row = place < cg.a.block_rows && row < cg.a.rows;
    bool owns = has_row && threadIdx.x % cg.a.lanes == 0;
    for (unsigned word = threadIdx.x; word < BlockState::WORDS; word += blockDim.x)
        own.words[word] = reinterpret_cast<const Word *>(cg.state)[word];
    unsigned number = static_cast<unsigned>(mailbox[WEFT_MAILBOX_WORDS]);
    RowShare share = load_rows(cg.a, row, has_row);
    __syncthreads();
    if (s->stop)
        return;
    real *all_x = static_cast<real *>(s->x), x = owns ? all_x[row] : 0;
    real z = owns ? all_z[row] : 0, p = owns ? all_p[row] : 0;
    real inverse = owns && cg.inverse ? static_cast<const real *>(cg.inverse)[row] : 1;
    for (int done = 0; done < cg.iterations && !s->stop; done++) {
        real beta = static_cast<real>(m->beta), q = multiply_row(share, all_z, all_p, beta);
        x = moved(x, static_cast<real>(s->unscale * m->alpha), p);
        p = z + beta * p;
        double curvature[] = {owns ? static_cast<double>(p) * q : 0};
        reduce_over_grid(mailbox, ++number, curvature, ALPHA, s);
        if (owns)
            all_p[row] = p;
        if (s->stop)
            break;
        if (owns)
            all_z[row] = z -= inverse * (static_cast<real>(m->alpha) * q);
        double r = z / inverse, sums[] = {r * z, r * r};
        reduce_over_grid(mailbox, ++number, sums, BETA, s);
    }
    if (owns)
        all_x[row] = x;
    for (unsigned word = threadIdx.x; blockIdx.x == 0 && word < BlockState::WORDS;
         word += blockDim.x)
        reinterpret_cast<Word *>(cg.state)[word] = own.words[word];
    if (thread_in_grid() == 0)
        mailbox[WEFT_MAILBOX_WORDS] = number;
}

} // namespace

// The limit on shared memory is the same for all solvers, since threads may launch at once.
extern "C" weft_status ENTRY_OF(weft_persistent_cg, WEFT_REAL_BITS)(const weft_stream *stream,
                                                                    const weft_persistent_cg *cg) {
    const weft_persistent &a = cg->a;
    Grid grid = {a.blocks, static_cast<int>(weft_round_up(a.block_rows * a.lanes, WARP)),
                 a.block_entries * (sizeof(real) + sizeof *a.columns)};
    grid.is_cooperative = true;
    if (grid.shared_bytes + WEFT_PERSISTENT_STATIC_BYTES > 48 << 10)
        WEFT_TRY(allow_shared_bytes(iterate_persistently, stream->device->shared_or_l2_bytes -
                                                              WEFT_PERSISTENT_STATIC_BYTES));
    return launch(stream, grid, iterate_persistently, *cg);
}

#endif
