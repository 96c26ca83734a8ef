/* Decoding of DIA storage into CSR entries. A team takes a few rows of several diagonals at a time,
 * so that it both reads and writes whole sectors. */
#define WEFT_LOOP_SET dia_to_csr
#include "sparse/formats/dia/dia.h"

#include "device/parallel.h"

enum {
    ROWS_AT_ONCE = 4,
    FEW_DIAGONALS = 16 /* with which a team takes its rows in four turns, and not one */
};

typedef struct walk {
    weft_dia_offsets diagonals;
    int64_t rows, stride;
    weft_csr_sink sink;
    int team_rows;
} walk;

WEFT_LOOP(walk_rows, walk) {
    int down = team.lanes < ROWS_AT_ONCE ? team.lanes : (int)ROWS_AT_ONCE;
    int64_t end = weft_min(a->rows, (i + 1) * a->team_rows);
    for (int64_t row = i * a->team_rows + team.lane % down; row < end; row += down) {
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
    int turns = d->diagonals.count <= FEW_DIAGONALS ? 4 : 1, team_rows = turns * ROWS_AT_ONCE;
    weft_range teams = weft_teams(weft_ceil_div(d->rows, team_rows), block->entries, turns);
    return weft_for_each(stream, &walk_rows, teams,
                         &(walk){d->diagonals, d->rows, d->stride, *sink, team_rows});
}

#endif
