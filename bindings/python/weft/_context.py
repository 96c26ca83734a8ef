"""Contexts, the order of GPU work, and the lives of the library's objects."""

import ctypes
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from . import _api, _library
from ._arrays import HOST, Array, Family, family_of, place_of
from ._checks import check, or_else, text
from ._communicators import Shared, shared_by
from ._errors import ArgumentError, DTypeError, Error

# Arrays that queued work may still use are let go in batches of this size.
_BATCH_ARRAYS = 64
_BATCH_BYTES = 1 << 28

_PER_THREAD = 2  # cudaStreamPerThread, which is another stream on each thread


def _options(device: str, threads: int | None) -> _api.weft_context_options:
    match = re.fullmatch(r"(auto|cpu)|cuda(?::(\d+))?", device)
    if not match:
        raise ArgumentError(f"device is {device!r}, but must be auto, cpu, cuda or cuda:N")
    kinds = {"auto": _api.WEFT_DEVICE_AUTO, "cpu": _api.WEFT_DEVICE_CPU}
    return _api.weft_context_options(
        device=kinds.get(device, _api.WEFT_DEVICE_CUDA),
        gpu=int(match[2]) if match[2] else None,
        threads=threads,
    )


class Context:
    """A device, its threads and the ranks. weft.context makes them, and they last for good: to
    destroy one is collective, which garbage collection is not. Those of a communicator that has
    been freed serve the next that has the same ranks, once their objects have gone."""

    device: str  # "cpu" or "cuda"
    gpu: int  # or -1
    rank: int
    ranks: int
    threads: int
    device_name: str

    def __init__(self, device: str, comm: Any, threads: int | None) -> None:
        self._handle = ctypes.c_void_p()
        self._has_comm = comm is not None
        create = _api.weft_context_create
        if comm is not None:
            create = partial(_api.weft_context_create_fortran, comm.py2f())
        with or_else(lambda: create(None, None)):
            options = _options(device, threads)
        check(create(options, ctypes.byref(self._handle)))
        on_signal = ctypes.cast(_library.interrupt.weft_run_signal_handlers, ctypes.c_void_p)
        check(_api.weft_context_set_interrupt(self._handle, on_signal, None))
        is_sole = ctypes.cast(_library.interrupt.weft_is_sole_python_thread, ctypes.c_void_p)
        check(_api.weft_context_set_sole_thread(self._handle, is_sole, None))
        info = _api.weft_context_info()
        check(_api.weft_context_get_info(self._handle, info))
        self.device = "cuda" if info.device == _api.WEFT_DEVICE_CUDA else "cpu"
        self.gpu, self.rank, self.ranks = info.gpu, info.rank, info.ranks
        self.threads, self.device_name = info.threads, text(info.device_name)
        self._lock = threading.RLock()  # the library takes one thread at a time
        self._solves = 0  # that are running under the lock
        self._replays = 0  # of graphs, likewise
        self._handles: weakref.WeakSet[Handle] = weakref.WeakSet()
        self._doomed: list[tuple[Any, ctypes.c_void_p, object]] = []  # and what they need
        self._stream: tuple[int, Any] = (0, None)
        self._held: dict[int, Array] = {}
        self._held_bytes = 0
        self._earlier: tuple[Any, object] | None = None  # an event, and the batch before it
        _contexts.append(self)

    def __repr__(self) -> str:
        return f"<weft.Context on {self.device_name}, rank {self.rank} of {self.ranks}>"

    def wait(self) -> None:
        """Returns when the GPU has finished Weft's work, and lets go of its arrays."""
        with self._lock:
            check(_api.weft_context_wait(self._handle))
            self._held, self._held_bytes, self._earlier = {}, 0, None
            self._destroy_doomed()

    def _locate(self, name: str, array: Array) -> tuple[Family, int]:
        """The family and the GPU of a call's first array."""
        family = family_of(name, array)
        gpu = family.gpu(array)
        if gpu != HOST and gpu != self.gpu:
            where = "the CPU" if self.gpu == HOST else f"GPU {self.gpu}"
            raise ArgumentError(f"{name} is {place_of(family, gpu)}, but the plan is for {where}")
        return family, gpu

    def _follow(self, family: Family, *arrays: Array) -> None:
        """With the lock, before a call on GPU arrays: moves to their library's current stream, and
        keeps them from being freed, and so reused on another stream, until the call's work ends."""
        stream = family.stream(self.gpu)
        if stream[0] == _PER_THREAD and threading.current_thread() is not threading.main_thread():
            raise ArgumentError("the per-thread default stream works only on the main thread")
        if stream[0] != self._stream[0]:
            self.wait()  # a plan's buffers serve one stream at a time
            check(_api.weft_context_set_stream(self._handle, stream[0]))
            self._stream = stream
        if len(self._held) > _BATCH_ARRAYS or self._held_bytes > _BATCH_BYTES:
            self._close_batch(family)
        for array in arrays:
            if id(array) not in self._held:
                self._held[id(array)] = array
                self._held_bytes += array.nbytes

    def _close_batch(self, family: Family) -> None:
        """The batch after the one that it waits for is queued already, so the GPU stays busy."""
        if self._earlier:
            self._earlier[0].synchronize()
        self._earlier = family.event(self.gpu), self._held
        self._held, self._held_bytes = {}, 0

    def _call(self, function: Callable[..., int], *arguments: Any) -> None:
        with self._lock:
            self._destroy_doomed()
            check(function(*arguments))

    @contextmanager
    def _replaying(self) -> Iterator[None]:
        """With the lock. To destroy a plan waits for the GPU, which would break a capture."""
        self._solves, self._replays = self._solves + 1, self._replays + 1
        try:
            yield
        finally:
            self._solves, self._replays = self._solves - 1, self._replays - 1

    def _require_same(self, value: int, what: bytes) -> None:
        """Collective. For what decides how many collective calls follow."""
        if self.ranks > 1:
            self._call(_api.weft_context_require_same, self._handle, value, what)

    def _works(self) -> bool:
        """Collective. A context is spoiled by a deadlock or an interruption."""
        try:
            self._require_same(0, b"")
        except Error:
            return False
        return True

    def _destroy_doomed(self) -> None:
        while self._doomed and not self._replays:
            destroy, pointer, _needed = self._doomed.pop(0)
            destroy(ctypes.pointer(pointer))

    def _destroy(self, destroy: Any, pointer: ctypes.c_void_p, needed: object) -> None:
        """The collector calls this at any point, so it must not wait for the lock. It also runs
        on any thread, where MPI may not be allowed; the next call then destroys the plan."""
        self._doomed.append((destroy, pointer, needed))
        may_call = not self._has_comm or threading.current_thread() is threading.main_thread()
        if may_call and self._lock.acquire(blocking=False):
            try:
                self._destroy_doomed()
            finally:
                self._lock.release()


_contexts: list[Context] = []
_contexts_lock = threading.Lock()
_alone: Shared = {}


def _shared_by(comm: Any) -> Shared:
    return _alone if comm is None else shared_by(comm)


def context(device: str = "auto", comm: Any = None, threads: int | None = None) -> Context:
    """The context that objects with these three arguments share. The first call is collective.

    `device` is "auto" (a GPU if every rank has one), "cpu", "cuda" or "cuda:N". `comm` is a
    communicator of mpi4py. By default a rank takes its share of its host's cores as threads.
    """
    key, shared = (str(device), threads), _shared_by(comm)
    if key not in shared:
        with _contexts_lock:
            if key not in shared:
                shared[key] = Context(str(device), comm, threads)
    found: Context = shared[key]
    return found


def context_of_object(device: str, comm: Any, threads: int | None = None) -> Context:
    """Collective. Ranks that took different contexts would not find each other.

    The ranks compare on the context that they ask for, since another thread may be using any other.
    A rank that asks for a new one has only the communicator's first to compare on. Ranks that
    so end up on different contexts get their error from the library's deadlock detection.
    """
    key, shared = (str(device), threads), _shared_by(comm)
    if shared:
        place = list(shared).index(key) if key in shared else -1
        try:
            what = b"device or threads, and so on the number of their context"
            list(shared.values())[max(place, 0)]._require_same(place, what)
        except ArgumentError:
            _options(*key)  # a wrong argument says more
            raise
    return context(device, comm, threads)


_held_for_fork: list[Any] = []


def _wait_for_calls() -> None:
    """A child must not inherit a plan that is half changed. A solve changes only its solver, which
    then refuses the child, and may take too long to wait for."""
    for each in list(_contexts):
        while not each._solves:
            if each._lock.acquire(timeout=0.01):
                _held_for_fork.append(each._lock)
                break


def _let_calls_go_on() -> None:
    while _held_for_fork:
        _held_for_fork.pop().release()


def _renew_locks() -> None:
    """The threads that held them are not in the child."""
    global _contexts_lock
    _contexts_lock = threading.Lock()
    _held_for_fork.clear()
    for each in _contexts:
        each._lock, each._solves, each._replays = threading.RLock(), 0, 0


os.register_at_fork(
    before=_wait_for_calls, after_in_parent=_let_calls_go_on, after_in_child=_renew_locks
)


def synchronize() -> None:
    """Waits for all of Weft's GPU work, and lets go of the arrays that it kept alive for that."""
    for each in list(_contexts):
        each.wait()


class Handle:
    """Owns one object of the library's, which `create` makes with its last argument.
    What that object needs is kept until it has been destroyed."""

    def __init__(
        self, where: Context, create: Any, destroy: Any, *arguments: Any, needs: object = None
    ) -> None:
        self.pointer = ctypes.c_void_p()
        if destroy:
            # At exit the system frees it all, and CUDA or MPI may have gone already.
            weakref.finalize(self, where._destroy, destroy, self.pointer, needs).atexit = False
        self._needs = needs
        where._handles.add(self)
        where._call(create, *arguments, ctypes.byref(self.pointer))

    def __reduce__(self) -> NoReturn:
        raise DTypeError("a plan cannot be copied or pickled: make another from its source")
