/* What a build without netCDF says in the place of reading and writing. */
#include "io/meshes.h"

#include "weft/io.h"

static weft_status refuse(void) {
    return WEFT_FAIL(WEFT_ERR_FILE, "this build of Weft has no netCDF: install netCDF-C (Debian's "
                                    "libnetcdf-dev) and build again");
}

weft_status weft_mesh_read(const weft_context *ctx, const char *path, weft_mesh *mesh) {
    (void)ctx, (void)path, (void)mesh;
    return refuse();
}

weft_status weft_field_read(const weft_grid *grid, const char *path, weft_field *field) {
    (void)grid, (void)field;
    WEFT_REQUIRE(path);
    return weft_in_file(path, refuse());
}

weft_status weft_fields_write(const weft_grid *grid, const char *path, weft_type type,
                              const weft_field *fields, int count) {
    (void)grid, (void)type, (void)fields, (void)count;
    WEFT_REQUIRE(path);
    return weft_in_file(path, refuse());
}

weft_status weft_variable_find(weft_context *ctx, const char *path, const char *name,
                               int *is_there) {
    (void)is_there;
    return weft_profile_read(ctx, path, name, NULL, 0);
}

weft_status weft_attribute_read(weft_context *ctx, const char *path, const char *name,
                                double *values, int count) {
    return weft_profile_read(ctx, path, name, values, count);
}

weft_status weft_profile_read(weft_context *ctx, const char *path, const char *name, double *values,
                              int count) {
    (void)ctx, (void)name, (void)values, (void)count;
    WEFT_REQUIRE(path);
    return weft_in_file(path, refuse());
}
