// The sliced-K kernel's pipeline of cp.async stages, and the warps' shares of a tile.
#pragma once

#include "gemm/sliced/fragments.cuh"
#include "gemm/sliced/tiles.h"

// One thread's copies of an operand's part of a stage, with zeros past the edges.
template <class T, class Part, int DEPTH, int CHUNK> struct Loader {
    static constexpr int LENGTH = Part::LENGTH;
    static constexpr int LINES = MMA_THREADS * CHUNK / LENGTH;
    static constexpr int COPIES = Part::EXTENT * DEPTH / MMA_THREADS / CHUNK;
    static_assert(COPIES >= 1 && LINES >= 1, "every thread has whole copies");

    const weft_gemm_operand &f;
    int along = threadIdx.x * CHUNK % LENGTH, line = threadIdx.x * CHUNK / LENGTH;
    int inside;
    const T *first, *from;
    unsigned to;
    int valid, lines_left;

    __device__ Loader(const weft_gemm_operand &operand, int matrix, int corner)
        : f(operand), inside(f.extent - corner) {
        first = static_cast<const T *>(f.data) + matrix * f.matrix_stride +
                corner * (Part::IS_K_MAJOR ? f.leading : 1) + line * f.leading + along;
    }

    __device__ void start(const T *part, int k, int depth) {
        from = first + k * (Part::IS_K_MAJOR ? 1 : f.leading);
        to = shared_address(part);
        valid = sizeof(T) * max(0, min(CHUNK, (Part::IS_K_MAJOR ? depth : inside) - along));
        lines_left = (Part::IS_K_MAJOR ? inside : depth) - line;
    }

    __device__ void copy_part(int part, int parts) {
#pragma unroll
        for (int i = COPIES * part / parts; i < COPIES * (part + 1) / parts; i++) {
            unsigned at = to + sizeof(T) * Part::join(Part::in_line(line, along),
                                                      Part::in_line(i * LINES, 0));
            int bytes = i * LINES < lines_left ? valid : 0;
            if constexpr (CHUNK * sizeof(T) == 16)
                asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(at),
                             "l"(from), "r"(bytes));
            else
                asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(at), "l"(from),
                             "r"(bytes), "n"(sizeof(T)));
            from += LINES * f.leading;
        }
    }
};

// A block's tile, and the ROWS x COLS of it that each warp has, for one slice of every stage.
template <class Element, int HEIGHT_, int WIDTH_, int DEPTH_, int ROWS_, int COLS_, int STAGES_>
struct Tile {
    using T = Element;
    static constexpr int HEIGHT = HEIGHT_, WIDTH = WIDTH_, DEPTH = DEPTH_, ROWS = ROWS_,
                         COLS = COLS_, STAGES = STAGES_;
    static constexpr int DOWN = HEIGHT / ROWS, ACROSS = WIDTH / COLS,
                         SLICES = WEFT_SLICED_WARPS / (DOWN * ACROSS);
    static constexpr int STEP = FRAGMENT_DEPTH<T>, STEPS = DEPTH / SLICES / STEP;
    static constexpr int STAGE = (HEIGHT + WIDTH) * DEPTH;
    static constexpr int PITCH =
        HEIGHT + WEFT_SLICED_PADDING_BYTES / sizeof(T); // of the slices' sums
    static_assert(STEPS >= 1, "every warp has a whole fragment of each stage");

    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    int row = warp % DOWN * ROWS, col = warp / DOWN % ACROSS * COLS, slice = warp / (DOWN * ACROSS);
};

// A tile, with what is known of its operands.
template <class Base, bool LEFT_K_MAJOR, bool RIGHT_K_MAJOR, bool IS_ALIGNED> struct Shape : Base {
    static constexpr int CHUNK = IS_ALIGNED ? WEFT_ALIGNED_BYTES / sizeof(typename Base::T) : 1;
    using Left = StagePart<typename Base::T, Base::HEIGHT, Base::DEPTH, LEFT_K_MAJOR>;
    using Right = StagePart<typename Base::T, Base::WIDTH, Base::DEPTH, RIGHT_K_MAJOR>;
    using Product = WarpProduct<typename Base::T, Base::ROWS, Base::COLS, Left, Right>;
};

template <int PENDING> __device__ inline void wait_for_stage() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
    __syncthreads();
}

// The fragments are read one step ahead. So at a stage's last step, it is spent and can be
// refilled.
template <class S, class T>
__device__ inline void main_loop(const weft_product &p, const WorkTile &work_tile, S self, T *ring,
                                 T (&sums)[S::Product::SUMS]) {
    Loader<T, typename S::Left, S::DEPTH, S::CHUNK> left(p.left, work_tile.origin.matrix,
                                                         work_tile.origin.row);
    Loader<T, typename S::Right, S::DEPTH, S::CHUNK> right(p.right, work_tile.origin.matrix,
                                                           work_tile.origin.col);
    const weft_k_segment s = work_tile.segment;
    int loaded = 0;
    auto load = [&](int stage, int part, int parts) {
        if (part == 0) {
            int k = loaded < s.count ? weft_iteration_at(&s, loaded) * S::DEPTH : p.depth;
            left.start(ring + stage * S::STAGE, k, p.depth - k);
            right.start(ring + stage * S::STAGE + S::Left::ELEMENTS, k, p.depth - k);
            loaded++;
        }
        left.copy_part(part, parts);
        right.copy_part(part, parts);
        if (part == parts - 1)
            end_copies_of_stage();
    };
    int k = self.slice * S::STEPS * S::STEP;
    using Left = typename S::Left;
    using Right = typename S::Right;
    unsigned my_left = Left::at(self.row, k) ^ S::Product::left_offset(self.lane);
    unsigned my_right = Right::at(self.col, k) ^ S::Product::right_offset(self.lane);
    auto read = [&](int stage, int step) {
        const T *parts = ring + stage * S::STAGE;
        typename S::Product fragments;
        fragments.read(
            [&](int i, int k) {
                return parts + Left::join(my_left, Left::at(i, step * S::STEP + k));
            },
            [&](int i, int k) {
                return parts + Left::ELEMENTS +
                       Right::join(my_right, Right::at(i, step * S::STEP + k));
            });
        return fragments;
    };
#pragma unroll 1
    for (int stage = 0; stage < S::STAGES - 1; stage++)
        load(stage, 0, 1);
    wait_for_stage<S::STAGES - 2>();
    auto next = read(0, 0);
#pragma unroll 1
    for (int iteration = 0, stage = 0, spent = S::STAGES - 1; iteration < s.count; iteration++) {
#pragma unroll
        for (int step = 0; step < S::STEPS; step++) {
            const auto fragments = next;
            constexpr int PARTS = S::STEPS > 1 ? S::STEPS - 1 : 1;
            if (step < PARTS)
                load(spent, step, PARTS);
            if (step == S::STEPS - 1) {
                wait_for_stage<S::STAGES - 2>();
                spent = stage;
                stage = stage + 1 == S::STAGES ? 0 : stage + 1;
            }
            next = read(stage, (step + 1) % S::STEPS);
            fragments.add_to(sums);
        }
    }
    wait_for_stage<0>(); // zeros are still on their way
}

// Leaves each slice's sums in shared memory, column by column.
template <class S, class T>
__device__ inline void multiply_slices(const weft_product &p, const WorkTile &work_tile, S self,
                                       T *shared) {
    T sums[S::Product::SUMS] = {};
    main_loop(p, work_tile, self, shared, sums);
    T *mine = shared + (self.slice * S::WIDTH + self.col) * S::PITCH + self.row;
#pragma unroll
    for (int i = 0; i < S::Product::SUMS; i++)
        mine[S::Product::col(self.lane, i) * S::PITCH + S::Product::row(self.lane, i)] = sums[i];
    __syncthreads();
}
