/* The bytes of a file, decompressed, taken from an archive and decoded from UTF-16, as its contents
 * call for. They are read from front to back. */
#ifndef WEFT_IO_STREAM_SOURCE_H
#define WEFT_IO_STREAM_SOURCE_H

#include "io/stream/layer.h"

typedef struct weft_source_use {
    bool is_shared_by_ranks;
    bool wants_vector; /* an archive then gives its right-hand side */
} weft_source_use;

/* What the end of a path says of a PETSc matrix. */
typedef enum weft_mat_type {
    WEFT_MAT_UNSAID,
    WEFT_MAT_AIJ,
    WEFT_MAT_SBAIJ
} weft_mat_type;

typedef struct weft_source {
    const char *path;
    int file;
    bool is_seekable;
    bool is_sparse_npz; /* its arrays are reached by weft_source_enter */
    int64_t member;     /* the number of the one that is read, or -1 outside an archive */
    bool is_chosen_by_role;
    weft_mat_type mat_type;
    weft_layer *top;
    int64_t most_bytes;             /* that the contents can have, or INT64_MAX if unknown */
    char damage[WEFT_DAMAGE_BYTES]; /* why reading stopped early, else empty */
} weft_source;

/* The path may be ARCHIVE:MEMBER or ARCHIVE/MEMBER, and may end in :aij or :sbaij. Close it on
 * failure too. */
weft_status weft_source_open(const char *path, weft_source_use use, weft_source *source);
void weft_source_close(weft_source *source);

/* Before any reading. It copies a pipe to a temporary file. */
weft_status weft_source_allow_rewind(weft_source *source);
weft_status weft_source_rewind(weft_source *source);
/* Goes to the start of another member of the archive. */
weft_status weft_source_enter(weft_source *source, const char *name);

/* Fails with "FILE: ...". Whatever is wrong next to damage, the damage is the cause. */
weft_status weft_source_fail(const weft_source *source, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline bool weft_source_starts_with(const weft_source *source, const char *magic) {
    return weft_layer_starts_with(source->top, magic);
}

/* Both fall short only at the end or at damage. Reading returns the bytes that it got. */
static inline int64_t weft_source_read(weft_source *source, char *to, int64_t bytes) {
    return weft_layer_read(source->top, to, bytes);
}

static inline void weft_source_skip(weft_source *source, int64_t bytes) {
    weft_layer_skip(source->top, bytes);
}

#endif
