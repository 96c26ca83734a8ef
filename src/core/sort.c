/* Sorting, removal of duplicates, and medians. */
#include "core/sort.h"

#include "core/memory.h"

enum {
    INSERTION_SORT_LIMIT = 24
};

static inline bool precedes(weft_pair a, weft_pair b) {
    return a.key < b.key || (a.key == b.key && a.value < b.value);
}

static void insertion_sort(weft_pair *pairs, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        weft_pair moving = pairs[i];
        int64_t at = i;
        for (; at > 0 && precedes(moving, pairs[at - 1]); at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = moving;
    }
}

/* A merge sort: no input makes it slow, and ordered halves cost one comparison. */
void weft_sort_pairs(weft_pair *pairs, weft_pair *scratch, int64_t count) {
    if (count <= INSERTION_SORT_LIMIT) {
        insertion_sort(pairs, count);
        return;
    }
    int64_t half = count / 2;
    weft_sort_pairs(pairs, scratch, half);
    weft_sort_pairs(pairs + half, scratch, count - half);
    if (!precedes(pairs[half], pairs[half - 1]))
        return;
    memcpy(scratch, pairs, (size_t)half * sizeof *pairs);
    int64_t left = 0, right = half, out = 0;
    while (left < half && right < count) {
        bool take_right = precedes(pairs[right], scratch[left]);
        pairs[out++] = *(take_right ? &pairs[right] : &scratch[left]);
        right += take_right;
        left += !take_right;
    }
    memcpy(pairs + out, scratch + left, (size_t)(half - left) * sizeof *pairs);
}

static weft_status list_marked(int64_t *indices, int64_t *count, int64_t least, int64_t words) {
    uint64_t *marks;
    WEFT_TRY(WEFT_NEW_ZEROED(marks, words));
    for (int64_t i = 0; i < *count; i++)
        if (indices[i] >= 0)
            marks[(indices[i] - least) >> 6] |= UINT64_C(1) << ((indices[i] - least) & 63);
    *count = 0;
    for (int64_t word = 0; word < words; word++)
        for (uint64_t bits = marks[word]; bits; bits &= bits - 1)
            indices[(*count)++] = least + 64 * word + __builtin_ctzll(bits);
    free(marks);
    return WEFT_OK;
}

static weft_status list_sorted(int64_t *indices, int64_t *count) {
    weft_pair *pairs;
    int64_t given = 0;
    WEFT_TRY(WEFT_NEW(pairs, 2 * *count));
    for (int64_t i = 0; i < *count; i++)
        if (indices[i] >= 0)
            pairs[given++] = (weft_pair){(uint64_t)indices[i], 0};
    weft_sort_pairs(pairs, pairs + given, given);
    *count = 0;
    for (int64_t i = 0; i < given; i++)
        if (i == 0 || pairs[i].key != pairs[i - 1].key)
            indices[(*count)++] = (int64_t)pairs[i].key;
    free(pairs);
    return WEFT_OK;
}

/* A bitmap of their range is much faster than a sort, wherever it needs no more memory. */
weft_status weft_sort_distinct(int64_t *indices, int64_t *count) {
    int64_t least = INT64_MAX, greatest = -1;
    for (int64_t i = 0; i < *count; i++) {
        least = indices[i] >= 0 && indices[i] < least ? indices[i] : least;
        greatest = indices[i] > greatest ? indices[i] : greatest;
    }
    int64_t words = greatest < 0 ? 0 : (greatest - least) / 64 + 1;
    return words <= 4 * *count ? list_marked(indices, count, least, words)
                               : list_sorted(indices, count);
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double weft_median(double *samples, int64_t count) {
    qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}
