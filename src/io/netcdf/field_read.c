/* Reading a field: each rank reads a range of the points, and takes its own from all ranges. */
#include "core/memory.h"
#include "core/sized.h"
#include "io/netcdf/field_grid.h"
#include "io/netcdf/values.h"
#include "mesh/grid.h"
#include "weft/io.h"

typedef struct reader {
    const weft_grid *grid;
    weft_field field;
    weft_netcdf file;
    weft_variable variable;
    int point_dim, level_dim, slot_dim; /* the last two are -1 where there is only one */
    weft_spread columns;
    double *read;
    void *taken;
} reader;

static weft_status find_point_dim(reader *r) {
    const weft_variable *v = &r->variable;
    const char *name = weft_point_names[r->field.points];
    int64_t total = r->grid->total[r->field.points];
    int matches = 0;
    for (int dim = 0; dim < v->dims; dim++) {
        bool fits = v->length[dim] == (size_t)total;
        r->point_dim = fits ? dim : r->point_dim;
        matches += fits;
        if (strcmp(v->dim_names[dim], name) == 0)
            return fits
                       ? WEFT_OK
                       : WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %zu %s, but the grid has %" PRId64,
                                   v->name, v->length[dim], weft_set_names[r->field.points], total);
    }
    if (matches == 1)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has no dimension called %s, and %s of length %" PRId64,
                     v->name, name, matches ? "several" : "none", total);
}

static bool is_named_as_levels(const char *name) {
    return strstr(name, "lev") || strstr(name, "height");
}

/* With as many levels as slots, only their names tell the two apart. */
static weft_status find_slot_dim(reader *r) {
    const weft_variable *v = &r->variable;
    int matches = 0;
    for (int dim = 0; r->field.slots > 1 && dim < v->dims; dim++) {
        if (dim == r->point_dim || v->length[dim] != (size_t)r->field.slots ||
            is_named_as_levels(v->dim_names[dim]))
            continue;
        r->slot_dim = dim;
        matches++;
    }
    if (r->field.slots <= 1 || matches == 1)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_FORMAT,
                     "%s needs one dimension of length %" PRId64
                     " beside its %s and levels, and has %d",
                     v->name, r->field.slots, weft_set_names[r->field.points], matches);
}

static int64_t values_of_point(const reader *r) {
    return weft_max(1, r->field.slots) * r->field.levels;
}

static weft_status find_level_dim(reader *r) {
    const weft_variable *v = &r->variable;
    for (int dim = 0; dim < v->dims; dim++) {
        if (dim == r->point_dim || dim == r->slot_dim || v->length[dim] == 1)
            continue;
        if (r->level_dim >= 0)
            return WEFT_FAIL(
                WEFT_ERR_FORMAT,
                "%s has both %s and %s, but only one can be the levels; select a single "
                "value of the other",
                v->name, v->dim_names[r->level_dim], v->dim_names[dim]);
        if (v->length[dim] == 0 || v->length[dim] > WEFT_MAX_LEVELS)
            return WEFT_FAIL(v->length[dim] ? WEFT_ERR_LIMIT : WEFT_ERR_FORMAT,
                             "%s has %zu levels in %s, not 1 to %d", v->name, v->length[dim],
                             v->dim_names[dim], WEFT_MAX_LEVELS);
        r->level_dim = dim;
    }
    r->field.levels = r->level_dim < 0 ? 1 : (int)v->length[r->level_dim];
    return WEFT_OK;
}

static weft_status open_variable(reader *r, const char *path, const weft_field *field) {
    WEFT_REQUIRE(path);
    WEFT_REQUIRE(field);
    WEFT_TRY(weft_sized_read(&r->field, field, "weft_field"));
    r->field.values = NULL;
    WEFT_REQUIRE(r->field.name);
    WEFT_TRY(weft_grid_require_global(r->grid, r->field.points));
    WEFT_TRY(weft_netcdf_open(path, &r->file));
    WEFT_TRY(weft_netcdf_find(&r->file, r->field.name, &r->variable));
    WEFT_TRY(find_point_dim(r));
    WEFT_TRY(find_slot_dim(r));
    return find_level_dim(r);
}

static void transpose(const double *from, int64_t rows, int64_t columns, double *to,
                      int64_t pitch) {
    enum {
        TILE = 32
    };
    for (int64_t first = 0; first < rows; first += TILE)
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = first; row < weft_min(rows, first + TILE); row++)
                to[column * pitch + row] = from[row * columns + column];
}

/* Into records of [slot][level]. */
static weft_status read_range(reader *r) {
    size_t first[WEFT_MAX_NETCDF_DIMS] = {0}, count[WEFT_MAX_NETCDF_DIMS];
    int64_t points = r->columns.count, levels = r->field.levels, width = values_of_point(r);
    bool has_points_first = r->level_dim > r->point_dim;
    memcpy(count, r->variable.length, sizeof count);
    first[r->point_dim] = (size_t)r->columns.first;
    count[r->point_dim] = (size_t)points;
    WEFT_TRY(WEFT_ALLOCATED(r->columns.records = weft_array(points, r->columns.record_bytes)));
    if (has_points_first && r->slot_dim < 0)
        return weft_netcdf_read(&r->file, &r->variable, first, count, r->columns.records);
    WEFT_TRY(WEFT_NEW(r->read, points * levels));
    for (int64_t slot = 0; slot * levels < width; slot++) {
        double *to = (double *)r->columns.records + slot * levels;
        if (r->slot_dim >= 0)
            first[r->slot_dim] = (size_t)slot, count[r->slot_dim] = 1;
        WEFT_TRY(weft_netcdf_read(&r->file, &r->variable, first, count, r->read));
        for (int64_t point = 0; has_points_first && point < points; point++)
            memcpy(to + point * width, r->read + point * levels, (size_t)levels * sizeof *to);
        if (!has_points_first)
            transpose(r->read, levels, points, to, width);
    }
    return WEFT_OK;
}

static weft_status read_field(reader *r, const char *path, weft_field *field) {
    const weft_context *ctx = r->grid->ctx;
    WEFT_TRY(weft_agree(ctx, open_variable(r, path, field)));
    WEFT_TRY(weft_require_same(ctx, r->field.points, "the points of a field"));
    WEFT_TRY(weft_require_same(ctx, values_of_point(r), "the levels of a field"));
    weft_points set = r->field.points;
    WEFT_TRY(weft_check_field_grid(r->grid, set, &r->file, &r->variable));
    int64_t count = r->grid->count[set];
    r->columns =
        weft_spread_evenly(ctx, r->grid->total[set], (size_t)values_of_point(r) * sizeof(double));
    WEFT_TRY(weft_require_memory(
        ctx, 3.0 * (double)(r->columns.count + count) * (double)r->columns.record_bytes / 2,
        r->field.name));
    WEFT_TRY(weft_agree(ctx, read_range(r)));
    free(r->read);
    r->read = NULL;
    WEFT_TRY(weft_spread_take(ctx, &r->columns, r->grid->global[set], count, &r->taken));
    WEFT_TRY(weft_agree(ctx, WEFT_NEW(r->field.values, count * values_of_point(r))));
    transpose(r->taken, count, values_of_point(r), r->field.values, count);
    return weft_sized_write(field, &r->field, "weft_field");
}

weft_status weft_field_read(const weft_grid *grid, const char *path, weft_field *field) {
    WEFT_REQUIRE(grid);
    WEFT_TRY(weft_meet(grid->ctx, WEFT_CALL_FIELD_READ, grid->id));
    reader r = {grid, WEFT_FIELD_INIT, .level_dim = -1, .slot_dim = -1};
    weft_status status = read_field(&r, path, field);
    if (status != WEFT_OK)
        free(r.field.values);
    free(r.columns.records);
    free(r.read);
    free(r.taken);
    weft_netcdf_close(&r.file, WEFT_ERR_FILE); /* nothing of it is needed any more */
    return path ? weft_in_file(path, status) : status;
}
