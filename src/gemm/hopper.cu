// 16-bit products on Hopper. One thread walks the partition and has the copy engine fill a ring of
// stages; two warpgroups multiply what arrives. Width, type and layouts are chosen at run time, and
// only the short main loop exists once for each.
#include "gemm/hopper_load.cuh"
#include "gemm/hopper_store.cuh"
#include "gemm/reduce.cuh"

namespace {

// The producer's warp needs a whole group where it hands its registers to the consumers.
constexpr int WIDE_THREADS = 3 * GROUP, NARROW_THREADS = COMPUTING_THREADS + WARP;
constexpr int MOST_SHARED_BYTES = 227 << 10;
// Two narrow blocks fit a multiprocessor, so the next product can start while this one ends.
constexpr int NARROW_SHARED_BYTES = 113 << 10;

constexpr unsigned SHARED_WINDOW_BYTES = 1 << 18; // higher bits name a block of the cluster

// Tells the compiler so, which then keeps the value where the tensor cores read it.
template <class T> __device__ inline T same_in_warp(T value) {
    return __shfl_sync(WHOLE_WARP, value, 0);
}

template <int WIDTH, bool LEFT_K_MAJOR, bool RIGHT_K_MAJOR>
__device__ __forceinline__ void main_loop(const HopperWork &h, Ring &ring, Seat seat, int count,
                                          float (&sums)[MOST_SUMS]) {
    int lane = seat.thread % WARP;
#pragma unroll 1
    for (int step = 0; step < count; step++, ring.advance(h)) {
        unsigned stage = same_in_warp(ring.data(h) % SHARED_WINDOW_BYTES / 16);
        barrier_wait(ring.full(), ring.lap);
        multiply_stage<WIDTH, LEFT_K_MAJOR, RIGHT_K_MAJOR>(
            sums, stage + seat.group * (BLOCK_BYTES / 16), stage + LEFT_BYTES / 16, step,
            h.work.product.type == WEFT_F16);
        if (lane < h.work.tiling.team_rows)
            barrier_arrive_in_block(ring.empty(), lane);
    }
}

// Runs the narrowest loop from LEAST to MOST columns that covers `cols`.
template <int LEAST, int MOST, int STEP, bool... TRAITS>
__device__ __forceinline__ void loop_for_width(const HopperWork &h, Ring &ring, Seat seat,
                                               int count, int cols, float (&sums)[MOST_SUMS]) {
    constexpr int MIDDLE = (LEAST + MOST) / 2 / STEP * STEP;
    if constexpr (LEAST == MOST)
        main_loop<MOST, TRAITS...>(h, ring, seat, count, sums);
    else if (cols <= MIDDLE)
        loop_for_width<LEAST, MIDDLE, STEP, TRAITS...>(h, ring, seat, count, cols, sums);
    else
        loop_for_width<MIDDLE + STEP, MOST, STEP, TRAITS...>(h, ring, seat, count, cols, sums);
}

template <int WIDEST>
__device__ __forceinline__ void multiply(const HopperWork &h, Ring &ring, Seat seat, int count,
                                         int cols, float (&sums)[MOST_SUMS]) {
    bool left = h.work.product.left.is_k_major, right = h.work.product.right.is_k_major;
    if (left && right)
        loop_for_width<8, WIDEST, 8, true, true>(h, ring, seat, count, cols, sums);
    else if (right)
        loop_for_width<32, WIDEST, 32, false, true>(h, ring, seat, count, cols, sums);
    else if (left)
        loop_for_width<LINE, WIDEST, LINE, true, false>(h, ring, seat, count, cols, sums);
    else
        loop_for_width<LINE, WIDEST, LINE, false, false>(h, ring, seat, count, cols, sums);
}

__device__ inline void finish_wide(const HopperWork &h, const Job &job, Seat seat,
                                   float (&sums)[MOST_SUMS], char *staging, int &turn) {
    if (!complete_tile<WgmmaLayout, 16, 1>(h.work, job, seat, sums))
        return;
    const Scaling<float> scaling(h.work.product);
    if (engine_can_store(h, job, scaling)) {
        store_by_engine(h, job, seat, scaling.alpha, sums, shared_address(staging), turn);
        return;
    }
    if (seat.thread == 0)
        wait_for_stores<0>();
    store_staged<WgmmaLayout>(h.work, job, seat, sums, reinterpret_cast<float *>(staging));
}

// The sums move down past a short store, which keeps the code small.
__device__ inline void finish_narrow(const HopperWork &h, const Job &job, Seat seat,
                                     const float (&sums)[MOST_SUMS]) {
    constexpr int USED = WEFT_WIDEST_NARROW / 2, AT_ONCE = 8;
    float used[USED];
    memcpy(used, sums, sizeof used);
    if (!complete_tile<WgmmaLayout, 2, 3>(h.work, job, seat, used))
        return;
#pragma unroll 1
    for (int first = 0; first < WgmmaLayout::sums_for(cols_inside(h.work, job)); first += AT_ONCE) {
        store_directly<WgmmaLayout, AT_ONCE>(h.work, job, seat, used, first);
#pragma unroll
        for (int i = 0; i < USED - AT_ONCE; i++)
            used[i] = used[i + AT_ONCE];
    }
}

template <int WIDEST>
__device__ __forceinline__ void consume(const HopperWork &h, Ring ring, Seat seat) {
    char *staging = reinterpret_cast<char *>(control + 1) + h.stages * h.stage_bytes +
                    seat.group * STAGING_BYTES<float>;
    float sums[MOST_SUMS] = {};
    wait_for_earlier_work();
    for (int turn = 0;;) {
        barrier_wait(ring.full(), ring.lap);
        const Job job = ring.job();
        int count = same_in_warp(job.segment.count);
        int cols = same_in_warp(cols_inside(h.work, job));
        if (count == 0)
            break;
        multiply<WIDEST>(h, ring, seat, count, cols, sums);
        if constexpr (WIDEST == WEFT_WIDEST)
            finish_wide(h, job, seat, sums, staging, turn);
        else
            finish_narrow(h, job, seat, sums);
    }
    if (seat.thread == 0)
        wait_for_stores<0>();
    finish_at_barrier<WgmmaLayout>(h.work, seat);
}

template <int WIDEST>
__global__ void __launch_bounds__(WIDEST == WEFT_WIDEST ? WIDE_THREADS : NARROW_THREADS,
                                  WIDEST == WEFT_WIDEST ? 1 : 2)
    multiply_tiles(const __grid_constant__ HopperWork h) {
    const weft_tiling &t = h.work.tiling;
    int thread = threadIdx.x, member = blockIdx.x % weft_team_size(&t);
    if (thread < h.stages) {
        barrier_init(shared_address(&control->full[thread]), 1);
        barrier_init(shared_address(&control->empty[thread]),
                     COMPUTING_THREADS / WARP * t.team_rows);
    }
    __syncthreads();
    publish_barriers();
    int group = same_in_warp(thread / GROUP);
    if (group == 2) {
        if constexpr (WIDEST == WEFT_WIDEST)
            asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (same_in_warp(thread / WARP) == COMPUTING_THREADS / WARP && is_elected())
            produce(h, Ring(), member);
    } else {
        if constexpr (WIDEST == WEFT_WIDEST)
            asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        consume<WIDEST>(h, Ring(), {member, group, thread % GROUP});
    }
}

auto kernel_of(const weft_work &work) {
    return work.tiling.kernel == WEFT_KERNEL_WIDE ? multiply_tiles<WEFT_WIDEST>
                                                  : multiply_tiles<WEFT_WIDEST_NARROW>;
}

} // namespace

weft_status weft_hopper_prepare(const weft_work *work, void **encoder) {
    WEFT_TRY(allow_shared_bytes(kernel_of(*work), MOST_SHARED_BYTES));
    return find_map_encoder(encoder);
}

weft_status weft_hopper_run(const weft_stream *stream, const weft_work *work, void *encoder) {
    const weft_tiling &t = work->tiling;
    HopperWork h = {};
    h.work = *work;
    int line_step = 8 * t.team_rows; // the swizzle repeats after 8 lines
    h.stage_bytes = LEFT_BYTES + (t.width + line_step - 1) / line_step * line_step * LINE_BYTES;
    bool is_wide = t.kernel == WEFT_KERNEL_WIDE;
    int fixed_bytes = sizeof(Control) + (is_wide ? 2 * STAGING_BYTES<float> : 0);
    int room = (is_wide || t.knob[4] ? MOST_SHARED_BYTES : NARROW_SHARED_BYTES) - fixed_bytes;
    h.stages = weft_lesser(MOST_STAGES, room / h.stage_bytes);
    h.right_lines =
        (work->product.right.is_k_major ? (h.stage_bytes - LEFT_BYTES) / LINE_BYTES : LINE) /
        t.team_rows;
    WEFT_TRY(make_maps(encoder, &h));
    WEFT_TRY(launch(
        stream,
        grid_of(t, is_wide ? WIDE_THREADS : NARROW_THREADS, fixed_bytes + h.stages * h.stage_bytes),
        kernel_of(*work), h));
    return launch_second_kernel<WgmmaLayout>(stream, *work);
}
