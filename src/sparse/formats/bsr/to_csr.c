/* Decoding of BSR storage into CSR entries. A team takes a row, so that its writes are coalesced.
 */
#define WEFT_LOOP_SET bsr_to_csr
#include "sparse/formats/bsr/bsr.h"

#include "device/parallel.h"

typedef struct walk {
    weft_bsr bsr;
    weft_csr_sink sink;
} walk;

WEFT_LOOP(walk_row, walk) {
    const weft_bsr *b = &a->bsr;
    uint32_t size = (uint32_t)b->shape.size, shifted = (uint32_t)(i + b->shape.phase);
    uint32_t block_row = shifted / size, end = b->starts[block_row + 1];
    uint32_t at = b->starts[block_row] + team.lane / size, j = team.lane % size;
    while (at < end) {
        int64_t stored =
            ((int64_t)weft_bsr_place(b, block_row, at) * size + shifted % size) * size + j;
        if (a->sink.sources[stored] != WEFT_NO_ENTRY)
            weft_emit_entry(&a->sink, stored, i, b->links[at].column + (int32_t)j);
        for (j += team.lanes; j >= size; j -= size)
            at++;
    }
}

#ifndef __CUDACC__

weft_status weft_bsr_to_csr(const weft_stream *stream, const weft_block *block,
                            const weft_csr_sink *sink) {
    const weft_bsr *b = block->state;
    return weft_for_each(stream, &walk_row, weft_teams(b->rows, block->stored, 4),
                         &(walk){*b, *sink});
}

#endif
