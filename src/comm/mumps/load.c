/* Loading MUMPS, whose sequential and parallel builds are separate libraries. CMake gives the
 * folder and the soname's ending of each that it has found. */
#include "comm/mumps/load.h"

#include "core/library.h"

#include <stdio.h>
#include <zmumps_c.h>

_Static_assert(sizeof(DMUMPS_STRUC_C) == sizeof(ZMUMPS_STRUC_C), "one struct serves both");

#define PACKAGES "install MUMPS (Debian's libmumps-seq-dev, and libmumps-dev for several ranks)"

/* The sequential build brings stand-ins for MPI's Fortran calls, and must not get the real ones in
 * a program that has those. */
static int flags_for(bool is_parallel) {
    return RTLD_LAZY | (!is_parallel && dlsym(RTLD_DEFAULT, "mpi_bcast_") ? RTLD_DEEPBIND : 0);
}

weft_status weft_mumps_load(bool is_parallel, bool is_complex, weft_mumps_library *library) {
    static const char *const builds[2][2] = {
        {WEFT_MUMPS_SEQUENTIAL_FOLDER, WEFT_MUMPS_SEQUENTIAL_ENDING},
        {WEFT_MUMPS_PARALLEL_FOLDER, WEFT_MUMPS_PARALLEL_ENDING}};
    const char *folder = builds[is_parallel][0], *ending = builds[is_parallel][1];
    char soname[256];
    void *handle;
    if (!ending[0])
        return WEFT_FAIL(WEFT_ERR_FILE, "this Weft was built without a %s MUMPS: " PACKAGES,
                         is_parallel ? "parallel" : "sequential");
    snprintf(soname, sizeof soname, "lib%cmumps%s", is_complex ? 'z' : 'd', ending);
    if (weft_library_open(folder, soname, flags_for(is_parallel), &handle) != WEFT_OK)
        return WEFT_FAIL(WEFT_ERR_FILE, "%s: " PACKAGES, weft_last_error());
    /* Another BLAS lacks these two, which then stay null. */
    weft_library_find(handle, "openblas_get_num_threads", &library->get_threads);
    weft_library_find(handle, "openblas_set_num_threads", &library->set_threads);
    return weft_library_find(handle, is_complex ? "zmumps_c" : "dmumps_c", &library->call);
}
