/* SpGEMM on a GPU: row by row (Gustavson, 1978), with a hash table for each row.
 *
 * A few lanes take the entries of A's row in turn, side by side along the row of B. Those columns
 * are distinct, so no two lanes add to one sum and the values need no atomics. A warp holds several
 * rows of C, which all take a step at a time, so that it never diverges. Rows that overflow their
 * table are passed on to the next tier, whose tables are larger. */
#define WEFT_LOOP_SET spgemm_hashed
#include "device/parallel.h"

#include "sparse/spgemm/passes.h"

#define FREE_SLOT UINT32_MAX

typedef struct tier {
    const uint32_t *rows; /* or null, for all */
    int64_t count;
    int lane_bits, slot_bits; /* the logarithms of a row's lanes and slots */
    uint32_t longest;         /* the row that a table takes */
    /* Tables that are too large for a team's scratch lie here, and each serves many rows. */
    char *tables;
    int64_t table_bytes, warps;
} tier;

typedef struct product {
    weft_block_csr a, b, c;
    tier tier;
    uint32_t *passed_on; /* their number, and then the rows */
} product;

typedef struct table {
    uint32_t *keys, *places;
    double *sums; /* of a scalar product; blocks are added up in C */
} table;

/* A row's share of a warp. */
typedef struct row_team {
    weft_team warp;
    int lane, lanes;
    uint32_t members;
    table known;
} row_team;

/* Returns the number of the lane's row in its warp. A CPU's warp is one lane. */
WEFT_STEP int split_warp(const tier *t, weft_team warp, char *memory, row_team *team) {
    int bits = warp.lanes > 1 ? t->lane_bits : 0, number = warp.lane >> bits;
    size_t slots = (size_t)1 << t->slot_bits;
    team->warp = warp;
    team->lanes = 1 << bits;
    team->lane = warp.lane & (team->lanes - 1);
    team->members = UINT32_MAX >> (32 - team->lanes) << (warp.lane - team->lane);
    team->known.keys = (uint32_t *)(memory + number * (int)t->table_bytes);
    team->known.places = team->known.keys + slots;
    team->known.sums = (double *)(team->known.places + slots);
    return number;
}

WEFT_STEP void clear_table(const tier *t, const row_team *team) {
    weft_team_sync(team->warp);
    for (uint32_t slot = team->lane; slot < 1U << t->slot_bits; slot += team->lanes)
        team->known.keys[slot] = FREE_SLOT;
    weft_team_sync(team->warp);
}

/* Fibonacci hashing with linear probing. The table always has a free slot for each lane. */
WEFT_STEP uint32_t find_slot(uint32_t *keys, int slot_bits, uint32_t key, bool *is_new) {
    uint32_t slot = key * 0x9e3779b1U >> (32 - slot_bits);
    for (;; slot = (slot + 1) & ((1U << slot_bits) - 1)) {
        uint32_t held = weft_atomic_load(keys + slot);
        if (held == FREE_SLOT)
            held = weft_shared_replace(keys + slot, FREE_SLOT, key);
        *is_new = held == FREE_SLOT;
        if (*is_new || held == key)
            return slot;
    }
}

WEFT_STEP bool is_scalar(weft_block_sides s) {
    return s.height * s.depth * s.width == 1;
}

/* One entry of A, and what is left of the row of B that it names. */
typedef struct term {
    uint32_t first, end;
    double factor;
} term;

/* A walk along a row of A. It loads ahead, so that a GPU waits for one load a step and not three.
 */
typedef struct walk {
    uint32_t next, end;
    term now, coming;
    int32_t column; /* of the entry after that */
} walk;

WEFT_STEP void load_ahead(const product *p, bool with_factor, walk *w) {
    if (w->next < w->end) {
        w->coming.first = p->b.row_start[w->column];
        w->coming.end = p->b.row_start[w->column + 1];
        w->coming.factor = with_factor ? p->a.values[w->next] : 0;
    }
    if (w->next + 1 < w->end)
        w->column = p->a.columns[w->next + 1];
}

/* A negative row has no entries. */
WEFT_STEP walk start_walk(const product *p, bool with_factor, int64_t row) {
    walk w = {0, 0, {0, 0, 0}, {0, 0, 0}, 0};
    w.next = row < 0 ? 0 : p->a.row_start[row];
    w.end = row < 0 ? 0 : p->a.row_start[row + 1];
    w.column = w.next < w.end ? p->a.columns[w.next] : 0;
    load_ahead(p, with_factor, &w);
    return w;
}

/* Returns false once every row of the warp has ended. */
WEFT_STEP bool take_step(const product *p, bool with_factor, const row_team *team, walk *w) {
    w->now.first += team->lanes;
    bool goes_on = w->now.first < w->now.end;
    if (!goes_on && w->next < w->end) {
        goes_on = true;
        w->now = w->coming;
        w->next++;
        load_ahead(p, with_factor, w);
    } else if (!goes_on) {
        w->now.first = w->now.end = 0;
    }
    return weft_team_ballot(team->warp, goes_on);
}

/* It stops once the row is too long for the table. */
WEFT_STEP uint32_t count_row(const product *p, int64_t row, const row_team *team) {
    uint32_t length = 0;
    for (walk w = start_walk(p, false, row); take_step(p, false, team, &w);) {
        uint32_t at = w.now.first + team->lane;
        bool is_new = false;
        if (at < w.now.end)
            find_slot(team->known.keys, p->tier.slot_bits, p->b.columns[at], &is_new);
        length += weft_count_bits(weft_team_ballot(team->warp, is_new) & team->members);
        if (length > p->tier.longest)
            w.end = w.now.end = 0;
    }
    return length;
}

WEFT_STEP int64_t row_of(const tier *t, int64_t nth) {
    return nth >= t->count ? -1 : t->rows ? t->rows[nth] : nth;
}

/* The tally counts the entries, the rows that are passed on, and the longest row. */
WEFT_STEP void note_length(const product *p, int64_t row, uint32_t length, weft_tally *tally) {
    if (length > p->tier.longest) {
        tally->sum[1]++;
        p->passed_on[1 + weft_atomic_add(p->passed_on, 1)] = (uint32_t)row;
        return;
    }
    tally->sum[0] += length;
    weft_tally_max(tally, 0, length);
}

WEFT_REDUCTION(note_known_lengths, product) {
    int64_t row = row_of(&a->tier, i);
    note_length(a, row, a->c.row_start[row], tally);
}

WEFT_STEP void count_share(const product *p, int64_t worker, char *memory, weft_team warp,
                           weft_tally *tally) {
    row_team team;
    int number = split_warp(&p->tier, warp, memory, &team),
        rows = warp.lanes >> weft_lowest_bit(team.lanes);
    for (int64_t first = worker * rows; first < p->tier.count; first += p->tier.warps * rows) {
        int64_t row = row_of(&p->tier, first + number);
        clear_table(&p->tier, &team);
        uint32_t length = count_row(p, row, &team);
        if (team.lane > 0 || row < 0)
            continue;
        p->c.row_start[row] = length;
        note_length(p, row, length, tally);
    }
}

/* Each kind of table has a call of its own, so that a GPU knows when it is in shared memory. */
WEFT_REDUCTION(count_rows, product) {
    if (a->tier.tables)
        count_share(a, i, a->tier.tables + i * a->tier.table_bytes, weft_whole_warp(team), tally);
    else
        count_share(a, i, (char *)team.scratch, weft_whole_warp(team), tally);
}

WEFT_STEP void add_row(const product *p, weft_block_sides s, int64_t row, const row_team *team) {
    const table *known = &team->known;
    uint32_t length = 0, out = row < 0 ? 0 : p->c.row_start[row];
    for (walk w = start_walk(p, is_scalar(s), row); take_step(p, is_scalar(s), team, &w);) {
        uint32_t at = w.now.first + team->lane, slot = 0;
        bool is_new = false, has_entry = at < w.now.end;
        int32_t column = has_entry ? p->b.columns[at] : 0;
        double value = has_entry && is_scalar(s) ? w.now.factor * p->b.values[at] : 0;
        if (has_entry)
            slot = find_slot(known->keys, p->tier.slot_bits, column, &is_new);
        uint32_t newcomers = weft_team_ballot(team->warp, is_new) & team->members;
        uint32_t place = is_new
                             ? length + weft_count_bits(newcomers & ((1U << team->warp.lane) - 1))
                         : has_entry ? known->places[slot]
                                     : 0;
        length += weft_count_bits(newcomers);
        if (is_new) {
            known->places[slot] = place;
            p->c.columns[out + place] = column;
        }
        if (has_entry && is_scalar(s))
            known->sums[place] = is_new ? value : known->sums[place] + value;
        else if (has_entry)
            weft_add_block_product(s, p->a.values + (int64_t)(w.next - 1) * s.height * s.depth,
                                   p->b.values + (int64_t)at * s.depth * s.width, is_new,
                                   p->c.values + (int64_t)(out + place) * s.height * s.width);
        weft_team_sync(team->warp);
    }
    for (uint32_t place = team->lane; is_scalar(s) && place < length; place += team->lanes)
        p->c.values[out + place] = known->sums[place];
}

WEFT_STEP void add_share(const product *p, int height, int depth, int width, int64_t worker,
                         char *memory, weft_team warp) {
    weft_block_sides s = {height, depth, width};
    row_team team;
    int number = split_warp(&p->tier, warp, memory, &team),
        rows = warp.lanes >> weft_lowest_bit(team.lanes);
    for (int64_t first = worker * rows; first < p->tier.count; first += p->tier.warps * rows) {
        int64_t row = row_of(&p->tier, first + number);
        bool fits = row >= 0 && p->c.row_start[row + 1] - p->c.row_start[row] <= p->tier.longest;
        clear_table(&p->tier, &team);
        add_row(p, s, fits ? row : -1, &team);
    }
}

WEFT_LOOP(add_scalars, product) {
    if (a->tier.tables)
        add_share(a, 1, 1, 1, i, a->tier.tables + i * a->tier.table_bytes, weft_whole_warp(team));
    else
        add_share(a, 1, 1, 1, i, (char *)team.scratch, weft_whole_warp(team));
}

/* The sides of elasticity are constants, so that the compiler unrolls their blocks. */
WEFT_LOOP(add_blocks, product) {
    int height = a->a.height, depth = a->a.width, width = a->b.width;
    char *memory = a->tier.tables ? a->tier.tables + i * a->tier.table_bytes : (char *)team.scratch;
    weft_team warp = weft_whole_warp(team);
    if (height == 3 && depth == 3 && width == 6)
        add_share(a, 3, 3, 6, i, memory, warp);
    else if (height == 6 && depth == 3 && width == 6)
        add_share(a, 6, 3, 6, i, memory, warp);
    else if (height == 6 && depth == 6 && width == 6)
        add_share(a, 6, 6, 6, i, memory, warp);
    else
        add_share(a, height, depth, width, i, memory, warp);
}

#ifndef __CUDACC__
#include "sparse/csr/pattern.h"

enum {
    TIER_BITS = 2, /* by which the tables grow */
    MAX_TIERS = 16,
    WARP_BITS = 5,
    WARP_SCRATCH_BYTES = 8 << 10, /* with more, too few warps fit on a multiprocessor */
    MIN_SLOT_BITS = 4,
    MAX_FIRST_SLOT_BITS = 10,
    MAX_SLOT_BITS = 31,
    FEW_ROWS = 1 << 14,    /* which leave a GPU's shared memory idle */
    TABLES_BYTES = 1 << 26 /* outside the scratch, unless one table is larger */
};

/* An odd multiple of 8 bytes spreads the rows of a warp over the banks of shared memory. */
static int64_t bytes_of_table(int slot_bits, bool with_sums) {
    int64_t slots = INT64_C(1) << slot_bits, word = sizeof(uint32_t);
    return (with_sums ? 2 * slots * word + (slots - slots / 4) * (int64_t)sizeof(double)
                      : slots * word) |
           8;
}

/* A row has no more lanes than its table keeps slots free. */
static tier make_tier(const uint32_t *rows, int64_t count, int lane_bits, int slot_bits) {
    int64_t bytes = bytes_of_table(slot_bits, true);
    lane_bits = (int)weft_min(weft_min(lane_bits, slot_bits - 2), WARP_BITS);
    while (lane_bits < WARP_BITS && bytes << (WARP_BITS - lane_bits) > WARP_SCRATCH_BYTES)
        lane_bits++;
    int64_t warps = weft_ceil_div(count, 1 << (WARP_BITS - lane_bits));
    if (bytes > WEFT_MAX_SCRATCH_BYTES)
        warps = weft_min(warps, 1 + TABLES_BYTES / bytes);
    return (tier){rows, count, lane_bits, slot_bits, 3U << (slot_bits - 2), NULL, bytes, warps};
}

/* In a mesh the terms of a row fall on few columns: about twice the root of their number. */
static tier first_tier(const weft_block_csr *a, const weft_block_csr *b) {
    double terms = (double)a->entries / (double)weft_max(1, a->rows) * (double)b->entries /
                   (double)weft_max(1, b->rows);
    int bits = weft_bits_below((int64_t)(4 * sqrt(terms))) + (a->rows < FEW_ROWS ? TIER_BITS : 0);
    return make_tier(NULL, a->rows, weft_bits_below(weft_teams(b->rows, b->entries, 1).lanes),
                     (int)weft_min(weft_max(bits, MIN_SLOT_BITS), MAX_FIRST_SLOT_BITS));
}

/* Counting needs only the keys. */
static weft_range use_tier(product *p, const tier *t, bool with_sums) {
    p->tier = *t;
    p->tier.table_bytes = bytes_of_table(t->slot_bits, with_sums);
    int64_t bytes = t->tables ? 0 : p->tier.table_bytes << (WARP_BITS - t->lane_bits);
    return (weft_range){t->warps, WEFT_MAX_TEAM_LANES, (int)bytes};
}

/* Makes as many tiers as it takes to count the rows. The one after those has no rows. */
static weft_status count(weft_spgemm_job *job, product *p, tier *tiers) {
    const weft_stream *stream = job->work->stream;
    job->c.entries = 0;
    for (tier *t = tiers; t->count > 0 && job->c.entries <= WEFT_MAX_LOCAL_ENTRIES; t++) {
        weft_tally tally;
        if (t->slot_bits > MAX_SLOT_BITS)
            return WEFT_FAIL(WEFT_ERR_LIMIT, "a row of a matrix product is too long");
        if (t->table_bytes > WEFT_MAX_SCRATCH_BYTES)
            WEFT_TRY(WEFT_TAKE(&job->temporary, t->tables, t->warps * t->table_bytes));
        WEFT_TRY(WEFT_TAKE(&job->temporary, p->passed_on, 1 + t->count));
        WEFT_TRY(stream->device->ops->fill(stream, p->passed_on, 0, sizeof *p->passed_on));
        weft_range warps = use_tier(p, t, false);
        WEFT_TRY(job->is_counted
                     ? weft_tally_each(stream, &note_known_lengths, weft_items(t->count), p, &tally)
                     : weft_tally_each(stream, &count_rows, warps, p, &tally));
        job->c.entries += tally.sum[0];
        job->longest = weft_max(job->longest, tally.max[0]);
        t[1] =
            make_tier(p->passed_on + 1, tally.sum[1], t->lane_bits + 1, t->slot_bits + TIER_BITS);
    }
    return WEFT_OK;
}

weft_status weft_spgemm_hashed(weft_spgemm_job *job) {
    tier tiers[MAX_TIERS] = {first_tier(&job->a, &job->b)};
    product p = {job->a, job->b, .c = job->c};
    WEFT_TRY(count(job, &p, tiers));
    WEFT_TRY(weft_spgemm_lay_out(job));
    p.c = job->c;
    for (const tier *t = tiers; t->count > 0; t++)
        WEFT_TRY(weft_for_each(job->work->stream,
                               weft_spgemm_has_blocks(job) ? &add_blocks : &add_scalars,
                               use_tier(&p, t, true), &p));
    return WEFT_OK;
}

#endif
