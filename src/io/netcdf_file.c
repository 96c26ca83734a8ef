#include "io/netcdf_file.h"

#include "core/numbers.h"
#include "io/classic.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MOST_MISSING_VALUES = 16
};

static weft_status find_call(void *library, const char *name, void *call) {
    void *address = dlsym(library, name);
    memcpy(call, &address, sizeof address);
    return address ? WEFT_OK : WEFT_FAIL(WEFT_ERR_FILE, "the netCDF library lacks %s", name);
}

/* It stays loaded, since it has handlers that run at exit. */
static weft_status load_library(weft_netcdf *file) {
    *file = (weft_netcdf){0};
    void *library = dlopen(WEFT_NETCDF_FOLDER "/" WEFT_NETCDF_SONAME, RTLD_LAZY);
    if (!library && !(library = dlopen(WEFT_NETCDF_SONAME, RTLD_LAZY)))
        return WEFT_FAIL(WEFT_ERR_FILE, "the netCDF library cannot be loaded: %s", dlerror());
#define FIND_CALL(name) WEFT_TRY(find_call(library, "nc_" #name, &file->nc_##name));
    WEFT_NETCDF_CALLS(FIND_CALL)
    return WEFT_OK;
}

weft_status weft_netcdf_check(const weft_netcdf *file, int code, const char *verb,
                              const char *what) {
    if (code == NC_NOERR)
        return WEFT_OK;
    return WEFT_FAIL(code == NC_ENOMEM ? WEFT_ERR_MEMORY
                     : code > 0        ? WEFT_ERR_FILE
                                       : WEFT_ERR_FORMAT,
                     "cannot %s %s: %s", verb, what, file->nc_strerror(code));
}

static weft_status check_contents(FILE *file, int64_t file_bytes) {
    char head[4] = "";
    if (fread(head, 1, 3, file) == 0)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "the file is empty");
    const char *unpacker = memcmp(head, "\x1f\x8b", 2) == 0 ? "gunzip"
                           : strcmp(head, "BZh") == 0       ? "bunzip2"
                                                            : NULL;
    if (unpacker)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "the file is compressed; unpack it with %s", unpacker);
    rewind(file);
    return weft_check_classic(file, file_bytes);
}

static weft_status check_file(const char *path, int64_t file_bytes) {
    FILE *file = fopen(path, "re");
    if (!file)
        return WEFT_FAIL(WEFT_ERR_FILE, "cannot open it: %s", strerror(errno));
    weft_status status = check_contents(file, file_bytes);
    fclose(file);
    return status;
}

/* netCDF takes some names for URLs, so it is given only the absolute path of a real file. */
weft_status weft_netcdf_open(const char *path, weft_netcdf *file) {
    char absolute[PATH_MAX];
    struct stat status;
    *file = (weft_netcdf){0};
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !realpath(path, absolute)))
        return WEFT_FAIL(WEFT_ERR_FILE, "cannot open it: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return WEFT_FAIL(WEFT_ERR_FILE, "netCDF needs a file, not a folder or a pipe");
    WEFT_TRY(check_file(absolute, status.st_size));
    WEFT_TRY(load_library(file));
    int code = file->nc_open(absolute, NC_NOWRITE, &file->id);
    if (code == NC_ENOTNC)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "this is no netCDF file");
    file->is_open = code == NC_NOERR;
    return weft_netcdf_check(file, code, "open", "it, so it may be damaged or cut short");
}

/* The classic format opens everywhere, but holds at most 4 GiB in a variable. */
weft_status weft_netcdf_create(const char *path, bool is_large, weft_netcdf *file) {
    char absolute[PATH_MAX];
    WEFT_TRY(load_library(file));
    if (!realpath(path, absolute))
        return WEFT_FAIL(WEFT_ERR_FILE, "cannot create it: %s", strerror(errno));
    int mode = NC_CLOBBER | (is_large ? NC_NETCDF4 : NC_64BIT_OFFSET), old_mode;
    WEFT_TRY(weft_netcdf_check(file, file->nc_create(absolute, mode, &file->id), "create", "it"));
    file->is_open = true;
    return weft_netcdf_check(file, file->nc_set_fill(file->id, NC_NOFILL, &old_mode), "create",
                             "it");
}

weft_status weft_netcdf_close(weft_netcdf *file, weft_status status) {
    int code = file->is_open ? file->nc_close(file->id) : NC_NOERR;
    file->is_open = false;
    return status != WEFT_OK ? status : weft_netcdf_check(file, code, "finish", "it");
}

bool weft_netcdf_has(const weft_netcdf *file, const char *name) {
    int id;
    return file->nc_inq_varid(file->id, name, &id) == NC_NOERR;
}

weft_status weft_netcdf_find(const weft_netcdf *file, const char *name, weft_variable *v) {
    int dim_ids[WEFT_MOST_NETCDF_DIMS];
    *v = (weft_variable){.name = name};
    if (file->nc_inq_varid(file->id, name, &v->id) != NC_NOERR)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "there is no variable %s", name);
    WEFT_TRY(
        weft_netcdf_check(file, file->nc_inq_varndims(file->id, v->id, &v->dims), "read", name));
    if (v->dims > WEFT_MOST_NETCDF_DIMS)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %d dimensions, and at most %d are read", name,
                         v->dims, WEFT_MOST_NETCDF_DIMS);
    int code = file->nc_inq_var(file->id, v->id, NULL, &v->type, NULL, dim_ids, NULL);
    for (int dim = 0; code == NC_NOERR && dim < v->dims; dim++)
        code = file->nc_inq_dim(file->id, dim_ids[dim], v->dim_names[dim], &v->length[dim]);
    return weft_netcdf_check(file, code, "read", name);
}

double weft_netcdf_number(const weft_netcdf *file, int variable, const char *name,
                          double otherwise) {
    size_t length;
    double value;
    bool is_number = file->nc_inq_att(file->id, variable, name, NULL, &length) == NC_NOERR &&
                     length == 1 &&
                     file->nc_get_att_double(file->id, variable, name, &value) == NC_NOERR;
    return is_number ? value : otherwise;
}

static bool text_starts_with(const weft_netcdf *file, int variable, const char *name,
                             const char *start) {
    char text[64] = "", *string = NULL;
    nc_type type;
    size_t length;
    if (file->nc_inq_att(file->id, variable, name, &type, &length) != NC_NOERR)
        return false;
    if (type == NC_CHAR && length < sizeof text)
        file->nc_get_att_text(file->id, variable, name, text);
    if (type == NC_STRING && length == 1 &&
        file->nc_get_att_string(file->id, variable, name, &string) == NC_NOERR) {
        snprintf(text, sizeof text, "%s", string ? string : "");
        file->nc_free_string(1, &string);
    }
    return strncasecmp(text, start, strlen(start)) == 0;
}

bool weft_netcdf_is_in_degrees(const weft_netcdf *file, const weft_variable *variable) {
    return text_starts_with(file, variable->id, "units", "deg");
}

/* What a negative value lacks, where a classic file holds unsigned numbers in a signed type. */
static double wrap_of(const weft_netcdf *file, const weft_variable *v) {
    if (!text_starts_with(file, v->id, "_Unsigned", "true"))
        return 0;
    return v->type == NC_BYTE    ? 0x1p8
           : v->type == NC_SHORT ? 0x1p16
           : v->type == NC_INT   ? 0x1p32
                                 : 0;
}

/* What netCDF leaves where nothing was written. In bytes, every value is data. */
static double default_fill(nc_type type) {
    static const double fills[NC_UINT64 + 1] = {[NC_SHORT] = NC_FILL_SHORT,
                                                [NC_USHORT] = NC_FILL_USHORT,
                                                [NC_INT] = NC_FILL_INT,
                                                [NC_UINT] = NC_FILL_UINT,
                                                [NC_INT64] = (double)NC_FILL_INT64,
                                                [NC_UINT64] = (double)NC_FILL_UINT64};
    return type >= 0 && type <= NC_UINT64 && fills[type] != 0 ? fills[type] : NC_FILL_DOUBLE;
}

typedef struct gaps {
    double marks[1 + MOST_MISSING_VALUES];
    size_t count;
} gaps;

static weft_status find_gaps(const weft_netcdf *file, const weft_variable *v, gaps *g) {
    size_t length;
    double fill = wrap_of(file, v) == 0 ? default_fill(v->type) : NC_FILL_DOUBLE;
    *g = (gaps){{weft_netcdf_number(file, v->id, "_FillValue", fill)}, 1};
    nc_type type;
    if (file->nc_inq_att(file->id, v->id, "missing_value", &type, &length) != NC_NOERR ||
        type == NC_CHAR)
        return WEFT_OK;
    if (length > MOST_MISSING_VALUES)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "%s has %zu missing values, and at most %d are read",
                         v->name, length, MOST_MISSING_VALUES);
    if (file->nc_get_att_double(file->id, v->id, "missing_value", g->marks + 1) == NC_NOERR)
        g->count += length;
    for (size_t i = 1; v->type == NC_FLOAT && i < g->count; i++)
        g->marks[i] = (float)g->marks[i];
    return WEFT_OK;
}

static bool is_gap(const gaps *g, double value) {
    bool is_marked = false;
    for (size_t i = 0; i < g->count; i++)
        is_marked |= value == g->marks[i];
    return is_marked;
}

weft_status weft_netcdf_read(const weft_netcdf *file, const weft_variable *v, const size_t *first,
                             const size_t *count, double *values) {
    size_t total = 1;
    for (int dim = 0; dim < v->dims; dim++)
        total *= count[dim];
    if (total == 0)
        return WEFT_OK;
    WEFT_TRY(weft_netcdf_check(
        file, file->nc_get_vara_double(file->id, v->id, first, count, values), "read", v->name));
    gaps marked;
    WEFT_TRY(find_gaps(file, v, &marked));
    double scale = weft_netcdf_number(file, v->id, "scale_factor", 1);
    double offset = weft_netcdf_number(file, v->id, "add_offset", -0.0);
    double wrap = wrap_of(file, v);
    for (size_t i = 0; i < total; i++) {
        double value = values[i] < 0 ? values[i] + wrap : values[i];
        values[i] = is_gap(&marked, values[i]) ? NAN : value * scale + offset;
    }
    return WEFT_OK;
}
