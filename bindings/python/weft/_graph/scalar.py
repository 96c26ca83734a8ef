"""Numbers that stay on a graph's device, and the factors that are made of them."""

import ctypes
from dataclasses import dataclass
from typing import Any

from .. import _api
from .._context import Context, Handle
from .._errors import ArgumentError


class _Arithmetic:
    """Products and quotients are not computed, but become a Factor for a node to evaluate."""

    __array_ufunc__ = None  # so that NumPy's numbers leave their products to us

    def __mul__(self, other: Any) -> "Factor":
        return _product(factor_of(self), factor_of(other))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Factor":
        return _product(factor_of(self), _inverse(factor_of(other)))

    def __rtruediv__(self, other: Any) -> "Factor":
        return _product(factor_of(other), _inverse(factor_of(self)))

    def __neg__(self) -> "Factor":
        return self * -1


class Scalar(_Arithmetic):
    """A float64 in the memory of a graph's device, from Graph.scalar or from a reduction."""

    def __init__(self, where: Context, graph: Handle, value: float) -> None:
        pointer = ctypes.c_void_p()
        where._call(_api.weft_graph_add_scalar, graph.pointer, value, ctypes.byref(pointer))
        self.context, self._graph, self._address = where, graph, pointer.value or 0

    @property
    def value(self) -> float:
        """Reading it waits for the steps so far."""
        value = ctypes.c_double()
        arguments = self._graph.pointer, self._address, ctypes.byref(value)
        self.context._call(_api.weft_graph_get_scalar, *arguments)
        return value.value

    @value.setter
    def value(self, value: float) -> None:
        self.context._call(_api.weft_graph_set_scalar, self._graph.pointer, self._address, value)

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class Factor(_Arithmetic):
    """A number, times one scalar, over another."""

    number: float
    times: Scalar | None = None
    over: Scalar | None = None

    def struct(self) -> _api.weft_factor:
        times, over = (each._address if each else None for each in (self.times, self.over))
        return _api.weft_factor(value=self.number, times=times, over=over)


def factor_of(value: Any) -> Factor:
    if isinstance(value, Scalar):
        return Factor(1, value)
    return value if isinstance(value, Factor) else Factor(float(value))


def _inverse(factor: Factor) -> Factor:
    return Factor(1 / factor.number, factor.over, factor.times)


def _product(a: Factor, b: Factor) -> Factor:
    if (a.times and b.times) or (a.over and b.over):
        raise ArgumentError(
            "a factor is a number, times one scalar, over another: assign part of this one first"
        )
    return Factor(a.number * b.number, a.times or b.times, a.over or b.over)
