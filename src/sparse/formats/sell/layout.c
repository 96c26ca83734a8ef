/* The choice of each SELL slice's coding, and of where its values and code words lie. */
#define WEFT_LOOP_SET sell_layout
#include "sparse/formats/sell/builder.h"

enum {
    MAX_STEPS = (1 << 29) - 1,
    GPU_ALIGNMENT = 16 /* in values */
};

typedef struct layout {
    weft_sell_builder b;
    /* For each slice: first its own count, and after a scan that of the slices before it. */
    uint32_t *values; /* without the gaps that align slices */
    uint32_t *words;
    uint32_t *aligned; /* the slices that start at a multiple of GPU_ALIGNMENT */
    /* For each of those, its element of `values`, and the gap before it, likewise scanned. Both are
     * null unless there can be gaps. */
    uint32_t *aligned_values, *gaps;
} layout;

typedef struct choice {
    weft_coding coding;
    int64_t steps;
} choice;

WEFT_STEP bool fits_in_pages(const weft_sell_builder *b, weft_team team, weft_slice_rows rows) {
    weft_page_table table = {(int32_t *)team.scratch, b->sell.lanes, 0, 0};
    int64_t end = b->pattern.row_start[rows.end];
    for (int64_t first = b->pattern.row_start[rows.first];
         first < end && table.count <= table.capacity; first += team.lanes) {
        int64_t at = first + team.lane;
        weft_place_page(team, &table, at < end ? b->pattern.columns[at] >> b->page_bits : -1);
    }
    return table.count <= table.capacity;
}

/* Leaves `best` alone unless merging beats gathering, which on a GPU it never does. */
WEFT_STEP bool try_merging(const weft_sell_builder *b, weft_slice_rows rows, int64_t entries,
                           choice *best) {
    bool merges = false;
#ifdef __CUDACC__
    (void)b, (void)rows, (void)entries, (void)best;
#else
    int64_t most = (int64_t)((double)entries / b->min_per_step);
    for (weft_coding coding = WEFT_CODING_COLUMNS; coding >= WEFT_CODING_DIAGONALS; coding--) {
        int64_t steps = weft_merge_count(weft_merge_of(b, rows, coding), most);
        if (steps < 0)
            continue;
        *best = (choice){coding, steps};
        most = steps - 1;
        merges = true;
    }
#endif
    return merges;
}

WEFT_STEP choice choose_coding(const weft_sell_builder *b, weft_team team, weft_slice_rows rows,
                               int64_t entries) {
    const uint16_t *shape = b->shapes.of_row;
    uint32_t longest = 0, sharing = (uint32_t)b->sell.lanes_per_row;
    bool is_unknown = sharing > 1, differs = rows.end - rows.first != b->sell.lanes;
    for (int64_t row = rows.first + team.lane; row < rows.end; row += team.lanes) {
        longest = (uint32_t)weft_max(longest, weft_row_length(&b->pattern, row));
        is_unknown |= shape[row] == WEFT_NO_SHAPE;
        differs |= shape[row] != shape[rows.first];
    }
    bool all_known = !weft_team_ballot(team, is_unknown),
         all_alike = !weft_team_ballot(team, differs);
    choice best = {WEFT_CODING_WIDE, (weft_team_max(team, longest) + sharing - 1) / sharing};
    if (all_known && all_alike)
        best.coding = WEFT_CODING_UNIFORM;
    else if (b->on_gpu && all_known && best.steps * WEFT_GPU_LANES <= entries + entries / 8)
        best.coding = WEFT_CODING_SHAPES;
    else if (!b->on_gpu && try_merging(b, rows, entries, &best))
        return best;
    else if (best.steps <= UINT16_MAX && fits_in_pages(b, team, rows))
        best.coding = WEFT_CODING_PAGED;
    return best;
}

WEFT_STEP int64_t code_words(weft_slice header, int lanes, int64_t entries) {
    if (weft_has_full_steps(header))
        return header.coding == WEFT_CODING_SHAPES ? lanes / 2 : 0;
    if (weft_is_merged(header))
        return 1 + header.steps;
    return lanes + (header.coding == WEFT_CODING_PAGED ? (entries + 1) / 2 : entries);
}

/* The sums of `classify`. Its real sums, which are exact, hold the entries of the codings before
 * WEFT_CODING_PAGED, and its first maximum the steps, which may be more than a header holds. */
enum {
    VALUES,
    WORDS,
    ALIGNED_SLICES,
    PAGED_ENTRIES
};

WEFT_REDUCTION(classify, layout) {
    const weft_sell_builder *b = &a->b;
    weft_slice_rows rows = weft_rows_of_slice(&b->sell, i);
    int64_t entries = b->pattern.row_start[rows.end] - b->pattern.row_start[rows.first];
    choice best = choose_coding(b, team, rows, entries);
    if (team.lane > 0)
        return;
    weft_slice header = {0, 0, (uint32_t)best.steps & MAX_STEPS, (uint32_t)best.coding};
    int64_t values = weft_has_full_steps(header) ? best.steps * b->sell.lanes : entries;
    int64_t words = code_words(header, b->sell.lanes, entries);
    bool is_aligned = b->on_gpu && weft_has_full_steps(header) && entries > 0;
    b->sell.slices[i] = header;
    a->values[i] = (uint32_t)values;
    a->words[i] = (uint32_t)words;
    a->aligned[i] = is_aligned;
    tally->sum[VALUES] += values;
    tally->sum[WORDS] += words;
    tally->sum[ALIGNED_SLICES] += is_aligned;
    tally->sum[PAGED_ENTRIES] += best.coding == WEFT_CODING_PAGED ? entries : 0;
    for (int coding = 0; coding < WEFT_CODING_PAGED; coding++)
        tally->real_sum[coding] += (int)best.coding == coding ? (double)entries : 0;
    weft_tally_max(tally, 0, best.steps);
}

WEFT_LOOP(list_aligned, layout) {
    if (a->aligned[i + 1] > a->aligned[i])
        a->aligned_values[a->aligned[i]] = a->values[i];
}

/* A gap depends only on the values since the aligned slice before. */
WEFT_LOOP(measure_gap, layout) {
    a->gaps[i] = ((i > 0 ? a->aligned_values[i - 1] : 0) - a->aligned_values[i]) % GPU_ALIGNMENT;
}

WEFT_LOOP(place_slice, layout) {
    weft_slice *header = &a->b.sell.slices[i];
    header->first_value = a->values[i] + (a->gaps ? a->gaps[a->aligned[i + 1]] : 0);
    header->codes = header->coding == WEFT_CODING_UNIFORM
                        ? a->b.shapes.of_row[weft_rows_of_slice(&a->b.sell, i).first]
                        : a->words[i];
}

#ifndef __CUDACC__

static void take_counts(weft_sell *sell, const weft_tally *total, int64_t entries) {
    sell->value_count = total->sum[VALUES];
    sell->code_words = total->sum[WORDS];
    sell->coded_entries[WEFT_CODING_PAGED] = total->sum[PAGED_ENTRIES];
    for (int coding = 0; coding < WEFT_CODING_PAGED; coding++)
        sell->coded_entries[coding] = (int64_t)total->real_sum[coding];
    for (int coding = 0; coding < WEFT_CODING_WIDE; coding++)
        entries -= sell->coded_entries[coding];
    sell->coded_entries[WEFT_CODING_WIDE] = entries;
}

static weft_status find_gaps(weft_workspace *work, layout *l, int64_t aligned, int64_t *total) {
    const weft_stream *stream = work->stream;
    WEFT_TRY(WEFT_TAKE(work, l->aligned_values, aligned));
    WEFT_TRY(WEFT_TAKE(work, l->gaps, aligned + 1));
    WEFT_TRY(weft_scan(stream, l->aligned, l->b.sell.slice_count, NULL));
    WEFT_TRY(weft_for_each(stream, &list_aligned, weft_items(l->b.sell.slice_count), l));
    WEFT_TRY(weft_for_each(stream, &measure_gap, weft_items(aligned), l));
    return weft_scan(stream, l->gaps, aligned, total);
}

static weft_status check_limits(const weft_sell *sell, int64_t steps) {
    if (steps > MAX_STEPS || weft_max(sell->code_words, sell->value_count) > UINT32_MAX)
        return WEFT_FAIL(
            WEFT_ERR_LIMIT,
            "the rows are too long for sliced storage: use more ranks or the balanced format");
    return WEFT_OK;
}

weft_status weft_sell_lay_out(weft_workspace *work, weft_sell_builder *b, int64_t entries) {
    const weft_stream *stream = work->stream;
    weft_sell *sell = &b->sell;
    int64_t slices = sell->slice_count, gaps = 0;
    WEFT_TRY(WEFT_TAKE(work, sell->slices, slices));
    layout l = {.b = *b};
    WEFT_TRY(WEFT_TAKE(work, l.values, slices + 1));
    WEFT_TRY(WEFT_TAKE(work, l.words, slices + 1));
    WEFT_TRY(WEFT_TAKE(work, l.aligned, slices + 1));
    weft_range teams = weft_slice_teams(stream->device, sell, WEFT_GPU_LANES * sizeof(int32_t));
    weft_tally total;
    WEFT_TRY(weft_tally_each(stream, &classify, teams, &l, &total));
    take_counts(sell, &total, entries);
    WEFT_TRY(check_limits(sell, total.max[0]));
    WEFT_TRY(weft_scan(stream, l.values, slices, NULL));
    WEFT_TRY(weft_scan(stream, l.words, slices, NULL));
    if (total.sum[ALIGNED_SLICES] > 0 && total.sum[ALIGNED_SLICES] < slices)
        WEFT_TRY(find_gaps(work, &l, total.sum[ALIGNED_SLICES], &gaps));
    sell->value_count += gaps;
    WEFT_TRY(check_limits(sell, total.max[0]));
    return weft_for_each(stream, &place_slice, weft_items(slices), &l);
}

#endif
