"""Solvers, which are planned once and solve often."""

import ctypes
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

from . import _api, _hints, _library
from ._arrays import (
    HOST,
    TYPE_NAMES,
    Array,
    Family,
    dense,
    family_of,
    require,
    signature,
    type_among,
)
from ._checks import check, names_of, number_of, or_else, text
from ._context import Context, Handle, context_of_object
from ._errors import ArgumentError, NotConverged
from ._matrix import Matrix
from ._operator import Callback
from ._result import Level, Result

Monitor: TypeAlias = Callable[[int, float], object]

_VALUES = _api.WEFT_F64, _api.WEFT_F32, _api.WEFT_C128, _api.WEFT_C64
_ONE_VECTOR = -1  # in place of a number of columns

_solve_until_interrupt = _library.declare(
    "weft_solve_until_interrupt",
    ctypes.c_int,
    ctypes.c_void_p,
    ctypes.c_int,
    *[ctypes.c_void_p] * 4,
    library=_library.interrupt,
)


def _solve(solver: Any, columns: int, *arguments: int) -> int:
    if columns == _ONE_VECTOR:
        return int(_api.weft_solve(solver, *arguments))
    return int(_api.weft_solve_several(solver, columns, _api.WEFT_ORDER_C, *arguments))


class Solver:
    """A method and a preconditioner, planned once for a matrix and whatever values it gets.

    `matrix` is a weft.Matrix or one that weft.Matrix takes; or an operator: a LinearOperator, a
    dense array or a callable. An operator is planned by its first b, on that array's device and the
    ranks of `comm`, and `symmetric` lets the automatic choice take CG for it.

    `method` is auto, cg, pipecg, bicgstab, gmres, fgmres or minres. `precond` is auto, none,
    jacobi, block-jacobi, chebyshev, ilu, amg, direct or schur; or an operator close to the inverse.
    Multigrid takes `coordinates`, with a row for each of this rank's nodes, or `near_null`, with a
    column for each vector. `null_space` has such columns too, and `fields` is 1 in the row of each
    constraint of a saddle point.
    """

    matrix: Any  # a weft.Matrix, or the operator
    _create = staticmethod(_api.weft_solver_create)

    def __init__(
        self,
        matrix: Any,
        *,
        method: str = "auto",
        precond: Any = "auto",
        restart: int | None = None,
        block_size: int | None = None,
        degree: int | None = None,
        coordinates: Array = None,
        near_null: Array = None,
        null_space: Array = None,
        fields: Any = None,
        symmetric: bool = False,
        comm: Any = None,
    ) -> None:
        self.matrix = Matrix(matrix, comm=comm) if hasattr(matrix, "tocsr") else matrix
        self._is_operator = not isinstance(self.matrix, Matrix)
        self._callbacks = [Callback("the operator", matrix)] if self._is_operator else []
        self._choices = method, precond, restart, block_size, degree
        self._hints = coordinates, near_null, null_space, fields
        self._symmetric, self._comm, self._planned_for = symmetric, comm, None
        self._ended, self._has_result = (_api.weft_solve_result * 1)(), False
        self._one = (_api.weft_solve_result * 1)(_api.weft_solve_result())
        self._like: Array = None  # its callbacks' vectors, in a graph
        self._iterate: Array = None  # x, while a monitor watches
        if not self._is_operator:
            self._plan_for_matrix(self.matrix)

    def _make_options(self) -> tuple[_api.weft_solver_options, list[Array]]:
        """Also gives the arrays that they point to."""
        method, precond, restart, block_size, degree = self._choices
        options = _api.weft_solver_options(
            method=number_of("method", method, names_of(_api.weft_solver_method_name)),
            restart=restart,
            block_size=block_size,
            degree=degree,
        )
        if isinstance(precond, str):
            preconds = names_of(_api.weft_precond_name)
            offered = [name for name in preconds if name != "callback"]
            options.precond = preconds.index(offered[number_of("precond", precond, offered)])
        else:
            self._callbacks[self._is_operator :] = [Callback("the preconditioner", precond)]
            options.precondition = self._callbacks[-1].address
        where, (rows,), kind = self._where, self._shape, self._type
        givers: list[Callable[[Any], Array]] = [
            lambda values: _hints.give_coordinates(options, where, values),
            lambda values: _hints.give_near_null(options, where, values, rows),
            lambda values: _hints.give_null_space(options, where, values, rows, kind),
            lambda values: _hints.give_fields(options, values, rows),
        ]
        pairs = zip(givers, self._hints, strict=True)
        return options, [give(values) for give, values in pairs if values is not None]

    def _plan_for_matrix(self, matrix: Matrix) -> None:
        create, pointer = self._create, matrix._handle.pointer
        self._where: Context = matrix.context
        self._type, self._shape, self._checked = matrix._type, matrix._y_shape, matrix._checked
        with self._where._lock, or_else(lambda: create(pointer, None, None)):
            options, _arrays = self._make_options()
        self._handle = Handle(
            self._where, create, _api.weft_solver_destroy, pointer, options, needs=matrix._handle
        )
        self._hints = None, None, None, None

    def _plan_for_operator(self, b: Array, where: Context | None = None) -> None:
        """Collective, whenever b is of another kind than before."""
        family = family_of("b", b)
        kind, gpu, rows = type_among("b", b, *_VALUES), family.gpu(b), tuple(b.shape[:1])
        shape = tuple(getattr(self.matrix, "shape", rows * 2))
        if self._comm is None and shape != rows * 2 or not rows:
            raise ArgumentError(
                f"the operator has shape {shape} and b has {tuple(b.shape)}, but the operator must"
                " be square, with b's rows"
            )
        if self._planned_for == (kind, gpu, rows) and where in (None, self._where):
            return
        where = where or context_of_object("cpu" if gpu == HOST else f"cuda:{gpu}", self._comm)
        self._where, self._type, self._shape, self._checked = where, kind, rows, {}
        self._planned_for = None
        create, destroy = _api.weft_solver_create_for_operator, _api.weft_solver_destroy
        with where._lock, or_else(lambda: create(where._handle, None, None, None)):
            options, _arrays = self._make_options()
        operator = _api.weft_linear_operator(
            rows=rows[0], type=kind, is_symmetric=bool(self._symmetric)
        )
        operator.apply = self._callbacks[0].address
        self._handle = Handle(where, create, destroy, where._handle, operator, options)
        self._planned_for = kind, gpu, rows  # type: ignore[assignment]

    @property
    def results(self) -> tuple[Result, ...]:
        """Of each column of the last solve."""
        if not self._has_result:
            raise ArgumentError("the solver has not finished a solve")
        return tuple(map(result_of, self._ended))

    @property
    def result(self) -> Result:
        """Of the last solve: its first column that fell short, or else the worst."""
        results = self.results or (Result("converged", 0, 0, 0, None, 0),)
        short = [each for each in results if each.reason != "converged"]
        return short[0] if short else max(results, key=lambda each: each.residual)

    @property
    def description(self) -> str:
        """The method and the preconditioner in use, and why they were chosen."""
        with self._lock():
            info = self._info()
            return text(info.description + (b": " + info.why if info.why else b""))

    @property
    def levels(self) -> tuple[Level, ...]:
        """Of multigrid, from the finest on. Another preconditioner has none."""
        with self._lock():
            return tuple(self._level(number) for number in range(self._info().levels))

    @property
    def operator_complexity(self) -> float:
        """The entries of all levels of multigrid over those of the finest, or 0 without it."""
        with self._lock():
            return float(self._info().operator_complexity)

    def _lock(self) -> Any:
        if self._is_operator and not self._planned_for:
            raise ArgumentError("an operator's solver is planned by its first solve")
        return self._where._lock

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
        """Returns x with |b - A x| at most rtol |b| or atol, or raises NotConverged. b is a vector,
        or has a column for each right-hand side.

        `monitor(iteration, residual)` stops the solve by returning true. So does Ctrl-C.
        """
        if self._is_operator:
            self._plan_for_operator(b)
        where = self._where
        with where._lock:
            columns = b.shape[1] if getattr(b, "ndim", 1) == 2 else _ONE_VECTOR
            try:  # as or_else does, which is too slow here
                options = _options(rtol, atol, max_iterations, x0 is not None)
                known = self._checked.get((signature(b), None)) if x0 is None else None
                family, gpu, b = (*known, b) if known else self._operands(b, x0, columns)
                x = family.empty(b, b.shape, self._type) if x0 is None else family.copy(x0)
            except Exception:
                self._send_empty(columns)
                raise
            if gpu != HOST:
                where._follow(family)
            if monitor or self._callbacks:
                status = self._watch(columns, family, b, x, options, monitor)
            else:
                status = self._run(columns, family.address(b), family.address(x), options)
            if status == _api.WEFT_ERR_NOT_CONVERGED:
                _library.raise_interruption()
                raise _not_converged(x, self.result)
            if status:
                check(status)
        return x

    def _send_empty(self, columns: int = _ONE_VECTOR) -> None:
        _solve(self._handle.pointer, columns, 0, 0, ctypes.addressof(_REFUSED), 0)

    def _operands(
        self, b: Array, x0: Array, columns: int = _ONE_VECTOR
    ) -> tuple[Family, int, Array]:
        """Also gives b without gaps."""
        shape = self._shape if columns == _ONE_VECTOR else (*self._shape, columns)
        family, gpu = self._where._locate("b", b)
        require("b", b, self._type, shape, family, gpu)
        if x0 is not None:
            require("x0", x0, self._type, shape, family, gpu)
        if columns == _ONE_VECTOR and family.is_dense(b):
            self._checked[signature(b), None] = family, gpu  # x is split like b
        return family, gpu, dense(family, b)

    def _run(self, columns: int, b: int, x: int, options: _api.weft_solve_options) -> int:
        is_main = threading.get_ident() == threading.main_thread().ident
        run = _solve_until_interrupt if is_main else _solve
        self._has_result, where = False, self._where
        self._ended = self._one
        if columns != _ONE_VECTOR:
            self._ended = (_api.weft_solve_result * columns)(*[self._one[0]] * columns)
        addresses = b, x, ctypes.addressof(options), ctypes.addressof(self._ended)
        where._solves += 1
        try:
            status: int = run(self._handle.pointer, columns, *addresses)
        finally:
            where._solves -= 1
        self._has_result = not status or status == _api.WEFT_ERR_NOT_CONVERGED
        return status

    def _watch(
        self,
        columns: int,
        family: Family,
        b: Array,
        x: Array,
        options: _api.weft_solve_options,
        monitor: Monitor | None,
    ) -> int:
        """An exception of the monitor or a callback stops the solve, and is raised afterwards."""
        failures: list[BaseException] = []

        def call(iteration: int, residual: float, _user: object) -> bool:
            try:
                return bool(failures or (monitor and monitor(iteration, residual)))
            except BaseException as failure:
                failures.append(failure)
                return True

        watcher = _api.weft_monitor_fn(call)
        watched = _api.weft_solve_options.from_buffer_copy(options)
        watched.monitor = ctypes.cast(watcher, ctypes.c_void_p) if monitor else None
        for callback in self._callbacks:
            callback.expect(self._where, b, self._type)
        self._iterate = x
        try:
            status = self._run(columns, family.address(b), family.address(x), watched)
        finally:
            self._iterate = None
        for callback in self._callbacks:
            callback.finish()
        if failures:
            raise failures.pop()
        return status


def result_of(ended: _api.weft_solve_result) -> Result:
    row = ended.row if ended.row >= 0 else None
    reason, residuals = _REASONS[ended.reason], (ended.residual, ended.tolerance)
    return Result(reason, ended.iterations, *residuals, row, ended.scaled_residual)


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
