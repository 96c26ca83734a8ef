/* The distinct columns of a list: from a bitmap, or by sorting where that would be mostly empty. */
#define WEFT_LOOP_SET column_set
#include "device/parallel.h"

typedef struct numbering {
    const void *columns;
    weft_type type;
    int32_t *numbers;
    int64_t *distinct;
    uint32_t *before; /* the distinct columns before each word, or before each sorted key */
    uint32_t *words;
    void *keys;
    uint32_t *entries; /* of the keys */
} numbering;

WEFT_LOOP(mark, numbering) {
    int64_t column = weft_index_at(a->columns, a->type, i);
    uint32_t *word = &a->words[column >> 5], bit = 1U << (column & 31);
    if (!(weft_atomic_load(word) & bit))
        weft_atomic_or(word, bit);
}

WEFT_LOOP(count_marks, numbering) {
    a->before[i] = (uint32_t)weft_count_bits(a->words[i]);
}

WEFT_LOOP(list_marks, numbering) {
    uint32_t at = a->before[i];
    for (uint32_t bits = a->words[i]; bits; bits &= bits - 1)
        a->distinct[at++] = 32 * i + weft_lowest_bit(bits);
}

WEFT_LOOP(number_by_marks, numbering) {
    int64_t column = weft_index_at(a->columns, a->type, i);
    uint32_t below = a->words[column >> 5] & ((1U << (column & 31)) - 1);
    a->numbers[i] = (int32_t)(a->before[column >> 5] + (uint32_t)weft_count_bits(below));
}

WEFT_LOOP(list_keys, numbering) {
    weft_set_index(a->keys, a->type, i, weft_index_at(a->columns, a->type, i));
    a->entries[i] = (uint32_t)i;
}

WEFT_LOOP(flag_new_keys, numbering) {
    a->before[i] =
        i == 0 || weft_index_at(a->keys, a->type, i) != weft_index_at(a->keys, a->type, i - 1);
}

WEFT_LOOP(number_by_keys, numbering) {
    uint32_t number = a->before[i + 1] - 1;
    a->numbers[a->entries[i]] = (int32_t)number;
    if (number == a->before[i])
        a->distinct[number] = weft_index_at(a->keys, a->type, i);
}

#ifndef __CUDACC__
#include "sparse/assemble/column_set.h"

static weft_status number_by_bitmap(weft_workspace *work, weft_column_list list, numbering *n,
                                    int64_t *count) {
    const weft_stream *stream = work->stream;
    int64_t words = list.cols / 32 + 1;
    WEFT_TRY(WEFT_TAKE_ZEROED(work, n->words, words));
    WEFT_TRY(WEFT_TAKE(work, n->before, words + 1));
    WEFT_TRY(weft_for_each(stream, &mark, weft_items(list.count), n));
    WEFT_TRY(weft_for_each(stream, &count_marks, weft_items(words), n));
    WEFT_TRY(weft_scan(stream, n->before, words, count));
    WEFT_TRY(WEFT_TAKE(work, n->distinct, *count));
    WEFT_TRY(weft_for_each(stream, &list_marks, weft_items(words), n));
    return weft_for_each(stream, &number_by_marks, weft_items(list.count), n);
}

static weft_status number_by_sorting(weft_workspace *work, weft_column_list list, numbering *n,
                                     int64_t *count) {
    const weft_stream *stream = work->stream;
    size_t bytes = weft_type_bytes(n->type);
    WEFT_TRY(weft_take(work, &n->keys, list.count, bytes));
    WEFT_TRY(WEFT_TAKE(work, n->entries, list.count));
    WEFT_TRY(weft_for_each(stream, &list_keys, weft_items(list.count), n));
    WEFT_TRY(weft_sort(work, &n->keys, bytes, &n->entries, list.count, weft_bits_below(list.cols)));
    WEFT_TRY(WEFT_TAKE(work, n->before, list.count + 1));
    WEFT_TRY(weft_for_each(stream, &flag_new_keys, weft_items(list.count), n));
    WEFT_TRY(weft_scan(stream, n->before, list.count, count));
    WEFT_TRY(WEFT_TAKE(work, n->distinct, *count));
    return weft_for_each(stream, &number_by_keys, weft_items(list.count), n);
}

weft_status weft_number_columns(const weft_stream *stream, weft_column_list list, int32_t *numbers,
                                weft_column_set *set) {
    weft_workspace work = {.stream = stream};
    numbering n = {.columns = list.columns, .type = weft_index_type_for(list.cols)};
    n.numbers = numbers;
    weft_status status = list.cols / 32 <= list.count
                             ? number_by_bitmap(&work, list, &n, &set->count)
                             : number_by_sorting(&work, list, &n, &set->count);
    if (status == WEFT_OK)
        status = WEFT_DOWNLOAD(stream, set->columns, n.distinct, set->count);
    weft_workspace_close(&work);
    return status;
}

#endif
