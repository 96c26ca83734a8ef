/* Loops over the entries of a CSR in equal spans, whose speed a dense row cannot spoil. */
#ifndef WEFT_SPARSE_CSR_SPANS_H
#define WEFT_SPARSE_CSR_SPANS_H

#include "core/numbers.h"
#include "device/loop.h"

enum {
    WEFT_SPAN_ENTRIES = 512
};

/* An item for each span. */
static inline weft_range weft_spans(int64_t entries) {
    weft_range range = {weft_ceil_div(entries, WEFT_SPAN_ENTRIES), WEFT_MAX_TEAM_LANES, 0};
    return range;
}

WEFT_ANYWHERE int64_t weft_span_end(int64_t span, int64_t entries) {
    return weft_min((span + 1) * WEFT_SPAN_ENTRIES, entries);
}

/* The row that holds an entry, by exponential search from a row that is not after it. */
WEFT_ANYWHERE int64_t weft_row_holding(const uint32_t *row_start, int64_t rows, int64_t row,
                                       int64_t entry) {
    int64_t step = 1;
    for (; row + step < rows && row_start[row + step] <= entry; step *= 2)
        row += step;
    for (step /= 2; step > 0; step /= 2)
        row += row + step < rows && row_start[row + step] <= entry ? step : 0;
    return row;
}

#endif
