/* Creating a plan for the diffusion: its options, and the order of its set-up steps. */
#include "core/memory.h"
#include "core/random.h"
#include "core/sized.h"
#include "core/text.h"
#include "device/kernels.h"
#include "mesh/boundary.h"
#include "stencil/diffusion/apply.h"
#include "stencil/diffusion/namelist.h"
#include "stencil/diffusion/steps.h"
#include "stencil/shape.h"

enum {
    MAX_LEVELS = 4000,
    ALIGNED_POINTS = 16,
    /* ICON's own coefficients and neighbours, for each of a vertex's three edges. */
    TABLE_BYTES_PER_EDGE = 352,
    BYTES_PER_STEEP_POINT = 48,
    SET_UP_BYTES_PER_EDGE = 900 /* on the host, at the peak */
};

static weft_status find_shapes(weft_diffusion *plan) {
    const weft_diffusion_options *o = &plan->options;
    weft_diffusion_tables *t = &plan->tables;
    if (o->levels < 2 || o->levels > MAX_LEVELS)
        return WEFT_FAIL(o->levels < 2 ? WEFT_ERR_ARGUMENT : WEFT_ERR_LIMIT,
                         "the diffusion takes 2 to %d levels, not %d", MAX_LEVELS, o->levels);
    plan->full = (weft_field_shape){WEFT_F64, .levels = (uint32_t)o->levels};
    WEFT_TRY(weft_lay_out_fields(plan->grid, o->layout, o->nproma, &plan->full));
    if (plan->full.nproma[WEFT_EDGES] > 1)
        plan->full.nproma[WEFT_VERTICES] =
            (uint32_t)weft_round_up(plan->grid->count[WEFT_VERTICES], ALIGNED_POINTS);
    plan->half = plan->full;
    plan->half.levels++;
    t->levels = plan->full.levels;
    t->edge_stride = plan->full.nproma[WEFT_EDGES];
    t->cell_stride = plan->full.nproma[WEFT_CELLS];
    t->vertex_stride = plan->full.nproma[WEFT_VERTICES] =
        (uint32_t)weft_max(1, plan->full.nproma[WEFT_VERTICES]);
    for (weft_points set = 0; set < WEFT_POINT_SETS; set++)
        WEFT_TRY(
            weft_check_field_size(plan->grid, set == WEFT_CELLS ? &plan->half : &plan->full, set));
    return WEFT_OK;
}

static void set_switches(weft_diffusion *plan, const weft_terrain *terrain) {
    weft_diffusion_namelist *n = &plan->namelist;
    if (n->l_zdiffu_t == WEFT_AUTO)
        n->l_zdiffu_t = terrain->zd_diffcoef || terrain->zd_vertoffset || terrain->zd_intcoef;
    n->l_zdiffu_t &= n->lhdiff_temp;
    plan->has_gradient = n->lhdiff_w && n->itype_sher == 2;
    plan->tables.has_temperature = n->lhdiff_temp;
    plan->tables.has_divergence = n->itype_sher >= 1 || n->a_hshr > 0 || n->loutshs;
    plan->tables.diagnostic_type = plan->options.mixed ? WEFT_F32 : WEFT_F64;
    plan->tables.threads = plan->ctx->device.threads;
}

static weft_status open_plan(weft_diffusion_draft *d, const weft_diffusion_namelist *namelist,
                             const weft_terrain *terrain, const weft_diffusion_options *options,
                             weft_diffusion **plan) {
    WEFT_REQUIRE(plan);
    WEFT_REQUIRE(terrain);
    WEFT_REQUIRE(options);
    WEFT_TRY(WEFT_NEW(d->plan, 1));
    *(*plan = d->plan) = (weft_diffusion){d->grid->ctx, 1, d->grid, WEFT_DIFFUSION_NAMELIST_INIT,
                                          .options = WEFT_DIFFUSION_OPTIONS_INIT};
    d->grid->users++;
    WEFT_TRY(weft_activate(d->grid->ctx));
    WEFT_TRY(weft_sized_read(&d->plan->namelist, namelist, "weft_diffusion_namelist"));
    WEFT_TRY(weft_sized_read(&d->terrain, terrain, "weft_terrain"));
    WEFT_TRY(weft_sized_read(&d->plan->options, options, "weft_diffusion_options"));
    WEFT_TRY(weft_check_namelist(&d->plan->namelist));
    set_switches(d->plan, &d->terrain);
    WEFT_TRY(find_shapes(d->plan));
    return weft_plan_profiles(d);
}

static int64_t hash_of_words(const void *words, size_t bytes) {
    uint64_t hash = 0;
    for (size_t at = 0; at < bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = weft_hash_pair(hash, word);
    }
    return (int64_t)(hash >> 1);
}

/* Collective. */
static weft_status require_same_settings(const weft_diffusion_draft *d) {
    const weft_diffusion *plan = d->plan;
    const weft_context *ctx = plan->ctx;
    WEFT_TRY(weft_require_same(ctx, plan->options.levels, "the levels"));
    WEFT_TRY(weft_require_same(ctx, plan->options.mixed != 0, "the precision"));
    WEFT_TRY(weft_require_same(ctx, plan->options.exchange != 0, "whether Weft exchanges"));
    if (weft_require_same(ctx, hash_of_words(&plan->namelist, sizeof plan->namelist), "") !=
        WEFT_OK)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the ranks disagree on the namelist, or on whether there are zd_* tables");
    if (weft_require_same(ctx, hash_of_words(d->terrain.vct_a, plan->half.levels * sizeof(double)),
                          "") != WEFT_OK)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the ranks disagree on vct_a");
    return WEFT_OK;
}

/* Collective. */
static weft_status find_zones(weft_diffusion_draft *d) {
    int *is_limited = &d->plan->namelist.limited_area;
    int64_t has_rows = 0;
    WEFT_TRY(weft_grid_find_rows(d->grid, WEFT_EDGES, &d->edge_rows));
    WEFT_TRY(weft_grid_find_rows(d->grid, WEFT_CELLS, &d->cell_rows));
    for (int32_t e = 0; e < d->grid->count[WEFT_EDGES]; e++)
        has_rows |= d->grid->is_owned[WEFT_EDGES][e] && d->edge_rows[e] != WEFT_INTERIOR_ROW;
    WEFT_TRY(weft_reduce(d->grid->ctx, &has_rows, 1, WEFT_MAX));
    *is_limited = *is_limited == WEFT_AUTO ? (int)has_rows : *is_limited;
    return WEFT_OK;
}

static weft_status make_tables(weft_diffusion_draft *d) {
    weft_diffusion_tables *t = &d->plan->tables;
    WEFT_TRY(weft_trace_reach(d));
    WEFT_TRY(weft_plan_terrain(d));
    WEFT_TRY(weft_plan_winds(d));
    for (int wind = 0; wind < WEFT_WINDS; wind++)
        weft_stencil_destroy(&d->stencils[wind]);
    WEFT_TRY(weft_plan_patches(d));
    WEFT_TRY(weft_plan_vertical_wind(d));
    if (weft_is_gpu(&d->plan->ctx->device))
        return WEFT_CUDA_KERNEL(weft_diffusion_prepare_cuda)(t->diagnostic_type);
    return WEFT_NEW(t->cpu_stages, (int64_t)t->threads * WEFT_CPU_STAGE_COLUMNS * t->levels);
}

/* Collective. */
static weft_status plan_exchange(const weft_diffusion_draft *d) {
    weft_diffusion *plan = d->plan;
    weft_halo_field fields[WEFT_EXNER];
    for (int i = 0; i < WEFT_EXNER; i++)
        fields[i] = weft_field_with_halo(d->grid, i == WEFT_W ? &plan->half : &plan->full,
                                         i == WEFT_VN ? WEFT_EDGES : WEFT_CELLS,
                                         &plan->placeholders[i], d->is_read[i]);
    return weft_grid_plan_halo(d->grid, fields, WEFT_EXNER, plan->options.transport,
                               &plan->exchange);
}

static int64_t count_least_bytes(const weft_diffusion *plan) {
    weft_grid_info info = WEFT_GRID_INFO_INIT;
    weft_grid_get_info(plan->grid, &info);
    const weft_diffusion_tables *t = &plan->tables;
    int64_t of_cell = 16 * plan->namelist.lhdiff_w + 32 * t->has_temperature +
                      (int64_t)weft_type_bytes(t->diagnostic_type) *
                          (3 * t->has_divergence + 2 * plan->has_gradient);
    return (16 * t->levels + TABLE_BYTES_PER_EDGE) * info.owned[WEFT_EDGES] +
           of_cell * t->levels * info.owned[WEFT_CELLS] +
           BYTES_PER_STEEP_POINT * plan->prologue.steep_count;
}

static void describe(weft_diffusion *plan) {
    plan->least_bytes = count_least_bytes(plan);
    weft_append(plan->description, sizeof plan->description,
                "%d patches, %" PRId64 " steep points%s", plan->tables.patches,
                plan->prologue.steep_count,
                plan->namelist.limited_area ? ", with boundary zones" : "");
    if (plan->exchange)
        weft_append(plan->description, sizeof plan->description, "; one exchange: %s",
                    weft_exchange_measure(plan->exchange).description);
}

/* Collective. */
static weft_status complete(weft_diffusion_draft *d) {
    weft_diffusion *plan = d->plan;
    double edges = d->grid->count[WEFT_EDGES],
           levels = weft_is_gpu(&plan->ctx->device) ? 0 : plan->options.levels;
    WEFT_TRY(require_same_settings(d));
    WEFT_TRY(weft_require_memory(plan->ctx, edges * (SET_UP_BYTES_PER_EDGE + 16 * levels),
                                 "the diffusion's plan"));
    WEFT_TRY(
        weft_stencil_from_operator(d->grid, WEFT_INTERPOLATION, &d->stencils[WEFT_FIRST_WIND]));
    WEFT_TRY(weft_stencil_from_operator(d->grid, WEFT_NABLA4_THEN_INTERPOLATION,
                                        &d->stencils[WEFT_SECOND_WIND]));
    WEFT_TRY(find_zones(d));
    WEFT_TRY(weft_agree(plan->ctx, make_tables(d)));
    if (plan->options.exchange)
        WEFT_TRY(plan_exchange(d));
    describe(plan);
    WEFT_TRY(weft_agree(plan->ctx, weft_context_wait(plan->ctx)));
    return weft_diffusion_record(plan);
}

static void free_draft(weft_diffusion_draft *d) {
    void *arrays[] = {d->edge_rows,    d->cell_rows,     d->carriers,    d->is_needed[0],
                      d->is_needed[1], d->is_read[0],    d->is_read[1],  d->is_read[2],
                      d->may_be_pool,  d->steep_columns, d->steep_levels};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    for (int wind = 0; wind < WEFT_WINDS; wind++)
        weft_stencil_destroy(&d->stencils[wind]);
}

weft_status weft_diffusion_create(weft_grid *grid, const weft_diffusion_namelist *namelist,
                                  const weft_terrain *terrain,
                                  const weft_diffusion_options *options, weft_diffusion **plan) {
    if (plan)
        *plan = NULL;
    WEFT_REQUIRE(grid);
    WEFT_TRY(weft_meet(grid->ctx, WEFT_CALL_DIFFUSION_CREATE, grid->id));
    weft_diffusion_draft d = {.grid = grid, .terrain = WEFT_TERRAIN_INIT};
    weft_status status = weft_agree(grid->ctx, open_plan(&d, namelist, terrain, options, plan));
    if (status == WEFT_OK)
        status = complete(&d);
    free_draft(&d);
    if (status != WEFT_OK)
        weft_diffusion_destroy(plan);
    return status;
}
