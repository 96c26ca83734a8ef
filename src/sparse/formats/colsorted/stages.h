/* What the stages of building column-sorted row blocks pass to each other. */
#ifndef WEFT_SPARSE_FORMATS_COLSORTED_STAGES_H
#define WEFT_SPARSE_FORMATS_COLSORTED_STAGES_H

#include "sparse/formats/colsorted/colsorted.h"

enum {
    /* The placement keeps two words for each step of a block in a team's scratch. */
    WEFT_BLOCK_STEP_BITS = 12,
    WEFT_MAX_BLOCK_ENTRIES = 6000000
};

/* Where a row block starts. Sums are counted through all blocks here. */
typedef struct weft_row_span {
    uint32_t first_row, first_entry, first_sum;
    uint32_t first_step; /* of those that are reserved */
} weft_row_span;

/* A block that needs more has so much padding that another format is better. */
static inline int64_t weft_steps_to_reserve(int64_t entries) {
    return (entries + entries / 3) / WEFT_STEP_ENTRIES + 4;
}

/* Sets max_sums, row_ends and block_count, which is 0 if the pattern does not suit. The spans, and
 * one more that ends the last, are on the host. The caller frees them, on failure too. */
WEFT_INTERNAL weft_status weft_cut_row_blocks(weft_workspace *work, const weft_pattern *pattern,
                                              int64_t entries, size_t sum_bytes,
                                              weft_colsorted *colsorted, weft_row_span **spans);

/* The entries of some consecutive row blocks, by block and then by column. A term is the number of
 * the entry's sum, and in its lowest WEFT_OFFSET_BITS the entry's turn among those of that sum. */
typedef struct weft_sorted_terms {
    int64_t first_block, blocks, first_entry;
    uint32_t *keys, *terms;
    int key_words;        /* 1 or 2 */
    uint32_t column_mask; /* of a key's first word */
} weft_sorted_terms;

/* The steps that are reserved for all blocks. The arrays are in the device's memory. */
typedef struct weft_draft_steps {
    weft_row_span *spans;
    uint32_t *origins;
    uint32_t *codes, *terms; /* WEFT_NO_ENTRY where none is placed */
    uint16_t *next_step;     /* the first in which each sum is still free */
    uint32_t *used;          /* the steps of each block, or 0 if the reserved ones are too few */
} weft_draft_steps;

WEFT_INTERNAL weft_status weft_place_terms(const weft_stream *stream,
                                           const weft_sorted_terms *sorted,
                                           const weft_draft_steps *draft);

#endif
