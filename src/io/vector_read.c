#include "io/vector.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/view.h"
#include "io/assemble.h"
#include "io/market.h"
#include "io/npy.h"
#include "weft/io.h"

typedef struct reading {
    const weft_context *ctx;
    weft_type type;
    void *values;
    int64_t *starts;
    weft_text text;
    weft_market market;
    weft_csr rows;
} reading;

static weft_status check_arguments(const char *path, weft_type type, int64_t count,
                                   const void *values) {
    WEFT_REQUIRE(path);
    WEFT_TRY(weft_check_value_type(type, "a vector's type"));
    if (count < 0 || (count > 0 && !values))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "count is negative, or values is null");
    return WEFT_OK;
}

weft_status weft_vector_locate(const weft_context *ctx, const char *path, weft_type type,
                               int64_t count, const void *values, int64_t **starts) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_agree(ctx, check_arguments(path, type, count, values)));
    WEFT_TRY(weft_require_same(ctx, type, "the vector's type"));
    return weft_starts_from_counts(ctx, count, starts);
}

static weft_status check_length(const reading *r, int64_t length) {
    int64_t wanted = r->starts[r->ctx->ranks];
    if (length == wanted)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %" PRId64 " elements, but %" PRId64 " are needed",
                     r->text.source.path, length, wanted);
}

static weft_status read_npy(reading *r) {
    const int64_t *mine = r->starts + r->ctx->rank;
    weft_npy npy;
    WEFT_TRY(weft_npy_read_header(&r->text.source, &npy));
    if (npy.long_dims > 1)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s: the array is %s, not a vector", r->text.source.path,
                         npy.shape);
    WEFT_TRY(check_length(r, npy.count));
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

/* A vector is read as a matrix of one column, so it takes all that a matrix file may hold. */
static weft_status read_text(reading *r) {
    const weft_market_header *header = &r->market.header;
    weft_entries *entries = &r->market.entries;
    int64_t repeats;
    WEFT_TRY(weft_market_read(r->ctx, &r->text, r->type, true, &r->market));
    if (header->rows != 1 && header->cols != 1)
        return weft_text_fail(&r->text, header->size_line,
                              "this is a %" PRId64 " x %" PRId64 " matrix, not a vector",
                              header->rows, header->cols);
    WEFT_TRY(check_length(r, header->rows * header->cols));
    if (header->cols != 1)
        stand_upright(entries, header->is_complex ? 2 : 1);
    WEFT_TRY(
        weft_assemble(r->ctx, header->rows * header->cols, r->starts, entries, &r->rows, &repeats));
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
    WEFT_TRY(weft_vector_locate(ctx, path, r->type, count, r->values, &r->starts));
    WEFT_TRY(weft_agree(ctx, weft_source_open(path, ctx->ranks > 1, &r->text.source)));
    bool is_npy = weft_source_starts_with(&r->text.source, WEFT_NPY_MAGIC);
    WEFT_TRY(weft_require_same(ctx, is_npy, "whether the file is .npy"));
    return is_npy ? weft_agree(ctx, read_npy(r)) : read_text(r);
}

weft_status weft_vector_read(weft_context *ctx, const char *path, weft_type type, int64_t count,
                             void *values) {
    reading r = {ctx, type, values, .rows = WEFT_CSR_INIT};
    weft_status status = read_vector(&r, path, count);
    weft_text_close(&r.text);
    weft_entries_free(&r.market.entries);
    weft_csr_free(&r.rows);
    free(r.starts);
    return status;
}
