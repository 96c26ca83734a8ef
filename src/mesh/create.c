/* Grids from the caller's own decomposition and tables. */
#include "mesh/grid.h"

#include "core/memory.h"
#include "core/sized.h"
#include "core/view.h"
#include "mesh/coefficients.h"
#include "mesh/neighbours.h"
#include "mesh/table.h"

static weft_status copy_points(weft_grid *grid, const weft_decomposition *d, weft_points set) {
    weft_table table;
    memset(grid->is_owned[set], 1, (size_t)grid->count[set]);
    if (d->owned[set]) {
        WEFT_TRY(weft_table_read(d->owned[set], d->points[set], 1, "an owner mask", &table));
        for (int64_t point = 0; point < d->points[set]; point++)
            grid->is_owned[set][point] = weft_table_real(&table, point, 0) != 0;
    }
    if (!d->global_indices[set])
        return WEFT_OK;
    WEFT_TRY(weft_table_read(d->global_indices[set], d->points[set], 1, "global_indices", &table));
    WEFT_TRY(weft_check_indexing(table.type, d->base));
    WEFT_TRY(WEFT_NEW(grid->global[set], d->points[set]));
    for (int64_t point = 0; point < d->points[set]; point++) {
        int64_t index =
            weft_index_at(table.entries, table.type, weft_table_place(&table, point, 0));
        grid->global[set][point] = index < d->base ? WEFT_MISSING : index - d->base;
    }
    return WEFT_OK;
}

static weft_status create(weft_context *ctx, const weft_decomposition *decomposition,
                          weft_grid **grid) {
    weft_decomposition d = WEFT_DECOMPOSITION_INIT;
    WEFT_REQUIRE(decomposition);
    WEFT_TRY(weft_sized_read(&d, decomposition, "weft_decomposition"));
    WEFT_TRY(weft_check_indexing(WEFT_I32, d.base));
    if (d.nproma < 0 || d.nproma > WEFT_MAX_POINTS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "nproma cannot be %" PRId64, d.nproma);
    WEFT_TRY(weft_grid_open(ctx, d.points, grid));
    (*grid)->base = d.base;
    (*grid)->nproma = d.nproma;
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        WEFT_TRY(copy_points(*grid, &d, set));
    return WEFT_OK;
}

weft_status weft_grid_create(weft_context *ctx, const weft_decomposition *decomposition,
                             weft_grid **grid) {
    if (grid)
        *grid = NULL;
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_GRID_CREATE, 0));
    weft_status status = weft_agree(ctx, grid ? create(ctx, decomposition, grid)
                                              : WEFT_FAIL(WEFT_ERR_ARGUMENT, "grid is null"));
    if (status == WEFT_OK)
        status = weft_grid_count_owned(*grid);
    if (status != WEFT_OK)
        weft_grid_destroy(grid);
    return status;
}

static void copy_neighbours(const weft_grid *grid, weft_table_name name, const weft_table *table,
                            int32_t *row) {
    const weft_table_kind *kind = &weft_table_kinds[name];
    for (int64_t point = 0; point < grid->count[kind->rows]; point++, row += kind->width) {
        for (int slot = 0; slot < kind->width; slot++) {
            row[slot] = (int32_t)weft_table_neighbour(grid, table, kind->names, point, slot);
            for (int earlier = 0; earlier < slot; earlier++)
                row[slot] = row[slot] >= 0 && row[slot] == row[earlier] ? WEFT_MISSING : row[slot];
        }
    }
}

_Static_assert(WEFT_TABLE_NAMES <= 64, "a table has one bit of a word");

static uint64_t with_bit(uint64_t bits, weft_table_name name, bool is_set) {
    return (bits & ~(UINT64_C(1) << name)) | (uint64_t)is_set << name;
}

/* Changes the two sets as a table that has been read would, and checks them against each other. */
static weft_status check_strides(weft_table_name name, const weft_table *theirs,
                                 uint64_t *slot_major, uint64_t *defaulted) {
    const weft_table_kind *kind = &weft_table_kinds[name];
    if (kind->names != WEFT_NO_POINTS)
        *slot_major = with_bit(*slot_major, name, weft_table_is_slot_major(theirs, kind->width));
    else
        *defaulted =
            with_bit(*defaulted, name, weft_table_has_default_strides(theirs, kind->width));
    if (!*slot_major || !*defaulted)
        return WEFT_OK;
    return weft_refuse_default_strides(weft_table_kinds[__builtin_ctzll(*defaulted)].name,
                                       weft_table_kinds[__builtin_ctzll(*slot_major)].name);
}

static weft_status copy_table(const weft_grid *grid, weft_table_name name, const weft_table *theirs,
                              void **copy) {
    WEFT_TRY(weft_check_table_name(name));
    const weft_table_kind *kind = &weft_table_kinds[name];
    weft_table table;
    if (grid->users > 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s cannot be set while the grid has stencils or plans",
                         kind->name);
    WEFT_TRY(WEFT_ALLOCATED(*copy = weft_grid_zeroed_table(grid, name)));
    if (kind->names != WEFT_NO_POINTS) {
        WEFT_TRY(weft_table_read_neighbours(grid, theirs, kind->rows, kind->width, kind->names,
                                            kind->name, &table));
        copy_neighbours(grid, name, &table, *copy);
        bool is_in_doubt = theirs->point_stride == 0 || (grid->nproma > 0 && !table.blocks);
        return is_in_doubt ? weft_check_mesh(grid, name, *copy) : WEFT_OK;
    }
    WEFT_TRY(weft_table_read(theirs, grid->count[kind->rows], kind->width, kind->name, &table));
    for (int64_t point = 0; point < grid->count[kind->rows]; point++)
        for (int slot = 0; slot < kind->width; slot++)
            ((double *)*copy)[point * kind->width + slot] = weft_table_real(&table, point, slot);
    return WEFT_OK;
}

weft_status weft_grid_set_table(weft_grid *grid, weft_table_name name, const weft_table *table) {
    WEFT_REQUIRE(grid);
    void *copy = NULL;
    WEFT_TRY(weft_meet(grid->ctx, WEFT_CALL_GRID_SET_TABLE, grid->id));
    WEFT_TRY(weft_require_same(grid->ctx, name, "the table"));
    uint64_t slot_major = grid->slot_major, defaulted = grid->defaulted;
    weft_status status = copy_table(grid, name, table, &copy);
    if (status == WEFT_OK)
        status = check_strides(name, table, &slot_major, &defaulted);
    status = weft_agree(grid->ctx, status);
    if (status == WEFT_OK && weft_table_kinds[name].names != WEFT_NO_POINTS &&
        !grid->surface.geometry && grid->ctx->ranks > 1)
        status = weft_mark_off_rank(grid, name, copy);
    if (status != WEFT_OK) {
        free(copy);
        return status;
    }
    free(grid->tables[name]);
    grid->tables[name] = copy;
    weft_grid_drop_derived(grid, name);
    grid->slot_major = slot_major;
    grid->defaulted = defaulted;
    if (name == WEFT_E2C2V || name == WEFT_V2E)
        grid->lattice = (weft_lattice){0};
    return WEFT_OK;
}
