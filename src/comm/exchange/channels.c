/* Tags for plans, and buffers that have to outlive theirs.
 *
 * Plans are destroyed rank by rank. So a channel is free only when it is on all ranks, and only
 * then have the peers closed an inbox, which CUDA needs before it is freed. */
#include "comm/exchange/plan.h"

typedef struct weft_retired {
    int channel;
    weft_buffers buffers;
} weft_retired;

static bool is_taken(const uint64_t *taken, int channel) {
    return taken[channel / 64] >> channel % 64 & 1;
}

static void release(const weft_context *ctx, const weft_buffers *buffers) {
    const weft_device *host_owner = buffers->pinned ? &ctx->device : &ctx->host;
    host_owner->ops->release_staging(buffers->memory[WEFT_HOST_BUFFER]);
    ctx->device.ops->release(buffers->memory[WEFT_DEVICE_BUFFER]);
    ctx->device.ops->release(buffers->memory[WEFT_INBOX]);
}

static void release_retired(const weft_context *ctx, const uint64_t *taken) {
    weft_plans *plans = ctx->plans;
    int64_t kept = 0;
    for (int64_t i = 0; i < plans->retired_count; i++) {
        if (taken && is_taken(taken, plans->retired[i].channel))
            plans->retired[kept++] = plans->retired[i];
        else
            release(ctx, &plans->retired[i].buffers);
    }
    plans->retired_count = kept;
}

weft_status weft_exchange_take_channel(weft_exchange *plan) {
    const weft_context *ctx = plan->ctx;
    uint64_t taken[WEFT_CHANNELS / 64];
    if (ctx->ranks == 1)
        return WEFT_OK;
    memcpy(taken, ctx->plans->taken, sizeof taken);
    WEFT_TRY(ctx->wire->ops->unite(ctx->wire, taken, WEFT_CHANNELS / 64));
    release_retired(ctx, taken);
    for (int channel = 0; channel < WEFT_CHANNELS; channel++) {
        if (!is_taken(taken, channel)) {
            ctx->plans->taken[channel / 64] |= UINT64_C(1) << channel % 64;
            plan->channel = channel;
            return WEFT_OK;
        }
    }
    return WEFT_FAIL(WEFT_ERR_LIMIT, "a context holds at most %d exchange plans at a time",
                     WEFT_CHANNELS);
}

/* A run that was given up keeps its channel and buffers, since its messages may yet travel. */
void weft_exchange_retire(weft_exchange *plan) {
    weft_plans *plans = plan->ctx->plans;
    weft_retired kept = {plan->channel, plan->buffers};
    if (plan->channel < 0) {
        release(plan->ctx, &plan->buffers);
        return;
    }
    if (!plan->run.in_flight) {
        plans->taken[plan->channel / 64] &= ~(UINT64_C(1) << plan->channel % 64);
        kept.buffers = (weft_buffers){.memory[WEFT_INBOX] = plan->buffers.memory[WEFT_INBOX]};
        plan->buffers.memory[WEFT_INBOX] = NULL;
        release(plan->ctx, &plan->buffers);
        if (!kept.buffers.memory[WEFT_INBOX])
            return;
    }
    if (WEFT_GROW(plans->retired, plans->retired_count) ==
        WEFT_OK) /* else a leak is the safe way */
        plans->retired[plans->retired_count++] = kept;
}

void weft_plans_close(weft_context *ctx) {
    weft_plans *plans = ctx->plans;
    if (!plans)
        return;
    for (int i = 0; i < WEFT_RECENT_PLANS; i++)
        weft_exchange_destroy(&plans->recent[i]);
    if (plans->has_shared && ctx->wire->ops->is_running())
        weft_agree(ctx, WEFT_OK); /* a barrier */
    weft_activate(ctx);
    release_retired(ctx, NULL);
    free(plans->retired);
    free(plans);
    ctx->plans = NULL;
}
