/* Writing fields: rank 0 gathers and writes one level at a time. */
#include "comm/setup/route.h"
#include "core/memory.h"
#include "core/sized.h"
#include "io/netcdf/bounds.h"
#include "io/netcdf/coordinates.h"
#include "io/netcdf/field_header.h"
#include "io/stream/output.h"
#include "mesh/grid.h"
#include "weft/io.h"

#define MAX_CLASSIC_BYTES 4e9

/* The gather of one set's owned points to rank 0. */
typedef struct gatherer {
    bool is_used;
    weft_route route;
    int64_t *own_indices, *indices;
    double *sent, *received, *ordered;
} gatherer;

typedef struct writer {
    const weft_grid *grid;
    const weft_context *ctx;
    weft_type type;
    weft_field *fields;
    int count;
    gatherer gatherers[WEFT_POINT_SETS];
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
        if (field->levels < 1 || field->slots > 1)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "%s has %d levels and %" PRId64
                             " slots, and needs some levels and no slots",
                             field->name, field->levels, field->slots);
        if (!field->values && w->grid->count[field->points] > 0)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the values of %s are null", field->name);
        w->gatherers[field->points].is_used = true;
    }
    return WEFT_OK;
}

/* The most values of a point that go through a gatherer at once. */
static int widest(const writer *w, weft_points set) {
    return weft_has_bounds(w->grid, set) ? weft_corner_count(set) : 1;
}

static weft_status list_owned(writer *w, weft_points set, int64_t **starts) {
    gatherer *f = &w->gatherers[set];
    int64_t owned = 0, gathered = w->ctx->rank == 0 ? w->grid->total[set] : 0;
    WEFT_TRY(WEFT_NEW(f->own_indices, w->grid->count[set]));
    WEFT_TRY(WEFT_NEW(f->sent, (int64_t)w->grid->count[set] * widest(w, set)));
    WEFT_TRY(WEFT_NEW(f->indices, gathered));
    WEFT_TRY(WEFT_NEW(f->received, gathered * widest(w, set)));
    WEFT_TRY(WEFT_NEW_ZEROED(f->ordered, gathered * widest(w, set)));
    WEFT_TRY(WEFT_NEW(*starts, w->ctx->ranks + 1));
    for (int64_t point = 0; point < w->grid->count[set]; point++)
        if (w->grid->is_owned[set][point])
            f->own_indices[owned++] = w->grid->global[set][point];
    for (int rank = 0; rank <= w->ctx->ranks; rank++)
        (*starts)[rank] = rank ? owned : 0;
    return WEFT_OK;
}

static weft_status require_distinct(const writer *w, weft_points set) {
    const gatherer *f = &w->gatherers[set];
    for (int64_t i = 0; i < weft_peers_total(&f->route.in); i++)
        if (f->ordered[f->indices[i]]++ > 0)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the %s with global index %" PRId64 " is owned twice",
                             weft_point_names[set], f->indices[i] + w->grid->base);
    return WEFT_OK;
}

static weft_status open_gatherer(writer *w, weft_points set) {
    gatherer *f = &w->gatherers[set];
    int64_t *starts = NULL;
    weft_status status = weft_agree(w->ctx, list_owned(w, set, &starts));
    if (status == WEFT_OK)
        status = weft_route_find(w->ctx, starts, &f->route);
    free(starts);
    WEFT_TRY(status);
    WEFT_TRY(weft_route_move(w->ctx, &f->route, f->own_indices, f->indices, sizeof *f->indices));
    return weft_agree(w->ctx, require_distinct(w, set));
}

static weft_status create_file(writer *w) {
    double most = 0;
    if (!w->output.replaces)
        return WEFT_FAIL(WEFT_ERR_FILE, "netCDF needs a file, not a pipe or a device");
    WEFT_TRY(weft_output_name(&w->output));
    for (const weft_field *f = w->fields; f < w->fields + w->count; f++)
        most = fmax(most, 8.0 * fmax(f->levels, widest(w, f->points)) *
                              (double)w->grid->total[f->points]);
    WEFT_TRY(weft_netcdf_create(w->output.partial, most > MAX_CLASSIC_BYTES, &w->file));
    return weft_define_fields(&w->file, w->grid, w->type, w->fields, w->count);
}

/* One level of a field, or all of a variable that has no levels, for which `level` is -1. */
typedef struct slice {
    const char *name;
    weft_points set;
    int level;
    int width; /* the values of a point */
} slice;

static weft_status put_in_order(const writer *w, slice s, weft_type type) {
    const gatherer *f = &w->gatherers[s.set];
    for (int64_t i = 0; i < w->grid->total[s.set] * s.width; i++) {
        double value = f->received[i];
        int64_t point = f->indices[i / s.width];
        if (type == WEFT_F32 && isinf((float)value) && !isinf(value))
            return WEFT_FAIL(WEFT_ERR_LIMIT, "%s is %g for %s %" PRId64 ", too large for f32",
                             s.name, value, weft_point_names[s.set], point + 1);
        weft_set_real(f->ordered, type, point * s.width + i % s.width,
                      isnan(value) ? NC_FILL_DOUBLE : value);
    }
    return WEFT_OK;
}

static weft_status put_slice(const writer *w, slice s) {
    const weft_netcdf *file = &w->file;
    const void *values = w->gatherers[s.set].ordered;
    weft_type type = s.level < 0 ? WEFT_F64 : w->type;
    WEFT_TRY(put_in_order(w, s, type)); /* netCDF itself refuses to narrow an infinity */
    size_t first[] = {(size_t)s.level, 0, 0};
    size_t count[] = {1, (size_t)w->grid->total[s.set], (size_t)s.width};
    int id, skip = s.level < 0, code = WEFT_NC(file, inq_varid, file->id, s.name, &id);
    if (code == NC_NOERR)
        code = type == WEFT_F64 ? WEFT_NC(file, put_vara_double, file->id, id, first + skip,
                                          count + skip, values)
                                : WEFT_NC(file, put_vara_float, file->id, id, first, count, values);
    return weft_netcdf_check(file, code, "write", s.name);
}

/* Writes what the gatherer has ready to be sent. */
static weft_status send_slice(const writer *w, slice s) {
    const gatherer *f = &w->gatherers[s.set];
    WEFT_TRY(weft_route_move(w->ctx, &f->route, f->sent, f->received,
                             (size_t)s.width * sizeof *f->sent));
    return weft_agree(w->ctx, w->ctx->rank == 0 ? put_slice(w, s) : WEFT_OK);
}

static weft_status write_values(const writer *w, slice s, const double *values, int64_t first,
                                int stride) {
    for (int64_t point = 0, owned = 0; point < w->grid->count[s.set]; point++)
        if (w->grid->is_owned[s.set][point])
            w->gatherers[s.set].sent[owned++] = values[first + point * stride];
    return send_slice(w, s);
}

static weft_status write_bounds(const writer *w, weft_points set, int axis) {
    int corners = weft_corner_count(set);
    for (int64_t point = 0, owned = 0; point < w->grid->count[set]; point++)
        if (w->grid->is_owned[set][point])
            weft_point_bounds(w->grid, set, point, axis,
                              w->gatherers[set].sent + corners * owned++);
    return send_slice(w, (slice){weft_bounds_name(set, axis), set, -1, corners});
}

static weft_status write_coordinates(const writer *w, weft_points set) {
    for (int axis = 0; axis < 2; axis++) {
        slice s = {weft_coordinate_name(w->grid->surface.geometry, set, axis), set, -1, 1};
        WEFT_TRY(
            write_values(w, s, weft_reals(w->grid, WEFT_VERTEX_COORDINATES + set, 0), axis, 2));
        if (weft_has_bounds(w->grid, set))
            WEFT_TRY(write_bounds(w, set, axis));
    }
    return WEFT_OK;
}

static weft_status write_variables(const writer *w) {
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        if (w->gatherers[set].is_used && weft_has_coordinates(w->grid, set))
            WEFT_TRY(write_coordinates(w, set));
    for (const weft_field *f = w->fields; f < w->fields + w->count; f++) {
        int64_t points = w->grid->count[f->points];
        for (int level = 0; level < f->levels; level++)
            WEFT_TRY(write_values(w, (slice){f->name, f->points, level, 1}, f->values,
                                  level * points, 1));
    }
    return WEFT_OK;
}

static weft_status write_fields(writer *w, const char *path, const weft_field *fields) {
    const weft_context *ctx = w->ctx;
    WEFT_TRY(weft_agree(ctx, read_fields(w, path, fields)));
    WEFT_TRY(weft_require_same(ctx, w->count, "the number of fields"));
    for (int i = 0; i < w->count; i++) {
        WEFT_TRY(weft_require_same(ctx, w->fields[i].levels, "the levels"));
        WEFT_TRY(weft_require_same(ctx, w->fields[i].points, "the points of a field"));
    }
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        if (w->gatherers[set].is_used)
            WEFT_TRY(open_gatherer(w, set));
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
    WEFT_TRY(weft_meet(grid->ctx, WEFT_CALL_FIELDS_WRITE, grid->id));
    writer w = {grid, grid->ctx, type, .count = count};
    weft_status status = write_fields(&w, path, fields);
    weft_output_abandon(&w.output);
    for (gatherer *f = w.gatherers; f < w.gatherers + WEFT_POINT_SETS; f++) {
        weft_route_free(&f->route);
        void *arrays[] = {f->own_indices, f->indices, f->sent, f->received, f->ordered};
        for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
            free(arrays[i]);
    }
    free(w.fields);
    return status;
}
