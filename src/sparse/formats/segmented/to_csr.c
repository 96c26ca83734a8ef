/* Decoding of segmented-sum storage into CSR entries. */
#include "sparse/formats/segmented/segmented.h"

#include "core/numbers.h"

typedef struct walk {
    const weft_segmented *segmented;
    const weft_csr_sink *sink;
    size_t value_bytes;
    bool is_for_gpu;
} walk;

static int64_t place_of(const walk *w, int64_t entry, size_t element_bytes) {
    return w->is_for_gpu ? weft_interleaved(entry, element_bytes) : weft_transposed(entry);
}

/* Moves *entry past the row's segment, and *run along with it. */
static void walk_segment(const walk *w, int64_t row, int64_t *entry,
                         const weft_segmented_run **run) {
    const weft_segmented *b = w->segmented;
    for (bool has_ended = false; !has_ended; ++*entry) {
        while ((*run)[1].first_chunk <= *entry / WEFT_CHUNK_ENTRIES)
            ++*run;
        int64_t wide = *entry - b->narrow_chunks * WEFT_CHUNK_ENTRIES;
        int64_t column =
            (*run)->first_column + (wide < 0 ? b->narrow_columns[place_of(w, *entry, 2)]
                                             : b->wide_columns[place_of(w, wide, 4)]);
        weft_emit_entry(w->sink, place_of(w, *entry, w->value_bytes), row,
                        b->column_order ? b->column_order[column] : column);
        has_ended = b->ends[*entry / 8] >> *entry % 8 & 1;
    }
}

weft_status weft_segmented_to_csr(const weft_stream *stream, const weft_block *block,
                                  const weft_csr_sink *sink) {
    const weft_device *device = stream->device;
    const weft_segmented *b = block->state;
    const walk w = {b, sink, weft_type_bytes(block->storage_type), weft_is_gpu(device)};
    const weft_segmented_run *run = b->runs;
    int64_t entry = 0;
    for (int column_block = 0; column_block < b->column_blocks; column_block++) {
        for (int64_t group = 0; group < b->group_count; group++)
            for (uint32_t rows = b->groups[group * b->column_blocks + column_block].rows; rows;
                 rows &= rows - 1)
                walk_segment(&w, group * WEFT_GROUP_ROWS + __builtin_ctz(rows), &entry, &run);
        entry = weft_round_up(entry, WEFT_CHUNK_ENTRIES);
    }
    return WEFT_OK;
}
