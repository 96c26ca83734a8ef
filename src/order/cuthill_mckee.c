/* The Cuthill-McKee order, level by level. A node is a group of rows, and has the edges of its
 * first row.
 *
 * A new node belongs to the first of the frontier that points to it, which an atomic minimum finds
 * whatever the timing. A level is then listed by parent, and each parent's children ascend. The
 * frontier's bounds stay on the device, so the host waits only once in a batch of levels.
 *
 * The first few components are searched from one end each. If there are more, or if one has too
 * many levels, ever more seeds grow side by side, which bounds the number of levels. */
#define WEFT_LOOP_SET cuthill_mckee
#include "device/parallel.h"

#include "order/square_pattern.h"

#define UNCLAIMED UINT32_MAX

enum {
    SHARES = 256 /* in which a frontier's counts are scanned */
};

/* Places in the queue. */
typedef struct span {
    uint32_t first, end;
} span;

typedef struct progress {
    span frontier, parents;
    uint32_t is_too_wide;
} progress;

typedef struct search {
    weft_square_pattern pattern;
    weft_row_groups groups;
    uint32_t nodes;
    uint32_t longest_row; /* a longer one would join distant parts, so it is not followed */
    uint32_t widest_level;
    uint32_t teams; /* that share a frontier */

    uint32_t *queue;    /* the nodes in their new order */
    uint32_t *claims;   /* by node: 1 + its parent's place, 0 for a seed, or UNCLAIMED */
    uint32_t *children; /* by place: their number */
    uint32_t *offsets;  /* by place: the children of those before it in its share */
    uint32_t *share_offsets;
    progress *state;
} search;

WEFT_STEP span edges_of(const search *s, uint32_t node) {
    const uint32_t *start = s->pattern.row_start + s->groups.first + node * s->groups.size;
    span edges = {start[0], start[1] - start[0] > s->longest_row ? start[0] : start[1]};
    return edges;
}

/* Not below `nodes` if the entry points to none. */
WEFT_STEP uint32_t node_at(const search *s, uint32_t entry) {
    int64_t row = weft_square_column(&s->pattern, entry) - s->groups.first;
    if (row < 0)
        return s->nodes;
    return s->groups.size == 1 ? (uint32_t)row : (uint32_t)row / s->groups.size;
}

WEFT_STEP bool leads_on(const search *s, uint32_t node) {
    span edges = edges_of(s, node);
    return edges.end - edges.first > s->groups.size;
}

WEFT_STEP uint32_t part_length(span whole, uint32_t parts) {
    return (whole.end - whole.first + parts - 1) / parts;
}

WEFT_STEP span part_of(span whole, uint32_t parts, int64_t part) {
    uint32_t length = part_length(whole, parts), first = whole.first + (uint32_t)part * length;
    span mine = {first, first + length < whole.end ? first + length : whole.end};
    return mine;
}

WEFT_REDUCTION(count_dense_rows, search) {
    tally->sum[0] += a->pattern.row_start[i + 1] - a->pattern.row_start[i] > a->longest_row;
}

/* A parent that takes a child from a later one corrects that one's count. */
WEFT_LOOP(claim_children, search) {
    span mine = part_of(a->state->frontier, a->teams, i);
    for (uint32_t place = mine.first; place < mine.end; place++) {
        span edges = edges_of(a, a->queue[place]);
        uint32_t won = 0;
        for (uint32_t at = edges.first + team.lane; at < edges.end; at += team.lanes) {
            uint32_t node = node_at(a, at);
            if (node >= a->nodes || weft_atomic_load(a->claims + node) <= place + 1)
                continue;
            uint32_t old = weft_atomic_min(a->claims + node, place + 1);
            won += old > place + 1;
            if (old > place + 1 && old != UNCLAIMED)
                weft_atomic_add(a->children + old - 1, UINT32_MAX);
        }
        won = weft_team_sum(team, won);
        if (team.lane == 0 && won > 0)
            weft_atomic_add(a->children + place, won);
    }
}

/* Returns the sum. */
WEFT_STEP uint32_t scan_in_team(weft_team team, const uint32_t *counts, span range,
                                uint32_t *offsets) {
    uint32_t sum = 0;
    for (uint32_t first = range.first; first < range.end; first += team.lanes) {
        uint32_t at = first + team.lane, count = at < range.end ? counts[at] : 0;
        uint32_t below = sum + weft_team_sum_below(team, count);
        if (at < range.end)
            offsets[at] = below;
        sum = weft_team_read(team, below + count, team.lanes - 1);
    }
    return sum;
}

WEFT_LOOP(scan_share, search) {
    uint32_t sum =
        scan_in_team(team, a->children, part_of(a->state->frontier, SHARES, i), a->offsets);
    if (team.lane == 0)
        a->share_offsets[i] = sum;
}

WEFT_LOOP(advance_frontier, search) {
    span shares = {0, SHARES};
    uint32_t width = scan_in_team(team, a->share_offsets, shares, a->share_offsets);
    if (team.lane != 0)
        return;
    progress *state = a->state;
    state->parents = state->frontier;
    state->frontier.first = state->frontier.end;
    if (width <= a->widest_level) {
        state->frontier.end += width;
        return;
    }
    state->is_too_wide = 1;
    state->parents = state->frontier;
}

WEFT_LOOP(list_children, search) {
    span parents = a->state->parents, mine = part_of(parents, a->teams, i);
    for (uint32_t place = mine.first; place < mine.end; place++) {
        if (a->children[place] == 0)
            continue;
        span edges = edges_of(a, a->queue[place]);
        uint32_t share = (place - parents.first) / part_length(parents, SHARES);
        uint32_t next = parents.end + a->share_offsets[share] + a->offsets[place];
        for (uint32_t first = edges.first; first < edges.end; first += team.lanes) {
            uint32_t at = first + team.lane, node = at < edges.end ? node_at(a, at) : a->nodes;
            bool is_child = node < a->nodes && a->claims[node] == place + 1 &&
                            (at == edges.first || node_at(a, at - 1) != node);
            uint32_t found = weft_team_ballot(team, is_child);
            if (is_child)
                a->queue[next + weft_count_bits(found & ((1U << team.lane) - 1))] = node;
            next += weft_count_bits(found);
        }
    }
}

typedef struct seeding {
    search s;
    span frontier; /* with the seeds, which end it */
    uint32_t seeds;
    bool takes_any;
} seeding;

WEFT_LOOP(mark_candidates, seeding) {
    a->s.offsets[i] = a->s.claims[i] == UNCLAIMED && (a->takes_any || leads_on(&a->s, (uint32_t)i));
}

WEFT_LOOP(plant_seeds, seeding) {
    uint32_t nth = a->s.offsets[i];
    if (i == 0)
        a->s.state->frontier = a->frontier;
    if (nth >= a->seeds || a->s.offsets[i + 1] == nth)
        return;
    a->s.queue[a->frontier.end - a->seeds + nth] = (uint32_t)i;
    a->s.claims[i] = 0;
}

typedef struct turning {
    search s;
    uint32_t first, last; /* the places of a component's old seed and of its new one */
} turning;

WEFT_REDUCTION(forget_component, turning) {
    uint32_t place = a->first + (uint32_t)i, node = a->s.queue[place];
    a->s.claims[node] = UNCLAIMED;
    a->s.children[place] = 0;
    if (leads_on(&a->s, node))
        weft_tally_max(tally, 0, place);
}

WEFT_LOOP(plant_last, turning) {
    uint32_t node = a->s.queue[a->last];
    span frontier = {a->first, a->first + 1};
    a->s.queue[a->first] = node;
    a->s.claims[node] = 0;
    a->s.state->frontier = frontier;
}

typedef struct expansion {
    search s;
    weft_permutation order;
} expansion;

WEFT_LOOP(list_rows, expansion) {
    weft_row_groups groups = a->s.groups;
    uint32_t row = (uint32_t)i, place = (row - groups.first) / groups.size;
    if (row >= groups.first && place < a->s.nodes)
        row += (a->s.queue[place] - place) * groups.size;
    a->order.rows[i] = row;
    a->order.places[row] = (uint32_t)i;
}

#ifndef __CUDACC__
#include "order/cuthill_mckee.h"

enum {
    LEVELS_PER_WAIT = 16,
    LEVELS_PER_ROUND = 512,
    LONE_SEEDS = 4,
    SEEDED_ROUNDS = 12,
    SEED_GROWTH = 64,
    CANDIDATES_PER_SEED = 8, /* at least, since a seed has no parent to lie next to */
    FEW_DENSE_ROWS = 8,
    ROWS_PER_DENSE_ROW = 1024,
    GPU_TEAMS = 16384,
    CPU_TEAMS = 64
};

typedef struct traversal {
    const weft_stream *stream;
    search s;
    int lanes;
    progress known; /* as of the last wait */
} traversal;

static bool has_frontier(const traversal *t) {
    return t->known.frontier.first < t->known.frontier.end;
}

static weft_status queue_level(const traversal *t) {
    weft_range parents = {t->s.teams, t->lanes, 0};
    int lanes = weft_is_gpu(t->stream->device) ? WEFT_MAX_TEAM_LANES : 1;
    WEFT_TRY(weft_for_each(t->stream, &claim_children, parents, &t->s));
    WEFT_TRY(weft_for_each(t->stream, &scan_share, (weft_range){SHARES, lanes, 0}, &t->s));
    WEFT_TRY(weft_for_each(t->stream, &advance_frontier, (weft_range){1, lanes, 0}, &t->s));
    return weft_for_each(t->stream, &list_children, parents, &t->s);
}

static weft_status grow(traversal *t) {
    int batch = weft_is_gpu(t->stream->device) ? LEVELS_PER_WAIT : 1;
    for (int level = 0; level < LEVELS_PER_ROUND && has_frontier(t); level += batch) {
        for (int i = 0; i < batch; i++)
            WEFT_TRY(queue_level(t));
        WEFT_TRY(weft_device_copy(t->stream, &t->known, t->s.state, sizeof t->known));
    }
    return WEFT_OK;
}

/* Adds the first nodes that are left to the frontier. */
static weft_status plant(traversal *t, int64_t wanted, bool takes_any) {
    seeding planting = {t->s, .takes_any = takes_any};
    int64_t candidates;
    if (t->known.frontier.end == t->s.nodes)
        return WEFT_OK;
    WEFT_TRY(weft_for_each(t->stream, &mark_candidates, weft_items(t->s.nodes), &planting));
    WEFT_TRY(weft_scan(t->stream, t->s.offsets, t->s.nodes, &candidates));
    planting.seeds = (uint32_t)weft_min(
        wanted, takes_any ? candidates : weft_ceil_div(candidates, CANDIDATES_PER_SEED));
    t->known.frontier.end += planting.seeds;
    planting.frontier = t->known.frontier;
    return weft_for_each(t->stream, &plant_seeds, weft_items(t->s.nodes), &planting);
}

/* The levels are narrowest from the rim of a component, which a first search ends on. */
static weft_status search_component(traversal *t) {
    turning turn = {t->s, t->known.frontier.first, 0};
    weft_tally tally;
    WEFT_TRY(grow(t));
    if (has_frontier(t) || t->known.is_too_wide)
        return WEFT_OK;
    WEFT_TRY(weft_tally_each(t->stream, &forget_component,
                             weft_items(t->known.frontier.end - turn.first), &turn, &tally));
    turn.last = (uint32_t)tally.max[0];
    WEFT_TRY(weft_for_each(t->stream, &plant_last, weft_items(1), &turn));
    t->known.frontier = (span){turn.first, turn.first + 1};
    return grow(t);
}

static weft_status traverse(traversal *t) {
    for (int seed = 0; seed < LONE_SEEDS && !has_frontier(t); seed++) {
        WEFT_TRY(plant(t, 1, false));
        if (!has_frontier(t))
            break;
        WEFT_TRY(search_component(t));
        if (t->known.is_too_wide)
            return WEFT_OK;
    }
    t->s.widest_level = t->s.nodes;
    for (int64_t round = 0, seeds = 1; round < SEEDED_ROUNDS; round++) {
        seeds = weft_min(seeds * SEED_GROWTH, t->s.nodes);
        WEFT_TRY(plant(t, seeds, false));
        if (!has_frontier(t))
            break;
        WEFT_TRY(grow(t));
    }
    return plant(t, t->s.nodes, true);
}

/* A level of a mesh is a surface, so it has about the nodes to the power of two thirds. */
static uint32_t widest_level_of(int64_t nodes) {
    double side = cbrt((double)nodes);
    return (uint32_t)weft_min(nodes / 3 + 1, weft_max(nodes / 8, (int64_t)(16 * side * side)));
}

static void set_limits(traversal *t) {
    search *s = &t->s;
    int64_t rows = s->pattern.rows, mean_row = s->pattern.entries / weft_max(rows, 1);
    s->nodes = (uint32_t)(weft_max(0, rows - s->groups.first) / s->groups.size);
    s->longest_row = (uint32_t)weft_min(16 * mean_row + 64, UINT32_MAX);
    s->widest_level = widest_level_of(s->nodes);
    s->teams = (uint32_t)weft_min(weft_is_gpu(t->stream->device) ? GPU_TEAMS : CPU_TEAMS,
                                  s->widest_level + 1);
    t->lanes = weft_teams(rows, s->pattern.entries, 2).lanes;
}

static weft_status begin(weft_workspace *work, search *s) {
    WEFT_TRY(WEFT_TAKE(work, s->queue, s->nodes));
    WEFT_TRY(WEFT_TAKE_FILLED(work, s->claims, s->nodes, 0xff));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, s->children, s->nodes));
    WEFT_TRY(WEFT_TAKE(work, s->offsets, s->nodes + 1));
    WEFT_TRY(WEFT_TAKE(work, s->share_offsets, SHARES));
    return WEFT_TAKE_ZEROED(work, s->state, 1);
}

static weft_status find_order(weft_workspace *work, weft_workspace *own, traversal *t,
                              weft_permutation *order) {
    int64_t rows = t->s.pattern.rows;
    weft_tally dense;
    set_limits(t);
    /* The hubs of a power-law graph hold it together, so the rest says nothing about its shape. */
    WEFT_TRY(weft_tally_each(t->stream, &count_dense_rows, weft_items(rows), &t->s, &dense));
    if (dense.sum[0] > FEW_DENSE_ROWS + rows / ROWS_PER_DENSE_ROW)
        return WEFT_OK;
    WEFT_TRY(begin(own, &t->s));
    WEFT_TRY(traverse(t));
    if (t->known.is_too_wide)
        return WEFT_OK;
    WEFT_TRY(WEFT_TAKE(work, order->rows, rows));
    WEFT_TRY(WEFT_TAKE(work, order->places, rows));
    return weft_for_each(t->stream, &list_rows, weft_items(rows), &(expansion){t->s, *order});
}

weft_status weft_cuthill_mckee(weft_workspace *work, const weft_square_pattern *pattern,
                               weft_row_groups groups, weft_permutation *order) {
    weft_workspace own = {.stream = work->stream};
    traversal t = {work->stream, .s = {.pattern = *pattern, .groups = groups}};
    *order = (weft_permutation){0};
    weft_status status = find_order(work, &own, &t, order);
    weft_workspace_close(&own);
    return status;
}

#endif
