/* The searches by which the loops of the irregular formats, which take equal shares of the entries,
 * find what an entry belongs to. */
#ifndef WEFT_SPARSE_FORMATS_SEARCHES_H
#define WEFT_SPARSE_FORMATS_SEARCHES_H

#include "device/parallel.h"

/* Ascending numbers, which lie `stride` words apart. */
typedef struct weft_starts {
    const uint32_t *words;
    int64_t stride, count;
} weft_starts;

/* The last start that is at most `value`, of the `count` that begin with number `from`. */
WEFT_STEP int64_t weft_bisect_starts(weft_starts starts, int64_t from, int64_t count,
                                     int64_t value) {
    for (; count > 1; count -= count / 2)
        from += starts.words[(from + count / 2) * starts.stride] <= value ? count / 2 : 0;
    return from;
}

WEFT_STEP int64_t weft_find_start(weft_starts starts, int64_t value) {
    return weft_bisect_starts(starts, 0, starts.count, value);
}

/* The same, where the answer is `from` or is likely to come soon after it. */
WEFT_STEP int64_t weft_find_start_from(weft_starts starts, int64_t from, int64_t value) {
    int64_t leap = 1;
    for (; from + leap < starts.count && starts.words[(from + leap) * starts.stride] <= value;
         leap *= 2)
        from += leap;
    return weft_bisect_starts(starts, from, weft_min(leap, starts.count - from), value);
}

/* Collective. The lanes whose `value` has the same lowest `bits` as this lane's. */
WEFT_STEP uint32_t weft_lanes_alike(weft_team team, uint32_t value, int bits) {
    uint32_t alike = UINT32_MAX >> (WEFT_MAX_TEAM_LANES - team.lanes);
    for (int bit = 0; team.lanes > 1 && bit < bits; bit++) {
        bool is_set = value >> bit & 1;
        uint32_t set = weft_team_ballot(team, is_set);
        alike &= is_set ? set : ~set;
    }
    return alike;
}

/* How many of `lanes` come before this one. */
WEFT_STEP uint32_t weft_rank_among(weft_team team, uint32_t lanes) {
    return (uint32_t)weft_count_bits(lanes & ((1U << team.lane) - 1));
}

WEFT_STEP bool weft_is_last_among(weft_team team, uint32_t lanes) {
    return lanes >> team.lane == 1;
}

#endif
