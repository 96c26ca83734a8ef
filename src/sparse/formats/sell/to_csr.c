/* Decoding of SELL storage into CSR entries. A team takes a slice, a few steps at a time, and
 * neighbouring lanes take neighbouring entries of a row, so that they write whole sectors. */
#define WEFT_LOOP_SET sell_to_csr
#include "sparse/formats/sell/sell.h"

#include "device/parallel.h"

enum {
    BATCH_STEPS = 8
};

typedef struct walk {
    weft_sell sell;
    weft_csr_sink sink;
    int page_bits;
} walk;

WEFT_STEP void walk_shapes(const walk *w, weft_team team, int64_t first_row, weft_slice slice) {
    const weft_sell *sell = &w->sell;
    int across = team.lanes < BATCH_STEPS ? team.lanes : (int)BATCH_STEPS;
    for (int lane = team.lane / across; lane < sell->lanes; lane += team.lanes / across) {
        const int32_t *shape =
            sell->shapes + (slice.coding == WEFT_CODING_UNIFORM
                                ? slice.codes
                                : ((const uint16_t *)(sell->codes + slice.codes))[lane]);
        int64_t row = first_row + lane, length = shape[0];
        for (int64_t step = team.lane % across; step < length; step += across)
            weft_emit_entry(&w->sink, slice.first_value + step * sell->lanes + lane, row,
                            row + shape[1 + step]);
    }
}

/* Only a CPU has these, so the team is one lane. */
WEFT_STEP void walk_merged(const walk *w, int64_t first_row, weft_slice slice) {
    const uint32_t *words = w->sell.codes + slice.codes;
    int64_t origin = (int32_t)words[0], stored = slice.first_value;
    for (uint32_t step = 1; step <= slice.steps; step++) {
        int64_t place = origin + (words[step] >> WEFT_CPU_LANES);
        for (int lane = 0; lane < WEFT_CPU_LANES; lane++)
            if (words[step] >> lane & 1)
                weft_emit_entry(&w->sink, stored++, first_row + lane,
                                place + (slice.coding == WEFT_CODING_DIAGONALS ? lane : 0));
    }
}

WEFT_STEP int64_t listed_column(const walk *w, weft_slice slice, int64_t nth) {
    const uint32_t *words = w->sell.codes + slice.codes;
    if (slice.coding == WEFT_CODING_WIDE)
        return words[w->sell.lanes + nth];
    int bits = w->page_bits;
    const uint16_t *pages = (const uint16_t *)words + w->sell.lanes, *codes = pages + w->sell.lanes;
    return (int64_t)pages[codes[nth] >> bits] << bits | (codes[nth] & ((1 << bits) - 1));
}

/* Collective. The lanes of a ragged slice that have an entry in this step. */
WEFT_STEP uint32_t active_lanes(const walk *w, weft_team team, weft_slice slice, uint32_t step) {
    const uint32_t *words = w->sell.codes + slice.codes;
    uint32_t active = 0;
    for (int first = 0; first < w->sell.lanes; first += team.lanes) {
        int lane = first + team.lane;
        uint32_t length =
            slice.coding == WEFT_CODING_PAGED ? ((const uint16_t *)words)[lane] : words[lane];
        active |= weft_team_ballot(team, step < length) << first;
    }
    return active;
}

/* Emits the entries of every `stride`-th lane of one step, which starts at value `start`. */
WEFT_STEP void walk_step(const walk *w, int64_t first_row, weft_slice slice, uint32_t start,
                         uint32_t active, int first_lane, int stride) {
    int shift = weft_lowest_bit((uint32_t)w->sell.lanes_per_row);
    for (int lane = first_lane; lane < w->sell.lanes; lane += stride) {
        if (!(active >> lane & 1))
            continue;
        int64_t nth = stride == 1 ? start++ : start + weft_count_bits(active & ((1U << lane) - 1));
        weft_emit_entry(&w->sink, slice.first_value + nth, first_row + (lane >> shift),
                        listed_column(w, slice, nth));
    }
}

WEFT_STEP void walk_ragged(const walk *w, weft_team team, int64_t first_row, weft_slice slice) {
    int across = team.lanes < BATCH_STEPS ? team.lanes : (int)BATCH_STEPS;
    uint32_t passed = 0;
    for (uint32_t step = 0; step < slice.steps; step += across) {
        uint32_t own_start = 0, own_active = 0;
        for (int ahead = 0; ahead < across; ahead++) {
            uint32_t active = active_lanes(w, team, slice, step + ahead);
            if (ahead == team.lane % across) {
                own_start = passed;
                own_active = active;
            }
            passed += weft_count_bits(active);
        }
        walk_step(w, first_row, slice, own_start, own_active, team.lane / across,
                  team.lanes / across);
    }
}

WEFT_LOOP(walk_slice, walk) {
    weft_slice slice = a->sell.slices[i];
    int64_t first_row = i * (a->sell.lanes / a->sell.lanes_per_row);
    if (weft_has_full_steps(slice))
        walk_shapes(a, team, first_row, slice);
    else if (weft_is_merged(slice))
        walk_merged(a, first_row, slice);
    else
        walk_ragged(a, team, first_row, slice);
}

#ifndef __CUDACC__

weft_status weft_sell_to_csr(const weft_stream *stream, const weft_block *block,
                             const weft_csr_sink *sink) {
    const weft_device *device = stream->device;
    const weft_sell *sell = block->state;
    const walk w = {*sell, *sink, weft_is_gpu(device) ? WEFT_GPU_PAGE_BITS : WEFT_CPU_PAGE_BITS};
    return weft_for_each(stream, &walk_slice, weft_slice_teams(device, sell, 0), &w);
}

#endif
