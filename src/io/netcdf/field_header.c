/* Defining the netCDF variables of fields, with their CF coordinates and bounds. */
#include "io/netcdf/field_header.h"

#include "io/netcdf/bounds.h"
#include "io/netcdf/coordinates.h"

#include <stdio.h>
#include <string.h>

typedef struct header {
    const weft_netcdf *file;
    const weft_grid *grid;
    int levels;                      /* of the first field */
    int point_dims[WEFT_POINT_SETS]; /* -1 until a field needs it */
} header;

const char *weft_bounds_name(weft_points set, int axis) {
    static const char *const names[][2] = {
        {"vlon_bnds", "vlat_bnds"}, {"elon_bnds", "elat_bnds"}, {"clon_bnds", "clat_bnds"}};
    return names[set][axis];
}

static weft_status put_text(const header *h, int variable, const char *name, const char *text) {
    int code = WEFT_NC(h->file, put_att_text, h->file->id, variable, name, strlen(text), text);
    return weft_netcdf_check(h->file, code, "write", name);
}

static weft_status define_dim(const header *h, const char *name, int64_t length, int *dim) {
    int code = WEFT_NC(h->file, def_dim, h->file->id, name, (size_t)length, dim);
    return weft_netcdf_check(h->file, code, "define", name);
}

static weft_status define_variable(const header *h, const char *name, nc_type type, int count,
                                   const int *dims, int *id) {
    int code = WEFT_NC(h->file, def_var, h->file->id, name, type, count, dims, id);
    return weft_netcdf_check(h->file, code, "define", name);
}

/* `dims` are the points and their corners. */
static weft_status define_coordinate(const header *h, weft_points set, int axis,
                                     const int dims[2]) {
    weft_geometry geometry = h->grid->surface.geometry;
    int id;
    WEFT_TRY(
        define_variable(h, weft_coordinate_name(geometry, set, axis), NC_DOUBLE, 1, dims, &id));
    if (geometry == WEFT_TORUS)
        return put_text(h, id, "units", "m");
    WEFT_TRY(put_text(h, id, "units", "radian"));
    WEFT_TRY(put_text(h, id, "standard_name", axis ? "latitude" : "longitude"));
    WEFT_TRY(put_text(h, id, "bounds", weft_bounds_name(set, axis)));
    return define_variable(h, weft_bounds_name(set, axis), NC_DOUBLE, 2, dims, &id);
}

static weft_status define_set(header *h, weft_points set) {
    static const char *const corner_names[] = {"ne", "no", "nv"}; /* as in ICON's grid files */
    int dims[2];
    WEFT_TRY(define_dim(h, weft_point_names[set], h->grid->total[set], &dims[0]));
    h->point_dims[set] = dims[0];
    if (weft_has_bounds(h->grid, set))
        WEFT_TRY(define_dim(h, corner_names[set], weft_corner_count(set), &dims[1]));
    for (int axis = 0; weft_has_coordinates(h->grid, set) && axis < 2; axis++)
        WEFT_TRY(define_coordinate(h, set, axis, dims));
    return WEFT_OK;
}

static weft_status find_level_dim(const header *h, int levels, int *dim) {
    char name[32];
    snprintf(name, sizeof name,
             levels == h->levels       ? "level"
             : levels == h->levels + 1 ? "half_level"
                                       : "level_%d",
             levels);
    return WEFT_NC(h->file, inq_dimid, h->file->id, name, dim) == NC_NOERR
               ? WEFT_OK
               : define_dim(h, name, levels, dim);
}

static weft_status define_field(header *h, const weft_field *field, nc_type type) {
    weft_points set = field->points;
    weft_geometry geometry = h->grid->surface.geometry;
    char names[128];
    int id, level_dim;
    WEFT_TRY(find_level_dim(h, field->levels, &level_dim));
    if (h->point_dims[set] < 0)
        WEFT_TRY(define_set(h, set));
    WEFT_TRY(define_variable(h, field->name, type, 2, (int[]){level_dim, h->point_dims[set]}, &id));
    int code = WEFT_NC(h->file, put_att_double, h->file->id, id, "_FillValue", type, 1,
                       &(double){NC_FILL_DOUBLE});
    WEFT_TRY(weft_netcdf_check(h->file, code, "define", field->name));
    /* Without this, CDO takes the levels and the points for the two axes of a map. */
    WEFT_TRY(put_text(h, id, "CDI_grid_type", "unstructured"));
    snprintf(names, sizeof names, "%s %s", weft_coordinate_name(geometry, set, 0),
             weft_coordinate_name(geometry, set, 1));
    return weft_has_coordinates(h->grid, set) ? put_text(h, id, "coordinates", names) : WEFT_OK;
}

weft_status weft_define_fields(const weft_netcdf *file, const weft_grid *grid, weft_type type,
                               const weft_field *fields, int count) {
    header h = {file, grid, fields->levels, .point_dims = {-1, -1, -1}};
    WEFT_TRY(put_text(&h, NC_GLOBAL, "source", "Weft " WEFT_VERSION));
    if (grid->surface.uuid[0])
        WEFT_TRY(put_text(&h, NC_GLOBAL, "uuidOfHGrid", grid->surface.uuid));
    for (int i = 0; i < count; i++)
        WEFT_TRY(define_field(&h, &fields[i], type == WEFT_F64 ? NC_DOUBLE : NC_FLOAT));
    return weft_netcdf_check(file, WEFT_NC(file, enddef, file->id), "write", "its header");
}
