// DIA SpMM on the GPU. Every diagonal reads all of X, which is more than the L2 cache can deliver
// in the time that the memory takes. So a block works on a tile of the grid that the offsets
// suggest, and marches through its planes, where neighbours find each other's rows of X in L1.
#include "core/numbers.h"
#include "sparse/formats/dia/steps.cuh"
#include "sparse/formats/multivector.cuh"

namespace {

constexpr int TILE_LINES = 8, MAX_TILE_PLANES = 16;
constexpr int BLOCKS = 2;    // on a multiprocessor
constexpr int MIN_WAVES = 8; // of blocks; a small matrix gets thinner tiles

template <class Split> struct Tuning {
    static constexpr int TILE_WIDTH = Split::THREADS_PER_ROW == 1 ? WARP : 16;
    static constexpr int THREADS = TILE_WIDTH * TILE_LINES * Split::THREADS_PER_ROW;
    static constexpr int BATCH = Split::THREADS_PER_ROW == 1 ? 3 : SHORT_BATCH;
    static_assert(MAX_STEPS % BATCH == 0, "its last batch ends within the tables");
};

// Row z plane + y line + x is at (x, y, z), where x < line and y line + x < plane. That names every
// row once, whatever the two lengths are, so they affect only the speed.
struct Tiling {
    uint32_t line, plane;
    uint32_t across, down; // the tiles of a plane
    int depth;             // the planes of a tile
};

// The median of the offsets in [least, end), as a whole number of blocks; 0 if there are none.
int64_t middle_offset(const weft_dia_offsets &d, int64_t least, int64_t end) {
    int first = 0, count = 0;
    for (int i = 0; i < d.count; i++) {
        first += d.offsets[i] < least;
        count += d.offsets[i] >= least && d.offsets[i] < end;
    }
    return count ? d.offsets[first + count / 2] / d.block * d.block : 0;
}

int64_t first_offset_from(const weft_dia_offsets &d, int64_t least) {
    for (int i = 0; i < d.count; i++)
        if (d.offsets[i] >= least)
            return d.offsets[i];
    return least;
}

// A grid of two dimensions has its lines taken for planes, and a band gets consecutive rows.
Tiling choose_tiling(const weft_dia &d, int width, int multiprocessors) {
    int64_t nearest = first_offset_from(d.diagonals, 2 * width), tile_rows = width * TILE_LINES;
    int64_t line = middle_offset(d.diagonals, nearest, 2 * nearest);
    int64_t plane = middle_offset(d.diagonals, TILE_LINES * nearest, d.rows);
    if (line == 0 || plane == 0) {
        plane = line >= 2 * tile_rows && line < d.rows ? line : tile_rows;
        line = width;
    }
    int64_t depth = d.rows / (tile_rows * BLOCKS * MIN_WAVES * multiprocessors);
    return {static_cast<uint32_t>(line), static_cast<uint32_t>(plane),
            static_cast<uint32_t>(weft_ceil_div(line, width)),
            static_cast<uint32_t>(weft_ceil_div(plane, line * TILE_LINES)),
            static_cast<int>(weft_max(1, weft_min(depth, MAX_TILE_PLANES)))};
}

template <class Split, class T>
__device__ typename Split::Share sum_entries(const Steps &steps, Row row, const T *values,
                                             const uint32_t *sources, const weft_spmm_pass &pass) {
    typename Split::Share sums = {};
#pragma unroll 1
    for (int diagonal = 0; diagonal < steps.count; diagonal++) {
        Step step = steps.at[1][diagonal];
        if (sources[step.start + row.number] != WEFT_NO_ENTRY)
            add_entry(values[step.start + row.number],
                      Split::load(pass.x, row.origin + step.offset, pass.count), sums);
    }
    return sums;
}

// Outside the matrix the value is 0, and the column is the last.
template <class Split, class T>
__device__ typename Split::Share sum_diagonals(const Steps &steps, Row row, bool dictionary,
                                               int table, const T *values,
                                               const weft_spmm_pass &pass) {
    constexpr int BATCH = Tuning<Split>::BATCH;
    int mirrored = table ? 0 : steps.lower;
    uint32_t own =
        dictionary ? weft_original_row(steps.dictionary.originals, row.number) : row.number;
    typename Split::Share sums = {};
#pragma unroll 1
    for (int first = 0; first < steps.count; first += BATCH) {
        T value[BATCH];
        typename Split::Share x[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            Step step = steps.at[table][first + i];
            value[i] = values[step.start + (first + i < mirrored ? row.mirror_base : own)];
            x[i] =
                Split::load(pass.x, min(row.origin + step.offset, steps.last_column), pass.count);
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            add_entry(first + i < steps.count ? value[i] : T(0), x[i], sums);
    }
    return sums;
}

template <class T, int COUNT> __device__ bool has_nan(const Elements<T, COUNT> &sums) {
    bool found = false;
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        found |= isnan(sums.at[i]);
    return found;
}

// The thread's first row. It is past the matrix where the tile overhangs a line or a plane.
template <class Split> __device__ uint32_t first_row_of_thread(Tiling tiling, uint32_t rows) {
    constexpr int WIDTH = Tuning<Split>::TILE_WIDTH;
    uint32_t point = threadIdx.x / Split::THREADS_PER_ROW, band = blockIdx.x / tiling.across;
    uint32_t x = blockIdx.x % tiling.across * WIDTH + point % WIDTH;
    uint64_t y = band % tiling.down * TILE_LINES + point / WIDTH;
    uint64_t z = static_cast<uint64_t>(band / tiling.down) * tiling.depth;
    uint64_t in_plane = y * tiling.line + x, row = z * tiling.plane + in_plane;
    return x < tiling.line && in_plane < tiling.plane && row < rows ? row : rows;
}

template <class Split, bool HAS_BLOCKS>
__global__ void __launch_bounds__(Tuning<Split>::THREADS, BLOCKS)
    multiply_dia(const __grid_constant__ Steps steps, Tiling tiling,
                 const typename Split::Value *values, const uint32_t *sources,
                 weft_spmm_pass pass) {
    pdl_launch_dependents();
    uint32_t number = first_row_of_thread<Split>(tiling, steps.rows);
    pdl_wait();
    bool dictionary = weft_dictionary_pays(steps.dictionary.groups, *steps.dictionary.count);
    int table = *steps.is_unsymmetric | dictionary;
#pragma unroll 1
    for (int left = tiling.depth; left > 0 && number < steps.rows; left--, number += tiling.plane) {
        Row row = row_at(steps, number, HAS_BLOCKS);
        auto sums = sum_diagonals<Split>(steps, row, dictionary, table, values, pass);
        if (has_nan(sums))
            sums = sum_entries<Split>(steps, row, values, sources, pass);
        end_share<Split>(pass, number, sums);
    }
}

template <class Split>
weft_status multiply(const weft_stream *stream, const weft_dia &d, const void *values,
                     const uint32_t *sources, const weft_spmm_pass &pass) {
    Tiling tiling = choose_tiling(d, Tuning<Split>::TILE_WIDTH, stream->device->multiprocessors);
    int64_t slabs = weft_ceil_div(d.rows, static_cast<int64_t>(tiling.plane) * tiling.depth);
    return launch(stream, {slabs * tiling.across * tiling.down, Tuning<Split>::THREADS},
                  d.diagonals.block > 1 ? multiply_dia<Split, true> : multiply_dia<Split, false>,
                  steps_of(d), tiling, static_cast<const typename Split::Value *>(values), sources,
                  pass);
}

template <class T>
weft_status multiply_in(const weft_stream *stream, const weft_dia &d, const void *values,
                        const uint32_t *sources, const weft_spmm_pass &pass) {
    return suits_pairs<T>(pass) ? multiply<Pairs<T>>(stream, d, values, sources, pass)
                                : multiply<WholeRows<T>>(stream, d, values, sources, pass);
}

} // namespace

weft_status weft_dia_spmm_f64_cuda(const weft_stream *stream, const weft_dia *d, const void *values,
                                   const uint32_t *sources, const weft_spmm_pass *pass) {
    return multiply_in<double>(stream, *d, values, sources, *pass);
}

weft_status weft_dia_spmm_f32_cuda(const weft_stream *stream, const weft_dia *d, const void *values,
                                   const uint32_t *sources, const weft_spmm_pass *pass) {
    return multiply_in<float>(stream, *d, values, sources, *pass);
}
