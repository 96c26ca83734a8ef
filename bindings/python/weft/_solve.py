"""Krylov solves."""

import ctypes
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy

from . import _api, _library
from ._arrays import HOST, TYPE_NAMES, Array, Family, dense, family_of, require, signature
from ._checks import check, names_of, number_of, or_else, text
from ._context import Handle
from ._errors import ArgumentError, DTypeError, NotConverged
from ._matrix import Matrix
from ._result import Level, Result

Monitor: TypeAlias = Callable[[int, float], object]

_solve_until_interrupt = _library.declare(
    "weft_solve_until_interrupt", ctypes.c_int, *[ctypes.c_void_p] * 5, library=_library.interrupt
)


class Solver:
    """A method and a preconditioner, planned once for a matrix and whatever values it gets.

    `method` is auto, cg, pipecg, bicgstab or gmres, and `precond` is auto, none, jacobi,
    block-jacobi, chebyshev, ilu or amg. Multigrid takes `coordinates`, with a row for each of this
    rank's nodes, or `near_null`, with a column for each vector.
    """

    def __init__(
        self,
        matrix: Matrix,
        *,
        method: str = "auto",
        precond: str = "auto",
        restart: int | None = None,
        block_size: int | None = None,
        degree: int | None = None,
        coordinates: Array = None,
        near_null: Array = None,
    ) -> None:
        if not isinstance(matrix, Matrix):
            raise DTypeError(f"the matrix is a {type(matrix).__name__}, not a weft.Matrix")
        create, pointer = _api.weft_solver_create, matrix._handle.pointer
        with matrix.context._lock, or_else(lambda: create(pointer, None, None)):
            preconds = names_of(_api.weft_precond_name)
            offered = [name for name in preconds if name != "callback"]
            options = _api.weft_solver_options(
                method=number_of("method", method, names_of(_api.weft_solver_method_name)),
                precond=preconds.index(offered[number_of("precond", precond, offered)]),
                restart=restart,
                block_size=block_size,
                degree=degree,
            )
            # The names keep the arrays alive until the library has read them.
            coordinates = _give_coordinates(options, matrix, coordinates)
            near_null = _give_near_null(options, matrix, near_null)
        self.matrix = matrix
        self._ended, self._has_result = _api.weft_solve_result(), False
        self._ended_at = ctypes.addressof(self._ended)
        self._handle = Handle(
            matrix.context, create, _api.weft_solver_destroy, pointer, options, needs=matrix._handle
        )

    @property
    def result(self) -> Result:
        """Of the last solve."""
        if not self._has_result:
            raise ArgumentError("the solver has not finished a solve")
        ended = self._ended
        row = ended.row if ended.row >= 0 else None
        reason, residuals = _REASONS[ended.reason], (ended.residual, ended.tolerance)
        return Result(reason, ended.iterations, *residuals, row, ended.scaled_residual)

    @property
    def description(self) -> str:
        """The method and the preconditioner in use, and why they were chosen."""
        with self.matrix.context._lock:
            info = self._info()
            return text(info.description + (b": " + info.why if info.why else b""))

    @property
    def levels(self) -> tuple[Level, ...]:
        """Of multigrid, from the finest on. Another preconditioner has none."""
        with self.matrix.context._lock:
            return tuple(self._level(number) for number in range(self._info().levels))

    @property
    def operator_complexity(self) -> float:
        """The entries of all levels of multigrid over those of the finest, or 0 without it."""
        with self.matrix.context._lock:
            return float(self._info().operator_complexity)

    def _info(self) -> _api.weft_solver_info:
        info = _api.weft_solver_info()
        check(_api.weft_solver_get_info(self._handle.pointer, info))
        return info

    def _level(self, number: int) -> Level:
        info = _api.weft_level_info()
        check(_api.weft_solver_get_level(self._handle.pointer, number, info))
        types = TYPE_NAMES[info.entry_type], TYPE_NAMES[info.vector_type]
        return Level(info.rows, info.entries, info.held_bytes, *types, info.block_size, info.ranks)

    def solve(
        self,
        b: Array,
        x0: Array = None,
        *,
        rtol: float | None = None,
        atol: float = 0,
        max_iterations: int | None = None,
        monitor: Monitor | None = None,
    ) -> Array:
        """Returns x with |b - A x| at most rtol |b| or atol, or raises NotConverged.

        `monitor(iteration, residual)` stops the solve by returning true. So does Ctrl-C.
        """
        matrix, where = self.matrix, self.matrix.context
        with where._lock:
            try:  # as or_else does, which is too slow here
                options = _options(rtol, atol, max_iterations, x0 is not None)
                known = matrix._checked.get((signature(b), None)) if x0 is None else None
                if known:
                    family, gpu = known
                else:
                    family, gpu, b = self._operands(b, x0)
                x = (
                    family.empty(b, matrix._y_shape, matrix._type)
                    if x0 is None
                    else family.copy(x0)
                )
            except Exception:
                self._send_empty()
                raise
            if gpu != HOST:
                where._follow(family)
            if monitor:
                status = self._watch(family.address(b), family.address(x), options, monitor)
            else:
                status = self._run(family.address(b), family.address(x), options)
            if status == _api.WEFT_ERR_NOT_CONVERGED:
                _library.raise_interruption()
                raise _not_converged(x, self.result)
            if status:
                check(status)
        return x

    def _send_empty(self) -> None:
        _api.weft_solve(self._handle.pointer, None, None, _REFUSED, None)

    def _operands(self, b: Array, x0: Array) -> tuple[Family, int, Array]:
        """Also gives b without gaps."""
        matrix = self.matrix
        family, gpu = matrix.context._locate("b", b)
        require("b", b, matrix._type, matrix._y_shape, family, gpu)
        if x0 is not None:
            require("x0", x0, matrix._type, matrix._y_shape, family, gpu)
        if not family.is_dense(b):
            return family, gpu, family.copy(b)
        matrix._checked[signature(b), None] = family, gpu  # x is split like b
        return family, gpu, b

    def _run(self, b: int, x: int, options: _api.weft_solve_options) -> int:
        is_main = threading.get_ident() == threading.main_thread().ident
        run = _solve_until_interrupt if is_main else _api.weft_solve
        self._has_result, where = False, self.matrix.context
        where._solves += 1
        try:
            status: int = run(self._handle.pointer, b, x, ctypes.addressof(options), self._ended_at)
        finally:
            where._solves -= 1
        self._has_result = not status or status == _api.WEFT_ERR_NOT_CONVERGED
        return status

    def _watch(self, b: int, x: int, options: _api.weft_solve_options, monitor: Monitor) -> int:
        """The monitor's exception stops the solve, and is raised afterwards."""
        failures: list[BaseException] = []

        def call(iteration: int, residual: float, _user: object) -> bool:
            try:
                return bool(failures or monitor(iteration, residual))
            except BaseException as failure:
                failures.append(failure)
                return True

        callback = _api.weft_monitor_fn(call)
        watched = _api.weft_solve_options.from_buffer_copy(options)
        watched.monitor = ctypes.cast(callback, ctypes.c_void_p)
        status = self._run(b, x, watched)
        if failures:
            raise failures.pop()
        return status


@lru_cache(maxsize=16, typed=True)
def _options(
    rtol: float | None, atol: float, most: int | None, has_guess: bool
) -> _api.weft_solve_options:
    return _api.weft_solve_options(rtol=rtol, atol=atol, max_iterations=most, has_guess=has_guess)


def _not_converged(x: Array, result: Result) -> NotConverged:
    """Apart, since a frame that names its own exception would keep x until the collector runs."""
    failure = NotConverged(text(_api.weft_last_error()))
    failure.x, failure.result = x, result
    return failure


_REASONS = names_of(_api.weft_reason_name)
_REFUSED = _api.weft_solve_options(size=0)


_COMPLEX = _api.WEFT_C128, _api.WEFT_C64
_DOUBLES = _api.WEFT_F64, _api.WEFT_C128


def _as_array(values: Any) -> Array:
    if hasattr(values, "toarray"):
        return values.toarray()
    return numpy.array(values) if isinstance(values, list | tuple) else values


def _is_complex(array: Array) -> bool:
    return "complex" in str(array.dtype)


def _as_vector(name: str, array: Array, kind: int) -> Array:
    """Converts as SciPy does, but never to fewer digits than the array has."""
    family = family_of(name, array)
    vector = array.reshape(-1) if array.ndim == 2 and array.shape[1] == 1 else array
    vector = numpy.asarray(vector).ravel() if isinstance(vector, numpy.matrix) else vector
    is_number = any(word in str(array.dtype) for word in ("int", "bool", "float", "complex"))
    loses = family.types.get(array.dtype) in _DOUBLES and kind not in _DOUBLES
    if loses or not is_number or (_is_complex(array) and kind not in _COMPLEX):
        return vector  # for the solver to refuse
    return family.convert(vector, kind)


def _as_table(name: str, values: Any, matrix: Matrix, by_columns: bool) -> tuple[Array, int]:
    """A table of doubles without gaps, and its address. A list is one column."""
    array = numpy.asarray(values) if isinstance(values, numpy.matrix) else _as_array(values)
    family, gpu = matrix.context._locate(name, array)
    if not any(word in str(array.dtype) for word in ("int", "float")):
        raise DTypeError(f"{name} has dtype {array.dtype}, but must be real")
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise ArgumentError(f"{name} has shape {tuple(array.shape)}, but must be a table")
    table = family.convert(array[:, None] if array.ndim == 1 else array, _api.WEFT_F64)
    table = dense(family, table.T if by_columns else table)
    if gpu != HOST:
        matrix.context._follow(family)
    return table, family.address(table)


def _give_coordinates(options: _api.weft_solver_options, matrix: Matrix, values: Any) -> Array:
    if values is None:
        return None
    table, options.coordinates = _as_table("coordinates", values, matrix, by_columns=False)
    if table.shape[1] > 3:
        raise ArgumentError(
            f"coordinates has shape {tuple(table.shape)}, but must have a row for each node"
            " and 1 to 3 columns"
        )
    options.nodes, options.dimensions = table.shape
    return table


def _give_near_null(options: _api.weft_solver_options, matrix: Matrix, values: Any) -> Array:
    if values is None:
        return None
    table, options.near_null = _as_table("near_null", values, matrix, by_columns=True)
    options.near_null_count, rows = table.shape
    if (rows,) != matrix._y_shape:
        raise ArgumentError(
            f"near_null has {rows} rows, but must have {matrix._y_shape[0]},"
            " and a column for each vector"
        )
    return table


def _plan_for(matrix: Any, b: Array) -> Matrix:
    """In double precision if b is, as SciPy would solve it."""
    if isinstance(matrix, Matrix):
        return matrix
    is_single = str(getattr(matrix, "dtype", "")) in ("float32", "complex64")
    if is_single and family_of("b", b).types.get(b.dtype) in _DOUBLES:
        matrix = matrix.astype(numpy.promote_types(matrix.dtype, numpy.float64))
    return Matrix(matrix)


def _solve_parts(solver: Solver, b: Array, x0: Array, atol: float, **options: Any) -> Array:
    """A complex b and a real matrix are two real systems."""
    kind, parts, failures = solver.matrix._type, [], []
    guesses = (None, None) if x0 is None else (x0.real, x0.imag if _is_complex(x0) else 0 * x0)
    for side, guess in zip((b.real, b.imag), guesses, strict=True):
        guess = None if guess is None else _as_vector("x0", guess, kind)
        try:
            parts.append(solver.solve(_as_vector("b", side, kind), guess, atol=atol / 2, **options))
        except NotConverged as failure:
            parts.append(failure.x)
            failures.append(failure)
    x = (parts[0] + 1j * parts[1]).reshape(b.shape)
    if failures:
        failures[0].x = x
        raise failures[0]
    return x


def solve(
    matrix: Any,
    b: Array,
    x0: Array = None,
    *,
    method: str = "auto",
    precond: str = "auto",
    rtol: float | None = None,
    atol: float = 0,
    max_iterations: int | None = None,
    monitor: Monitor | None = None,
    coordinates: Array = None,
    near_null: Array = None,
) -> Array:
    """Solves A x = b once, as Solver does. The matrix may be one that weft.Matrix takes.

    As in SciPy, b may be a list, a column, of integers, or complex where the matrix is real. x has
    the shape of b.
    """
    b, x0 = _as_array(b), _as_array(x0)
    solver = Solver(
        _plan_for(matrix, b),
        method=method,
        precond=precond,
        coordinates=coordinates,
        near_null=near_null,
    )
    options: dict[str, Any] = {"rtol": rtol, "max_iterations": max_iterations, "monitor": monitor}
    kind = solver.matrix._type
    has_parts = hasattr(b, "dtype") and _is_complex(b) and kind not in _COMPLEX
    solver.matrix.context._require_same(has_parts, b"whether b is complex")
    if has_parts:
        return _solve_parts(solver, b, x0, atol, **options)
    with or_else(solver._send_empty):
        side, guess = _as_vector("b", b, kind), None if x0 is None else _as_vector("x0", x0, kind)
    try:
        return solver.solve(side, guess, atol=atol, **options).reshape(b.shape)
    except NotConverged as failure:
        failure.x = failure.x.reshape(b.shape)
        raise
