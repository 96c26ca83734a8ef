/* Construction of SELL storage from CSR: the code words and the sources of each slice. */
#define WEFT_LOOP_SET sell_build
#include "sparse/formats/sell/builder.h"

enum {
    TASK_COST = 1 << 15 /* in entries; enough to repay waking a thread */
};

/* A team's scratch. */
typedef struct slice_scratch {
    uint32_t lengths[WEFT_GPU_LANES];
    int32_t pages[WEFT_GPU_LANES];
} slice_scratch;

/* A lane takes every lanes_per_row-th entry of one row. */
WEFT_STEP void share_out(const weft_sell_builder *b, weft_team team, weft_slice_rows rows,
                         weft_slice header, uint32_t *lengths) {
    uint32_t last = (uint32_t)b->sell.lanes_per_row - 1;
    int shift = weft_count_bits(last);
    for (int lane = team.lane; lane < b->sell.lanes; lane += team.lanes) {
        int64_t row = rows.first + (lane >> shift);
        uint32_t length = row < rows.end ? weft_row_length(&b->pattern, row) : 0;
        lengths[lane] = length = (length + last - (lane & last)) >> shift;
        if (header.coding == WEFT_CODING_UNIFORM)
            continue;
        uint32_t *words = b->sell.codes + header.codes;
        if (header.coding == WEFT_CODING_SHAPES)
            ((uint16_t *)words)[lane] = length ? b->shapes.of_row[row] : 0;
        else if (header.coding == WEFT_CODING_PAGED)
            ((uint16_t *)words)[lane] = (uint16_t)length;
        else
            words[lane] = length;
    }
}

/* NOLINTBEGIN(clang-analyzer-core.*): the analyser loses track of which scratch is written. */

/* These return the values that they have stored. */
WEFT_STEP uint32_t write_full_steps(const weft_sell_builder *b, weft_team team, int64_t first_row,
                                    weft_slice header, const uint32_t *lengths) {
    uint32_t *sources = b->sources + header.first_value, lanes = (uint32_t)b->sell.lanes;
    for (uint32_t step = 0; step < header.steps; step++)
        for (uint32_t lane = team.lane; lane < lanes; lane += team.lanes)
            sources[step * lanes + lane] =
                step < lengths[lane] ? weft_entry_origin(&b->pattern, first_row + lane, step)
                                     : WEFT_NO_ENTRY;
    return header.steps * lanes;
}

WEFT_STEP void write_pages(weft_team team, const weft_page_table *table, uint16_t *columns,
                           uint32_t stored) {
    uint16_t *pages = columns - table->capacity;
    for (int place = team.lane; place < table->capacity; place += team.lanes)
        pages[place] = place < table->count ? (uint16_t)table->pages[place] : 0;
    if (team.lane == 0 && stored % 2)
        columns[stored] = 0;
}

WEFT_STEP uint32_t write_ragged_steps(const weft_sell_builder *b, weft_team team, int64_t first_row,
                                      weft_slice header, slice_scratch *own) {
    const weft_pattern *pattern = &b->pattern;
    weft_page_table table = {own->pages, b->sell.lanes, 0, 0};
    uint32_t *columns = b->sell.codes + header.codes + b->sell.lanes, stored = 0;
    uint32_t last = (uint32_t)b->sell.lanes_per_row - 1;
    int shift = weft_count_bits(last), bits = b->page_bits;
    bool is_paged = header.coding == WEFT_CODING_PAGED;
    for (uint32_t step = 0; step < header.steps; step++) {
        for (int lane = team.lane; lane < b->sell.lanes; lane += team.lanes) {
            bool is_active = step < own->lengths[lane];
            uint32_t active = weft_team_ballot(team, is_active);
            if (!active)
                continue;
            int64_t row = first_row + (lane >> shift);
            uint32_t nth = (step << shift) + (lane & last);
            int32_t column = is_active ? pattern->columns[pattern->row_start[row] + nth] : -1;
            int place = is_paged ? weft_place_page(team, &table, column >> bits) : 0;
            uint32_t at = stored + weft_count_bits(active & ((1U << team.lane) - 1));
            stored += team.lanes == 1 ? 1 : weft_count_bits(active);
            if (!is_active)
                continue;
            b->sources[header.first_value + at] = weft_entry_origin(pattern, row, nth);
            if (is_paged)
                ((uint16_t *)columns)[at] =
                    (uint16_t)(place << bits | (column & ((1 << bits) - 1)));
            else
                columns[at] = (uint32_t)column;
        }
    }
    if (is_paged)
        write_pages(team, &table, (uint16_t *)columns, stored);
    return stored;
}

/* NOLINTEND(clang-analyzer-core.*) */

WEFT_LOOP(write_slice, weft_sell_builder) {
    const weft_sell *sell = &a->sell;
    weft_slice header = sell->slices[i];
    weft_slice_rows rows = weft_rows_of_slice(sell, i);
#ifndef __CUDACC__
    if (weft_is_merged(header)) {
        weft_merge_write(weft_merge_of(a, rows, header.coding), sell->codes + header.codes,
                         a->sources + header.first_value);
        return;
    }
#endif
    slice_scratch *own = (slice_scratch *)team.scratch;
    share_out(a, team, rows, header, own->lengths);
    int64_t stored = weft_has_full_steps(header)
                         ? write_full_steps(a, team, rows.first, header, own->lengths)
                         : write_ragged_steps(a, team, rows.first, header, own);
    int64_t end = i + 1 < sell->slice_count ? sell->slices[i + 1].first_value : sell->value_count;
    for (int64_t at = header.first_value + stored + team.lane; at < end; at += team.lanes)
        a->sources[at] = WEFT_NO_ENTRY;
}

#ifndef __CUDACC__

/* Roughly in entries of a uniform slice. */
static int64_t cpu_cost(weft_slice header) {
    static const int step_cost[WEFT_CODINGS] = {[WEFT_CODING_UNIFORM] = 8,
                                                [WEFT_CODING_DIAGONALS] = 8,
                                                [WEFT_CODING_COLUMNS] = 5,
                                                [WEFT_CODING_PAGED] = 16,
                                                [WEFT_CODING_WIDE] = 16};
    return 16 + (int64_t)header.steps * step_cost[header.coding];
}

static weft_status plan_cpu_tasks(const weft_stream *stream, weft_sell *sell) {
    int threads = stream->device->threads;
    int64_t total = 0, done = 0, task = 0;
    for (int64_t slice = 0; slice < sell->slice_count; slice++)
        total += cpu_cost(sell->slices[slice]);
    sell->tasks = weft_ceil_div(total, TASK_COST);
    if (sell->tasks > threads)
        sell->tasks = weft_ceil_div(sell->tasks, threads) * threads;
    WEFT_TRY(WEFT_DEVICE_NEW(stream, sell->task_start, sell->tasks + 1));
    for (int64_t slice = 0; slice < sell->slice_count; slice++) {
        while (task < sell->tasks && done >= weft_share_start(total, sell->tasks, task))
            sell->task_start[task++] = (uint32_t)slice;
        done += cpu_cost(sell->slices[slice]);
    }
    while (task <= sell->tasks)
        sell->task_start[task++] = (uint32_t)sell->slice_count;
    return WEFT_OK;
}

static weft_status write_slices(weft_workspace *work, weft_sell_builder *b) {
    WEFT_TRY(WEFT_TAKE(work, b->sell.codes, b->sell.code_words));
    WEFT_TRY(WEFT_TAKE(work, b->sources, b->sell.value_count));
    weft_range teams = weft_slice_teams(work->stream->device, &b->sell, sizeof(slice_scratch));
    return weft_for_each(work->stream, &write_slice, teams, b);
}

static void hand_over(weft_workspace *work, const weft_sell_builder *b, weft_block *block) {
    weft_sell *sell = block->state;
    *sell = b->sell;
    sell->shapes = b->shapes.words;
    sell->shape_words = b->shapes.word_count;
    block->sources = b->sources;
    block->stored = sell->value_count;
    weft_keep(work, sell->slices);
    weft_keep(work, sell->codes);
    weft_keep(work, sell->shapes);
    weft_keep(work, block->sources);
}

weft_status weft_sell_build(const weft_block_input *input, weft_workspace *work,
                            const void *options, weft_block *block, bool *declined) {
    const weft_device *device = input->stream->device;
    const weft_pattern *pattern = input->pattern;
    const weft_sell_options *chosen = options;
    int lanes = weft_slice_lanes(device);
    weft_sell_builder b = {
        .pattern = *pattern,
        .sell = {.rows = pattern->rows,
                 .slice_count = weft_ceil_div(pattern->rows, lanes / chosen->lanes_per_row),
                 .lanes = lanes,
                 .lanes_per_row = chosen->lanes_per_row,
                 .in_order = chosen->in_order},
        .on_gpu = weft_is_gpu(device),
        .min_per_step = device->isa == WEFT_ISA_AVX512 ? 1.7 : 3,
        .page_bits = weft_is_gpu(device) ? WEFT_GPU_PAGE_BITS : WEFT_CPU_PAGE_BITS};
    *declined = false;
    WEFT_TRY(weft_find_shapes(work, pattern, &b.shapes));
    WEFT_TRY(weft_sell_lay_out(work, &b, block->entries));
    WEFT_TRY(write_slices(work, &b));
    hand_over(work, &b, block);
    weft_sell *sell = block->state;
    if (b.on_gpu)
        sell->tasks = weft_ceil_div(sell->slice_count, WEFT_SELL_BLOCK_WARPS);
    else
        WEFT_TRY(plan_cpu_tasks(input->stream, sell));
    block->tasks = sell->tasks;
    return WEFT_OK;
}

#endif
