/* Counting the uses of each column, and sorting the columns by them. */
#define WEFT_LOOP_SET popularity
#include "sparse/csr/popularity.h"

#include "device/cpu/threads.h"
#include "device/parallel.h"

enum {
    USE_CLASSES = 4 * 32, /* and one more for the unused columns */
    RANGE_SHARES = 64
};

typedef struct ranking {
    const int32_t *columns;
    int64_t cols, width;
    int tables;
    uint32_t *uses; /* [table][column], and in the end their sum in the first */
    uint32_t *classes, *order, *range_uses;
} ranking;

WEFT_LOOP(count_uses, ranking) {
    weft_atomic_add(&a->uses[a->columns[i]], 1);
}

/* Four classes to each doubling, the most used first. Within one, columns stay ascending, so that
 * reordering x reads it in a few ascending passes. */
WEFT_STEP uint32_t use_class(uint32_t uses) {
    uint32_t octave = 0;
    for (uint32_t leap = 16; leap > 0; leap /= 2)
        octave += uses >> (octave + leap) ? leap : 0;
    uint32_t quarter = (uint32_t)((uint64_t)uses << 2 >> octave & 3);
    return USE_CLASSES - 1 - (4 * octave + quarter);
}

WEFT_REDUCTION(classify_columns, ranking) {
    uint32_t uses = 0;
    for (int table = 0; table < a->tables; table++)
        uses += a->uses[table * a->cols + i];
    a->uses[i] = uses;
    a->classes[i] = uses ? use_class(uses) : (uint32_t)USE_CLASSES;
    a->order[i] = (uint32_t)i;
    tally->sum[0] += uses > 0;
}

WEFT_LOOP(add_range_uses, ranking) {
    int64_t first = a->width * i / RANGE_SHARES;
    int64_t end = weft_min(a->cols, a->width * (i + 1) / RANGE_SHARES);
    uint32_t uses = 0;
    for (int64_t at = first + team.lane; at < end; at += team.lanes)
        uses += a->uses[a->order[at]];
    uses = weft_team_sum(team, uses);
    if (team.lane == 0)
        weft_atomic_add(&a->range_uses[i / RANGE_SHARES], uses);
}

#ifndef __CUDACC__

/* Atomics are slow on a CPU, so its threads count apart, in as many tables as take less room than
 * the columns do. */
static void count_apart(const ranking *r, int64_t entries, int threads) {
#pragma omp parallel for num_threads(threads)
    for (int table = 0; table < r->tables; table++) {
        uint32_t *uses = r->uses + table * r->cols;
        int64_t end = weft_share_start(entries, r->tables, table + 1);
        for (int64_t entry = weft_share_start(entries, r->tables, table); entry < end; entry++)
            uses[r->columns[entry]]++;
    }
}

static weft_status count_columns(weft_workspace *work, ranking *r, int64_t entries) {
    const weft_device *device = work->stream->device;
    r->tables =
        weft_is_gpu(device) ? 1 : (int)weft_min(device->threads, 1 + entries / (2 * r->cols + 1));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, r->uses, r->tables * r->cols));
    if (weft_is_gpu(device))
        return weft_for_each(work->stream, &count_uses, weft_items(entries), r);
    count_apart(r, entries, weft_threads_for(device, entries));
    return WEFT_OK;
}

weft_status weft_rank_columns(weft_workspace *work, const weft_pattern *pattern, int64_t entries,
                              int64_t width, weft_popularity *popularity) {
    const weft_stream *stream = work->stream;
    ranking r = {pattern->columns, pattern->cols, .width = width};
    weft_tally used;
    WEFT_TRY(count_columns(work, &r, entries));
    WEFT_TRY(WEFT_TAKE(work, r.classes, r.cols));
    WEFT_TRY(WEFT_TAKE(work, r.order, r.cols));
    WEFT_TRY(weft_tally_each(stream, &classify_columns, weft_items(r.cols), &r, &used));
    WEFT_TRY(WEFT_SORT(work, r.classes, r.order, r.cols, weft_bits_below(USE_CLASSES + 1)));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, r.range_uses, WEFT_POPULAR_RANGES));
    weft_range shares = {(int64_t)WEFT_POPULAR_RANGES * RANGE_SHARES, WEFT_MAX_TEAM_LANES, 0};
    WEFT_TRY(weft_for_each(stream, &add_range_uses, shares, &r));
    weft_give_back(work, r.uses);
    weft_give_back(work, r.classes);
    *popularity = (weft_popularity){used.sum[0], r.order, {0}};
    return weft_device_copy(stream, popularity->range_uses, r.range_uses,
                            sizeof popularity->range_uses);
}

#endif
