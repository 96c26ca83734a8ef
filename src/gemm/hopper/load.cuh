// The producer: one thread that runs the tile scheduler and fills the pipeline by TMA.
#pragma once

#include "gemm/hopper/pipeline.cuh"

constexpr int PREFETCHED_STAGES = 3;

// A block's share of one operand of a work tile.
template <bool K_MAJOR> struct OperandLoader {
    const CUtensorMap *map;
    int matrix, first, skipped, across, bytes;

    // A tile wholly past the edge is never used, so any lines serve for it.
    __device__ OperandLoader(const CUtensorMap *maps, const Boxes (&kinds)[2],
                             const weft_gemm_operand &f, int extent, int tile_matrix, int origin,
                             int place) {
        bool is_edge = origin + extent > f.extent;
        const Boxes boxes = is_edge ? kinds[1] : kinds[0];
        map = maps + is_edge;
        matrix = f.matrix_stride ? tile_matrix : 0;
        skipped = min(place * boxes.lines, boxes.last_start);
        first = (origin < f.extent ? origin : 0) + (K_MAJOR ? skipped : 0);
        across = boxes.across;
        bytes = boxes.bytes;
    }

    // Calls `use` with each box of an iteration, and its place in the operand's part of the stage.
    template <class Use> __device__ void each_box(int k, Use use) const {
        if constexpr (K_MAJOR) {
            use(Box{map, k, first, matrix}, skipped * LINE_BYTES);
        } else {
#pragma unroll 1
            for (int i = 0; i < across; i++)
                use(Box{map, first + i * LINE, k + skipped, matrix},
                    i * BLOCK_BYTES + skipped * LINE_BYTES);
        }
    }
};

// A block in its cluster, whose sides are powers of two.
struct ClusterCoord {
    int row, col;
    uint16_t same_row, same_col; // masks of the blocks

    __device__ explicit ClusterCoord(const weft_tiling &t) {
        int size = weft_cluster_size(&t), rank = blockIdx.x & (size - 1);
        row = rank & (t.team_rows - 1);
        col = rank >> (__ffs(t.team_rows) - 1);
        unsigned first_row = t.team_rows == 1 ? 0xff : t.team_rows == 2 ? 0x55 : 0x11;
        same_row = first_row << row & ((1 << size) - 1);
        same_col = ((1 << t.team_rows) - 1) << (rank - row);
    }
};

template <class Use>
__device__ inline void with_loaders(const HopperParams &h, const WorkTile &work_tile,
                                    ClusterCoord place, Use use) {
    const weft_product &p = h.work.product;
    const weft_tiling &t = h.work.tiling;
    const weft_tile_coord &at = work_tile.origin;
    with_flag<true>(p.left.is_k_major, [&](auto left) {
        with_flag<true>(p.right.is_k_major, [&](auto right) {
            use(OperandLoader<decltype(left){}>(h.left_maps, h.left_boxes, p.left, t.height,
                                                at.matrix, at.row, place.col),
                OperandLoader<decltype(right){}>(h.right_maps, h.right_boxes, p.right, t.width,
                                                 at.matrix, at.col, place.row));
        });
    });
}

__device__ inline int k_at(const WorkTile &work_tile, int step) {
    return weft_iteration_at(&work_tile.segment, step) * WEFT_HOPPER_DEPTH;
}

// For all threads of the producer's warpgroup, while the barriers are published.
__device__ inline weft_block_start look_ahead(const HopperParams &h) {
    if (threadIdx.x == blockDim.x - 1) {
        prefetch_tensor_map(h.left_maps);
        prefetch_tensor_map(h.right_maps);
    }
    return h.work.starts[blockIdx.x];
}

// L2 is coherent, so it may be prefetched into before pdl_wait(), while the previous kernel could
// still write.
__device__ inline void prefetch_left(const HopperParams &h, const WorkTile &work_tile,
                                     ClusterCoord place) {
    with_loaders(h, work_tile, place, [&](auto left, auto right) {
#pragma unroll 1
        for (int step = 0; step < min(work_tile.segment.count, PREFETCHED_STAGES); step++)
            left.each_box(k_at(work_tile, step), [](Box box, int) { tma_prefetch(box); });
        prefetch_tensor_map(right.map);
    });
}

// Branches would hold up this loop, which must keep pace with the narrowest tile.
template <bool LEFT_K_MAJOR, bool RIGHT_K_MAJOR>
__device__ inline void load_stages(const HopperParams &h, const WorkTile &work_tile,
                                   ClusterCoord place, OperandLoader<LEFT_K_MAJOR> left,
                                   OperandLoader<RIGHT_K_MAJOR> right, PipelineState &pipeline) {
    auto load = [&](auto shares_left, auto shares_right, auto streams_left) {
#pragma unroll 1
        for (int step = 0; step < work_tile.segment.count; step++, pipeline.advance(h)) {
            int k = k_at(work_tile, step);
            barrier_wait(pipeline.empty(), pipeline.phase ^ 1);
            barrier_arrive(pipeline.full(), left.bytes + right.bytes);
            left.each_box(k, [&](Box box, int at) {
                tma_load(pipeline.data(h) + at, box, pipeline.full(), shares_left, place.same_row,
                         streams_left);
            });
            right.each_box(k, [&](Box box, int at) {
                tma_load(pipeline.data(h) + h.work.tiling.height * LINE_BYTES + at, box,
                         pipeline.full(), shares_right, place.same_col, false);
            });
        }
    };
    constexpr bool IS_USUAL = LEFT_K_MAJOR && RIGHT_K_MAJOR;
    with_flag<IS_USUAL>(h.work.tiling.cluster_cols > 1, [&](auto shares_left) {
        with_flag<IS_USUAL>(h.work.tiling.team_rows > 1, [&](auto shares_right) {
            with_flag<IS_USUAL>(h.work.tiling.reads_left_once, [&](auto streams_left) {
                load(shares_left, shares_right, streams_left);
            });
        });
    });
}

// TMA may clip in units of 16 bytes, so a line that ends within one is stored by threads.
__device__ inline bool tma_can_store(const HopperParams &h, const WorkTile &work_tile) {
    const weft_product &p = h.work.product;
    bool down = p.row_stride == 1;
    int length = down ? p.left.extent : p.right.extent;
    int end = down ? work_tile.origin.row + h.work.tiling.height
                   : work_tile.origin.col + h.work.tiling.width;
    return h.has_c_maps && cols_inside(h.work, work_tile) > 0 && (length % 8 == 0 || end <= length);
}

__device__ inline void load_work_tile(const HopperParams &h, const WorkTile &work_tile,
                                      ClusterCoord place, PipelineState &pipeline) {
    barrier_wait(pipeline.empty(), pipeline.phase ^ 1);
    pipeline.tile() = {work_tile, cols_inside(h.work, work_tile), tma_can_store(h, work_tile)};
    with_loaders(h, work_tile, place, [&](auto left, auto right) {
        load_stages(h, work_tile, place, left, right, pipeline);
    });
}

__device__ inline void produce(const HopperParams &h, PipelineState pipeline, WorkTile work_tile,
                               weft_tile_scheduler scheduler) {
    const weft_tiling &t = h.work.tiling;
    const ClusterCoord place(t);
    if (t.reads_left_once)
        prefetch_left(h, work_tile, place);
    if (h.has_c_maps) {
        prefetch_tensor_map(&h.c_subtile);
        prefetch_tensor_map(t.width % SUBTILE ? &h.c_rest : &h.c_subtile);
    }
    pdl_wait();
    if (t.kernel == WEFT_KERNEL_WIDE) // Early narrow blocks would crowd onto idle multiprocessors.
        pdl_launch_dependents();
    do { // with a queue, the first work tile is empty
        load_work_tile(h, work_tile, place, pipeline);
        work_tile = next_work_tile(h.work, scheduler, blockIdx.x % weft_team_size(&t));
    } while (work_tile.segment.count > 0);
    if (t.kernel == WEFT_KERNEL_NARROW) {
        pdl_launch_dependents();
    }

    // An empty work tile ends the consumers. The block stays until its cluster has no more to
    // signal.
#pragma unroll 1
    for (int i = 0; i < h.stages; i++, pipeline.advance(h)) {
        barrier_wait(pipeline.empty(), pipeline.phase ^ 1);
        if (i == 0) {
            pipeline.tile().work_tile.segment.count = 0;
            barrier_arrive(pipeline.full(), 0);
        }
    }
}
