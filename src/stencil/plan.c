/* Preparing and launching the kernels of a plan's parts, and freeing a plan. */
#include "stencil/plan.h"

#include "core/memory.h"
#include "stencil/variants/tables.h"

static weft_status lay_out(const weft_stencil_plan *plan, weft_stencil_part *part,
                           weft_launch *launch) {
    const weft_context *ctx = plan->ctx;
    weft_weighted_free(ctx->device.ops->release, &part->weighted);
    return weft_weighted_plan(&ctx->stream, plan->stencil, plan->shape, part->rows, launch,
                              &part->weighted);
}

weft_status weft_stencil_part_set(const weft_stencil_plan *plan, weft_stencil_part *part,
                                  weft_launch launch) {
    const weft_device *device = &plan->ctx->device;
    if (part->rows.count == 0)
        return WEFT_OK;
    if (plan->stencil->fields.levels)
        return weft_varying_plan(&plan->ctx->stream, plan->stencil, plan->shape, part->rows,
                                 &part->varying);
    launch.cap = launch.cap == WEFT_AUTO ? 0 : launch.cap;
    launch.levels = (int)weft_min(launch.levels, plan->shape.levels);
    if (!plan->variant && (launch.block != part->weighted.block || launch.levels == WEFT_AUTO))
        WEFT_TRY(lay_out(plan, part, &launch));
    WEFT_TRY(
        plan->variant
            ? weft_variant_prepare(device, plan->variant, plan->shape, &launch, &part->attributes)
            : weft_weighted_prepare(device, &part->weighted, launch, &part->attributes));
    launch.cap = part->attributes.takes_caps ? launch.cap : 0;
    part->launch = launch;
    if (launch.block > part->attributes.max_threads)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "this kernel runs blocks of at most %d threads, not %d",
                         part->attributes.max_threads, launch.block);
    return WEFT_OK;
}

weft_status weft_stencil_part_run(const weft_stream *stream, const weft_stencil_plan *plan,
                                  const weft_stencil_part *part, const weft_fields *fields) {
    if (part->rows.count == 0)
        return WEFT_OK;
    if (plan->stencil->fields.levels)
        return weft_varying_run(stream, &part->varying, fields);
    if (!plan->variant && part->weighted.patches == 0)
        return WEFT_FAIL(WEFT_ERR_MEMORY, "the plan lost its tables when its tuning failed");
    return plan->variant ? weft_variant_run(stream, &plan->tables, plan->variant,
                                            &part->variant_part, part->launch, fields)
                         : weft_weighted_run(stream, &part->weighted, part->launch, fields);
}

void weft_stencil_plan_destroy(weft_stencil_plan **handle) {
    weft_stencil_plan *plan = handle ? *handle : NULL;
    if (handle)
        *handle = NULL;
    if (!plan || --plan->users > 0)
        return;
    const weft_device *device = &plan->ctx->device;
    weft_graph_destroy(&plan->graph); /* which waits for the stream */
    weft_exchange_destroy(&plan->exchange);
    for (weft_stencil_part *part = plan->parts; part < plan->parts + WEFT_STENCIL_PARTS; part++) {
        weft_weighted_free(device->ops->release, &part->weighted);
        weft_varying_free(device, &part->varying);
        weft_variant_part_free(device, &part->variant_part);
        free(part->rows.points);
    }
    weft_variant_tables_free(device, &plan->tables);
    weft_stencil_destroy(&plan->stencil);
    free(plan);
}
