/* A context's reference count, and its getters and setters. */
#include "comm/setup/context.h"

#include "comm/exchange/retired.h"
#include "core/memory.h"
#include "core/sized.h"
#include "device/cpu/cpu.h"

weft_context *weft_context_retain(weft_context *ctx) {
    __atomic_add_fetch(&ctx->users, 1, __ATOMIC_RELAXED);
    return ctx;
}

void weft_context_release(weft_context *ctx) {
    if (__atomic_sub_fetch(&ctx->users, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    weft_plans_free(ctx);
    free(ctx->trace);
    if (ctx->device.ops->destroy_pool)
        ctx->device.ops->destroy_pool(&ctx->device);
    if (ctx->communicator)
        ctx->communicator->ops->release(ctx->communicator);
    free(ctx);
}

weft_status weft_context_get_info(const weft_context *ctx, weft_context_info *info) {
    WEFT_REQUIRE(ctx);
    weft_context_info ours = {
        .size = sizeof ours,
        .device = ctx->device.kind,
        .rank = ctx->rank,
        .ranks = ctx->ranks,
        .host_ranks = ctx->host_ranks,
        .threads = ctx->device.threads,
        .gpu = ctx->device.gpu,
        .gpus = ctx->visible_gpus,
        .cache_bytes = ctx->device.cache_bytes,
        .device_name = ctx->device.name,
        .vector_instructions = weft_isa_name(ctx->device.isa),
        .no_gpu_reason = ctx->no_gpu_reason,
        .mpi_library = ctx->communicator ? ctx->communicator->library : "",
        .mpi_gpu_support = ctx->communicator ? ctx->communicator->gpu_support : "no",
    };
    return weft_sized_write(info, &ours, "weft_context_info");
}

weft_status weft_context_set_stream(weft_context *ctx, void *stream) {
    WEFT_REQUIRE(ctx);
    ctx->stream.handle = stream;
    return WEFT_OK;
}

weft_status weft_context_set_interrupt(weft_context *ctx, weft_interrupt_fn *is_interrupted,
                                       void *user) {
    WEFT_REQUIRE(ctx);
    ctx->is_interrupted = is_interrupted;
    ctx->interrupt_user = user;
    if (ctx->communicator) {
        ctx->communicator->is_interrupted = is_interrupted;
        ctx->communicator->interrupt_user = user;
    }
    return WEFT_OK;
}

weft_status weft_context_set_sole_thread(weft_context *ctx, weft_sole_thread_fn *is_sole_thread,
                                         void *user) {
    WEFT_REQUIRE(ctx);
    if (ctx->communicator) {
        ctx->communicator->is_sole_thread = is_sole_thread;
        ctx->communicator->sole_thread_user = user;
    }
    return WEFT_OK;
}

weft_status weft_context_require_same(weft_context *ctx, int64_t value, const char *what) {
    WEFT_REQUIRE(ctx);
    int64_t most[2] = {value, ~value};
    WEFT_TRY(weft_meet_with(ctx, WEFT_CALL_REQUIRE_SAME, 0, most, 2));
    return most[0] == ~most[1] ? WEFT_OK : weft_require_same(ctx, value, what ? what : "a value");
}
