/* Creating and destroying a context. */
#include "comm/setup/create.h"

#include "comm/exchange/destroy.h"
#include "comm/setup/context.h"
#include "comm/setup/gpu_choice.h"
#include "comm/setup/gpu_claim.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/sized.h"
#include "device/cpu/cpu.h"
#include "device/cuda/cuda.h"

#include <omp.h>
#include <stdio.h>

static weft_status read_options(const weft_context_options *given, weft_context_options *options) {
    WEFT_TRY(weft_sized_read(options, given, "weft_context_options"));
    if ((unsigned)options->device > WEFT_DEVICE_CUDA)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_device_kind", (int)options->device);
    if (options->gpu < WEFT_AUTO)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "there is no GPU %d", options->gpu);
    if (options->threads != WEFT_AUTO &&
        (options->threads < 1 || options->threads > WEFT_MAX_CORES))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d threads were asked for; Weft takes 1 to %d",
                         options->threads, WEFT_MAX_CORES);
    return WEFT_OK;
}

/* Collective. Each core is shared equally among the ranks that may run on it. */
static weft_status share_of_cores(const weft_context *ctx, int *threads) {
    int64_t allowed[WEFT_MAX_CORES], sharers[WEFT_MAX_CORES];
    weft_cpu_allowed_cores(allowed);
    memcpy(sharers, allowed, sizeof sharers);
    WEFT_TRY(weft_sum_on_host(ctx, sharers, WEFT_MAX_CORES, WEFT_I64));
    double share = 1e-6; /* so that three thirds make a core */
    for (int core = 0; core < WEFT_MAX_CORES; core++)
        share += allowed[core] ? 1.0 / (double)sharers[core] : 0;
    *threads = (int)weft_max(1, (int64_t)share);
    return WEFT_OK;
}

static weft_status open_cpu(weft_context *ctx, int threads) {
    int share;
    WEFT_TRY(share_of_cores(ctx, &share));
    if (threads == WEFT_AUTO)
        threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : share;
    return weft_agree(ctx, weft_cpu_open((int)weft_min(threads, WEFT_MAX_CORES), &ctx->device));
}

/* Within one context, weft_choose_gpu has looked for a pile-up already. */
static weft_status claim_gpu(const weft_context *ctx, const weft_gpu_list *list, int gpu,
                             int place) {
    int processes = weft_launcher_host_ranks();
    return list->count > 0 && ctx->host_ranks < processes
               ? weft_claim_gpu(list, gpu, place, processes)
               : WEFT_OK;
}

/* Collective. A context may have only some of its host's ranks, so the launcher's numbers count. */
static weft_status find_gpu(weft_context *ctx, const weft_context_options *options,
                            weft_device *gpu, weft_failure *missing) {
    weft_gpu_list list = {.current = WEFT_AUTO};
    bool wanted = options->device != WEFT_DEVICE_CPU;
    int number,
        place = weft_launcher_host_rank(ctx->communicator ? ctx->communicator->world_rank : 0);
    if (wanted)
        weft_failure_note(missing, weft_cuda_list(&list, &ctx->visible_gpus));
    WEFT_TRY(weft_choose_gpu(ctx, &list, options->gpu, place, &number));
    WEFT_TRY(weft_agree(
        ctx, claim_gpu(ctx, &list, options->gpu == WEFT_AUTO ? number : WEFT_AUTO, place)));
    if (list.count > 0)
        weft_failure_note(missing, weft_cuda_open(number, gpu));
    return WEFT_OK;
}

/* Collective. Ranks may ask for different devices; those that leave it to Weft get the same. */
static weft_status open_gpu(weft_context *ctx, const weft_context_options *options) {
    weft_device gpu = ctx->device;
    weft_failure missing = {WEFT_OK, ""};
    bool optional = options->device == WEFT_DEVICE_AUTO && options->gpu == WEFT_AUTO;
    WEFT_TRY(find_gpu(ctx, options, &gpu, &missing));
    weft_status found = weft_failure_raise(&missing);
    WEFT_TRY(weft_agree(ctx, optional ? WEFT_OK : found));
    if (weft_agree(ctx, found) != WEFT_OK && optional)
        snprintf(ctx->no_gpu_reason, sizeof ctx->no_gpu_reason, "%s", weft_last_error());
    else
        ctx->device = gpu;
    if (ctx->device.ops->create_pool)
        ctx->device.ops->create_pool(&ctx->device);
    return WEFT_OK;
}

static weft_status open_devices(weft_context *ctx, const weft_context_options *given) {
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    WEFT_TRY(weft_agree(ctx, read_options(given, &options)));
    ctx->progress = options.progress;
    ctx->progress_user = options.progress_user;
    WEFT_TRY(open_cpu(ctx, options.threads));
    ctx->host = ctx->device;
    return open_gpu(ctx, &options);
}

static weft_status allocate_context(weft_context **ctx) {
    WEFT_REQUIRE(ctx);
    return WEFT_NEW(*ctx, 1);
}

weft_status weft_context_open(weft_communicator *communicator, const weft_context_options *options,
                              weft_context **ctx) {
    /* On the stack at first, so that a rank without memory can still tell the others. */
    weft_context draft = {.communicator = communicator, .ranks = 1, .host_ranks = 1, .users = 1};
    if (communicator) {
        draft.rank = communicator->rank;
        draft.ranks = communicator->ranks;
        draft.host_ranks = communicator->host_ranks;
    }
    weft_status status = weft_agree(&draft, allocate_context(ctx));
    if (status == WEFT_OK)
        status = open_devices(&draft, options);
    if (status == WEFT_OK) {
        **ctx = draft;
        (*ctx)->stream.device = &(*ctx)->device;
        return WEFT_OK;
    }
    if (communicator) {
        communicator->ops->close(communicator);
        communicator->ops->release(communicator);
    }
    if (ctx) {
        free(*ctx);
        *ctx = NULL;
    }
    return status;
}

weft_status weft_context_create(const weft_context_options *options, weft_context **ctx) {
    return weft_context_open(NULL, options, ctx);
}

void weft_context_destroy(weft_context **ctx) {
    if (!ctx || !*ctx)
        return;
    weft_plans_close(*ctx);
    if ((*ctx)->communicator)
        (*ctx)->communicator->ops->close((*ctx)->communicator);
    weft_context_release(*ctx);
    *ctx = NULL;
}
