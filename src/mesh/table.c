/* Checking the caller's strided or blocked tables, and reading their entries. */
#include "mesh/table.h"

#include "core/sized.h"

#define MAX_STRIDE INT64_C(4000000000)

static weft_status check_shape(const weft_table *table, int64_t points, int width,
                               const char *what) {
    if (table->slots < 0)
        return WEFT_FAIL(
            WEFT_ERR_ARGUMENT,
            "Fortran's weft_table_of could not describe %s: the slots must be one "
            "dimension, the others must step evenly through the points or their blocks, and any "
            "blocks must be an array of the same type and shape",
            what);
    if (table->slots > 0 && table->slots != width)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has %d slots, and must have %d", what, table->slots,
                         width);
    if (table->points > 0 && table->points < points)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has %" PRId64 " points, and needs %" PRId64, what,
                         table->points, points);
    return WEFT_OK;
}

static weft_status settle_strides(weft_table *t, int width, const char *what) {
    const int64_t strides[] = {t->point_stride, t->slot_stride, t->level_stride, t->block_stride,
                               t->nproma};
    for (size_t i = 0; i < sizeof strides / sizeof *strides; i++)
        if (strides[i] < 0 || strides[i] > MAX_STRIDE)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the strides of %s must be 0 to %" PRId64, what,
                             MAX_STRIDE);
    if (t->levels < 0 || t->levels > WEFT_MAX_LEVELS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s cannot have %" PRId64 " levels", what, t->levels);
    if (t->point_stride == 0 && t->slot_stride == 0 && t->level_stride == 0) {
        t->level_stride = t->levels > 0;
        t->slot_stride = weft_max(1, t->levels);
        t->point_stride = width * t->slot_stride;
    }
    if ((t->levels > 1) != (t->level_stride > 0) && t->levels != 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s needs both its levels and its level_stride", what);
    if ((t->nproma > 0) != (t->block_stride > 0))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s needs both its nproma and its block_stride", what);
    return WEFT_OK;
}

weft_status weft_table_read_levels(const weft_table *theirs, int64_t points, int width,
                                   const char *what, weft_table *ours) {
    *ours = (weft_table)WEFT_TABLE_INIT;
    WEFT_TRY(weft_sized_read(ours, theirs, "weft_table"));
    WEFT_TRY(check_shape(ours, points, width, what));
    if (!theirs || (points > 0 && !ours->entries))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null", what);
    if ((unsigned)ours->type > WEFT_BYTES)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has type %d, which is no weft_type", what,
                         (int)ours->type);
    return settle_strides(ours, width, what);
}

weft_status weft_table_read(const weft_table *theirs, int64_t points, int width, const char *what,
                            weft_table *ours) {
    WEFT_TRY(weft_table_read_levels(theirs, points, width, what, ours));
    return ours->levels > 1 ? WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s cannot have levels", what) : WEFT_OK;
}

bool weft_table_is_slot_major(const weft_table *theirs, int width) {
    return width > 1 && theirs->slot_stride > theirs->point_stride;
}

bool weft_table_has_default_strides(const weft_table *theirs, int width) {
    return width > 1 && theirs->point_stride == 0 && theirs->slot_stride == 0;
}

weft_status weft_refuse_default_strides(const char *coefficients, const char *neighbours) {
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "%s has the default strides, which put the slots of a point side by side, but "
                     "%s has them apart: give it its point_stride and slot_stride",
                     coefficients, neighbours);
}

int64_t weft_table_place(const weft_table *table, int64_t point, int slot) {
    int64_t block = table->nproma > 0 ? point / table->nproma : 0;
    return (point - block * table->nproma) * table->point_stride + block * table->block_stride +
           slot * table->slot_stride;
}

double weft_table_real_on(const weft_table *table, int64_t point, int slot, int level) {
    int64_t at = weft_table_place(table, point, slot) + level * table->level_stride;
    if (table->type == WEFT_BYTES)
        return ((const unsigned char *)table->entries)[at];
    return table->type <= WEFT_F32 ? weft_real_at(table->entries, table->type, at)
                                   : (double)weft_index_at(table->entries, table->type, at);
}

static int base_of(const weft_grid *grid, const weft_table *table) {
    return table->from_zero ? 0 : grid->base;
}

/* One that is outside its block comes back as WEFT_MAX_POINTS. */
static int64_t number_of(const weft_grid *grid, const weft_table *table, int64_t point, int slot) {
    int64_t at = weft_table_place(table, point, slot), base = base_of(grid, table);
    int64_t index = weft_index_at(table->entries, table->type, at);
    int64_t block = table->blocks ? weft_index_at(table->blocks, table->type, at) : base;
    if (index < base || block < base)
        return index == WEFT_BEYOND_HALO ? WEFT_BEYOND_HALO : WEFT_MISSING;
    if (table->blocks && (index - base >= grid->nproma || block > WEFT_MAX_POINTS))
        return WEFT_MAX_POINTS;
    return (block - base) * grid->nproma + index - base;
}

int64_t weft_table_neighbour(const weft_grid *grid, const weft_table *table, weft_points names,
                             int64_t point, int slot) {
    int64_t number = number_of(grid, table, point, slot);
    return number < grid->count[names] ? number : WEFT_BEYOND_HALO;
}

/* One that counts from 1 where the grid counts from 0 never does. */
static bool names_first_point(const weft_grid *grid, const weft_table *table, weft_points rows,
                              int width) {
    for (int64_t point = 0; point < grid->count[rows]; point++)
        for (int slot = 0; slot < width; slot++)
            if (number_of(grid, table, point, slot) == 0)
                return true;
    return false;
}

static weft_status refuse_neighbour(const weft_grid *grid, const weft_table *table, int64_t at,
                                    weft_points names) {
    weft_set_error("%s is %" PRId64, weft_last_error(),
                   weft_index_at(table->entries, table->type, at));
    if (table->blocks)
        weft_set_error("%s in block %" PRId64 " of %" PRId64 " points", weft_last_error(),
                       weft_index_at(table->blocks, table->type, at), grid->nproma);
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s, but there are %d %s, counted from %d",
                     weft_last_error(), grid->count[names], weft_set_names[names],
                     base_of(grid, table));
}

weft_status weft_table_read_neighbours(const weft_grid *grid, const weft_table *theirs,
                                       weft_points rows, int width, weft_points names,
                                       const char *what, weft_table *ours) {
    WEFT_TRY(weft_table_read(theirs, grid->count[rows], width, what, ours));
    if (ours->type != WEFT_I32 && ours->type != WEFT_I64)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s must be WEFT_I32 or WEFT_I64", what);
    if ((ours->slot_stride == 0 && width > 1) || (ours->point_stride == 0 && grid->count[rows] > 1))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s needs both its point_stride and its slot_stride",
                         what);
    if (ours->blocks && grid->nproma == 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has blocks, but the grid has no nproma", what);
    /* The halo of a model's grid may name points further out, unless the base is in doubt. */
    bool may_reach_out = !grid->surface.geometry &&
                         (base_of(grid, ours) == 1 || names_first_point(grid, ours, rows, width));
    for (int64_t point = 0; point < grid->count[rows]; point++) {
        if (may_reach_out && !grid->is_owned[rows][point])
            continue;
        for (int slot = 0; slot < width; slot++) {
            if (number_of(grid, ours, point, slot) < grid->count[names])
                continue;
            weft_set_error("%s: neighbour %d of %s %" PRId64, what, slot + grid->base,
                           weft_point_names[rows], point + grid->base);
            return refuse_neighbour(grid, ours, weft_table_place(ours, point, slot), names);
        }
    }
    return WEFT_OK;
}
