/* Decoding of SELL storage into CSR entries. */
#include "sparse/formats/sell/sell.h"

typedef struct walk {
    const weft_sell *sell;
    const weft_csr_sink *sink;
    int page_bits;
} walk;

static void walk_shapes(const walk *w, int64_t first_row, weft_slice slice) {
    const weft_sell *sell = w->sell;
    for (int lane = 0; lane < sell->lanes; lane++) {
        const int32_t *shape =
            sell->shapes + (slice.coding == WEFT_CODING_UNIFORM
                                ? slice.codes
                                : ((const uint16_t *)(sell->codes + slice.codes))[lane]);
        int64_t row = first_row + lane;
        for (int64_t step = 0; step < shape[0]; step++)
            weft_emit_entry(w->sink, slice.first_value + step * sell->lanes + lane, row,
                            row + shape[1 + step]);
    }
}

static void walk_merged(const walk *w, int64_t first_row, weft_slice slice) {
    const uint32_t *words = w->sell->codes + slice.codes;
    int64_t origin = (int32_t)words[0], stored = slice.first_value;
    for (uint32_t step = 1; step <= slice.steps; step++) {
        int64_t place = origin + (words[step] >> WEFT_CPU_LANES);
        for (int lane = 0; lane < WEFT_CPU_LANES; lane++)
            if (words[step] >> lane & 1)
                weft_emit_entry(w->sink, stored++, first_row + lane,
                                place + (slice.coding == WEFT_CODING_DIAGONALS ? lane : 0));
    }
}

static int64_t listed_column(const walk *w, weft_slice slice, int64_t nth) {
    const weft_sell *sell = w->sell;
    const uint32_t *words = sell->codes + slice.codes;
    if (slice.coding == WEFT_CODING_WIDE)
        return words[sell->lanes + nth];
    int bits = w->page_bits;
    const uint16_t *pages = (const uint16_t *)words + sell->lanes, *codes = pages + sell->lanes;
    return (int64_t)pages[codes[nth] >> bits] << bits | (codes[nth] & ((1 << bits) - 1));
}

static void walk_ragged(const walk *w, int64_t first_row, weft_slice slice) {
    const weft_sell *sell = w->sell;
    const uint32_t *words = sell->codes + slice.codes;
    int64_t nth = 0;
    for (uint32_t step = 0; step < slice.steps; step++) {
        for (int lane = 0; lane < sell->lanes; lane++) {
            uint32_t length =
                slice.coding == WEFT_CODING_PAGED ? ((const uint16_t *)words)[lane] : words[lane];
            if (step >= length)
                continue;
            weft_emit_entry(w->sink, slice.first_value + nth,
                            first_row + lane / sell->lanes_per_row, listed_column(w, slice, nth));
            nth++;
        }
    }
}

weft_status weft_sell_to_csr(const weft_stream *stream, const weft_block *block,
                             const weft_csr_sink *sink) {
    const weft_device *device = stream->device;
    const weft_sell *sell = block->state;
    const walk w = {sell, sink, weft_is_gpu(device) ? WEFT_GPU_PAGE_BITS : WEFT_CPU_PAGE_BITS};
#pragma omp parallel for num_threads(device->threads) schedule(dynamic, 256)
    for (int64_t number = 0; number < sell->slice_count; number++) {
        weft_slice slice = sell->slices[number];
        int64_t first_row = number * (sell->lanes / sell->lanes_per_row);
        if (slice.coding <= WEFT_CODING_SHAPES)
            walk_shapes(&w, first_row, slice);
        else if (slice.coding <= WEFT_CODING_COLUMNS)
            walk_merged(&w, first_row, slice);
        else
            walk_ragged(&w, first_row, slice);
    }
    return WEFT_OK;
}
