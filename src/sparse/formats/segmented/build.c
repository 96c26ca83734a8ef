/* Construction of segmented-sum storage from CSR. The entries are cut into equal tiles, whatever
 * the rows. A count and a scan say where each tile's entries go in each column block. */
#define WEFT_LOOP_SET segmented_build
#include "sparse/formats/segmented/stages.h"

enum {
    GPU_TILE_ENTRIES = 512,
    CPU_TILE_ENTRIES = 8192,
    COLUMN_BLOCK_BITS = 5
};

#define NO_ROW UINT32_MAX

typedef struct building {
    weft_pattern pattern;
    weft_segmented out;
    weft_column_blocks blocks;
    int64_t entries, tiles, tile_entries;
    uint32_t narrow_width, wide_width, past_narrow;
    size_t value_bytes;
    bool is_for_gpu;
    uint32_t *sources;
    uint32_t *renumbered; /* the inverse of the column order */
    uint32_t *ordered;    /* the pattern's columns, renumbered by it */
    /* These are indexed [column block][tile]. The starts count through all column blocks. */
    uint32_t *tile_start, *first_row, *last_row;
    uint32_t *block_start; /* the first tile's start in each column block */
    uint32_t *group_start; /* [column block][group] */
} building;

WEFT_LOOP(invert_order, building) {
    a->renumbered[a->out.column_order[i]] = (uint32_t)i;
}

WEFT_LOOP(renumber_columns, building) {
    a->ordered[i] = a->renumbered[a->pattern.columns[i]];
}

WEFT_STEP uint32_t column_at(const building *a, int64_t entry) {
    return a->ordered ? a->ordered[entry] : (uint32_t)a->pattern.columns[entry];
}

WEFT_STEP uint32_t column_block_of(const building *a, uint32_t column) {
    if (a->out.column_blocks == 1)
        return 0;
    /* A branch on this would often be mispredicted. */
    uint32_t wide = column < a->past_narrow ? 0 : UINT32_MAX;
    return (wide & (uint32_t)a->out.narrow_blocks) +
           (column - (wide & a->past_narrow)) /
               ((wide & a->wide_width) | (~wide & a->narrow_width));
}

WEFT_LOOP(count_tile, building) {
    uint32_t *counts = (uint32_t *)team.scratch;
    int64_t first = i * a->tile_entries, end = weft_min(a->entries, first + a->tile_entries);
    if (a->out.column_blocks == 1) {
        if (team.lane == 0)
            a->tile_start[i] = (uint32_t)(end - first);
        return;
    }
    for (int p = team.lane; p < a->out.column_blocks; p += team.lanes)
        counts[p] = 0;
    weft_team_sync(team);
    for (int64_t entry = first + team.lane; entry < end; entry += team.lanes)
        weft_shared_add(&counts[column_block_of(a, column_at(a, entry))], 1);
    weft_team_sync(team);
    for (int p = team.lane; p < a->out.column_blocks; p += team.lanes)
        a->tile_start[p * a->tiles + i] = counts[p];
}

WEFT_LOOP(find_block_starts, building) {
    a->block_start[i] = a->tile_start[i * a->tiles];
}

/* The number, among the stored entries, of the first of a tile's in a column block. */
WEFT_STEP uint32_t first_stored(const building *a, int64_t p, int64_t tile) {
    return a->blocks.at[p].first_chunk * WEFT_CHUNK_ENTRIES + a->tile_start[p * a->tiles + tile] -
           a->block_start[p];
}

WEFT_STEP void store_entry(const building *a, int64_t entry, uint32_t column, uint32_t source) {
    int64_t wide = entry - a->out.narrow_chunks * WEFT_CHUNK_ENTRIES;
    if (wide < 0)
        a->out.narrow_columns[weft_stored_at(a->is_for_gpu, entry, 2)] = (uint16_t)column;
    else
        a->out.wide_columns[weft_stored_at(a->is_for_gpu, wide, 4)] = column;
    a->sources[weft_stored_at(a->is_for_gpu, entry, a->value_bytes)] = source;
}

/* An atomic stalls a CPU, so a word that nobody else writes does without. */
WEFT_STEP void set_bit(uint32_t *word, uint32_t bit, bool is_alone) {
    if (is_alone)
        *word |= 1U << bit;
    else
        weft_atomic_or(word, 1U << bit);
}

/* How far a tile has come in each column block. */
typedef struct tile_state {
    uint32_t next[WEFT_MAX_COLUMN_BLOCKS], row[WEFT_MAX_COLUMN_BLOCKS];
    uint32_t first[WEFT_MAX_COLUMN_BLOCKS], end[WEFT_MAX_COLUMN_BLOCKS];
    /* Only a lone lane keeps these. */
    uint32_t row_first[WEFT_MAX_COLUMN_BLOCKS];
    uint32_t first_group, last_group;
} tile_state;

/* Stored entry `at` is the tile's first of its row in column block p. So the one before it ends a
 * segment, unless that is another tile's, which join_tiles decides. */
WEFT_STEP void begin_segment(const building *a, int64_t tile, weft_team team, uint32_t p,
                             uint32_t row, uint32_t at) {
    const tile_state *state = (const tile_state *)team.scratch;
    uint32_t group = row / WEFT_GROUP_ROWS, word = (at - 1) / 32;
    set_bit(&a->out.groups[(int64_t)group * a->out.column_blocks + p].rows, row % WEFT_GROUP_ROWS,
            team.lanes == 1 && group > state->first_group && group < state->last_group);
    if (at == state->first[p])
        a->first_row[p * a->tiles + tile] = row;
    else
        set_bit(weft_end_words(&a->out) + word, (at - 1) % 32,
                team.lanes == 1 && word > state->first[p] / 32 && word < state->end[p] / 32);
}

/* Collective. The lanes from the first that has this lane's row on. Rows ascend with the lanes. */
WEFT_STEP uint32_t lanes_from_row_start(weft_team team, uint32_t row) {
    uint32_t before = weft_team_read(team, row, (team.lane - 1) & (team.lanes - 1));
    uint32_t smeared = weft_team_ballot(team, before != row) & ((2U << team.lane) - 1);
    for (int distance = 1; distance < team.lanes; distance *= 2)
        smeared |= smeared >> distance;
    return ~(smeared >> 1);
}

/* Each lane brings one entry. Those that are not `active` only take part in the collectives. */
WEFT_STEP void fill_entries(const building *a, int64_t tile, weft_team team, int64_t entry,
                            uint32_t row, bool active) {
    tile_state *state = (tile_state *)team.scratch;
    uint32_t column = column_at(a, entry), p = column_block_of(a, column);
    uint32_t peers = weft_lanes_alike(team, p, COLUMN_BLOCK_BITS);
    peers &= weft_team_ballot(team, active);
    uint32_t same_row = lanes_from_row_start(team, row);
    uint32_t at = state->next[p] + weft_rank_among(team, peers);
    bool begins = row != state->row[p] && weft_rank_among(team, peers & same_row) == 0;
    weft_team_sync(team);
    if (active)
        store_entry(
            a, at, column - a->blocks.at[p].first_column,
            weft_entry_origin(&a->pattern, row, (uint32_t)entry - a->pattern.row_start[row]));
    if (active && begins)
        begin_segment(a, tile, team, p, row, at);
    if (weft_is_last_among(team, peers)) {
        state->next[p] = at + 1;
        state->row[p] = row;
    }
    weft_team_sync(team);
}

WEFT_STEP void fill_together(const building *a, int64_t tile, weft_team team, int64_t first,
                             int64_t end) {
    const weft_starts rows = {a->pattern.row_start, 1, a->pattern.rows};
    int64_t row = weft_find_start(rows, first);
    for (int64_t at = first + team.lane; at - team.lane < end; at += team.lanes) {
        int64_t entry = weft_min(at, end - 1);
        row = weft_find_start_from(rows, row, entry);
        fill_entries(a, tile, team, entry, (uint32_t)row, at < end);
    }
}

/* A lone lane goes row by row, which spares a CPU an unpredictable branch for each entry. */
WEFT_STEP void fill_alone(const building *a, int64_t tile, weft_team team, int64_t entry,
                          int64_t end) {
    tile_state *state = (tile_state *)team.scratch;
    const weft_starts rows = {a->pattern.row_start, 1, a->pattern.rows};
    int64_t row = weft_find_start(rows, entry);
    state->first_group = (uint32_t)(row / WEFT_GROUP_ROWS);
    state->last_group = (uint32_t)(weft_find_start_from(rows, row, end - 1) / WEFT_GROUP_ROWS);
    for (int p = 0; p < a->out.column_blocks; p++)
        state->row_first[p] = state->first[p];
    for (; entry < end; row++) {
        uint32_t touched = 0, nth = (uint32_t)entry - rows.words[row];
        for (int64_t stop = weft_min(end, rows.words[row + 1]); entry < stop; entry++) {
            uint32_t column = column_at(a, entry), p = column_block_of(a, column);
            store_entry(a, state->next[p]++, column - a->blocks.at[p].first_column,
                        weft_entry_origin(&a->pattern, row, nth++));
            touched |= 1U << p;
        }
        for (; touched; touched &= touched - 1) {
            uint32_t p = (uint32_t)weft_lowest_bit(touched);
            begin_segment(a, tile, team, p, (uint32_t)row, state->row_first[p]);
            state->row_first[p] = state->next[p];
            state->row[p] = (uint32_t)row;
        }
    }
}

WEFT_LOOP(fill_tile, building) {
    tile_state *state = (tile_state *)team.scratch;
    int64_t first = i * a->tile_entries, end = weft_min(a->entries, first + a->tile_entries);
    for (int p = team.lane; p < a->out.column_blocks; p += team.lanes) {
        state->next[p] = state->first[p] = first_stored(a, p, i);
        state->end[p] = first_stored(a, p, i + 1);
        state->row[p] = NO_ROW;
    }
    weft_team_sync(team);
    if (team.lanes == 1)
        fill_alone(a, i, team, first, end);
    else
        fill_together(a, i, team, first, end);
    for (int p = team.lane; p < a->out.column_blocks; p += team.lanes)
        a->last_row[p * a->tiles + i] = state->row[p];
}

/* A tile's last entry in a column block ends a segment, unless the next there has the same row. */
WEFT_LOOP(join_tiles, building) {
    if (a->last_row[i] == NO_ROW)
        return;
    int64_t p = i / a->tiles;
    const weft_starts starts = {a->tile_start, 1, (p + 1) * a->tiles + 1};
    int64_t next = weft_find_start_from(starts, i + 1, a->tile_start[i + 1]);
    uint32_t last = first_stored(a, p, i % a->tiles + 1) - 1;
    if (next == (p + 1) * a->tiles || a->first_row[next] != a->last_row[i])
        set_bit(weft_end_words(&a->out) + last / 32, last % 32, false);
}

WEFT_LOOP(pad_column_blocks, building) {
    const weft_column_block *p = &a->blocks.at[i / WEFT_CHUNK_ENTRIES];
    int64_t entry =
        (int64_t)p->first_chunk * WEFT_CHUNK_ENTRIES + p->entries + i % WEFT_CHUNK_ENTRIES;
    if (entry < (int64_t)p[1].first_chunk * WEFT_CHUNK_ENTRIES)
        store_entry(a, entry, 0, WEFT_NO_ENTRY);
}

WEFT_LOOP(count_group_segments, building) {
    for (int p = 0; p < a->out.column_blocks; p++)
        a->group_start[p * a->out.group_count + i] =
            (uint32_t)weft_count_bits(a->out.groups[i * a->out.column_blocks + p].rows);
}

WEFT_LOOP(start_groups, building) {
    for (int p = 0; p < a->out.column_blocks; p++)
        a->out.groups[i * a->out.column_blocks + p].first =
            a->group_start[p * a->out.group_count + i];
}

#ifndef __CUDACC__

static void cut_columns(building *b, const weft_segmented_options *options, weft_segmented *out) {
    int64_t columns = options->column_order ? out->ordered_columns : b->pattern.cols;
    for (int64_t first = 0; first < columns; out->column_blocks++) {
        bool narrow = out->column_blocks < options->narrow_blocks;
        int64_t width =
            weft_min(narrow ? options->narrow_width : options->wide_width, columns - first);
        b->blocks.at[out->column_blocks] =
            (weft_column_block){(uint32_t)first, (uint32_t)width, 0, 0};
        out->narrow_blocks += narrow;
        first += width;
        b->past_narrow += narrow ? (uint32_t)width : 0;
    }
    b->narrow_width = (uint32_t)options->narrow_width;
    b->wide_width = (uint32_t)options->wide_width;
}

static weft_status order_columns(weft_workspace *work, building *b, const uint32_t *order,
                                 weft_segmented *out) {
    uint32_t *copy;
    WEFT_TRY(WEFT_TAKE_COPY(work, copy, order, out->ordered_columns));
    weft_keep(work, out->column_order = copy);
    WEFT_TRY(WEFT_TAKE(work, b->renumbered, b->pattern.cols));
    WEFT_TRY(WEFT_TAKE(work, b->ordered, b->entries));
    b->out = *out;
    WEFT_TRY(weft_for_each(work->stream, &invert_order, weft_items(out->ordered_columns), b));
    WEFT_TRY(weft_for_each(work->stream, &renumber_columns, weft_items(b->entries), b));
    weft_give_back(work, b->renumbered);
    return WEFT_OK;
}

static weft_range tile_teams(const building *b) {
    return (weft_range){b->tiles, WEFT_MAX_TEAM_LANES, sizeof(tile_state)};
}

static weft_status place_column_blocks(weft_workspace *work, building *b, weft_segmented *out) {
    const weft_stream *stream = work->stream;
    int count = out->column_blocks;
    uint32_t starts[WEFT_MAX_COLUMN_BLOCKS + 1];
    WEFT_TRY(WEFT_TAKE(work, b->tile_start, count * b->tiles + 1));
    WEFT_TRY(WEFT_TAKE(work, b->block_start, count + 1));
    b->out = *out;
    WEFT_TRY(weft_for_each(stream, &count_tile, tile_teams(b), b));
    WEFT_TRY(weft_scan(stream, b->tile_start, count * b->tiles, NULL));
    WEFT_TRY(weft_for_each(stream, &find_block_starts, weft_items(count + 1), b));
    WEFT_TRY(
        weft_device_copy(stream, starts, b->block_start, (size_t)(count + 1) * sizeof *starts));
    for (int p = 0; p < count; p++) {
        b->blocks.at[p].entries = starts[p + 1] - starts[p];
        out->chunks += weft_ceil_div(b->blocks.at[p].entries, WEFT_CHUNK_ENTRIES);
        b->blocks.at[p + 1].first_chunk = (uint32_t)out->chunks;
    }
    out->narrow_chunks = b->blocks.at[out->narrow_blocks].first_chunk;
    return WEFT_OK;
}

static weft_status allocate_tables(weft_workspace *work, weft_block *block) {
    weft_segmented *out = block->state;
    int64_t narrow = out->narrow_chunks * WEFT_CHUNK_ENTRIES;
    uint8_t *ends;
    weft_row_group *groups;
    block->stored = out->chunks * WEFT_CHUNK_ENTRIES;
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, out->narrow_columns, narrow));
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, out->wide_columns, block->stored - narrow));
    WEFT_TRY(WEFT_DEVICE_NEW(work->stream, block->sources, block->stored));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, ends, block->stored / 8));
    weft_keep(work, out->ends = ends);
    WEFT_TRY(WEFT_TAKE_ZEROED(work, groups, out->column_blocks * out->group_count));
    weft_keep(work, out->groups = groups);
    return WEFT_OK;
}

static weft_status fill(weft_workspace *work, building *b) {
    const weft_stream *stream = work->stream;
    int64_t count = b->out.column_blocks, groups = b->out.group_count;
    WEFT_TRY(WEFT_TAKE(work, b->first_row, count * b->tiles));
    WEFT_TRY(WEFT_TAKE(work, b->last_row, count * b->tiles));
    WEFT_TRY(weft_for_each(stream, &fill_tile, tile_teams(b), b));
    weft_give_back(work, b->ordered);
    WEFT_TRY(weft_for_each(stream, &join_tiles, weft_items(count * b->tiles), b));
    WEFT_TRY(weft_for_each(stream, &pad_column_blocks, weft_items(count * WEFT_CHUNK_ENTRIES), b));
    WEFT_TRY(WEFT_TAKE(work, b->group_start, count * groups + 1));
    WEFT_TRY(weft_for_each(stream, &count_group_segments, weft_items(groups), b));
    WEFT_TRY(weft_scan(stream, b->group_start, count * groups, NULL));
    return weft_for_each(stream, &start_groups, weft_items(groups), b);
}

weft_status weft_segmented_build(const weft_block_input *input, weft_workspace *work,
                                 const void *options, weft_block *block, bool *declined) {
    const weft_segmented_options *chosen = options;
    bool gpu = weft_is_gpu(input->stream->device);
    weft_segmented *out = block->state;
    *out = (weft_segmented){
        .rows = block->rows,
        .group_count = weft_ceil_div(block->rows, WEFT_GROUP_ROWS),
        .is_column_blocked = chosen->is_column_blocked,
        .narrow_width = chosen->narrow_width,
        .ordered_columns = chosen->ordered_columns,
        .tasks = weft_ceil_div(block->rows, gpu ? WEFT_GPU_ENDING_ROWS : WEFT_CPU_ENDING_ROWS),
    };
    block->tasks = out->tasks;
    *declined = false;
    building b = {*input->pattern, .entries = block->entries,
                  .tile_entries = gpu ? GPU_TILE_ENTRIES : CPU_TILE_ENTRIES,
                  .value_bytes = weft_type_bytes(input->storage_type), .is_for_gpu = gpu};
    b.tiles = weft_ceil_div(b.entries, b.tile_entries);
    cut_columns(&b, chosen, out);
    if (chosen->column_order)
        WEFT_TRY(order_columns(work, &b, chosen->column_order, out));
    WEFT_TRY(place_column_blocks(work, &b, out));
    WEFT_TRY(allocate_tables(work, block));
    b.out = *out;
    b.sources = block->sources;
    WEFT_TRY(fill(work, &b));
    return weft_cut_runs(work, &b.blocks, chosen->run_chunks, out);
}

#endif
