/* Writing fields: rank 0 gathers and writes one level at a time. */
#include "io/meshes.h"

#include "comm/route.h"
#include "core/memory.h"
#include "core/sized.h"
#include "io/netcdf_file.h"
#include "io/output.h"
#include "mesh/grid.h"
#include "weft/io.h"

#define MOST_CLASSIC_BYTES 4e9

/* The way of one set's owned points to rank 0. */
typedef struct funnel {
    bool is_used;
    weft_route route;
    int64_t *own_indices, *indices;
    double *sent, *received, *ordered;
} funnel;

typedef struct writer {
    const weft_grid *grid;
    const weft_context *ctx;
    weft_type type;
    weft_field *fields;
    int count;
    funnel funnels[WEFT_POINT_SETS];
    weft_output output;
    weft_netcdf file;
} writer;

static weft_status read_fields(writer *w, const char *path, const weft_field *fields) {
    WEFT_REQUIRE(path);
    WEFT_REQUIRE(fields);
    if (w->count < 1 || (w->type != WEFT_F64 && w->type != WEFT_F32))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "expected at least one field, as WEFT_F64 or WEFT_F32");
    WEFT_TRY(WEFT_NEW(w->fields, w->count));
    for (int i = 0; i < w->count; i++) {
        weft_field *field = &w->fields[i];
        *field = (weft_field)WEFT_FIELD_INIT;
        WEFT_TRY(
            weft_sized_read(field, (const char *)fields + (size_t)i * fields->size, "weft_field"));
        WEFT_REQUIRE(field->name);
        WEFT_TRY(weft_grid_require_global(w->grid, field->points));
        if (field->levels < 1 || field->levels != w->fields->levels)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "%s has %d levels, and all must have the same, above 0", field->name,
                             field->levels);
        if (!field->values && w->grid->count[field->points] > 0)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the values of %s are null", field->name);
        w->funnels[field->points].is_used = true;
    }
    return WEFT_OK;
}

static weft_status list_owned(writer *w, weft_points set, int64_t **starts) {
    funnel *f = &w->funnels[set];
    int64_t owned = 0, gathered = w->ctx->rank == 0 ? w->grid->total[set] : 0;
    WEFT_TRY(WEFT_NEW(f->own_indices, w->grid->count[set]));
    WEFT_TRY(WEFT_NEW(f->sent, w->grid->count[set]));
    WEFT_TRY(WEFT_NEW(f->indices, gathered));
    WEFT_TRY(WEFT_NEW(f->received, gathered));
    WEFT_TRY(WEFT_NEW_ZEROED(f->ordered, gathered));
    WEFT_TRY(WEFT_NEW(*starts, w->ctx->ranks + 1));
    for (int64_t point = 0; point < w->grid->count[set]; point++)
        if (w->grid->is_owned[set][point])
            f->own_indices[owned++] = w->grid->global[set][point];
    for (int rank = 0; rank <= w->ctx->ranks; rank++)
        (*starts)[rank] = rank ? owned : 0;
    return WEFT_OK;
}

static weft_status require_distinct(const writer *w, weft_points set) {
    const funnel *f = &w->funnels[set];
    for (int64_t i = 0; i < weft_peers_total(&f->route.in); i++)
        if (f->ordered[f->indices[i]]++ > 0)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the %s with global index %" PRId64 " is owned twice",
                             weft_point_names[set], f->indices[i] + w->grid->base);
    return WEFT_OK;
}

static weft_status open_funnel(writer *w, weft_points set) {
    funnel *f = &w->funnels[set];
    int64_t *starts = NULL;
    weft_status status = weft_agree(w->ctx, list_owned(w, set, &starts));
    if (status == WEFT_OK)
        status = weft_route_find(w->ctx, starts, &f->route);
    free(starts);
    WEFT_TRY(status);
    WEFT_TRY(weft_route_move(w->ctx, &f->route, f->own_indices, f->indices, sizeof *f->indices));
    return weft_agree(w->ctx, require_distinct(w, set));
}

static bool has_coordinates(const writer *w, weft_points set) {
    return w->grid->surface.geometry && w->grid->tables[WEFT_VERTEX_COORDINATES + set];
}

static weft_status put_text(const writer *w, int variable, const char *name, const char *text) {
    return weft_netcdf_check(
        &w->file, w->file.nc_put_att_text(w->file.id, variable, name, strlen(text), text), "write",
        name);
}

static weft_status define_set(const writer *w, weft_points set, int *dim) {
    const weft_netcdf *file = &w->file;
    weft_geometry geometry = w->grid->surface.geometry;
    const char *name = weft_point_names[set];
    WEFT_TRY(weft_netcdf_check(
        file, file->nc_def_dim(file->id, name, (size_t)w->grid->total[set], dim), "define", name));
    for (int axis = 0, id; has_coordinates(w, set) && axis < 2; axis++) {
        name = weft_coordinate_name(geometry, set, axis);
        WEFT_TRY(weft_netcdf_check(file, file->nc_def_var(file->id, name, NC_DOUBLE, 1, dim, &id),
                                   "define", name));
        WEFT_TRY(put_text(w, id, "units", geometry == WEFT_TORUS ? "m" : "radian"));
        if (geometry == WEFT_SPHERE)
            WEFT_TRY(put_text(w, id, "standard_name", axis ? "latitude" : "longitude"));
    }
    return WEFT_OK;
}

static weft_status define_field(const writer *w, const weft_field *field, const int dims[2]) {
    const weft_netcdf *file = &w->file;
    nc_type type = w->type == WEFT_F64 ? NC_DOUBLE : NC_FLOAT;
    weft_geometry geometry = w->grid->surface.geometry;
    char names[128];
    int id, code = file->nc_def_var(file->id, field->name, type, 2, dims, &id);
    if (code == NC_NOERR)
        code =
            file->nc_put_att_double(file->id, id, "_FillValue", type, 1, &(double){NC_FILL_DOUBLE});
    WEFT_TRY(weft_netcdf_check(file, code, "define", field->name));
    snprintf(names, sizeof names, "%s %s", weft_coordinate_name(geometry, field->points, 0),
             weft_coordinate_name(geometry, field->points, 1));
    return has_coordinates(w, field->points) ? put_text(w, id, "coordinates", names) : WEFT_OK;
}

static weft_status create_file(writer *w) {
    weft_netcdf *file = &w->file;
    int levels = w->fields->levels, level_dim, dims[WEFT_POINT_SETS] = {0};
    double most = 0;
    if (!w->output.replaces)
        return WEFT_FAIL(WEFT_ERR_FILE, "netCDF needs a file, not a pipe or a device");
    WEFT_TRY(weft_output_name(&w->output));
    for (int i = 0; i < w->count; i++)
        most = fmax(most, 8.0 * levels * (double)w->grid->total[w->fields[i].points]);
    WEFT_TRY(weft_netcdf_create(w->output.partial, most > MOST_CLASSIC_BYTES, file));
    WEFT_TRY(put_text(w, NC_GLOBAL, "source", "Weft " WEFT_VERSION));
    WEFT_TRY(weft_netcdf_check(
        file, file->nc_def_dim(file->id, "level", (size_t)levels, &level_dim), "define", "level"));
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        if (w->funnels[set].is_used)
            WEFT_TRY(define_set(w, set, &dims[set]));
    for (int i = 0; i < w->count; i++)
        WEFT_TRY(define_field(w, &w->fields[i], (int[]){level_dim, dims[w->fields[i].points]}));
    return weft_netcdf_check(file, file->nc_enddef(file->id), "write", "its header");
}

/* One level of a variable. `level` is -1 for one that has none. */
typedef struct slice {
    const char *name;
    weft_points set;
    int level;
    const double *values;
    int stride;
} slice;

static weft_status put_slice(const writer *w, slice s) {
    const funnel *f = &w->funnels[s.set];
    const weft_netcdf *file = &w->file;
    int64_t total = w->grid->total[s.set];
    weft_type type =
        s.level < 0 ? WEFT_F64 : w->type; /* netCDF itself refuses to narrow an infinity */
    for (int64_t i = 0; i < total; i++)
        weft_set_real(f->ordered, type, f->indices[i],
                      isnan(f->received[i]) ? NC_FILL_DOUBLE : f->received[i]);
    size_t first[] = {(size_t)s.level, 0}, count[] = {1, (size_t)total};
    int id, skip = s.level < 0, code = file->nc_inq_varid(file->id, s.name, &id);
    if (code == NC_NOERR)
        code = type == WEFT_F64
                   ? file->nc_put_vara_double(file->id, id, first + skip, count + skip, f->ordered)
                   : file->nc_put_vara_float(file->id, id, first, count, (void *)f->ordered);
    return weft_netcdf_check(file, code, "write", s.name);
}

static weft_status write_slice(const writer *w, slice s) {
    const funnel *f = &w->funnels[s.set];
    for (int64_t point = 0, owned = 0; point < w->grid->count[s.set]; point++)
        if (w->grid->is_owned[s.set][point])
            f->sent[owned++] = s.values[point * s.stride];
    WEFT_TRY(weft_route_move(w->ctx, &f->route, f->sent, f->received, sizeof *f->sent));
    return weft_agree(w->ctx, w->ctx->rank == 0 ? put_slice(w, s) : WEFT_OK);
}

static weft_status write_variables(const writer *w) {
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        for (int axis = 0; w->funnels[set].is_used && has_coordinates(w, set) && axis < 2; axis++)
            WEFT_TRY(write_slice(
                w, (slice){weft_coordinate_name(w->grid->surface.geometry, set, axis), set, -1,
                           weft_reals(w->grid, WEFT_VERTEX_COORDINATES + set, 0) + axis, 2}));
    for (const weft_field *f = w->fields; f < w->fields + w->count; f++) {
        int64_t points = w->grid->count[f->points];
        for (int level = 0; level < f->levels; level++)
            WEFT_TRY(write_slice(w, (slice){f->name, f->points, level,
                                            points ? f->values + level * points : NULL, 1}));
    }
    return WEFT_OK;
}

static weft_status write_fields(writer *w, const char *path, const weft_field *fields) {
    const weft_context *ctx = w->ctx;
    WEFT_TRY(weft_agree(ctx, read_fields(w, path, fields)));
    WEFT_TRY(weft_require_same(ctx, w->count, "the number of fields"));
    WEFT_TRY(weft_require_same(ctx, w->fields->levels, "the levels"));
    for (int i = 0; i < w->count; i++)
        WEFT_TRY(weft_require_same(ctx, w->fields[i].points, "the points of a field"));
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        if (w->funnels[set].is_used)
            WEFT_TRY(open_funnel(w, set));
    WEFT_TRY(weft_agree(ctx, ctx->rank == 0 ? weft_output_open(path, &w->output) : WEFT_OK));
    weft_status status = weft_agree(ctx, ctx->rank == 0 ? create_file(w) : WEFT_OK);
    if (status == WEFT_OK)
        status = write_variables(w);
    WEFT_TRY(weft_in_file(path, weft_agree(ctx, weft_netcdf_close(&w->file, status))));
    return weft_agree(ctx, ctx->rank == 0 ? weft_output_commit(&w->output) : WEFT_OK);
}

weft_status weft_fields_write(const weft_grid *grid, const char *path, weft_type type,
                              const weft_field *fields, int count) {
    WEFT_REQUIRE(grid);
    writer w = {grid, grid->ctx, type, .count = count};
    weft_status status = write_fields(&w, path, fields);
    weft_output_abandon(&w.output);
    for (funnel *f = w.funnels; f < w.funnels + WEFT_POINT_SETS; f++) {
        weft_route_free(&f->route);
        void *arrays[] = {f->own_indices, f->indices, f->sent, f->received, f->ordered};
        for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
            free(arrays[i]);
    }
    free(w.fields);
    return status;
}
