/* A while loop on the device, or on the host where nothing is being captured. */
#include "graph/conditional.h"

static weft_status capture_loop(weft_context *ctx, void *spare, const int *stop, weft_trip_fn *trip,
                                void *argument) {
    const weft_device_ops *ops = ctx->device.ops;
    const weft_stream body = {&ctx->device, .handle = spare};
    weft_failure failure = {WEFT_OK, ""};
    uint64_t condition;
    WEFT_TRY(ops->begin_while(&ctx->stream, &body, stop, &condition));
    void *outer = weft_switch_stream(ctx, spare);
    weft_failure_note(&failure, trip(argument));
    weft_switch_stream(ctx, outer);
    weft_failure_note(&failure, ops->end_while(&body, stop, condition));
    return weft_failure_raise(&failure);
}

weft_status weft_repeat_while(weft_context *ctx, void *spare, const int *stop, weft_trip_fn *trip,
                              void *argument) {
    if (ctx->device.ops->is_capturing(&ctx->stream))
        return capture_loop(ctx, spare, stop, trip, argument);
    for (;;) {
        int has_stopped;
        WEFT_TRY(weft_device_copy(&ctx->stream, &has_stopped, stop, sizeof has_stopped));
        if (has_stopped)
            return WEFT_OK;
        WEFT_TRY(trip(argument));
    }
}
