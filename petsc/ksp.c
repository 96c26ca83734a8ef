/* -ksp_type weft: the whole solve by Weft. This file also registers both types. */
#include "mirror.h"
#include "pc.h"

#include <petsc/private/kspimpl.h>

#if PETSC_VERSION_LT(3, 24, 0)
#define KSP_CONVERGED_RTOL_NORMAL_EQUATIONS KSP_CONVERGED_RTOL_NORMAL
#endif

typedef struct weft_ksp {
    mirror mirror;
    PetscReal norm_b;
    PetscErrorCode monitor_error;
    bool is_solving;
} weft_ksp;

static PetscErrorCode prepare(KSP ksp, bool is_transposed, Mat *a) {
    weft_ksp *self = ksp->data;
    const coordinates *given;
    PetscCall(pc_stand_by(ksp->pc, &given));
    PetscCall(KSPGetOperators(ksp, a, NULL));
    PetscCall(mirror_follow(&self->mirror, *a));
    return mirror_prepare_solver(&self->mirror, *a, is_transposed, given);
}

static PetscErrorCode set_up(KSP ksp) {
    Mat a;
    return prepare(ksp, ksp->transpose_solve, &a);
}

static PetscErrorCode show_iteration(KSP ksp, PetscInt iteration, PetscReal norm) {
    ksp->its = iteration;
    ksp->rnorm = norm;
    PetscCall(KSPLogResidualHistory(ksp, norm));
    return KSPMonitor(ksp, iteration, norm);
}

static int watch(int64_t iteration, double residual, void *user) {
    KSP ksp = user;
    weft_ksp *self = ksp->data;
    if (!self->monitor_error)
        self->monitor_error =
            show_iteration(ksp, (PetscInt)iteration, (PetscReal)residual * self->norm_b);
    return self->monitor_error != 0;
}

static const KSPConvergedDefaultCtx *default_test_of(KSP ksp) {
    return ksp->converged == KSPConvergedDefault ? ksp->cnvP : NULL;
}

static PetscErrorCode measure_guess(KSP ksp, Mat a, PetscReal *norm) {
    Vec r;
    PetscCall(VecDuplicate(ksp->vec_rhs, &r));
    PetscCall(KSP_MatMult(ksp, a, ksp->vec_sol, r));
    PetscCall(VecAXPY(r, -1, ksp->vec_rhs));
    PetscCall(VecNorm(r, NORM_2, norm));
    return VecDestroy(&r);
}

/* PETSc's rtol is of |b|, as Weft's is, unless the program has asked for the first residual. */
static PetscErrorCode find_limits(KSP ksp, Mat a, weft_solve_options *limits) {
    weft_ksp *self = ksp->data;
    const KSPConvergedDefaultCtx *test = default_test_of(ksp);
    bool skips_test = ksp->converged == KSPConvergedSkip;
    *limits = (weft_solve_options){sizeof *limits,
                                   skips_test ? 0 : ksp->rtol,
                                   skips_test ? 0 : ksp->abstol,
                                   ksp->max_it,
                                   !ksp->guess_zero,
                                   ksp->numbermonitors > 0 || ksp->res_hist ? watch : NULL,
                                   ksp};
    PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &self->norm_b));
    if (ksp->guess_zero || !test || !(test->initialrtol || test->mininitialrtol))
        return 0;
    PetscReal first;
    PetscCall(measure_guess(ksp, a, &first));
    double share = first / self->norm_b;
    if (isfinite(share))
        limits->rtol *= test->mininitialrtol ? fmin(1, share) : share;
    return 0;
}

/* With a null space attached, PETSc promises the least-squares solution. */
static KSPConvergedReason reason_for(KSP ksp, weft_reason reason, bool has_null_space) {
    const KSPConvergedDefaultCtx *test = default_test_of(ksp);
    if (reason != WEFT_REASON_NAN && reason != WEFT_REASON_ZERO_DIAGONAL &&
        ksp->converged == KSPConvergedSkip)
        return KSP_CONVERGED_ITS;
    switch (reason) {
    case WEFT_REASON_CONVERGED:
        return ksp->rnorm < ksp->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
    case WEFT_REASON_MAX_ITERATIONS:
        return test && test->convmaxits ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS;
    case WEFT_REASON_INDEFINITE:
        return KSP_DIVERGED_INDEFINITE_MAT;
    case WEFT_REASON_ZERO_DIAGONAL:
        return KSP_DIVERGED_PC_FAILED;
    case WEFT_REASON_NAN:
        return KSP_DIVERGED_NANORINF;
    case WEFT_REASON_INCONSISTENT:
        return has_null_space ? KSP_CONVERGED_RTOL_NORMAL_EQUATIONS : KSP_DIVERGED_BREAKDOWN;
    default:
        return KSP_DIVERGED_BREAKDOWN;
    }
}

static PetscErrorCode run(KSP ksp, const weft_solve_options *limits, weft_solve_result *result) {
    weft_ksp *self = ksp->data;
    mirror *m = &self->mirror;
    const PetscScalar *b;
    PetscScalar *x;
    PetscCall(VecGetArrayRead(ksp->vec_rhs, &b));
    PetscCall(VecGetArray(ksp->vec_sol, &x));
    m->failure[0] = 0;
    self->monitor_error = 0;
    self->is_solving = true;
    weft_status status = weft_solve(m->solvers[ksp->transpose_solve], b, x, limits, result);
    self->is_solving = false;
    PetscCall(VecRestoreArray(ksp->vec_sol, &x));
    PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &b));
    PetscCall(self->monitor_error);
    if (status == WEFT_ERR_NOT_CONVERGED)
        return mirror_note_failure(m);
    CALL_WEFT(m, status);
    return 0;
}

/* PETSc leaves this check to the products of its own methods. */
static PetscErrorCode check_sizes(KSP ksp, Mat a) {
    MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
    PetscInt rows, of_b, of_x;
    PetscCall(MatGetLocalSize(a, &rows, NULL));
    PetscCall(VecGetLocalSize(ksp->vec_rhs, &of_b));
    PetscCall(VecGetLocalSize(ksp->vec_sol, &of_x));
    int differ = of_b != rows || of_x != rows;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &differ, 1, MPI_INT, MPI_MAX, comm));
    PetscCheck(!differ, comm, PETSC_ERR_ARG_SIZ,
               "Weft: b and x must have as many rows as the matrix on every rank");
    return 0;
}

static PetscErrorCode solve(KSP ksp) {
    weft_ksp *self = ksp->data;
    weft_solve_options limits;
    weft_solve_result result = WEFT_SOLVE_RESULT_INIT;
    MatNullSpace null_space;
    Mat a;
    PetscCall(prepare(ksp, ksp->transpose_solve, &a));
    PetscCall(check_sizes(ksp, a));
    PetscCall(find_limits(ksp, a, &limits));
    PetscCall(run(ksp, &limits, &result));
    PetscCall((ksp->transpose_solve ? MatGetTransposeNullSpace : MatGetNullSpace)(a, &null_space));
    if (null_space)
        PetscCall(MatNullSpaceRemove(null_space, ksp->vec_sol));
    ksp->its = (PetscInt)result.iterations;
    ksp->rnorm = (PetscReal)result.residual * self->norm_b;
    ksp->reason = reason_for(ksp, result.reason, null_space != NULL);
    return 0;
}

/* An x that is out of date would make a monitor print a false residual. */
static PetscErrorCode build_solution(KSP ksp, Vec room, Vec *solution) {
    PetscCheck(!((weft_ksp *)ksp->data)->is_solving, PetscObjectComm((PetscObject)ksp),
               PETSC_ERR_SUP,
               "Weft shows no iterates during a solve. Use -ksp_monitor, whose norms are "
               "unpreconditioned, or -pc_type weft under one of PETSc's methods");
    return KSPBuildSolutionDefault(ksp, room, solution);
}

static PetscErrorCode set_from_options(KSP ksp, option_items items) {
    return mirror_read_options(&((weft_ksp *)ksp->data)->mirror, items);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
    return mirror_view(&((weft_ksp *)ksp->data)->mirror, viewer);
}

static PetscErrorCode reset(KSP ksp) {
    return mirror_clear(&((weft_ksp *)ksp->data)->mirror);
}

static PetscErrorCode destroy(KSP ksp) {
    PetscCall(reset(ksp));
    PetscCall(pc_resume(ksp->pc));
    ksp->setupnewmatrix = PETSC_FALSE;
    return PetscFree(ksp->data);
}

/* Whatever norm and side a program has asked for, Weft tests b - A x. */
static PetscErrorCode accept_norms(KSP ksp) {
    for (KSPNormType norm = KSP_NORM_NONE; norm <= KSP_NORM_NATURAL; norm++)
        for (PCSide side = PC_LEFT; side <= PC_RIGHT; side++)
            PetscCall(
                KSPSetSupportedNorm(ksp, norm, side, norm == KSP_NORM_UNPRECONDITIONED ? 2 : 1));
    return 0;
}

static PetscErrorCode create(KSP ksp) {
    const coordinates *given;
    weft_ksp *self;
    PC pc;
    PetscCall(PetscNew(&self));
    self->mirror = (mirror){(PetscObject)ksp, PLUGIN_OPTIONS_INIT, .is_preconditioner = false};
    ksp->data = self;
    ksp->setupnewmatrix = PETSC_TRUE;
    ksp->ops->setup = set_up;
    ksp->ops->solve = solve;
    ksp->ops->buildsolution = build_solution;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    ksp->ops->setfromoptions = set_from_options;
    ksp->ops->view = view;
    ksp->ops->reset = reset;
    ksp->ops->destroy = destroy;
    PetscCall(accept_norms(ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    return pc_stand_by(pc, &given);
}

/* PETSc derives this name from the library's. */
WEFT_API PetscErrorCode PetscDLLibraryRegister_weft_petsc(void);

PetscErrorCode PetscDLLibraryRegister_weft_petsc(void) {
    PetscCall(PCRegister(TYPE_NAME, pc_create));
    return KSPRegister(TYPE_NAME, create);
}
