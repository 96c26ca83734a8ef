/* The small contents of a netCDF file, which every rank reads whole: attributes and profiles. */
#include "comm/setup/context.h"
#include "core/memory.h"
#include "io/netcdf/attributes.h"
#include "io/netcdf/values.h"
#include "weft/io.h"

typedef struct query {
    const char *name;
    double *values;
    int count;
    int *is_there;
} query;

typedef weft_status answer_fn(const weft_netcdf *file, const query *q);

static weft_status open_and_answer(const char *path, answer_fn *answer, const query *q) {
    weft_netcdf file = {0};
    WEFT_REQUIRE(path);
    WEFT_REQUIRE(q->name);
    weft_status status = weft_netcdf_open(path, &file);
    return weft_in_file(path,
                        weft_netcdf_close(&file, status == WEFT_OK ? answer(&file, q) : status));
}

static weft_status ask(weft_context *ctx, const char *path, answer_fn *answer, query q) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_SETTING_READ, 0));
    return weft_agree(ctx, open_and_answer(path, answer, &q));
}

static weft_status find_variable(const weft_netcdf *file, const query *q) {
    WEFT_REQUIRE(q->is_there);
    *q->is_there = weft_netcdf_has(file, q->name);
    return WEFT_OK;
}

static weft_status read_attribute(const weft_netcdf *file, const query *q) {
    weft_attribute_numbers numbers;
    WEFT_REQUIRE(q->values);
    if (q->count < 1 || q->count > WEFT_MAX_ATTRIBUTE_NUMBERS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "an attribute has 1 to %d numbers, not %d",
                         WEFT_MAX_ATTRIBUTE_NUMBERS, q->count);
    WEFT_TRY(weft_netcdf_numbers(file, NULL, q->name, q->count, &numbers));
    memcpy(q->values, numbers.values, (size_t)numbers.count * sizeof *q->values);
    return WEFT_OK;
}

static weft_status read_profile(const weft_netcdf *file, const query *q) {
    weft_variable v;
    double total = 1, longest = 1;
    WEFT_REQUIRE(q->values);
    WEFT_TRY(weft_netcdf_find(file, q->name, &v));
    for (int dim = 0; dim < v.dims; dim++) {
        total *= (double)v.length[dim];
        longest = (double)v.length[dim] > longest ? (double)v.length[dim] : longest;
    }
    if (total != q->count || longest != total)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %.0f values, and needs %d along one dimension",
                         q->name, total, q->count);
    return weft_netcdf_read(file, &v, (size_t[WEFT_MAX_NETCDF_DIMS]){0}, v.length, q->values);
}

weft_status weft_variable_find(weft_context *ctx, const char *path, const char *name,
                               int *is_there) {
    return ask(ctx, path, find_variable, (query){name, .is_there = is_there});
}

weft_status weft_attribute_read(weft_context *ctx, const char *path, const char *name,
                                double *values, int count) {
    return ask(ctx, path, read_attribute, (query){name, values, .count = count});
}

weft_status weft_profile_read(weft_context *ctx, const char *path, const char *name, double *values,
                              int count) {
    return ask(ctx, path, read_profile, (query){name, values, .count = count});
}
