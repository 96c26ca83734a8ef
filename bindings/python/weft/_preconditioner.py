"""A preconditioner alone, for another library's iteration."""

from typing import Any

import numpy

from . import _api
from ._arrays import HOST, Array
from ._checks import check, or_else
from ._errors import DTypeError
from ._matrix import Matrix
from ._solver import Solver


class _Owner(Solver):
    _create = staticmethod(_api.weft_solver_create_preconditioner)


class Preconditioner:
    """One cycle of multigrid, or another `precond`, as a linear operator: M @ r is close to the
    solution of A z = r. SciPy's solvers take it as their M.

    It takes the keywords of Solver, and follows the matrix's set_values.
    """

    matrix: Matrix
    shape: tuple[int, int]
    dtype: Any

    def __init__(self, matrix: Any, **choices: Any) -> None:
        if not isinstance(matrix, Matrix) and not hasattr(matrix, "tocsr"):
            raise DTypeError(f"the matrix is a {type(matrix).__name__}, but must be a sparse one")
        self._solver = _Owner(matrix, **choices)
        self.matrix = self._solver.matrix
        self.shape, self.dtype = self.matrix.shape, self.matrix.dtype

    def __matmul__(self, r: Array) -> Array:
        """Applies it to a vector of this rank's rows, or to each column of a NumPy array."""
        if isinstance(r, numpy.ndarray) and r.ndim == 2 and r.shape[1] > 1:
            return numpy.column_stack([self @ column for column in r.T])
        solver, apply = self._solver, _api.weft_solver_precondition
        where, pointer = solver._where, solver._handle.pointer
        with where._lock:
            with or_else(lambda: apply(pointer, None, None)):
                is_column = getattr(r, "shape", ())[1:] == (1,)
                family, gpu, packed = solver._operands(r[:, 0] if is_column else r, None)
                z = family.empty(packed, packed.shape, solver._type)
            if gpu != HOST:
                where._follow(family)
            check(apply(pointer, family.address(packed), family.address(z)))
        return z.reshape(r.shape)

    def matvec(self, r: Any) -> Array:
        """For SciPy's LinearOperator. It converts r to the matrix's precision, as SciPy expects."""
        r = numpy.asarray(r)
        if r.dtype.kind == "c" and self.dtype.kind != "c":
            return self.matvec(r.real) + 1j * self.matvec(r.imag)
        return self @ r.astype(self.dtype, copy=False)
