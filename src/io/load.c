/* weft_csr_load: a file or a generator. */
#include "weft/io.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sized.h"
#include "core/view.h"
#include "io/assemble.h"
#include "io/generate/generators.h"
#include "io/readers.h"

#include <unistd.h>

/* Each triangle is mirrored into the other, which would double an entry that both list. */
static weft_status check_one_triangle(const weft_context *ctx, const char *path,
                                      const weft_listing *listing, int64_t repeats) {
    WEFT_TRY(weft_reduce(ctx, &repeats, 1, WEFT_SUM));
    if (repeats == 0 || listing->two_sided_line == 0)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_FORMAT,
                     "%s, line %" PRId64
                     ": the header declares symmetry, yet entries are repeated and lie on both "
                     "sides of the diagonal: list one triangle, or declare the file general",
                     path, listing->two_sided_line);
}

static weft_status open_matrix(const weft_context *ctx, const char *path, weft_source *source) {
    weft_status status =
        weft_source_open(path, (weft_source_use){.is_shared_by_ranks = ctx->ranks > 1}, source);
    if (status != WEFT_OK && source->file < 0 && access(path, F_OK) != 0)
        weft_hint_at_generators(path);
    return status;
}

/* From the two entries that the reader makes of each complex one. Their values lie as they should.
 */
static void pair_entries(weft_csr *csr) {
    int64_t count = weft_index_at(csr->row_start, csr->start_type, csr->rows) / 2;
    for (int64_t row = 0; row <= csr->rows; row++)
        weft_set_index((void *)csr->row_start, csr->start_type, row,
                       weft_index_at(csr->row_start, csr->start_type, row) / 2);
    for (int64_t at = 0; at < count; at++)
        weft_set_index((void *)csr->columns, csr->index_type, at,
                       weft_index_at(csr->columns, csr->index_type, 2 * at) / 2);
    csr->value_type = weft_complex_type(csr->value_type);
}

static weft_status make_complex(weft_csr *csr) {
    int64_t count = weft_index_at(csr->row_start, csr->start_type, csr->rows);
    void *values = weft_zeroed_array(2 * count, weft_type_bytes(csr->value_type));
    WEFT_TRY(WEFT_ALLOCATED(values));
    for (int64_t at = 0; at < count; at++)
        weft_set_real(values, csr->value_type, 2 * at,
                      weft_real_at(csr->values, csr->value_type, at));
    free((void *)csr->values);
    csr->values = values;
    csr->value_type = weft_complex_type(csr->value_type);
    return WEFT_OK;
}

static weft_status load_file(const weft_context *ctx, const char *path, weft_type type,
                             weft_csr *csr) {
    weft_text text = {0};
    weft_listing listing = {0};
    int64_t repeats = 0;
    weft_status status = weft_agree(ctx, open_matrix(ctx, path, &text.source));
    if (status == WEFT_OK)
        status = weft_listing_read(ctx, &text, (weft_wanted){type, WEFT_AUTO}, &listing);
    weft_text_close(&text);
    if (status == WEFT_OK) {
        csr->cols = listing.cols;
        status = weft_in_file(
            path, weft_assemble(ctx, listing.rows, NULL, &listing.entries, csr, &repeats));
        if (status == WEFT_OK && listing.is_complex)
            pair_entries(csr);
    }
    weft_entries_free(&listing.entries);
    return status == WEFT_OK ? check_one_triangle(ctx, path, &listing, repeats) : status;
}

static weft_status check_arguments(const char *source, weft_type value_type, weft_csr *csr) {
    weft_csr empty = WEFT_CSR_INIT;
    WEFT_TRY(weft_sized_write(csr, &empty, "weft_csr"));
    WEFT_REQUIRE(source);
    return weft_check_value_type(value_type, "value_type");
}

/* With `as_stored`, a real source stays real and a complex one complex, whatever the type. */
static weft_status load(weft_context *ctx, const char *source, weft_type value_type, bool as_stored,
                        weft_csr *csr) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_CSR_LOAD, 0));
    WEFT_TRY(weft_agree(ctx, check_arguments(source, value_type, csr)));
    WEFT_TRY(weft_require_same(ctx, value_type, "value_type"));
    bool generated = weft_names_generator(source);
    WEFT_TRY(weft_require_same(ctx, generated, "whether the source is a generator"));
    weft_csr loaded = WEFT_CSR_INIT;
    weft_status status =
        generated ? weft_generate(ctx, source, weft_real_type(value_type), &loaded)
                  : load_file(ctx, source, as_stored ? weft_complex_type(value_type) : value_type,
                              &loaded);
    if (status == WEFT_OK && !as_stored && loaded.value_type != value_type)
        status = weft_agree(ctx, make_complex(&loaded));
    if (status == WEFT_OK)
        return weft_sized_write(csr, &loaded, "weft_csr");
    weft_csr_free(&loaded);
    return status;
}

weft_status weft_csr_load(weft_context *ctx, const char *source, weft_type value_type,
                          weft_csr *csr) {
    return load(ctx, source, value_type, false, csr);
}

weft_status weft_csr_load_as_stored(weft_context *ctx, const char *source, weft_type precision,
                                    weft_csr *csr) {
    return load(ctx, source, precision, true, csr);
}

void weft_csr_free(weft_csr *csr) {
    if (!csr)
        return;
    free((void *)csr->row_start);
    free((void *)csr->columns);
    free((void *)csr->values);
    csr->row_start = csr->columns = csr->values = NULL;
}
