// The producer: one thread that walks the partition and has the copy engine fill the ring.
#pragma once

#include "gemm/hopper.cuh"

// A block's share of one factor of a job.
template <bool K_MAJOR> struct Feed {
    const CUtensorMap *map;
    int matrix, first, skipped, across;

    // A box wholly past the edge would be slow and is never used, so any other serves for it.
    __device__ Feed(const CUtensorMap *of, const weft_factor &f, const Boxes &boxes, int job_matrix,
                    int corner, int place)
        : map(of), matrix(f.matrix_stride ? job_matrix : 0), skipped(place * boxes.line_step),
          across(boxes.across) {
        first = corner + (K_MAJOR ? skipped : 0);
        first = first < f.extent ? first : 0;
    }

    // Calls `use` with the boxes of one iteration, and their places in the factor's part of a
    // stage.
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

template <class Use>
__device__ inline void with_feed(const weft_factor &f, const CUtensorMap *map, const Boxes &boxes,
                                 int matrix, int corner, int place, Use use) {
    if (f.is_k_major)
        use(Feed<true>(map, f, boxes, matrix, corner, place));
    else
        use(Feed<false>(map, f, boxes, matrix, corner, place));
}

// A block in its cluster, whose sides are powers of two.
struct Place {
    int row, col;
    uint16_t same_row, same_col; // masks of the blocks

    __device__ explicit Place(const weft_tiling &t) {
        int size = weft_cluster_size(&t), rank = blockIdx.x & (size - 1);
        row = rank & (t.team_rows - 1);
        col = rank >> t.team_rows / 2;
        same_row = t.team_rows == 1 ? (1 << size) - 1 : 0b0101 << row;
        same_col = ((1 << t.team_rows) - 1) << (rank - row);
    }
};

__device__ inline int k_at(const Job &job, int step) {
    return weft_iteration_at(&job.segment, step) * WEFT_HOPPER_DEPTH;
}

__device__ inline void look_ahead(const HopperWork &h) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(h.work.starts + blockIdx.x));
    prefetch_map(&h.left);
    prefetch_map(&h.right);
}

// The L2 cache is coherent, so it may be filled while the kernel ahead could still write.
__device__ inline void prefetch_left(const HopperWork &h, const Job &job, Place place) {
    with_feed(h.work.product.left, &h.left, h.left_boxes, job.corner.matrix, job.corner.row,
              place.col, [&](auto left) {
#pragma unroll 1
                  for (int step = 0; step < min(job.segment.count, h.work.tiling.knob[0]); step++)
                      left.each_box(k_at(job, step), [](Box box, int) { prefetch_box(box); });
              });
}

template <bool VALUE> struct Known {
    __device__ constexpr operator bool() const {
        return VALUE;
    }
};

// Branches would hold up the loop below, which must keep pace with the narrowest tile. So with
// COPIES, `use` is compiled once for either value.
template <bool COPIES, class Use> __device__ inline void with_flag(bool flag, Use use) {
    if constexpr (!COPIES)
        use(flag);
    else if (flag)
        use(Known<true>());
    else
        use(Known<false>());
}

template <bool LEFT_K_MAJOR, bool RIGHT_K_MAJOR>
__device__ inline void load_stages(const HopperWork &h, const Job &job, Place place,
                                   Feed<LEFT_K_MAJOR> left, Feed<RIGHT_K_MAJOR> right, Ring &ring) {
    auto load = [&](auto shares_left, auto shares_right, auto streams_left) {
#pragma unroll 1
        for (int step = 0; step < job.segment.count; step++, ring.advance(h)) {
            int k = k_at(job, step);
            barrier_wait(ring.empty(), ring.lap ^ 1);
            barrier_arrive(ring.full(), h.loaded_bytes);
            left.each_box(k, [&](Box box, int at) {
                load_box(ring.data(h) + at, box, ring.full(), shares_left, place.same_row,
                         streams_left);
            });
            right.each_box(k, [&](Box box, int at) {
                load_box(ring.data(h) + LEFT_BYTES + at, box, ring.full(), shares_right,
                         place.same_col, false);
            });
        }
    };
    constexpr bool IS_USUAL = LEFT_K_MAJOR && RIGHT_K_MAJOR;
    with_flag<IS_USUAL>(h.work.tiling.cluster_cols > 1, [&](auto shares_left) {
        with_flag<IS_USUAL>(h.work.tiling.team_rows > 1, [&](auto shares_right) {
            with_flag<IS_USUAL>(h.left_boxes.is_read_once, [&](auto streams_left) {
                load(shares_left, shares_right, streams_left);
            });
        });
    });
}

__device__ inline void load_job(const HopperWork &h, const Job &job, Place place, Ring &ring) {
    const weft_product &p = h.work.product;
    const weft_cell &at = job.corner;
    barrier_wait(ring.empty(), ring.lap ^ 1);
    ring.job() = job;
    with_feed(p.left, &h.left, h.left_boxes, at.matrix, at.row, place.col, [&](auto left) {
        with_feed(p.right, &h.right, h.right_boxes, at.matrix, at.col, place.row,
                  [&](auto right) { load_stages(h, job, place, left, right, ring); });
    });
}

__device__ inline void produce(const HopperWork &h, Ring ring) {
    const weft_tiling &t = h.work.tiling;
    const Place place(t);
    Job job = h.work.starts[blockIdx.x].job;
    weft_walk walk = h.work.starts[blockIdx.x].walk;
    prefetch_left(h, job, place);
    wait_for_earlier_work();
    if (t.knob[1])
        admit_next_kernel();
    do { // with a queue, the first job is empty
        load_job(h, job, place, ring);
        job = next_job(h.work, walk, blockIdx.x % weft_team_size(&t));
    } while (job.segment.count > 0);
    admit_next_kernel();
    if (h.has_c_maps)
        prefetch_map(&h.c_square);
        // An empty job ends the consumers. The block stays until its cluster has no more to signal.
#pragma unroll 1
    for (int i = 0; i < h.stages; i++, ring.advance(h)) {
        barrier_wait(ring.empty(), ring.lap ^ 1);
        if (i == 0) {
            ring.job().segment.count = 0;
            barrier_arrive(ring.full(), 0);
        }
    }
}
