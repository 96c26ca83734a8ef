/* What every reader of matrix files gives: a share of the entries on each rank. */
#ifndef WEFT_IO_LISTING_H
#define WEFT_IO_LISTING_H

#include "core/numbers.h"
#include "sparse/assemble/entries.h"

#define WEFT_MAX_EXTENT INT64_C(1000000000000000)

typedef enum weft_symmetry {
    WEFT_GENERAL,
    WEFT_SYMMETRIC,
    WEFT_SKEW,
    WEFT_HERMITIAN
} weft_symmetry;

typedef struct weft_wanted {
    weft_type type; /* a real one refuses a complex file */
    int64_t length; /* of a vector, or WEFT_AUTO for a matrix */
} weft_wanted;

typedef struct weft_listing {
    int64_t rows, cols;
    bool is_complex;
    bool has_vectors; /* its columns may be taken for several */
    /* Mirrored, with their values as payload. A complex one is two entries: its real part in twice
     * its column, and its imaginary part in the next. */
    weft_entries entries;
    int64_t size_line; /* or 0 in a binary file */
    /* Where a file with symmetry has entries on both sides of the diagonal: a line that shows it.
     * Otherwise 0. */
    int64_t two_sided_line;
} weft_listing;

typedef struct weft_listed_entry {
    int64_t row, column; /* from 0 */
    double value, imaginary;
} weft_listed_entry;

static inline weft_listed_entry weft_mirror(weft_listed_entry entry, weft_symmetry symmetry) {
    return (weft_listed_entry){entry.column, entry.row,
                               symmetry == WEFT_SKEW ? -entry.value : entry.value,
                               symmetry == WEFT_SYMMETRIC ? entry.imaginary : -entry.imaginary};
}

/* Stores an entry of 1 or 2 parts, and its mirror image if it has one. Returns the next position.
 */
static inline int64_t weft_list_entry(const weft_entries *to, int64_t at, weft_listed_entry entry,
                                      int parts, weft_symmetry symmetry) {
    weft_type type = to->payload_bytes == 4 ? WEFT_F32 : WEFT_F64;
    int copies = symmetry != WEFT_GENERAL && entry.row != entry.column ? 2 : 1;
    for (; copies > 0; copies--, entry = weft_mirror(entry, symmetry)) {
        for (int part = 0; part < parts; part++, at++) {
            weft_set_index(to->rows, to->index_type, at, entry.row);
            weft_set_index(to->columns, to->index_type, at, parts * entry.column + part);
            weft_set_real(to->payload, type, at, part ? entry.imaginary : entry.value);
        }
    }
    return at;
}

#endif
