"""The task graph of a time step: building it, running it and looking at it."""

import ctypes
import operator
import threading
from collections.abc import Callable
from typing import Any

from .. import _api, _library
from .._arrays import HOST, Array
from .._checks import check, or_else, text
from .._context import context_of_object
from .._errors import ArgumentError, NotConverged
from .kernel_nodes import KernelNodes
from .operator_nodes import OperatorNodes
from .recorder import Node
from .schedule import Task, draw, read_schedule
from .vector_nodes import VectorNodes

_run_until_interrupt = _library.declare(
    "weft_graph_run_until_interrupt",
    ctypes.c_int,
    ctypes.c_void_p,
    ctypes.c_int64,
    ctypes.c_int,
    ctypes.c_void_p,
    library=_library.interrupt,
)


class Graph(KernelNodes, OperatorNodes, VectorNodes):
    """Record one step in serial order, and run it often. It finds what depends on what, exchanges
    stale ghosts, and overlaps the rest. Only Python's own kernels take the interpreter's lock.

    `device`, `comm` and `threads` are those of the matrices and plans that it uses. It keeps its
    arrays alive, and a notebook shows its schedule.
    """

    def __init__(
        self, *, device: str = "auto", comm: Any = None, threads: int | None = None
    ) -> None:
        super().__init__(context_of_object(device, comm, threads), comm)
        self._is_built = False

    @property
    def is_trial(self) -> bool:
        """Whether the kernel that is running is called for tuning or checking, and so should leave
        alone what is not among its arrays."""
        return self._calls.is_trial

    def build(
        self,
        *,
        streams: int | None = None,
        capture: bool = True,
        serial: bool = False,
        check: bool = False,
    ) -> "Graph":
        """Collective. Ends the recording, as the first run also would. `streams` is a cap, `serial`
        runs one node at a time, and `check` fails where a kernel exceeds its arrays."""
        pointer = self._handle.pointer
        with or_else(lambda: _api.weft_graph_build(pointer, _api.weft_graph_options(size=0))):
            options = _api.weft_graph_options(
                streams=streams, capture=bool(capture), serial=bool(serial), check=bool(check)
            )
        self._is_built = False
        self.context._call(_api.weft_graph_build, pointer, options)
        self._is_built = True
        return self

    def _built(self) -> Any:
        return (self if self._is_built else self.build())._handle.pointer

    def _fail_run(self) -> int:
        """Takes part in the other ranks' run, so that they do not wait."""
        return int(_api.weft_graph_run_until(self._built(), -1, 1, None, None, None))

    def _replay(self, function: Callable[..., int], *arguments: Any) -> None:
        """A callback's exception is raised again, unless the library has got over it."""
        where, pointer = self.context, self._built()
        callbacks = [(solver, each) for solver in self._solvers for each in solver._callbacks]
        with where._lock:
            with or_else(self._fail_run):
                self._operands.require_in_place()
            if where.gpu != HOST and self._operands.family:
                where._follow(self._operands.family)
            for solver, callback in callbacks:
                callback.expect(where, solver._like, solver._type)
            with where._replaying():
                status = function(pointer, *arguments)
            failure, self._calls.failure = self._calls.failure, None
            for _, callback in callbacks:
                callback.finish()
            if status and failure:
                raise failure
            if status == _api.WEFT_ERR_NOT_CONVERGED:
                raise NotConverged(text(_api.weft_last_error()))
            check(status)

    def run(
        self, steps: int = 1, *, until: Callable[[int], object] | None = None, every: int = 1
    ) -> int:
        """Collective. Returns the steps that it has run, which are fewer if `until(steps)` has been
        true on any rank; that is asked after `every` steps. Ctrl-C stops it between steps."""
        done, failures = ctypes.c_int64(), []
        with self.context._lock, or_else(self._fail_run):
            steps, every = operator.index(steps), operator.index(every)
        if until is None:
            is_main = threading.current_thread() is threading.main_thread()
            self._replay(_run_until_interrupt, steps, is_main, ctypes.byref(done))
            return done.value

        def stop(steps: int, _user: object) -> bool:
            try:
                return bool(until(steps))
            except BaseException as failure:
                failures.append(failure)
                return True

        callback = _api.weft_stop_fn(stop)
        self._replay(_api.weft_graph_run_until, steps, every, callback, None, ctypes.byref(done))
        if failures:
            raise failures.pop()
        return done.value

    def tune(self, seconds: float = 1) -> None:
        """Collective. Measures the nodes, and keeps the fastest schedule. The arrays are left as
        they were."""
        self._replay(_api.weft_graph_tune, seconds)

    def set_cost(self, node: Node, cost: float) -> None:
        """In any one unit; by default 1. It counts from the next build on."""
        self.context._call(_api.weft_graph_set_cost, node._body, node.number, cost)

    def current(self, array: Array) -> Array:
        """The array that stands for a recorded one in the next step, after rotations and swaps."""
        now = ctypes.c_void_p()
        arguments = self._built(), self._operands.whole(array), ctypes.byref(now)
        self.context._call(_api.weft_graph_get_array, *arguments)
        return self._operands.array_at(now.value or 0)

    def swap(self, array: Array, other: Array) -> None:
        """Between runs: what meant one of these two arrays now means the other."""
        addresses = self._operands.alike((array, other))
        self.context._call(_api.weft_graph_swap, self._built(), *addresses)

    def _require_built(self) -> Any:
        if not self._is_built and self.context.ranks > 1:
            raise ArgumentError("the graph has not been built, which takes all its ranks")
        return self._built()

    @property
    def description(self) -> str:
        """Of the nodes, streams and CUDA graphs."""
        info = _api.weft_graph_info()
        self.context._call(_api.weft_graph_get_info, self._require_built(), info)
        return text(info.description)

    @property
    def schedule(self) -> tuple[Task, ...]:
        """The recorded nodes by their numbers, and then those that the build has added."""
        with self.context._lock:
            return read_schedule(self._require_built())

    def __repr__(self) -> str:
        state = self.description if self._is_built else "not yet built"
        return f"<weft.Graph on {self.context.device}: {state}>"

    def _repr_svg_(self) -> str | None:
        """Looking at a graph must not end its recording."""
        return draw(self.schedule) if self._is_built else None
