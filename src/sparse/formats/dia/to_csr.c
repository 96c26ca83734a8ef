/* Decoding of DIA storage into CSR entries. A team takes a few rows of several diagonals at a time,
 * so that it both reads and writes whole sectors. */
#define WEFT_LOOP_SET dia_to_csr
#include "sparse/formats/dia/dia.h"

#include "device/parallel.h"

enum {
    TEAM_ROWS = 16,
    ROWS_AT_ONCE = 4
};

typedef struct walk {
    weft_dia_offsets diagonals;
    int64_t rows, stride;
    weft_csr_sink sink;
} walk;

WEFT_LOOP(walk_rows, walk) {
    int down = team.lanes < ROWS_AT_ONCE ? team.lanes : (int)ROWS_AT_ONCE;
    int64_t end = weft_min(a->rows, (i + 1) * TEAM_ROWS);
    for (int64_t row = i * TEAM_ROWS + team.lane % down; row < end; row += down) {
        int64_t origin = row - (int32_t)row % a->diagonals.block;
        for (int diagonal = team.lane / down; diagonal < a->diagonals.count;
             diagonal += team.lanes / down)
            if (a->sink.sources[diagonal * a->stride + row] != WEFT_NO_ENTRY)
                weft_emit_entry(&a->sink, diagonal * a->stride + row, row,
                                origin + a->diagonals.offsets[diagonal]);
    }
}

#ifndef __CUDACC__

weft_status weft_dia_to_csr(const weft_stream *stream, const weft_block *block,
                            const weft_csr_sink *sink) {
    const weft_dia *d = block->state;
    weft_range teams =
        weft_teams(weft_ceil_div(d->rows, TEAM_ROWS), block->entries, TEAM_ROWS / ROWS_AT_ONCE);
    return weft_for_each(stream, &walk_rows, teams,
                         &(walk){d->diagonals, d->rows, d->stride, *sink});
}

#endif
