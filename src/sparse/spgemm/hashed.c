/* SpGEMM on a GPU: row by row (Gustavson, 1978), with a hash table for each row.
 *
 * A few lanes take the entries of A's row in turn, side by side along the row of B. Those columns
 * are distinct, so no two lanes add to one sum and the values need no atomics. The kernels are
 * bound by their instructions, so the rows of a warp take each step together, and every branch is
 * the whole warp's. Rows that overflow their table are passed on to the next tier, whose tables are
 * larger. */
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
    /* Or null. The first tier's rows, each with room for its longest, until C is laid out. */
    int32_t *stashed_columns;
    double *stashed_values;
} product;

typedef struct table {
    double *sums; /* of a scalar product, by slot; blocks are added up in C */
    uint32_t *keys;
    uint32_t *links; /* from a place in C's row to its slot, or for blocks the other way */
} table;

/* A row's share of a warp. */
typedef struct row_team {
    weft_team warp;
    int lane, lanes;
    uint32_t members, leaders; /* its lanes in the warp, and the first lane of every team there */
    table known;
} row_team;

typedef enum pass {
    COUNT = 1,
    ADD_SCALARS = 2,
    COUNT_AND_ADD = COUNT | ADD_SCALARS,
    ADD_BLOCKS = 4
} pass;

/* Returns the number of the lane's row in its warp. A CPU's warp is one lane. */
WEFT_STEP int split_warp(const tier *t, pass kind, weft_team warp, char *memory, row_team *team) {
    int bits = warp.lanes > 1 ? t->lane_bits : 0, number = warp.lane >> bits;
    uint32_t slots = 1U << t->slot_bits;
    team->warp = warp;
    team->lanes = 1 << bits;
    team->lane = warp.lane & (team->lanes - 1);
    team->members = UINT32_MAX >> (32 - team->lanes) << (warp.lane - team->lane);
    team->leaders = weft_team_ballot(warp, team->lane == 0);
    team->known.sums = (double *)(memory + number * (int)t->table_bytes);
    team->known.keys = (uint32_t *)(team->known.sums + (kind & ADD_SCALARS ? slots : 0));
    team->known.links = team->known.keys + slots;
    return number;
}

typedef struct __attribute__((aligned(16))) four_keys {
    uint32_t keys[4];
} four_keys;

WEFT_STEP void clear_table(const tier *t, const row_team *team) {
    four_keys empty = {{FREE_SLOT, FREE_SLOT, FREE_SLOT, FREE_SLOT}};
    weft_team_sync(team->warp);
    for (uint32_t at = team->lane; at < 1U << (t->slot_bits - 2); at += team->lanes)
        ((four_keys *)team->known.keys)[at] = empty;
    weft_team_sync(team->warp);
}

/* Fibonacci hashing with linear probing. The table always has a free slot for each lane. A lane
 * whose key is FREE_SLOT changes nothing. */
WEFT_STEP uint32_t find_slot(const row_team *team, int slot_bits, uint32_t key, bool *is_new) {
    uint32_t slot = key * 0x9e3779b1U >> (32 - slot_bits), held = key;
    if (key != FREE_SLOT)
        held = weft_shared_replace(team->known.keys + slot, FREE_SLOT, key);
    while (weft_team_ballot(team->warp, (held != FREE_SLOT) & (held != key))) {
        if ((held != FREE_SLOT) & (held != key)) {
            slot = (slot + 1) & ((1U << slot_bits) - 1);
            held = weft_shared_replace(team->known.keys + slot, FREE_SLOT, key);
        }
    }
    *is_new = held != key;
    return slot;
}

/* An entry of A, and a lane's entry in the row of B that it names. */
typedef struct term {
    uint32_t left, at, end;
    double factor;
    uint32_t column; /* FREE_SLOT past the end */
    double value;
} term;

WEFT_STEP void load_term(const product *p, pass kind, term *t) {
    t->column = t->at < t->end ? (uint32_t)p->b.columns[t->at] : FREE_SLOT;
    t->value = kind & ADD_SCALARS && t->at < t->end ? p->b.values[t->at] : 0;
}

/* The term of the entry that lane `nth` of the team holds. */
WEFT_STEP term term_of_lane(pass kind, const row_team *team, const term *own, int nth) {
    int from = team->warp.lane - team->lane + nth;
    term t = {own->left - team->lane + nth,
              weft_team_read(team->warp, own->at, from) + team->lane,
              weft_team_read(team->warp, own->end, from),
              0,
              FREE_SLOT,
              0};
    if (kind & ADD_SCALARS)
        t.factor = weft_team_read(team->warp, own->factor, from);
    return t;
}

/* The row of C so far. */
typedef struct output {
    weft_block_sides sides;
    uint32_t first, length;
} output;

WEFT_STEP void add_block_term(const product *p, const table *known, const output *c, term t,
                              uint32_t slot, bool is_new) {
    weft_block_sides s = c->sides;
    int64_t out = c->first + known->links[slot];
    if (is_new)
        p->c.columns[out] = (int32_t)t.column;
    weft_add_block_product(s, p->a.values + (int64_t)t.left * s.height * s.depth,
                           p->b.values + (int64_t)t.at * s.depth * s.width, is_new,
                           p->c.values + out * s.height * s.width);
}

/* Counting stops once the row is too long for the table. */
WEFT_STEP void take_term(const product *p, pass kind, const row_team *team, term t, output *c) {
    const table *known = &team->known;
    bool is_new;
    t.column = kind & COUNT && c->length > p->tier.longest ? FREE_SLOT : t.column;
    uint32_t slot = find_slot(team, p->tier.slot_bits, t.column, &is_new);
    uint32_t newcomers = weft_team_ballot(team->warp, is_new) & team->members;
    uint32_t place = c->length + weft_count_bits(newcomers & ((1U << team->warp.lane) - 1));
    c->length += weft_count_bits(newcomers);
    if (kind == COUNT)
        return;
    if (is_new)
        known->links[kind & ADD_SCALARS ? place : slot] = kind & ADD_SCALARS ? slot : place;
    if (kind & ADD_SCALARS) {
        double sum = 0;
        if (t.column != FREE_SLOT && !is_new)
            sum = known->sums[slot];
        if (t.column != FREE_SLOT)
            known->sums[slot] = fma(t.factor, t.value, sum);
    } else if (t.column != FREE_SLOT) {
        add_block_term(p, known, c, t, slot, is_new);
    }
    weft_team_sync(team->warp);
}

/* Each lane holds an entry of A, if it is among the `holders`. A step's loads are issued during the
 * step before it. */
WEFT_STEP void take_entries(const product *p, pass kind, const row_team *team, term own,
                            uint32_t holders, output *c) {
    term coming = term_of_lane(kind, team, &own, 0);
    load_term(p, kind, &coming);
    for (int nth = 0, is_last = 0; !is_last;) {
        term now = coming;
        bool has_room = !(kind & COUNT) || c->length <= p->tier.longest;
        if (weft_team_ballot(team->warp, has_room && now.at + team->lanes < now.end))
            coming.at = now.at < now.end ? now.at + team->lanes : now.at;
        else if (++nth < team->lanes && holders >> nth & team->leaders)
            coming = term_of_lane(kind, team, &own, nth);
        else
            is_last = 1, coming.end = 0;
        load_term(p, kind, &coming);
        take_term(p, kind, team, now, c);
    }
}

/* A negative row has no entries. */
WEFT_STEP void walk_row(const product *p, pass kind, const row_team *team, int64_t row, output *c) {
    uint32_t left = row < 0 ? 0 : p->a.row_start[row] + team->lane;
    uint32_t end = row < 0 ? 0 : p->a.row_start[row + 1], holders;
    clear_table(&p->tier, team);
    while ((holders = weft_team_ballot(team->warp, left < end))) {
        term own = {left, 0, 0, 0, FREE_SLOT, 0};
        if (left < end) {
            const uint32_t *range = p->b.row_start + p->a.columns[left];
            own.at = range[0];
            own.end = range[1];
            own.factor = kind & ADD_SCALARS ? p->a.values[left] : 0;
        }
        take_entries(p, kind, team, own, holders, c);
        left += left - team->lane < end ? team->lanes : 0;
        end = kind & COUNT && c->length > p->tier.longest ? 0 : end;
    }
}

WEFT_STEP int64_t row_of(const tier *t, int64_t nth) {
    return nth >= t->count ? -1 : t->rows ? t->rows[nth] : nth;
}

/* The tally counts the entries, the rows that are passed on, and the longest row. */
WEFT_REDUCTION(note_lengths, product) {
    int64_t row = row_of(&a->tier, i);
    uint32_t length = a->c.row_start[row];
    if (length > a->tier.longest) {
        tally->sum[1]++;
        a->passed_on[1 + weft_atomic_add(a->passed_on, 1)] = (uint32_t)row;
        return;
    }
    tally->sum[0] += length;
    weft_tally_max(tally, 0, length);
}

WEFT_STEP void write_row(const row_team *team, uint32_t length, int32_t *columns, double *values) {
    for (uint32_t place = team->lane; place < length; place += team->lanes) {
        uint32_t slot = team->known.links[place];
        columns[place] = (int32_t)team->known.keys[slot];
        values[place] = team->known.sums[slot];
    }
}

WEFT_STEP void count_share(const product *p, pass kind, int64_t worker, char *memory,
                           weft_team warp) {
    row_team team;
    int number = split_warp(&p->tier, kind, warp, memory, &team),
        rows = weft_count_bits(team.leaders);
    for (int64_t first = worker * rows; first < p->tier.count; first += p->tier.warps * rows) {
        int64_t row = row_of(&p->tier, first + number), stash = row * p->tier.longest;
        output c = {{1, 1, 1}, 0, 0};
        walk_row(p, kind, &team, row, &c);
        if (kind == COUNT_AND_ADD && row >= 0 && c.length <= p->tier.longest)
            write_row(&team, c.length, p->stashed_columns + stash, p->stashed_values + stash);
        if (team.lane == 0 && row >= 0)
            p->c.row_start[row] = c.length;
    }
}

/* Each kind of table has a call of its own, so that a GPU knows when it is in shared memory. */
WEFT_LOOP(count_rows, product) {
    if (a->tier.tables)
        count_share(a, COUNT, i, a->tier.tables + i * a->tier.table_bytes, weft_whole_warp(team));
    else
        count_share(a, COUNT, i, (char *)team.scratch, weft_whole_warp(team));
}

WEFT_LOOP(stash_rows, product) {
    count_share(a, COUNT_AND_ADD, i, (char *)team.scratch, weft_whole_warp(team));
}

WEFT_LOOP(copy_stashed, product) {
    uint32_t first = a->c.row_start[i], length = a->c.row_start[i + 1] - first;
    for (uint32_t place = team.lane; length <= a->tier.longest && place < length;
         place += team.lanes) {
        a->c.columns[first + place] = a->stashed_columns[i * a->tier.longest + place];
        a->c.values[first + place] = a->stashed_values[i * a->tier.longest + place];
    }
}

WEFT_STEP void add_share(const product *p, pass kind, int height, int depth, int width,
                         int64_t worker, char *memory, weft_team warp) {
    row_team team;
    int number = split_warp(&p->tier, kind, warp, memory, &team),
        rows = weft_count_bits(team.leaders);
    for (int64_t first = worker * rows; first < p->tier.count; first += p->tier.warps * rows) {
        int64_t row = row_of(&p->tier, first + number);
        output c = {{height, depth, width}, row < 0 ? 0 : p->c.row_start[row], 0};
        bool fits = row >= 0 && p->c.row_start[row + 1] - c.first <= p->tier.longest;
        walk_row(p, kind, &team, fits ? row : -1, &c);
        if (kind == ADD_SCALARS)
            write_row(&team, c.length, p->c.columns + c.first, p->c.values + c.first);
    }
}

WEFT_LOOP(add_scalars, product) {
    if (a->tier.tables)
        add_share(a, ADD_SCALARS, 1, 1, 1, i, a->tier.tables + i * a->tier.table_bytes,
                  weft_whole_warp(team));
    else
        add_share(a, ADD_SCALARS, 1, 1, 1, i, (char *)team.scratch, weft_whole_warp(team));
}

/* The sides of elasticity are constants, so that the compiler unrolls their blocks. */
WEFT_LOOP(add_blocks, product) {
    int height = a->a.height, depth = a->a.width, width = a->b.width;
    char *memory = a->tier.tables ? a->tier.tables + i * a->tier.table_bytes : (char *)team.scratch;
    weft_team warp = weft_whole_warp(team);
    if (height == 3 && depth == 3 && width == 6)
        add_share(a, ADD_BLOCKS, 3, 3, 6, i, memory, warp);
    else if (height == 6 && depth == 3 && width == 6)
        add_share(a, ADD_BLOCKS, 6, 3, 6, i, memory, warp);
    else if (height == 6 && depth == 6 && width == 6)
        add_share(a, ADD_BLOCKS, 6, 6, 6, i, memory, warp);
    else
        add_share(a, ADD_BLOCKS, height, depth, width, i, memory, warp);
}

#ifndef __CUDACC__
#include "sparse/csr/pattern.h"

enum {
    TIER_BITS = 2, /* by which the tables grow */
    MAX_TIERS = 16,
    WARP_BITS = 5,
    WARP_SCRATCH_BYTES = 9 << 10, /* with more, too few warps fit on a multiprocessor */
    MIN_SLOT_BITS = 4,
    MAX_FIRST_SLOT_BITS = 10,
    MAX_SLOT_BITS = 31,
    SMALL_STASH = 1 << 24, /* entries */
    FEW_ROWS = 1 << 14,    /* which leave a GPU's shared memory idle */
    TABLES_BYTES = 1 << 26 /* outside the scratch, unless one table is larger */
};

/* An odd multiple of 16 bytes spreads the rows of a warp over the banks of shared memory. */
static int64_t bytes_of_table(int slot_bits, bool with_sums) {
    size_t slot_bytes = sizeof(uint32_t) + (with_sums ? sizeof(double) + sizeof(uint32_t) : 0);
    return (int64_t)slot_bytes << slot_bits | 16;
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

/* Where the rows of C fit in little room, as in a Galerkin product's second half, one pass does.
 * Two do without that room. */
static void open_stash(weft_spgemm_job *job, product *p, const tier *first) {
    int64_t room = first->count * first->longest;
    if (!job->is_counted && !weft_spgemm_has_blocks(job) &&
        room <= weft_max(SMALL_STASH, 2 * job->b.entries) &&
        weft_take(&job->temporary, &p->stashed_values, room, sizeof(double) + sizeof(int32_t)) ==
            WEFT_OK)
        p->stashed_columns = (int32_t *)(p->stashed_values + room);
}

static weft_status count_tier(const weft_spgemm_job *job, product *p, const tier *t,
                              weft_tally *tally) {
    bool stashes = p->stashed_values && !t->rows;
    weft_range warps = use_tier(p, t, stashes);
    if (!job->is_counted)
        WEFT_TRY(weft_for_each(job->work->stream, stashes ? &stash_rows : &count_rows, warps, p));
    return weft_tally_each(job->work->stream, &note_lengths, weft_items(t->count), p, tally);
}

static weft_status add_tier(const weft_spgemm_job *job, product *p, const tier *t) {
    weft_range warps = use_tier(p, t, true);
    if (p->stashed_values && !t->rows)
        return weft_for_each(job->work->stream, &copy_stashed,
                             weft_teams(t->count, p->c.entries, 2), p);
    return weft_for_each(job->work->stream,
                         weft_spgemm_has_blocks(job) ? &add_blocks : &add_scalars, warps, p);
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
        WEFT_TRY(count_tier(job, p, t, &tally));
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
    open_stash(job, &p, tiers);
    WEFT_TRY(count(job, &p, tiers));
    WEFT_TRY(weft_spgemm_lay_out(job));
    p.c = job->c;
    for (const tier *t = tiers; t->count > 0; t++)
        WEFT_TRY(add_tier(job, &p, t));
    return WEFT_OK;
}

#endif
