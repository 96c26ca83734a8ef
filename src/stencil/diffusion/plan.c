/* The memory that a plan for the diffusion holds, and its figures. */
#include "stencil/diffusion/plan.h"

#include "core/memory.h"
#include "core/sized.h"

weft_status weft_diffusion_hold(weft_diffusion *plan, void *pointer, int64_t bytes) {
    WEFT_TRY(weft_device_adopt(&plan->ctx->stream, pointer, (size_t)bytes));
    memcpy(&plan->held[plan->held_count++], pointer, sizeof *plan->held);
    plan->held_bytes += bytes;
    return WEFT_OK;
}

weft_status weft_diffusion_reserve(weft_diffusion *plan, double **array, int64_t count) {
    const weft_device_ops *ops = plan->ctx->device.ops;
    int64_t bytes = count * (int64_t)sizeof **array;
    WEFT_TRY(ops->allocate((size_t)bytes, (void **)array));
    plan->held[plan->held_count++] = *array;
    plan->held_bytes += bytes;
    plan->temporary_bytes += bytes;
    return bytes > 0 ? ops->fill(&plan->ctx->stream, *array, 0, (size_t)bytes) : WEFT_OK;
}

weft_status weft_diffusion_reserve_columns(weft_diffusion *plan, weft_columns *columns,
                                           int64_t count, uint32_t field_stride) {
    uint32_t levels = plan->full.levels;
    *columns = (weft_columns){.count = (uint32_t)count,
                              .point_stride = field_stride == 1 ? levels : 1,
                              .level_stride = field_stride == 1 ? 1 : (uint32_t)count};
    return weft_diffusion_reserve(plan, &columns->values, count * levels);
}

void weft_diffusion_destroy(weft_diffusion **handle) {
    weft_diffusion *plan = handle ? *handle : NULL;
    if (handle)
        *handle = NULL;
    if (!plan || --plan->users > 0)
        return;
    void (*release)(void *) = plan->ctx->device.ops->release;
    weft_graph_destroy(&plan->graph); /* which waits for the stream */
    weft_exchange_destroy(&plan->exchange);
    for (int part = 0; part < WEFT_STENCIL_PARTS; part++)
        for (int wind = 0; wind < WEFT_WINDS; wind++)
            weft_weighted_free(release, &plan->winds[part][wind].weighted);
    for (int i = 0; i < plan->held_count; i++)
        release(plan->held[i]);
    free(plan->tables.cpu_stages);
    weft_grid_destroy(&plan->grid);
    free(plan);
}

weft_status weft_diffusion_get_info(const weft_diffusion *plan, weft_diffusion_info *info) {
    WEFT_REQUIRE(plan);
    const int32_t *count = plan->grid->count;
    weft_exchange_info traffic = WEFT_EXCHANGE_INFO_INIT;
    if (plan->exchange)
        traffic = weft_exchange_measure(plan->exchange);
    weft_diffusion_info ours = {sizeof ours,
                                weft_field_elements(&plan->full, WEFT_EDGES, count[WEFT_EDGES]),
                                weft_field_elements(&plan->full, WEFT_CELLS, count[WEFT_CELLS]),
                                weft_field_elements(&plan->half, WEFT_CELLS, count[WEFT_CELLS]),
                                .steep_points = plan->prologue.steep_count,
                                .least_bytes = plan->least_bytes,
                                .sent_bytes = traffic.sent_bytes,
                                .received_bytes = traffic.received_bytes,
                                .held_bytes =
                                    plan->held_bytes + traffic.buffer_bytes + traffic.table_bytes,
                                .temporary_bytes = plan->temporary_bytes,
                                .description = plan->description,
                                .has_divergence = plan->tables.has_divergence,
                                .has_gradient = plan->has_gradient,
                                .nproma = plan->options.nproma,
                                .layout = plan->options.layout,
                                .levels = plan->options.levels,
                                .mixed = plan->options.mixed != 0};
    return weft_sized_write(info, &ours, "weft_diffusion_info");
}
