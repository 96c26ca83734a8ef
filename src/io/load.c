/* weft_csr_load: a file or a generator. */
#include "weft/io.h"

#include "core/memory.h"
#include "core/sized.h"
#include "io/assemble.h"
#include "io/generators.h"
#include "io/market.h"

#include <unistd.h>

/* Each triangle is mirrored into the other, which would double an entry that both list. */
static weft_status check_one_triangle(const weft_context *ctx, const char *path,
                                      const weft_market *market, int64_t repeats) {
    WEFT_TRY(weft_reduce(ctx, &repeats, 1, WEFT_SUM));
    if (repeats == 0 || market->two_sided_line == 0)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_FORMAT,
                     "%s, line %" PRId64
                     ": the banner declares symmetry, yet entries are repeated and lie on both "
                     "sides of the diagonal: list one triangle, or declare the file general",
                     path, market->two_sided_line);
}

static weft_status open_matrix(const weft_context *ctx, const char *path, weft_source *source) {
    weft_status status = weft_source_open(path, ctx->ranks > 1, source);
    if (status != WEFT_OK && access(path, F_OK) != 0)
        weft_hint_at_generators(path);
    return status;
}

static weft_status load_file(const weft_context *ctx, const char *path, weft_type type,
                             weft_csr *csr) {
    weft_text text = {0};
    weft_market market = {0};
    int64_t repeats = 0;
    weft_status status = weft_agree(ctx, open_matrix(ctx, path, &text.source));
    if (status == WEFT_OK)
        status = weft_market_read(ctx, &text, type, false, &market);
    weft_text_close(&text);
    if (status == WEFT_OK) {
        csr->cols = market.header.cols;
        status = weft_assemble(ctx, market.header.rows, NULL, &market.entries, csr, &repeats);
        if (status != WEFT_OK)
            weft_set_error("%s: %s", path, weft_last_error());
    }
    weft_entries_free(&market.entries);
    return status == WEFT_OK ? check_one_triangle(ctx, path, &market, repeats) : status;
}

static weft_status check_arguments(const char *source, weft_type value_type, weft_csr *csr) {
    weft_csr empty = WEFT_CSR_INIT;
    WEFT_TRY(weft_sized_write(csr, &empty, "weft_csr"));
    WEFT_REQUIRE(source);
    if (value_type != WEFT_F64 && value_type != WEFT_F32)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "value_type must be WEFT_F64 or WEFT_F32");
    return WEFT_OK;
}

weft_status weft_csr_load(weft_context *ctx, const char *source, weft_type value_type,
                          weft_csr *csr) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_agree(ctx, check_arguments(source, value_type, csr)));
    WEFT_TRY(weft_require_same(ctx, value_type, "value_type"));
    bool generated = weft_names_generator(source);
    WEFT_TRY(weft_require_same(ctx, generated, "whether the source is a generator"));
    weft_csr loaded = WEFT_CSR_INIT;
    weft_status status = generated ? weft_generate(ctx, source, value_type, &loaded)
                                   : load_file(ctx, source, value_type, &loaded);
    if (status == WEFT_OK)
        return weft_sized_write(csr, &loaded, "weft_csr");
    weft_csr_free(&loaded);
    return status;
}

void weft_csr_free(weft_csr *csr) {
    if (!csr)
        return;
    free((void *)csr->row_start);
    free((void *)csr->columns);
    free((void *)csr->values);
    csr->row_start = csr->columns = csr->values = NULL;
}
