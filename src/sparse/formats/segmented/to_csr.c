/* Decoding of segmented-sum storage into CSR entries, by one team for each run. */
#define WEFT_LOOP_SET segmented_to_csr
#include "sparse/formats/segmented/stages.h"

typedef struct decoding {
    weft_segmented segmented;
    weft_csr_sink sink;
    size_t value_bytes;
    bool is_for_gpu;
} decoding;

WEFT_STEP int64_t column_of(const decoding *a, int64_t first_column, int64_t entry) {
    const weft_segmented *s = &a->segmented;
    int64_t wide = entry - s->narrow_chunks * WEFT_CHUNK_ENTRIES;
    int64_t column =
        first_column + (wide < 0 ? s->narrow_columns[weft_stored_at(a->is_for_gpu, entry, 2)]
                                 : s->wide_columns[weft_stored_at(a->is_for_gpu, wide, 4)]);
    return s->column_order ? s->column_order[column] : column;
}

/* The search for a row is left out where the sink does not ask for it. */
WEFT_LOOP(decode_run, decoding) {
    const weft_segmented *s = &a->segmented;
    const weft_segmented_run run = s->runs[i];
    const weft_starts block_starts = {&s->groups->first, 2, s->column_blocks};
    int64_t p = weft_find_start(block_starts, run.first_segment), group = 0;
    int64_t end = (int64_t)s->runs[i + 1].first_chunk * WEFT_CHUNK_ENTRIES;
    uint32_t next_segment = run.first_segment;
    for (int64_t entry = (int64_t)run.first_chunk * WEFT_CHUNK_ENTRIES + team.lane; entry < end;
         entry += team.lanes) {
        uint32_t ends = weft_team_ballot(team, s->ends[entry / 8] >> entry % 8 & 1);
        uint32_t segment = next_segment + weft_rank_among(team, ends);
        next_segment += (uint32_t)weft_count_bits(ends);
        int64_t stored = weft_stored_at(a->is_for_gpu, entry, a->value_bytes), row = 0;
        if (a->sink.sources[stored] == WEFT_NO_ENTRY)
            continue;
        if (a->sink.rows) {
            group = weft_find_start_from(weft_group_starts(s, p), group, segment);
            row = weft_row_of_segment(s, p, group, segment);
        }
        weft_emit_entry(&a->sink, stored, row, column_of(a, run.first_column, entry));
    }
}

#ifndef __CUDACC__

weft_status weft_segmented_to_csr(const weft_stream *stream, const weft_block *block,
                                  const weft_csr_sink *sink) {
    const weft_segmented *s = block->state;
    decoding arguments = {*s, *sink, weft_type_bytes(block->storage_type),
                          weft_is_gpu(stream->device)};
    return weft_for_each(stream, &decode_run, (weft_range){s->run_count, WEFT_MAX_TEAM_LANES, 0},
                         &arguments);
}

#endif
