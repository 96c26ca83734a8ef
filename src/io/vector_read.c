/* weft_vector_read and weft_vectors_read: distributed vectors from any format. */
#include "io/vector.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sized.h"
#include "core/view.h"
#include "io/assemble.h"
#include "io/formats/npy.h"
#include "io/readers.h"
#include "weft/io.h"

#include <stdio.h>

typedef struct reading {
    const weft_context *ctx;
    weft_type type;
    void *values;
    int64_t *starts;
    weft_text text;
    weft_listing listing;
    weft_csr rows;
    weft_dense *several; /* null where only one vector is wanted; `values` are then given */
} reading;

static weft_status check_length(const reading *r, int64_t length) {
    int64_t wanted = r->starts[r->ctx->ranks];
    return length == wanted ? WEFT_OK : weft_refuse_length(&r->text.source, length, wanted);
}

/* Whether the columns of such an array are vectors that the caller takes. */
static bool has_several(const reading *r, int64_t rows, int64_t cols) {
    return r->several && cols > 1 && rows == r->starts[r->ctx->ranks];
}

static weft_status make_room(reading *r, int64_t vectors, weft_order order) {
    weft_dense *all = r->several;
    if (!all)
        return WEFT_OK;
    if (vectors > INT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "%s: %" PRId64 " vectors are too many",
                         r->text.source.path, vectors);
    all->cols = vectors;
    all->order = order;
    all->values = r->values =
        weft_zeroed_array(all->rows, (size_t)vectors * weft_type_bytes(r->type));
    return WEFT_ALLOCATED(r->values);
}

static weft_status read_npy(reading *r) {
    const int64_t *mine = r->starts + r->ctx->rank;
    weft_npy npy;
    WEFT_TRY(weft_npy_read_header(&r->text.source, &npy));
    if (npy.count > r->text.source.most_bytes / npy.element_bytes && r->several)
        return weft_source_fail(
            &r->text.source, "the file is too short for the shape %s: it is truncated", npy.shape);
    if (npy.dims == 2 && has_several(r, npy.extents[0], npy.extents[1])) {
        WEFT_TRY(make_room(r, npy.extents[1], npy.is_fortran ? WEFT_ORDER_FORTRAN : WEFT_ORDER_C));
        return weft_npy_read_rows(&r->text.source, &npy, mine[0], mine[1] - mine[0], r->type,
                                  r->values);
    }
    if (npy.long_dims > 1 && r->several)
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "%s: the array is %s, not a vector, nor %" PRId64 " rows of several",
                         r->text.source.path, npy.shape, r->starts[r->ctx->ranks]);
    if (npy.long_dims > 1)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s: the array is %s, not a vector", r->text.source.path,
                         npy.shape);
    WEFT_TRY(check_length(r, npy.count));
    WEFT_TRY(make_room(r, 1, WEFT_ORDER_C));
    return weft_npy_read_range(&r->text.source, &npy, mine[0], mine[1] - mine[0], r->type,
                               r->values);
}

static void stand_upright(const weft_entries *entries, int parts) {
    for (int64_t i = 0; i < entries->count; i++) {
        int64_t column = weft_index_at(entries->columns, entries->index_type, i);
        weft_set_index(entries->rows, entries->index_type, i, column / parts);
        weft_set_index(entries->columns, entries->index_type, i, column % parts);
    }
}

static weft_status read_listed_vectors(reading *r) {
    const weft_listing *l = &r->listing;
    const weft_csr *rows = &r->rows;
    weft_type type = weft_real_type(r->type);
    int64_t parts = weft_type_parts(r->type), spacing = l->is_complex ? 1 : parts, repeats;
    WEFT_TRY(weft_agree(r->ctx, make_room(r, l->cols, WEFT_ORDER_C)));
    WEFT_TRY(
        weft_in_file(r->text.source.path, weft_assemble(r->ctx, l->rows, r->starts,
                                                        &r->listing.entries, &r->rows, &repeats)));
    for (int64_t i = 0, at = 0; i < rows->rows; i++)
        for (; at < weft_index_at(rows->row_start, rows->start_type, i + 1); at++)
            weft_set_real(r->values, type,
                          i * l->cols * parts +
                              spacing * weft_index_at(rows->columns, rows->index_type, at),
                          weft_real_at(rows->values, type, at));
    return WEFT_OK;
}

static weft_status refuse_matrix(const reading *r) {
    const weft_listing *l = &r->listing;
    char cause[100];
    snprintf(cause, sizeof cause, "this is a %" PRId64 " x %" PRId64 " matrix, not a vector",
             l->rows, l->cols);
    return l->size_line ? weft_text_fail(&r->text, l->size_line, "%s", cause)
                        : weft_source_fail(&r->text.source, "%s", cause);
}

/* A vector is read as a matrix of one column, so it takes all that a matrix file may hold. */
static weft_status read_listed(reading *r) {
    const weft_listing *l = &r->listing;
    weft_entries *entries = &r->listing.entries;
    weft_wanted wanted = {r->type, r->starts[r->ctx->ranks]};
    int64_t repeats;
    WEFT_TRY(weft_listing_read(r->ctx, &r->text, wanted, &r->listing));
    if ((l->has_vectors || l->cols < l->rows) && has_several(r, l->rows, l->cols))
        return read_listed_vectors(r);
    if (l->rows != 1 && l->cols != 1)
        return refuse_matrix(r);
    WEFT_TRY(check_length(r, l->rows * l->cols));
    WEFT_TRY(weft_agree(r->ctx, make_room(r, 1, WEFT_ORDER_C)));
    if (l->cols != 1)
        stand_upright(entries, l->is_complex ? 2 : 1);
    WEFT_TRY(weft_in_file(r->text.source.path, weft_assemble(r->ctx, l->rows * l->cols, r->starts,
                                                             entries, &r->rows, &repeats)));
    weft_type type = weft_real_type(r->type);
    int parts = weft_type_parts(r->type);
    for (int64_t i = 0; i < r->rows.rows; i++) {
        int64_t at = weft_index_at(r->rows.row_start, r->rows.start_type, i);
        int64_t end = weft_index_at(r->rows.row_start, r->rows.start_type, i + 1);
        for (int part = 0; part < parts; part++, at++)
            weft_set_real(r->values, type, parts * i + part,
                          at < end ? weft_real_at(r->rows.values, type, at) : 0);
    }
    return WEFT_OK;
}

static weft_status read_vector(reading *r, const char *path, int64_t count) {
    const weft_context *ctx = r->ctx;
    WEFT_TRY(weft_vector_locate(ctx, path, r->type, count, r->several ? r->several : r->values,
                                &r->starts));
    WEFT_TRY(weft_agree(
        ctx, weft_source_open(path, (weft_source_use){ctx->ranks > 1, true}, &r->text.source)));
    bool is_npy =
        weft_source_starts_with(&r->text.source, WEFT_NPY_MAGIC) && !r->text.source.is_sparse_npz;
    WEFT_TRY(weft_require_same(ctx, is_npy, "whether the file is .npy"));
    return is_npy ? weft_agree(ctx, read_npy(r)) : read_listed(r);
}

static weft_status read_and_close(reading *r, const char *path, int64_t count) {
    weft_status status = read_vector(r, path, count);
    weft_text_close(&r->text);
    weft_entries_free(&r->listing.entries);
    weft_csr_free(&r->rows);
    free(r->starts);
    return status;
}

weft_status weft_vector_read(weft_context *ctx, const char *path, weft_type type, int64_t count,
                             void *values) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_VECTOR_READ, 0));
    reading r = {ctx, type, values, .rows = WEFT_CSR_INIT};
    return read_and_close(&r, path, count);
}

weft_status weft_vectors_read(weft_context *ctx, const char *path, weft_type type, int64_t rows,
                              weft_dense *vectors) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_VECTORS_READ, 0));
    weft_dense all = WEFT_DENSE_INIT;
    WEFT_TRY(weft_agree(ctx, weft_sized_write(vectors, &all, "weft_dense")));
    all.rows = rows;
    all.type = type;
    reading r = {ctx, type, .rows = WEFT_CSR_INIT, .several = &all};
    weft_status status = read_and_close(&r, path, rows);
    if (status == WEFT_OK)
        status = weft_sized_write(vectors, &all, "weft_dense");
    if (status != WEFT_OK)
        free(all.values);
    return status;
}
