/* The -weft_* options of a KSP or a PC. */
#ifndef WEFT_PETSC_OPTIONS_H
#define WEFT_PETSC_OPTIONS_H

#include <petscsys.h>
#include <stdbool.h>
#include <weft/weft_mpi.h>

#if PETSC_VERSION_GE(3, 23, 0)
typedef PetscOptionItems option_items;
#else
typedef PetscOptionItems *option_items;
#endif

typedef struct plugin_options {
    PetscInt device, gpu, threads;
    PetscInt method, precond, restart, block_size, degree;
    PetscBool is_reproducible, keeps_order;
} plugin_options;

#define PLUGIN_OPTIONS_INIT                                                                        \
    {                                                                                              \
        WEFT_DEVICE_AUTO, WEFT_AUTO, WEFT_AUTO, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, WEFT_AUTO,    \
            WEFT_AUTO, WEFT_AUTO, PETSC_FALSE, PETSC_FALSE                                         \
    }

/* PETSc's macros need the first parameter's name. */
PetscErrorCode options_read(option_items PetscOptionsObject, bool has_method, plugin_options *o);

#endif
