/* Block Jacobi's inverses. Blocks start at the multiples of their size in the whole matrix, and one
 * that two ranks share is cut in two. Entry k of a row lies in vector k. A team inverts a block. */
#define WEFT_LOOP_SET block_inverse
#include "core/vec.h"
#include "device/parallel.h"
#include "solve/row_statistics.h"
#include "sparse/csr/to_csr.h"

#include <float.h>

typedef struct blocks {
    weft_device_csr csr; /* without row starts, there is only the diagonal in `rows` */
    weft_row_statistics rows;
    weft_vec inverse;
    int parts;
    int offset;             /* of this rank's first row within its block */
    double *tableaus;       /* or null, where a team's scratch holds one */
    const uint32_t *places; /* the matrix's, if the blocks are in the caller's order */
} blocks;

/* A block beside the identity. Its odd stride spreads the rows over the banks of shared memory. */
typedef struct tableau {
    double *cells;
    int size;
    int64_t first; /* its first row on this rank */
} tableau;

WEFT_ANYWHERE int64_t cells_of(int size) {
    return (int64_t)size * (2 * size + 1);
}

WEFT_STEP double *row_of(tableau t, int i) {
    return t.cells + (int64_t)i * (2 * t.size + 1);
}

/* Writes a + bi from column k on, as row i of the real form [a -b; b a]. */
WEFT_STEP void put_complex(tableau t, int i, int64_t k, double real, double imaginary) {
    row_of(t, i)[k] = i % 2 ? imaginary : real;
    row_of(t, i)[k + 1] = i % 2 ? real : -imaginary;
}

WEFT_STEP int64_t first_entry_from(const weft_device_csr *csr, int64_t row, int64_t column) {
    int64_t first = csr->row_start[row], end = csr->row_start[row + 1];
    while (first < end) {
        int64_t middle = (first + end) / 2;
        if (weft_index_at(csr->columns, csr->index_type, middle) < column)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

WEFT_STEP void load_entry(const blocks *b, tableau t, int i, int64_t k, int64_t at) {
    weft_type type = b->inverse.type;
    if (b->parts == 2)
        put_complex(t, i, k, weft_real_at(b->csr.values, type, 2 * at),
                    weft_real_at(b->csr.values, type, 2 * at + 1));
    else
        row_of(t, i)[k] = weft_real_at(b->csr.values, type, at);
}

/* The block's columns lie anywhere in the plan's row, so each is looked for. */
WEFT_STEP void load_reordered_row(const blocks *b, tableau t, int i) {
    const weft_device_csr *csr = &b->csr;
    int64_t row = b->places[(t.first + i) / b->parts];
    for (int k = 0; k < t.size; k += b->parts) {
        int64_t column = csr->first_row + b->places[(t.first + k) / b->parts];
        int64_t at = first_entry_from(csr, row, column);
        if (at < csr->row_start[row + 1] &&
            weft_index_at(csr->columns, csr->index_type, at) == column)
            load_entry(b, t, i, k, at);
    }
}

WEFT_STEP void load_row(const blocks *b, tableau t, int i) {
    const weft_device_csr *csr = &b->csr;
    int shift = b->parts - 1;
    int64_t row = (t.first + i) >> shift, first_column = csr->first_row + (t.first >> shift);
    for (int k = 0; k < t.size; k++) {
        row_of(t, i)[k] = 0;
        row_of(t, i)[t.size + k] = k == i;
    }
    if (!csr->row_start) {
        put_complex(t, i, i - i % 2, b->rows.diagonal[row], b->rows.imaginary[row]);
        return;
    }
    if (b->places) {
        load_reordered_row(b, t, i);
        return;
    }
    for (int64_t at = first_entry_from(csr, row, first_column); at < csr->row_start[row + 1];
         at++) {
        int64_t k = (weft_index_at(csr->columns, csr->index_type, at) - first_column) << shift;
        if (k >= t.size)
            break;
        load_entry(b, t, i, k, at);
    }
}

/* Brings a row's largest entry to 1, so that a pivot can be judged. */
WEFT_STEP void equilibrate(double *row, int size) {
    double most = 0;
    for (int k = 0; k < size; k++)
        most = fmax(most, fabs(row[k]));
    for (int k = 0; most > 0 && k < 2 * size; k++)
        row[k] /= most;
}

/* Returns -1 if there is none. */
WEFT_STEP int find_pivot(tableau t, int column) {
    int best = column;
    double most = 0;
    for (int i = 0; i < t.size; i++) {
        double size = fabs(row_of(t, i)[column]);
        most = fmax(most, size);
        best = i > column && size > fabs(row_of(t, best)[column]) ? i : best;
    }
    return fabs(row_of(t, best)[column]) <= DBL_EPSILON * most ? -1 : best;
}

WEFT_STEP void eliminate(weft_team team, tableau t, int column, int pivot_row) {
    double pivot = row_of(t, pivot_row)[column];
    weft_team_sync(team);
    for (int k = team.lane; k < 2 * t.size; k += team.lanes) {
        double scaled = row_of(t, pivot_row)[k] / pivot;
        row_of(t, pivot_row)[k] = row_of(t, column)[k];
        row_of(t, column)[k] = scaled;
    }
    weft_team_sync(team);
    for (int i = team.lane; i < t.size; i += team.lanes) {
        double factor = row_of(t, i)[column];
        for (int k = 0; i != column && k < 2 * t.size; k++)
            row_of(t, i)[k] -= factor * row_of(t, column)[k];
    }
    weft_team_sync(team);
}

/* Gauss-Jordan with row pivoting. Returns the column that has no pivot, or -1. */
WEFT_STEP int invert(weft_team team, tableau t) {
    for (int column = 0; column < t.size; column++) {
        int pivot_row = find_pivot(t, column);
        if (pivot_row < 0)
            return column;
        eliminate(team, t, column, pivot_row);
    }
    return -1;
}

/* A singular block becomes the identity, and the row that makes it so is noted by its negative. */
WEFT_REDUCTION(invert_block, blocks) {
    const weft_vec *inverse = &a->inverse;
    int64_t start = i * inverse->count - a->offset, first = weft_max(0, start);
    tableau t = {a->tableaus ? a->tableaus + i * cells_of(inverse->count) : (double *)team.scratch,
                 (int)(weft_min(start + inverse->count, inverse->length) - first), first};
    for (int row = team.lane; row < t.size; row += team.lanes) {
        load_row(a, t, row);
        equilibrate(row_of(t, row), t.size);
    }
    weft_team_sync(team);
    int singular = invert(team, t);
    for (int row = team.lane; row < t.size; row += team.lanes)
        for (int k = 0; k < t.size; k++)
            weft_set_real(inverse->data, inverse->type,
                          (first - start + k) * inverse->ld + first + row,
                          singular < 0 ? row_of(t, row)[t.size + k] : row == k);
    if (singular < 0)
        return;
    int64_t fault = first + singular;
    weft_tally_max(tally, 0, a->places ? -(int64_t)a->places[fault / a->parts] * a->parts : -fault);
}

#ifndef __CUDACC__
#include "solve/precond/block_inverse.h"

static weft_status invert_all(weft_workspace *work, blocks *b, weft_tally *tally) {
    const weft_stream *stream = work->stream;
    int size = b->inverse.count;
    int64_t rows = b->inverse.length, bytes = cells_of(size) * (int64_t)sizeof(double);
    int64_t count = rows > 0 ? weft_ceil_div(b->offset + rows, size) : 0;
    weft_range range = weft_teams(count, count * size, 1);
    if (bytes <= WEFT_MAX_SCRATCH_BYTES)
        range.scratch_bytes = (int)bytes;
    else
        WEFT_TRY(WEFT_TAKE(work, b->tableaus, count * cells_of(size)));
    WEFT_TRY(stream->device->ops->fill(stream, b->inverse.data, 0,
                                       (size_t)(size * b->inverse.ld) *
                                           weft_type_bytes(b->inverse.type)));
    return weft_tally_each(stream, &invert_block, range, b, tally);
}

weft_status weft_invert_blocks(const weft_precond_input *in, weft_vec inverse, int64_t *zero_row) {
    weft_workspace work = {.stream = &in->a->ctx->stream};
    blocks b = {in->csr ? *in->csr : (weft_device_csr){0},
                *in->rows,
                inverse,
                in->a->parts,
                (int)(in->a->first % inverse.count),
                .places = in->is_in_given_order ? in->a->matrix->places : NULL};
    weft_tally tally;
    weft_status status = invert_all(&work, &b, &tally);
    weft_workspace_close(&work);
    if (status == WEFT_OK && !in->is_automatic)
        *zero_row = weft_first_noted(tally.max[0]);
    return status;
}

#endif
