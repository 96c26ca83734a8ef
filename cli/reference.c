/* The plain product that results are held against. It shares no code with the library's: the ranks
 * take turns to broadcast their x in blocks, and each row walks along its sorted columns. */
#include "product.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_ELEMENTS = 1 << 22
};

typedef struct row_sum {
    long double sum;
    double size; /* of the terms together */
    int64_t terms;
} row_sum;

static int64_t index_at(const void *array, weft_type type, int64_t at) {
    return type == WEFT_I32 ? ((const int32_t *)array)[at] : ((const int64_t *)array)[at];
}

static void add_block(const product *p, const void *x, int64_t first, int64_t end, row_sum *rows) {
    const weft_csr *csr = &p->csr;
    for (int64_t row = 0; row < csr->rows; row++) {
        row_sum at = rows[row];
        int64_t start = index_at(csr->row_start, csr->start_type, row);
        for (; start + at.terms < index_at(csr->row_start, csr->start_type, row + 1); at.terms++) {
            int64_t column = index_at(csr->columns, csr->index_type, start + at.terms);
            if (column >= end)
                break;
            long double term = (long double)product_real(p, csr->values, start + at.terms) *
                               product_real(p, x, column - first);
            at.sum += term;
            at.size += fabs((double)term);
        }
        rows[row] = at;
    }
}

static void multiply(const job *j, const product *p, void *block, row_sum *rows) {
    for (int owner = 0; owner < j->ranks; owner++) {
        int64_t range[] = {p->info.first_col, p->info.first_col + p->info.local_cols};
        job_broadcast(j, range, sizeof range, owner);
        int64_t step = j->ranks == 1 ? range[1] : BLOCK_ELEMENTS;
        for (int64_t first = range[0]; first < range[1]; first += step) {
            int64_t end = first + step < range[1] ? first + step : range[1];
            void *x =
                owner == j->rank ? (char *)p->host_x + product_bytes(p, first - range[0]) : block;
            job_broadcast(j, x, product_bytes(p, end - first), owner);
            add_block(p, x, first, end, rows);
        }
    }
}

/* Any order of summing n terms stays within n roundings of their sizes together. */
static bool is_within_rounding(const product *p, row_sum row, double y, double *worst) {
    if (!isfinite(row.sum))
        return !isfinite(y);
    bool single = p->csr.value_type == WEFT_F32;
    long double size = isfinite(row.size) ? row.size : (long double)DBL_MAX * row.terms;
    long double rounding =
        (single ? FLT_EPSILON : DBL_EPSILON) * size + (single ? FLT_TRUE_MIN : DBL_TRUE_MIN);
    long double allowed = rounding * (row.terms + 1), error = fabsl(y - row.sum);
    if (!isfinite(y)) { /* whether large terms overflow depends on their order */
        *worst = INFINITY;
        return size + allowed >= (single ? FLT_MAX : DBL_MAX);
    }
    if (size > 0)
        *worst = fmax(*worst, (double)(error / size));
    return error <= allowed;
}

static bool compare(job *j, const product *p, const row_sum *rows, const char *who, double *worst) {
    int64_t row = 0;
    *worst = 0;
    while (row < p->csr.rows &&
           is_within_rounding(p, rows[row], product_real(p, p->host_y, row), worst))
        row++;
    *worst = job_most(j, *worst);
    bool ok = row == p->csr.rows;
    return job_require(j, ok,
                       "%s: %s gave %.17g in row %" PRId64 ", where the reference has %.17Lg",
                       p->source, who, ok ? 0 : product_real(p, p->host_y, row),
                       p->info.first_row + row + 1, ok ? 0 : rows[row].sum);
}

bool product_check(job *j, const product *p, const char *who, double *worst) {
    size_t y_bytes = product_bytes(p, p->info.local_rows);
    if (!job_check(j, p->host_y == p->y ? WEFT_OK : weft_copy(j->ctx, p->host_y, p->y, y_bytes)))
        return false;
    row_sum *rows = calloc((size_t)p->csr.rows + 1, sizeof *rows);
    void *block = malloc(product_bytes(p, BLOCK_ELEMENTS));
    bool ok = job_require(j, rows && block, "out of host memory for the reference product") &&
              rows && block;
    if (ok) {
        multiply(j, p, block, rows);
        ok = compare(j, p, rows, who, worst);
    }
    free(rows);
    free(block);
    return ok;
}
