/* The value dictionary of DIA storage. A stencil with constant coefficients has only a few
 * different groups of 32 rows, so each group names an original with the same bits. An SpMV reads
 * the originals alone, and they stay in the cache.
 *
 * Groups find each other in a hash table. Which of several equal ones gets there first varies, but
 * that changes neither a value nor whether the dictionary pays. */
#ifndef WEFT_SPARSE_FORMATS_DIA_DICTIONARY_H
#define WEFT_SPARSE_FORMATS_DIA_DICTIONARY_H

#include "core/random.h"
#include "device/device.h"

enum {
    WEFT_DICTIONARY_ROWS = 32
};

typedef struct weft_dictionary {
    uint32_t groups, slot_count; /* twice as many, which keeps every search short */
    uint32_t *originals;         /* of each group; valid only while the dictionary pays */
    uint32_t *slots;             /* scratch: 1 more than an original's number, or 0 */
    uint32_t *count;             /* of originals. The search stops once there are too many. */
} weft_dictionary;

/* The stored diagonals, each of which has whole groups. */
typedef struct weft_dia_values {
    const void *values;
    int diagonals;
    int64_t stride;
    weft_type type;
} weft_dia_values;

WEFT_ANYWHERE bool weft_dictionary_pays(uint32_t groups, uint32_t originals) {
    return originals <= groups / 4;
}

/* A group's hash is the sum of these. */
WEFT_ANYWHERE uint64_t weft_hash_value(uint64_t bits, int diagonal, int row) {
    return weft_hash(bits + UINT64_C(0x2545f4914f6cdd1d) * (diagonal * WEFT_DICTIONARY_ROWS + row));
}

WEFT_ANYWHERE uint32_t weft_original_row(const uint32_t *originals, uint32_t row) {
    return originals[row / WEFT_DICTIONARY_ROWS] * WEFT_DICTIONARY_ROWS +
           row % WEFT_DICTIONARY_ROWS;
}

/* The owner allocates the originals and the slots. */
WEFT_INTERNAL weft_status weft_dictionary_build(const weft_stream *stream, int64_t rows,
                                                weft_dictionary *dictionary);

WEFT_INTERNAL weft_status weft_dictionary_find(const weft_stream *stream, const weft_dictionary *r,
                                               weft_dia_values diagonals);
WEFT_INTERNAL weft_status weft_dictionary_find_cuda(const weft_stream *stream,
                                                    const weft_dictionary *r,
                                                    weft_dia_values diagonals);

#endif
