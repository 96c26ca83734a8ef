/* Construction of SELL storage from CSR, with the choice of each slice's coding. */
#include "sparse/formats/sell/sell.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "sparse/csr/shapes.h"
#include "sparse/formats/sell/merged.h"

enum {
    TASK_COST = 1 << 15, /* in entries; enough to repay waking a thread */
    MAX_STEPS = (1 << 29) - 1,
    GPU_ALIGNMENT = 16 /* in values */
};

typedef struct builder {
    const weft_pattern *pattern;
    weft_sell *sell;
    weft_shapes shapes;
    bool on_gpu;
    double min_per_step; /* the entries that a merged step needs to beat gathering */
    int page_bits;
    uint32_t *sources;
} builder;

typedef struct row_range {
    int64_t first, end;
} row_range;

typedef struct page_table {
    int count, last_found;
    uint16_t pages[WEFT_GPU_LANES];
} page_table;

static row_range rows_of(const weft_sell *sell, int64_t slice) {
    int64_t rows = sell->lanes / sell->lanes_per_row;
    return (row_range){weft_min(slice * rows, sell->rows),
                       weft_min((slice + 1) * rows, sell->rows)};
}

static int64_t entries_of(const builder *b, int64_t slice) {
    row_range rows = rows_of(b->sell, slice);
    return b->pattern->row_start[rows.end] - b->pattern->row_start[rows.first];
}

/* The page's place in the table, after adding it if need be; -1 if it does not fit. */
static inline int place_page(page_table *table, int32_t page, int lanes) {
    if (table->count > 0 && table->pages[table->last_found] == page)
        return table->last_found;
    int place = 0;
    while (place < table->count && table->pages[place] != page)
        place++;
    if (place == lanes || page > UINT16_MAX)
        return -1;
    if (place == table->count)
        table->pages[table->count++] = (uint16_t)page;
    return table->last_found = place;
}

static bool fits_in_pages(const builder *b, row_range rows) {
    page_table table = {0};
    for (uint32_t at = b->pattern->row_start[rows.first]; at < b->pattern->row_start[rows.end];
         at++)
        if (place_page(&table, b->pattern->columns[at] >> b->page_bits, b->sell->lanes) < 0)
            return false;
    return true;
}

typedef struct choice {
    weft_coding coding;
    int64_t steps;
} choice;

static weft_merge merge_of(const builder *b, row_range rows, weft_coding coding) {
    return (weft_merge){b->pattern, rows.first, rows.end - rows.first,
                        coding == WEFT_CODING_DIAGONALS};
}

/* Leaves `best` alone unless merging beats gathering. */
static bool try_merging(const builder *b, row_range rows, int64_t entries, choice *best) {
    int64_t most = (int64_t)((double)entries / b->min_per_step);
    bool merges = false;
    for (weft_coding coding = WEFT_CODING_COLUMNS; coding >= WEFT_CODING_DIAGONALS; coding--) {
        int64_t steps = weft_merge_count(merge_of(b, rows, coding), most);
        if (steps < 0)
            continue;
        *best = (choice){coding, steps};
        most = steps - 1;
        merges = true;
    }
    return merges;
}

static choice choose_coding(const builder *b, int64_t slice) {
    row_range rows = rows_of(b->sell, slice);
    const uint16_t *shape = b->shapes.of_row;
    int64_t longest = 0, entries = entries_of(b, slice);
    bool all_known = b->sell->lanes_per_row == 1,
         all_alike = rows.end - rows.first == b->sell->lanes;
    for (int64_t row = rows.first; row < rows.end; row++) {
        longest = weft_max(longest, weft_row_length(b->pattern, row));
        all_known = all_known && shape[row] != WEFT_NO_SHAPE;
        all_alike = all_alike && shape[row] == shape[rows.first];
    }
    choice best = {WEFT_CODING_WIDE, weft_ceil_div(longest, b->sell->lanes_per_row)};
    if (all_known && all_alike)
        best.coding = WEFT_CODING_UNIFORM;
    else if (b->on_gpu && all_known && best.steps * WEFT_GPU_LANES <= entries + entries / 8)
        best.coding = WEFT_CODING_SHAPES;
    else if (!b->on_gpu && try_merging(b, rows, entries, &best))
        return best;
    else if (best.steps <= UINT16_MAX && fits_in_pages(b, rows))
        best.coding = WEFT_CODING_PAGED;
    return best;
}

/* Returns the steps, which may be more than the header holds. */
static int64_t classify_slice(const builder *b, int64_t slice) {
    choice best = choose_coding(b, slice);
    b->sell->slices[slice] =
        (weft_slice){.steps = (uint32_t)best.steps & MAX_STEPS, .coding = best.coding};
    return best.steps;
}

static int64_t code_words(weft_slice header, int lanes, int64_t entries) {
    const int64_t words[WEFT_CODINGS] = {
        [WEFT_CODING_SHAPES] = lanes / 2,         [WEFT_CODING_DIAGONALS] = 1 + header.steps,
        [WEFT_CODING_COLUMNS] = 1 + header.steps, [WEFT_CODING_PAGED] = lanes + (entries + 1) / 2,
        [WEFT_CODING_WIDE] = lanes + entries,
    };
    return words[header.coding];
}

static bool has_full_steps(weft_slice header) {
    return header.coding == WEFT_CODING_UNIFORM || header.coding == WEFT_CODING_SHAPES;
}

static void place_slices(const builder *b) {
    weft_sell *sell = b->sell;
    for (int64_t slice = 0; slice < sell->slice_count; slice++) {
        weft_slice *header = &sell->slices[slice];
        int64_t entries = entries_of(b, slice);
        if (b->on_gpu && has_full_steps(*header) && entries > 0)
            sell->value_count = weft_ceil_div(sell->value_count, GPU_ALIGNMENT) * GPU_ALIGNMENT;
        header->first_value = (uint32_t)sell->value_count;
        header->codes = header->coding == WEFT_CODING_UNIFORM
                            ? b->shapes.of_row[rows_of(sell, slice).first]
                            : (uint32_t)sell->code_words;
        sell->value_count +=
            has_full_steps(*header) ? (int64_t)header->steps * sell->lanes : entries;
        sell->code_words += code_words(*header, sell->lanes, entries);
        sell->coded_entries[header->coding] += entries;
    }
}

/* What a lane takes: entries first, first + lanes_per_row and so on of one row. */
typedef struct lane_share {
    int64_t row;
    uint32_t first, length;
} lane_share;

static void share_out(const builder *b, row_range rows, lane_share *shares) {
    uint32_t sharing = (uint32_t)b->sell->lanes_per_row;
    for (uint32_t lane = 0; lane < (uint32_t)b->sell->lanes; lane++) {
        int64_t row = rows.first + lane / sharing;
        uint32_t length = row < rows.end ? weft_row_length(b->pattern, row) : 0;
        shares[lane] =
            (lane_share){row, lane % sharing, (length + sharing - 1 - lane % sharing) / sharing};
    }
}

static void write_lane_words(const builder *b, weft_slice header, const lane_share *shares) {
    uint32_t *words = b->sell->codes + header.codes;
    for (int lane = 0; lane < b->sell->lanes; lane++) {
        lane_share share = shares[lane];
        if (header.coding == WEFT_CODING_SHAPES)
            ((uint16_t *)words)[lane] = share.length ? b->shapes.of_row[share.row] : 0;
        else if (header.coding == WEFT_CODING_PAGED)
            ((uint16_t *)words)[lane] = (uint16_t)share.length;
        else
            words[lane] = share.length;
    }
}

static inline uint16_t paged_column(const builder *b, page_table *table, int32_t column) {
    int place = place_page(table, column >> b->page_bits, b->sell->lanes);
    return (uint16_t)((unsigned)place << b->page_bits | (column & ((1 << b->page_bits) - 1)));
}

/* Returns the values that it stored. */
static int64_t fill_by_lanes(const builder *b, int64_t slice) {
    const weft_pattern *pattern = b->pattern;
    weft_slice header = b->sell->slices[slice];
    int lanes = b->sell->lanes;
    lane_share shares[WEFT_GPU_LANES];
    page_table table = {0};
    share_out(b, rows_of(b->sell, slice), shares);
    if (header.coding != WEFT_CODING_UNIFORM)
        write_lane_words(b, header, shares);
    int64_t columns = (int64_t)header.codes + lanes, stored = 0;
    for (uint32_t step = 0; step < header.steps; step++) {
        for (const lane_share *share = shares; share < shares + lanes; share++) {
            if (step >= share->length) {
                if (has_full_steps(header))
                    b->sources[header.first_value + stored++] = WEFT_NO_ENTRY;
                continue;
            }
            uint32_t nth = share->first + step * (uint32_t)b->sell->lanes_per_row;
            const int32_t *column = &pattern->columns[pattern->row_start[share->row] + nth];
            if (header.coding == WEFT_CODING_PAGED)
                ((uint16_t *)(b->sell->codes + columns))[stored] = paged_column(b, &table, *column);
            else if (header.coding == WEFT_CODING_WIDE)
                b->sell->codes[columns + stored] = (uint32_t)*column;
            b->sources[header.first_value + stored++] = weft_entry_origin(pattern, share->row, nth);
        }
    }
    if (header.coding == WEFT_CODING_PAGED)
        memcpy(b->sell->codes + columns - lanes / 2, table.pages,
               (size_t)lanes * sizeof *table.pages);
    return stored;
}

static void fill_slice(const builder *b, int64_t slice) {
    const weft_sell *sell = b->sell;
    weft_slice header = sell->slices[slice];
    if (header.coding == WEFT_CODING_DIAGONALS || header.coding == WEFT_CODING_COLUMNS) {
        weft_merge_write(merge_of(b, rows_of(sell, slice), header.coding),
                         sell->codes + header.codes, b->sources + header.first_value);
        return;
    }
    int64_t end =
        slice + 1 < sell->slice_count ? sell->slices[slice + 1].first_value : sell->value_count;
    for (int64_t at = header.first_value + fill_by_lanes(b, slice); at < end; at++)
        b->sources[at] = WEFT_NO_ENTRY;
}

/* Roughly in entries of a uniform slice. */
static int64_t cpu_cost(weft_slice header) {
    static const int step_cost[WEFT_CODINGS] = {[WEFT_CODING_UNIFORM] = 8,
                                                [WEFT_CODING_DIAGONALS] = 8,
                                                [WEFT_CODING_COLUMNS] = 5,
                                                [WEFT_CODING_PAGED] = 16,
                                                [WEFT_CODING_WIDE] = 16};
    return 16 + (int64_t)header.steps * step_cost[header.coding];
}

static weft_status plan_cpu_tasks(weft_sell *sell, int threads) {
    int64_t total = 0, done = 0, task = 0;
    for (int64_t slice = 0; slice < sell->slice_count; slice++)
        total += cpu_cost(sell->slices[slice]);
    sell->tasks = weft_ceil_div(total, TASK_COST);
    if (sell->tasks > threads)
        sell->tasks = weft_ceil_div(sell->tasks, threads) * threads;
    WEFT_TRY(WEFT_NEW(sell->task_start, sell->tasks + 1));
    for (int64_t slice = 0; slice < sell->slice_count; slice++) {
        while (task < sell->tasks && done >= weft_share_start(total, sell->tasks, task))
            sell->task_start[task++] = (uint32_t)slice;
        done += cpu_cost(sell->slices[slice]);
    }
    while (task <= sell->tasks)
        sell->task_start[task++] = (uint32_t)sell->slice_count;
    return WEFT_OK;
}

static weft_status build(builder *b, const weft_device *device) {
    weft_sell *sell = b->sell;
    WEFT_TRY(weft_find_shapes(b->pattern, device->threads, &b->shapes));
    WEFT_TRY(WEFT_NEW(sell->slices, sell->slice_count));
    int64_t max_steps = 0;
#pragma omp parallel for num_threads(device->threads) schedule(dynamic, 256)                       \
    reduction(max                                                                                  \
              : max_steps)
    for (int64_t slice = 0; slice < sell->slice_count; slice++)
        max_steps = weft_max(max_steps, classify_slice(b, slice));
    place_slices(b);
    if (max_steps > MAX_STEPS || weft_max(sell->code_words, sell->value_count) > UINT32_MAX)
        return WEFT_FAIL(
            WEFT_ERR_LIMIT,
            "the rows are too long for sliced storage: use more ranks or the balanced format");
    WEFT_TRY(WEFT_NEW_ZEROED(sell->codes, sell->code_words));
    WEFT_TRY(WEFT_NEW(b->sources, sell->value_count));
#pragma omp parallel for num_threads(device->threads) schedule(dynamic, 256)
    for (int64_t slice = 0; slice < sell->slice_count; slice++)
        fill_slice(b, slice);
    if (!weft_is_gpu(device))
        return plan_cpu_tasks(sell, device->threads);
    sell->tasks = weft_ceil_div(sell->slice_count, WEFT_SELL_BLOCK_WARPS);
    return WEFT_OK;
}

weft_status weft_sell_build(const weft_block_input *input, weft_workspace *work,
                            const void *options, weft_block *block, bool *declined) {
    (void)work;
    const weft_device *device = input->stream->device;
    const weft_pattern *pattern = input->pattern;
    const weft_sell_options *chosen = options;
    weft_sell *sell = block->state;
    int lanes = weft_slice_lanes(device);
    *sell = (weft_sell){
        .rows = pattern->rows,
        .slice_count = weft_ceil_div(pattern->rows, lanes / chosen->lanes_per_row),
        .lanes = lanes,
        .lanes_per_row = chosen->lanes_per_row,
        .in_order = chosen->in_order,
    };
    builder b = {pattern, sell, .on_gpu = weft_is_gpu(device),
                 .min_per_step = device->isa == WEFT_ISA_AVX512 ? 1.7 : 3,
                 .page_bits = weft_is_gpu(device) ? WEFT_GPU_PAGE_BITS : WEFT_CPU_PAGE_BITS};
    weft_status status = build(&b, device);
    sell->shapes = b.shapes.words;
    sell->shape_words = b.shapes.word_count;
    block->sources = b.sources;
    block->stored = sell->value_count;
    block->tasks = sell->tasks;
    *declined = false;
    free(b.shapes.of_row);
    return status;
}
