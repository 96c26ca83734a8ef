/* The plug-in as a PETSc program sees it. PETSc's own products check each result. */
#include <petscksp.h>

#define EXPECT(condition) PetscCheck(condition, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%s", #condition)
#define TRY PetscCall

/* A square of nodes, whose unknowns are coupled. */
typedef struct model {
    MatType type;
    PetscInt side, unknowns, reach;
    PetscReal shift, skew;
    PetscBool floats;
} model;

static PetscErrorCode add_block(Mat a, const model *m, PetscInt row, PetscInt column, PetscReal v) {
    PetscScalar block[9];
    for (PetscInt i = 0; i < m->unknowns * m->unknowns; i++)
        block[i] = v * (i % (m->unknowns + 1) == 0 ? 1 : 0.2);
    return MatSetValuesBlocked(a, 1, &row, 1, &column, block, ADD_VALUES);
}

static PetscErrorCode fill(Mat a, const model *m) {
    PetscInt first, end;
    TRY(MatGetOwnershipRange(a, &first, &end));
    TRY(MatZeroEntries(a));
    for (PetscInt node = first / m->unknowns; node < end / m->unknowns; node++) {
        TRY(add_block(a, m, node, node, m->shift));
        for (PetscInt link = 0; link < 4 * m->reach; link++) {
            PetscInt step = (link % 2 ? -1 : 1) * (1 + link / 4);
            PetscInt i = node % m->side + (link & 2 ? 0 : step);
            PetscInt j = node / m->side + (link & 2 ? step : 0);
            PetscBool is_inside = i >= 0 && j >= 0 && i < m->side && j < m->side;
            TRY(add_block(a, m, node, node, is_inside || !m->floats ? 1 : 0));
            if (is_inside)
                TRY(add_block(a, m, node, j * m->side + i, -1 + m->skew * (PetscReal)step));
        }
    }
    TRY(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

/* The second rank gets no rows. */
static PetscErrorCode make(const model *m, Mat *a) {
    PetscMPIInt rank, ranks;
    PetscInt nodes = m->side * m->side, lengths[4096];
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscInt own = ranks < 3 ? PETSC_DECIDE : rank == 0 ? 7 : rank == 2 ? nodes - 7 : 0;
    TRY(PetscSplitOwnership(PETSC_COMM_WORLD, &own, &nodes));
    for (PetscInt i = 0; i < own; i++)
        lengths[i] = PetscMin(9, own);
    TRY(MatCreate(PETSC_COMM_WORLD, a));
    TRY(MatSetSizes(*a, own * m->unknowns, own * m->unknowns, PETSC_DETERMINE, PETSC_DETERMINE));
    TRY(MatSetType(*a, m->type));
    TRY(MatXAIJSetPreallocation(*a, m->unknowns, lengths, lengths, lengths, lengths));
    TRY(MatSetOption(*a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    if (strcmp(m->type, MATSBAIJ) == 0)
        TRY(MatSetOption(*a, MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
    return fill(*a, m);
}

typedef struct problem {
    Mat a;
    Vec x, b;
    KSP ksp;
    /* Of the last solve. */
    KSPConvergedReason reason;
    PetscInt iterations;
    PetscReal residual, norm_b;
} problem;

/* The options go under a prefix. */
static PetscErrorCode open_problem(model m, const char *options, problem *p) {
    TRY(make(&m, &p->a));
    TRY(MatCreateVecs(p->a, &p->x, &p->b));
    TRY(VecSetRandom(p->b, NULL));
    TRY(PetscOptionsClear(NULL));
    TRY(PetscOptionsPrefixPush(NULL, "my_"));
    TRY(PetscOptionsInsertString(NULL, "-ksp_rtol 1e-11"));
    TRY(PetscOptionsSetValue(NULL, "-weft_device", getenv("WEFT_DEVICE")));
    TRY(PetscOptionsInsertString(NULL, options));
    TRY(PetscOptionsPrefixPop(NULL));
    TRY(KSPCreate(PETSC_COMM_WORLD, &p->ksp));
    TRY(KSPSetOptionsPrefix(p->ksp, "my_"));
    TRY(KSPSetOperators(p->ksp, p->a, p->a));
    return KSPSetFromOptions(p->ksp);
}

static PetscErrorCode close_problem(problem *p) {
    TRY(KSPDestroy(&p->ksp));
    TRY(VecDestroy(&p->x));
    TRY(VecDestroy(&p->b));
    return MatDestroy(&p->a);
}

static PetscErrorCode solve_either(problem *p, PetscBool is_transposed) {
    Vec r;
    TRY((is_transposed ? KSPSolveTranspose : KSPSolve)(p->ksp, p->b, p->x));
    TRY(KSPGetConvergedReason(p->ksp, &p->reason));
    TRY(KSPGetIterationNumber(p->ksp, &p->iterations));
    TRY(VecDuplicate(p->b, &r));
    TRY((is_transposed ? MatMultTranspose : MatMult)(p->a, p->x, r));
    TRY(VecAXPY(r, -1, p->b));
    TRY(VecNorm(r, NORM_2, &p->residual));
    TRY(VecNorm(p->b, NORM_2, &p->norm_b));
    return VecDestroy(&r);
}

static PetscErrorCode solve(problem *p) {
    return solve_either(p, PETSC_FALSE);
}

static PetscErrorCode solve_within(problem *p, PetscInt most) {
    TRY(solve(p));
    EXPECT(p->reason == KSP_CONVERGED_RTOL && p->iterations <= most);
    EXPECT(p->residual < 1e-9 * p->norm_b);
    return 0;
}

static PetscErrorCode expect_in_view(const problem *p, const char *words) {
    char path[] = "/tmp/weft-view-XXXXXX", text[1 << 14] = "";
    PetscViewer viewer;
    PetscMPIInt rank;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    FILE *file = fdopen(mkstemp(path), "w+");
    EXPECT(file && remove(path) == 0);
    TRY(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
    TRY(KSPView(p->ksp, viewer));
    TRY(PetscViewerDestroy(&viewer));
    rewind(file);
    size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    PetscCheck(rank > 0 || (length > 0 && strstr(text, words)), PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "no '%s' in %s", words, text);
    return 0;
}

static const model plain = {MATAIJ, 40, 1, 1, 0, 0, PETSC_FALSE};

static PetscErrorCode each_type_is_solved(const char *options) {
    static const MatType types[] = {MATAIJ, MATBAIJ, MATSBAIJ};
    for (int i = 0; i < 3; i++) {
        problem p;
        TRY(open_problem((model){types[i], 30, 3, .reach = 1}, options, &p));
        TRY(solve_within(&p, 30));
        TRY(expect_in_view(&p, "node's 3 unknowns"));
        TRY(expect_in_view(&p, getenv("WEFT_DEVICE")));
        TRY(close_problem(&p));
    }
    return 0;
}

static PetscErrorCode replace_matrix(problem *p, const model *m) {
    TRY(MatDestroy(&p->a));
    TRY(make(m, &p->a));
    return KSPSetOperators(p->ksp, p->a, p->a);
}

static PetscErrorCode only_a_new_pattern_is_planned(const char *options) {
    model m = plain;
    problem p;
    TRY(open_problem(m, options, &p));
    TRY(solve_within(&p, 30));
    TRY(solve_within(&p, 30));
    m.shift = 0.1;
    TRY(fill(p.a, &m));
    TRY(solve_within(&p, 30));
    m.shift = 0.2;
    TRY(replace_matrix(&p, &m));
    TRY(solve_within(&p, 30));
    TRY(expect_in_view(&p, "plans: 1, updates of the values: 2"));
    m.reach = 2;
    TRY(fill(p.a, &m));
    TRY(solve_within(&p, 30));
    TRY(expect_in_view(&p, "plans: 2, updates of the values: 2"));
    return close_problem(&p);
}

static PetscErrorCode a_change_without_a_new_state_is_noticed(void) {
    model m = plain;
    problem p;
    Mat other;
    m.shift = 1;
    TRY(open_problem(plain, "-ksp_type weft", &p));
    TRY(make(&m, &other));
    TRY(MatSetOption(p.a, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
    TRY(MatStoreValues(p.a));
    TRY(solve_within(&p, 200));
    TRY(MatAXPY(p.a, 2, other, SAME_NONZERO_PATTERN));
    TRY(solve_within(&p, 200));
    TRY(MatRetrieveValues(p.a));
    TRY(solve_within(&p, 200));
    TRY(solve_within(&p, 200));
    TRY(expect_in_view(&p, "plans: 1, updates of the values: 2"));
    TRY(MatDestroy(&other));
    return close_problem(&p);
}

static PetscErrorCode the_transpose_is_solved(const char *options) {
    model m = plain;
    problem p;
    m.skew = 0.1;
    TRY(open_problem(m, options, &p));
    for (int round = 0; round < 2; round++, m.shift++) {
        TRY(fill(p.a, &m));
        TRY(solve_either(&p, PETSC_TRUE));
        EXPECT(p.reason > 0 && p.residual < 1e-9 * p.norm_b);
        TRY(solve_within(&p, 60));
    }
    return close_problem(&p);
}

/* MatZeroRows leaves the columns, and so an unsymmetric matrix. */
static PetscErrorCode cg_copes_with_dirichlet_rows(void) {
    PetscInt first, end;
    problem p;
    TRY(open_problem(plain, "-ksp_type cg -pc_type weft", &p));
    TRY(MatGetOwnershipRange(p.a, &first, &end));
    TRY(VecScale(p.b, 1e-3));
    PetscInt walls[1600], count = 0;
    for (PetscInt row = first; row < end; row++)
        if (row % 40 % 39 == 0 || row / 40 % 39 == 0) {
            walls[count++] = row;
            TRY(VecSetValue(p.b, row, 4, INSERT_VALUES));
        }
    TRY(VecAssemblyBegin(p.b));
    TRY(VecAssemblyEnd(p.b));
    TRY(MatZeroRows(p.a, count, walls, 4, NULL, NULL));
    TRY(solve_within(&p, 25));
    TRY(MatScale(p.a, 3));
    TRY(solve_within(&p, 25));
    return close_problem(&p);
}

static PetscErrorCode hints_reach_multigrid(const char *options) {
    PetscReal places[2 * 30 * 30];
    PetscInt first, end;
    MatNullSpace constant;
    problem p;
    PC pc;
    TRY(open_problem((model){MATAIJ, 30, 2, .reach = 1}, options, &p));
    TRY(MatGetOwnershipRange(p.a, &first, &end));
    for (PetscInt row = first; row < end; row++)
        places[row - first] = (PetscReal)(row % 2 ? row / 2 % 30 : row / 60);
    TRY(KSPGetPC(p.ksp, &pc));
    TRY(PCSetCoordinates(pc, 2, (end - first) / 2, places));
    TRY(solve_within(&p, 30));
    TRY(expect_in_view(&p, "for 3 near-null vectors"));
    TRY(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constant));
    TRY(MatSetNearNullSpace(p.a, constant));
    TRY(MatNullSpaceDestroy(&constant));
    TRY(MatScale(p.a, 2));
    TRY(solve_within(&p, 200));
    TRY(expect_in_view(&p, "for 1 near-null vector"));
    return close_problem(&p);
}

static PetscErrorCode open_floating(const char *options, problem *p, MatNullSpace *constant) {
    model m = plain;
    m.floats = PETSC_TRUE;
    TRY(open_problem(m, options, p));
    TRY(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, constant));
    TRY(MatSetNullSpace(p->a, *constant));
    return MatNullSpaceDestroy(&(MatNullSpace){*constant});
}

static PetscErrorCode a_null_space_is_kept_out(const char *options) {
    MatNullSpace constant;
    PetscScalar sum;
    problem p;
    TRY(open_floating(options, &p, &constant));
    TRY(MatNullSpaceRemove(constant, p.b));
    TRY(solve_within(&p, 30));
    TRY(VecSum(p.x, &sum));
    EXPECT(PetscAbsScalar(sum) < 1e-8);
    return close_problem(&p);
}

static PetscErrorCode an_inconsistent_system_is_told_apart(void) {
    MatNullSpace constant;
    PetscScalar sum;
    problem p;
    TRY(open_floating("-ksp_type weft", &p, &constant));
    TRY(solve(&p));
    TRY(VecSum(p.b, &sum));
    EXPECT(p.reason > 0 && p.reason != KSP_CONVERGED_RTOL);
    EXPECT(PetscAbsReal(p.residual - PetscAbsScalar(sum) / 40) < 1e-8);
    TRY(MatSetNullSpace(p.a, NULL));
    TRY(solve(&p));
    EXPECT(p.reason == KSP_DIVERGED_BREAKDOWN);
    TRY(expect_in_view(&p, "failure: "));
    return close_problem(&p);
}

static PetscErrorCode tolerances_and_guesses_are_kept(void) {
    const PetscReal *history;
    PetscInt count;
    problem p;
    TRY(open_problem(plain, "-ksp_type weft -ksp_max_it 5 -pc_type lu", &p));
    TRY(KSPSetResidualHistory(p.ksp, NULL, 100, PETSC_TRUE));
    TRY(solve(&p));
    TRY(KSPGetResidualHistory(p.ksp, &history, &count));
    EXPECT(p.reason == KSP_DIVERGED_ITS && p.iterations == 5 && count == 6);
    EXPECT(PetscAbsReal(history[0] / p.norm_b - 1) < 1e-12);
    TRY(KSPSetTolerances(p.ksp, 1e-30, 1e-3, PETSC_DEFAULT, 1000));
    TRY(solve(&p));
    EXPECT(p.reason == KSP_CONVERGED_ATOL && p.residual <= 1e-3 && p.residual > 1e-4);
    TRY(KSPSetInitialGuessNonzero(p.ksp, PETSC_TRUE));
    TRY(KSPSetTolerances(p.ksp, 1e-3, 0, PETSC_DEFAULT, 1000));
    TRY(solve(&p));
    EXPECT(p.reason == KSP_CONVERGED_RTOL && p.iterations == 0);
    TRY(KSPConvergedDefaultSetUIRNorm(p.ksp));
    TRY(solve(&p));
    EXPECT(p.residual <= 1e-6 && p.residual > 1e-8);
    return close_problem(&p);
}

static PetscErrorCode a_fault_of_the_values_is_survived(const char *options) {
    model m = plain;
    problem p;
    m.shift = INFINITY;
    TRY(open_problem(m, options, &p));
    TRY(KSPSolve(p.ksp, p.b, p.x));
    TRY(KSPGetConvergedReason(p.ksp, &p.reason));
    EXPECT(p.reason == KSP_DIVERGED_NANORINF || p.reason == KSP_DIVERGED_PC_FAILED);
    TRY(fill(p.a, &plain));
    TRY(KSPSetOperators(p.ksp, p.a, p.a));
    TRY(solve_within(&p, 30));
    return close_problem(&p);
}

static PetscErrorCode a_vector_of_another_size_is_refused(void) {
    problem p;
    Vec shorter;
    TRY(open_problem(plain, "-ksp_type weft", &p));
    TRY(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, 100, &shorter));
    TRY(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    PetscErrorCode error = KSPSolve(p.ksp, p.b, shorter);
    TRY(PetscPopErrorHandler());
    EXPECT(error == PETSC_ERR_ARG_SIZ);
    TRY(VecDestroy(&shorter));
    return close_problem(&p);
}

static PetscErrorCode the_pc_takes_its_options_once_the_ksp_has_changed(void) {
    problem p;
    TRY(open_problem(plain, "-ksp_type weft -weft_precond jacobi", &p));
    TRY(PetscOptionsSetValue(NULL, "-my_ksp_type", "gmres"));
    TRY(KSPSetType(p.ksp, KSPGMRES));
    TRY(KSPSetFromOptions(p.ksp));
    TRY(solve(&p));
    TRY(expect_in_view(&p, "Jacobi"));
    return close_problem(&p);
}

static PetscErrorCode test_multigrid(void) {
    static const char *const ways[] = {"-ksp_type weft -weft_precond amg", "-pc_type weft"};
    for (int way = 0; way < 2; way++) {
        TRY(each_type_is_solved(ways[way]));
        TRY(only_a_new_pattern_is_planned(ways[way]));
        TRY(the_transpose_is_solved(ways[way]));
        TRY(hints_reach_multigrid(ways[way]));
        TRY(a_null_space_is_kept_out(ways[way]));
        TRY(a_fault_of_the_values_is_survived(ways[way]));
    }
    return cg_copes_with_dirichlet_rows();
}

int main(int argc, char **argv) {
    TRY(PetscInitialize(&argc, &argv, NULL, NULL));
    if (PetscDefined(USE_COMPLEX))
        TRY(the_transpose_is_solved("-ksp_type weft -weft_precond ilu"));
    else
        TRY(test_multigrid());
    TRY(a_change_without_a_new_state_is_noticed());
    TRY(an_inconsistent_system_is_told_apart());
    TRY(tolerances_and_guesses_are_kept());
    TRY(the_pc_takes_its_options_once_the_ksp_has_changed());
    TRY(a_vector_of_another_size_is_refused());
    TRY(PetscPrintf(PETSC_COMM_WORLD, "all passed\n"));
    return PetscFinalize();
}
