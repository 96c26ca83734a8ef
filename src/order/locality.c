/* Samples of a pattern: the lines of x that neighbouring rows read, and the size of its blocks. */
#define WEFT_LOOP_SET order_locality
#include "device/parallel.h"

#include "order/locality.h"

enum {
    WINDOWS = 64,
    WINDOW_ROWS = 128,
    ENTRIES_PER_ROW = 64, /* of a longer row, only so many are looked at */
    FAR_SHARE = 16,       /* an entry is far if it is one part in so many of the rows away */
    SET_BITS = 16,
    SET_WORDS = (1 << SET_BITS) / 32,
    LARGEST_GROUP = 8,
    CENTRE = LARGEST_GROUP - 1,
    SAMPLED_ROWS = 512
};

typedef struct sampling {
    weft_square_pattern pattern;
    weft_permutation order;
    uint32_t *neighbours; /* bit CENTRE + d is set if a row has an entry d from the diagonal */
} sampling;

/* The set is a hashed bitmap, so a few new numbers pass for old ones. */
WEFT_STEP bool is_new_in(uint32_t *set, uint32_t number) {
    uint32_t hash = number * 0x9e3779b1U;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU >> (32 - SET_BITS);
    uint32_t bit = 1U << hash % 32;
    return !(weft_atomic_or(set + hash / 32, bit) & bit);
}

WEFT_REDUCTION(sample_window, sampling) {
    const weft_square_pattern *p = &a->pattern;
    uint32_t *columns = (uint32_t *)team.scratch, *lines = columns + SET_WORDS;
    for (int word = team.lane; word < 2 * SET_WORDS; word += team.lanes)
        columns[word] = 0;
    weft_team_sync(team);
    int64_t first = (2 * i + 1) * p->rows / WINDOWS / 2;
    for (int64_t place = first + team.lane; place < first + WINDOW_ROWS && place < p->rows;
         place += team.lanes) {
        int64_t row = a->order.rows ? a->order.rows[place] : place;
        uint32_t start = p->row_start[row], end = p->row_start[row + 1];
        for (uint32_t at = start; at < end && at - start < ENTRIES_PER_ROW; at++) {
            int64_t column = weft_square_column(p, at);
            if (column < 0)
                continue;
            column = a->order.places ? a->order.places[column] : column;
            tally->sum[0]++;
            tally->sum[1] +=
                (column > place ? column - place : place - column) * FAR_SHARE > p->rows;
            tally->sum[2] += is_new_in(columns, (uint32_t)column);
            tally->sum[3] += is_new_in(lines, (uint32_t)column / WEFT_LINE_ELEMENTS);
        }
    }
}

/* The steps are irregular, so that the rows fall on every place of a group. */
WEFT_ANYWHERE int64_t sampled_row(int64_t sample, int64_t rows) {
    return (int64_t)((uint64_t)((uint32_t)sample * 0x9e3779b1U) * (uint64_t)rows >> 32);
}

WEFT_LOOP(list_neighbours, sampling) {
    int64_t row = sampled_row(i, a->pattern.rows);
    uint32_t found = 0, end = a->pattern.row_start[row + 1];
    for (uint32_t at = a->pattern.row_start[row] + team.lane; at < end; at += team.lanes) {
        int64_t column = weft_square_column(&a->pattern, at);
        if (column >= 0 && column >= row - CENTRE && column <= row + CENTRE)
            found |= 1U << (column - row + CENTRE);
    }
    found = weft_team_or(team, found);
    if (team.lane == 0)
        a->neighbours[i] = found | 1U << CENTRE;
}

#ifndef __CUDACC__
#include "device/workspace.h"

weft_status weft_sample_locality(const weft_stream *stream, const weft_square_pattern *pattern,
                                 weft_permutation order, weft_locality *locality) {
    weft_range windows = {WINDOWS, WEFT_MAX_TEAM_LANES, sizeof(uint32_t[2][SET_WORDS])};
    weft_tally tally;
    WEFT_TRY(weft_tally_each(stream, &sample_window, windows, &(sampling){*pattern, order, NULL},
                             &tally));
    *locality = (weft_locality){tally.sum[0], tally.sum[1], tally.sum[2], tally.sum[3]};
    return WEFT_OK;
}

static int64_t count_filled(const uint32_t *neighbours, int64_t rows, weft_row_groups groups) {
    int64_t filled = 0;
    for (int i = 0; i < SAMPLED_ROWS; i++) {
        uint32_t place =
            ((uint32_t)sampled_row(i, rows) + groups.size - groups.first) % groups.size;
        filled += weft_count_bits(neighbours[i] >> (CENTRE - place) & ((1U << groups.size) - 1));
    }
    return filled;
}

/* Groups that are larger than the true ones are at most two thirds full. */
static weft_row_groups choose_groups(const uint32_t *neighbours, int64_t rows) {
    weft_row_groups best = {1, 0};
    for (uint32_t size = LARGEST_GROUP; size > 1 && best.size == 1; size--) {
        int64_t most = (int64_t)size * SAMPLED_ROWS * 3 / 4;
        for (uint32_t first = 0; first < size && first < rows; first++) {
            int64_t filled = count_filled(neighbours, rows, (weft_row_groups){size, first});
            best = filled > most ? (weft_row_groups){size, first} : best;
            most = weft_max(most, filled);
        }
    }
    return best;
}

static weft_status fetch_neighbours(weft_workspace *work, sampling s, uint32_t *neighbours) {
    WEFT_TRY(WEFT_TAKE(work, s.neighbours, SAMPLED_ROWS));
    WEFT_TRY(weft_for_each(work->stream, &list_neighbours,
                           (weft_range){SAMPLED_ROWS, WEFT_MAX_TEAM_LANES, 0}, &s));
    return weft_device_copy(work->stream, neighbours, s.neighbours, sizeof(uint32_t[SAMPLED_ROWS]));
}

weft_status weft_find_row_groups(const weft_stream *stream, const weft_square_pattern *pattern,
                                 weft_row_groups *groups) {
    uint32_t neighbours[SAMPLED_ROWS];
    *groups = (weft_row_groups){1, 0};
    if (pattern->rows == 0)
        return WEFT_OK;
    weft_workspace work = {.stream = stream};
    weft_status status = fetch_neighbours(&work, (sampling){.pattern = *pattern}, neighbours);
    weft_workspace_close(&work);
    if (status == WEFT_OK)
        *groups = choose_groups(neighbours, pattern->rows);
    return status;
}

#endif
