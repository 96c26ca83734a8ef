/* What a sample of a pattern's rows tells about its order: the locality in x, and dense blocks. */
#ifndef WEFT_ORDER_LOCALITY_H
#define WEFT_ORDER_LOCALITY_H

#include "device/device.h"
#include "order/square_pattern.h"

enum {
    WEFT_LINE_ELEMENTS = 16
};

/* Summed over windows of consecutive rows. */
typedef struct weft_locality {
    int64_t entries, far_entries; /* the latter are far from the diagonal */
    int64_t columns, lines;       /* distinct in their window; a line has WEFT_LINE_ELEMENTS */
} weft_locality;

/* Of the pattern with its rows and columns permuted. Both wait for the stream. */
WEFT_INTERNAL weft_status weft_sample_locality(const weft_stream *stream,
                                               const weft_square_pattern *pattern,
                                               weft_permutation order, weft_locality *locality);

/* The largest groups, of up to 8 rows, whose blocks on the diagonal are mostly full. */
WEFT_INTERNAL weft_status weft_find_row_groups(const weft_stream *stream,
                                               const weft_square_pattern *pattern,
                                               weft_row_groups *groups);

#endif
