/* PETSc's CG with GAMG, BoomerAMG and Jacobi, each in its usual settings. The clock covers set-up
 * and solve, but not the assembly or the making of the rigid motions. */
#include "petsc_matrix.h"

#include <petscksp.h>

#define GAMG "-pc_type gamg "
#define ONE_SWEEP "-mg_levels_ksp_max_it 1 "
#define SOR "-mg_levels_pc_type sor " ONE_SWEEP
#define HYPRE(option) "-pc_hypre_boomeramg_" option " "
#define COARSENING HYPRE("coarsen_type HMIS") HYPRE("interp_type ext+i") HYPRE("P_max 4")
/* These are hypre's own defaults, which cost half of PETSc's and converge in any order of rows. */
#define DOWN HYPRE("relax_type_down l1-Gauss-Seidel")
#define UP HYPRE("relax_type_up backward-l1-Gauss-Seidel")
#define BOOMERAMG "-pc_type hypre " COARSENING DOWN UP HYPRE("no_CF")
#define NODAL HYPRE("nodal_coarsen 4") HYPRE("vec_interp_variant 2") HYPRE("vec_interp_qmax 4")

typedef struct recipe {
    const char *name, *options;
    enum {
        ANY,
        SCALARS,
        SYSTEMS
    } suits;
} recipe;

/* The fastest of its settings on a shuffled mesh of scalars. */
enum {
    DEFAULT_GAMG = 1
};

/* With rigid motions, GAMG's SOR can end in NaN. */
static const recipe recipes[] = {
    {"petsc-jacobi", "-pc_type jacobi", ANY},
    [DEFAULT_GAMG] = {"petsc-gamg", GAMG, ANY},
    {"petsc-gamg", GAMG ONE_SWEEP, ANY},
    {"petsc-gamg", GAMG SOR, SCALARS},
    {"petsc-gamg", GAMG "-pc_gamg_threshold 0.01", ANY},
    {"petsc-hypre", BOOMERAMG, ANY},
    {"petsc-hypre", BOOMERAMG HYPRE("strong_threshold 0.5"), ANY},
    {"petsc-hypre", BOOMERAMG HYPRE("agg_nl 1"), ANY},
    {"petsc-hypre", BOOMERAMG HYPRE("agg_nl 1") HYPRE("strong_threshold 0.5"), ANY},
    {"petsc-hypre", BOOMERAMG NODAL, SYSTEMS},
};

static bool give_rigid_motions(const solution_problem *p, Mat matrix) {
    Vec points = NULL;
    MatNullSpace motions = NULL;
    bool ok = !VecCreateMPIWithArray(PETSC_COMM_WORLD, p->dimensions, (PetscInt)p->system.csr.rows,
                                     PETSC_DECIDE, p->coordinates, &points) &&
              !MatNullSpaceCreateRigidBody(points, &motions) &&
              !MatSetNearNullSpace(matrix, motions);
    MatNullSpaceDestroy(&motions);
    VecDestroy(&points);
    return ok;
}

static bool describe_matrix(const solution_problem *p, Mat matrix) {
    return !MatSetOption(matrix, MAT_SPD, PETSC_TRUE) &&
           (p->unknowns < 2 || p->unknowns != p->dimensions || give_rigid_motions(p, matrix));
}

/* It tests the residual itself, as Weft does, and not the preconditioned one. */
static bool solve(const solution_problem *p, const petsc_matrix *system, KSP *ksp) {
    return !KSPCreate(PETSC_COMM_WORLD, ksp) &&
           !KSPSetOperators(*ksp, system->matrix, system->matrix) && !KSPSetType(*ksp, KSPCG) &&
           !KSPSetFromOptions(*ksp) && !KSPSetNormType(*ksp, KSP_NORM_UNPRECONDITIONED) &&
           !KSPSetTolerances(*ksp, p->rtol, 0, PETSC_DEFAULT, 100000) &&
           !KSPSolve(*ksp, system->y, system->x);
}

bool time_solution(const solution_problem *problem, int number, solution_sample *sample) {
    if (problem->is_for_scaling && number != DEFAULT_GAMG)
        return false;
    if ((size_t)number >= sizeof recipes / sizeof *recipes || !start_petsc(&problem->system) ||
        recipes[number].suits == (problem->unknowns > 1 ? SCALARS : SYSTEMS))
        return false;
    petsc_matrix system = {0};
    KSP ksp = NULL;
    PetscInt iterations = 0;
    bool ok = !PetscOptionsClear(NULL) &&
              !PetscOptionsInsertString(NULL, recipes[number].options) &&
              assemble_in_blocks(&problem->system, PetscMax(1, problem->unknowns), &system) &&
              describe_matrix(problem, system.matrix) && !MPI_Barrier(PETSC_COMM_WORLD);
    double start = MPI_Wtime();
    ok = ok && solve(problem, &system, &ksp) && !KSPGetIterationNumber(ksp, &iterations);
    *sample =
        (solution_sample){recipes[number].name, MPI_Wtime() - start, .iterations = iterations};
    KSPDestroy(&ksp);
    destroy_matrix(&system);
    return ok;
}
