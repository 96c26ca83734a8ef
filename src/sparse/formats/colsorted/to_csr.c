/* Decoding of column-sorted row blocks into CSR entries. */
#define WEFT_LOOP_SET colsorted_to_csr
#include "sparse/formats/colsorted/colsorted.h"
#include "sparse/formats/searches.h"

typedef struct decoding {
    weft_colsorted colsorted;
    weft_csr_sink sink;
} decoding;

WEFT_STEP int64_t row_of_sum(const weft_colsorted *s, const weft_row_block *block, uint32_t sum) {
    int64_t row = block[1].first_row - 1;
    for (int64_t count = block[1].first_row - block->first_row; count > 1; count -= count / 2)
        row -= s->row_ends[row - count / 2] > sum ? count / 2 : 0;
    return row;
}

/* The search for a row is left out where the sink does not ask for it. */
WEFT_LOOP(decode_step, decoding) {
    const weft_colsorted *s = &a->colsorted;
    const weft_starts steps = {&s->blocks->first_step, sizeof(weft_row_block) / 4, s->block_count};
    const weft_row_block *block = s->blocks + weft_find_start(steps, i);
    uint32_t spare = block->sums;
    for (int64_t at = i * WEFT_STEP_ENTRIES + team.lane; at < (i + 1) * WEFT_STEP_ENTRIES;
         at += team.lanes) {
        uint32_t sum = s->codes[at] >> WEFT_OFFSET_BITS;
        if (sum != spare)
            weft_emit_entry(&a->sink, at, a->sink.rows ? row_of_sum(s, block, sum) : 0,
                            weft_colsorted_column(s, at));
    }
}

#ifndef __CUDACC__

weft_status weft_colsorted_to_csr(const weft_stream *stream, const weft_block *block,
                                  const weft_csr_sink *sink) {
    const weft_colsorted *s = block->state;
    return weft_for_each(stream, &decode_step, (weft_range){s->steps, WEFT_MAX_TEAM_LANES, 0},
                         &(decoding){*s, *sink});
}

#endif
