/* Assembly of COO entries, in any order on any rank, into CSR rows on their owners. All arrays
 * are in host memory. */
#ifndef WEFT_SPARSE_ASSEMBLE_ENTRIES_H
#define WEFT_SPARSE_ASSEMBLE_ENTRIES_H

#include "comm/setup/route.h"

/* Owns its arrays. Indices are global, from 0. */
typedef struct weft_entries {
    int64_t count;
    weft_type index_type;
    void *rows, *columns;
    /* What goes with each entry: its value. Null where there is nothing yet. */
    void *payload;
    size_t payload_bytes;
} weft_entries;

/* Makes room for `capacity` entries, keeping those that are there. No payload if it has 0 bytes. */
weft_status weft_entries_reserve(weft_entries *entries, int64_t capacity);
void weft_entries_free(weft_entries *entries);

weft_status weft_check_local_entries(int64_t count);
/* `what` is plural, such as "rows". */
weft_status weft_check_local_indices(int64_t count, const char *what);

/* Collective. Makes the ranks + 1 first rows that give each rank about the same number of
 * entries and rows together. The caller frees them. */
weft_status weft_split_for_equal_work(const weft_context *ctx, const weft_entries *entries,
                                      int64_t rows, int64_t **row_starts);

/* Collective. Replaces each rank's entries by those of its own rows, in the order of their
 * senders. Entry picks[i] was the i-th to go along the route. The caller frees both. */
weft_status weft_entries_deliver(const weft_context *ctx, const int64_t *row_starts,
                                 weft_entries *entries, weft_route *route, uint32_t **picks);

/* Sorts by row, column and the payload's bits, and replaces `rows` by `row_start`, which the
 * caller frees. Counts the duplicates. */
weft_status weft_entries_sort(weft_entries *entries, int64_t first_row, int64_t rows, int threads,
                              uint32_t **row_start, int64_t *duplicates);

/* Merges the duplicates among sorted entries, and adds up their payloads, which are values. */
void weft_entries_sum_duplicates(weft_entries *entries, int64_t rows, uint32_t *row_start);

#endif
