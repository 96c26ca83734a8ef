/* Layers over libarchive. A decompressor is a layer of its own, below any archive, so that it can
 * be read on to the checksum at its end. */
#include "io/archive/archive.h"

#include "core/numbers.h"
#include "io/archive/library.h"
#include "io/archive/members.h"

#include <limits.h>
#include <locale.h>
#include <stdio.h>

typedef struct unpacker {
    weft_layer layer;
    const char *format;
    weft_libarchive calls;
    struct archive *archive;
    locale_t names_locale; /* libarchive gives no name that the locale cannot spell */
    bool has_ended, is_chosen_by_role;
    char chosen[PATH_MAX]; /* the member whose rivals are watched for, or empty */
    char block[WEFT_SCRATCH_BYTES];
} unpacker;

static la_ssize_t feed(struct archive *archive, void *self, const void **block) {
    unpacker *u = self;
    (void)archive;
    *block = u->block;
    return weft_layer_read(u->layer.below, u->block, sizeof u->block);
}

static void note_damage(unpacker *u) {
    const char *cause = u->calls.error_string(u->archive);
    u->has_ended = true;
    weft_layer_note_damage(
        &u->layer, "the %s is truncated or corrupt, or of an unsupported kind: %.*s", u->format,
        cause ? (int)strcspn(cause, "\n") : 99, cause ? cause : "it ends early");
}

void weft_watch_for_rivals(weft_layer *archive, const char *path, bool by_role) {
    unpacker *u = (unpacker *)archive;
    snprintf(u->chosen, sizeof u->chosen, "%s", path);
    u->is_chosen_by_role = by_role;
}

static void look_for_rivals(unpacker *u) {
    for (const char *path; (path = weft_next_member(&u->layer).path);)
        if (strcmp(path, u->chosen) == 0)
            weft_layer_note_damage(&u->layer, "the archive has %.99s twice: unpack it", path);
        else if (u->is_chosen_by_role && weft_fit_by_role(path, false) == WEFT_CERTAIN)
            weft_layer_note_damage(
                &u->layer, "the archive has both %.60s and %.60s: name one, as ARCHIVE:MEMBER",
                u->chosen, path);
}

static int64_t pull(weft_layer *layer, char *to, int64_t bytes) {
    unpacker *u = (unpacker *)layer;
    int64_t got = u->has_ended ? 0 : u->calls.read_data(u->archive, to, (size_t)bytes);
    if (got < 0)
        note_damage(u);
    if (got == 0 && u->chosen[0])
        look_for_rivals(u);
    if (got == 0 && !layer->below->ops->jump)
        weft_layer_skip(layer->below, INT64_MAX);
    return weft_max(0, got);
}

static void close_unpacker(weft_layer *layer) {
    unpacker *u = (unpacker *)layer;
    if (u->archive)
        u->calls.read_free(u->archive);
    if (u->names_locale)
        freelocale(u->names_locale);
}

static weft_status push(weft_layer **top, const char *format) {
    static const weft_layer_ops ops = {sizeof(unpacker), pull, NULL, close_unpacker};
    WEFT_TRY(weft_layer_push(top, &ops, (*top)->damage));
    unpacker *u = (unpacker *)*top;
    u->format = format;
    WEFT_TRY(weft_libarchive_load(format, &u->calls));
    u->names_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    u->archive = u->calls.read_new();
    return u->archive ? WEFT_OK : WEFT_FAIL(WEFT_ERR_MEMORY, "out of host memory");
}

static void start(unpacker *u) {
    if (u->calls.read_open(u->archive, u, NULL, feed, NULL) != ARCHIVE_OK)
        note_damage(u);
}

weft_member weft_next_member(weft_layer *archive) {
    unpacker *u = (unpacker *)archive;
    weft_member member = {NULL, INT64_MAX};
    locale_t callers = uselocale(u->names_locale);
    while (!u->has_ended && !member.path) {
        struct archive_entry *entry;
        int code = u->calls.read_next_header(u->archive, &entry);
        u->has_ended = code == ARCHIVE_EOF;
        if (code < ARCHIVE_WARN || code == ARCHIVE_RETRY)
            note_damage(u);
        if (u->has_ended || u->calls.entry_filetype(entry) != AE_IFREG)
            continue;
        member.path = u->calls.entry_pathname(entry);
        member.path = member.path ? member.path : "?";
        if (u->calls.entry_size_is_set(entry))
            member.bytes = weft_max(0, u->calls.entry_size(entry));
    }
    uselocale(callers);
    return member;
}

weft_status weft_push_decompressor(weft_layer **top, const char *format) {
    WEFT_TRY(push(top, format));
    unpacker *u = (unpacker *)*top;
    u->calls.read_support_filter_bzip2(u->archive);
    u->calls.read_support_filter_xz(u->archive);
    u->calls.read_support_filter_zstd(u->archive);
    u->calls.read_support_format_empty(u->archive);
    u->calls.read_support_format_raw(u->archive);
    start(u);
    weft_next_member(*top);
    weft_layer_read_head(*top);
    return WEFT_OK;
}

weft_status weft_push_archive(weft_layer **top, const char *format) {
    WEFT_TRY(push(top, format));
    unpacker *u = (unpacker *)*top;
    u->calls.read_support_format_tar(u->archive);
    u->calls.read_support_format_zip_streamable(u->archive);
    start(u);
    return WEFT_OK;
}
