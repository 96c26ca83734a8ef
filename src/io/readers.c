/* The table of formats. What none of them recognises is Matrix Market, or for a vector plain text.
 */
#include "io/readers.h"

#include "io/formats/formats.h"
#include "io/generate/generators.h"
#include "io/market/market.h"
#include "weft/io.h"

#include <sys/stat.h>

static const weft_file_format *const formats[] = {&weft_npz_format, &weft_npy_format,
                                                  &weft_petsc_format, &weft_harwell_boeing_format};

enum {
    FORMATS = sizeof formats / sizeof(void *)
};

static int format_of(const weft_source *source) {
    int found = 0;
    while (found < FORMATS && !formats[found]->recognises(source))
        found++;
    return found;
}

/* A checksum comes last, so one rank reads on to the end. */
static weft_status read_share(const weft_file_format *format, weft_stored *s) {
    weft_source *source = &s->text->source;
    WEFT_TRY(format->read(s));
    if (s->ctx->rank == s->ctx->ranks - 1)
        weft_source_skip(source, INT64_MAX);
    return source->damage[0] ? weft_source_fail(source, "damage") : WEFT_OK;
}

static weft_status read_stored(const weft_file_format *format, weft_stored *s) {
    const weft_context *ctx = s->ctx;
    WEFT_TRY(weft_agree(ctx, read_share(format, s)));
    WEFT_TRY(weft_require_same(ctx, s->listing->rows, "the rows in the file"));
    WEFT_TRY(weft_require_same(ctx, s->listing->cols, "the columns in the file"));
    WEFT_TRY(weft_require_same(ctx, s->total, "the entries in the file"));
    WEFT_TRY(weft_require_same(ctx, s->listing->is_complex, "whether the file is complex"));
    if (format->settle)
        WEFT_TRY(format->settle(s));
    return weft_stored_list(s);
}

weft_status weft_listing_read(const weft_context *ctx, weft_text *text, weft_wanted wanted,
                              weft_listing *listing) {
    int format = format_of(&text->source);
    WEFT_TRY(weft_require_same(ctx, format, "the file's format"));
    WEFT_TRY(weft_require_same(ctx, text->source.mat_type, "the type after the file's name"));
    if (text->source.mat_type && (format == FORMATS || formats[format] != &weft_petsc_format))
        return weft_source_fail(&text->source, "only a PETSc file takes :aij or :sbaij");
    if (format == FORMATS)
        return weft_market_read(ctx, text, wanted, listing);
    weft_stored stored = {ctx, text, wanted, .listing = listing};
    weft_status status = read_stored(formats[format], &stored);
    weft_stored_free(&stored);
    return status;
}

/* A pipe cannot be read again. */
static weft_status look_for_rhs(const char *path, weft_text *text, bool *is_there) {
    struct stat status;
    if (weft_names_generator(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return WEFT_OK;
    WEFT_TRY(weft_source_open(path, (weft_source_use){0}, &text->source));
    int format = format_of(&text->source);
    bool can_have = format < FORMATS && formats[format]->find_rhs;
    return can_have ? formats[format]->find_rhs(text, is_there) : WEFT_OK;
}

static weft_status find_rhs(const char *path, const int *result, bool *is_there) {
    weft_text text = {0};
    WEFT_REQUIRE(path);
    WEFT_REQUIRE(result);
    weft_status status = look_for_rhs(path, &text, is_there);
    weft_text_close(&text);
    return status;
}

weft_status weft_rhs_find(weft_context *ctx, const char *source, int *is_there) {
    bool found = false;
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_RHS_FIND, 0));
    WEFT_TRY(weft_agree(ctx, find_rhs(source, is_there, &found)));
    *is_there = found;
    return weft_require_same(ctx, found, "whether the file has a right-hand side");
}
