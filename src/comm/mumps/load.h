/* Loading one of MUMPS's libraries at run time. */
#ifndef WEFT_COMM_MUMPS_LOAD_H
#define WEFT_COMM_MUMPS_LOAD_H

#include "core/error.h"

#include <dmumps_c.h>

typedef struct weft_mumps_library {
    /* The complex library's struct differs only in the types that its pointers point to. */
    void (*call)(DMUMPS_STRUC_C *);
    /* Of its BLAS, if that is OpenBLAS; else null. */
    int (*get_threads)(void);
    void (*set_threads)(int);
} weft_mumps_library;

weft_status weft_mumps_load(bool is_parallel, bool is_complex, weft_mumps_library *library);

#endif
