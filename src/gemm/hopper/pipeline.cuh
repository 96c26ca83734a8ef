// The parameters of Hopper's kernel, and the pipeline of shared-memory stages between its producer
// and its consumers.
#pragma once

#include "gemm/epilogue.cuh"
#include "gemm/hopper/tma.cuh"

constexpr int LINE = 64; // the elements of a swizzled line
constexpr int LINE_BYTES = 128;
constexpr int BLOCK_BYTES = LINE * LINE_BYTES;
constexpr int MAX_STAGES = 16;
constexpr int MAX_SHARED_BYTES = 227 << 10;

// The bytes in which a warpgroup stages so many columns of a 16-bit C.
__host__ __device__ constexpr int staging_for(int cols) {
    return (cols + SUBTILE - 1) / SUBTILE * BLOCK_BYTES;
}

// How an operand's part of a stage is loaded. The blocks that need it take some lines each.
struct Boxes {
    int lines;      // of a box
    int last_start; // of any box, so that the last may overlap the one before
    int across;     // boxes; more than 1 only where k is not contiguous
    int bytes;      // that arrive in each block
};

struct HopperParams {
    // TMA is far slower on out-of-bounds lines, so an operand's last tile has its own tensor map,
    // with smaller boxes. The stale data that a stage then keeps only reaches sums that are never
    // stored.
    CUtensorMap left_maps[2], right_maps[2];
    CUtensorMap c_subtile, c_rest; // the second for what a width has beyond whole subtiles
    Boxes left_boxes[2], right_boxes[2];
    weft_gemm_work work;
    int stages, stage_bytes;
    int staging_bytes; // of a warpgroup
    int shared_bytes;
    bool has_c_maps;
};

// A work tile, with what the producer has worked out about it for the consumers.
struct alignas(16) BlockTile {
    WorkTile work_tile;
    int cols;      // that lie within C
    int suits_tma; // for its store, unless alpha is 0 or beta is not
};

// Shared memory starts with this. The stages follow, and then the two warpgroups' staging areas.
struct alignas(1024) SharedStorage {
    uint64_t full[MAX_STAGES], empty[MAX_STAGES];
    BlockTile tiles[MAX_STAGES]; // each comes with its first stage
};

extern __shared__ SharedStorage storage[];

// The producer's or a consumer's stage and mbarrier phase, kept from one segment to the next.
struct PipelineState {
    unsigned base;
    int stage = 0, phase = 0;

    // The compiler would otherwise work the address out again in every iteration.
    __device__ PipelineState() {
        asm volatile("mov.u32 %0, %1;" : "=r"(base) : "r"(shared_address(storage)));
    }

    __device__ unsigned full() const {
        return base + offsetof(SharedStorage, full) + stage * sizeof(uint64_t);
    }

    __device__ unsigned empty() const {
        return base + offsetof(SharedStorage, empty) + stage * sizeof(uint64_t);
    }

    __device__ unsigned data(const HopperParams &h) const {
        return base + sizeof(SharedStorage) + stage * h.stage_bytes;
    }

    __device__ BlockTile &tile() const {
        return storage->tiles[stage];
    }

    __device__ void advance(const HopperParams &h) {
        phase ^= ++stage == h.stages;
        stage = stage == h.stages ? 0 : stage;
    }
};

// Given the work, fills in the rest.
weft_status lay_out(void *encoder, HopperParams *h);
weft_status find_map_encoder(void **encoder);
