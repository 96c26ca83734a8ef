/* Row lengths and locality in x of a CSR pattern. */
#define WEFT_LOOP_SET pattern_statistics
#include "sparse/csr/statistics.h"

#include "core/memory.h"
#include "core/random.h"
#include "device/parallel.h"

enum {
    X_LINE_BYTES = 64,
    WINDOW_ENTRIES = 4096,
    WINDOW_SLOTS = 2 * WINDOW_ENTRIES,
    WINDOWS = 32
};

typedef struct slicing {
    weft_pattern pattern;
    int lanes;
} slicing;

/* Sums the filled rows and the slices' steps, and finds the longest row. */
WEFT_REDUCTION(measure_slice, slicing) {
    int64_t end = weft_min(a->pattern.rows, (i + 1) * a->lanes);
    uint32_t width = 0;
    for (int64_t row = i * a->lanes + team.lane; row < end; row += team.lanes) {
        uint32_t length = weft_row_length(&a->pattern, row);
        width = length > width ? length : width;
        tally->sum[0] += length > 0;
    }
    width = weft_team_max(team, width);
    tally->sum[1] += team.lane == 0 ? width : 0;
    weft_tally_max(tally, 0, width);
}

typedef struct windowing {
    const int32_t *columns;
    int64_t entries, windows;
    size_t value_bytes;
    uint32_t *slots; /* a hash set for each window, of 1 more than each cache line's number */
} windowing;

/* Counts the entries that are the first to bring their line into their window's set. */
WEFT_REDUCTION(count_line, windowing) {
    int64_t window = i / WINDOW_ENTRIES;
    int64_t at = weft_share_start(a->entries, a->windows, window) + i % WINDOW_ENTRIES;
    uint32_t key = (uint32_t)((uint64_t)a->columns[at] * a->value_bytes / X_LINE_BYTES) + 1;
    for (uint64_t probe = weft_hash(key);; probe++) {
        uint32_t *slot = a->slots + window * WINDOW_SLOTS + probe % WINDOW_SLOTS;
        uint32_t held = weft_atomic_load(slot);
        held = held ? held : weft_atomic_replace(slot, 0, key);
        tally->sum[0] += held == 0;
        if (held == 0 || held == key)
            return;
    }
}

#ifndef __CUDACC__

static weft_status measure_scatter(weft_workspace *work, windowing w, double *scatter) {
    int64_t sampled = w.windows * WINDOW_ENTRIES;
    weft_tally lines;
    WEFT_TRY(WEFT_TAKE_ZEROED(work, w.slots, w.windows * WINDOW_SLOTS));
    WEFT_TRY(weft_tally_each(work->stream, &count_line, weft_items(sampled), &w, &lines));
    *scatter = (double)lines.sum[0] / (double)sampled;
    return WEFT_OK;
}

weft_status weft_measure_pattern(const weft_stream *stream, const weft_pattern *pattern,
                                 int64_t entries, size_t value_bytes, int lanes,
                                 weft_pattern_statistics *statistics) {
    weft_range slices = {weft_ceil_div(pattern->rows, lanes),
                         weft_is_gpu(stream->device) ? lanes : 1, 0};
    weft_tally rows;
    WEFT_TRY(weft_tally_each(stream, &measure_slice, slices, &(slicing){*pattern, lanes}, &rows));
    *statistics = (weft_pattern_statistics){
        .longest_row = weft_max(0, rows.max[0]),
        .filled_rows = rows.sum[0],
        .lane_use = rows.sum[1] ? (double)entries / (double)(rows.sum[1] * lanes) : 1};
    windowing w = {pattern->columns, entries, weft_min(WINDOWS, entries / WINDOW_ENTRIES),
                   value_bytes, NULL};
    weft_workspace work = {.stream = stream};
    weft_status status = w.windows > 0 ? measure_scatter(&work, w, &statistics->scatter) : WEFT_OK;
    weft_workspace_close(&work);
    return status;
}

#endif
