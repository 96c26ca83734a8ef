"""cg, bicgstab, minres and gmres with the arguments and results of scipy.sparse.linalg's."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy

from ._arrays import Array
from ._errors import ArgumentError, NotConverged
from ._matrix import Matrix
from ._operator import as_function
from ._result import Result
from ._solver import Monitor, Solver

Callback: TypeAlias = Callable[[Any], object]

_BREAKDOWN = -10
_MAX_RESTART = 1000


def _as_vector(name: str, values: Any, rows: int) -> Array:
    vector = values if hasattr(values, "__cuda_array_interface__") else numpy.asarray(values)
    if vector.shape not in ((rows,), (rows, 1)):
        raise ArgumentError(f"{name} has shape {vector.shape}, but A has {rows} rows")
    return vector.reshape(-1)


def _common_dtype(*operands: Any) -> numpy.dtype[Any]:
    dtypes = [each.dtype for each in operands if getattr(each, "dtype", None) is not None]
    common = numpy.result_type(*dtypes)
    return common if common.char in "fdFD" else numpy.dtype("D" if common.kind == "c" else "d")


class _Problem:
    """SciPy's arguments, and the solves that they ask for."""

    def __init__(self, A: Any, b: Any, x0: Any, M: Any, rtol: float, atol: Any) -> None:
        if not isinstance(atol, int | float | numpy.number) or atol < 0:
            raise ArgumentError(f"atol is {atol!r}, but must be a real number, and not negative")
        A = numpy.asarray(A) if isinstance(A, list | numpy.matrix) else A
        if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
            raise ArgumentError(f"A has shape {A.shape}, but must be square")
        self.rows = A.rows.stop - A.rows.start if isinstance(A, Matrix) else A.shape[0]
        self.A, self.M = A, getattr(A, "psolve", None) if M is None else M
        b = _as_vector("b", b, self.rows)
        if isinstance(x0, str) and x0 == "Mb":
            x0 = b if self.M is None or isinstance(M, str) else as_function("M", self.M)(b.copy())
        x0 = None if x0 is None else _as_vector("x0", x0, self.rows)
        self.dtype = _common_dtype(A, b, x0, M if numpy.iscomplexobj(M) else None)
        self.b = b.astype(self.dtype, copy=False)
        self.x = None if x0 is None else x0.astype(self.dtype, copy=False)
        self.rtol, self.atol = (min(float(each), sys.float_info.max) for each in (rtol, atol))

    def plan(self, method: str, watches: bool, restart: int | None = None) -> Solver:
        """A GPU reports its iterations in batches, so a callback on host arrays takes the CPU."""
        A, is_on_host = self.A, isinstance(self.b, numpy.ndarray)
        calls_back = watches or not (self.M is None or isinstance(self.M, str))
        if hasattr(A, "tocsr"):
            device = "cpu" if is_on_host and calls_back else "auto"
            A = Matrix(A.astype(self.dtype, copy=False), device=device)
        elif isinstance(A, Matrix) and A.dtype != self.dtype and A.context.ranks == 1:
            A = A.matvec
        precond = "none" if self.M is None else self.M
        return Solver(A, method=method, precond=precond, restart=restart)

    def advance(self, solver: Solver, most: int, monitor: Monitor | None) -> Result:
        options: dict[str, Any] = {"rtol": self.rtol, "atol": self.atol, "max_iterations": most}
        try:
            self.x = solver.solve(self.b, self.x, monitor=monitor, **options)
        except NotConverged as failure:
            self.x = failure.x
        return solver.result


def _has_met(result: Result) -> bool:
    """SciPy's test, which does not scale the rows."""
    return result.residual <= result.tolerance or result.reason == "converged"


def _info(result: Result, most: int) -> int:
    if _has_met(result):
        return 0
    return _BREAKDOWN if result.reason in ("breakdown", "indefinite", "nan") else max(most, 1)


def _iterate(problem: _Problem, method: str, most: int, callback: Callback | None) -> Result:
    """CG adds each step to x an iteration late, and any method the last step of a restart."""
    solver, lag, told = problem.plan(method, callback is not None), method == "cg", 0

    def monitor(iteration: int, _residual: float) -> None:
        nonlocal told
        if callback and iteration - lag > told:
            told += 1
            callback(solver._iterate)

    result = problem.advance(solver, most, monitor if callback else None)
    if callback and result.iterations > told:
        callback(problem.x)
    return result


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Array, int]:
    """As SciPy's cg. M may also name one of Weft's preconditioners, such as "auto" or "amg"."""
    problem = _Problem(A, b, x0, M, rtol, atol)
    most = 10 * problem.A.shape[0] if maxiter is None else maxiter
    result = _iterate(problem, "cg", most, callback)
    if result.reason == "indefinite":  # SciPy's goes on, and often converges
        method = "minres" if problem.M is None else "gmres"
        result = _iterate(problem, method, most - result.iterations, callback)
    return problem.x, _info(result, most)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Array, int]:
    """As SciPy's bicgstab. M may also name one of Weft's preconditioners."""
    problem = _Problem(A, b, x0, M, rtol, atol)
    most = 10 * problem.A.shape[0] if maxiter is None else maxiter
    result = _iterate(problem, "bicgstab", most, callback)
    return problem.x, _info(result, most)


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Array, int]:
    """As SciPy's minres, but rtol bounds |b - A x| / |b|, as it does for the other methods."""
    problem = _Problem(A, b, x0, M, rtol, 0)
    multiply = as_function("A", problem.A)
    if check:
        y = multiply(problem.b)
        if not numpy.isclose(complex(y.conj() @ y), complex(problem.b.conj() @ multiply(y))):
            raise ArgumentError("A is not symmetric")
    most = 5 * problem.A.shape[0] if maxiter is None else maxiter
    if shift:
        problem.A = lambda x: multiply(x) - shift * x
    result = _iterate(problem, "minres", most, callback)
    if show:
        print(
            f"MINRES: {result.reason} after {result.iterations} iterations, {result.residual:.3g}"
        )
    return problem.x, 0 if result.reason == "inconsistent" else _info(result, most)


def _gmres_by_cycles(
    problem: _Problem, solver: Solver, restart: int, cycles: int, callback: Callback
) -> int:
    for _ in range(cycles):
        result = problem.advance(solver, restart, None)
        if result.iterations:
            callback(problem.x)
        if _has_met(result):
            return 0
    return max(cycles, 1)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    callback_type: str | None = None,
) -> tuple[Array, int]:
    """As SciPy's gmres. It preconditions from the right, so a callback is told the plain residual.
    M may also name one of Weft's preconditioners."""
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ArgumentError(f"callback_type is {callback_type!r}, not x, pr_norm or legacy")
    if callback and callback_type is None:
        message = (
            'gmres called without specifying `callback_type`; it takes "legacy", as SciPy does'
        )
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    problem = _Problem(A, b, x0, M, rtol, atol)
    rows = problem.A.shape[0]
    restart = max(1, min(20 if restart is None else restart, rows, _MAX_RESTART))
    most = 10 * rows if maxiter is None else maxiter
    solver = problem.plan("gmres", False, restart)
    if callback and callback_type == "x":
        info = _gmres_by_cycles(problem, solver, restart, most, callback)
        return problem.x, info

    def monitor(iteration: int, residual: float) -> None:
        if callback and iteration > 0:
            callback(numpy.float64(residual))

    counts_cycles = not callback or callback_type == "pr_norm"
    limit = most * restart if counts_cycles else most
    result = problem.advance(solver, limit, monitor if callback else None)
    return problem.x, _info(result, most)
