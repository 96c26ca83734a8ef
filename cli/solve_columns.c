/* Several vectors on their way between files and a solver. */
#include "solve_columns.h"

#include "cases/vectors.h"

#include <limits.h>
#include <stdlib.h>

static int64_t planned_rows(const product *p) {
    return p->order.partition ? p->order.info.local_rows : p->info.local_rows;
}

static void *planned_column(const product *p, const columns *c, int column) {
    return (char *)c->planned + product_bytes(p, column * planned_rows(p));
}

static bool place(job *j, const product *p, columns *c) {
    c->count = (int)c->given.cols;
    return job_check(
        j, weft_malloc(j->ctx, product_bytes(p, c->count * planned_rows(p) + 1), &c->planned));
}

bool columns_read(job *j, const product *p, const char *path, columns *c) {
    c->given = (weft_dense)WEFT_DENSE_INIT;
    bool ok = job_check(j, weft_vectors_read(j->ctx, path, p->csr.value_type, p->info.local_rows,
                                             &c->given)) &&
              job_require(j, c->given.cols <= INT_MAX, "%s: it has too many columns", path) &&
              place(j, p, c);
    for (int column = 0; ok && column < c->count; column++) {
        vectors_take(j, p, &c->given, column, p->host_y);
        ok = product_copy(j, p, planned_column(p, c, column), p->host_y, p->info.local_rows);
    }
    return ok;
}

bool columns_make_like(job *j, const product *p, const columns *like, columns *c) {
    c->given = like->given;
    c->given.values = malloc(product_bytes(p, c->given.rows * c->given.cols) + 1);
    return job_require(j, c->given.values != NULL, "out of host memory for x") && place(j, p, c);
}

bool columns_show_as_x(job *j, const product *p, const columns *c, int column) {
    return job_check(j, weft_copy(j->ctx, p->x, planned_column(p, c, column),
                                  product_bytes(p, planned_rows(p))));
}

void columns_show_as_b(const job *j, const product *p, const columns *c, int column) {
    vectors_take(j, p, &c->given, column, p->host_y);
}

void columns_keep_x(const product *p, const columns *c, int column) {
    vectors_put(p, &c->given, column, p->host_x);
}

void columns_free(job *j, columns *c) {
    weft_dense_free(&c->given);
    if (c->planned)
        weft_free(j->ctx, c->planned);
    *c = (columns){0};
}

static bool are_fields(const product *p, const columns *c) {
    for (int64_t at = 0; at < product_parts(p) * c->given.rows; at++) {
        double value = product_real(p, c->given.values, at);
        if (value != 0 && (value != 1 || at % product_parts(p) != 0))
            return false;
    }
    return c->count == 1;
}

bool read_fields(job *j, const product *p, const char *path, int32_t **fields) {
    columns c = {0};
    int64_t rows = planned_rows(p);
    void *reals = malloc(product_bytes(p, rows) + 1);
    *fields = calloc((size_t)rows + 1, sizeof **fields);
    bool ok = job_require(j, reals && *fields, "out of host memory for the fields") && reals &&
              *fields && columns_read(j, p, path, &c) &&
              job_require(j, are_fields(p, &c),
                          "%s: fields are one column, of 0 for the leading block and 1 for "
                          "constraints",
                          path) &&
              job_check(j, weft_copy(j->ctx, reals, c.planned, product_bytes(p, rows)));
    for (int64_t row = 0; ok && row < rows; row++)
        (*fields)[row] = product_real(p, reals, product_parts(p) * row) != 0;
    free(reals);
    columns_free(j, &c);
    return ok;
}
