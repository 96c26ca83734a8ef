"""A petsc4py program: it solves with a file's matrix, and saves that with its right-hand side."""

import sys

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

folder = PETSc.Options().getString("folder")
a = PETSc.Mat().load(PETSc.Viewer().createBinary(f"{folder}/a.petsc", "r"))
wanted, b = a.createVecs()
wanted.array = range(*wanted.getOwnershipRange())
a.mult(wanted, b)
ksp, x = PETSc.KSP().create(), b.duplicate()
ksp.setOperators(a)
ksp.setTolerances(rtol=1e-12)
ksp.setFromOptions()
ksp.solve(b, x)
ksp.view()
assert (x - wanted).norm() < 1e-8
viewer = PETSc.Viewer().createBinary(f"{folder}/system.petsc", "w")
a.view(viewer)
b.view(viewer)
viewer.destroy()
