/* Conversion of one rank's COO entries to CSR, and the merging of duplicates. */
#include "sparse/assemble/entries.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sort.h"

enum {
    SCAN_BLOCK = 1024,
    WRITE_AHEAD = 16
};

/* Each thread takes a range of the rows and reads all entries for them. That needs neither
 * atomics nor counts for each thread, and keeps the entries of a row in their order. */
typedef struct row_scan {
    const weft_entries *entries;
    int64_t first_row;
    int64_t first, end; /* local rows */
    int found;
    uint32_t entry[SCAN_BLOCK], row[SCAN_BLOCK];
} row_scan;

/* Without a branch, which entries in random order would have mispredicted half of the time. */
static void scan_block(row_scan *scan, int64_t block) {
    const weft_entries *entries = scan->entries;
    int64_t end = weft_min(entries->count, block + SCAN_BLOCK);
    int found = 0;
    for (int64_t i = block; i < end; i++) {
        int64_t row = weft_index_at(entries->rows, entries->index_type, i) - scan->first_row;
        scan->entry[found] = (uint32_t)i;
        scan->row[found] = (uint32_t)row;
        found += (uint64_t)(row - scan->first) < (uint64_t)(scan->end - scan->first);
    }
    scan->found = found;
}

static void count_rows(row_scan *scan, uint32_t *lengths) {
    for (int64_t block = 0; block < scan->entries->count; block += SCAN_BLOCK) {
        scan_block(scan, block);
        for (int i = 0; i < scan->found; i++)
            lengths[scan->row[i]]++;
    }
}

static void scatter_rows(row_scan *scan, uint32_t *next, const weft_entries *to) {
    const weft_entries *from = scan->entries;
    size_t index_bytes = weft_type_bytes(from->index_type), payload_bytes = from->payload_bytes;
    for (int64_t block = 0; block < from->count; block += SCAN_BLOCK) {
        scan_block(scan, block);
        uint32_t *place = scan->row;
        for (int i = 0; i < scan->found; i++)
            place[i] = next[scan->row[i]]++;
        for (int i = 0; i < scan->found; i++) {
            uint32_t ahead = place[weft_min(i + WRITE_AHEAD, scan->found - 1)];
            __builtin_prefetch((char *)to->columns + ahead * index_bytes, 1);
            __builtin_prefetch((char *)to->payload + ahead * payload_bytes, 1);
            weft_set_bits(to->columns, index_bytes, place[i],
                          weft_bits_at(from->columns, index_bytes, scan->entry[i]));
            weft_set_bits(to->payload, payload_bytes, place[i],
                          weft_bits_at(from->payload, payload_bytes, scan->entry[i]));
        }
    }
}

static row_scan scan_for(const weft_entries *entries, int64_t first_row, int64_t rows, int parts,
                         int part) {
    return (row_scan){entries, first_row, weft_share_start(rows, parts, part),
                      .end = weft_share_start(rows, parts, part + 1)};
}

static bool rows_ascend(const weft_entries *entries) {
    for (int64_t i = 1; i < entries->count; i++)
        if (weft_index_at(entries->rows, entries->index_type, i) <
            weft_index_at(entries->rows, entries->index_type, i - 1))
            return false;
    return true;
}

static void find_row_starts(const weft_entries *entries, int64_t first_row, int64_t rows,
                            uint32_t *row_start) {
    for (int64_t i = 0; i < entries->count; i++)
        row_start[weft_index_at(entries->rows, entries->index_type, i) - first_row + 1] =
            (uint32_t)i + 1;
    for (int64_t row = 0; row < rows; row++)
        row_start[row + 1] = (uint32_t)weft_max(row_start[row], row_start[row + 1]);
}

/* `row_start` has room for rows + 2, and is zero. */
static weft_status group_by_row(weft_entries *entries, int64_t first_row, int64_t rows, int threads,
                                uint32_t *row_start) {
    weft_entries grouped = *entries;
    grouped.rows = NULL;
    grouped.columns = weft_array(entries->count, weft_type_bytes(entries->index_type));
    grouped.payload = weft_array(entries->count, entries->payload_bytes);
    if (!grouped.columns || !grouped.payload) {
        weft_entries_free(&grouped);
        return WEFT_ERR_MEMORY;
    }
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        row_scan scan = scan_for(entries, first_row, rows, threads, part);
        count_rows(&scan, row_start + 2);
    }
    for (int64_t row = 0; row < rows; row++)
        row_start[row + 2] += row_start[row + 1];
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        row_scan scan = scan_for(entries, first_row, rows, threads, part);
        scatter_rows(&scan, row_start + 1, &grouped);
    }
    weft_entries_free(entries);
    *entries = grouped;
    return WEFT_OK;
}

static bool columns_ascend(const weft_entries *entries, int64_t first, int64_t end) {
    for (int64_t i = first + 1; i < end; i++)
        if (weft_index_at(entries->columns, entries->index_type, i) <=
            weft_index_at(entries->columns, entries->index_type, i - 1))
            return false;
    return true;
}

/* Returns the number of duplicates. `pairs` has room for twice the row. */
static int64_t sort_row(const weft_entries *entries, int64_t first, int64_t length,
                        weft_pair *pairs) {
    int64_t duplicates = 0;
    for (int64_t i = 0; i < length; i++)
        pairs[i] =
            (weft_pair){(uint64_t)weft_index_at(entries->columns, entries->index_type, first + i),
                        weft_bits_at(entries->payload, entries->payload_bytes, first + i)};
    weft_sort_pairs(pairs, pairs + length, length);
    for (int64_t i = 0; i < length; i++) {
        weft_set_index(entries->columns, entries->index_type, first + i, (int64_t)pairs[i].key);
        weft_set_bits(entries->payload, entries->payload_bytes, first + i, pairs[i].value);
        duplicates += i > 0 && pairs[i].key == pairs[i - 1].key;
    }
    return duplicates;
}

static weft_status sort_rows(const weft_entries *entries, int64_t rows, const uint32_t *row_start,
                             int threads, int64_t *all_duplicates) {
    int64_t duplicates = 0, unsorted = 0;
#pragma omp parallel num_threads(threads) reduction(+ : duplicates, unsorted)
    {
        void *pairs = NULL;
        int64_t room = 0;
#pragma omp for schedule(dynamic, 1024)
        for (int64_t row = 0; row < rows; row++) {
            int64_t length = row_start[row + 1] - row_start[row];
            if (columns_ascend(entries, row_start[row], row_start[row + 1]))
                continue;
            if (length > room && weft_resize(&pairs, 2 * length, sizeof(weft_pair)) == WEFT_OK)
                room = length;
            if (length <= room)
                duplicates += sort_row(entries, row_start[row], length, pairs);
            else
                unsorted++;
        }
        free(pairs);
    }
    *all_duplicates = duplicates;
    return unsorted ? WEFT_FAIL(WEFT_ERR_MEMORY, "out of host memory while sorting a row")
                    : WEFT_OK;
}

weft_status weft_entries_sort(weft_entries *entries, int64_t first_row, int64_t rows, int threads,
                              uint32_t **row_start, int64_t *duplicates) {
    WEFT_TRY(weft_check_local_entries(entries->count));
    WEFT_TRY(WEFT_NEW_ZEROED(*row_start, rows + 2));
    if (rows_ascend(entries))
        find_row_starts(entries, first_row, rows, *row_start);
    else
        WEFT_TRY(group_by_row(entries, first_row, rows, threads, *row_start));
    free(entries->rows);
    entries->rows = NULL;
    return sort_rows(entries, rows, *row_start, threads, duplicates);
}

static double sum_of(const void *values, weft_type type, int64_t first, int64_t end) {
    double sum = weft_real_at(values, type, first);
    for (int64_t at = first + 1; at < end; at++)
        sum += weft_real_at(values, type, at);
    return sum;
}

void weft_entries_sum_duplicates(weft_entries *entries, int64_t rows, uint32_t *row_start) {
    weft_type type = entries->index_type,
              value_type = entries->payload_bytes == 4 ? WEFT_F32 : WEFT_F64;
    int64_t kept = 0, at = 0;
    for (int64_t row = 0; row < rows; row++) {
        for (; at < row_start[row + 1]; kept++) {
            int64_t first = at, column = weft_index_at(entries->columns, type, at);
            while (at < row_start[row + 1] && weft_index_at(entries->columns, type, at) == column)
                at++;
            weft_set_index(entries->columns, type, kept, column);
            weft_set_real(entries->payload, value_type, kept,
                          sum_of(entries->payload, value_type, first, at));
        }
        row_start[row + 1] = (uint32_t)kept;
    }
    entries->count = kept;
}
