"""Python functions as a solver's operator and preconditioner."""

import ctypes
from collections.abc import Callable
from typing import Any

from . import _api
from ._arrays import HOST, TYPE_NAMES, Array, Family, dense, family_of, require
from ._checks import check
from ._context import Context
from ._errors import DTypeError


def as_function(name: str, operator: Any) -> Callable[[Array], Array]:
    """From a LinearOperator, a matrix or a callable."""
    if hasattr(operator, "__matmul__"):
        return lambda x: operator @ x
    function = getattr(operator, "matvec", operator)
    if not callable(function):
        raise DTypeError(
            f"{name} is a {type(operator).__name__}, but must be a matrix, a LinearOperator"
            " or a callable"
        )
    return function  # type: ignore[no-any-return]


class Callback:
    """A function y = f(x) that the library calls. It gets a new array like b each time, so it may
    keep or change it. Its first exception is kept, to be raised after the solve."""

    def __init__(self, name: str, operator: Any) -> None:
        self.name, self.function = name, as_function(name, operator)
        self.failures: list[BaseException] = []
        self._vectors: list[tuple[Context, Array, int]] = []
        # The closure must not hold this object, or only the cycle collector could free it.
        function, failures, vectors = self.function, self.failures, self._vectors

        def call(x: int, y: int, _stream: object, _user: object) -> bool:
            where, like, kind = vectors[0]
            try:
                if not failures or where.ranks > 1:  # other ranks may wait in theirs
                    _apply(name, function, where, like, kind, x, y)
            except BaseException as failure:
                failures.append(failure)
            return bool(failures)

        self._callback = _api.weft_apply_fn(call)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p)

    def expect(self, where: Context, like: Array, kind: int) -> None:
        """Before a solve. `like` has the family, place and rows of its vectors."""
        self._vectors[:] = [(where, like, kind)]
        self.failures.clear()

    def finish(self) -> None:
        self._vectors.clear()
        if self.failures:
            del self.failures[1:]
            raise self.failures.pop()


def _as_result(name: str, y: Array, x: Array, family: Family, kind: int) -> Array:
    name = f"the result of {name}"
    y = y.A if hasattr(y, "A") and y.ndim == 2 else y  # of a numpy.matrix
    if family_of(name, y) is family:
        if "complex" in str(y.dtype) and "complex" not in TYPE_NAMES[kind]:
            raise DTypeError(f"{name} is complex, so b must be complex too")
        y = family.convert(y.reshape(-1) if y.ndim == 2 and 1 in y.shape else y, kind)
    require(name, y, kind, x.shape, family, family.gpu(x))
    return dense(family, y)


def _apply(
    name: str,
    function: Callable[[Array], Array],
    where: Context,
    like: Array,
    kind: int,
    source: int,
    target: int,
) -> None:
    family = family_of("b", like)
    x = family.empty(like, like.shape[:1], kind)
    check(_api.weft_copy(where._handle, family.address(x), source, x.nbytes))
    y = _as_result(name, function(x), x, family, kind)
    if family.gpu(y) != HOST:
        family.event(where.gpu).synchronize()
    check(_api.weft_copy(where._handle, target, family.address(y), y.nbytes))
