/* The one-thread kernels that count the trips of a loop on the device. */
#define WEFT_LOOP_SET until
#include "graph/loops/until.h"

#include "device/parallel.h"

typedef struct counting {
    weft_trips *trips;
    weft_until until;
} counting;

WEFT_LOOP(begin, counting) {
    a->trips->stop = a->trips->has_failed;
    if (!a->trips->has_failed)
        a->trips->count = 0;
}

WEFT_LOOP(judge, counting) {
    weft_trips *t = a->trips;
    t->value = *a->until.scalar;
    t->count++;
    t->has_failed =
        !weft_has_passed(&a->until, t->value) && (isnan(t->value) || t->count >= a->until.limit);
    t->stop = t->has_failed || weft_has_passed(&a->until, t->value);
}

#ifndef __CUDACC__

weft_status weft_queue_first_trip(const weft_stream *stream, weft_trips *trips) {
    return weft_for_each(stream, &begin, weft_items(1), &(counting){.trips = trips});
}

weft_status weft_queue_end_of_trip(const weft_stream *stream, weft_until until, weft_trips *trips) {
    return weft_for_each(stream, &judge, weft_items(1), &(counting){trips, until});
}

#endif
