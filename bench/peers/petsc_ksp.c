/* PETSc's solvers. All test the residual itself, as Weft does, and not the preconditioned one. */
#include "petsc_matrix.h"

#include <petscksp.h>

typedef struct recipe {
    const char *name;
    KSPType method; /* null for the default: GMRES(30), with ILU(0) of each rank's block */
    PCType precond;
} recipe;

typedef struct solver {
    recipe recipe;
    int iterations;
    double rtol;
    petsc_matrix system;
    KSP ksp;
} solver;

static bool set_up(solver *s) {
    PC pc;
    Mat matrix = s->system.matrix;
    bool ok = !KSPCreate(PETSC_COMM_WORLD, &s->ksp) && !KSPSetOperators(s->ksp, matrix, matrix);
    if (ok && s->recipe.method)
        ok = !KSPSetType(s->ksp, s->recipe.method) && !KSPGetPC(s->ksp, &pc) &&
             !PCSetType(pc, s->recipe.precond) && !MatSetOption(matrix, MAT_SPD, PETSC_TRUE);
    return ok && !KSPSetFromOptions(s->ksp) && !KSPSetNormType(s->ksp, KSP_NORM_UNPRECONDITIONED) &&
           !KSPSetTolerances(s->ksp, s->iterations ? 0 : s->rtol, 0, PETSC_DEFAULT,
                             s->iterations ? s->iterations : 100000);
}

static bool run(void *state) {
    solver *s = state;
    if (!s->iterations)
        KSPDestroy(&s->ksp);
    return (s->ksp || set_up(s)) && !KSPSolve(s->ksp, s->system.y, s->system.x);
}

static void destroy(void *state) {
    solver *s = state;
    KSPDestroy(&s->ksp);
    destroy_matrix(&s->system);
    free(s);
}

int make_solve_contenders(const solve_problem *problem, contender *contenders) {
    static const recipe recipes[] = {
        {"petsc", KSPCG, PCJACOBI}, {"petsc-default", NULL, NULL}, {"petsc-gamg", KSPCG, PCGAMG}};
    int count = 0, wanted = !start_petsc(&problem->system) ? 0 : problem->iterations ? 1 : 3;
    for (const recipe *r = recipes; r < recipes + wanted; r++) {
        solver *s = calloc(1, sizeof *s);
        if (!s)
            break;
        *s = (solver){*r, problem->iterations, problem->rtol, .ksp = NULL};
        if (assemble(&problem->system, &s->system))
            contenders[count++] = (contender){r->name, run, destroy, s};
        else
            destroy(s);
    }
    return count;
}
