#include "mesh/table.h"

#include "core/sized.h"

#define MOST_STRIDE INT64_C(4000000000)

weft_status weft_table_read(const weft_table *theirs, int64_t points, int width, const char *what,
                            weft_table *ours) {
    *ours = (weft_table)WEFT_TABLE_INIT;
    WEFT_TRY(weft_sized_read(ours, theirs, "weft_table"));
    if (!theirs || (points > 0 && !ours->entries))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null", what);
    if ((unsigned)ours->type > WEFT_BYTES)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has type %d, which is no weft_type", what,
                         (int)ours->type);
    if (ours->point_stride < 0 || ours->slot_stride < 0 ||
        weft_max(ours->point_stride, ours->slot_stride) > MOST_STRIDE)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the strides of %s must be 0 to %" PRId64, what,
                         MOST_STRIDE);
    if (ours->point_stride == 0 && ours->slot_stride == 0) {
        ours->point_stride = width;
        ours->slot_stride = 1;
    }
    return WEFT_OK;
}

static int64_t place_of(const weft_table *table, int64_t point, int slot) {
    return point * table->point_stride + slot * table->slot_stride;
}

double weft_table_real(const weft_table *table, int64_t point, int slot) {
    int64_t at = place_of(table, point, slot);
    if (table->type == WEFT_BYTES)
        return ((const unsigned char *)table->entries)[at];
    return table->type <= WEFT_F32 ? weft_real_at(table->entries, table->type, at)
                                   : (double)weft_index_at(table->entries, table->type, at);
}

/* One that is out of range comes back as WEFT_MOST_POINTS or more. */
int64_t weft_table_neighbour(const weft_grid *grid, const weft_table *table, int64_t point,
                             int slot) {
    int64_t at = place_of(table, point, slot);
    int64_t index = weft_index_at(table->entries, table->type, at);
    int64_t block = table->blocks ? weft_index_at(table->blocks, table->type, at) : grid->base;
    if (index < grid->base || block < grid->base)
        return index == WEFT_BEYOND_HALO ? WEFT_BEYOND_HALO : WEFT_MISSING;
    if (table->blocks && (index - grid->base >= grid->nproma || block > WEFT_MOST_POINTS))
        return WEFT_MOST_POINTS;
    return (block - grid->base) * grid->nproma + index - grid->base;
}

static weft_status refuse_neighbour(const weft_grid *grid, const weft_table *table, int64_t at,
                                    weft_points names) {
    weft_set_error("%s is %" PRId64, weft_last_error(),
                   weft_index_at(table->entries, table->type, at));
    if (table->blocks)
        weft_set_error("%s in block %" PRId64 " of %" PRId64 " points", weft_last_error(),
                       weft_index_at(table->blocks, table->type, at), grid->nproma);
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s, but there are %d %s, counted from %d",
                     weft_last_error(), grid->count[names], weft_set_names[names], grid->base);
}

weft_status weft_table_read_neighbours(const weft_grid *grid, const weft_table *theirs,
                                       weft_points rows, int width, weft_points names,
                                       const char *what, weft_table *ours) {
    WEFT_TRY(weft_table_read(theirs, grid->count[rows], width, what, ours));
    if (ours->type != WEFT_I32 && ours->type != WEFT_I64)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s must be WEFT_I32 or WEFT_I64", what);
    if (ours->blocks && grid->nproma == 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has blocks, but the grid has no nproma", what);
    for (int64_t point = 0; point < grid->count[rows]; point++) {
        for (int slot = 0; slot < width; slot++) {
            if (weft_table_neighbour(grid, ours, point, slot) < grid->count[names])
                continue;
            weft_set_error("%s: neighbour %d of %s %" PRId64, what, slot + grid->base,
                           weft_point_names[rows], point + grid->base);
            return refuse_neighbour(grid, ours, place_of(ours, point, slot), names);
        }
    }
    return WEFT_OK;
}
