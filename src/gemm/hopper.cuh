// What the host and the roles of Hopper's kernel agree on.
#pragma once

#include "gemm/epilogue.cuh"
#include "gemm/tma.cuh"

constexpr int LINE = 64; // the elements of a swizzled line
constexpr int LINE_BYTES = 128;
constexpr int BLOCK_BYTES = LINE * LINE_BYTES;
constexpr int LEFT_BYTES = WEFT_GPU_HEIGHT * LINE_BYTES;
constexpr int MOST_STAGES = 12;

// How a factor's part of a stage is loaded. The blocks that need it take some lines each.
struct Boxes {
    int lines, line_step; // of a box, and from one block's to the next
    int across;           // boxes; more than 1 only where k is not contiguous
    bool is_read_once;
};

// clang-format off
#define STAMP(i) do { if (h.work.tiling.knob[7] && threadIdx.x == 0) { unsigned long long t_; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t_) :: "memory"); ((unsigned long long *)h.work.counters)[16384 + (h.work.tiling.knob[7] * 132 + blockIdx.x) * 8 + i] = t_; if (i == 6) { unsigned s_; asm("mov.u32 %0, %%smid;" : "=r"(s_)); h.work.counters[30000 + h.work.tiling.knob[7] * 132 + blockIdx.x] = s_; } } } while (0) // KNOB
// clang-format on
struct HopperWork {
    CUtensorMap left, right;
    CUtensorMap c_square, c_rest; // the second for what a width has beyond whole squares
    weft_work work;
    int stages, stage_bytes;
    Boxes left_boxes, right_boxes;
    int loaded_bytes; // that arrive in a stage
    bool has_c_maps;
};

// Shared memory starts with this. The stages follow, and then the two groups' staging areas.
struct alignas(1024) Control {
    uint64_t full[MOST_STAGES], empty[MOST_STAGES];
    Job jobs[MOST_STAGES]; // each comes with its first stage
};

extern __shared__ Control control[];

// A role's place in the ring of stages. It runs on from one segment to the next.
struct Ring {
    unsigned base;
    int stage = 0, lap = 0;

    // The compiler would otherwise work the address out again in every iteration.
    __device__ Ring() {
        asm volatile("mov.u32 %0, %1;" : "=r"(base) : "r"(shared_address(control)));
    }

    __device__ unsigned full() const {
        return base + offsetof(Control, full) + stage * sizeof(uint64_t);
    }

    __device__ unsigned empty() const {
        return base + offsetof(Control, empty) + stage * sizeof(uint64_t);
    }

    __device__ unsigned data(const HopperWork &h) const {
        return base + sizeof(Control) + stage * h.stage_bytes;
    }

    __device__ Job &job() const {
        return control->jobs[stage];
    }

    __device__ void advance(const HopperWork &h) {
        lap ^= ++stage == h.stages;
        stage = stage == h.stages ? 0 : stage;
    }
};

weft_status make_maps(void *encoder, HopperWork *h);
weft_status find_map_encoder(void **encoder);
