/* The test that ends a loop, for the host and as kernels. */
#ifndef WEFT_GRAPH_LOOPS_UNTIL_H
#define WEFT_GRAPH_LOOPS_UNTIL_H

#include "core/anywhere.h"
#include "device/device.h"
#include "weft/graph.h"

typedef struct weft_until {
    const double *scalar;
    weft_bound side;
    double bound;
    int64_t limit;
} weft_until;

typedef struct weft_trips {
    int stop;
    int has_failed; /* it stays so until the host has seen it, and no more trips are made */
    int64_t count;
    double value; /* of the scalar, after the last */
} weft_trips;

WEFT_ANYWHERE bool weft_has_passed(const weft_until *until, double value) {
    return until->side == WEFT_AT_MOST ? value <= until->bound : value >= until->bound;
}

WEFT_INTERNAL weft_status weft_queue_first_trip(const weft_stream *stream, weft_trips *trips);
WEFT_INTERNAL weft_status weft_queue_end_of_trip(const weft_stream *stream, weft_until until,
                                                 weft_trips *trips);

#endif
