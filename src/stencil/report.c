/* A stencil plan's figures and description. */
#include "stencil/report.h"

#include "core/sized.h"
#include "core/text.h"

void weft_stencil_plan_describe(weft_stencil_plan *plan) {
    const weft_stencil_part *part = &plan->parts[weft_main_part(plan)];
    const weft_weighted *w = &part->weighted;
    char *text = plan->description;
    size_t room = sizeof plan->description;
    *text = 0;
    if (part->rows.count == 0)
        weft_append(text, room, "no points");
    else if (plan->stencil->fields.levels)
        weft_append(text, room, "%d weights a point on each level",
                    plan->stencil->reads * plan->stencil->fields.outputs);
    else if (plan->variant)
        weft_append(text, room, "%s in blocks of %d", plan->variant->name, part->launch.block);
    else
        weft_append(text, room, "%d weights a point, in %d %s patches of up to %d",
                    w->reads * w->outputs, w->patches, w->is_staged ? "staged" : "unstaged",
                    w->block);
    if (part->launch.block > 0 && weft_is_gpu(&plan->ctx->device))
        weft_append(text, room, ", %d levels a thread, %d registers", part->launch.levels,
                    part->attributes.registers);
    if (plan->exchange)
        weft_append(text, room, "; %d points wait for the halo: %s",
                    plan->parts[WEFT_RIM].rows.count,
                    weft_exchange_measure(plan->exchange).description);
}

weft_status weft_stencil_get_info(const weft_stencil_plan *plan, weft_stencil_info *info) {
    WEFT_REQUIRE(plan);
    const weft_stencil *s = plan->stencil;
    const weft_stencil_part *part = &plan->parts[weft_main_part(plan)];
    weft_exchange_info traffic = WEFT_EXCHANGE_INFO_INIT;
    if (plan->exchange)
        traffic = weft_exchange_measure(plan->exchange);
    weft_stencil_info ours = {sizeof ours,
                              s->fields.inputs,
                              s->fields.outputs,
                              .output_points = s->fields.to,
                              .reads = s->reads,
                              .rim_points = plan->parts[WEFT_RIM].rows.count,
                              .least_bytes = plan->least_bytes,
                              .sent_bytes = traffic.sent_bytes,
                              .received_bytes = traffic.received_bytes,
                              .held_bytes =
                                  plan->tables.bytes + traffic.buffer_bytes + traffic.table_bytes,
                              .intermediate_bytes = plan->tables.intermediate_bytes,
                              .block = part->launch.block,
                              .levels_per_thread = part->launch.levels,
                              .register_cap = part->launch.cap,
                              .registers = part->attributes.registers,
                              .variant = plan->options.variant,
                              .description = plan->description,
                              .nproma = plan->options.nproma,
                              .layout = plan->options.layout,
                              .levels = plan->options.levels,
                              .type = plan->options.type};
    memcpy(ours.input_points, s->fields.from, sizeof ours.input_points);
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        ours.elements[set] = weft_field_elements(&plan->shape, set, s->grid->count[set]);
    for (part = plan->parts; part < plan->parts + WEFT_STENCIL_PARTS; part++) {
        ours.points += part->rows.count;
        ours.held_bytes += part->weighted.bytes + part->varying.bytes;
    }
    return weft_sized_write(info, &ours, "weft_stencil_info");
}
