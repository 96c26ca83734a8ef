/* What a PETSc program has said of its matrix, as a Weft solver takes it. */
#ifndef WEFT_PETSC_HINTS_H
#define WEFT_PETSC_HINTS_H

#include <petscmat.h>
#include <stdbool.h>
#include <weft/weft_mpi.h>

/* From PCSetCoordinates. */
typedef struct coordinates {
    double *values;
    PetscInt points, dimensions;
    PetscInt version; /* 0 until they are given */
} coordinates;

/* A solver is made anew when these change. */
typedef struct hint_versions {
    PetscObjectId null_space, near_null;
    PetscInt64 coordinates;
} hint_versions;

PetscErrorCode hints_find_versions(Mat a, bool is_transposed, const coordinates *given,
                                   hint_versions *versions);

/* Sets the options' arrays. Free those on failure too. */
PetscErrorCode hints_copy(Mat a, bool is_transposed, const coordinates *given,
                          weft_solver_options *options);
PetscErrorCode hints_free(weft_solver_options *options);

#endif
