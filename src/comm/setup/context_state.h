/* The members of a context: its communicator, its device and its stream. */
#ifndef WEFT_COMM_SETUP_CONTEXT_STATE_H
#define WEFT_COMM_SETUP_CONTEXT_STATE_H

#include "comm/communicator.h"
#include "device/device.h"

typedef struct weft_plans weft_plans;
typedef struct weft_trace weft_trace;

struct weft_context {
    weft_communicator *communicator; /* null without MPI */
    int rank, ranks, host_ranks;
    int users;        /* the caller, and each object that was made on it */
    int64_t meetings; /* collective calls so far; the same on all ranks, so it can name an object */
    weft_device device;
    weft_stream stream; /* the caller's */
    weft_device host;   /* the CPU, on a GPU context too */
    weft_plans *plans;  /* what its exchange plans share; made with the first */
    weft_trace *trace;  /* null unless one is being taken */
    int visible_gpus;
    weft_progress_fn *progress;
    void *progress_user;
    weft_interrupt_fn *is_interrupted; /* the communicator has it too, for its waits */
    void *interrupt_user;
    char no_gpu_reason[WEFT_MESSAGE_BYTES];
};

static inline weft_status weft_activate(const weft_context *ctx) {
    return ctx->device.ops->activate(&ctx->device);
}

static inline void weft_report_progress(const weft_context *ctx, const char *activity,
                                        double done) {
    if (ctx->progress)
        ctx->progress(activity, done, ctx->progress_user);
}

#endif
