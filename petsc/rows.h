/* This rank's rows of a Mat, as CSR on the host. */
#ifndef WEFT_PETSC_ROWS_H
#define WEFT_PETSC_ROWS_H

#include <petscmat.h>
#include <stdbool.h>
#include <weft/weft_mpi.h>

#if !defined(PETSC_USE_REAL_DOUBLE) && !defined(PETSC_USE_REAL_SINGLE)
#error "Weft needs a PETSc in double or single precision"
#endif

/* Starts zeroed. */
typedef struct local_rows {
    PetscInt count, cols, block_size;
    int64_t *starts;
    PetscInt *columns;
    PetscScalar *values;
} local_rows;

/* Collective. Free them on failure too. */
PetscErrorCode rows_copy(Mat a, local_rows *rows);
bool rows_have_same_pattern(const local_rows *a, const local_rows *b);
weft_csr rows_as_csr(const local_rows *rows);
PetscErrorCode rows_free(local_rows *rows);

#endif
