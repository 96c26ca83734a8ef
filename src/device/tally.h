/* Starting, extending and merging the results of a reduction, on either device. */
#ifndef WEFT_DEVICE_TALLY_H
#define WEFT_DEVICE_TALLY_H

#include "core/anywhere.h"
#include "device/loop.h"

#include <math.h>

WEFT_ANYWHERE void weft_tally_clear(weft_tally *tally) {
    for (int i = 0; i < WEFT_TALLIES; i++) {
        tally->sum[i] = 0;
        tally->max[i] = INT64_MIN;
        tally->real_sum[i] = 0;
        tally->real_max[i] = -INFINITY;
    }
}

WEFT_ANYWHERE void weft_tally_max(weft_tally *tally, int which, int64_t value) {
    tally->max[which] = value > tally->max[which] ? value : tally->max[which];
}

/* It ignores a NaN. */
WEFT_ANYWHERE void weft_tally_real_max(weft_tally *tally, int which, double value) {
    tally->real_max[which] = value > tally->real_max[which] ? value : tally->real_max[which];
}

WEFT_ANYWHERE void weft_tally_merge(weft_tally *tally, const weft_tally *other) {
    for (int i = 0; i < WEFT_TALLIES; i++) {
        tally->sum[i] += other->sum[i];
        weft_tally_max(tally, i, other->max[i]);
        tally->real_sum[i] += other->real_sum[i];
        weft_tally_real_max(tally, i, other->real_max[i]);
    }
}

#endif
