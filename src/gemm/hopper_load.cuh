// The producer: one thread that walks the partition and has the copy engine fill the ring.
#pragma once

#include "gemm/hopper.cuh"

// The boxes of a job. A block of a cluster loads its share of the lines of the right factor.
template <bool LEFT_K_MAJOR, bool RIGHT_K_MAJOR> struct Feed {
    const HopperWork &h;
    int left_matrix, right_matrix, row, col, skipped;

    __device__ Feed(const HopperWork &work, const Job &job)
        : h(work), left_matrix(h.work.product.left.matrix_stride ? job.corner.matrix : 0),
          right_matrix(h.work.product.right.matrix_stride ? job.corner.matrix : 0),
          row(job.corner.row), col(job.corner.col),
          skipped(blockIdx.x & (h.work.tiling.team_rows - 1) ? h.right_lines : 0) {
    }

    // Each calls `use` with the boxes of one iteration, and their places in the stage.
    template <class Use> __device__ void each_left_box(int k, Use use) const {
        if constexpr (LEFT_K_MAJOR) {
            use(Box{&h.left, k, row, left_matrix}, 0);
        } else {
            use(Box{&h.left, row, k, left_matrix}, 0);
            use(Box{&h.left, row + LINE, k, left_matrix}, BLOCK_BYTES);
        }
    }

    template <class Use> __device__ void each_right_box(int k, Use use) const {
        int at = LEFT_BYTES + skipped * LINE_BYTES;
        if constexpr (RIGHT_K_MAJOR) {
            use(Box{&h.right, k, col + skipped, right_matrix}, at);
        } else {
#pragma unroll 1
            for (int first = 0; first < h.work.tiling.width; first += LINE, at += BLOCK_BYTES)
                use(Box{&h.right, col + first, k + skipped, right_matrix}, at);
        }
    }
};

template <class Use>
__device__ inline void with_feed(const HopperWork &h, const Job &job, Use use) {
    bool left = h.work.product.left.is_k_major, right = h.work.product.right.is_k_major;
    if (left && right)
        use(Feed<true, true>(h, job));
    else if (left)
        use(Feed<true, false>(h, job));
    else if (right)
        use(Feed<false, true>(h, job));
    else
        use(Feed<false, false>(h, job));
}

__device__ inline int k_at(const Job &job, int step) {
    return weft_iteration_at(&job.segment, step) * WEFT_HOPPER_DEPTH;
}

// The L2 cache is coherent, so it may be filled while the kernel ahead could still write.
__device__ inline Job first_job(const HopperWork &h, weft_walk &walk, int member) {
    prefetch_map(&h.left);
    prefetch_map(&h.right);
    if (h.work.tiling.partition.claim)
        wait_for_earlier_work();
    Job job = next_job(h.work, walk, member);
    with_feed(h, job, [&](auto feed) {
#pragma unroll 1
        for (int step = 0; step < min(job.segment.count, h.work.tiling.knob[0]); step++) {
            feed.each_left_box(k_at(job, step), [](Box box, int) { prefetch_box(box); });
            if (h.work.tiling.knob[5])
                feed.each_right_box(k_at(job, step), [](Box box, int) { prefetch_box(box); });
        }
    });
    wait_for_earlier_work();
    return job;
}

__device__ inline void load_job(const HopperWork &h, const Job &job, Ring &ring) {
    uint64_t left_policy = cache_policy(h.work.tiling.knob[2]);
    barrier_wait(ring.empty(), ring.lap ^ 1);
    ring.job() = job;
    with_feed(h, job, [&](auto feed) {
#pragma unroll 1
        for (int step = 0; step < job.segment.count; step++, ring.advance(h)) {
            int k = k_at(job, step);
            barrier_wait(ring.empty(), ring.lap ^ 1);
            barrier_arrive(ring.full(), h.stage_bytes);
            feed.each_left_box(k, [&](Box box, int at) {
                load_box(ring.data(h) + at, box, ring.full(), left_policy);
            });
            feed.each_right_box(k, [&](Box box, int at) {
                if (h.work.tiling.team_rows == 2)
                    load_box_for_pair(ring.data(h) + at, box, ring.full());
                else
                    load_box(ring.data(h) + at, box, ring.full());
            });
        }
    });
}

__device__ inline void produce(const HopperWork &h, Ring ring, int member) {
    const weft_tiling &t = h.work.tiling;
    weft_walk walk = weft_walk_start(&t.partition, blockIdx.x / weft_team_size(&t));
    Job job = first_job(h, walk, member);
    if (t.knob[1])
        admit_next_kernel();
    for (; job.segment.count > 0; job = next_job(h.work, walk, member))
        load_job(h, job, ring);
    admit_next_kernel();
    // An empty job ends the consumers. The block stays until its partner has no more to signal.
#pragma unroll 1
    for (int i = 0; i < h.stages; i++, ring.advance(h)) {
        barrier_wait(ring.empty(), ring.lap ^ 1);
        if (i == 0) {
            ring.job().segment.count = 0;
            barrier_arrive(ring.full(), 0);
        }
    }
}
