#include "comm/context.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sized.h"
#include "core/view.h"
#include "device/cpu/cpu.h"
#ifdef WEFT_WITH_CUDA
#include "device/cuda/cuda.h"
#endif

#include <omp.h>
#include <stdio.h>

static weft_status read_options(const weft_context_options *given, weft_context_options *options) {
    WEFT_TRY(weft_sized_read(options, given, "weft_context_options"));
    if ((unsigned)options->device > WEFT_DEVICE_CUDA)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_device_kind", (int)options->device);
    if (options->gpu < WEFT_AUTO)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "there is no GPU %d", options->gpu);
    if (options->threads != WEFT_AUTO &&
        (options->threads < 1 || options->threads > WEFT_MOST_CORES))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d threads were asked for; Weft takes 1 to %d",
                         options->threads, WEFT_MOST_CORES);
    return WEFT_OK;
}

/* Collective. Each core is shared equally among the ranks that may run on it. */
static weft_status share_of_cores(const weft_context *ctx, int *threads) {
    int64_t allowed[WEFT_MOST_CORES], sharers[WEFT_MOST_CORES];
    weft_cpu_allowed_cores(allowed);
    memcpy(sharers, allowed, sizeof sharers);
    if (ctx->ranks > 1)
        WEFT_TRY(
            ctx->wire->ops->reduce(ctx->wire, true, sharers, WEFT_MOST_CORES, WEFT_I64, WEFT_SUM));
    double share = 1e-6; /* so that three thirds make a core */
    for (int core = 0; core < WEFT_MOST_CORES; core++)
        share += allowed[core] ? 1.0 / (double)sharers[core] : 0;
    *threads = (int)weft_max(1, (int64_t)share);
    return WEFT_OK;
}

static weft_status open_cpu(weft_context *ctx, int threads) {
    int share;
    WEFT_TRY(share_of_cores(ctx, &share));
    if (threads == WEFT_AUTO)
        threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : share;
    return weft_agree(ctx, weft_cpu_open((int)weft_min(threads, WEFT_MOST_CORES), &ctx->device));
}

static weft_status try_gpu(weft_context *ctx, int gpu, weft_device *device) {
#ifdef WEFT_WITH_CUDA
    return weft_cuda_open(gpu, ctx->wire ? ctx->wire->host_rank : 0, device, &ctx->visible_gpus);
#else
    (void)ctx, (void)gpu, (void)device;
    return WEFT_FAIL(WEFT_ERR_NO_DEVICE, "no CUDA GPU: this Weft was built without CUDA");
#endif
}

/* Collective. Ranks may ask for different devices; those that leave it to Weft get the same. */
static weft_status open_gpu(weft_context *ctx, const weft_context_options *options) {
    weft_device gpu = ctx->device;
    bool wanted = options->device != WEFT_DEVICE_CPU;
    bool optional = options->device == WEFT_DEVICE_AUTO && options->gpu == WEFT_AUTO;
    weft_status found = wanted ? try_gpu(ctx, options->gpu, &gpu) : WEFT_OK;
    WEFT_TRY(weft_agree(ctx, optional ? WEFT_OK : found));
    if (weft_agree(ctx, found) != WEFT_OK && optional)
        snprintf(ctx->no_gpu_reason, sizeof ctx->no_gpu_reason, "%s", weft_last_error());
    else
        ctx->device = gpu;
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

weft_status weft_context_open(weft_wire *wire, const weft_context_options *options,
                              weft_context **ctx) {
    /* On the stack at first, so that a rank without memory can still tell the others. */
    weft_context draft = {.wire = wire, .ranks = 1, .host_ranks = 1};
    if (wire) {
        draft.rank = wire->rank;
        draft.ranks = wire->ranks;
        draft.host_ranks = wire->host_ranks;
    }
    weft_status status = weft_agree(&draft, allocate_context(ctx));
    if (status == WEFT_OK)
        status = open_devices(&draft, options);
    if (status == WEFT_OK) {
        **ctx = draft;
        (*ctx)->stream.device = &(*ctx)->device;
        return WEFT_OK;
    }
    if (wire)
        wire->ops->close(wire);
    if (ctx) {
        free(*ctx);
        *ctx = NULL;
    }
    return status;
}

weft_status weft_context_create(const weft_context_options *options, weft_context **ctx) {
    return weft_context_open(NULL, options, ctx);
}

#ifndef WEFT_WITH_MPI
weft_status weft_context_create_fortran(int comm, const weft_context_options *options,
                                        weft_context **ctx) {
    (void)comm, (void)options;
    if (ctx)
        *ctx = NULL;
    return WEFT_FAIL(WEFT_ERR_MPI, "this Weft was built without MPI, so it takes no communicator");
}
#endif

void weft_context_destroy(weft_context **ctx) {
    if (!ctx || !*ctx)
        return;
    weft_plans_close(*ctx);
    free((*ctx)->trace);
    if ((*ctx)->wire)
        (*ctx)->wire->ops->close((*ctx)->wire);
    free(*ctx);
    *ctx = NULL;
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
        .mpi_library = ctx->wire ? ctx->wire->library : "",
        .mpi_gpu_support = ctx->wire ? ctx->wire->gpu_support : "no",
    };
    return weft_sized_write(info, &ours, "weft_context_info");
}

weft_status weft_context_set_stream(weft_context *ctx, void *stream) {
    WEFT_REQUIRE(ctx);
    ctx->stream.handle = stream;
    return WEFT_OK;
}

weft_status weft_context_wait(weft_context *ctx) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_activate(ctx));
    return ctx->device.ops->finish(&ctx->stream);
}

weft_status weft_malloc(weft_context *ctx, size_t bytes, void **memory) {
    WEFT_REQUIRE(ctx);
    WEFT_REQUIRE(memory);
    *memory = NULL;
    WEFT_TRY(weft_activate(ctx));
    return ctx->device.ops->allocate(bytes, memory);
}

void weft_free(weft_context *ctx, void *memory) {
    if (ctx && memory && weft_activate(ctx) == WEFT_OK)
        ctx->device.ops->release(memory);
}

weft_status weft_copy(weft_context *ctx, void *to, const void *from, size_t bytes) {
    WEFT_REQUIRE(ctx);
    if (bytes > 0 && (!to || !from))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "cannot copy %zu bytes to or from null", bytes);
    WEFT_TRY(weft_activate(ctx));
    return weft_device_copy(&ctx->stream, to, from, bytes);
}

weft_status weft_fetch(const weft_context *ctx, const void **array, int64_t count, weft_type type,
                       void **copy) {
    if (count == 0 || !*array || !weft_is_gpu(&ctx->device) ||
        !weft_device_holds(&ctx->device, *array))
        return WEFT_OK;
    WEFT_TRY(WEFT_ALLOCATED(*copy = weft_array(count, weft_type_bytes(type))));
    WEFT_TRY(weft_device_copy(&ctx->stream, *copy, *array, (size_t)count * weft_type_bytes(type)));
    *array = *copy;
    return WEFT_OK;
}

weft_status weft_fetch_box(const weft_context *ctx, const weft_view *view, weft_index_list *list,
                           weft_box *box) {
    void *copies[2] = {NULL, NULL};
    weft_status status = weft_fetch(ctx, &list->indices, list->count, list->index_type, &copies[0]);
    if (status == WEFT_OK)
        status = weft_fetch(ctx, &list->blocks, list->count, list->index_type, &copies[1]);
    if (status == WEFT_OK)
        status = weft_view_to_box(view, box);
    free(copies[0]);
    free(copies[1]);
    return status;
}
