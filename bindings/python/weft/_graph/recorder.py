"""What all recording shares, and the nodes that move data, order others or loop."""

import ctypes
import operator
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from .. import _api
from .._arrays import Array
from .._checks import check, number_of, or_else
from .._context import Context, Handle
from .._errors import ArgumentError
from .._exchange import Exchange
from .._result import Result
from .._solver import Solver, result_of
from .boxes import Field
from .kernel import Calls, Kernel, encoded, listed
from .operands import Operands
from .scalar import Scalar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_REDUCTIONS = ["sum", "min", "max"]


@dataclass(frozen=True)
class Node:
    """Of a graph, or of the body of a loop."""

    number: int
    _body: int | None
    _graph: Handle

    @property
    def result(self) -> Result:
        """Of a solve: how its last one ended."""
        ended = _api.weft_solve_result()
        check(_api.weft_graph_get_solve_result(self._body, self.number, ended))
        return result_of(ended)


def recording(
    method: Callable[Concatenate[Any, Arguments], Returned],
) -> Callable[Concatenate[Any, Arguments], Returned]:
    """A wrong argument also spoils the library's graph, so that the build fails on every rank."""

    @wraps(method)
    def record(self: Any, /, *values: Arguments.args, **named: Arguments.kwargs) -> Returned:
        spoil = _api.weft_graph_add_kernel
        with self.context._lock, or_else(lambda: spoil(self._handle.pointer, None, None)):
            return method(self, *values, **named)

    return record


class Recorder:
    """The calls that add nodes. Arrays are given as the slices that a node uses."""

    def __init__(self, where: Context, comm: Any) -> None:
        self.context, self._comm = where, comm
        self._operands, self._calls = Operands(where), Calls()
        create, destroy = _api.weft_graph_create, _api.weft_graph_destroy
        self._handle = Handle(where, create, destroy, where._handle, needs=self._operands.kept)
        self._operands.graph = weakref.ref(self._handle)
        self._bodies = [self._handle.pointer.value]  # nodes go to the last
        self._fields: list[Field] = []
        self._solvers: list[Solver] = []
        self._kernels: list[Kernel] = []
        self._operands.kept.append(self._operands._arrays)

    def _add(self, function: Callable[..., int], *arguments: Any) -> Node:
        number = ctypes.c_int()
        check(function(self._bodies[-1], *arguments, ctypes.byref(number)))
        return Node(number.value, self._bodies[-1], self._handle)

    def _keep(self, owner: Any) -> Any:
        """Returns the pointer of an object with a handle."""
        self._operands.kept.append(owner._handle)
        return owner._handle.pointer

    @recording
    def scalar(self, value: float = 0) -> Scalar:
        """A number on the device. A kernel that uses it lists it among its reads or writes."""
        return Scalar(self.context, self._handle, value)

    def _views(self, what: str, arrays: Any, **how: bool) -> list[Any]:
        describe = self._operands.describe
        return [describe(f"{what}[{i}]", each, **how) for i, each in enumerate(listed(arrays))]

    @recording
    def copy(self, source: Array, target: Array, *, name: str = "copy") -> Node:
        """Between any memory. The two have as many elements, and may overlap."""
        views = self._views("source", [source], anywhere=True)
        views += self._views("target", [target], writes=True, anywhere=True)
        return self._add(_api.weft_graph_add_copy, encoded(name), views[0].view, views[1].view)

    @recording
    def exchange(self, plan: Exchange, *, name: str = "exchange") -> Node:
        self._views("fields", plan._fields.arrays, anywhere=True)
        return self._add(_api.weft_graph_add_exchange, encoded(name), self._keep(plan))

    @recording
    def reverse(self, plan: Exchange, reduction: str = "sum", *, name: str = "reverse") -> Node:
        self._views("fields", plan._fields.arrays, anywhere=True)
        how = number_of("reduction", reduction, _REDUCTIONS)
        return self._add(_api.weft_graph_add_reverse, encoded(name), self._keep(plan), how)

    @recording
    def allreduce(
        self, sent: Array, received: Array, reduction: str = "sum", *, name: str = "allreduce"
    ) -> Node:
        """Collective. Element by element, over the ranks."""
        add, body = _api.weft_graph_add_allreduce, self._bodies[-1]
        with or_else(lambda: add(body, encoded(name), None, None, 0, None)):
            views = self._views("sent", [sent], anywhere=True)
            views += self._views("received", [received], writes=True, anywhere=True)
            how = number_of("reduction", reduction, _REDUCTIONS)
        return self._add(add, encoded(name), views[0].view, views[1].view, how)

    @recording
    def barrier(self, *, name: str = "barrier") -> Node:
        return self._add(_api.weft_graph_add_barrier, encoded(name))

    @recording
    def edge(self, earlier: Node, later: Node) -> None:
        """Orders two nodes whose arrays do not show that they must be."""
        if earlier._body != later._body:
            raise ArgumentError("an edge cannot leave or enter the body of a loop")
        check(_api.weft_graph_add_edge(earlier._body, earlier.number, later.number))

    @recording
    def rotate(self, *arrays: Array) -> None:
        """After each step, or each trip of a loop, each array's slices move to the next array, and
        the last one's to the first. With two arrays, that swaps them."""
        addresses = (ctypes.c_void_p * len(arrays))(*self._operands.alike(arrays))
        check(_api.weft_graph_add_rotation(self._bodies[-1], addresses, len(arrays)))

    @contextmanager
    def _body(self, add: Callable[..., int], name: str, *arguments: Any) -> Iterator[Node]:
        body = ctypes.c_void_p()
        with self.context._lock:
            node = self._add(add, encoded(name), *arguments, ctypes.byref(body))
        self._bodies.append(body.value)
        try:
            yield node
        finally:
            self._bodies.pop()

    @recording
    def repeat(self, times: int, *, name: str = "repeat") -> AbstractContextManager[Node]:
        """The nodes that a `with` block records are run so many times in each step."""
        return self._body(_api.weft_graph_add_repeat, name, operator.index(times))

    @recording
    def every(self, period: int, *, name: str = "every") -> AbstractContextManager[Node]:
        """Likewise, once in so many steps."""
        return self._body(_api.weft_graph_add_every, name, operator.index(period))

    @recording
    def until(
        self,
        scalar: Scalar,
        *,
        at_most: float | None = None,
        at_least: float | None = None,
        limit: int,
        name: str = "until",
    ) -> AbstractContextManager[Node]:
        """Likewise, once and then until a scalar that they write has reached its bound. After
        `limit` trips without that, the run raises NotConverged."""
        if (at_most is None) == (at_least is None):
            raise ArgumentError("give one of at_most and at_least")
        test = (_api.WEFT_AT_MOST, at_most) if at_least is None else (_api.WEFT_AT_LEAST, at_least)
        arguments = self._operands.scalar(scalar), *test, operator.index(limit)
        return self._body(_api.weft_graph_add_until, name, *arguments)
