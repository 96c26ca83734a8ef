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
static inline bool assemble_in_blocks(const spmv_problem *problem, int block_size,
                                      petsc_matrix *p) {
    const weft_matrix_info *split = &problem->split;
    PetscInt rows = (PetscInt)split->local_rows, cols = (PetscInt)split->local_cols;
    return !MatCreate(PETSC_COMM_WORLD, &p->matrix) &&
           !MatSetSizes(p->matrix, rows, cols, PETSC_DETERMINE, PETSC_DETERMINE) &&
           !MatSetBlockSize(p->matrix, block_size) && !MatSetType(p->matrix, MATMPIAIJ) &&
           !MatMPIAIJSetPreallocationCSR(p->matrix, problem->csr.row_start, problem->csr.columns,
                                         problem->csr.values) &&
           !VecCreateMPIWithArray(PETSC_COMM_WORLD, block_size, cols, PETSC_DECIDE, problem->x,
                                  &p->x) &&
           !VecCreateMPIWithArray(PETSC_COMM_WORLD, block_size, rows, PETSC_DECIDE, problem->y,
                                  &p->y);
}

static inline bool assemble(const spmv_problem *problem, petsc_matrix *p) {
    return assemble_in_blocks(problem, 1, p);
}

static inline bool start_petsc(const spmv_problem *problem) {
    size_t bytes = problem->csr.value_type == WEFT_F32 ? 4 : 8;
    return sizeof(PetscInt) == 4 && sizeof(PetscScalar) == bytes &&
           (PetscInitializeCalled || !PetscInitializeNoArguments());
}

#endif
