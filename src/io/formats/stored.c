/* Making room for a share of a file's entries, and listing them. */
#include "io/formats/stored.h"

#include "core/memory.h"

#include <math.h>

static weft_status check_sizes(const weft_stored *s) {
    const weft_listing *l = s->listing;
    const weft_source *source = &s->text->source;
    if (l->rows < 0 || l->cols < 0 || l->rows > WEFT_MAX_EXTENT || l->cols > WEFT_MAX_EXTENT)
        return weft_source_fail(
            source, "the header gives %" PRId64 " x %" PRId64 ", and sizes run from 0 to 10^15",
            l->rows, l->cols);
    if (s->symmetry != WEFT_GENERAL && l->rows != l->cols)
        return weft_source_fail(source,
                                "a matrix with symmetry must be square, not %" PRId64 " x %" PRId64,
                                l->rows, l->cols);
    if (l->is_complex && !weft_is_complex(s->wanted.type))
        return weft_source_fail(source, "the values are complex, but real ones are needed");
    return WEFT_OK;
}

static weft_status check_room(const weft_stored *s, double entries, int64_t least_bytes) {
    const weft_source *source = &s->text->source;
    /* The share and its listing are held together, and the listing is then sorted. */
    double entry_bytes = 48.0 * weft_stored_parts(s) * (s->symmetry == WEFT_GENERAL ? 1 : 2);
    double bytes = entries / s->ctx->ranks * s->ctx->host_ranks * entry_bytes;
    if (entries < 0 || entries * (double)least_bytes > (double)source->most_bytes)
        return weft_source_fail(source,
                                "the header promises %.0f entries, which the file has no room for: "
                                "it is truncated, or the header is wrong",
                                entries);
    if (bytes > weft_host_memory_bytes())
        return WEFT_FAIL(WEFT_ERR_MEMORY,
                         "%s: reading the %.0f entries that the header promises takes %.1f GB, and "
                         "this host has %.1f",
                         source->path, entries, bytes / 1e9, weft_host_memory_bytes() / 1e9);
    return WEFT_OK;
}

weft_status weft_stored_reserve(weft_stored *s, int64_t groups, int64_t size, int64_t least_bytes) {
    const weft_context *ctx = s->ctx;
    WEFT_TRY(check_sizes(s));
    WEFT_TRY(check_room(s, (double)groups * (double)size, least_bytes));
    s->total = groups * size;
    s->first = weft_share_start(groups, ctx->ranks, ctx->rank) * size;
    s->count = weft_share_start(groups, ctx->ranks, ctx->rank + 1) * size - s->first;
    WEFT_TRY(WEFT_NEW(s->rows, s->count));
    WEFT_TRY(WEFT_NEW(s->columns, s->count));
    return WEFT_NEW(s->values, s->count * weft_stored_parts(s));
}

void weft_stored_place_densely(const weft_stored *s, bool is_by_columns) {
    int64_t length = is_by_columns ? s->listing->rows : s->listing->cols;
    for (int64_t i = 0; i < s->count; i++) {
        (is_by_columns ? s->columns : s->rows)[i] = (s->first + i) / length;
        (is_by_columns ? s->rows : s->columns)[i] = (s->first + i) % length;
    }
}

static weft_listed_entry entry_at(const weft_stored *s, int64_t i) {
    const double *value = s->values + i * weft_stored_parts(s);
    return (weft_listed_entry){s->rows[i], s->columns[i], *value,
                               s->listing->is_complex ? value[1] : 0};
}

static bool overflows_f32(double value) {
    return isinf((float)value) && !isinf(value);
}

static weft_status check_entry(const weft_stored *s, weft_listed_entry e) {
    bool is_single = weft_real_type(s->wanted.type) == WEFT_F32;
    const char *fault =
        is_single && (overflows_f32(e.value) || overflows_f32(e.imaginary)) ? "is too large for f32"
        : s->symmetry == WEFT_SKEW && e.row == e.column && (e.value != 0 || e.imaginary != 0)
            ? "must be 0 in a skew-symmetric matrix"
            : NULL;
    if (!fault)
        return WEFT_OK;
    return weft_source_fail(&s->text->source,
                            "the value in row %" PRId64 ", column %" PRId64 ", counted from 1, %s",
                            e.row + 1, e.column + 1, fault);
}

/* `sides` gets whether there are entries below and above the diagonal. */
static weft_status list_share(const weft_stored *s, int64_t sides[2]) {
    weft_entries *entries = &s->listing->entries;
    int parts = weft_stored_parts(s);
    int64_t most = s->count * parts * (s->symmetry == WEFT_GENERAL ? 1 : 2);
    entries->index_type = weft_index_type_for(weft_max(s->listing->rows, parts * s->listing->cols));
    entries->payload_bytes = weft_type_bytes(weft_real_type(s->wanted.type));
    WEFT_TRY(weft_check_local_entries(most));
    WEFT_TRY(weft_entries_reserve(entries, most));
    for (int64_t i = 0; i < s->count; i++) {
        if (s->rows[i] < 0)
            continue;
        weft_listed_entry entry = entry_at(s, i);
        WEFT_TRY(check_entry(s, entry));
        sides[0] |= entry.row > entry.column;
        sides[1] |= entry.row < entry.column;
        entries->count = weft_list_entry(entries, entries->count, entry, parts, s->symmetry);
    }
    return WEFT_OK;
}

weft_status weft_stored_list(weft_stored *s) {
    int64_t sides[2] = {0, 0};
    WEFT_TRY(weft_agree(s->ctx, list_share(s, sides)));
    WEFT_TRY(weft_reduce(s->ctx, sides, 2, WEFT_MAX));
    if (s->symmetry != WEFT_GENERAL && sides[0] && sides[1])
        s->listing->two_sided_line = s->listing->size_line;
    return WEFT_OK;
}

void weft_stored_free(weft_stored *s) {
    free(s->rows);
    free(s->columns);
    free(s->values);
}
