/* The search for a near-null vector that a symmetric scaling has hidden, as in adaptive smoothed
 * aggregation (Brezina and others, 2004). Jacobi sweeps on A v = 0 remove what is rough from a
 * guess, and each coarser level removes what is rough there. */
#define WEFT_LOOP_SET amg_scaling
#include "device/parallel.h"

#include "sparse/csr/block_csr.h"

#define DAMPING 0.7
/* An element stays within this factor of its guess, so that it never reaches 0. */
#define MAX_DRIFT 1e3

typedef struct smoothing {
    weft_block_csr m;
    const double *diagonal, *row_sums;
    bool is_finest;
    double *from, *to;
} smoothing;

WEFT_STEP double guess_of(const smoothing *a, int64_t row) {
    return a->is_finest && a->diagonal[row] > 0 ? 1 / sqrt(a->diagonal[row]) : 1;
}

WEFT_STEP double multiply_row(const smoothing *a, int64_t row, weft_team team) {
    double sum = 0;
    for (uint32_t at = a->m.row_start[row] + team.lane; at < a->m.row_start[row + 1];
         at += team.lanes)
        sum += a->m.values[at] * a->from[a->m.columns[at]];
    return weft_team_sum_double(team, sum);
}

WEFT_LOOP(guess, smoothing) {
    a->from[i] = guess_of(a, i);
}

WEFT_LOOP(smooth, smoothing) {
    double product = multiply_row(a, i, team), start = guess_of(a, i);
    double next = a->diagonal[i] > 0 ? a->from[i] - DAMPING * product / a->diagonal[i] : start;
    if (team.lane == 0)
        a->to[i] = fmin(fmax(next, start / MAX_DRIFT), start * MAX_DRIFT);
}

/* Counts the rows in which a vector is nearly null: the smoothed one, and the constant. */
WEFT_REDUCTION(compare, smoothing) {
    const double small = 0.01;
    double product = multiply_row(a, i, team);
    if (team.lane > 0)
        return;
    tally->sum[0] += fabs(product) < small * a->diagonal[i] * a->from[i];
    tally->sum[1] += fabs(a->row_sums[i]) < small * a->diagonal[i];
}

WEFT_LOOP(scale_row, smoothing) {
    for (uint32_t at = a->m.row_start[i] + team.lane; at < a->m.row_start[i + 1]; at += team.lanes)
        a->to[at] = a->m.values[at] * (a->from[i] * a->from[a->m.columns[at]]);
}

WEFT_LOOP(scale_noise, smoothing) {
    a->to[i] *= a->from[i] * a->from[i];
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"

enum {
    SWEEPS = 30
};

static weft_status find(weft_amg_setup *s, weft_workspace *work, weft_amg_level *level, smoothing v,
                        bool is_wanted) {
    weft_tally tally;
    WEFT_TRY(WEFT_AMG_TAKE(work, &level->halo, v.from));
    WEFT_TRY(WEFT_AMG_TAKE(work, &level->halo, v.to));
    WEFT_TRY(weft_for_each(s->stream, &guess, weft_items(level->nodes), &v));
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double *smoothed = v.to;
        WEFT_TRY(WEFT_AMG_FILL(&s->ranks, &level->halo, v.from));
        WEFT_TRY(weft_for_each(s->stream, &smooth, weft_amg_teams(level), &v));
        v.to = v.from;
        v.from = smoothed;
    }
    WEFT_TRY(WEFT_AMG_FILL(&s->ranks, &level->halo, v.from));
    WEFT_TRY(weft_tally_each(s->stream, &compare, weft_amg_teams(level), &v, &tally));
    WEFT_TRY(weft_amg_merge(&s->ranks, &tally));
    if (!is_wanted && tally.sum[0] < tally.sum[1] + level->total_nodes / 4)
        return WEFT_OK;
    const weft_amg_halo *halo = &level->halo;
    WEFT_TRY(WEFT_TAKE_COPY(&level->held, level->scaling, v.from - halo->lower,
                            halo->lower + halo->own + halo->upper));
    level->scaling += halo->lower;
    return WEFT_OK;
}

weft_status weft_amg_find_scaling(weft_amg_setup *s, weft_amg_level *level,
                                  const weft_amg_matrix *m, bool is_wanted) {
    weft_workspace work = {.stream = s->stream};
    smoothing v = {m->a, m->diagonal, m->row_sums, .is_finest = level == s->hierarchy->levels};
    weft_status status = find(s, &work, level, v, is_wanted);
    weft_workspace_close(&work);
    return status;
}

weft_status weft_amg_apply_scaling(weft_amg_setup *s, const weft_amg_level *level,
                                   weft_amg_matrix *m) {
    smoothing v = {m->a, .from = level->scaling};
    WEFT_TRY(WEFT_TAKE(&m->work, v.to, m->a.entries));
    WEFT_TRY(weft_for_each(s->stream, &scale_row, weft_amg_teams(level), &v));
    weft_give_back(&m->work, m->a.values);
    m->a.values = v.to;
    v.to = m->noise_scales;
    return v.to ? weft_for_each(s->stream, &scale_noise, weft_items(level->nodes), &v) : WEFT_OK;
}

#endif
