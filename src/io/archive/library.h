/* libarchive, which is loaded when a file needs it. */
#ifndef WEFT_IO_ARCHIVE_LIBRARY_H
#define WEFT_IO_ARCHIVE_LIBRARY_H

#include "core/error.h"

#include <archive.h>
#include <archive_entry.h>

#define WEFT_ARCHIVE_CALLS(X)                                                                      \
    X(entry_filetype)                                                                              \
    X(entry_free)                                                                                  \
    X(entry_new)                                                                                   \
    X(entry_pathname)                                                                              \
    X(entry_set_mode)                                                                              \
    X(entry_set_pathname)                                                                          \
    X(entry_set_size)                                                                              \
    X(entry_size)                                                                                  \
    X(entry_size_is_set)                                                                           \
    X(error_string)                                                                                \
    X(read_data)                                                                                   \
    X(read_free)                                                                                   \
    X(read_new)                                                                                    \
    X(read_next_header)                                                                            \
    X(read_open)                                                                                   \
    X(read_support_filter_bzip2)                                                                   \
    X(read_support_filter_xz)                                                                      \
    X(read_support_filter_zstd)                                                                    \
    X(read_support_format_empty)                                                                   \
    X(read_support_format_raw)                                                                     \
    X(read_support_format_tar)                                                                     \
    X(read_support_format_zip_streamable)                                                          \
    X(write_close)                                                                                 \
    X(write_data)                                                                                  \
    X(write_free)                                                                                  \
    X(write_header)                                                                                \
    X(write_new)                                                                                   \
    X(write_open)                                                                                  \
    X(write_set_bytes_in_last_block)                                                               \
    X(write_set_format_zip)                                                                        \
    X(write_set_options)

#define WEFT_DECLARE_ARCHIVE_CALL(name) __typeof__(archive_##name) *(name);
typedef struct weft_libarchive {
    WEFT_ARCHIVE_CALLS(WEFT_DECLARE_ARCHIVE_CALL)
} weft_libarchive;

/* `format` is what needs it. */
weft_status weft_libarchive_load(const char *format, weft_libarchive *calls);

#endif
