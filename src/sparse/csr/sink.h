/* The CSR arrays into which a format decodes its storage. All are in the device's memory. */
#ifndef WEFT_SPARSE_CSR_SINK_H
#define WEFT_SPARSE_CSR_SINK_H

#include "core/numbers.h"

/* It translates a block's own numbering into the matrix's. */
typedef struct weft_csr_sink {
    /* The outputs, with an element for each of the rank's entries. `rows` may be null. */
    uint32_t *rows;
    void *columns, *values;
    weft_type index_type;

    const int64_t *column_map; /* or null, where the columns count from first_column */
    int64_t first_column;

    /* weft_block_to_csr fills in the rest. */
    const void *stored;
    weft_type type;
    const uint32_t *sources;
    const uint32_t *row_map; /* or null, where the rows keep their numbers */
} weft_csr_sink;

/* Reports that value number `stored` of a block lies in this row and column of it. */
WEFT_ANYWHERE void weft_emit_entry(const weft_csr_sink *sink, int64_t stored, int64_t row,
                                   int64_t column) {
    int64_t number = sink->sources[stored];
    int parts = weft_type_parts(sink->type);
    weft_type type = weft_real_type(sink->type);
    for (int part = 0; part < parts; part++)
        weft_set_real(sink->values, type, parts * number + part,
                      weft_real_at(sink->stored, type, parts * stored + part));
    column = sink->column_map ? sink->column_map[column] : sink->first_column + column;
    weft_set_index(sink->columns, sink->index_type, number, column);
    if (sink->rows)
        sink->rows[number] = sink->row_map ? sink->row_map[row] : (uint32_t)row;
}

#endif
