/* Creating a stencil plan: checking the options, and building its parts. */
#include "stencil/plan.h"

#include "core/memory.h"
#include "core/sized.h"
#include "stencil/apply.h"
#include "stencil/precision.h"
#include "stencil/report.h"
#include "stencil/shape.h"
#include "stencil/split.h"
#include "stencil/variants/tables.h"

enum {
    MIN_BLOCK = 64,
    MAX_BLOCK = 1024
};

static weft_status check_launch(const weft_stencil_options *o) {
    if (o->block != WEFT_AUTO && (o->block < MIN_BLOCK || o->block > MAX_BLOCK || o->block % 32))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "block is %d, not a multiple of 32 from %d to %d",
                         o->block, MIN_BLOCK, MAX_BLOCK);
    if (o->levels_per_thread != WEFT_AUTO && o->levels_per_thread < 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "levels_per_thread cannot be %d", o->levels_per_thread);
    int cap = o->register_cap;
    if (cap != WEFT_AUTO && cap != 0 &&
        (cap < WEFT_MIN_CAP || cap > WEFT_MAX_CAP || cap % WEFT_CAP_STEP))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "register_cap is %d, not 0 or %d to %d in steps of %d",
                         cap, WEFT_MIN_CAP, WEFT_MAX_CAP, WEFT_CAP_STEP);
    return WEFT_OK;
}

static weft_status check_options(weft_stencil_options *o, const weft_stencil *stencil) {
    weft_points set = stencil->fields.to;
    int64_t points = stencil->grid->count[set];
    if (o->levels < 1 || o->levels > WEFT_MAX_LEVELS)
        return WEFT_FAIL(o->levels < 1 ? WEFT_ERR_ARGUMENT : WEFT_ERR_LIMIT,
                         "a field has 1 to %d levels, not %d", WEFT_MAX_LEVELS, o->levels);
    if (o->type != WEFT_F64 && o->type != WEFT_F32)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a field's type must be WEFT_F64 or WEFT_F32");
    if (stencil->fields.levels && o->levels != stencil->fields.levels)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the fields have %d levels, but the stencil has weights for %d", o->levels,
                         stencil->fields.levels);
    if (o->first_row < 1 || (o->last_row != WEFT_AUTO && o->last_row < o->first_row))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the boundary has no rows from %d to %d; they count from 1", o->first_row,
                         o->last_row);
    o->end = o->end == WEFT_AUTO ? points : o->end;
    if (o->first < 0 || o->end < o->first || o->end > points)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the range from %" PRId64 " to %" PRId64 " is not within the %" PRId64
                         " %s",
                         o->first, o->end, points, weft_set_names[set]);
    return check_launch(o);
}

static weft_status find_shape(weft_stencil_plan *plan) {
    const weft_stencil_options *o = &plan->options;
    const weft_signature *fields = &plan->stencil->fields;
    const weft_grid *grid = plan->stencil->grid;
    plan->shape = (weft_field_shape){o->type, .levels = (uint32_t)o->levels};
    WEFT_TRY(weft_lay_out_fields(grid, o->layout, o->nproma, &plan->shape));
    for (int i = 0; i < fields->inputs; i++)
        WEFT_TRY(weft_check_field_size(grid, &plan->shape, fields->from[i]));
    return weft_check_field_size(grid, &plan->shape, fields->to);
}

static weft_status open_plan(weft_stencil *stencil, const weft_stencil_options *options,
                             weft_stencil_plan **made) {
    WEFT_REQUIRE(made);
    WEFT_TRY(WEFT_NEW(*made, 1));
    weft_stencil_plan *plan = *made;
    *plan = (weft_stencil_plan){stencil->grid->ctx, stencil->grid->ctx->meetings, 1, stencil,
                                .options = WEFT_STENCIL_OPTIONS_INIT};
    stencil->users++;
    WEFT_TRY(weft_activate(plan->ctx));
    WEFT_TRY(weft_sized_read(&plan->options, options, "weft_stencil_options"));
    WEFT_TRY(weft_variant_find(plan->options.variant, &plan->variant));
    plan->options.variant = weft_stencil_variant_name(weft_variant_number(plan->variant));
    WEFT_TRY(check_options(&plan->options, stencil));
    return find_shape(plan);
}

static weft_status build_variant(weft_stencil_plan *plan) {
    unsigned char *computed;
    WEFT_TRY(weft_variant_tables_build(
        plan->stencil, plan->variant, plan->shape,
        (weft_point_list[]){plan->parts[0].rows, plan->parts[1].rows}, &plan->tables));
    WEFT_TRY(WEFT_NEW_ZEROED(computed, plan->stencil->grid->count[WEFT_EDGES]));
    weft_status status = WEFT_OK;
    for (int i = 0; status == WEFT_OK && i < WEFT_STENCIL_PARTS; i++)
        status = weft_variant_part_build(plan->stencil, plan->variant, plan->parts[i].rows,
                                         computed, &plan->parts[i].variant_part);
    free(computed);
    return status;
}

static weft_status build_parts(weft_stencil_plan *plan) {
    const weft_stencil_options *o = &plan->options;
    if (plan->variant)
        WEFT_TRY(build_variant(plan));
    weft_launch asked = {o->block, o->levels_per_thread, o->register_cap},
                unasked = {WEFT_AUTO, WEFT_AUTO, WEFT_AUTO};
    for (int i = 0; i < WEFT_STENCIL_PARTS; i++)
        WEFT_TRY(weft_stencil_part_set(plan, &plan->parts[i],
                                       i == weft_main_part(plan) ? asked : unasked));
    return WEFT_OK;
}

/* A lower bound on the host memory of the stencil and its plan. */
static double min_host_bytes(const weft_stencil_plan *plan) {
    const weft_stencil *s = plan->stencil;
    double rows = (double)plan->parts[0].rows.count + plan->parts[1].rows.count;
    double reals = rows * s->reads * s->fields.outputs * weft_weight_levels(s);
    if (plan->variant) {
        bool is_unfused =
            s->which == WEFT_NABLA4_THEN_INTERPOLATION && plan->variant->scheme == WEFT_EDGE_NABLA4;
        reals = is_unfused && !weft_is_gpu(&plan->ctx->device) ? 3 * rows * plan->shape.levels : 0;
    }
    return weft_stencil_bytes(s) + reals * (double)weft_type_bytes(plan->shape.type);
}

static weft_status complete(weft_stencil_plan *plan) {
    const weft_context *ctx = plan->ctx;
    WEFT_TRY(weft_require_same(ctx, plan->options.levels, "the levels"));
    WEFT_TRY(weft_require_same(ctx, plan->options.type, "the type"));
    WEFT_TRY(weft_require_same(ctx, weft_variant_number(plan->variant), "the variant"));
    WEFT_TRY(weft_require_same(ctx, plan->options.exchange != 0, "whether Weft exchanges"));
    WEFT_TRY(weft_require_same(ctx, plan->options.rough != 0, "whether the fields are rough"));
    WEFT_TRY(weft_require_same(ctx, plan->options.first_row, "first_row"));
    WEFT_TRY(weft_require_same(ctx, plan->options.last_row, "last_row"));
    WEFT_TRY(weft_stencil_plan_split(plan));
    if (plan->options.type == WEFT_F32 && !plan->options.rough)
        WEFT_TRY(weft_stencil_require_f32(plan->stencil));
    WEFT_TRY(weft_require_memory(ctx, min_host_bytes(plan), "the stencil's plan"));
    WEFT_TRY(weft_agree(ctx, build_parts(plan)));
    weft_stencil_plan_describe(plan);
    return weft_stencil_plan_record(plan);
}

weft_status weft_stencil_plan_create(weft_stencil *stencil, const weft_stencil_options *options,
                                     weft_stencil_plan **plan) {
    if (plan)
        *plan = NULL;
    WEFT_REQUIRE(stencil);
    WEFT_TRY(weft_meet(stencil->grid->ctx, WEFT_CALL_STENCIL_PLAN, stencil->id));
    weft_status status = weft_agree(stencil->grid->ctx, open_plan(stencil, options, plan));
    if (status == WEFT_OK)
        status = complete(*plan);
    if (status != WEFT_OK)
        weft_stencil_plan_destroy(plan);
    return status;
}
