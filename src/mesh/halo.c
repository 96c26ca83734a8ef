/* Listing the halo points that are read, by their global indices. */
#include "mesh/halo.h"

#include "core/memory.h"

typedef struct halo_planner {
    const weft_grid *grid;
    const weft_halo_field *fields;
    weft_halo_slots halos[WEFT_MAX_HALO_FIELDS];
    int64_t *lists[WEFT_MAX_HALO_FIELDS];
} halo_planner;

/* Lists the owned points and then the halo points that are read, each with its global index. */
static weft_status list_halo(halo_planner *p, int number) {
    const weft_grid *grid = p->grid;
    const weft_halo_field *f = &p->fields[number];
    int64_t count = grid->count[f->set], listed = 0, counts[2] = {0};
    WEFT_TRY(WEFT_NEW(p->lists[number], 2 * count));
    int64_t *points = p->lists[number], *indices = points + count;
    for (int in_halo = 0; in_halo < 2; in_halo++) {
        for (int64_t point = 0; point < count; point++) {
            if (grid->is_owned[f->set][point] == in_halo || (in_halo && !f->is_read[point]))
                continue;
            if (!grid->global[f->set] || grid->global[f->set][point] < 0)
                return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                 "%s %" PRId64
                                 " has no global index of %d or more, which Weft needs to fill the "
                                 "halo; give global_indices, or set `exchange` to 0",
                                 weft_point_names[f->set], point + grid->base, grid->base);
            points[listed] = point;
            indices[listed++] = grid->global[f->set][point] + grid->base;
            counts[in_halo]++;
        }
    }
    p->halos[number].ghosts =
        (weft_ghosts){sizeof(weft_ghosts), counts[0], counts[1],  indices,
                      indices + counts[0], WEFT_I64,  grid->base, WEFT_DIM(1)};
    p->halos[number].points = points;
    return WEFT_OK;
}

static bool reads_halo(const weft_grid *grid, const weft_halo_field *f) {
    for (int64_t point = 0; point < grid->count[f->set]; point++)
        if (f->is_read[point] && !grid->is_owned[f->set][point])
            return true;
    return false;
}

static weft_status plan_halo(halo_planner *p, int count, weft_transport transport,
                             weft_exchange **plan) {
    weft_context *ctx = p->grid->ctx;
    int64_t travels[WEFT_MAX_HALO_FIELDS], any = 0;
    for (int i = 0; i < count; i++)
        travels[i] = reads_halo(p->grid, &p->fields[i]);
    WEFT_TRY(weft_reduce(ctx, travels, count, WEFT_MAX));
    for (int i = 0; i < count; i++) {
        p->halos[i].field = p->fields[i].view;
        any |= travels[i];
        if (travels[i])
            WEFT_TRY(weft_agree(ctx, list_halo(p, i)));
    }
    if (!any)
        return WEFT_OK;
    WEFT_TRY(weft_require_same(ctx, p->grid->base, "base"));
    return weft_exchange_create_in_slots(ctx, p->halos, count, transport, plan);
}

weft_status weft_grid_plan_halo(const weft_grid *grid, const weft_halo_field *fields, int count,
                                weft_transport transport, weft_exchange **plan) {
    halo_planner p = {grid, .fields = fields};
    weft_status status = plan_halo(&p, count, transport, plan);
    for (int i = 0; i < count; i++)
        free(p.lists[i]);
    return status;
}
