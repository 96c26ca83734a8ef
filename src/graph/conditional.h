/* Loops whose end the device decides, and work on another stream than the context's. */
#ifndef WEFT_GRAPH_CONDITIONAL_H
#define WEFT_GRAPH_CONDITIONAL_H

#include "comm/setup/context.h"

/* Gives the context this stream, and returns the one before. */
static inline void *weft_switch_stream(weft_context *ctx, void *handle) {
    void *before = ctx->stream.handle;
    if (handle != before)
        ctx->stream.handle = handle;
    return before;
}

/* Queues one trip on the context's stream. */
typedef weft_status weft_trip_fn(void *argument);

/* Makes trips for as long as the device's *stop is 0. Within a capture that is a conditional node,
 * whose body is captured on the stream `spare`, and must not break that capture. Otherwise the host
 * looks before each trip. */
weft_status weft_repeat_while(weft_context *ctx, void *spare, const int *stop, weft_trip_fn *trip,
                              void *argument);

#endif
