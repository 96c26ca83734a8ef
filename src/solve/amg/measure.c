/* One pass over a level's matrix for its diagonal, its row sums and the bounds of its values. */
#define WEFT_LOOP_SET amg_measure
#include "device/parallel.h"

#include "solve/amg/dense.h"
#include "solve/row_statistics.h"
#include "sparse/csr/block_csr.h"

/* A row sum below minus this share of the diagonal shows that the constant is far from null. */
#define NEGATIVE_SUM 0.02

enum {
    NEGATIVE_DIAGONALS,
    NEGATIVE_SUMS,
    BANDWIDTH = 0,
    GERSHGORIN = 0,
    MINUS_LEAST_DIAGONAL,
    LARGEST_DIAGONAL,
    LARGEST_LINK
};

typedef struct measuring {
    weft_block_csr m;
    const double *noise_scales; /* null on the finest level */
    double rounding;
    bool is_definite;
    uint32_t *is_coupled;
    double *diagonal, *row_sums, *inverse_blocks;
} measuring;

/* Returns the diagonal, or 0 if it is only rounding errors. */
WEFT_STEP double note_unknown(const measuring *a, int64_t at, double diagonal, double others,
                              double noise, weft_tally *tally) {
    if (a->noise_scales &&
        (a->is_definite ? diagonal : fabs(diagonal)) <= noise * a->noise_scales[at])
        diagonal = 0;
    a->diagonal[at] = diagonal;
    a->is_coupled[at] = diagonal > 0 && others > WEFT_DOMINATED * diagonal;
    if (diagonal == 0)
        return 0;
    tally->sum[NEGATIVE_DIAGONALS] += diagonal < 0;
    weft_tally_real_max(tally, MINUS_LEAST_DIAGONAL, -fabs(diagonal));
    weft_tally_real_max(tally, LARGEST_DIAGONAL, fabs(diagonal));
    weft_tally_real_max(tally, LARGEST_LINK, others);
    return diagonal;
}

WEFT_REDUCTION(measure_scalars, measuring) {
    uint32_t end = a->m.row_start[i + 1], place = 0;
    double sum = 0, others = 0;
    for (uint32_t at = a->m.row_start[i] + team.lane; at < end; at += team.lanes) {
        int64_t distance = a->m.columns[at] - i;
        bool is_diagonal = distance == 0;
        place = is_diagonal ? at + 1 : place;
        sum += a->m.values[at];
        others += is_diagonal ? 0 : fabs(a->m.values[at]);
        weft_tally_max(tally, BANDWIDTH, distance < 0 ? -distance : distance);
    }
    place = weft_team_max(team, place);
    sum = weft_team_sum_double(team, sum);
    others = weft_team_sum_double(team, others);
    if (team.lane > 0)
        return;
    double diagonal = place ? a->m.values[place - 1] : 0;
    if (place && fabs(sum) < a->rounding * fabs(diagonal)) {
        a->m.values[place - 1] = diagonal -= sum;
        sum = 0;
    }
    a->row_sums[i] = sum;
    if (note_unknown(a, i, diagonal, others, WEFT_AMG_SCALAR_NOISE, tally) == 0)
        return;
    tally->sum[NEGATIVE_SUMS] += sum / diagonal < -NEGATIVE_SUM;
    weft_tally_real_max(tally, GERSHGORIN, 1 + others / fabs(diagonal));
}

WEFT_REDUCTION(measure_blocks, measuring) {
    int size = a->m.height, area = size * size;
    double own[WEFT_MAX_BLOCK_SIDE * WEFT_MAX_BLOCK_SIDE] = {0}, others[WEFT_MAX_BLOCK_SIDE] = {0};
    for (uint32_t at = a->m.row_start[i]; at < a->m.row_start[i + 1]; at++) {
        const double *block = a->m.values + (int64_t)at * area;
        for (int k = 0; a->m.columns[at] == i && k < area; k++)
            own[k] = block[k];
        for (int r = 0; a->m.columns[at] != i && r < size; r++)
            for (int c = 0; c < size; c++)
                others[r] += fabs(block[r * size + c]);
    }
    for (int r = 0; r < size; r++)
        note_unknown(a, i * size + r, own[r * size + r], others[r], WEFT_AMG_BLOCK_NOISE, tally);
    weft_amg_invert(own, size, (a->noise_scales ? a->noise_scales : a->diagonal) + i * size,
                    WEFT_AMG_BLOCK_NOISE, a->is_definite);
    for (int k = 0; k < area; k++)
        a->inverse_blocks[i * area + k] = own[k];
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"

static weft_status reserve(const weft_amg_level *level, bool has_blocks, weft_amg_matrix *m) {
    size_t node_bytes = (size_t)level->size * sizeof(double);
    WEFT_TRY(weft_take(&m->work, &m->diagonal, level->nodes, node_bytes));
    WEFT_TRY(weft_amg_take(&m->work, &level->halo, &m->is_coupled,
                           (size_t)level->size * sizeof *m->is_coupled));
    if (has_blocks)
        return WEFT_TAKE(&m->work, m->inverse_blocks, level->nodes * level->size * level->size);
    return WEFT_TAKE(&m->work, m->row_sums, level->nodes);
}

weft_status weft_amg_measure(weft_amg_setup *s, const weft_amg_level *level, double rounding,
                             weft_amg_matrix *m) {
    bool has_blocks = s->hierarchy->has_blocks;
    weft_tally tally;
    if (!m->diagonal)
        WEFT_TRY(reserve(level, has_blocks, m));
    measuring arguments = {m->a,          m->noise_scales, rounding,    s->is_symmetric,
                           m->is_coupled, m->diagonal,     m->row_sums, m->inverse_blocks};
    WEFT_TRY(weft_tally_each(s->stream, has_blocks ? &measure_blocks : &measure_scalars,
                             has_blocks ? weft_items(level->nodes) : weft_amg_teams(level),
                             &arguments, &tally));
    m->bandwidth = weft_max(0, tally.max[BANDWIDTH]);
    WEFT_TRY(weft_amg_merge(&s->ranks, &tally));
    m->gershgorin = has_blocks ? INFINITY : fmax(1, tally.real_max[GERSHGORIN]);
    m->least_diagonal = -tally.real_max[MINUS_LEAST_DIAGONAL];
    m->largest_diagonal = tally.real_max[LARGEST_DIAGONAL];
    m->largest_link = tally.real_max[LARGEST_LINK];
    m->negative_diagonals = tally.sum[NEGATIVE_DIAGONALS];
    m->negative_sums = tally.sum[NEGATIVE_SUMS];
    return WEFT_OK;
}

#endif
