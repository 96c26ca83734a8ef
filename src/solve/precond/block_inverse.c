/* Block Jacobi's inverses. Blocks start at the multiples of their size in the whole matrix, and one
 * that two ranks share is cut in two. Entry k of a row lies in vector k. */
#include "solve/precond/block_inverse.h"

#include "core/memory.h"

#include <float.h>

enum {
    MAX_SIZE = 2 * WEFT_MAX_BLOCK_SIZE
};

typedef struct blocks {
    const weft_linop *a;
    int size;
    int64_t ld;
    void *values;
    uint32_t *order; /* the matrix's, on the host, if the blocks are in the caller's order */
} blocks;

/* On this rank, so it may be negative. */
static int64_t first_row_of_block(const blocks *b, int64_t row) {
    return row - (b->a->first + row) % b->size;
}

static int64_t given_row(const blocks *b, int64_t row) {
    int parts = b->a->parts;
    return b->order ? (int64_t)b->order[row / parts] * parts + row % parts : row;
}

static int64_t planned_row(const blocks *b, int64_t given) {
    for (int64_t row = 0; b->order && given != WEFT_NO_ROW && row < b->a->shape.length; row++)
        if (given_row(b, row) == given)
            return row;
    return given;
}

static void take_entry(void *argument, weft_stored_entry entry) {
    const blocks *b = argument;
    int64_t column = entry.column - b->a->first;
    if (column < 0 || column >= b->a->shape.length)
        return;
    column = given_row(b, column);
    entry.row = given_row(b, entry.row);
    if (llabs(column - entry.row) >= b->size)
        return;
    int64_t k = column - first_row_of_block(b, entry.row);
    if (k >= 0 && k < b->size)
        weft_set_real(b->values, b->a->shape.type, k * b->ld + entry.row, entry.value);
}

/* A block beside the identity. */
typedef struct tableau {
    int size;
    double rows[MAX_SIZE][2 * MAX_SIZE];
} tableau;

/* Brings each row's largest entry to 1, so that a pivot can be judged. */
static void equilibrate(tableau *t) {
    for (int i = 0; i < t->size; i++) {
        double most = 0;
        for (int k = 0; k < t->size; k++)
            most = fmax(most, fabs(t->rows[i][k]));
        for (int k = 0; most > 0 && k < 2 * t->size; k++)
            t->rows[i][k] /= most;
    }
}

static void eliminate(tableau *t, int column, int pivot_row) {
    double pivot = t->rows[pivot_row][column];
    for (int k = 0; k < 2 * t->size; k++) {
        double scaled = t->rows[pivot_row][k] / pivot;
        t->rows[pivot_row][k] = t->rows[column][k];
        t->rows[column][k] = scaled;
    }
    for (int i = 0; i < t->size; i++) {
        double factor = i == column ? 0 : t->rows[i][column];
        for (int k = 0; k < 2 * t->size; k++)
            t->rows[i][k] -= factor * t->rows[column][k];
    }
}

/* Gauss-Jordan with row pivoting. Returns the column that has no pivot, or -1. */
static int invert(tableau *t) {
    equilibrate(t);
    for (int column = 0; column < t->size; column++) {
        int best = column;
        double most = 0;
        for (int i = 0; i < t->size; i++) {
            most = fmax(most, fabs(t->rows[i][column]));
            best = i > column && fabs(t->rows[i][column]) > fabs(t->rows[best][column]) ? i : best;
        }
        if (fabs(t->rows[best][column]) <= DBL_EPSILON * most)
            return column;
        eliminate(t, column, best);
    }
    return -1;
}

/* Returns the row that makes it singular, if any; the block then becomes the identity. */
static int64_t invert_block(const blocks *b, int64_t start) {
    weft_type type = b->a->shape.type;
    int64_t first = weft_max(0, start), cut = first - start;
    tableau t;
    t.size = (int)(weft_min(start + b->size, b->a->shape.length) - first);
    for (int i = 0; i < t.size; i++) {
        for (int k = 0; k < t.size; k++) {
            t.rows[i][k] = weft_real_at(b->values, type, (cut + k) * b->ld + first + i);
            t.rows[i][t.size + k] = i == k;
        }
    }
    int singular = invert(&t);
    for (int i = 0; i < t.size; i++)
        for (int k = 0; k < t.size; k++)
            weft_set_real(b->values, type, (cut + k) * b->ld + first + i,
                          singular < 0 ? t.rows[i][t.size + k] : i == k);
    return singular < 0 ? WEFT_NO_ROW : first + singular;
}

static int64_t invert_all(const blocks *b) {
    int64_t singular = WEFT_NO_ROW;
#pragma omp parallel for num_threads(b->a->ctx->device.threads) reduction(min : singular)
    for (int64_t start = first_row_of_block(b, 0); start < b->a->shape.length; start += b->size)
        singular = weft_min(singular, invert_block(b, start));
    return singular;
}

weft_status weft_invert_blocks(const weft_precond_input *in, weft_vec inverse, int64_t *zero_row) {
    blocks b = {in->a, inverse.count, inverse.ld, NULL, NULL};
    size_t bytes = (size_t)(b.size * b.ld) * weft_type_bytes(inverse.type);
    WEFT_TRY(WEFT_ALLOCATED(b.values = weft_zeroed_array(1, bytes)));
    const weft_matrix *matrix = in->a->matrix;
    weft_status status =
        in->is_in_given_order
            ? WEFT_DOWNLOAD(&matrix->ctx->stream, b.order, matrix->order, matrix->info.local_rows)
            : WEFT_OK;
    if (status == WEFT_OK)
        status = weft_linop_for_each_entry(in->a, take_entry, &b);
    if (status == WEFT_OK) {
        int64_t singular = invert_all(&b);
        *zero_row = in->mends_zeros ? WEFT_NO_ROW : planned_row(&b, singular);
        status = weft_arena_hold(in->arena, &inverse.data, b.values, bytes);
    }
    free(b.values);
    free(b.order);
    return status;
}
