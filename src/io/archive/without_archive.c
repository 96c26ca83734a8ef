/* A build without libarchive refuses what needs it, and so never reaches the other calls. */
#include "io/archive/archive.h"

static weft_status refuse(const char *format) {
    return WEFT_FAIL(WEFT_ERR_FILE,
                     "%s needs libarchive, and this Weft was built without it: install "
                     "" WEFT_ARCHIVE_PACKAGE ", and build again",
                     format);
}

weft_status weft_push_decompressor(weft_layer **top, const char *format) {
    (void)top;
    return refuse(format);
}

weft_status weft_push_archive(weft_layer **top, const char *format) {
    (void)top;
    return refuse(format);
}

weft_member weft_next_member(weft_layer *archive) {
    (void)archive;
    return (weft_member){0};
}

void weft_watch_for_rivals(weft_layer *archive, const char *path, bool by_role) {
    (void)archive, (void)path, (void)by_role;
}

weft_status weft_zip_start(weft_output *output, weft_zip **zip) {
    *zip = NULL;
    return weft_in_file(output->path, refuse("a .npz file"));
}

weft_status weft_zip_add_member(weft_zip *zip, const char *name, int64_t bytes) {
    (void)zip, (void)bytes;
    return refuse(name);
}

weft_status weft_zip_write(weft_zip *zip, const void *bytes, size_t count) {
    (void)zip, (void)bytes, (void)count;
    return refuse("a .npz file");
}

weft_status weft_zip_finish(weft_zip *zip) {
    (void)zip;
    return refuse("a .npz file");
}

void weft_zip_free(weft_zip *zip) {
    (void)zip;
}
