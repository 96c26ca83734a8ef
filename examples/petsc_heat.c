/* A plain PETSc program, with no word of Weft in its code: steady heat flow in a cube whose
 * conductivity rises with the temperature, by Newton's method. docs/petsc.md runs it with Weft:
 *
 *     mpicc petsc_heat.c $(pkg-config --cflags --libs PETSc) -o petsc_heat
 *     mpirun -n 2 ./petsc_heat -dll_append PREFIX/lib/libweft_petsc.so -ksp_type weft */
#include <petscdmda.h>
#include <petscsnes.h>

static const int steps[6][3] = {{-1, 0, 0}, {1, 0, 0},  {0, -1, 0},
                                {0, 1, 0},  {0, 0, -1}, {0, 0, 1}};

static MatStencil beside(MatStencil cell, int side) {
    return (MatStencil){cell.k + steps[side][0], cell.j + steps[side][1], cell.i + steps[side][2],
                        0};
}

static PetscBool is_inside(const DMDALocalInfo *grid, MatStencil c) {
    return c.i >= 0 && c.j >= 0 && c.k >= 0 && c.i < grid->mx && c.j < grid->my && c.k < grid->mz;
}

static MatStencil cell_number(const DMDALocalInfo *grid, PetscInt n) {
    return (MatStencil){grid->zs + n / grid->xm / grid->ym, grid->ys + n / grid->xm % grid->ym,
                        grid->xs + n % grid->xm, 0};
}

/* With the conductivity 1 + u, the flux is the gradient of u + u^2 / 2. The walls are at 0. */
static PetscScalar potential(const DMDALocalInfo *grid, PetscScalar ***u, MatStencil c) {
    return is_inside(grid, c) ? u[c.k][c.j][c.i] * (1 + u[c.k][c.j][c.i] / 2) : 0;
}

static PetscErrorCode residual(DMDALocalInfo *grid, void *temperature, void *result, void *unused) {
    PetscScalar ***u = temperature, ***f = result;
    PetscReal h = 1 / (PetscReal)(grid->mx + 1);
    (void)unused;
    for (PetscInt n = 0; n < grid->xm * grid->ym * grid->zm; n++) {
        MatStencil c = cell_number(grid, n);
        f[c.k][c.j][c.i] = 6 * potential(grid, u, c) - 10 * h * h;
        for (int side = 0; side < 6; side++)
            f[c.k][c.j][c.i] -= potential(grid, u, beside(c, side));
    }
    return 0;
}

static PetscErrorCode jacobian(DMDALocalInfo *grid, void *temperature, Mat applied, Mat j,
                               void *unused) {
    PetscScalar ***u = temperature;
    (void)unused;
    for (PetscInt n = 0; n < grid->xm * grid->ym * grid->zm; n++) {
        MatStencil c = cell_number(grid, n), columns[7] = {c};
        PetscScalar values[7] = {6 * (1 + u[c.k][c.j][c.i])};
        PetscInt count = 1;
        for (int side = 0; side < 6; side++) {
            MatStencil next = columns[count] = beside(c, side);
            if (is_inside(grid, next))
                values[count++] = -(1 + u[next.k][next.j][next.i]);
        }
        PetscCall(MatSetValuesStencil(j, 1, &c, count, columns, values, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(j, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(j, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyBegin(applied, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(applied, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv) {
    DM grid;
    SNES snes;
    Vec u;
    PetscReal hottest;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                           DMDA_STENCIL_STAR, 31, 31, 31, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE,
                           1, 1, NULL, NULL, NULL, &grid));
    PetscCall(DMSetFromOptions(grid));
    PetscCall(DMSetUp(grid));
    PetscCall(DMDASNESSetFunctionLocal(grid, INSERT_VALUES, residual, NULL));
    PetscCall(DMDASNESSetJacobianLocal(grid, jacobian, NULL));
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(SNESSetDM(snes, grid));
    PetscCall(SNESSetErrorIfNotConverged(snes, PETSC_TRUE));
    PetscCall(SNESSetFromOptions(snes));
    PetscCall(DMCreateGlobalVector(grid, &u));
    PetscCall(SNESSolve(snes, NULL, u));
    PetscCall(VecNorm(u, NORM_INFINITY, &hottest));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "the middle is at %.6f\n", (double)hottest));
    PetscCall(VecDestroy(&u));
    PetscCall(SNESDestroy(&snes));
    PetscCall(DMDestroy(&grid));
    return PetscFinalize();
}
