// The warp-specialised GEMM kernel for 16-bit types on Hopper. A producer thread runs the tile
// scheduler and fills a pipeline of shared-memory stages by TMA; two consumer warpgroups multiply
// them with wgmma. Width, type and layouts are chosen at run time, and only the short main loop is
// compiled for each.
#include "gemm/hopper/load.cuh"
#include "gemm/hopper/store.cuh"
#include "gemm/reduce.cuh"

#include <type_traits>

namespace {

// setmaxnreg acts on a whole warpgroup, so the wide kernel's producer has one.
constexpr int WIDE_THREADS = 3 * WARPGROUP, NARROW_THREADS = MMA_THREADS + WARP;
constexpr int PRODUCER = MMA_THREADS / WARP;
constexpr unsigned SHARED_WINDOW_BYTES = 1 << 18; // higher bits name a block of the cluster

__device__ inline Stages stages_of(const HopperParams &h, const PipelineState &pipeline,
                                   ThreadCoord self) {
    unsigned base = warp_uniform(pipeline.base);
    unsigned first = (base % SHARED_WINDOW_BYTES + sizeof(SharedStorage)) / 16;
    // One thread tells each block of the cluster when the whole warpgroup has done with a stage.
    int block = self.thread / WARP + self.thread % WARP * (WARPGROUP / WARP);
    bool signals = block < weft_cluster_size(&h.work.tiling);
    return {h.stages,
            first + self.group * (BLOCK_BYTES / 16),
            first + h.work.tiling.height * (LINE_BYTES / 16),
            h.stage_bytes / 16u,
            base + unsigned{offsetof(SharedStorage, full)},
            opaque(address_in_block(base + offsetof(SharedStorage, empty), signals ? block : 0)),
            opaque(signals) != 0};
}

template <int WIDEST>
__device__ __forceinline__ void multiply(const HopperParams &h, const Stages &s,
                                         PipelineState &pipeline, int count, int cols,
                                         float (&sums)[MAX_SUMS]) {
    const weft_product &p = h.work.product;
    bool is_f16 = p.type == WEFT_F16;
    int stage = warp_uniform(pipeline.stage), phase = warp_uniform(pipeline.phase);
    if (p.left.is_k_major && p.right.is_k_major)
        loop_for_width<8, WIDEST, 8, true, true>(cols, s, stage, phase, count, is_f16, sums);
    else if (p.right.is_k_major)
        loop_for_width<32, WIDEST, 32, false, true>(cols, s, stage, phase, count, is_f16, sums);
    else if (p.left.is_k_major)
        loop_for_width<LINE, WIDEST, LINE, true, false>(cols, s, stage, phase, count, is_f16, sums);
    else
        loop_for_width<LINE, WIDEST, LINE, false, false>(cols, s, stage, phase, count, is_f16,
                                                         sums);
    pipeline.stage = stage;
    pipeline.phase = phase;
}

// What a warpgroup of the wide kernel keeps for the end of each tile.
struct WideEpilogue {
    char *memory;
    Staging staging;
    float alpha;
    bool scalars_suit_tma;

    __device__ WideEpilogue(const HopperParams &h, ThreadCoord self)
        : memory(reinterpret_cast<char *>(storage + 1) + h.stages * h.stage_bytes +
                 self.group * h.staging_bytes),
          staging(h, self, shared_address(memory)) {
    }

    // The scalars may come from the kernel before.
    __device__ void read_scalars(const weft_product &p) {
        const Scaling<float> scaling(p);
        alpha = warp_uniform(scaling.alpha);
        scalars_suit_tma = warp_uniform(scaling.alpha != 0 && scaling.beta == 0);
    }

    __device__ void finish(const HopperParams &h, const BlockTile &tile, ThreadCoord self,
                           float (&sums)[MAX_SUMS]) const {
        const WorkTile &work_tile = tile.work_tile;
        bool by_tma = tile.suits_tma && scalars_suit_tma;
        bool is_split = work_tile.segment.first_unit != work_tile.segment.last_unit;
        if (__builtin_expect(is_split || !by_tma, false) &&
            !fixup_tile<WgmmaLayout, 16, 1>(h.work, work_tile, self, sums))
            return;
        if (__builtin_expect(by_tma, true)) {
            store_by_tma(h, tile, self, staging, alpha, sums);
            return;
        }
        wait_for_stores();
        store_staged<WgmmaLayout>(h.work, work_tile, self, sums, reinterpret_cast<float *>(memory));
    }
};

// The narrow kernel stores from its registers, and keeps nothing.
struct NarrowEpilogue {
    __device__ NarrowEpilogue(const HopperParams &, ThreadCoord) {
    }

    __device__ void read_scalars(const weft_product &) {
    }

    // Shifting the sums down after each short store avoids unrolling, which keeps the code small.
    __device__ void finish(const HopperParams &h, const BlockTile &tile, ThreadCoord self,
                           const float (&sums)[MAX_SUMS]) const {
        const WorkTile &work_tile = tile.work_tile;
        constexpr int USED = WEFT_WIDEST_NARROW / 2, AT_ONCE = 8;
        float used[USED];
        memcpy(used, sums, sizeof used);
        if (!fixup_tile<WgmmaLayout, 2, 3>(h.work, work_tile, self, used))
            return;
#pragma unroll 1
        for (int first = 0; first < WgmmaLayout::sums_for(cols_inside(h.work, work_tile));
             first += AT_ONCE) {
            store_directly<WgmmaLayout, AT_ONCE>(h.work, work_tile, self, used, first);
#pragma unroll
            for (int i = 0; i < USED - AT_ONCE; i++)
                used[i] = used[i + AT_ONCE];
        }
    }
};

template <int WIDEST>
__device__ __forceinline__ void consume(const HopperParams &h, PipelineState pipeline,
                                        ThreadCoord self) {
    const Stages stages = stages_of(h, pipeline, self);
    std::conditional_t<WIDEST == WEFT_WIDEST, WideEpilogue, NarrowEpilogue> epilogue(h, self);
    float sums[MAX_SUMS] = {};
    pdl_wait();
    epilogue.read_scalars(h.work.product);
    while (self.group * WARPGROUP_ROWS < h.work.tiling.height) {
        barrier_wait(pipeline.full(), pipeline.phase);
        const BlockTile tile = pipeline.tile();
        sync_warpgroup(self); // all have it before one of them releases its stage
        int count = warp_uniform(tile.work_tile.segment.count);
        if (count == 0)
            break;
        multiply<WIDEST>(h, stages, pipeline, count, warp_uniform(tile.cols), sums);
        epilogue.finish(h, tile, self, sums);
        __syncwarp(); // without it the compiler gives the main loops slower, divergent code
    }
    wait_for_stores();
    finish_at_barrier<WgmmaLayout>(h.work, self);
}

template <int WIDEST>
__global__ void __launch_bounds__(WIDEST == WEFT_WIDEST ? WIDE_THREADS : NARROW_THREADS,
                                  WIDEST == WEFT_WIDEST ? 1 : 2)
    multiply_tiles(const __grid_constant__ HopperParams h) {
    const weft_tiling &t = h.work.tiling;
    int thread = threadIdx.x;
    int warp = warp_uniform(thread / WARP);
    if (warp < PRODUCER && is_elected()) { // within one warp these would be serialised
        for (int stage = warp; stage < h.stages; stage += PRODUCER) {
            barrier_init(shared_address(&storage->full[stage]), 1);
            barrier_init(shared_address(&storage->empty[stage]),
                         t.height / WARPGROUP_ROWS * weft_cluster_size(&t));
        }
    }
    publish_barriers();
    int group = warp / (WARPGROUP / WARP);
    if (group == 2) {
        const weft_block_start start = look_ahead(h);
        await_barriers();
        if constexpr (WIDEST == WEFT_WIDEST)
            asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (warp == PRODUCER && is_elected())
            produce(h, PipelineState(), start.work_tile, start.scheduler);
    } else {
        await_barriers();
        if constexpr (WIDEST == WEFT_WIDEST)
            asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        consume<WIDEST>(
            h, PipelineState(),
            {static_cast<int>(blockIdx.x) % weft_team_size(&t), group, thread % WARPGROUP});
    }
}

auto kernel_of(const weft_gemm_work &work) {
    return work.tiling.kernel == WEFT_KERNEL_WIDE ? multiply_tiles<WEFT_WIDEST>
                                                  : multiply_tiles<WEFT_WIDEST_NARROW>;
}

} // namespace

weft_status weft_hopper_prepare(const weft_gemm_work *work, void **encoder) {
    WEFT_TRY(allow_shared_bytes(kernel_of(*work), MAX_SHARED_BYTES));
    return find_map_encoder(encoder);
}

weft_status weft_hopper_count_clusters(int size, int *count) {
    auto kernel = multiply_tiles<WEFT_WIDEST>;
    WEFT_TRY(allow_shared_bytes(kernel, MAX_SHARED_BYTES));
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {static_cast<unsigned>(size), 1, 1};
    cudaLaunchConfig_t config = {dim3(size), dim3(WIDE_THREADS), MAX_SHARED_BYTES,
                                 nullptr,    &cluster,           1};
    return weft_cuda_check(cudaOccupancyMaxActiveClusters(count, kernel, &config),
                           "count the clusters");
}

weft_status weft_hopper_run(const weft_stream *stream, const weft_gemm_work *work, void *encoder) {
    const weft_tiling &t = work->tiling;
    HopperParams h = {};
    h.work = *work;
    WEFT_TRY(lay_out(encoder, &h));
    int threads = t.kernel == WEFT_KERNEL_WIDE ? WIDE_THREADS : NARROW_THREADS;
    WEFT_TRY(launch(stream, grid_of(t, threads, h.shared_bytes), kernel_of(*work), h));
    return launch_second_kernel<WgmmaLayout>(stream, *work);
}
