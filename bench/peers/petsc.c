/* PETSc's MatMult on an AIJ matrix, with the same split of rows and x as Weft has. */
#include "peer.h"

#include <petscmat.h>

typedef struct product {
    Mat matrix;
    Vec x, y;
} product;

static bool run(void *state) {
    const product *p = state;
    return !MatMult(p->matrix, p->x, p->y);
}

static void destroy(void *state) {
    product *p = state;
    MatDestroy(&p->matrix);
    VecDestroy(&p->x);
    VecDestroy(&p->y);
    free(p);
}

static bool assemble(const spmv_problem *problem, product *p) {
    const weft_matrix_info *split = &problem->split;
    PetscInt rows = (PetscInt)split->local_rows, cols = (PetscInt)split->local_cols;
    return !MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows, cols, PETSC_DETERMINE,
                                      PETSC_DETERMINE, problem->csr.row_start, problem->csr.columns,
                                      problem->csr.values, &p->matrix) &&
           !VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, cols, PETSC_DECIDE, problem->x, &p->x) &&
           !VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, rows, PETSC_DECIDE, problem->y, &p->y);
}

int make_spmv_contenders(const spmv_problem *problem, contender *contenders) {
    bool single = problem->csr.value_type == WEFT_F32;
    if (sizeof(PetscInt) != 4 || sizeof(PetscScalar) != (single ? 4 : 8))
        return 0;
    if (!PetscInitializeCalled && PetscInitializeNoArguments())
        return 0;
    product *p = calloc(1, sizeof *p);
    *contenders = (contender){"petsc", run, destroy, p};
    if (p && assemble(problem, p))
        return 1;
    if (p)
        destroy(p);
    return 0;
}
