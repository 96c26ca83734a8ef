/* Reading the caller's terrain: the weights of the half levels, the reference temperature for the
 * cold pools, and the steep points. */
#include "stencil/diffusion/steps.h"

#include "core/memory.h"
#include "mesh/table.h"
#include "stencil/shape.h"

enum {
    TILE = 256 /* cells whose levels are read in turn, which suits a table in any layout */
};

typedef weft_diffusion_draft draft;

typedef struct named_table {
    const char *name;
    weft_table table;
} named_table;

static weft_status open_table(const draft *d, const char *name, const weft_table *given, int width,
                              uint32_t levels, named_table *t) {
    t->name = name;
    if (!given)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the terrain has no %s, which the namelist needs",
                         name);
    WEFT_TRY(weft_table_read_levels(given, d->grid->count[WEFT_CELLS], width, name, &t->table));
    if (t->table.levels != levels)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has %" PRId64 " levels, and needs %u", name,
                         t->table.levels, levels);
    return WEFT_OK;
}

static weft_status refuse_value(const draft *d, const named_table *t, int32_t c, int level,
                                double value, const char *fault) {
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "%s is %g for cell %" PRId64 " on level %d of %" PRId64 "%s", t->name, value,
                     weft_point_label(d->grid, WEFT_CELLS, c), level + 1, t->table.levels, fault);
}

static weft_status read_value(const draft *d, const named_table *t, int32_t c, int slot, int level,
                              double *value) {
    *value = weft_table_real_on(&t->table, c, slot, level);
    return isfinite(*value) ? WEFT_OK : refuse_value(d, t, c, level, *value, "");
}

typedef weft_status visit_fn(const draft *d, void *reader, int32_t cell, int level);

/* Visits the full levels of the active cells. */
static weft_status visit_points(const draft *d, visit_fn *visit, void *reader) {
    int32_t count = d->grid->count[WEFT_CELLS], tile = d->plan->tables.cell_stride == 1 ? 1 : TILE;
    for (int64_t first = 0; first < count; first += tile)
        for (int level = 0; level < d->plan->options.levels; level++)
            for (int32_t c = (int32_t)first; c < weft_min(count, first + tile); c++)
                if (weft_is_active_cell(d, c))
                    WEFT_TRY(visit(d, reader, c, level));
    return WEFT_OK;
}

static weft_status copy_half_weight(const draft *d, void *table, int32_t c, int level) {
    const weft_diffusion_tables *t = &d->plan->tables;
    double weight = 0;
    if (level > 0)
        WEFT_TRY(read_value(d, table, c, 0, level, &weight));
    weft_set_real(t->half_weights, t->diagnostic_type,
                  weft_offset(&d->plan->half, WEFT_CELLS, c) + (int64_t)level * t->cell_stride,
                  weight);
    return WEFT_OK;
}

static weft_status plan_half_weights(const draft *d) {
    weft_diffusion_tables *t = &d->plan->tables;
    weft_field_shape shape = d->plan->half;
    named_table weights;
    shape.type = t->diagnostic_type;
    int64_t bytes = weft_field_bytes(d->grid, &shape, WEFT_CELLS);
    WEFT_TRY(open_table(d, "wgtfac_c", d->terrain.wgtfac_c, 1, shape.levels, &weights));
    WEFT_TRY(WEFT_ALLOCATED(t->half_weights = weft_zeroed_array(bytes, 1)));
    weft_status status = visit_points(d, copy_half_weight, &weights),
                held = weft_diffusion_hold(d->plan, &t->half_weights, bytes);
    return status == WEFT_OK ? held : status;
}

static int32_t cell_of_star(const draft *d, int32_t c, int slot) {
    return slot == 0 ? c : weft_neighbours(d->grid, WEFT_C2E2C, c)[slot - 1];
}

static void find_star_offsets(const draft *d, int32_t c, uint32_t offsets[4]) {
    for (int slot = 0; slot < 4; slot++)
        offsets[slot] = weft_offset(&d->plan->full, WEFT_CELLS, cell_of_star(d, c, slot));
}

static weft_status describe_pool(const draft *d, const named_table *reference, int32_t c,
                                 weft_pool_cell *made) {
    made->point = c;
    find_star_offsets(d, c, made->offsets);
    for (int lowest = 0; lowest < 2; lowest++) {
        double star[4];
        for (int slot = 0; slot < 4; slot++)
            WEFT_TRY(read_value(d, reference, cell_of_star(d, c, slot), 0,
                                d->plan->options.levels - 2 + lowest, &star[slot]));
        made->reference[lowest] = star[0] - (star[1] + star[2] + star[3]) / 3;
    }
    return WEFT_OK;
}

static weft_status plan_cold_pools(const draft *d) {
    weft_prologue_tables *p = &d->plan->prologue;
    int32_t count = d->grid->count[WEFT_CELLS];
    named_table reference;
    WEFT_TRY(open_table(d, "theta_ref_mc", d->terrain.theta_ref_mc, 1, d->plan->full.levels,
                        &reference));
    WEFT_TRY(weft_diffusion_reserve(d->plan, &d->plan->tables.cold_pools, 2 * (int64_t)count));
    WEFT_TRY(WEFT_NEW_ZEROED(p->pools, count));
    weft_status status = WEFT_OK;
    for (int32_t c = 0; status == WEFT_OK && c < count; c++)
        if (d->may_be_pool[c])
            status = describe_pool(d, &reference, c, &p->pools[p->pool_count++]);
    weft_status held =
        weft_diffusion_hold(d->plan, &p->pools, p->pool_count * (int64_t)sizeof *p->pools);
    return status == WEFT_OK ? held : status;
}

typedef struct steep_reader {
    named_table coefficients, offsets, weights;
    int64_t points;
} steep_reader;

static weft_status count_steep_point(const draft *d, void *argument, int32_t c, int level) {
    steep_reader *r = argument;
    double coefficient;
    WEFT_TRY(read_value(d, &r->coefficients, c, 0, level, &coefficient));
    if (coefficient != 0)
        d->steep_levels[c] = (uint16_t)weft_min(d->steep_levels[c], level);
    r->points += coefficient != 0;
    return WEFT_OK;
}

static weft_status list_steep_point(const draft *d, void *argument, int32_t c, int level) {
    const steep_reader *r = argument;
    weft_prologue_tables *p = &d->plan->prologue;
    double coefficient = level < d->steep_levels[c]
                             ? 0
                             : weft_table_real_on(&r->coefficients.table, c, 0, level),
           offset;
    if (coefficient == 0)
        return WEFT_OK;
    weft_steep_point *made = &p->steep_points[p->steep_count++];
    *made =
        (weft_steep_point){coefficient, .column = d->steep_columns[c], .level = (uint16_t)level};
    for (int slot = 0; slot < 3; slot++) {
        WEFT_TRY(read_value(d, &r->weights, c, slot, level, &made->weights[slot]));
        WEFT_TRY(read_value(d, &r->offsets, c, slot, level, &offset));
        if (offset != floor(offset) || level + offset < 0 ||
            level + offset >= d->plan->options.levels)
            return refuse_value(d, &r->offsets, c, level, offset, ", which leads to no level");
        made->levels[slot] = (uint16_t)(level + offset);
    }
    return WEFT_OK;
}

static weft_status list_steep_cells(const draft *d) {
    weft_diffusion *plan = d->plan;
    weft_steep_cell *cells;
    uint32_t count = 0;
    for (int32_t c = 0; c < d->grid->count[WEFT_CELLS]; c++)
        d->steep_columns[c] = d->steep_levels[c] < plan->options.levels ? count++ : 0;
    WEFT_TRY(weft_diffusion_reserve_columns(plan, &plan->tables.steep_terms, count,
                                            plan->tables.cell_stride));
    WEFT_TRY(WEFT_NEW(cells, count));
    for (int32_t c = 0; c < d->grid->count[WEFT_CELLS]; c++) {
        if (d->steep_levels[c] == plan->options.levels)
            continue;
        weft_steep_cell *made = &cells[d->steep_columns[c]];
        memcpy(made->laplacian, weft_reals(d->grid, WEFT_GEOFAC_N2S, c), sizeof made->laplacian);
        find_star_offsets(d, c, made->offsets);
    }
    plan->prologue.steep_cells = cells;
    return weft_diffusion_hold(plan, &plan->prologue.steep_cells, count * (int64_t)sizeof *cells);
}

static weft_status plan_steep_points(const draft *d) {
    weft_prologue_tables *p = &d->plan->prologue;
    uint32_t levels = d->plan->full.levels;
    steep_reader r = {.points = 0};
    WEFT_TRY(open_table(d, "zd_diffcoef", d->terrain.zd_diffcoef, 1, levels, &r.coefficients));
    WEFT_TRY(open_table(d, "zd_vertoffset", d->terrain.zd_vertoffset, 3, levels, &r.offsets));
    WEFT_TRY(open_table(d, "zd_intcoef", d->terrain.zd_intcoef, 3, levels, &r.weights));
    WEFT_TRY(visit_points(d, count_steep_point, &r));
    WEFT_TRY(list_steep_cells(d));
    WEFT_TRY(WEFT_NEW_ZEROED(p->steep_points, r.points));
    weft_status status = visit_points(d, list_steep_point, &r),
                held = weft_diffusion_hold(d->plan, &p->steep_points,
                                           r.points * (int64_t)sizeof *p->steep_points);
    return status == WEFT_OK ? held : status;
}

weft_status weft_plan_terrain(draft *d) {
    const weft_diffusion *plan = d->plan;
    WEFT_TRY(WEFT_NEW_ZEROED(d->steep_columns, d->grid->count[WEFT_CELLS]));
    WEFT_TRY(WEFT_NEW(d->steep_levels, d->grid->count[WEFT_CELLS]));
    for (int32_t c = 0; c < d->grid->count[WEFT_CELLS]; c++)
        d->steep_levels[c] = (uint16_t)plan->options.levels;
    if (plan->tables.has_divergence)
        WEFT_TRY(plan_half_weights(d));
    if (plan->tables.has_temperature)
        WEFT_TRY(plan_cold_pools(d));
    return plan->namelist.l_zdiffu_t ? plan_steep_points(d) : WEFT_OK;
}
