/* The restriction R = P' and the Galerkin product R A P, across the ranks. A rank fetches the rows
 * of others that it needs, so each sum has all its terms in one place and in one order. */
#define WEFT_LOOP_SET amg_galerkin
#include "device/parallel.h"

#include "sparse/csr/block_csr.h"

typedef struct transposition {
    weft_block_csr p, r;
    int64_t lower; /* the rows of P that are ghosts before this rank's */
    uint32_t first_column;
    /* Sorted by key: the local column of each entry of P, or one past those; and its number. */
    uint32_t *keys, *entries;
    int32_t *rows; /* of each entry */
} transposition;

WEFT_LOOP(list_entries, transposition) {
    for (uint32_t at = a->p.row_start[i] + team.lane; at < a->p.row_start[i + 1];
         at += team.lanes) {
        uint32_t column = (uint32_t)a->p.columns[at] - a->first_column;
        a->keys[at] = column < a->r.rows ? column : (uint32_t)a->r.rows;
        a->entries[at] = at;
        a->rows[at] = (int32_t)(i - a->lower);
    }
}

WEFT_LOOP(find_row_starts, transposition) {
    uint32_t low = 0;
    for (uint32_t high = (uint32_t)a->p.entries; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (a->keys[middle] < i)
            low = middle + 1;
        else
            high = middle;
    }
    a->r.row_start[i] = low;
}

WEFT_LOOP(transpose_entry, transposition) {
    int height = a->r.height, width = a->r.width;
    const double *from = a->p.values + (int64_t)a->entries[i] * height * width;
    a->r.columns[i] = a->rows[a->entries[i]];
    for (int r = 0; r < height; r++)
        for (int c = 0; c < width; c++)
            a->r.values[(i * height + r) * width + c] = from[c * height + r];
}

typedef struct carrying {
    weft_block_csr r;
    const double *fine;
    double *coarse;
} carrying;

WEFT_LOOP(carry_noise, carrying) {
    int height = a->r.height, width = a->r.width;
    uint32_t first = a->r.row_start[i], end = a->r.row_start[i + 1];
    for (int r = 0; r < height; r++) {
        double sum = 0;
        for (uint32_t at = first + team.lane; at < end; at += team.lanes) {
            for (int c = 0; c < width; c++) {
                double weight = a->r.values[((int64_t)at * height + r) * width + c];
                sum += weight * weight * fabs(a->fine[(int64_t)a->r.columns[at] * width + c]);
            }
        }
        sum = weft_team_sum_double(team, sum);
        if (team.lane == 0)
            a->coarse[i * height + r] = sum;
    }
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"

/* Of the entries of A P, over those of A. Meshes stay below 1.4. */
#define MAX_FILL 1.7

static weft_status transpose(weft_workspace *work, weft_workspace *temporary, transposition *t) {
    const weft_stream *stream = work->stream;
    uint32_t entries;
    WEFT_TRY(WEFT_TAKE(temporary, t->keys, t->p.entries));
    WEFT_TRY(WEFT_TAKE(temporary, t->entries, t->p.entries));
    WEFT_TRY(WEFT_TAKE(temporary, t->rows, t->p.entries));
    WEFT_TRY(weft_for_each(stream, &list_entries, weft_teams(t->p.rows, t->p.entries, 2), t));
    WEFT_TRY(
        WEFT_SORT(temporary, t->keys, t->entries, t->p.entries, weft_bits_below(t->r.rows + 1)));
    WEFT_TRY(WEFT_TAKE(work, t->r.row_start, t->r.rows + 1));
    WEFT_TRY(weft_for_each(stream, &find_row_starts, weft_items(t->r.rows + 1), t));
    WEFT_TRY(weft_device_copy(stream, &entries, t->r.row_start + t->r.rows, sizeof entries));
    t->r.entries = entries;
    WEFT_TRY(weft_block_csr_reserve(work, &t->r));
    return weft_for_each(stream, &transpose_entry, weft_items(t->r.entries), t);
}

weft_status weft_amg_transpose(weft_amg_setup *s, weft_workspace *work, const weft_amg_level *level,
                               const weft_block_csr *p, weft_amg_halo *halo, weft_block_csr *r) {
    const weft_amg_level *coarse = level + 1;
    weft_workspace temporary = {.stream = s->stream};
    WEFT_TRY(weft_amg_plan_transposed(&s->ranks, halo, level->starts, coarse->starts, p));
    transposition t = {.r = {.rows = coarse->nodes, .height = p->width, .width = p->height},
                       .lower = halo->lower,
                       .first_column = (uint32_t)coarse->starts[s->ranks.ctx->rank]};
    weft_status status = weft_amg_extend(&s->ranks, &temporary, halo, p, &t.p);
    if (status == WEFT_OK)
        status = transpose(work, &temporary, &t);
    weft_workspace_close(&temporary);
    *r = t.r;
    return status;
}

weft_status weft_amg_multiply(weft_amg_setup *s, weft_workspace *work, const weft_block_csr *a,
                              const weft_amg_halo *halo, const weft_block_csr *b,
                              weft_spgemm_symbolic *symbolic, weft_block_csr *c) {
    weft_workspace temporary = {.stream = s->stream};
    weft_block_csr extended;
    weft_status status = weft_amg_extend(&s->ranks, &temporary, halo, b, &extended);
    if (status == WEFT_OK)
        status = weft_spgemm(work, a, &extended, halo->lower, symbolic, c);
    weft_workspace_close(&temporary);
    return status;
}

static weft_status find_noise_scales(weft_amg_setup *s, weft_workspace *temporary,
                                     const weft_amg_level *level, const weft_amg_matrix *m,
                                     const weft_block_csr *r, weft_amg_matrix *coarse) {
    const weft_amg_halo *halo = &level->restriction_halo;
    size_t node_bytes = (size_t)level->size * sizeof(double);
    const double *own = m->noise_scales ? m->noise_scales : m->diagonal;
    double *fine = (double *)own;
    if (halo->has_ghosts) {
        WEFT_TRY(weft_amg_take(temporary, halo, &fine, node_bytes));
        WEFT_TRY(
            s->stream->device->ops->copy(s->stream, fine, own, (size_t)halo->own * node_bytes));
        WEFT_TRY(weft_amg_fill(&s->ranks, halo, fine, node_bytes));
    }
    WEFT_TRY(WEFT_TAKE(&coarse->work, coarse->noise_scales, r->rows * r->height));
    int64_t total = r->entries;
    WEFT_TOGETHER(&s->ranks, weft_reduce(s->ranks.ctx, &total, 1, WEFT_SUM));
    return weft_for_each(s->stream, &carry_noise,
                         (weft_range){r->rows, weft_amg_lanes(level[1].total_nodes, total, 4), 0},
                         &(carrying){*r, fine, coarse->noise_scales});
}

/* On a mesh, neighbours share their aggregates, and A P has about as many entries as A. */
static weft_status check_fill(weft_amg_setup *s, const weft_amg_level *level, int64_t entries) {
    if (!s->may_decline || level != s->hierarchy->levels)
        return WEFT_OK;
    WEFT_TOGETHER(&s->ranks, weft_reduce(s->ranks.ctx, &entries, 1, WEFT_SUM));
    if ((double)entries > MAX_FILL * (double)level->total_entries)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "its levels would fill in, as those of a random graph do");
    return WEFT_OK;
}

static weft_status multiply_three(weft_amg_setup *s, weft_workspace *temporary,
                                  weft_amg_level *level, const weft_amg_matrix *m,
                                  const weft_block_csr *p, const weft_block_csr *r,
                                  weft_amg_matrix *coarse) {
    weft_amg_level *next = level + 1;
    weft_block_csr ap, *c = &coarse->a;
    WEFT_TRY(weft_amg_multiply(s, temporary, &m->a, &level->halo, p, &level->ap, &ap));
    WEFT_TRY(check_fill(s, level, ap.entries));
    WEFT_TRY(weft_amg_multiply(s, &coarse->work, r, &level->restriction_halo, &ap, &level->rap, c));
    WEFT_TRY(find_noise_scales(s, temporary, level, m, r, coarse));
    next->total_entries = c->entries;
    WEFT_TOGETHER(&s->ranks, weft_reduce(s->ranks.ctx, &next->total_entries, 1, WEFT_SUM));
    return weft_amg_localize(&s->ranks, &next->halo, next->starts,
                             (weft_amg_numbers){c->columns, WEFT_I32, c->entries}, c->columns);
}

weft_status weft_amg_galerkin(weft_amg_setup *s, weft_amg_level *level, const weft_amg_matrix *m,
                              const weft_block_csr *p, const weft_block_csr *r,
                              weft_amg_matrix *coarse) {
    weft_workspace temporary = {.stream = s->stream};
    weft_status status = multiply_three(s, &temporary, level, m, p, r, coarse);
    weft_workspace_close(&temporary);
    return status;
}

#endif
