/* Aggregation. A node depends on its strongest links, and a link is mutual if both its nodes depend
 * on it. The roots are a distance-2 maximal independent set of the mutual links (Bell, Dalton and
 * Olson, 2012). Their neighbours join them, and each other node follows its strongest link. So no
 * aggregate joins two stiff regions through a soft one.
 *
 * Priorities are hashes of global numbers, and ghosts take part, so the aggregates cross the ranks
 * and do not depend on them. */
#define WEFT_LOOP_SET amg_aggregate
#include "device/parallel.h"

#include "sparse/csr/block_csr.h"

#define NO_AGGREGATE UINT32_MAX

/* A node's state is its priority while it is undecided, and then one of these. */
#define OUT 0U
#define ROOT UINT32_MAX
/* A row whose links add up to less than this share of its diagonal is held in place by the rest. It
 * would pin down any aggregate that it joined. */
#define ANCHORED 0.02F
/* A positive entry cancels the links around it, as those to the corners of a stretched element. So
 * a strong link must exceed this share of it, but need not exceed that share of the strongest. */
#define SHARE_OF_POSITIVE 0.7F
#define MAX_SHARE 0.4F

typedef struct graph {
    weft_block_csr m;
    const uint32_t *is_coupled;
    const double *diagonal;
    double scale;
    float strong_share; /* of a node's strongest link */
    int64_t first;
    float *strengths;  /* by entry */
    float *thresholds; /* by node: from which its links are strong, or 0 if none is */
    int32_t *mutual;   /* the columns, with the row itself in place of all others */
    uint32_t *states;
    uint32_t *nearby;    /* the greatest state within one link */
    uint32_t *undecided; /* or null; a round sets it if it leaves any */
    uint32_t *numbers;
    uint32_t *joined, *next_joined; /* a node's aggregate, or NO_AGGREGATE */
    uint32_t first_aggregate;
} graph;

/* A bijection of 31 bits, so that nodes less than 2^31 apart never tie. */
WEFT_STEP uint32_t priority_of(int64_t node) {
    const uint32_t mask = (1U << 31) - 1;
    uint32_t bits = (uint32_t)node & mask;
    for (int round = 0; round < 3; round++) {
        bits = (bits * 0x2c9277b5U + 0x3c6ef35fU) & mask;
        bits ^= bits >> 15;
    }
    return bits + 1;
}

/* A negative entry's size, or a block's Frobenius norm. Unknowns that the smoother settles have no
 * links. */
WEFT_STEP float strength_of(const graph *g, int size, int64_t row, uint32_t at) {
    int64_t column = g->m.columns[at];
    if (column == row)
        return 0;
    if (size == 0)
        return g->is_coupled[row] && g->is_coupled[column] ? (float)(-g->scale * g->m.values[at])
                                                           : 0;
    const double *block = g->m.values + (int64_t)at * size * size;
    double squares = 0;
    for (int r = 0; r < size; r++) {
        for (int c = 0; c < size; c++) {
            bool counts = g->is_coupled[row * size + r] && g->is_coupled[column * size + c];
            double scaled = counts ? g->scale * block[r * size + c] : 0;
            squares += scaled * scaled;
        }
    }
    return (float)sqrt(squares);
}

WEFT_STEP float threshold_of(const graph *g, float strongest, float positive) {
    float usual = g->strong_share * strongest, raised = SHARE_OF_POSITIVE * positive;
    raised = raised < MAX_SHARE * strongest ? raised : MAX_SHARE * strongest;
    return raised > usual ? raised : usual;
}

/* A size of 0 stands for a scalar level. */
WEFT_STEP void weigh_row(const graph *g, int size, int64_t row, weft_team team) {
    float strongest = 0, positive = 0, total = 0;
    for (uint32_t at = g->m.row_start[row] + team.lane; at < g->m.row_start[row + 1];
         at += team.lanes) {
        float strength = g->strengths[at] = strength_of(g, size, row, at);
        strongest = strength > strongest ? strength : strongest;
        positive = -strength > positive ? -strength : positive;
        total += strength > 0 ? strength : 0;
    }
    float threshold =
        threshold_of(g, weft_team_max_float(team, strongest), weft_team_max_float(team, positive));
    total = weft_team_sum_float(team, total);
    if (team.lane == 0)
        g->thresholds[row] =
            size == 0 && total < ANCHORED * g->scale * g->diagonal[row] ? 0 : threshold;
}

WEFT_LOOP(weigh_links, graph) {
    weigh_row(a, 0, i, team);
}

WEFT_LOOP(weigh_blocks, graph) {
    weigh_row(a, a->m.height, i, team);
}

WEFT_LOOP(keep_mutual, graph) {
    bool has_mutual = false;
    float own = a->thresholds[i];
    for (uint32_t at = a->m.row_start[i] + team.lane; at < a->m.row_start[i + 1];
         at += team.lanes) {
        int32_t column = a->m.columns[at];
        float strength = a->strengths[at], other = a->thresholds[column];
        bool is_mutual = own > 0 && other > 0 && strength >= (other > own ? other : own);
        a->mutual[at] = is_mutual ? column : (int32_t)i;
        has_mutual |= is_mutual;
    }
    has_mutual = weft_team_ballot(team, has_mutual);
    if (team.lane > 0)
        return;
    a->states[i] = has_mutual ? priority_of(a->first + i) : OUT;
    a->nearby[i] = 1;
}

WEFT_STEP uint32_t greatest_near(const graph *g, const uint32_t *words, int64_t row,
                                 weft_team team) {
    uint32_t greatest = words[row], end = g->m.row_start[row + 1];
    for (uint32_t at = g->m.row_start[row] + team.lane; at < end; at += team.lanes) {
        uint32_t word = words[g->mutual[at]];
        greatest = word > greatest ? word : greatest;
    }
    return weft_team_max(team, greatest);
}

/* Once a root is near, or nothing undecided, that stays so. */
WEFT_LOOP(look_around, graph) {
    if (a->nearby[i] == ROOT || a->nearby[i] == OUT)
        return;
    uint32_t greatest = greatest_near(a, a->states, i, team);
    if (team.lane == 0)
        a->nearby[i] = greatest;
}

WEFT_LOOP(decide, graph) {
    uint32_t state = a->states[i];
    if (state == ROOT || state == OUT)
        return;
    uint32_t greatest = a->nearby[i] == ROOT ? ROOT : greatest_near(a, a->nearby, i, team);
    weft_team_sync(team);
    if (team.lane > 0)
        return;
    if (greatest == ROOT || greatest == state)
        a->states[i] = greatest == ROOT ? OUT : ROOT;
    else if (a->undecided && !weft_atomic_load(a->undecided))
        weft_atomic_or(a->undecided, 1);
}

WEFT_LOOP(mark_roots, graph) {
    a->numbers[i] = a->states[i] == ROOT;
}

/* From here on a root's state is 1 more than its aggregate, and all others are 0. */
WEFT_LOOP(name_roots, graph) {
    a->states[i] = a->states[i] == ROOT ? a->first_aggregate + a->numbers[i] + 1 : 0;
}

WEFT_LOOP(join_roots, graph) {
    uint32_t root = a->states[i] ? a->states[i] : greatest_near(a, a->states, i, team);
    if (team.lane == 0)
        a->joined[i] = root - 1;
}

/* Counts the nodes that it joins, and those that are left though they have links. */
WEFT_REDUCTION(follow_links, graph) {
    uint32_t aggregate = a->joined[i];
    if (aggregate == NO_AGGREGATE && a->thresholds[i] > 0) {
        float needed = a->thresholds[i];
        uint64_t best = 0;
        for (uint32_t at = a->m.row_start[i] + team.lane; at < a->m.row_start[i + 1];
             at += team.lanes) {
            float strength = a->strengths[at];
            uint32_t other = a->joined[a->m.columns[at]] + 1, bits;
            __builtin_memcpy(&bits, &strength, sizeof bits);
            uint64_t offer = other && strength >= needed ? (uint64_t)bits << 32 | other : 0;
            best = offer > best ? offer : best;
        }
        aggregate = (uint32_t)weft_team_max64(team, best) - 1;
        tally->sum[0] += team.lane == 0 && aggregate != NO_AGGREGATE;
        tally->sum[1] += team.lane == 0 && aggregate == NO_AGGREGATE;
    }
    if (team.lane == 0)
        a->next_joined[i] = aggregate;
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"

enum {
    /* The entries for each of a GPU's lanes, in loops that read values and in those that do not. */
    LANE_VALUES = 4,
    LANE_COLUMNS = 16,
    /* Asking whether nodes are left makes the host wait, so several rounds go unchecked. */
    FIRST_ROUNDS = 8,
    LATER_ROUNDS = 3,
    /* Only links that grow without end along a path could need more. */
    MAX_FOLLOWING_ROUNDS = 32
};

typedef struct aggregation {
    weft_amg_setup *setup;
    const weft_amg_level *level;
    weft_workspace temporary;
    graph graph;
} aggregation;

/* Collective. Runs a loop over the nodes, and sends what it has written to the ghosts. */
static weft_status run(aggregation *g, const weft_parallel_loop *loop, int per_lane,
                       void *written) {
    weft_range range = {g->level->nodes,
                        weft_amg_lanes(g->level->total_nodes, g->level->total_entries, per_lane),
                        0};
    WEFT_TRY(weft_for_each(g->setup->stream, loop, range, &g->graph));
    return weft_amg_fill(&g->setup->ranks, &g->level->halo, written, sizeof(uint32_t));
}

static weft_status find_strong_links(aggregation *g, const weft_amg_matrix *m) {
    const weft_amg_halo *halo = &g->level->halo;
    graph *a = &g->graph;
    WEFT_TRY(WEFT_TAKE(&g->temporary, a->strengths, a->m.entries));
    WEFT_TRY(WEFT_TAKE(&g->temporary, a->mutual, a->m.entries));
    WEFT_TRY(WEFT_AMG_TAKE(&g->temporary, halo, a->states));
    WEFT_TRY(WEFT_AMG_TAKE(&g->temporary, halo, a->nearby));
    WEFT_TRY(weft_amg_fill(&g->setup->ranks, halo, m->is_coupled,
                           (size_t)g->level->size * sizeof *m->is_coupled));
    WEFT_TRY(run(g, g->setup->hierarchy->has_blocks ? &weigh_blocks : &weigh_links, LANE_VALUES,
                 a->thresholds));
    return run(g, &keep_mutual, LANE_VALUES, a->states);
}

/* Each round decides at least the undecided node of the highest priority. */
static weft_status find_roots(aggregation *g) {
    graph *a = &g->graph;
    for (int64_t rounds = FIRST_ROUNDS, any = 1; any; rounds = LATER_ROUNDS) {
        uint32_t *flag, undecided;
        WEFT_TRY(WEFT_TAKE_ZEROED(&g->temporary, flag, 1));
        for (int round = 1; round <= rounds; round++) {
            a->undecided = round == rounds ? flag : NULL;
            WEFT_TRY(run(g, &look_around, LANE_COLUMNS, a->nearby));
            WEFT_TRY(run(g, &decide, LANE_COLUMNS, a->states));
        }
        WEFT_TRY(weft_device_copy(g->setup->stream, &undecided, flag, sizeof undecided));
        any = undecided;
        WEFT_TOGETHER(&g->setup->ranks, weft_reduce(g->setup->ranks.ctx, &any, 1, WEFT_MAX));
    }
    return WEFT_OK;
}

/* Aggregates are numbered in the order of their roots. */
static weft_status number_roots(aggregation *g, int64_t **starts) {
    const weft_stream *stream = g->setup->stream;
    const weft_context *ctx = g->setup->ranks.ctx;
    graph *a = &g->graph;
    int64_t roots;
    WEFT_TRY(WEFT_TAKE(&g->temporary, a->numbers, a->m.rows + 1));
    WEFT_TRY(weft_for_each(stream, &mark_roots, weft_items(a->m.rows), a));
    WEFT_TRY(weft_scan(stream, a->numbers, a->m.rows, &roots));
    WEFT_TOGETHER(&g->setup->ranks, weft_starts_from_counts(ctx, roots, starts));
    if ((*starts)[ctx->ranks] >= NO_AGGREGATE)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "multigrid takes at most 4.2 billion aggregates");
    a->first_aggregate = (uint32_t)(*starts)[ctx->rank];
    WEFT_TRY(weft_for_each(stream, &name_roots, weft_items(a->m.rows), a));
    return WEFT_AMG_FILL(&g->setup->ranks, &g->level->halo, a->states);
}

static weft_status join(aggregation *g) {
    graph *a = &g->graph;
    weft_tally tally = {.sum = {1, 1}};
    WEFT_TRY(run(g, &join_roots, LANE_COLUMNS, a->joined));
    for (int round = 0; round < MAX_FOLLOWING_ROUNDS && tally.sum[0] > 0 && tally.sum[1] > 0;
         round++) {
        uint32_t *written = a->next_joined;
        WEFT_TRY(
            weft_tally_each(g->setup->stream, &follow_links, weft_amg_teams(g->level), a, &tally));
        WEFT_TRY(weft_amg_merge(&g->setup->ranks, &tally));
        WEFT_TRY(WEFT_AMG_FILL(&g->setup->ranks, &g->level->halo, written));
        a->next_joined = a->joined;
        a->joined = written;
    }
    return WEFT_OK;
}

static weft_status aggregate(aggregation *g, weft_workspace *work, const weft_amg_matrix *m,
                             int64_t **starts) {
    graph *a = &g->graph;
    WEFT_TRY(WEFT_AMG_TAKE(work, &g->level->halo, a->thresholds));
    WEFT_TRY(WEFT_AMG_TAKE(work, &g->level->halo, a->joined));
    WEFT_TRY(WEFT_AMG_TAKE(work, &g->level->halo, a->next_joined));
    WEFT_TRY(find_strong_links(g, m));
    WEFT_TRY(find_roots(g));
    WEFT_TRY(number_roots(g, starts));
    return join(g);
}

/* The share of a node's strongest link from which a link is strong. Coarse levels and blocks have
 * more links, of more varied sizes. */
static float strong_share(const weft_amg_hierarchy *h, const weft_amg_level *level) {
    return level == h->levels && !h->has_blocks ? 0.25F : 0.15F;
}

weft_status weft_amg_aggregate(weft_amg_setup *s, weft_workspace *work, const weft_amg_level *level,
                               const weft_amg_matrix *m, weft_amg_aggregates *aggregates,
                               int64_t **starts) {
    aggregation g = {s, level, .temporary.stream = s->stream,
                     .graph = {m->a, m->is_coupled, m->diagonal, fabs(s->hierarchy->scale),
                               strong_share(s->hierarchy, level), .first = level->halo.first}};
    weft_status status = aggregate(&g, work, m, starts);
    *aggregates = (weft_amg_aggregates){g.graph.joined, g.graph.thresholds};
    weft_workspace_close(&g.temporary);
    return status;
}

#endif
