/* The smoothed prolongator of a scalar level (Vanek, Mandel and Brezina, 1996): one damped Jacobi
 * step over the strong links, applied to the aggregates' indicator vectors.
 *
 * A row keeps its largest few weights, rounded so that their sum stays. So the constant vector is
 * still interpolated exactly, and a row fits in one load. */
#define WEFT_LOOP_SET amg_prolongator
#include "device/parallel.h"

#include "solve/amg/storage.h"
#include "sparse/csr/block_csr.h"

#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

#define NO_AGGREGATE UINT32_MAX

enum {
    CANDIDATES = 8 /* the aggregates that a row weighs up; it ignores any that it meets later */
};

typedef struct smoothing {
    weft_block_csr m, p;
    const float *thresholds;
    const uint32_t *aggregates;
    const double *row_sums;
    double scale;
    float damping;
    /* Each row's entries, until the rows are counted. */
    weft_amg_quad *chosen;
    uint32_t *units; /* a byte for each */
} smoothing;

/* All loops over these have constant bounds, which keeps them in a GPU's registers. */
typedef struct candidates {
    uint32_t aggregates[CANDIDATES];
    float weights[CANDIDATES];
} candidates;

WEFT_STEP void add_candidate(candidates *c, uint32_t aggregate, float weight) {
    bool is_placed = false;
    UNROLLED for (int k = 0; k < CANDIDATES; k++) {
        bool fits =
            !is_placed && (c->aggregates[k] == aggregate || c->aggregates[k] == NO_AGGREGATE);
        if (fits) {
            c->aggregates[k] = aggregate;
            c->weights[k] += weight;
#ifndef __CUDACC__
            return;
#endif
        }
        is_placed |= fits;
    }
}

/* Moves the largest of those from `front` to `last` to the front. */
WEFT_STEP void bubble_up(candidates *c, int front, int last) {
    UNROLLED for (int k = last; k > front; k--) {
        bool swaps = c->weights[k] > c->weights[k - 1];
        float weight = c->weights[k];
        uint32_t aggregate = c->aggregates[k];
        c->weights[k] = swaps ? c->weights[k - 1] : weight;
        c->aggregates[k] = swaps ? c->aggregates[k - 1] : aggregate;
        c->weights[k - 1] = swaps ? weight : c->weights[k - 1];
        c->aggregates[k - 1] = swaps ? aggregate : c->aggregates[k - 1];
    }
}

/* Afterwards the first quad has the largest, and starts with the largest of all. */
WEFT_STEP void select_largest(candidates *c) {
    if (c->aggregates[WEFT_AMG_QUAD] == NO_AGGREGATE) {
        bubble_up(c, 0, WEFT_AMG_QUAD - 1);
        return;
    }
    UNROLLED for (int front = 0; front < WEFT_AMG_QUAD; front++) {
        bubble_up(c, front, CANDIDATES - 1);
    }
}

/* Returns the sum of the row. Weak links are added to the diagonal, but a link to a node without an
 * aggregate is to a fixed value, and stays. */
WEFT_STEP float weigh_aggregates(const smoothing *a, int64_t row, candidates *c) {
    float least = a->thresholds[row], strong = 0;
    float leak = (float)(a->scale * a->row_sums[row]);
    leak = leak > 0 ? leak : 0;
    for (uint32_t at = a->m.row_start[row]; at < a->m.row_start[row + 1]; at++) {
        float link = (float)(-a->scale * a->m.values[at]);
        uint32_t aggregate = a->aggregates[a->m.columns[at]];
        if (aggregate == NO_AGGREGATE) {
            leak += link > 0 ? link : 0;
        } else if (link >= least && link > 0 && a->m.columns[at] != row) {
            strong += link;
            add_candidate(c, aggregate, link);
        }
    }
    if (strong == 0)
        return c->weights[0] = 1;
    c->weights[0] += (leak + strong) * (1 - a->damping) / a->damping;
    return 1 - a->damping * leak / (leak + strong);
}

WEFT_LOOP(choose_weights, smoothing) {
    candidates c;
    UNROLLED for (int k = 0; k < CANDIDATES; k++) {
        c.aggregates[k] = k ? NO_AGGREGATE : a->aggregates[i];
        c.weights[k] = 0;
    }
    float sum = c.aggregates[0] == NO_AGGREGATE ? 0 : weigh_aggregates(a, i, &c), kept = 0;
    select_largest(&c);
    UNROLLED for (int k = 0; k < WEFT_AMG_QUAD; k++) {
        kept += c.weights[k];
    }
    uint32_t left = (uint32_t)(sum * WEFT_AMG_WEIGHT_UNITS + 0.5F), units = 0, count = 0;
    weft_amg_quad chosen;
    float to_units = kept > 0 ? (float)left / kept : 0;
    UNROLLED for (int k = WEFT_AMG_QUAD - 1; k >= 0; k--) {
        uint32_t own = k ? (uint32_t)(c.weights[k] * to_units + 0.5F) : left;
        own = own < left ? own : left;
        left -= own;
        units |= own << 8 * k;
        count += own > 0;
        chosen.words[k] = c.aggregates[k];
    }
    a->chosen[i] = chosen;
    a->units[i] = units;
    a->p.row_start[i] = count;
}

/* A lane for each chosen weight. */
WEFT_LOOP(list_weights, smoothing) {
    uint32_t all = a->units[i / WEFT_AMG_QUAD], to = a->p.row_start[i / WEFT_AMG_QUAD];
    uint32_t units = all >> 8 * (i % WEFT_AMG_QUAD) & 0xff;
    for (int k = 0; k < WEFT_AMG_QUAD - 1; k++)
        to += k < i % WEFT_AMG_QUAD && (all >> 8 * k & 0xff);
    if (units == 0)
        return;
    a->p.columns[to] = (int32_t)a->chosen[i / WEFT_AMG_QUAD].words[i % WEFT_AMG_QUAD];
    a->p.values[to] = units * (1.0 / WEFT_AMG_WEIGHT_UNITS);
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"

/* Over the largest eigenvalue. It is above the usual 4/3 where rows are cut short, as all but a
 * line's are. */
static double damping_of(const weft_amg_level *level) {
    return level->total_entries <= 3 * level->total_nodes ? 4.0 / 3 : 1.5;
}

weft_status weft_amg_smooth_weights(weft_amg_setup *s, weft_workspace *work,
                                    const weft_amg_level *level, const weft_amg_matrix *m,
                                    weft_amg_aggregates aggregates, weft_block_csr *p) {
    smoothing a = {m->a,
                   {.rows = level->nodes, .height = 1, .width = 1},
                   aggregates.thresholds,
                   aggregates.of_node,
                   m->row_sums,
                   fabs(s->hierarchy->scale),
                   .damping = (float)fmin(1, damping_of(level) / level->op.largest_eigenvalue)};
    WEFT_TRY(WEFT_TAKE(work, a.chosen, level->nodes));
    WEFT_TRY(WEFT_TAKE(work, a.units, level->nodes));
    WEFT_TRY(WEFT_TAKE(work, a.p.row_start, level->nodes + 1));
    WEFT_TRY(weft_for_each(s->stream, &choose_weights, weft_items(level->nodes), &a));
    WEFT_TRY(weft_scan(s->stream, a.p.row_start, level->nodes, &a.p.entries));
    WEFT_TRY(weft_block_csr_reserve(work, &a.p));
    WEFT_TRY(weft_for_each(s->stream, &list_weights, weft_items(level->nodes * WEFT_AMG_QUAD), &a));
    weft_give_back(work, a.chosen);
    weft_give_back(work, a.units);
    *p = a.p;
    return WEFT_OK;
}

#endif
