/* PETSc's MatMult. */
#include "petsc_matrix.h"

static bool run(void *state) {
    const petsc_matrix *p = state;
    return !MatMult(p->matrix, p->x, p->y);
}

static void destroy(void *state) {
    destroy_matrix(state);
    free(state);
}

int make_spmv_contenders(const spmv_problem *problem, contender *contenders) {
    petsc_matrix *p = start_petsc(problem) ? calloc(1, sizeof *p) : NULL;
    *contenders = (contender){"petsc", run, destroy, p};
    if (p && assemble(problem, p))
        return 1;
    if (p)
        destroy(p);
    return 0;
}
