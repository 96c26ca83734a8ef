/* SpGEMM row by row (Gustavson, 1978), with a hash table for each row. One pass counts a row's
 * columns, and a second adds up its values.
 *
 * A team takes the entries of A's row in turn, with its lanes along the row of B. Those columns are
 * distinct, so no two lanes add to one sum and the values need no atomics. Rows that overflow their
 * table are passed on to the next tier, whose tables are larger. */
#define WEFT_LOOP_SET spgemm
#include "device/parallel.h"

#include "sparse/csr/spgemm.h"

#define FREE_SLOT UINT32_MAX
#define OVERFLOWED UINT32_MAX

typedef struct tier {
    const uint32_t *rows; /* or null, for all */
    int64_t count;
    int lanes, slot_bits;
    uint32_t longest; /* the row that a table takes */
    /* Tables that are too large for a team's scratch lie here, and each serves many rows. */
    char *tables;
    int64_t table_bytes, workers;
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

typedef struct block_sides {
    int height, depth, width;
} block_sides;

WEFT_STEP table open_table(const tier *t, int64_t worker, weft_team team) {
    uint32_t slots = 1U << t->slot_bits;
    uint32_t *keys = (uint32_t *)(t->tables ? t->tables + worker * t->table_bytes : team.scratch);
    table opened = {keys, keys + slots, (double *)(keys + 2 * (size_t)slots)};
    for (uint32_t slot = team.lane; slot < slots; slot += team.lanes)
        keys[slot] = FREE_SLOT;
    weft_team_sync(team);
    return opened;
}

/* Fibonacci hashing with linear probing. The table always has a free slot for each lane. */
WEFT_STEP uint32_t find_slot(uint32_t *keys, int slot_bits, uint32_t key, bool *is_new) {
    uint32_t slot = key * 0x9e3779b1U >> (32 - slot_bits);
    for (;; slot = (slot + 1) & ((1U << slot_bits) - 1)) {
        uint32_t held = weft_shared_replace(keys + slot, FREE_SLOT, key);
        *is_new = held == FREE_SLOT;
        if (*is_new || held == key)
            return slot;
    }
}

WEFT_STEP void add_block(block_sides s, const double *left, const double *right, bool is_new,
                         double *sum) {
    for (int r = 0; r < s.height; r++) {
        double row[WEFT_MAX_BLOCK_SIDE];
        for (int c = 0; c < s.width; c++)
            row[c] = is_new ? 0 : sum[r * s.width + c];
        for (int k = 0; k < s.depth; k++)
            for (int c = 0; c < s.width; c++)
                row[c] += left[r * s.depth + k] * right[k * s.width + c];
        for (int c = 0; c < s.width; c++)
            sum[r * s.width + c] = row[c];
    }
}

WEFT_STEP bool is_scalar(block_sides s) {
    return s.height * s.depth * s.width == 1;
}

/* One entry of A, and the row of B that it names. */
typedef struct term {
    uint32_t at, first, end;
    double factor;
} term;

WEFT_STEP term load_term(const product *p, uint32_t at, uint32_t end, bool with_factor) {
    term t = {at, 0, 0, 0};
    if (at < end) {
        t.first = p->b.row_start[p->a.columns[at]];
        t.end = p->b.row_start[p->a.columns[at] + 1];
        t.factor = with_factor ? p->a.values[at] : 0;
    }
    return t;
}

WEFT_STEP uint32_t count_row(const product *p, int64_t row, table known, weft_team team) {
    uint32_t length = 0, end = p->a.row_start[row + 1];
    for (uint32_t first = p->a.row_start[row]; first < end; first += team.lanes) {
        term mine = load_term(p, first + team.lane, end, false);
        for (int step = 0; step < team.lanes && first + step < end; step++) {
            uint32_t last = weft_team_read(team, mine.end, step);
            for (uint32_t at = weft_team_read(team, mine.first, step); at < last;
                 at += team.lanes) {
                bool is_new = false;
                if (at + team.lane < last)
                    find_slot(known.keys, p->tier.slot_bits, p->b.columns[at + team.lane], &is_new);
                length += weft_count_bits(weft_team_ballot(team, is_new));
                if (length > p->tier.longest)
                    return OVERFLOWED;
            }
        }
    }
    return length;
}

WEFT_REDUCTION(count_rows, product) {
    for (int64_t nth = i; nth < a->tier.count; nth += a->tier.workers) {
        int64_t row = a->tier.rows ? a->tier.rows[nth] : nth;
        uint32_t length = count_row(a, row, open_table(&a->tier, i, team), team);
        weft_team_sync(team);
        if (team.lane > 0)
            continue;
        a->c.row_start[row] = length;
        tally->sum[length == OVERFLOWED] += length == OVERFLOWED ? 1 : length;
        if (length == OVERFLOWED)
            a->passed_on[1 + weft_atomic_add(a->passed_on, 1)] = (uint32_t)row;
    }
}

/* Adds a term to the row that starts at `out` and has `length` columns so far. Returns its length.
 */
WEFT_STEP uint32_t add_term(const product *p, block_sides s, term t, table known, uint32_t out,
                            uint32_t length, weft_team team) {
    for (uint32_t first = t.first; first < t.end; first += team.lanes) {
        uint32_t at = first + team.lane, slot = 0;
        bool is_new = false, has_entry = at < t.end;
        int32_t column = has_entry ? p->b.columns[at] : 0;
        double value = has_entry && is_scalar(s) ? t.factor * p->b.values[at] : 0;
        if (has_entry)
            slot = find_slot(known.keys, p->tier.slot_bits, column, &is_new);
        uint32_t newcomers = weft_team_ballot(team, is_new);
        if (is_new) {
            known.places[slot] = length + weft_count_bits(newcomers & ((1U << team.lane) - 1));
            p->c.columns[out + known.places[slot]] = column;
        }
        length += weft_count_bits(newcomers);
        uint32_t place = has_entry ? known.places[slot] : 0;
        if (has_entry && is_scalar(s))
            known.sums[place] = is_new ? value : known.sums[place] + value;
        else if (has_entry)
            add_block(s, p->a.values + (int64_t)t.at * s.height * s.depth,
                      p->b.values + (int64_t)at * s.depth * s.width, is_new,
                      p->c.values + (int64_t)(out + place) * s.height * s.width);
        weft_team_sync(team);
    }
    return length;
}

WEFT_STEP void add_row(const product *p, block_sides s, int64_t row, table known, weft_team team) {
    uint32_t length = 0, end = p->a.row_start[row + 1], out = p->c.row_start[row];
    for (uint32_t first = p->a.row_start[row]; first < end; first += team.lanes) {
        term mine = load_term(p, first + team.lane, end, is_scalar(s));
        for (int step = 0; step < team.lanes && first + step < end; step++) {
            term t = {first + step, 0, 0, 0};
            t.first = weft_team_read(team, mine.first, step);
            t.end = weft_team_read(team, mine.end, step);
            if (is_scalar(s))
                t.factor = weft_team_read(team, mine.factor, step);
            length = add_term(p, s, t, known, out, length, team);
        }
    }
    for (uint32_t place = team.lane; is_scalar(s) && place < length; place += team.lanes)
        p->c.values[out + place] = known.sums[place];
}

WEFT_STEP void add_rows(const product *p, int height, int depth, int width, int64_t worker,
                        weft_team team) {
    block_sides s = {height, depth, width};
    for (int64_t nth = worker; nth < p->tier.count; nth += p->tier.workers) {
        int64_t row = p->tier.rows ? p->tier.rows[nth] : nth;
        if (p->c.row_start[row + 1] - p->c.row_start[row] <= p->tier.longest)
            add_row(p, s, row, open_table(&p->tier, worker, team), team);
    }
}

WEFT_LOOP(add_scalars, product) {
    add_rows(a, 1, 1, 1, i, team);
}

/* The sides of elasticity are constants, so that the compiler unrolls their blocks. */
WEFT_LOOP(add_blocks, product) {
    int height = a->a.height, depth = a->a.width, width = a->b.width;
    if (height == 3 && depth == 3 && width == 6)
        add_rows(a, 3, 3, 6, i, team);
    else if (height == 6 && depth == 3 && width == 6)
        add_rows(a, 6, 3, 6, i, team);
    else if (height == 6 && depth == 6 && width == 6)
        add_rows(a, 6, 6, 6, i, team);
    else
        add_rows(a, height, depth, width, i, team);
}

#ifndef __CUDACC__
#include "sparse/csr/pattern.h"
#define TUNE(name, value) (value)
#define LAP(stream, name)

enum {
    TIER_BITS = 2, /* by which the tables grow */
    MAX_TIERS = 16,
    MIN_SLOT_BITS = 4,
    MAX_FIRST_SLOT_BITS = 10,
    FEW_ROWS = 1 << 14,    /* which leave a GPU's shared memory idle */
    TABLES_BYTES = 1 << 26 /* outside the scratch, unless one table is larger */
};

static tier make_tier(const uint32_t *rows, int64_t count, int lanes, int slot_bits) {
    int64_t slots = INT64_C(1) << slot_bits, longest = slots - slots / 4;
    int64_t bytes = 2 * slots * (int64_t)sizeof(uint32_t) + longest * (int64_t)sizeof(double);
    return (tier){rows,
                  count,
                  (int)weft_min(lanes, slots / 4),
                  slot_bits,
                  (uint32_t)longest,
                  NULL,
                  bytes,
                  bytes > WEFT_MAX_SCRATCH_BYTES ? weft_min(count, 1 + TABLES_BYTES / bytes)
                                                 : count};
}

/* In a mesh the terms of a row fall on few columns: about twice the root of their number. */
static tier first_tier(const weft_stream *stream, const weft_block_csr *a,
                       const weft_block_csr *b) {
    double terms = (double)a->entries / (double)weft_max(1, a->rows) * (double)b->entries /
                   (double)weft_max(1, b->rows);
    int bits = weft_bits_below((int64_t)(TUNE("slots",3) * sqrt(terms)));
    bits += !weft_is_gpu(stream->device) ? 1 : a->rows < FEW_ROWS ? TIER_BITS : 0;
    int lanes = weft_teams(b->rows, b->entries, 1).lanes;
    if (lanes <= 4) lanes = TUNE("aplanes", lanes); else lanes = TUNE("raplanes", lanes);
    return make_tier(NULL, a->rows, lanes,
                     (int)weft_min(weft_max(bits, MIN_SLOT_BITS), MAX_FIRST_SLOT_BITS));
}

static weft_range range_of(const tier *t, bool with_sums) {
    int64_t bytes = with_sums ? t->table_bytes : (int64_t)sizeof(uint32_t) << t->slot_bits;
    return (weft_range){t->workers, t->lanes, t->tables ? 0 : (int)bytes};
}

/* Leaves each row's length in C's row starts, and makes as many tiers as that takes. */
static weft_status count(weft_workspace *temporary, product *p, tier *tiers, int *tier_count) {
    for (tier *t = tiers; t->count > 0; t++, ++*tier_count) {
        weft_tally tally;
        if (t->table_bytes > WEFT_MAX_SCRATCH_BYTES)
            WEFT_TRY(WEFT_TAKE(temporary, t->tables, t->workers * t->table_bytes));
        WEFT_TRY(WEFT_TAKE(temporary, p->passed_on, 1 + t->count));
        WEFT_TRY(temporary->stream->device->ops->fill(temporary->stream, p->passed_on, 0,
                                                      sizeof *p->passed_on));
        p->tier = *t;
        WEFT_TRY(weft_tally_each(temporary->stream, &count_rows, range_of(t, false), p, &tally));
        p->c.entries += tally.sum[0];
        int bits = t->slot_bits + TIER_BITS;
        if (p->c.entries > WEFT_MAX_LOCAL_ENTRIES || (tally.sum[1] > 0 && bits > 31))
            return WEFT_FAIL(WEFT_ERR_LIMIT,
                             "a product of two matrices has over %" PRId64 " entries on one rank",
                             WEFT_MAX_LOCAL_ENTRIES);
        t[1] = make_tier(p->passed_on + 1, tally.sum[1], t->lanes << TIER_BITS, bits);
        t[1].lanes = (int)weft_min(t[1].lanes, WEFT_MAX_TEAM_LANES);
    }
    return WEFT_OK;
}

static weft_status multiply(weft_workspace *work, weft_workspace *temporary, product *p,
                            tier first) {
    tier tiers[MAX_TIERS] = {first};
    int tier_count = 0;
    bool has_blocks = weft_block_area(&p->a) * p->b.width > 1;
    WEFT_TRY(WEFT_TAKE(work, p->c.row_start, p->c.rows + 1));
    WEFT_TRY(count(temporary, p, tiers, &tier_count));
    WEFT_TRY(weft_scan(work->stream, p->c.row_start, p->c.rows, NULL));
    WEFT_TRY(weft_block_csr_reserve(work, &p->c));
    for (int i = 0; i < tier_count; i++) {
        p->tier = tiers[i];
        WEFT_TRY(weft_for_each(work->stream, has_blocks ? &add_blocks : &add_scalars,
                               range_of(&p->tier, true), p));
    }
    return WEFT_OK;
}

weft_status weft_spgemm(weft_workspace *work, const weft_block_csr *a, const weft_block_csr *b,
                        int64_t first, weft_block_csr *c) {
    weft_workspace temporary = {.stream = work->stream};
    product p = {*a, *b, .c = {.rows = a->rows, .height = a->height, .width = b->width}};
    p.b.row_start += first;
    weft_status status = multiply(work, &temporary, &p, first_tier(work->stream, a, b));
    weft_workspace_close(&temporary);
    *c = p.c;
    return status;
}

#endif
