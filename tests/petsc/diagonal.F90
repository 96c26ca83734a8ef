! A Fortran program for PETSc, which solves diag(1, ..., 10) x = 1.
program diagonal
#include <petsc/finclude/petscksp.h>
    use petscksp
    implicit none
    Mat a
    Vec x, b
    KSP solver
    PetscInt row, first, last
    PetscScalar total
    PetscErrorCode code
    PetscInt, parameter :: rows = 10
    PetscScalar, parameter :: one = 1

    call PetscInitialize(code)
    call MatCreate(PETSC_COMM_WORLD, a, code)
    call MatSetSizes(a, PETSC_DECIDE, PETSC_DECIDE, rows, rows, code)
    call MatSetUp(a, code)
    call MatGetOwnershipRange(a, first, last, code)
    do row = first, last - 1
        call MatSetValue(a, row, row, one * (row + 1), INSERT_VALUES, code)
    end do
    call MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY, code)
    call MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY, code)
    call MatCreateVecs(a, x, b, code)
    call VecSet(b, one, code)
    call KSPCreate(PETSC_COMM_WORLD, solver, code)
    call KSPSetOperators(solver, a, a, code)
    call KSPSetFromOptions(solver, code)
    call KSPSolve(solver, b, x, code)
    call VecSum(x, total, code)
    if (first == 0) print '(a, f7.5)', 'x sums to ', total
    call KSPDestroy(solver, code)
    call PetscFinalize(code)
end program
