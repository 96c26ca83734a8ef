"""Contexts, the order of GPU work, and the lives of the library's objects."""

import ctypes
import re
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from . import _api
from ._arrays import HOST, Array, Family, family_of, place_of
from ._checks import check, or_else, text
from ._errors import ArgumentError, DTypeError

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
    destroy one is collective, which garbage collection is not."""

    device: str  # "cpu" or "cuda"
    gpu: int  # or -1
    rank: int
    ranks: int
    threads: int
    device_name: str

    def __init__(self, device: str, comm: Any, threads: int | None) -> None:
        self._handle = ctypes.c_void_p()
        self._comm = comm  # so that its id stays its own
        if comm is not None and not hasattr(comm, "py2f"):
            raise DTypeError(f"comm is a {type(comm).__name__}, not a communicator of mpi4py")
        create = _api.weft_context_create
        if comm is not None:
            create = partial(_api.weft_context_create_fortran, comm.py2f())
        with or_else(lambda: create(None, None)):
            options = _options(device, threads)
        check(create(options, ctypes.byref(self._handle)))
        info = _api.weft_context_info()
        check(_api.weft_context_get_info(self._handle, info))
        self.device = "cuda" if info.device == _api.WEFT_DEVICE_CUDA else "cpu"
        self.gpu, self.rank, self.ranks = info.gpu, info.rank, info.ranks
        self.threads, self.device_name = info.threads, text(info.device_name)
        self._lock = threading.RLock()  # the library takes one thread at a time
        self._doomed: list[tuple[Any, ctypes.c_void_p, object]] = []  # and what they need
        self._stream: tuple[int, Any] = (0, None)
        self._held: dict[int, Array] = {}
        self._held_bytes = 0
        self._earlier: tuple[Any, object] | None = None  # an event, and the batch before it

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

    def _destroy_doomed(self) -> None:
        while self._doomed:
            destroy, pointer, _needed = self._doomed.pop(0)
            destroy(ctypes.pointer(pointer))

    def _destroy(self, destroy: Any, pointer: ctypes.c_void_p, needed: object) -> None:
        """The collector calls this at any point, so it must not wait for the lock. It also runs
        on any thread, where MPI may not be allowed; the next call then destroys the plan."""
        self._doomed.append((destroy, pointer, needed))
        may_call = self._comm is None or threading.current_thread() is threading.main_thread()
        if may_call and self._lock.acquire(blocking=False):
            try:
                self._destroy_doomed()
            finally:
                self._lock.release()


_contexts: dict[tuple[str, int, int | None], Context] = {}
_contexts_lock = threading.Lock()


def context(device: str = "auto", comm: Any = None, threads: int | None = None) -> Context:
    """The context that objects with these three arguments share. The first call is collective.

    `device` is "auto" (a GPU if every rank has one), "cpu", "cuda" or "cuda:N". `comm` is a
    communicator of mpi4py. By default a rank takes its share of its host's cores as threads.
    """
    key = (str(device), id(comm), threads)
    if key not in _contexts:
        with _contexts_lock:
            if key not in _contexts:
                _contexts[key] = Context(str(device), comm, threads)
    return _contexts[key]


def synchronize() -> None:
    """Waits for all of Weft's GPU work, and lets go of the arrays that it kept alive for that."""
    for each in list(_contexts.values()):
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
        where._call(create, *arguments, ctypes.byref(self.pointer))

    def __reduce__(self) -> NoReturn:
        raise DTypeError("a plan cannot be copied or pickled: make another from its source")
