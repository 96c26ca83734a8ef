/* The winds at the vertices, as two stencils. A rank also computes those of its halo that it reads,
 * which saves the exchanges between the stages. */
#include "stencil/diffusion/steps.h"

#include "core/memory.h"
#include "stencil/shape.h"

typedef struct sorter {
    const weft_diffusion_draft *d;
    unsigned char *waits; /* for each vertex: its first wind reads the halo */
    int32_t *points;
} sorter;

static bool waits_for_halo(const sorter *s, const weft_stencil *stencil, int32_t v) {
    const int32_t *neighbours = stencil->neighbours + (int64_t)v * stencil->reads;
    for (int input = 0; input < stencil->fields.inputs; input++)
        for (int slot = stencil->first[input];
             slot < stencil->first[input + 1] && neighbours[slot] >= 0; slot++)
            if (stencil->fields.from[input] == WEFT_VERTICES
                    ? s->waits[neighbours[slot]]
                    : !s->d->grid->is_owned[WEFT_EDGES][neighbours[slot]])
                return s->d->plan->options.exchange;
    return false;
}

static weft_status lay_out_part(const sorter *s, int wind, int part) {
    weft_diffusion *plan = s->d->plan;
    const weft_stencil *stencil = s->d->stencils[wind];
    weft_wind_part *made = &plan->winds[part][wind];
    weft_point_list rows = {s->points, 0};
    weft_kernel_attributes attributes;
    for (int32_t v = 0; v < plan->grid->count[WEFT_VERTICES]; v++)
        if (s->d->is_needed[wind][v] && waits_for_halo(s, stencil, v) == (part == WEFT_RIM))
            rows.points[rows.count++] = v;
    for (int32_t row = 0; wind == WEFT_FIRST_WIND && row < rows.count; row++)
        s->waits[rows.points[row]] = part == WEFT_RIM;
    if (rows.count == 0)
        return WEFT_OK;
    made->launch = (weft_launch){WEFT_AUTO, WEFT_AUTO, 0};
    WEFT_TRY(weft_weighted_plan(&plan->ctx->stream, stencil, plan->full, rows, &made->launch,
                                &made->weighted));
    plan->held_bytes += made->weighted.bytes;
    return weft_weighted_prepare(&plan->ctx->device, &made->weighted, made->launch, &attributes);
}

static weft_status lay_out(sorter *s) {
    WEFT_TRY(WEFT_NEW_ZEROED(s->waits, s->d->grid->count[WEFT_VERTICES]));
    WEFT_TRY(WEFT_NEW(s->points, s->d->grid->count[WEFT_VERTICES]));
    for (int wind = 0; wind < WEFT_WINDS; wind++)
        for (int part = 0; part < WEFT_STENCIL_PARTS; part++)
            WEFT_TRY(lay_out_part(s, wind, part));
    return WEFT_OK;
}

/* Once the patches are done, the same memory holds the old w of a call in place. */
static weft_status reserve_winds(weft_diffusion *plan) {
    double **winds = plan->tables.winds;
    int64_t each =
        weft_field_elements(&plan->full, WEFT_VERTICES, plan->grid->count[WEFT_VERTICES]);
    int64_t of_w = weft_field_bytes(plan->grid, &plan->half, WEFT_CELLS) / (int64_t)sizeof **winds;
    WEFT_TRY(weft_diffusion_reserve(plan, &winds[0], weft_max(4 * each, of_w)));
    for (int i = 1; i < 4; i++)
        winds[i] = winds[0] + i * each;
    return WEFT_OK;
}

weft_status weft_plan_winds(const weft_diffusion_draft *d) {
    sorter s = {.d = d};
    weft_status status = lay_out(&s);
    free(s.waits);
    free(s.points);
    return status == WEFT_OK ? reserve_winds(d->plan) : status;
}
