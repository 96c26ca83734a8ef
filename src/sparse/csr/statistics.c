/* Row lengths and locality in x of a CSR pattern. */
#include "sparse/csr/statistics.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sort.h"

enum {
    CACHE_LINE_BYTES = 64,
    WINDOW_ENTRIES = 4096,
    WINDOWS = 32
};

static void measure_rows(const weft_pattern *pattern, int lanes, int threads,
                         weft_pattern_statistics *statistics) {
    int64_t slices = weft_ceil_div(pattern->rows, lanes), longest = 0, filled = 0, steps = 0;
#pragma omp parallel for num_threads(threads) reduction(max : longest) reduction(+ : filled, steps)
    for (int64_t slice = 0; slice < slices; slice++) {
        int64_t width = 0, end = weft_min(pattern->rows, (slice + 1) * lanes);
        for (int64_t row = slice * lanes; row < end; row++) {
            width = weft_max(width, weft_row_length(pattern, row));
            filled += weft_row_length(pattern, row) > 0;
        }
        longest = weft_max(longest, width);
        steps += width;
    }
    statistics->longest_row = longest;
    statistics->filled_rows = filled;
    statistics->lane_use =
        steps ? (double)weft_pattern_entries(pattern) / (double)(steps * lanes) : 1;
}

static int64_t count_lines(const int32_t *columns, size_t value_bytes, weft_pair *work) {
    for (int i = 0; i < WINDOW_ENTRIES; i++)
        work[i] = (weft_pair){(uint64_t)columns[i] * value_bytes / CACHE_LINE_BYTES, 0};
    weft_sort_pairs(work, work + WINDOW_ENTRIES, WINDOW_ENTRIES);
    int64_t lines = 1;
    for (int i = 1; i < WINDOW_ENTRIES; i++)
        lines += work[i].key != work[i - 1].key;
    return lines;
}

weft_status weft_measure_pattern(const weft_pattern *pattern, size_t value_bytes, int lanes,
                                 int threads, weft_pattern_statistics *statistics) {
    measure_rows(pattern, lanes, threads, statistics);
    int64_t entries = weft_pattern_entries(pattern), lines = 0;
    int64_t windows = weft_min(WINDOWS, entries / WINDOW_ENTRIES);
    weft_pair *work;
    WEFT_TRY(WEFT_NEW(work, 2 * (int64_t)WINDOW_ENTRIES));
    for (int64_t window = 0; window < windows; window++)
        lines += count_lines(pattern->columns + weft_share_start(entries, windows, window),
                             value_bytes, work);
    free(work);
    statistics->scatter = windows ? (double)lines / (double)(windows * WINDOW_ENTRIES) : 0;
    return WEFT_OK;
}
