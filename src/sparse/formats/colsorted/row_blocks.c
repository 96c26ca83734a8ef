/* The partition of the rows into blocks of equal work, and the numbering of their sums. The device
 * lists places at which a block may end, and the host chooses among those. */
#define WEFT_LOOP_SET colsorted_row_blocks
#include "sparse/formats/colsorted/stages.h"
#include "sparse/formats/searches.h"

enum {
    MIN_STEPS = 8, /* of a block, since its last ones are partly empty */
    /* The columns for each entry of a block. With more, too many strips would end early. */
    WIDEST_GAP = 256,
    STEPS_PER_TERM = 2, /* of one sum, so that few entries meet another of theirs in a step */
    MARKS_PER_BLOCK = 64,
    BALANCE_PRECISION = 2048
};

typedef struct cut {
    uint32_t row, entry;
} cut;

/* Of the rows before the cut. Ending a row costs about as much as an entry. */
WEFT_ANYWHERE int64_t work_before(cut c) {
    return (int64_t)c.entry + c.row;
}

typedef struct marking {
    weft_pattern pattern;
    int64_t work, marks;
    cut *cuts;
} marking;

WEFT_STEP cut cut_before(const weft_pattern *pattern, int64_t row) {
    cut c = {(uint32_t)row, pattern->row_start[row]};
    return c;
}

/* The marks divide the work evenly. A row that holds one has a cut on either side, so any long row
 * can get a block to itself. */
WEFT_LOOP(list_cuts, marking) {
    int64_t mark = weft_share_start(a->work, a->marks, i), row = 0;
    for (int64_t count = a->pattern.rows; count > 1; count -= count / 2)
        row += work_before(cut_before(&a->pattern, row + count / 2)) <= mark ? count / 2 : 0;
    a->cuts[2 * i] = cut_before(&a->pattern, row);
    a->cuts[2 * i + 1] = cut_before(&a->pattern, row + 1);
}

typedef struct numbering {
    weft_pattern pattern;
    int64_t block_count;
    weft_row_span *spans;
    uint32_t *sum_start; /* of each row, through all blocks */
    uint16_t *row_ends;
} numbering;

WEFT_STEP const weft_row_span *span_of_row(const numbering *a, int64_t row) {
    const weft_starts rows = {&a->spans->first_row, sizeof(weft_row_span) / 4, a->block_count};
    return a->spans + weft_find_start(rows, row);
}

WEFT_LOOP(count_sums, numbering) {
    const weft_row_span *span = span_of_row(a, i);
    uint32_t max_terms = (uint32_t)weft_max(1, (span[1].first_entry - span->first_entry) /
                                                   WEFT_STEP_ENTRIES / STEPS_PER_TERM);
    a->sum_start[i] = (weft_row_length(&a->pattern, i) + max_terms - 1) / max_terms;
}

WEFT_LOOP(find_first_sums, numbering) {
    a->spans[i].first_sum = a->sum_start[a->spans[i].first_row];
}

WEFT_LOOP(end_rows, numbering) {
    a->row_ends[i] = (uint16_t)(a->sum_start[i + 1] - span_of_row(a, i)->first_sum);
}

#ifndef __CUDACC__

#include "core/memory.h"

typedef struct cutter {
    weft_workspace *work;
    numbering device;
    int64_t total_work;
    cut *cuts; /* ascending, from the first row to the end of the last */
    int64_t cut_count;
    weft_row_span *spans;
} cutter;

static weft_status fetch_cuts(cutter *c) {
    marking m = {c->device.pattern, c->total_work, c->device.block_count * MARKS_PER_BLOCK, NULL};
    int64_t listed = 2 * (m.marks + 1);
    WEFT_TRY(WEFT_TAKE(c->work, m.cuts, listed));
    WEFT_TRY(weft_for_each(c->work->stream, &list_cuts, weft_items(m.marks + 1), &m));
    free(c->cuts);
    WEFT_TRY(WEFT_DOWNLOAD(c->work->stream, c->cuts, m.cuts, listed));
    weft_give_back(c->work, m.cuts);
    c->cut_count = 1;
    for (int64_t i = 1; i < listed; i++)
        if (c->cuts[i].row > c->cuts[c->cut_count - 1].row)
            c->cuts[c->cut_count++] = c->cuts[i];
    return WEFT_OK;
}

/* A row with more work gets a block to itself, so that it does not make the others larger. */
static int64_t end_within(const cutter *c, int64_t first, int64_t work) {
    int64_t end = weft_min(first + 1, c->cut_count - 1), limit = work_before(c->cuts[first]) + work;
    int64_t between_marks = c->total_work / (c->device.block_count * MARKS_PER_BLOCK);
    int64_t most = 2 * (work / between_marks + 3); /* the cuts that so much work can pass */
    for (int64_t count = weft_min(c->cut_count - end, most); count > 1; count -= count / 2)
        end += work_before(c->cuts[end + count / 2]) <= limit ? count / 2 : 0;
    return end;
}

/* Gives each block so much work, and says whether that took all rows. */
static bool deal_rows(const cutter *c, int64_t work) {
    int64_t at = 0;
    for (int64_t block = 0; block <= c->device.block_count; block++) {
        c->spans[block] = (weft_row_span){c->cuts[at].row, c->cuts[at].entry, 0, 0};
        at = end_within(c, at, work);
    }
    return c->spans[c->device.block_count].first_row == c->device.pattern.rows;
}

/* Returns the work of the busiest block, which is about the least that the cuts allow. */
static int64_t balance_rows(const cutter *c) {
    int64_t too_little = -1, enough = c->total_work, busiest = 0;
    while (enough - too_little > 1 + enough / BALANCE_PRECISION) {
        int64_t work = (too_little + enough) / 2;
        *(deal_rows(c, work) ? &enough : &too_little) = work;
    }
    deal_rows(c, enough);
    for (weft_row_span *s = c->spans; s < c->spans + c->device.block_count; s++) {
        int64_t entries = s[1].first_entry - s->first_entry;
        s[1].first_step = s->first_step + (uint32_t)weft_steps_to_reserve(entries);
        busiest = weft_max(busiest, entries + s[1].first_row - s->first_row);
    }
    return busiest;
}

static weft_status number_sums(cutter *c, int64_t *max_sums) {
    const weft_stream *stream = c->work->stream;
    numbering *n = &c->device;
    weft_give_back(c->work, n->spans);
    WEFT_TRY(WEFT_TAKE_COPY(c->work, n->spans, c->spans, n->block_count + 1));
    WEFT_TRY(weft_for_each(stream, &count_sums, weft_items(n->pattern.rows), n));
    WEFT_TRY(weft_scan(stream, n->sum_start, n->pattern.rows, NULL));
    WEFT_TRY(weft_for_each(stream, &find_first_sums, weft_items(n->block_count + 1), n));
    WEFT_TRY(weft_device_copy(stream, c->spans, n->spans,
                              (size_t)(n->block_count + 1) * sizeof *c->spans));
    *max_sums = 0;
    for (const weft_row_span *s = c->spans; s < c->spans + n->block_count; s++)
        *max_sums = weft_max(*max_sums, s[1].first_sum - s->first_sum);
    return WEFT_OK;
}

static int64_t most_entries(const cutter *c) {
    int64_t most = 0;
    for (const weft_row_span *s = c->spans; s < c->spans + c->device.block_count; s++)
        most = weft_max(most, s[1].first_entry - s->first_entry);
    return most;
}

static weft_status accept_blocks(cutter *c, weft_colsorted *out) {
    numbering *n = &c->device;
    out->block_count = n->block_count;
    WEFT_TRY(WEFT_DEVICE_NEW(c->work->stream, out->row_ends, n->pattern.rows));
    n->row_ends = out->row_ends;
    return weft_for_each(c->work->stream, &end_rows, weft_items(n->pattern.rows), n);
}

/* The fewer the blocks, the more entries share a line of x. So this finds the fewest waves of the
 * multiprocessors whose sums fit. */
static weft_status find_fewest_waves(cutter *c, int64_t most, int64_t room, weft_colsorted *out) {
    int64_t wave = c->work->stream->device->multiprocessors;
    WEFT_TRY(WEFT_NEW(c->spans, most + 1));
    WEFT_TRY(WEFT_TAKE(c->work, c->device.sum_start, c->device.pattern.rows + 1));
    for (int64_t count = wave; count <= most;) {
        c->device.block_count = count;
        WEFT_TRY(fetch_cuts(c));
        /* One row is most of a multiprocessor's share, or more. */
        if (2 * balance_rows(c) * wave > 3 * c->total_work)
            break;
        WEFT_TRY(number_sums(c, &out->max_sums));
        int64_t wanted = weft_max(weft_ceil_div(count * out->max_sums, room),
                                  weft_ceil_div(count * most_entries(c), WEFT_MAX_BLOCK_ENTRIES));
        if (wanted <= count)
            return accept_blocks(c, out);
        count = weft_round_up(weft_max(wanted, count * 17 / 16), wave);
    }
    return WEFT_OK;
}

weft_status weft_cut_row_blocks(weft_workspace *work, const weft_pattern *pattern, int64_t entries,
                                size_t sum_bytes, weft_colsorted *colsorted,
                                weft_row_span **spans) {
    const weft_device *device = work->stream->device;
    int64_t most =
        entries / weft_max((int64_t)MIN_STEPS * WEFT_STEP_ENTRIES, pattern->cols / WIDEST_GAP);
    int64_t room =
        weft_min(WEFT_MAX_SUMS, weft_colsorted_shared_bytes(device) / (int64_t)sum_bytes - 1);
    cutter c = {work, {.pattern = *pattern}, .total_work = entries + pattern->rows};
    weft_status status =
        most < device->multiprocessors ? WEFT_OK : find_fewest_waves(&c, most, room, colsorted);
    weft_give_back(work, c.device.sum_start);
    weft_give_back(work, c.device.spans);
    free(c.cuts);
    *spans = c.spans;
    return status;
}

#endif
