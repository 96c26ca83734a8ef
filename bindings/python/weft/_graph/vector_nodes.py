"""Recording reductions and vector updates."""

import math
from typing import Any

from .. import _api
from .._arrays import Array
from .._checks import number_of
from .kernel import encoded
from .recorder import Node, Recorder, recording
from .scalar import Factor, Scalar, factor_of

Number = float | Scalar | Factor


class VectorNodes(Recorder):
    def _reduce(self, add: Any, name: str, x: Array, how: Any, out: Scalar | None) -> Scalar:
        out = out or self.scalar()
        self._add(add, encoded(name), self._operands.view("x", x), how, self._operands.scalar(out))
        return out

    @recording
    def sum(self, x: Array, out: Scalar | None = None, *, name: str = "sum") -> Scalar:
        """Over all ranks, as are min, max, norm and dot. They give `out`, or a new scalar."""
        return self._reduce(_api.weft_graph_add_reduction, name, x, _api.WEFT_SUM, out)

    @recording
    def min(self, x: Array, out: Scalar | None = None, *, name: str = "min") -> Scalar:
        return self._reduce(_api.weft_graph_add_reduction, name, x, _api.WEFT_MIN, out)

    @recording
    def max(self, x: Array, out: Scalar | None = None, *, name: str = "max") -> Scalar:
        return self._reduce(_api.weft_graph_add_reduction, name, x, _api.WEFT_MAX, out)

    @recording
    def norm(
        self, x: Array, ord: float = 2, out: Scalar | None = None, *, name: str = "norm"
    ) -> Scalar:
        """Of all its elements as one vector. `ord` is 2, 1 or inf."""
        kind = number_of("ord", f"{ord:g}", ["2", "1", "inf"])
        return self._reduce(_api.weft_graph_add_norm, name, x, kind, out)

    @recording
    def dot(self, x: Array, y: Array, out: Scalar | None = None, *, name: str = "dot") -> Scalar:
        return self._reduce(_api.weft_graph_add_dot, name, x, self._operands.view("y", y), out)

    def _factor(self, value: Number) -> _api.weft_factor:
        factor = factor_of(value)
        self._operands.scalar(factor.times), self._operands.scalar(factor.over)
        return factor.struct()

    @recording
    def update(
        self,
        out: Array,
        a: Number,
        x: Array = None,
        b: Number = 1,
        y: Array = None,
        *,
        name: str = "update",
    ) -> Node:
        """out = a x + b y, where a missing x counts as ones and a missing y as zeros. A factor is a
        number, times a scalar, over a scalar, such as -dt or rho / curvature."""
        view = self._operands.view
        terms = self._factor(a), view("x", x), self._factor(b), view("y", y)
        result = view("out", out, writes=True)
        return self._add(_api.weft_graph_add_update, encoded(name), *terms, result)

    @recording
    def hadamard(
        self, out: Array, x: Array, y: Array, a: Number = 1, *, name: str = "hadamard"
    ) -> Node:
        """out = a x y, element by element."""
        view = self._operands.view
        views = view("x", x), view("y", y), view("out", out, writes=True)
        return self._add(_api.weft_graph_add_hadamard, encoded(name), self._factor(a), *views)

    @recording
    def assign(
        self,
        a: Number,
        out: Scalar | None = None,
        *,
        least: float = -math.inf,
        most: float = math.inf,
        name: str = "assignment",
    ) -> Scalar:
        """Gives `out`, or a new scalar, the factor's value, brought between `least` and `most`."""
        out = out or self.scalar()
        arguments = self._factor(a), least, most, self._operands.scalar(out)
        self._add(_api.weft_graph_add_assignment, encoded(name), *arguments)
        return out
