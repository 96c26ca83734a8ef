/* The CSR pattern from which a format is built. Its columns are local, ascending and distinct, and
 * its arrays are in the device's memory. */
#ifndef WEFT_SPARSE_CSR_PATTERN_H
#define WEFT_SPARSE_CSR_PATTERN_H

#include "core/anywhere.h"

#include <stdint.h>

/* A rank's entries are numbered in 32 bits, with room left for a format's padding. */
#define WEFT_MAX_LOCAL_ENTRIES INT64_C(4200000000)
#define WEFT_MAX_LOCAL_INDICES INT64_C(2147000000)
#define WEFT_NO_ENTRY UINT32_MAX

/* Which of the rank's entries a row holds: consecutive ones, but for one gap. */
typedef struct weft_row_origin {
    uint32_t first;
    uint32_t gap_at, gap;
} weft_row_origin;

typedef struct weft_pattern {
    int64_t rows, cols;
    const uint32_t *row_start;
    const int32_t *columns;
    const weft_row_origin *origins; /* null where the pattern holds all of the rank's entries */
} weft_pattern;

WEFT_ANYWHERE uint32_t weft_row_length(const weft_pattern *pattern, int64_t row) {
    return pattern->row_start[row + 1] - pattern->row_start[row];
}

/* The number, among the rank's entries, of entry `nth` of a row. */
WEFT_ANYWHERE uint32_t weft_entry_origin(const weft_pattern *pattern, int64_t row, uint32_t nth) {
    if (!pattern->origins)
        return pattern->row_start[row] + nth;
    weft_row_origin origin = pattern->origins[row];
    return origin.first + nth + (nth >= origin.gap_at ? origin.gap : 0);
}

#endif
