/* The context, and the collectives that set-up uses. On one rank none of them calls MPI. */
#ifndef WEFT_COMM_CONTEXT_H
#define WEFT_COMM_CONTEXT_H

#include "comm/wire.h"
#include "device/device.h"

typedef struct weft_plans weft_plans;
typedef struct weft_trace weft_trace;

struct weft_context {
    weft_wire *wire; /* null without a communicator */
    int rank, ranks, host_ranks;
    weft_device device;
    weft_stream stream; /* the caller's */
    weft_device host;   /* the CPU, on a GPU context too */
    weft_plans *plans;  /* what its exchange plans share; made with the first */
    weft_trace *trace;  /* null unless one is being taken */
    int visible_gpus;
    weft_progress_fn *progress;
    void *progress_user;
    char no_gpu_reason[WEFT_MESSAGE_BYTES];
};

/* Collective. Takes the wire, which may be null, even on failure. */
weft_status weft_context_open(weft_wire *wire, const weft_context_options *options,
                              weft_context **ctx);

/* Collective. */
void weft_plans_close(weft_context *ctx);

static inline weft_status weft_activate(const weft_context *ctx) {
    return ctx->device.ops->activate(&ctx->device);
}

/* Points *array at a host copy, which the caller frees, if it is on the GPU. */
weft_status weft_fetch(const weft_context *ctx, const void **array, int64_t count, weft_type type,
                       void **copy);

/* As weft_view_to_box, for a view whose index list, `list`, may be on the GPU. */
weft_status weft_fetch_box(const weft_context *ctx, const weft_view *view, weft_index_list *list,
                           weft_box *box);

static inline void weft_report_progress(const weft_context *ctx, const char *activity,
                                        double done) {
    if (ctx->progress)
        ctx->progress(activity, done, ctx->progress_user);
}

weft_status weft_first_failure(const weft_context *ctx, weft_status mine);

/* Collective. If any rank failed, all return the status and the sentence of the lowest that did.
 * Local work that can fail must pass through here before the next message. */
static inline weft_status weft_agree(const weft_context *ctx, weft_status mine) {
    weft_status agreed = weft_first_failure(ctx, mine);
    return agreed != WEFT_OK ? agreed : mine; /* the same, but analysers can follow it */
}

/* Collective. Fails unless all ranks pass the same value; `what` names it in the sentence. */
weft_status weft_require_same(const weft_context *ctx, int64_t value, const char *what);

/* Collective. Fails if the `bytes` of a host's ranks exceed its memory. Without this the system
 * would grant them and then kill the job. */
weft_status weft_require_memory(const weft_context *ctx, double bytes, const char *what);

weft_status weft_reduce(const weft_context *ctx, int64_t *values, int count, weft_reduction how);
weft_status weft_reduce_reals(const weft_context *ctx, double *values, int count,
                              weft_reduction how);
weft_status weft_allgather(const weft_context *ctx, const void *mine, int bytes, void *all);
weft_status weft_broadcast(const weft_context *ctx, void *data, int bytes, int root);

/* Collective. Makes the ranks + 1 running sums of the ranks' counts. The caller frees them. */
weft_status weft_starts_from_counts(const weft_context *ctx, int64_t count, int64_t **starts);

#endif
