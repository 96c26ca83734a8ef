/* Permuting a rank's rows and columns. A team sorts a short row in its scratch memory, and the long
 * rows go through one radix sort together. */
#define WEFT_LOOP_SET reorder_permute
#include "device/parallel.h"

#include "sparse/reorder/permute.h"

enum {
    COLUMN_BITS = 31
};

typedef struct permuting {
    weft_renumbered_rows given;
    weft_permuted_rows out;
    uint32_t longest_short_row;

    uint32_t *long_start; /* by place: the entries of the long rows before it */
    uint64_t *long_keys;  /* place and column */
    uint32_t *long_sources;
} permuting;

WEFT_STEP uint32_t new_column(const weft_renumbered_rows *r, uint32_t entry) {
    int64_t own =
        weft_index_at(r->pattern.columns, r->pattern.index_type, entry) - r->pattern.first_column;
    if (own >= 0 && own < r->pattern.rows)
        return r->first_row + r->order.places[own];
    uint32_t column = (uint32_t)(own + r->first_row), low = 0, high = r->ghost_count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (r->ghosts[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return r->new_ghosts[low];
}

WEFT_LOOP(list_identity, weft_permutation) {
    a->rows[i] = a->places[i] = (uint32_t)i;
}

WEFT_REDUCTION(measure_rows, permuting) {
    const uint32_t *start = a->given.pattern.row_start + a->given.order.rows[i];
    uint32_t length = start[1] - start[0];
    a->out.row_start[i] = length;
    a->long_start[i] = length > a->longest_short_row ? length : 0;
    tally->sum[0] += a->long_start[i];
}

/* Columns are distinct, so each one's place is the number of smaller ones. */
WEFT_LOOP(sort_short_row, permuting) {
    uint32_t to = a->out.row_start[i], length = a->out.row_start[i + 1] - to;
    uint32_t from = a->given.pattern.row_start[a->given.order.rows[i]], place = 0;
    int32_t *columns = (int32_t *)team.scratch, successor = -1;
    if (length > a->longest_short_row)
        return;
    for (uint32_t nth = team.lane; nth < length; nth += team.lanes)
        columns[nth] = (int32_t)new_column(&a->given, from + nth);
    weft_team_sync(team);
    for (uint32_t nth = team.lane; nth < length; nth += team.lanes, place++) {
        int32_t column = columns[nth];
        if (column != successor) {
            place = 0;
            for (uint32_t other = 0; other < length; other++)
                place += columns[other] < column;
        }
        successor = column + 1;
        a->out.columns[to + place] = column;
        a->out.sources[to + place] = from + nth;
    }
}

WEFT_LOOP(list_long_row, permuting) {
    uint32_t to = a->long_start[i], length = a->long_start[i + 1] - to;
    for (uint32_t nth = team.lane; nth < length; nth += team.lanes) {
        uint32_t entry = a->given.pattern.row_start[a->given.order.rows[i]] + nth;
        a->long_keys[to + nth] = (uint64_t)i << COLUMN_BITS | new_column(&a->given, entry);
        a->long_sources[to + nth] = entry;
    }
}

WEFT_LOOP(place_long_entry, permuting) {
    uint64_t key = a->long_keys[i], place = key >> COLUMN_BITS;
    uint32_t to = a->out.row_start[place] + ((uint32_t)i - a->long_start[place]);
    a->out.columns[to] = (int32_t)(key & INT32_MAX);
    a->out.sources[to] = a->long_sources[i];
}

typedef struct remapping {
    weft_value_map before, after;
    uint32_t *sources;
} remapping;

WEFT_LOOP(follow_order, remapping) {
    a->sources[i] = a->before.order[a->sources[i]];
}

WEFT_LOOP(count_repeats, remapping) {
    const uint32_t *start = a->before.merge_start + a->sources[i];
    a->after.merge_start[i] = start[1] - start[0];
}

WEFT_LOOP(list_repeats, remapping) {
    uint32_t from = a->before.merge_start[a->sources[i]];
    for (uint32_t to = a->after.merge_start[i]; to < a->after.merge_start[i + 1]; to++)
        a->after.order[to] = a->before.order[from++];
}

#ifndef __CUDACC__

enum {
    LONGEST_SHORT_ROW = 1024
};

weft_status weft_list_identity(weft_workspace *work, int64_t rows, weft_permutation *order) {
    WEFT_TRY(WEFT_TAKE(work, order->rows, rows));
    WEFT_TRY(WEFT_TAKE(work, order->places, rows));
    return weft_for_each(work->stream, &list_identity, weft_items(rows), order);
}

static weft_status sort_long_rows(weft_workspace *work, permuting *p, int64_t entries) {
    const weft_stream *stream = work->stream;
    int64_t rows = p->given.pattern.rows;
    WEFT_TRY(weft_scan(stream, p->long_start, rows, NULL));
    WEFT_TRY(WEFT_TAKE(work, p->long_keys, entries));
    WEFT_TRY(WEFT_TAKE(work, p->long_sources, entries));
    WEFT_TRY(weft_for_each(stream, &list_long_row, (weft_range){rows, WEFT_MAX_TEAM_LANES, 0}, p));
    WEFT_TRY(WEFT_SORT(work, p->long_keys, p->long_sources, entries,
                       COLUMN_BITS + weft_bits_below(rows)));
    WEFT_TRY(weft_for_each(stream, &place_long_entry, weft_items(entries), p));
    weft_give_back(work, p->long_keys);
    weft_give_back(work, p->long_sources);
    return WEFT_OK;
}

weft_status weft_permute_rows(weft_workspace *work, const weft_renumbered_rows *given,
                              weft_permuted_rows *permuted) {
    int64_t rows = given->pattern.rows, entries = given->pattern.entries;
    int64_t longest = weft_min(LONGEST_SHORT_ROW, 16 + 4 * entries / weft_max(rows, 1));
    permuting p = {*given, .longest_short_row = (uint32_t)longest};
    weft_range teams = weft_teams(rows, entries, 2);
    weft_tally long_entries;
    teams.scratch_bytes = (int)(longest * (int64_t)sizeof *p.out.columns);
    WEFT_TRY(WEFT_TAKE(work, p.out.row_start, rows + 1));
    WEFT_TRY(WEFT_TAKE(work, p.out.columns, entries));
    WEFT_TRY(WEFT_TAKE(work, p.out.sources, entries));
    WEFT_TRY(WEFT_TAKE(work, p.long_start, rows + 1));
    WEFT_TRY(weft_tally_each(work->stream, &measure_rows, weft_items(rows), &p, &long_entries));
    WEFT_TRY(weft_scan(work->stream, p.out.row_start, rows, NULL));
    WEFT_TRY(weft_for_each(work->stream, &sort_short_row, teams, &p));
    if (long_entries.sum[0] > 0)
        WEFT_TRY(sort_long_rows(work, &p, long_entries.sum[0]));
    weft_give_back(work, p.long_start);
    *permuted = p.out;
    return WEFT_OK;
}

static weft_status permute_repeats(weft_workspace *work, remapping *r, int64_t entries) {
    int64_t values;
    WEFT_TRY(WEFT_TAKE(work, r->after.merge_start, entries + 1));
    WEFT_TRY(weft_for_each(work->stream, &count_repeats, weft_items(entries), r));
    WEFT_TRY(weft_scan(work->stream, r->after.merge_start, entries, &values));
    WEFT_TRY(WEFT_TAKE(work, r->after.order, values));
    WEFT_TRY(weft_for_each(work->stream, &list_repeats, weft_items(entries), r));
    weft_give_back(work, r->sources);
    return WEFT_OK;
}

weft_status weft_permute_value_map(weft_workspace *work, uint32_t *sources, int64_t entries,
                                   weft_value_map *map) {
    remapping r = {*map, *map, sources};
    r.after.order = sources;
    if (map->merge_start)
        WEFT_TRY(permute_repeats(work, &r, entries));
    else if (map->order)
        WEFT_TRY(weft_for_each(work->stream, &follow_order, weft_items(entries), &r));
    *map = r.after;
    return WEFT_OK;
}

#endif
