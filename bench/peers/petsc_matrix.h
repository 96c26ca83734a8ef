/* An AIJ matrix and its two vectors, with the same split of rows and x as Weft has. */
#ifndef WEFT_BENCH_PETSC_MATRIX_H
#define WEFT_BENCH_PETSC_MATRIX_H

#include "peer.h"

#include <petscmat.h>

typedef struct petsc_matrix {
    Mat matrix;
    Vec x, y;
} petsc_matrix;

static inline void destroy_matrix(petsc_matrix *p) {
    MatDestroy(&p->matrix);
    VecDestroy(&p->x);
    VecDestroy(&p->y);
}

/* `p` starts zeroed. Destroy it on failure too. */
static inline bool assemble(const spmv_problem *problem, petsc_matrix *p) {
    const weft_matrix_info *split = &problem->split;
    PetscInt rows = (PetscInt)split->local_rows, cols = (PetscInt)split->local_cols;
    return !MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows, cols, PETSC_DETERMINE,
                                      PETSC_DETERMINE, problem->csr.row_start, problem->csr.columns,
                                      problem->csr.values, &p->matrix) &&
           !VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, cols, PETSC_DECIDE, problem->x, &p->x) &&
           !VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, rows, PETSC_DECIDE, problem->y, &p->y);
}

static inline bool start_petsc(const spmv_problem *problem) {
    size_t bytes = problem->csr.value_type == WEFT_F32 ? 4 : 8;
    return sizeof(PetscInt) == 4 && sizeof(PetscScalar) == bytes &&
           (PetscInitializeCalled || !PetscInitializeNoArguments());
}

#endif
