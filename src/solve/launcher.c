/* Launching fused kernels and replaying their graphs. */
#include "solve/launcher.h"

#include "core/memory.h"
#include "device/workspace.h"

weft_status weft_launcher_open(weft_launcher *l, weft_context *ctx, bool is_exact) {
    *l = (weft_launcher){ctx, .sums.is_exact = is_exact};
    weft_krylov_record *device, *host;
    WEFT_TRY(WEFT_DEVICE_NEW(&ctx->stream, device, 1));
    l->device = &device->state;
    /* Pinning so few bytes would take longer than it saves. */
    WEFT_TRY(WEFT_NEW_ZEROED(host, 1));
    l->host = &host->state;
    l->host->history = device->history;
    return ctx->device.ops->fill(&ctx->stream, device, 0, sizeof *device);
}

void weft_launcher_close(weft_launcher *l) {
    if (!l->ctx)
        return;
    l->ctx->device.ops->release_pooled(&l->ctx->stream, l->device);
    free(l->host);
}

/* A GPU's blocks share one set of superaccumulators. */
weft_status weft_launcher_hold_buffers(weft_launcher *l, weft_arena *arena, int sums,
                                       int64_t dot_parts) {
    const weft_device *device = &l->ctx->device;
    l->sums = (weft_sums){(int)weft_round_up(sums, WEFT_GROUP), .is_exact = l->sums.is_exact};
    l->totals = l->dot_parts = NULL;
    int64_t words = weft_words_of_sums(l, l->sums.count);
    int64_t sets = l->sums.is_exact && weft_is_gpu(device) ? 1 : weft_fused_workers(device);
    WEFT_TRY(weft_arena_zeros(arena, &l->sums.words, words));
    WEFT_TRY(weft_arena_zeros(arena, &l->totals, words));
    WEFT_TRY(weft_arena_zeros(arena, &l->sums.values, l->sums.count));
    WEFT_TRY(
        weft_arena_zeros(arena, &l->sums.parts, sets * weft_round_up(words, WEFT_PART_ALIGNMENT)));
    WEFT_TRY(weft_arena_zeros(arena, &l->sums.arrivals, 1));
    /* An SpMV's partial sums depend on its blocks, and so are not exact. */
    return dot_parts < 0 || l->sums.is_exact ? WEFT_OK
                                             : weft_arena_zeros(arena, &l->dot_parts, dot_parts);
}

weft_fused weft_bind_fused(const weft_launcher *l, weft_fused fused, int sums) {
    fused.state = l->device;
    fused.sums = l->sums;
    fused.sums.count = sums;
    if (fused.kernel == WEFT_KERNEL_UPDATE && l->ctx->ranks > 1)
        fused.sums.words = l->totals;
    return fused;
}

weft_status weft_run_fused(const weft_stream *stream, const weft_fused *bound) {
    return bound->set->run[weft_backend(stream->device)][bound->shape.type](stream, bound);
}

weft_status weft_upload_state(const weft_launcher *l) {
    return l->ctx->device.ops->copy(&l->ctx->stream, l->device, l->host, sizeof *l->host);
}

weft_status weft_launch(const weft_launcher *l, weft_fused fused, int sums) {
    fused = weft_bind_fused(l, fused, sums);
    return weft_run_fused(&l->ctx->stream, &fused);
}

static weft_status upload_and_launch(const weft_launcher *l, weft_fused fused, int sums) {
    l->host->stop = WEFT_RUNNING;
    WEFT_TRY(weft_upload_state(l));
    return weft_launch(l, fused, sums);
}

weft_status weft_launch_and_sum(const weft_launcher *l, weft_fused fused, int count, double *sums) {
    int64_t words[WEFT_GROUP * WEFT_EXACT_WORDS];
    weft_status status = upload_and_launch(l, fused, count);
    if (status == WEFT_OK)
        status = weft_device_copy(&l->ctx->stream, l->sums.is_exact ? (void *)words : sums,
                                  l->sums.words, 8 * (size_t)weft_words_of_sums(l, count));
    WEFT_TRY(weft_agree(l->ctx, status));
    if (!l->sums.is_exact)
        return weft_reduce_reals(l->ctx, sums, count, WEFT_SUM);
    WEFT_TRY(weft_reduce(l->ctx, words, (int)weft_words_of_sums(l, count), WEFT_SUM));
    for (int64_t i = 0; i < count; i++)
        sums[i] = weft_exact_value(words + i * WEFT_EXACT_WORDS);
    return WEFT_OK;
}

weft_status weft_launch_and_wait(const weft_launcher *l, weft_fused fused) {
    weft_status status = upload_and_launch(l, fused, 0);
    return weft_agree(l->ctx, status == WEFT_OK ? weft_context_wait(l->ctx) : status);
}

weft_status weft_queue_replays(weft_graph *graph, int64_t times, weft_status status) {
    for (int64_t i = 0; graph && i < times; i++)
        status = weft_graph_replay(graph, WEFT_REPLAY_ALL, status);
    return status;
}

weft_status weft_replay_and_download(const weft_launcher *l, weft_graph *graph, int64_t times,
                                     weft_status status) {
    WEFT_TRY(weft_queue_replays(graph, times, status));
    return weft_device_copy(&l->ctx->stream, l->host, l->device, sizeof(weft_krylov_record));
}

weft_status weft_with_callbacks(weft_launcher *l, weft_status status) {
    status = status == WEFT_OK ? weft_failure_raise(&l->failure) : status;
    l->failure.status = WEFT_OK;
    return status;
}

weft_status weft_replay_whole(weft_launcher *l, weft_graph *graph, int64_t times) {
    l->host->stop = WEFT_RUNNING;
    weft_status status = weft_replay_and_download(l, graph, times, weft_upload_state(l));
    return weft_graph_agree(graph, weft_with_callbacks(l, status));
}
