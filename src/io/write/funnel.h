/* Writing distributed arrays into one file. The ranks encode their elements and rank 0 writes them,
 * a block at a time, so no rank holds a whole array and they need not share a file system. The
 * calls are collective, and the ranks agree on their status. */
#ifndef WEFT_IO_WRITE_FUNNEL_H
#define WEFT_IO_WRITE_FUNNEL_H

#include "comm/setup/context.h"
#include "io/archive/archive.h"

#include <locale.h>

typedef enum weft_encoding {
    WEFT_AS_MARKET,
    WEFT_AS_NPY,
    WEFT_AS_NPZ,
    WEFT_AS_PETSC,
    WEFT_AS_PETSC64,
    WEFT_AS_UNKNOWN
} weft_encoding;

/* By rank 0's name for the file, without any .gz. */
weft_status weft_choose_encoding(const weft_context *ctx, const char *path,
                                 weft_encoding *encoding);

typedef struct weft_funnel {
    const weft_context *ctx;
    weft_encoding encoding;
    double work, done; /* elements, for the progress */
    locale_t plain_locale;
    weft_output output;
    weft_zip *zip;
} weft_funnel;

/* The first three are set, and the rest is zeroed. Close it on failure too. */
weft_status weft_funnel_open(weft_funnel *f, const char *path);
/* The file appears if `status` is fine. */
weft_status weft_funnel_close(weft_funnel *f, weft_status status);

/* Writes rank 0's bytes. */
weft_status weft_funnel_put(weft_funnel *f, const void *bytes, size_t count);
/* In a .npz file. */
weft_status weft_funnel_add_member(weft_funnel *f, const char *name, int64_t bytes);

/* Encodes one of this rank's elements, and returns its bytes. Several threads call it at once. */
typedef int weft_encode_fn(const void *array, int64_t at, char *to);

/* Writes the ranks' elements in rank order. None takes more than `most_bytes`. */
weft_status weft_funnel_write(weft_funnel *f, int64_t count, int most_bytes, weft_encode_fn *encode,
                              const void *array);

enum {
    WEFT_VALUE_BYTES = 56, /* that an encoded value has at most */
    WEFT_INDEX_BYTES = 21
};

/* These return the bytes. In text a value ends its line, and an index has a blank after it. */
int weft_encode_value(weft_encoding encoding, weft_type type, const void *values, int64_t at,
                      char *to);
int weft_encode_index(weft_encoding encoding, weft_type type, int64_t index, char *to);

/* Writes the class and the sizes of a PETSc object. */
weft_status weft_funnel_put_petsc_header(weft_funnel *f, const int64_t *words, int count);

#endif
