/* Splitting a saddle-point matrix into its blocks, and approximating its Schur complement.
 *
 * S is one sparse product: the constraints' rows [C D] times G = [-diag(A)^-1 B; I]. */
#define WEFT_LOOP_SET saddle_point
#include "device/parallel.h"

#include "sparse/csr/block_csr.h"

enum {
    OCTAVES = 32 /* of the histogram of row sums; the last holds all that are smaller */
};

typedef struct splitting {
    weft_block_csr k; /* the matrix, with local columns */
    const double *diagonal;
    const void *fields, *values; /* in the solver's type */
    weft_type type;
    bool has_positives;
    uint32_t *leading_before; /* by row */
    /* By local column: its number among the leading unknowns of all ranks, or the complement of
     * that among the constraints. */
    int32_t *numbers;
    int64_t first_leading, first_constraint;
    uint32_t *leading_rows, *constraint_rows;
} splitting;

WEFT_LOOP(widen_value, splitting) {
    a->k.values[i] = weft_real_at(a->values, a->type, i);
}

/* A stabilised constraint has the other sign than the leading block. */
WEFT_LOOP(flag_leading, splitting) {
    a->leading_before[i] = a->fields          ? weft_real_at(a->fields, a->type, i) == 0
                           : a->has_positives ? a->diagonal[i] > 0
                                              : a->diagonal[i] < 0;
}

WEFT_LOOP(number_row, splitting) {
    int64_t leading = a->leading_before[i], constraints = i - leading;
    if (a->leading_before[i + 1] > leading) {
        a->numbers[i] = (int32_t)(a->first_leading + leading);
        a->leading_rows[leading] = (uint32_t)i;
    } else {
        a->numbers[i] = ~(int32_t)(a->first_constraint + constraints);
        a->constraint_rows[constraints] = (uint32_t)i;
    }
}

typedef enum saddle_part {
    LEADING_BLOCK,
    CONSTRAINT_ROWS, /* with the matrix's local columns */
    RIGHT_FACTOR
} saddle_part;

/* Without columns, `part` only gets the lengths of its rows. */
typedef struct extraction {
    splitting s;
    saddle_part which;
    const uint32_t *rows; /* or null for all */
    weft_block_csr part;
} extraction;

WEFT_STEP void emit(const weft_block_csr *part, int64_t row, uint32_t *length, int32_t column,
                    double value) {
    if (part->columns) {
        part->columns[part->row_start[row] + *length] = column;
        part->values[part->row_start[row] + *length] = value;
    }
    (*length)++;
}

/* Its sum counts the terms that the rows of G would give S. */
WEFT_REDUCTION(extract_row, extraction) {
    const splitting *s = &a->s;
    int64_t row = a->rows ? a->rows[i] : i;
    uint32_t length = 0, end = s->k.row_start[row + 1];
    if (a->which == RIGHT_FACTOR && s->numbers[row] < 0) {
        emit(&a->part, i, &length, ~s->numbers[row], 1);
        end = 0;
    }
    for (uint32_t at = s->k.row_start[row]; at < end; at++) {
        int32_t column = s->k.columns[at], number = s->numbers[column];
        if (a->which == CONSTRAINT_ROWS || (a->which == LEADING_BLOCK && number >= 0))
            emit(&a->part, i, &length, a->which == LEADING_BLOCK ? number : column,
                 s->k.values[at]);
        else if (a->which == RIGHT_FACTOR && number < 0 && s->diagonal[row] != 0)
            emit(&a->part, i, &length, ~number, -s->k.values[at] / s->diagonal[row]);
    }
    if (!a->part.columns)
        a->part.row_start[i] = length;
    tally->real_sum[0] += (double)length * length;
}

typedef struct surveying {
    weft_block_csr m;
    int64_t first;
    const uint32_t *rows;
    double *diagonal;
    uint32_t *histogram;
} surveying;

WEFT_REDUCTION(survey_row, surveying) {
    double diagonal = 0, sum = 0;
    for (uint32_t at = a->m.row_start[i]; at < a->m.row_start[i + 1]; at++) {
        diagonal = a->m.columns[at] == a->first + i ? a->m.values[at] : diagonal;
        sum += a->m.values[at];
    }
    a->diagonal[i] = diagonal;
    tally->sum[0] += diagonal == 0;
    tally->sum[1] += diagonal < 0;
    weft_tally_max(tally, 0, diagonal == 0 ? -(int64_t)a->rows[i] : INT64_MIN);
    int octave = 0;
    for (double size = fabs(sum); octave + 1 < OCTAVES && size < 0.7 * fabs(diagonal); size *= 2)
        octave++;
    if (a->histogram && octave + 1 < OCTAVES)
        weft_atomic_add(a->histogram + octave, 1);
}

#ifndef __CUDACC__
#include "core/memory.h"
#include "solve/amg/halo.h"
#include "solve/precond/saddle_point.h"
#include "sparse/spgemm/spgemm.h"

enum {
    MAX_TERMS_PER_ENTRY = 200 /* of the product; with more, some unknown meets most constraints */
};

typedef struct splitter {
    weft_amg_ranks ranks;
    const weft_precond_input *in;
    weft_workspace *held, *work, temporary;
    weft_amg_halo halo;
    int64_t *starts;
    splitting s;
    int64_t leading; /* of this rank's rows */
} splitter;

/* Collective. Sets the first of this rank's, and their total. */
static weft_status count_up(splitter *p, int64_t count, int64_t *first, int64_t *total) {
    free(p->starts);
    p->starts = NULL;
    WEFT_TOGETHER(&p->ranks, weft_starts_from_counts(p->ranks.ctx, count, &p->starts));
    *first = p->starts[p->ranks.ctx->rank];
    *total = p->starts[p->ranks.ctx->ranks];
    return WEFT_OK;
}

/* Collective. */
static weft_status take_matrix(splitter *p) {
    const weft_device_csr *csr = p->in->csr;
    splitting *s = &p->s;
    int64_t first, total;
    s->k = (weft_block_csr){csr->rows, csr->entries, 1, 1, .row_start = (uint32_t *)csr->row_start};
    WEFT_TRY(weft_block_csr_reserve(&p->temporary, &s->k));
    WEFT_TRY(weft_for_each(p->work->stream, &widen_value, weft_items(csr->entries), s));
    WEFT_TRY(count_up(p, csr->rows, &first, &total));
    return weft_amg_localize(&p->ranks, &p->halo, p->starts,
                             (weft_amg_numbers){csr->columns, csr->index_type, csr->entries},
                             s->k.columns);
}

/* Collective. */
static weft_status number_unknowns(splitter *p, weft_saddle_point *split) {
    const weft_stream *stream = p->work->stream;
    splitting *s = &p->s;
    WEFT_TRY(WEFT_TAKE(&p->temporary, s->leading_before, s->k.rows + 1));
    WEFT_TRY(weft_for_each(stream, &flag_leading, weft_items(s->k.rows), s));
    WEFT_TRY(weft_scan(stream, s->leading_before, s->k.rows, &p->leading));
    WEFT_TRY(count_up(p, p->leading, &s->first_leading, &split->leading.total));
    WEFT_TRY(count_up(p, s->k.rows - p->leading, &s->first_constraint, &split->schur.total));
    WEFT_TRY(WEFT_TAKE(p->held, s->leading_rows, p->leading));
    WEFT_TRY(WEFT_TAKE(p->held, s->constraint_rows, s->k.rows - p->leading));
    WEFT_TRY(WEFT_AMG_TAKE(&p->temporary, &p->halo, s->numbers));
    WEFT_TRY(weft_for_each(stream, &number_row, weft_items(s->k.rows), s));
    split->leading.rows = s->leading_rows;
    split->schur.rows = s->constraint_rows;
    return WEFT_AMG_FILL(&p->ranks, &p->halo, s->numbers);
}

static weft_status extract(const splitter *p, weft_workspace *work, saddle_part which,
                           weft_block_csr *part, double *terms) {
    const splitting *s = &p->s;
    const uint32_t *rows[] = {s->leading_rows, s->constraint_rows, NULL};
    int64_t counts[] = {p->leading, s->k.rows - p->leading, s->k.rows};
    extraction e = {*s, which, rows[which], {counts[which], .height = 1, .width = 1}};
    weft_tally tally;
    WEFT_TRY(WEFT_TAKE(work, e.part.row_start, e.part.rows + 1));
    WEFT_TRY(weft_tally_each(work->stream, &extract_row, weft_items(e.part.rows), &e, &tally));
    WEFT_TRY(weft_scan(work->stream, e.part.row_start, e.part.rows, &e.part.entries));
    WEFT_TRY(weft_block_csr_reserve(work, &e.part));
    *part = e.part;
    *terms = tally.real_sum[0];
    return weft_tally_each(work->stream, &extract_row, weft_items(e.part.rows), &e, &tally);
}

/* Collective. */
static weft_status form_schur(splitter *p, weft_block_csr *schur) {
    weft_block_csr constraints, factor, extended;
    double terms;
    WEFT_TRY(extract(p, &p->temporary, CONSTRAINT_ROWS, &constraints, &terms));
    WEFT_TRY(extract(p, &p->temporary, RIGHT_FACTOR, &factor, &terms));
    WEFT_TOGETHER(&p->ranks, weft_reduce_reals(p->ranks.ctx, &terms, 1, WEFT_SUM));
    if (terms > MAX_TERMS_PER_ENTRY * fmax(1e6, (double)p->in->a->matrix->info.entries))
        return WEFT_FAIL(WEFT_ERR_LIMIT, "its Schur complement would be nearly dense");
    WEFT_TRY(weft_amg_extend(&p->ranks, &p->temporary, &p->halo, &factor, &extended));
    return weft_spgemm(p->work, &constraints, &extended, p->halo.lower, NULL, schur);
}

/* Collective. */
static weft_status survey(splitter *p, weft_block_csr m, int64_t first, uint32_t *histogram,
                          weft_saddle_block *block) {
    weft_tally t;
    block->csr = (weft_device_csr){m.rows,    m.entries, first,    m.row_start,
                                   m.columns, m.values,  WEFT_I32, WEFT_F64};
    WEFT_TRY(WEFT_TAKE(p->work, block->diagonal, m.rows));
    WEFT_TRY(weft_tally_each(p->work->stream, &survey_row, weft_items(m.rows),
                             &(surveying){m, first, block->rows, block->diagonal, histogram}, &t));
    t.max[0] -= t.max[0] == INT64_MIN ? 0 : p->in->csr->first_row;
    WEFT_TRY(weft_amg_merge(&p->ranks, &t));
    block->zeros = t.sum[0];
    block->negatives = t.sum[1];
    block->zero_row = weft_first_noted(t.max[0]);
    return WEFT_OK;
}

/* Collective. */
static weft_status find_mass_share(splitter *p, const uint32_t *histogram,
                                   weft_saddle_point *split) {
    uint32_t mine[OCTAVES];
    int64_t counts[OCTAVES], larger = 0;
    WEFT_TRY(weft_device_copy(p->work->stream, mine, histogram, sizeof mine));
    for (int i = 0; i < OCTAVES; i++)
        counts[i] = mine[i];
    WEFT_TOGETHER(&p->ranks, weft_reduce(p->ranks.ctx, counts, OCTAVES, WEFT_SUM));
    for (int i = 0; i < OCTAVES && split->mass_share == 0; i++)
        if (2 * (larger += counts[i]) > split->leading.total)
            split->mass_share = ldexp(1, -i);
    return WEFT_OK;
}

static weft_status split_blocks(splitter *p, weft_saddle_point *split) {
    weft_block_csr leading, schur;
    uint32_t *histogram;
    double terms;
    WEFT_TRY(take_matrix(p));
    WEFT_TRY(number_unknowns(p, split));
    WEFT_TRY(extract(p, p->work, LEADING_BLOCK, &leading, &terms));
    WEFT_TRY(WEFT_TAKE_ZEROED(&p->temporary, histogram, OCTAVES));
    WEFT_TRY(survey(p, leading, p->s.first_leading, histogram, &split->leading));
    WEFT_TRY(find_mass_share(p, histogram, split));
    WEFT_TRY(form_schur(p, &schur));
    return survey(p, schur, p->s.first_constraint, NULL, &split->schur);
}

weft_status weft_split_saddle_point(const weft_precond_input *in, weft_workspace *held,
                                    weft_workspace *work, weft_saddle_point *split) {
    const weft_value_statistics *values = in->values;
    splitter p = {{in->a->ctx, false},
                  in,
                  held,
                  work,
                  .temporary.stream = work->stream,
                  .s = {.diagonal = in->rows->diagonal,
                        .fields = in->hints->fields,
                        .values = in->csr->values,
                        .type = in->csr->type,
                        .has_positives = values->zeros + values->negatives < in->a->total}};
    *split = (weft_saddle_point){0};
    weft_status status = weft_amg_agree(&p.ranks, split_blocks(&p, split));
    weft_amg_halo_free(in->a->ctx, &p.halo);
    weft_workspace_close(&p.temporary);
    free(p.starts);
    return status;
}

#endif
