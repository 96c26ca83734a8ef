/* Decoding of column-sorted row blocks into CSR entries. */
#include "sparse/formats/colsorted/colsorted.h"

static int64_t row_of_sum(const weft_colsorted *s, const weft_row_block *block, uint32_t sum) {
    int64_t row = block[1].first_row - 1;
    for (int64_t count = block[1].first_row - block->first_row; count > 1; count -= count / 2)
        row -= s->row_ends[row - count / 2] > sum ? count / 2 : 0;
    return row;
}

weft_status weft_colsorted_to_csr(const weft_stream *stream, const weft_block *block,
                                  const weft_csr_sink *sink) {
    const weft_device *device = stream->device;
    const weft_colsorted *s = block->state;
#pragma omp parallel for num_threads(device->threads) schedule(dynamic)
    for (int64_t number = 0; number < s->block_count; number++) {
        const weft_row_block *rows = &s->blocks[number];
        for (int64_t entry = (int64_t)rows->first_step * WEFT_STEP_ENTRIES;
             entry < (int64_t)rows[1].first_step * WEFT_STEP_ENTRIES; entry++)
            if (block->sources[entry] != WEFT_NO_ENTRY)
                weft_emit_entry(sink, entry,
                                row_of_sum(s, rows, s->codes[entry] >> WEFT_OFFSET_BITS),
                                weft_colsorted_column(s, entry));
    }
    return WEFT_OK;
}
