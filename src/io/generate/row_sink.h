/* What a matrix generator is given: its parameters, and a sink for its rows. */
#ifndef WEFT_IO_GENERATE_ROW_SINK_H
#define WEFT_IO_GENERATE_ROW_SINK_H

#include "core/numbers.h"
#include "sparse/assemble/entries.h"

/* Where a generator puts its rows. It is run twice: once to count them, once to store them. */
typedef struct weft_row_sink {
    int64_t first_row, end_row; /* of this rank */
    uint32_t *row_start;
    const weft_entries *entries; /* null while counting */
    weft_type type;
} weft_row_sink;

typedef struct weft_generated_row {
    const weft_row_sink *sink;
    int64_t number, length;
} weft_generated_row;

/* A generator may skip working out the values when this is false. */
static inline bool weft_row_is_stored(const weft_generated_row *row) {
    return row->sink->entries != NULL;
}

static inline void weft_row_set(const weft_generated_row *row, int64_t nth, int64_t column,
                                double value) {
    const weft_row_sink *sink = row->sink;
    if (!sink->entries)
        return;
    int64_t at = sink->row_start[row->number - sink->first_row] + nth;
    weft_set_index(sink->entries->columns, sink->entries->index_type, at, column);
    weft_set_real(sink->entries->payload, sink->type, at, value);
}

/* In ascending order of column. */
static inline void weft_row_add(weft_generated_row *row, int64_t column, double value) {
    weft_row_set(row, row->length++, column, value);
}

static inline void weft_row_end(const weft_generated_row *row) {
    if (!row->sink->entries)
        row->sink->row_start[row->number - row->sink->first_row + 1] =
            (uint32_t)weft_min(row->length, UINT32_MAX);
}

typedef struct weft_generator_spec {
    int64_t rows, cols;
    double entries;    /* roughly */
    int64_t number[2]; /* those in the name */
    /* A grid's. */
    int dimensions, block;
    bool has_corners;
    /* A mesh has `block` unknowns at each node. It is number[0] nodes wide, and number[1] long. */
    bool is_shuffled;
} weft_generator_spec;

/* Each makes the sink's rows on `threads` threads. */
typedef weft_status weft_row_generator(const weft_generator_spec *spec, const weft_row_sink *sink,
                                       int threads);
weft_row_generator weft_generate_random, weft_generate_grid, weft_generate_cloud, weft_generate_fem,
    weft_generate_anisotropic;

/* Each writes a row of the spec's dimensions for every node. */
void weft_place_fem_nodes(const weft_generator_spec *spec, double *coordinates);
void weft_place_anisotropic_nodes(const weft_generator_spec *spec, double *coordinates);

/* Fills `entries` with edges `first` and on, since R-MAT does not come row by row. */
void weft_generate_rmat(const weft_generator_spec *spec, int64_t first, int threads,
                        const weft_entries *entries);

#endif
