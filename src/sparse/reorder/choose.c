/* The rule by which a rank's rows are reordered, from the cheapest count to the order itself. */
#include "sparse/reorder/choose.h"

#include "order/cuthill_mckee.h"
#include "order/locality.h"

enum {
    MIN_WASTE = 2,     /* the elements of x that are fetched for each that is used */
    MIN_FAR_SHARE = 4, /* one entry in so many is far from the diagonal */
    MIN_GAIN = 2       /* in the lines of x for each entry */
};

/* An x that stays close to a core costs little in any order. On a GPU, a matrix that fits the
 * cache is multiplied in about the time that one level of the search takes. */
static bool is_large(const weft_device *device, const weft_square_pattern *pattern,
                     weft_type type) {
    int64_t bytes = (int64_t)weft_type_bytes(type);
    return pattern->rows * bytes > device->shared_or_l2_bytes * 3 / 4 &&
           (!weft_is_gpu(device) || pattern->entries * bytes > device->cache_bytes);
}

/* Far diagonals use whole lines, and a space-filling curve stays near, so both are left alone. */
static bool is_scattered(weft_locality given) {
    return given.lines * WEFT_LINE_ELEMENTS > MIN_WASTE * given.columns &&
           given.far_entries * MIN_FAR_SHARE > given.entries;
}

static bool gains(weft_locality given, weft_locality ordered) {
    return MIN_GAIN * ordered.lines * given.entries < given.lines * ordered.entries;
}

weft_status weft_choose_order(weft_workspace *work, const weft_square_pattern *pattern,
                              weft_type type, weft_row_groups *groups, weft_permutation *order) {
    const weft_stream *stream = work->stream;
    weft_locality given, ordered;
    *order = (weft_permutation){0};
    if (!is_large(stream->device, pattern, type))
        return WEFT_OK;
    WEFT_TRY(weft_sample_locality(stream, pattern, *order, &given));
    if (!is_scattered(given))
        return WEFT_OK;
    if (groups->size == 0)
        WEFT_TRY(weft_find_row_groups(stream, pattern, groups));
    WEFT_TRY(weft_cuthill_mckee(work, pattern, *groups, order));
    if (!order->rows)
        return WEFT_OK;
    WEFT_TRY(weft_sample_locality(stream, pattern, *order, &ordered));
    if (gains(given, ordered))
        return WEFT_OK;
    weft_give_back(work, order->rows);
    weft_give_back(work, order->places);
    *order = (weft_permutation){0};
    return WEFT_OK;
}
