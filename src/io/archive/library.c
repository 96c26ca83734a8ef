/* Finding libarchive's calls at run time. */
#include "io/archive/library.h"

#include "core/library.h"
#include "io/archive/archive.h"

static weft_status find_calls(weft_libarchive *calls) {
    void *library;
    WEFT_TRY(weft_library_open(WEFT_ARCHIVE_FOLDER, WEFT_ARCHIVE_SONAME, RTLD_LAZY, &library));
#define FIND_CALL(name) WEFT_TRY(weft_library_find(library, "archive_" #name, &calls->name));
    WEFT_ARCHIVE_CALLS(FIND_CALL)
    return WEFT_OK;
}

weft_status weft_libarchive_load(const char *format, weft_libarchive *calls) {
    if (find_calls(calls) == WEFT_OK)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_FILE, "%s needs libarchive (" WEFT_ARCHIVE_PACKAGE "): %s", format,
                     weft_last_error());
}
