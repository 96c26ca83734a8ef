/* Sorting entries by row and then within each row, where each step is skipped if it has nothing to
 * do, and merging duplicates. */
#define WEFT_LOOP_SET assemble_sort
#include "sparse/assemble/sort.h"

#include "device/parallel.h"
#include "sparse/csr/spans.h"

/* `rows`, `columns` and `order` describe the entries in their present order. */
typedef struct sorting {
    weft_positions given;
    weft_type type; /* of the columns */
    uint32_t *rows, *order, *row_start;
    void *columns;
    uint32_t *moves;  /* where each entry was before a sort */
    uint32_t *before; /* the distinct entries before each */
    uint32_t *new_order, *merge_start;
    void *new_columns;
} sorting;

WEFT_STEP uint32_t given_row(const weft_positions *given, int64_t entry) {
    return (uint32_t)(weft_index_at(given->row_indices, given->index_type, entry) - given->base -
                      given->first_row);
}

WEFT_STEP int64_t column_at(const sorting *s, int64_t entry) {
    return weft_index_at(s->columns, s->type, entry);
}

WEFT_REDUCTION(list_triplet_rows, sorting) {
    uint32_t row = given_row(&a->given, i);
    a->rows[i] = row;
    a->order[i] = (uint32_t)i;
    tally->sum[0] += i > 0 && given_row(&a->given, i - 1) > row;
}

WEFT_LOOP(list_csr_rows, sorting) {
    int64_t row = 0, end = weft_span_end(i, a->given.count);
    for (int64_t at = i * WEFT_SPAN_ENTRIES + team.lane; at < end; at += team.lanes) {
        row = weft_row_holding(a->given.row_start, a->given.rows, row, at);
        a->rows[at] = (uint32_t)row;
        a->order[at] = (uint32_t)at;
    }
}

/* A row starts after the last entry of an earlier row. The items are spans of rows, and the search
 * for a row by its entry serves the other way round too. */
WEFT_LOOP(find_row_starts, sorting) {
    int64_t last = 0, count = a->given.count, end = weft_span_end(i, a->given.rows + 1);
    for (int64_t row = i * WEFT_SPAN_ENTRIES + team.lane; row < end; row += team.lanes) {
        last = weft_row_holding(a->rows, count, last, row - 1);
        a->row_start[row] = count > 0 && a->rows[last] < row ? (uint32_t)last + 1 : 0;
    }
}

WEFT_LOOP(gather_columns, sorting) {
    int64_t column = weft_index_at(a->given.columns, a->given.index_type, a->order[i]);
    weft_set_index(a->columns, a->type, i, column - a->given.base);
}

enum {
    FALLS,
    DUPLICATES
};

/* Its maximum is the length of the longest row. */
WEFT_REDUCTION(compare_neighbours, sorting) {
    uint32_t row = a->rows[i];
    if (i == 0 || a->rows[i - 1] != row) {
        weft_tally_max(tally, 0, a->row_start[row + 1] - i);
        return;
    }
    tally->sum[FALLS] += column_at(a, i) < column_at(a, i - 1);
    tally->sum[DUPLICATES] += column_at(a, i) == column_at(a, i - 1);
}

/* An entry's place in a short row is the number of those that belong before it. */
WEFT_LOOP(place_by_counting, sorting) {
    int64_t first = a->row_start[a->rows[i]], end = a->row_start[a->rows[i] + 1];
    int64_t column = column_at(a, i), place = first;
    for (int64_t at = first; at < i; at++)
        place += column_at(a, at) <= column;
    for (int64_t at = i + 1; at < end; at++)
        place += column_at(a, at) < column;
    a->new_order[place] = a->order[i];
}

WEFT_LOOP(start_moves, sorting) {
    a->moves[i] = (uint32_t)i;
}

WEFT_LOOP(flag_distinct, sorting) {
    a->before[i] = i == 0 || a->rows[i] != a->rows[i - 1] || column_at(a, i) != column_at(a, i - 1);
}

/* It has one item more than there are entries, for the end of the last group. */
WEFT_LOOP(merge_entries, sorting) {
    uint32_t place = a->before[i];
    if (i < a->given.count && place == a->before[i + 1])
        return;
    a->merge_start[place] = (uint32_t)i;
    if (i < a->given.count)
        weft_set_index(a->new_columns, a->type, place, column_at(a, i));
}

WEFT_LOOP(merge_row_starts, sorting) {
    a->row_start[i] = a->before[a->row_start[i]];
}

#ifndef __CUDACC__

enum {
    LONGEST_COUNTED_ROW = 96 /* counting takes the square of a row's length */
};

static weft_status for_each_entry(weft_workspace *work, const weft_parallel_loop *loop,
                                  const sorting *s) {
    return weft_for_each(work->stream, loop, weft_items(s->given.count), s);
}

static weft_status group_by_row(weft_workspace *work, sorting *s, bool *has_moved) {
    const weft_positions *given = &s->given;
    weft_tally falls;
    WEFT_TRY(WEFT_TAKE(work, s->rows, given->count));
    WEFT_TRY(WEFT_TAKE(work, s->order, given->count));
    if (given->row_start) {
        WEFT_TRY(WEFT_TAKE_COPY(work, s->row_start, given->row_start, given->rows + 1));
        return weft_for_each(work->stream, &list_csr_rows, weft_spans(given->count), s);
    }
    WEFT_TRY(
        weft_tally_each(work->stream, &list_triplet_rows, weft_items(given->count), s, &falls));
    *has_moved = falls.sum[0] > 0;
    if (*has_moved)
        WEFT_TRY(WEFT_SORT(work, s->rows, s->order, given->count, weft_bits_below(given->rows)));
    WEFT_TRY(WEFT_TAKE(work, s->row_start, given->rows + 1));
    return weft_for_each(work->stream, &find_row_starts, weft_spans(given->rows + 1), s);
}

static weft_status list_columns(weft_workspace *work, sorting *s, weft_tally *neighbours) {
    WEFT_TRY(weft_take(work, &s->columns, s->given.count, weft_type_bytes(s->type)));
    WEFT_TRY(for_each_entry(work, &gather_columns, s));
    return weft_tally_each(work->stream, &compare_neighbours, weft_items(s->given.count), s,
                           neighbours);
}

static weft_status sort_short_rows(weft_workspace *work, sorting *s) {
    WEFT_TRY(WEFT_TAKE(work, s->new_order, s->given.count));
    WEFT_TRY(for_each_entry(work, &place_by_counting, s));
    weft_give_back(work, s->columns);
    weft_give_back(work, s->order);
    s->order = s->new_order;
    return WEFT_OK;
}

static weft_status follow_moves(weft_workspace *work, const sorting *s, uint32_t **array) {
    uint32_t *moved;
    WEFT_TRY(WEFT_TAKE(work, moved, s->given.count));
    WEFT_TRY(work->stream->device->ops->gather(work->stream, moved, *array, s->moves,
                                               s->given.count, sizeof *moved));
    weft_give_back(work, *array);
    *array = moved;
    return WEFT_OK;
}

/* Sorts all entries by column, and then stably by row again. */
static weft_status sort_long_rows(weft_workspace *work, sorting *s) {
    int64_t count = s->given.count;
    WEFT_TRY(WEFT_TAKE(work, s->moves, count));
    WEFT_TRY(for_each_entry(work, &start_moves, s));
    WEFT_TRY(weft_sort(work, &s->columns, weft_type_bytes(s->type), &s->moves, count,
                       weft_bits_below(s->given.cols)));
    weft_give_back(work, s->columns);
    WEFT_TRY(follow_moves(work, s, &s->rows));
    WEFT_TRY(follow_moves(work, s, &s->order));
    weft_give_back(work, s->moves);
    return WEFT_SORT(work, s->rows, s->order, count, weft_bits_below(s->given.rows));
}

static weft_status merge(weft_workspace *work, sorting *s, int64_t distinct) {
    int64_t count = s->given.count;
    WEFT_TRY(WEFT_TAKE(work, s->before, count + 1));
    WEFT_TRY(for_each_entry(work, &flag_distinct, s));
    weft_give_back(work, s->rows);
    s->rows = NULL;
    WEFT_TRY(weft_scan(work->stream, s->before, count, NULL));
    WEFT_TRY(WEFT_TAKE(work, s->merge_start, distinct + 1));
    WEFT_TRY(weft_take(work, &s->new_columns, distinct, weft_type_bytes(s->type)));
    WEFT_TRY(weft_for_each(work->stream, &merge_entries, weft_items(count + 1), s));
    WEFT_TRY(weft_for_each(work->stream, &merge_row_starts, weft_items(s->given.rows + 1), s));
    weft_give_back(work, s->before);
    weft_give_back(work, s->columns);
    s->columns = s->new_columns;
    return WEFT_OK;
}

weft_status weft_sort_positions(weft_workspace *work, const weft_positions *given,
                                weft_sorted_rows *sorted) {
    sorting s = {.given = *given, .type = weft_index_type_for(given->cols)};
    bool has_moved = false;
    weft_tally neighbours;
    WEFT_TRY(group_by_row(work, &s, &has_moved));
    WEFT_TRY(list_columns(work, &s, &neighbours));
    if (neighbours.sum[FALLS] > 0) {
        has_moved = true;
        WEFT_TRY(neighbours.max[0] <= LONGEST_COUNTED_ROW ? sort_short_rows(work, &s)
                                                          : sort_long_rows(work, &s));
        WEFT_TRY(list_columns(work, &s, &neighbours));
    }
    int64_t distinct = given->count - neighbours.sum[DUPLICATES];
    if (distinct < given->count)
        WEFT_TRY(merge(work, &s, distinct));
    weft_give_back(work, s.rows);
    if (!has_moved && !s.merge_start) {
        weft_give_back(work, s.order);
        s.order = NULL;
    }
    *sorted = (weft_sorted_rows){{.count = given->rows,
                                  .row_start = s.row_start,
                                  .columns = s.columns,
                                  .index_type = s.type,
                                  .entries = distinct,
                                  .cols = given->cols},
                                 s.order,
                                 s.merge_start};
    return WEFT_OK;
}

#endif
