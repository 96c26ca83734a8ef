/* netCDF files. The library is loaded when a file needs it: it brings dozens of others, which a
 * program that reads no grid should neither need nor wait for. Messages do not name the file. */
#ifndef WEFT_IO_NETCDF_FILE_H
#define WEFT_IO_NETCDF_FILE_H

#include "core/error.h"
#include "core/locks.h"

#include <netcdf.h>

/* clang-format off */
#define WEFT_NETCDF_CALLS(X)                                                                       \
    X(open) X(create) X(close) X(strerror) X(inq_dim) X(inq_varid) X(inq_var) X(inq_varndims)      \
    X(inq_att) X(get_att_double) X(get_att_text) X(get_att_string) X(free_string)                  \
    X(get_vara_double) X(def_dim) X(def_var) X(put_att_text) X(put_att_double) X(set_fill)         \
    X(enddef) X(put_vara_double) X(put_vara_float) X(inq_dimid)
/* clang-format on */

typedef struct weft_netcdf {
    int id;
    bool is_open;
#define WEFT_DECLARE_CALL(name) __typeof__(nc_##name) *nc_##name;
    WEFT_NETCDF_CALLS(WEFT_DECLARE_CALL)
} weft_netcdf;

static inline int weft_netcdf_unlock(int code) {
    weft_unlock(WEFT_LOCK_NETCDF);
    return code;
}

/* Calls nc_NAME under the process's lock. No rank waits for another while it holds that, so
 * collective calls of several threads cannot deadlock on it. */
#define WEFT_NC(file, name, ...)                                                                   \
    (weft_lock(WEFT_LOCK_NETCDF), weft_netcdf_unlock((file)->nc_##name(__VA_ARGS__)))

/* Close the file on failure too. */
weft_status weft_netcdf_open(const char *path, weft_netcdf *file);
weft_status weft_netcdf_create(const char *path, bool is_large, weft_netcdf *file);
/* Returns `status`, or else that of closing. */
weft_status weft_netcdf_close(weft_netcdf *file, weft_status status);

/* Turns netCDF's code into a status, and a sentence about what it could not do. */
weft_status weft_netcdf_check(const weft_netcdf *file, int code, const char *verb,
                              const char *what);

enum {
    WEFT_MAX_NETCDF_DIMS = 8
};

typedef struct weft_variable {
    const char *name;
    int id, dims;
    nc_type type;
    size_t length[WEFT_MAX_NETCDF_DIMS];
    char dim_names[WEFT_MAX_NETCDF_DIMS][NC_MAX_NAME + 1];
} weft_variable;

bool weft_netcdf_has(const weft_netcdf *file, const char *name);
weft_status weft_netcdf_find(const weft_netcdf *file, const char *name, weft_variable *variable);

#endif
