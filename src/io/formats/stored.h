/* A rank's share of the entries of a file, which stores their pointers, indices and values as
 * separate arrays. Each rank takes an equal range of them, and skips the rest. */
#ifndef WEFT_IO_FORMATS_STORED_H
#define WEFT_IO_FORMATS_STORED_H

#include "io/listing.h"
#include "io/stream/text.h"

typedef struct weft_stored {
    const weft_context *ctx;
    weft_text *text;
    weft_wanted wanted;
    weft_listing *listing; /* the reader sets its sizes and flags */
    weft_symmetry symmetry;
    int64_t total, first, count;
    int64_t *rows, *columns; /* from 0; a row of -1 drops the entry */
    double *values;          /* with both parts, if the file is complex */
} weft_stored;

static inline int weft_stored_parts(const weft_stored *s) {
    return s->listing->is_complex ? 2 : 1;
}

/* Takes a share of `groups` groups of `size` entries, unless the file or the memory cannot hold
 * them. An entry takes at least `least_bytes` of what is left of the source. */
weft_status weft_stored_reserve(weft_stored *s, int64_t groups, int64_t size, int64_t least_bytes);

/* Gives `index` to those of the entries from `begin` to `end` - 1 that are in the share. */
static inline void weft_stored_fill(const weft_stored *s, int64_t *indices, int64_t begin,
                                    int64_t end, int64_t index) {
    for (int64_t at = weft_max(begin, s->first); at < weft_min(end, s->first + s->count); at++)
        indices[at - s->first] = index;
}

/* For a dense array, which has no indices. */
void weft_stored_place_densely(const weft_stored *s, bool is_by_columns);

/* Collective. Checks the values, and makes the listing's entries. */
weft_status weft_stored_list(weft_stored *s);
void weft_stored_free(weft_stored *s);

#endif
