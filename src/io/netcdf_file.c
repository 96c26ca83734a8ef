#include "io/netcdf_file.h"

#include "core/numbers.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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

/* The least that a classic file can measure. `word` is the bytes of a count in its header. */
typedef struct ruler {
    const weft_netcdf *file;
    double word, bytes;
} ruler;

static double padded(double bytes) {
    return 4 * ceil(bytes / 4);
}

static double type_bytes(const ruler *r, nc_type type) {
    size_t bytes = 0;
    r->file->nc_inq_type(r->file->id, type, NULL, &bytes);
    return (double)bytes;
}

static void measure_attributes(ruler *r, int variable, int count) {
    r->bytes += 4 + r->word;
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1] = "";
        nc_type type = NC_CHAR;
        size_t length = 0;
        r->file->nc_inq_attname(r->file->id, variable, i, name);
        r->file->nc_inq_att(r->file->id, variable, name, &type, &length);
        r->bytes += 4 + 2 * r->word + padded((double)strlen(name)) +
                    padded((double)length * type_bytes(r, type));
    }
}

static void measure_variable(ruler *r, int variable, int offset_bytes) {
    char name[NC_MAX_NAME + 1] = "";
    nc_type type = NC_CHAR;
    int dims = 0, dim_ids[NC_MAX_VAR_DIMS], attributes = 0;
    r->file->nc_inq_varndims(r->file->id, variable, &dims);
    if (dims > NC_MAX_VAR_DIMS ||
        r->file->nc_inq_var(r->file->id, variable, name, &type, &dims, dim_ids, &attributes))
        return;
    double data = type_bytes(r, type);
    for (int dim = 0; dim < dims; dim++) {
        size_t length = 0;
        r->file->nc_inq_dim(r->file->id, dim_ids[dim], NULL, &length);
        data *= (double)length;
    }
    r->bytes += 4 + (3 + dims) * r->word + offset_bytes + padded((double)strlen(name)) + data;
    measure_attributes(r, variable, attributes);
}

/* netCDF reads zeros past the end of a classic file, and says nothing. */
static weft_status require_whole(const weft_netcdf *file, off_t file_bytes) {
    int format, dims, variables, attributes;
    WEFT_TRY(weft_netcdf_check(file, file->nc_inq_format(file->id, &format), "read", "it"));
    if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC)
        return WEFT_OK;
    WEFT_TRY(weft_netcdf_check(file, file->nc_inq(file->id, &dims, &variables, &attributes, NULL),
                               "read", "it"));
    ruler r = {file, format == NC_FORMAT_64BIT_DATA ? 8 : 4, 0};
    r.bytes = 12 + 3 * r.word;
    for (int dim = 0; dim < dims; dim++) {
        char name[NC_MAX_NAME + 1] = "";
        file->nc_inq_dim(file->id, dim, name, NULL);
        r.bytes += 2 * r.word + padded((double)strlen(name));
    }
    measure_attributes(&r, NC_GLOBAL, attributes);
    for (int variable = 0; variable < variables; variable++)
        measure_variable(&r, variable, format == NC_FORMAT_CLASSIC ? 4 : 8);
    if ((double)file_bytes < r.bytes)
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "the file is cut short: it has %.0f bytes of at least %.0f",
                         (double)file_bytes, r.bytes);
    return WEFT_OK;
}

static weft_status refuse_format(const char *path) {
    char head[4] = "";
    FILE *file = fopen(path, "re");
    size_t got = file ? fread(head, 1, 3, file) : 0;
    if (file)
        fclose(file);
    const char *unpacker = memcmp(head, "\x1f\x8b", 2) == 0 ? "gunzip"
                           : strcmp(head, "BZh") == 0       ? "bunzip2"
                                                            : NULL;
    if (unpacker)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "the file is compressed; unpack it with %s", unpacker);
    return WEFT_FAIL(WEFT_ERR_FORMAT, got ? "this is no netCDF file" : "the file is empty");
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
    WEFT_TRY(load_library(file));
    int code = file->nc_open(absolute, NC_NOWRITE, &file->id);
    if (code == NC_ENOTNC || (code != NC_NOERR && status.st_size == 0))
        return refuse_format(absolute);
    WEFT_TRY(weft_netcdf_check(file, code, "open",
                               code == EACCES ? "it" : "it, so it may be damaged or cut short"));
    file->is_open = true;
    return require_whole(file, status.st_size);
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
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %d dimensions", name, v->dims);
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

weft_status weft_netcdf_read(const weft_netcdf *file, const weft_variable *v, const size_t *first,
                             const size_t *count, double *values) {
    size_t total = 1;
    for (int dim = 0; dim < v->dims; dim++)
        total *= count[dim];
    if (total == 0)
        return WEFT_OK;
    WEFT_TRY(weft_netcdf_check(
        file, file->nc_get_vara_double(file->id, v->id, first, count, values), "read", v->name));
    double fill = weft_netcdf_number(file, v->id, "_FillValue", NC_FILL_DOUBLE);
    double missing = weft_netcdf_number(file, v->id, "missing_value", fill);
    double scale = weft_netcdf_number(file, v->id, "scale_factor", 1);
    double offset = weft_netcdf_number(file, v->id, "add_offset", -0.0);
    missing = v->type == NC_FLOAT ? (float)missing : missing;
    double wrap = wrap_of(file, v);
    for (size_t i = 0; i < total; i++) {
        double value = values[i] < 0 ? values[i] + wrap : values[i];
        values[i] = values[i] == fill || values[i] == missing ? NAN : value * scale + offset;
    }
    return WEFT_OK;
}
