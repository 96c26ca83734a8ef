/* Writing zip archives through libarchive. */
#include "io/archive/archive.h"

#include "core/memory.h"
#include "io/archive/library.h"

struct weft_zip {
    weft_libarchive calls;
    struct archive *archive;
    weft_output *output;
    weft_failure failure; /* of the output */
};

static la_ssize_t emit(struct archive *archive, void *self, const void *bytes, size_t count) {
    weft_zip *zip = self;
    (void)archive;
    if (zip->failure.status == WEFT_OK)
        weft_failure_note(&zip->failure, weft_output_write(zip->output, bytes, count));
    return zip->failure.status == WEFT_OK ? (la_ssize_t)count : -1;
}

static weft_status check(const weft_zip *zip, int64_t code) {
    WEFT_TRY(weft_failure_raise(&zip->failure));
    if (code >= ARCHIVE_OK)
        return WEFT_OK;
    const char *cause = zip->calls.error_string(zip->archive);
    return WEFT_FAIL(WEFT_ERR_FILE, "cannot write %s: %s", zip->output->path,
                     cause ? cause : "libarchive has failed");
}

weft_status weft_zip_start(weft_output *output, weft_zip **zip) {
    WEFT_TRY(WEFT_NEW_ZEROED(*zip, 1));
    weft_zip *z = *zip;
    z->output = output;
    WEFT_TRY(weft_in_file(output->path, weft_libarchive_load("a .npz file", &z->calls)));
    if (!(z->archive = z->calls.write_new()))
        return WEFT_FAIL(WEFT_ERR_MEMORY, "out of host memory");
    WEFT_TRY(check(z, z->calls.write_set_format_zip(z->archive)));
    /* The fastest level, since numbers gain little from a longer search. */
    WEFT_TRY(check(z, z->calls.write_set_options(z->archive, "zip:compression-level=1")));
    WEFT_TRY(check(z, z->calls.write_set_bytes_in_last_block(z->archive, 1)));
    return check(z, z->calls.write_open(z->archive, z, NULL, emit, NULL));
}

weft_status weft_zip_add_member(weft_zip *zip, const char *name, int64_t bytes) {
    struct archive_entry *entry = zip->calls.entry_new();
    if (!entry)
        return WEFT_FAIL(WEFT_ERR_MEMORY, "out of host memory");
    zip->calls.entry_set_pathname(entry, name);
    zip->calls.entry_set_mode(entry, AE_IFREG | 0644);
    zip->calls.entry_set_size(entry, bytes);
    int code = zip->calls.write_header(zip->archive, entry);
    zip->calls.entry_free(entry);
    return check(zip, code);
}

weft_status weft_zip_write(weft_zip *zip, const void *bytes, size_t count) {
    return check(zip, zip->calls.write_data(zip->archive, bytes, count));
}

weft_status weft_zip_finish(weft_zip *zip) {
    return check(zip, zip->calls.write_close(zip->archive));
}

void weft_zip_free(weft_zip *zip) {
    if (zip && zip->archive) {
        zip->failure.status = WEFT_ERR_FILE; /* so an unfinished archive gets no directory */
        zip->calls.write_free(zip->archive);
    }
    free(zip);
}
