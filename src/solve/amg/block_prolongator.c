/* The smoothed prolongator of a level of blocks, P = (I - w D^-1 A) T. The tentative prolongator T
 * holds the near-null vectors B, orthonormalised within each aggregate by Cholesky QR. Its factor
 * is the next level's B. */
#define WEFT_LOOP_SET amg_block_prolongator
#include "device/parallel.h"

#include "sparse/csr/block_csr.h"

#define NO_AGGREGATE UINT32_MAX
/* A vector of which less than this share of its square is new in an aggregate is dropped there, as
 * a rotation is about a line of nodes. */
#define DEPENDENT 1e-13

enum {
    MAX_ROW_BLOCKS = 128 /* of P. A longer row is a hub's, and would make the next level dense. */
};

typedef struct smoothing {
    weft_block_csr t, gram, p, cut; /* the last is P with T's rows for its hubs */
    const uint32_t *aggregates;
    const double *near_null, *inverse_blocks;
    const uint32_t *is_coupled;
    double *factors;              /* of each aggregate: the upper triangular U in B = T U */
    const int32_t *local_columns; /* of T, among the factors */
    double damping;
} smoothing;

WEFT_LOOP(count_tentative, smoothing) {
    a->t.row_start[i] = a->aggregates[i] != NO_AGGREGATE;
}

/* An unknown that the smoother settles, such as a fixed displacement, is left out. */
WEFT_LOOP(copy_near_null, smoothing) {
    int area = weft_block_area(&a->t);
    int64_t at = a->t.row_start[i];
    if (a->aggregates[i] == NO_AGGREGATE)
        return;
    a->t.columns[at] = (int32_t)a->aggregates[i];
    for (int k = 0; k < area; k++)
        a->t.values[at * area + k] =
            a->is_coupled[i * a->t.height + k / a->t.width] ? a->near_null[i * area + k] : 0;
}

/* Every aggregate has its root, so B'B has just its diagonal blocks. */
WEFT_LOOP(factorize, smoothing) {
    int n = a->gram.width;
    const double *gram = a->gram.values + i * n * n;
    double *u = a->factors + i * n * n;
    for (int r = 0; r < n; r++) {
        double over_pivot = 0;
        for (int c = 0; c < n; c++) {
            double rest = c < r ? 0 : gram[r * n + c];
            for (int k = 0; c >= r && k < r; k++)
                rest -= u[k * n + r] * u[k * n + c];
            if (c == r && rest > DEPENDENT * gram[r * n + r])
                over_pivot = 1 / sqrt(rest);
            u[r * n + c] = rest * over_pivot;
        }
    }
}

WEFT_LOOP(orthonormalize, smoothing) {
    int n = a->t.width;
    const double *u = a->factors + (int64_t)a->local_columns[i] * n * n;
    for (int r = 0; r < a->t.height; r++) {
        double *row = a->t.values + (i * a->t.height + r) * n;
        for (int c = 0; c < n; c++) {
            for (int k = 0; k < c; k++)
                row[c] -= row[k] * u[k * n + c];
            row[c] = u[c * n + c] > 0 ? row[c] / u[c * n + c] : 0;
        }
    }
}

/* Turns A T into P. It is rounded to f32 here, so that the cycle and the Galerkin product agree. */
WEFT_LOOP(smooth, smoothing) {
    int size = a->p.height, n = a->p.width;
    const double *inverse = a->inverse_blocks + i * size * size;
    const double *t = a->t.values + (int64_t)a->t.row_start[i] * size * n;
    for (uint32_t at = a->p.row_start[i] + team.lane; at < a->p.row_start[i + 1];
         at += team.lanes) {
        bool is_own = (uint32_t)a->p.columns[at] == a->aggregates[i];
        double *block = a->p.values + (int64_t)at * size * n, column[WEFT_MAX_BLOCK_SIDE];
        for (int c = 0; c < n; c++) {
            for (int r = 0; r < size; r++)
                column[r] = block[r * n + c];
            for (int r = 0; r < size; r++) {
                double sum = 0;
                for (int k = 0; k < size; k++)
                    sum += inverse[r * size + k] * column[k];
                block[r * n + c] = (float)((is_own ? t[r * n + c] : 0) - a->damping * sum);
            }
        }
    }
}

WEFT_STEP const weft_block_csr *source_of_row(const smoothing *a, int64_t row) {
    return a->p.row_start[row + 1] - a->p.row_start[row] > MAX_ROW_BLOCKS ? &a->t : &a->p;
}

WEFT_LOOP(count_cut, smoothing) {
    const weft_block_csr *from = source_of_row(a, i);
    a->cut.row_start[i] = from->row_start[i + 1] - from->row_start[i];
}

WEFT_LOOP(copy_cut, smoothing) {
    const weft_block_csr *from = source_of_row(a, i);
    int64_t first = from->row_start[i], to = a->cut.row_start[i], area = weft_block_area(from);
    for (int64_t nth = 0; nth < a->cut.row_start[i + 1] - to; nth++) {
        a->cut.columns[to + nth] = from->columns[first + nth];
        for (int64_t k = nth * area; k < (nth + 1) * area; k++)
            a->cut.values[to * area + k] = (float)from->values[first * area + k];
    }
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"

/* Over the largest eigenvalue. */
#define DAMPING (4.0 / 3)

typedef struct prolongation {
    weft_amg_setup *setup;
    const weft_amg_level *level;
    weft_workspace temporary;
    weft_amg_halo members, owners; /* the fine ghosts of B', and the coarse ones of B */
    smoothing arguments;
} prolongation;

static weft_status spread_near_null(prolongation *p) {
    smoothing *a = &p->arguments;
    const weft_stream *stream = p->setup->stream;
    WEFT_TRY(WEFT_TAKE(&p->temporary, a->t.row_start, a->t.rows + 1));
    WEFT_TRY(weft_for_each(stream, &count_tentative, weft_items(a->t.rows), a));
    WEFT_TRY(weft_scan(stream, a->t.row_start, a->t.rows, &a->t.entries));
    WEFT_TRY(weft_block_csr_reserve(&p->temporary, &a->t));
    return weft_for_each(stream, &copy_near_null, weft_items(a->t.rows), a);
}

static weft_status make_tentative(prolongation *p, weft_amg_matrix *coarse) {
    weft_amg_setup *s = p->setup;
    smoothing *a = &p->arguments;
    size_t factor_bytes = (size_t)(a->t.width * a->t.width) * sizeof *a->factors;
    weft_block_csr transposed;
    int32_t *local;
    WEFT_TRY(spread_near_null(p));
    WEFT_TRY(weft_amg_transpose(s, &p->temporary, p->level, &a->t, &p->members, &transposed));
    WEFT_TRY(weft_amg_multiply(s, &p->temporary, &transposed, &p->members, &a->t, NULL, &a->gram));
    WEFT_TRY(WEFT_TAKE(&p->temporary, local, a->t.entries));
    WEFT_TRY(weft_amg_localize(&s->ranks, &p->owners, p->level[1].starts,
                               (weft_amg_numbers){a->t.columns, WEFT_I32, a->t.entries}, local));
    WEFT_TRY(weft_amg_take(&coarse->work, &p->owners, &a->factors, factor_bytes));
    a->local_columns = local;
    coarse->near_null = a->factors;
    WEFT_TRY(weft_for_each(s->stream, &factorize, weft_items(a->gram.rows), a));
    WEFT_TRY(weft_amg_fill(&s->ranks, &p->owners, a->factors, factor_bytes));
    return weft_for_each(s->stream, &orthonormalize, weft_items(a->t.entries), a);
}

static weft_status cut_hubs(weft_workspace *work, smoothing *a) {
    a->cut = a->p;
    WEFT_TRY(WEFT_TAKE(work, a->cut.row_start, a->p.rows + 1));
    WEFT_TRY(weft_for_each(work->stream, &count_cut, weft_items(a->p.rows), a));
    WEFT_TRY(weft_scan(work->stream, a->cut.row_start, a->p.rows, &a->cut.entries));
    if (a->cut.entries == a->p.entries)
        return WEFT_OK;
    WEFT_TRY(weft_block_csr_reserve(work, &a->cut));
    WEFT_TRY(weft_for_each(work->stream, &copy_cut, weft_items(a->p.rows), a));
    weft_block_csr_give_back(work, &a->p);
    return WEFT_OK;
}

static weft_status make(prolongation *p, weft_workspace *work, const weft_amg_matrix *m,
                        weft_amg_matrix *coarse) {
    smoothing *a = &p->arguments;
    WEFT_TRY(make_tentative(p, coarse));
    WEFT_TRY(weft_amg_multiply(p->setup, work, &m->a, &p->level->halo, &a->t, NULL, &a->p));
    WEFT_TRY(weft_for_each(work->stream, &smooth, weft_teams(a->p.rows, a->p.entries, 1), a));
    return cut_hubs(work, a);
}

weft_status weft_amg_smooth_blocks(weft_amg_setup *s, weft_workspace *work,
                                   const weft_amg_level *level, const weft_amg_matrix *m,
                                   weft_amg_aggregates aggregates, weft_amg_matrix *coarse,
                                   weft_block_csr *p) {
    prolongation made = {
        s, level, .temporary.stream = s->stream,
        .arguments = {
            .t = {.rows = level->nodes, .height = level->size, .width = level[1].size},
            .aggregates = aggregates.of_node,
            .near_null = m->near_null,
            .is_coupled = m->is_coupled,
            .inverse_blocks = m->inverse_blocks,
            .damping = DAMPING / level->op.largest_eigenvalue,
        }};
    weft_status status = make(&made, work, m, coarse);
    *p = made.arguments.cut;
    weft_amg_halo_free(s->ranks.ctx, &made.members);
    weft_amg_halo_free(s->ranks.ctx, &made.owners);
    weft_workspace_close(&made.temporary);
    return status;
}

#endif
