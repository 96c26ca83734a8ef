/* Loading the netCDF library at run time, and opening its files and variables. */
#include "io/netcdf/file.h"

#include "core/library.h"
#include "io/netcdf/classic.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* netCDF stops HDF5 from printing the failures that it expects, but only in the first thread. */
static void silence_hdf5(void *library) {
    int (*set_printer)(int64_t stack, void (*printer)(void), void *data);
    if (weft_library_find(library, "H5Eset_auto2", &set_printer) == WEFT_OK)
        set_printer(0, NULL, NULL);
}

/* It stays loaded, since it has handlers that run at exit. */
static weft_status find_calls(weft_netcdf *file) {
    *file = (weft_netcdf){0};
    void *library;
    WEFT_TRY(weft_in_file(
        "the netCDF library cannot be loaded",
        weft_library_open(WEFT_NETCDF_FOLDER, WEFT_NETCDF_SONAME, RTLD_LAZY, &library)));
    silence_hdf5(library);
#define FIND_CALL(name) WEFT_TRY(weft_library_find(library, "nc_" #name, &file->nc_##name));
    WEFT_NETCDF_CALLS(FIND_CALL)
    return WEFT_OK;
}

static weft_status load_library(weft_netcdf *file) {
    weft_lock(WEFT_LOCK_NETCDF);
    weft_status status = find_calls(file);
    weft_unlock(WEFT_LOCK_NETCDF);
    return status;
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
    int code = WEFT_NC(file, open, absolute, NC_NOWRITE, &file->id);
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
    WEFT_TRY(
        weft_netcdf_check(file, WEFT_NC(file, create, absolute, mode, &file->id), "create", "it"));
    file->is_open = true;
    return weft_netcdf_check(file, WEFT_NC(file, set_fill, file->id, NC_NOFILL, &old_mode),
                             "create", "it");
}

weft_status weft_netcdf_close(weft_netcdf *file, weft_status status) {
    int code = file->is_open ? WEFT_NC(file, close, file->id) : NC_NOERR;
    file->is_open = false;
    return status != WEFT_OK ? status : weft_netcdf_check(file, code, "finish", "it");
}

bool weft_netcdf_has(const weft_netcdf *file, const char *name) {
    int id;
    return WEFT_NC(file, inq_varid, file->id, name, &id) == NC_NOERR;
}

weft_status weft_netcdf_find(const weft_netcdf *file, const char *name, weft_variable *v) {
    int dim_ids[WEFT_MAX_NETCDF_DIMS];
    *v = (weft_variable){.name = name};
    if (WEFT_NC(file, inq_varid, file->id, name, &v->id) != NC_NOERR)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "there is no variable %s", name);
    WEFT_TRY(weft_netcdf_check(file, WEFT_NC(file, inq_varndims, file->id, v->id, &v->dims), "read",
                               name));
    if (v->dims > WEFT_MAX_NETCDF_DIMS)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %d dimensions, and at most %d are read", name,
                         v->dims, WEFT_MAX_NETCDF_DIMS);
    int code = WEFT_NC(file, inq_var, file->id, v->id, NULL, &v->type, NULL, dim_ids, NULL);
    for (int dim = 0; code == NC_NOERR && dim < v->dims; dim++)
        code = WEFT_NC(file, inq_dim, file->id, dim_ids[dim], v->dim_names[dim], &v->length[dim]);
    return weft_netcdf_check(file, code, "read", name);
}
