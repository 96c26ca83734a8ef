/* What Weft asks of libarchive. Without it, a call that starts something names the package. */
#ifndef WEFT_IO_ARCHIVE_ARCHIVE_H
#define WEFT_IO_ARCHIVE_ARCHIVE_H

#include "io/stream/layer.h"
#include "io/stream/output.h"

#define WEFT_ARCHIVE_PACKAGE "libarchive-dev on Debian, libarchive-devel on Fedora"

/* A layer that decompresses bzip2, xz or zstd, which `format` names for messages. It reads its
 * head. */
weft_status weft_push_decompressor(weft_layer **top, const char *format);

/* A layer that reads one member of a tar or zip archive after another. It starts before the first.
 */
weft_status weft_push_archive(weft_layer **top, const char *format);

typedef struct weft_member {
    const char *path; /* until the next member; null after the last, or at damage */
    int64_t bytes;    /* or INT64_MAX if that is unknown */
} weft_member;

/* Moves to the next regular file. */
weft_member weft_next_member(weft_layer *archive);

/* Makes it damage if a later member has this one's path or, `by_role`, is a main matrix too. That
 * shows when this one has been read to its end, so an archive is not decompressed twice. */
void weft_watch_for_rivals(weft_layer *archive, const char *path, bool by_role);

typedef struct weft_zip weft_zip;

/* Writes a zip archive into an open output. Free it on failure too, before the output is closed. */
weft_status weft_zip_start(weft_output *output, weft_zip **zip);
weft_status weft_zip_add_member(weft_zip *zip, const char *name, int64_t bytes);
weft_status weft_zip_write(weft_zip *zip, const void *bytes, size_t count);
weft_status weft_zip_finish(weft_zip *zip);
void weft_zip_free(weft_zip *zip);

#endif
