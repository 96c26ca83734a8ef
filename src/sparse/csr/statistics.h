/* Statistics of a CSR pattern, by which the planner chooses a format. */
#ifndef WEFT_SPARSE_CSR_STATISTICS_H
#define WEFT_SPARSE_CSR_STATISTICS_H

#include "device/workspace.h"
#include "sparse/csr/pattern.h"

typedef struct weft_pattern_statistics {
    int64_t longest_row;
    int64_t filled_rows; /* with at least one entry */
    double lane_use;     /* the share of the time that a slice's lanes would have an entry */
    double scatter;      /* cache lines of x per entry, over a few thousand consecutive entries */
} weft_pattern_statistics;

weft_status weft_measure_pattern(const weft_stream *stream, const weft_pattern *pattern,
                                 int64_t entries, size_t value_bytes, int lanes,
                                 weft_pattern_statistics *statistics);

#endif
