/* Statistics of an operator's values, from one pass over its entries and one over its rows.
 *
 * Symmetry needs no transpose. Each entry is weighed by a random number whose sign differs from
 * that of its mirror image, and in a symmetric matrix the weighed entries cancel. Rows are added up
 * in fixed point, which is exact, so that the ranks do not change a verdict. */
#define WEFT_LOOP_SET solve_statistics
#include "core/random.h"
#include "device/parallel.h"
#include "solve/row_statistics.h"
#include "sparse/csr/dense_blocks.h"
#include "sparse/csr/to_csr.h"

/* A row is balanced if its sum is below this share of its diagonal. */
#define BALANCED 0.03

typedef struct noting {
    weft_device_csr csr; /* without row starts it is a diagonal, and without values 0 */
    weft_row_statistics rows;
    double *skew, *sum;        /* of each row's weighed entries, and of its plain ones */
    int64_t shortest, longest; /* other rows are left to another launch */
} noting;

typedef struct row_facts {
    double diagonal, imaginary, size, largest, skew, sum;
    uint32_t near;
} row_facts;

enum {
    NOT_FINITE_BIT = 1 << 16 /* in `near` */
};

WEFT_STEP void note_part(row_facts *f, double value) {
    f->largest = fabs(value) > f->largest ? fabs(value) : f->largest;
    f->near |= fabs(value) < INFINITY ? 0 : NOT_FINITE_BIT;
}

WEFT_STEP void note_entry(const weft_device_csr *csr, int64_t row, int64_t at, row_facts *f) {
    weft_type type = weft_real_type(csr->type);
    int64_t column = csr->row_start ? weft_index_at(csr->columns, csr->index_type, at) : row;
    double value = weft_real_at(csr->values, type, weft_type_parts(csr->type) * at);
    uint64_t key =
        (uint64_t)weft_min(row, column) * 0xd1342543de82ef95U + (uint64_t)weft_max(row, column);
    note_part(f, value);
    f->near |= weft_near_bit(column - row);
    f->sum += value;
    if (column == row) {
        f->diagonal = value;
    } else {
        double weight = weft_uniform(key) - 0.5;
        f->skew += (column < row ? weight : -weight) * value;
        f->size += fabs(value);
    }
    if (!weft_is_complex(csr->type))
        return;
    /* In a Hermitian matrix these cancel under equal weights. */
    double imaginary = weft_real_at(csr->values, type, 2 * at + 1);
    note_part(f, imaginary);
    f->imaginary = column == row ? imaginary : f->imaginary;
    f->skew += (weft_uniform(~key) - 0.5) * imaginary;
    f->size += fabs(imaginary);
}

WEFT_STEP void combine_lanes(weft_team team, row_facts *f) {
    f->diagonal = weft_team_sum_double(team, f->diagonal);
    f->imaginary = weft_team_sum_double(team, f->imaginary);
    f->size = weft_team_sum_double(team, f->size);
    f->largest = weft_team_max_double(team, f->largest);
    f->skew = weft_team_sum_double(team, f->skew);
    f->sum = weft_team_sum_double(team, f->sum);
    f->near = weft_team_or(team, f->near);
}

/* The places in a tally: of its sums, its maxima and its real maxima. */
enum {
    ZEROS,
    COMPLEX_DIAGONALS,
    ROWS_LEFT,
    NEGATIVES
};
enum {
    ZERO_ROW,
    NEGATIVE_ROW,
    NOT_FINITE_ROW,
    EMPTY_ROW
};
enum {
    SIZE,
    DOMINANCE
};

WEFT_STEP void tally_row(const row_facts *f, int64_t row, weft_tally *tally) {
    double diagonal = weft_magnitude(f->diagonal, f->imaginary);
    tally->sum[ZEROS] += diagonal == 0;
    tally->sum[COMPLEX_DIAGONALS] += f->imaginary != 0;
    tally->sum[NEGATIVES] += f->diagonal < 0;
    weft_tally_max(tally, EMPTY_ROW, f->largest == 0 ? -row : INT64_MIN);
    weft_tally_max(tally, ZERO_ROW, diagonal == 0 ? -row : INT64_MIN);
    weft_tally_max(tally, NEGATIVE_ROW, f->diagonal < 0 ? -row : INT64_MIN);
    weft_tally_max(tally, NOT_FINITE_ROW, f->near & NOT_FINITE_BIT ? -row : INT64_MIN);
    weft_tally_real_max(tally, SIZE, f->size);
    weft_tally_real_max(tally, DOMINANCE, f->size / diagonal);
}

WEFT_REDUCTION(note_row, noting) {
    const weft_device_csr *csr = &a->csr;
    int64_t first = csr->row_start ? csr->row_start[i] : i;
    int64_t end = csr->row_start ? csr->row_start[i + 1] : i + (csr->values ? 1 : 0);
    tally->sum[ROWS_LEFT] += end - first > a->longest;
    if (end - first < a->shortest || end - first > a->longest)
        return;
    row_facts f = {0, 0, 0, 0, 0, 0, 0};
    for (int64_t at = first + team.lane; at < end; at += team.lanes)
        note_entry(csr, csr->first_row + i, at, &f);
    combine_lanes(team, &f);
    if (team.lane > 0)
        return;
    a->rows.diagonal[i] = f.diagonal;
    if (a->rows.imaginary)
        a->rows.imaginary[i] = f.imaginary;
    a->rows.size[i] = f.size;
    a->rows.largest[i] = f.largest;
    a->rows.near[i] = (uint16_t)f.near;
    a->skew[i] = f.skew;
    a->sum[i] = f.sum;
    tally_row(&f, csr->first_row + i, tally);
}

/* A term of at most 1 becomes two digits, to a base so small that their sums over all rows stay
 * exact in integers. Rows are counted in the real sums. */
typedef struct summing {
    noting noted;
    double size; /* the largest of a row */
    double base;
} summing;

enum {
    SKEW = 0,
    SQUARES = 2,
    BALANCED_ROWS = 0,
    COUPLED_ROWS = 1,
    ZERO_SUMS = 2
};

WEFT_STEP void add_digits(int64_t *sums, double term, double base) {
    double high = rint(term * base);
    sums[0] += (int64_t)high;
    sums[1] += (int64_t)rint((term * base - high) * base);
}

/* Its maximum is set if a row's size is not finite. */
WEFT_REDUCTION(sum_rows, summing) {
    const noting *n = &a->noted;
    double size = n->rows.size[i] / a->size;
    if (n->rows.size[i] > WEFT_DOMINATED * fabs(n->rows.diagonal[i])) {
        tally->real_sum[BALANCED_ROWS] += fabs(n->sum[i]) < BALANCED * fabs(n->rows.diagonal[i]);
        tally->real_sum[COUPLED_ROWS]++;
    }
    tally->real_sum[ZERO_SUMS] +=
        weft_is_zero_sum(n->sum[i], n->rows.size[i] + fabs(n->rows.diagonal[i]),
                         weft_real_type(n->csr.type) == WEFT_F32);
    if (size <= 1) {
        add_digits(tally->sum + SKEW, n->skew[i] / a->size, a->base);
        add_digits(tally->sum + SQUARES, size * size, a->base);
    } else {
        weft_tally_max(tally, 0, 1);
    }
}

typedef struct filling {
    const uint16_t *near;
    int64_t first_row;
} filling;

WEFT_STEP int count_in_block(const filling *f, int64_t row, int size) {
    return weft_count_bits(weft_bits_in_block(f->near[row], f->first_row + row, size));
}

/* There are more sizes than sums, so the real sums count too. */
WEFT_REDUCTION(count_filled, filling) {
    tally->sum[0] += count_in_block(a, i, 2);
    tally->sum[1] += count_in_block(a, i, 3);
    tally->sum[2] += count_in_block(a, i, 4);
    tally->sum[3] += count_in_block(a, i, 5);
    tally->real_sum[0] += count_in_block(a, i, 6);
    tally->real_sum[1] += count_in_block(a, i, 7);
    tally->real_sum[2] += count_in_block(a, i, 8);
}

#ifndef __CUDACC__
#include "solve/statistics.h"

enum {
    ENTRIES_PER_LANE = 16,
    MAX_ENTRIES_PER_LANE = 256
};

static weft_status describe_diagonal(weft_workspace *work, const weft_linop *a,
                                     weft_device_csr *csr) {
    const void *values = a->diagonal;
    *csr =
        (weft_device_csr){.rows = a->shape.length / a->parts,
                          .first_row = a->first / a->parts,
                          .type = a->parts == 2 ? weft_complex_type(a->shape.type) : a->shape.type};
    if (values)
        WEFT_TRY(weft_bring_to_device(work, "the diagonal", &values, csr->rows, csr->type));
    csr->values = (void *)values;
    return WEFT_OK;
}

static weft_status take_arrays(weft_workspace *work, noting *n) {
    double **arrays[] = {&n->rows.diagonal, &n->rows.size, &n->rows.largest, &n->skew, &n->sum};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        WEFT_TRY(WEFT_TAKE(work, *arrays[i], n->csr.rows));
    if (weft_is_complex(n->csr.type))
        WEFT_TRY(WEFT_TAKE(work, n->rows.imaginary, n->csr.rows));
    return WEFT_TAKE(work, n->rows.near, n->csr.rows);
}

/* The teams follow the whole matrix, so that the ranks do not change a row's rounding. A
 * reproducible matrix adds up each row in order, which both devices do alike. */
static weft_status note_rows(weft_workspace *work, const weft_linop *a, noting *n,
                             weft_tally *tally) {
    weft_range range = weft_items(n->csr.rows = a->shape.length / a->parts);
    n->longest = INT64_MAX;
    if (!a->matrix)
        WEFT_TRY(describe_diagonal(work, a, &n->csr));
    if (a->matrix && !a->matrix->options.reproducible) {
        const weft_matrix_info *info = &a->matrix->info;
        range.lanes = weft_teams(info->rows, info->entries, ENTRIES_PER_LANE).lanes;
        n->longest = (int64_t)range.lanes * MAX_ENTRIES_PER_LANE;
    }
    WEFT_TRY(take_arrays(work, n));
    WEFT_TRY(weft_tally_each(work->stream, &note_row, range, n, tally));
    if (tally->sum[ROWS_LEFT] == 0)
        return WEFT_OK;
    weft_tally long_rows;
    range.lanes = WEFT_MAX_TEAM_LANES;
    n->shortest = n->longest + 1;
    n->longest = INT64_MAX;
    WEFT_TRY(weft_tally_each(work->stream, &note_row, range, n, &long_rows));
    weft_tally_merge(tally, &long_rows);
    return WEFT_OK;
}

/* Collective. */
static weft_status judge_diagonal(const weft_context *ctx, weft_tally *t,
                                  weft_value_statistics *values) {
    int64_t firsts[WEFT_TALLIES];
    for (int i = 0; i < WEFT_TALLIES; i++)
        firsts[i] = weft_first_noted(t->max[i]);
    for (int i = 0; i < WEFT_TALLIES; i++)
        weft_tally_real_max(t, i, 0);
    WEFT_TRY(weft_reduce(ctx, firsts, WEFT_TALLIES, WEFT_MIN));
    WEFT_TRY(weft_reduce(ctx, t->sum, WEFT_TALLIES, WEFT_SUM));
    WEFT_TRY(weft_reduce_reals(ctx, t->real_max, WEFT_TALLIES, WEFT_MAX));
    *values = (weft_value_statistics){t->sum[ZEROS],
                                      t->sum[NEGATIVES],
                                      firsts[ZERO_ROW],
                                      firsts[NEGATIVE_ROW],
                                      firsts[NOT_FINITE_ROW],
                                      firsts[EMPTY_ROW],
                                      t->sum[COMPLEX_DIAGONALS] > 0,
                                      .dominance = t->real_max[DOMINANCE]};
    return WEFT_OK;
}

static double from_digits(double high, double low, double base) {
    return (high + low / base) / base;
}

/* Collective. */
static weft_status judge_sums(const weft_linop *a, const noting *n, const weft_tally *noted,
                              weft_value_statistics *values) {
    const weft_context *ctx = a->ctx;
    int bits = weft_bits_below(a->total / a->parts);
    double size = noted->real_max[SIZE];
    summing s = {*n, size > 0 ? size : 1, ldexp(1, 62 - bits)};
    weft_tally t;
    WEFT_TRY(
        weft_agree(ctx, weft_tally_each(&ctx->stream, &sum_rows, weft_items(n->csr.rows), &s, &t)));
    WEFT_TRY(weft_reduce(ctx, t.sum, WEFT_TALLIES, WEFT_SUM));
    WEFT_TRY(weft_reduce(ctx, t.max, 1, WEFT_MAX));
    WEFT_TRY(weft_reduce_reals(ctx, t.real_sum, WEFT_TALLIES, WEFT_SUM));
    /* A small skew has a small high digit, which a double holds exactly. */
    double skew = from_digits((double)t.sum[SKEW], (double)t.sum[SKEW + 1], s.base);
    double squares = from_digits((double)t.sum[SQUARES], (double)t.sum[SQUARES + 1], s.base);
    double rounding = a->shape.type == WEFT_F32 ? 1e-7 : 1e-13;
    values->is_symmetric = t.max[0] <= 0 && fabs(skew) <= rounding * sqrt(squares);
    values->zero_sums = (int64_t)t.real_sum[ZERO_SUMS];
    if (t.real_sum[COUPLED_ROWS] > 0)
        values->balanced_share = t.real_sum[BALANCED_ROWS] / t.real_sum[COUPLED_ROWS];
    return WEFT_OK;
}

weft_status weft_gather_value_statistics(weft_workspace *work, const weft_linop *a,
                                         const weft_device_csr *csr, weft_value_statistics *values,
                                         weft_row_statistics *rows) {
    noting n = {.csr = csr ? *csr : (weft_device_csr){0}};
    weft_tally noted = {0};
    WEFT_TRY(weft_agree(a->ctx, note_rows(work, a, &n, &noted)));
    WEFT_TRY(judge_diagonal(a->ctx, &noted, values));
    if (a->matrix)
        WEFT_TRY(judge_sums(a, &n, &noted, values));
    else
        values->dominance = INFINITY;
    if (!a->matrix)
        values->empty_row = WEFT_NO_ROW;
    if (!a->has_diagonal) {
        values->zeros = 0;
        values->zero_row = WEFT_NO_ROW;
    }
    weft_give_back(work, n.skew);
    weft_give_back(work, n.sum);
    *rows = n.rows;
    return WEFT_OK;
}

weft_status weft_find_block_size(const weft_linop *a, const weft_row_statistics *rows, int *found) {
    int64_t filled[WEFT_WIDEST_DENSE_BLOCK + 1] = {0};
    weft_tally t;
    WEFT_TRY(weft_agree(a->ctx, weft_tally_each(&a->ctx->stream, &count_filled,
                                                weft_items(a->shape.length / a->parts),
                                                &(filling){rows->near, a->first / a->parts}, &t)));
    for (int i = 0; i + 2 <= WEFT_WIDEST_DENSE_BLOCK; i++)
        filled[i + 2] = i < WEFT_TALLIES ? t.sum[i] : (int64_t)t.real_sum[i - WEFT_TALLIES];
    WEFT_TRY(weft_reduce(a->ctx, filled, WEFT_WIDEST_DENSE_BLOCK + 1, WEFT_SUM));
    int size =
        weft_largest_dense_size(filled, WEFT_WIDEST_DENSE_BLOCK / a->parts, a->total / a->parts);
    *found = size > 1 ? size : 0;
    return WEFT_OK;
}

#endif
