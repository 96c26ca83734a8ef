"""weft.solve, which converts its arguments as SciPy does."""

from contextlib import nullcontext
from typing import Any

import numpy

from . import _api
from ._arrays import Array, family_of
from ._checks import or_else
from ._errors import NotConverged
from ._hints import as_array
from ._matrix import Matrix
from ._solver import Monitor, Solver

_COMPLEX = _api.WEFT_C128, _api.WEFT_C64
_DOUBLES = _api.WEFT_F64, _api.WEFT_C128


def _is_complex(array: Array) -> bool:
    return "complex" in str(array.dtype)


def _as_vector(name: str, array: Array, kind: int) -> Array:
    """Converts as SciPy does, but never to fewer digits than the array has."""
    family = family_of(name, array)
    array = numpy.asarray(array) if isinstance(array, numpy.matrix) else array
    vector = array.reshape(-1) if array.ndim == 2 and array.shape[1] == 1 else array

    is_number = any(word in str(array.dtype) for word in ("int", "bool", "float", "complex"))
    loses = family.types.get(array.dtype) in _DOUBLES and kind not in _DOUBLES
    if loses or not is_number or (_is_complex(array) and kind not in _COMPLEX):
        return vector  # for the solver to refuse
    return family.convert(vector, kind)


def _plan_for(matrix: Any, b: Array) -> Any:
    """In double precision if b is, as SciPy would solve it. An operator stays as it is."""
    if not hasattr(matrix, "tocsr"):
        return matrix
    is_single = str(getattr(matrix, "dtype", "")) in ("float32", "complex64")
    if is_single and family_of("b", b).types.get(b.dtype) in _DOUBLES:
        matrix = matrix.astype(numpy.promote_types(matrix.dtype, numpy.float64))
    return Matrix(matrix)


def _type_for(matrix: Any, b: Array) -> int:
    """That of a planned matrix; for an operator, one that holds its values and b's."""
    if isinstance(matrix, Matrix):
        return matrix._type
    names = [str(getattr(each, "dtype", None)).removeprefix("torch.") for each in (matrix, b)]
    is_single = all(name in ("float32", "complex64", "None") for name in names)
    if any("complex" in name for name in names):
        return _api.WEFT_C64 if is_single else _api.WEFT_C128
    return _api.WEFT_F32 if is_single else _api.WEFT_F64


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
    rtol: float | None = None,
    atol: float = 0,
    max_iterations: int | None = None,
    monitor: Monitor | None = None,
    **choices: Any,
) -> Array:
    """Solves A x = b once, as Solver does, which gets the other keywords.

    As in SciPy, b may be a list, of integers, complex where the matrix is real, or have several
    columns. x has the shape of b.
    """
    b, x0 = as_array(b), as_array(x0)
    solver = Solver(_plan_for(matrix, b), **choices)
    options: dict[str, Any] = {"rtol": rtol, "max_iterations": max_iterations, "monitor": monitor}
    kind = _type_for(solver.matrix, b)
    is_planned = isinstance(solver.matrix, Matrix)
    has_parts = hasattr(b, "dtype") and _is_complex(b) and kind not in _COMPLEX
    if is_planned:
        solver.matrix.context._require_same(has_parts, b"whether b is complex")
    if has_parts:
        return _solve_parts(solver, b, x0, atol, **options)
    with or_else(solver._send_empty) if is_planned else nullcontext():
        side, guess = _as_vector("b", b, kind), None if x0 is None else _as_vector("x0", x0, kind)
    try:
        return solver.solve(side, guess, atol=atol, **options).reshape(b.shape)
    except NotConverged as failure:
        failure.x = failure.x.reshape(b.shape)
        raise
