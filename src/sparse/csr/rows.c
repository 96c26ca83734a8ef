/* Extraction of the entries inside or outside a range of columns from CSR rows. */
#define WEFT_LOOP_SET csr_rows
#include "sparse/csr/rows.h"

#include "device/parallel.h"
#include "sparse/csr/spans.h"

typedef struct splitting {
    weft_csr_rows rows;
    weft_column_range range;
    uint32_t *lengths, *places, *row_map;
    weft_row_origin *origins;
} splitting;

WEFT_STEP int64_t column_at(const weft_csr_rows *rows, int64_t entry) {
    return weft_index_at(rows->columns, rows->index_type, entry) - rows->base;
}

/* The first entry from `first` on whose column is at least `column`. */
WEFT_STEP uint32_t first_from(const weft_csr_rows *rows, uint32_t first, uint32_t end,
                              int64_t column) {
    if (first == end || column_at(rows, first) >= column)
        return first;
    if (column_at(rows, end - 1) < column)
        return end;
    while (first < end) {
        uint32_t middle = first + (end - first) / 2;
        if (column_at(rows, middle) < column)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The row's entries outside the range; the gap is those inside. */
WEFT_STEP weft_row_origin outside_of(const splitting *s, int64_t row) {
    uint32_t first = s->rows.row_start[row], end = s->rows.row_start[row + 1];
    uint32_t inside = first_from(&s->rows, first, end, s->range.first);
    weft_row_origin origin = {first, inside - first,
                              first_from(&s->rows, inside, end, s->range.end) - inside};
    return origin;
}

WEFT_STEP uint32_t length_outside(const splitting *s, int64_t row, weft_row_origin outside) {
    return s->rows.row_start[row + 1] - outside.first - outside.gap;
}

WEFT_REDUCTION(count_outside, splitting) {
    uint32_t length = length_outside(a, i, outside_of(a, i));
    tally->sum[0] += length;
    tally->sum[1] += length > 0;
}

WEFT_LOOP(list_inside, splitting) {
    weft_row_origin outside = outside_of(a, i), inside = {outside.first + outside.gap_at, 0, 0};
    a->origins[i] = inside;
    a->lengths[i] = outside.gap;
}

WEFT_LOOP(flag_outside, splitting) {
    a->places[i] = length_outside(a, i, outside_of(a, i)) > 0;
}

WEFT_LOOP(list_outside, splitting) {
    uint32_t place = a->places[i];
    if (place == a->places[i + 1])
        return;
    weft_row_origin outside = outside_of(a, i);
    a->origins[place] = outside;
    a->lengths[place] = length_outside(a, i, outside);
    a->row_map[place] = (uint32_t)i;
}

typedef struct copying {
    weft_csr_rows rows;
    weft_subpattern sub;
    int64_t first_column;
    weft_type type;
    void *columns;
} copying;

WEFT_LOOP(copy_span, copying) {
    const weft_pattern *p = &a->sub.pattern;
    int64_t row = 0, end = weft_span_end(i, a->sub.entries);
    for (int64_t at = i * WEFT_SPAN_ENTRIES + team.lane; at < end; at += team.lanes) {
        int64_t entry = at;
        if (p->origins) {
            row = weft_row_holding(p->row_start, p->rows, row, at);
            entry = weft_entry_origin(p, row, (uint32_t)at - p->row_start[row]);
        }
        weft_set_index(a->columns, a->type, at, column_at(&a->rows, entry) - a->first_column);
    }
}

#ifndef __CUDACC__

weft_status weft_count_outside(const weft_stream *stream, const weft_csr_rows *rows,
                               weft_column_range range, weft_outside *outside) {
    weft_tally tally = {0};
    if (range.first > 0 || range.end < rows->cols)
        WEFT_TRY(weft_tally_each(stream, &count_outside, weft_items(rows->count),
                                 &(splitting){.rows = *rows, .range = range}, &tally));
    *outside = (weft_outside){range, tally.sum[0], tally.sum[1]};
    return WEFT_OK;
}

static weft_subpattern whole_rows(const weft_csr_rows *rows, int64_t cols) {
    return (weft_subpattern){
        .pattern = {.rows = rows->count, .cols = cols, .row_start = rows->row_start},
        .entries = rows->entries};
}

/* Gives the subpattern `count` rows of its own, which the loop lists. */
static weft_status list_rows(weft_workspace *work, const weft_parallel_loop *list, splitting s,
                             int64_t count, weft_subpattern *sub) {
    WEFT_TRY(WEFT_TAKE(work, s.lengths, count + 1));
    WEFT_TRY(WEFT_TAKE(work, s.origins, count));
    WEFT_TRY(weft_for_each(work->stream, list, weft_items(s.rows.count), &s));
    sub->pattern.rows = count;
    sub->pattern.row_start = s.lengths;
    sub->pattern.origins = s.origins;
    return weft_scan(work->stream, s.lengths, count, NULL);
}

static weft_status copy_columns(weft_workspace *work, copying *c) {
    WEFT_TRY(weft_take(work, &c->columns, c->sub.entries, weft_type_bytes(c->type)));
    return weft_for_each(work->stream, &copy_span, weft_spans(c->sub.entries), c);
}

static weft_status shift_columns(weft_workspace *work, const weft_csr_rows *rows,
                                 int64_t first_column, weft_subpattern *sub) {
    if (!sub->pattern.origins && rows->index_type == WEFT_I32 && rows->base + first_column == 0) {
        sub->pattern.columns = rows->columns; /* the usual case on one rank */
        return WEFT_OK;
    }
    copying c = {*rows, *sub, first_column, WEFT_I32, NULL};
    WEFT_TRY(copy_columns(work, &c));
    sub->pattern.columns = c.columns;
    return WEFT_OK;
}

static weft_status number_columns(weft_workspace *work, const weft_csr_rows *rows,
                                  weft_column_set *set, weft_subpattern *sub) {
    copying c = {*rows, *sub, 0, weft_index_type_for(rows->cols), NULL};
    WEFT_TRY(copy_columns(work, &c));
    int32_t *numbers = c.columns;
    if (c.type != WEFT_I32)
        WEFT_TRY(WEFT_TAKE(work, numbers, sub->entries));
    WEFT_TRY(weft_number_columns(
        work->stream, (weft_column_list){c.columns, sub->entries, rows->cols}, numbers, set));
    if (c.type != WEFT_I32)
        weft_give_back(work, c.columns);
    sub->pattern.columns = numbers;
    sub->pattern.cols = set->count;
    return WEFT_OK;
}

weft_status weft_extract_inside(weft_workspace *work, const weft_csr_rows *rows,
                                const weft_outside *outside, weft_subpattern *sub) {
    weft_column_range range = outside->range;
    *sub = whole_rows(rows, range.end - range.first);
    sub->entries -= outside->entries;
    if (outside->entries > 0)
        WEFT_TRY(list_rows(work, &list_inside, (splitting){.rows = *rows, .range = range},
                           rows->count, sub));
    return shift_columns(work, rows, range.first, sub);
}

static weft_status list_rows_outside(weft_workspace *work, const weft_csr_rows *rows,
                                     const weft_outside *outside, weft_subpattern *sub) {
    splitting s = {.rows = *rows, .range = outside->range};
    WEFT_TRY(WEFT_TAKE(work, s.places, rows->count + 1));
    WEFT_TRY(WEFT_TAKE(work, s.row_map, outside->rows));
    WEFT_TRY(weft_for_each(work->stream, &flag_outside, weft_items(rows->count), &s));
    WEFT_TRY(weft_scan(work->stream, s.places, rows->count, NULL));
    WEFT_TRY(list_rows(work, &list_outside, s, outside->rows, sub));
    weft_give_back(work, s.places);
    sub->entries = outside->entries;
    sub->row_map = s.row_map;
    return WEFT_OK;
}

weft_status weft_extract_outside(weft_workspace *work, const weft_csr_rows *rows,
                                 const weft_outside *outside, weft_column_set *set,
                                 weft_subpattern *sub) {
    *sub = whole_rows(rows, rows->cols);
    if (outside)
        WEFT_TRY(list_rows_outside(work, rows, outside, sub));
    return set ? number_columns(work, rows, set, sub) : shift_columns(work, rows, 0, sub);
}

#endif
