"""Python functions as the kernels and host functions of a graph."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from .. import _api
from .._arrays import HOST, Array, Family
from .._checks import check
from .._errors import ArgumentError
from .operands import Operand, Operands
from .windows import on_stream, private_allocator, window

# How far the part that a kernel gets of an array starts after the part's offset, and how much
# longer it is, in each dimension of the box.
Margins = tuple[tuple[int, int], ...]

_KEPT_ARGUMENTS = 256


class Calls:
    """What the callbacks of one graph share."""

    def __init__(self) -> None:
        self.is_trial = False
        self.failure: BaseException | None = None


class Kernel:
    """The function gets its reads and then its writes, as the arrays that they now mean."""

    def __init__(
        self,
        function: Callable[..., object],
        operands: Operands,
        views: list[Operand],
        calls: Calls,
    ) -> None:
        families = {each.family for each in views if each.family and each.gpu == operands.where.gpu}
        if len(families) > 1 and operands.where.gpu != HOST:
            raise ArgumentError("a kernel takes arrays of CuPy or of PyTorch, and not of both")
        self.function, self.where, self.views, self.calls = function, operands.where, views, calls
        self.family = families.pop() if families else operands.family
        self.margins: list[Margins] = [()] * len(views)
        self.takes_range = self.is_on_host = self.is_capturable = False
        self.read_count = 0
        self._arguments: dict[tuple[int, ...], list[Any]] = {}
        self._allocators: dict[tuple[int, ...], Any] = {}

    def _cut(self, operand: Operand, margins: Margins, base: int, call: Any) -> Array:
        view, family = operand.view, operand.family or self.family
        if not family:
            raise ArgumentError("a kernel on a GPU's scalars needs a graph with some GPU array")
        size, shape = view.element_bytes if operand.family else 8, view.extent[: view.dims]
        offset = view.offset
        for dim, (shift, growth) in enumerate(margins):
            first = call.offset[dim] + shift
            part = range(shape[dim])[max(0, first) : max(0, first + call.extent[dim] + growth)]
            offset += part.start * view.stride[dim]
            shape[dim] = len(part)
        strides = tuple(size * stride for stride in view.stride[: view.dims])
        dtype = operand.dtype if operand.family else family.dtypes[_api.WEFT_F64]
        return window(family, operand.gpu, dtype, base, offset * size, tuple(shape), strides)

    def _read_scalar(self, address: int) -> float:
        value = ctypes.c_double()
        check(_api.weft_copy(self.where._handle, ctypes.byref(value), address, 8))
        return value.value

    def _arguments_for(self, call: Any) -> list[Any]:
        pointers = (ctypes.c_void_p * len(self.views)).from_address(call.reads or 0)
        bases = [_api.weft_view.from_address(each or 0).array or 0 for each in pointers]
        key = (*bases, *call.offset, *call.extent)
        if key not in self._arguments:
            if len(self._arguments) == _KEPT_ARGUMENTS:
                self._arguments.clear()
            self._arguments[key] = [
                None if self._is_number(number) else self._cut(view, margins, base, call)
                for number, (view, margins, base) in enumerate(
                    zip(self.views, self.margins, bases, strict=True)
                )
            ]
        pairs = zip(self._arguments[key], bases, strict=True)
        arrays = [self._read_scalar(base) if array is None else array for array, base in pairs]
        first = call.offset[0]
        return [slice(first, first + call.extent[0]), *arrays] if self.takes_range else arrays

    def _is_number(self, number: int) -> bool:
        return self.is_on_host and number < self.read_count and not self.views[number].family

    def _allocator_for(self, family: Family, call: Any) -> Any:
        """The parts of a kernel run side by side, so each has its own."""
        part = tuple(call.offset)
        if self.is_capturable and part not in self._allocators:
            self._allocators[part] = private_allocator(family)
        return self._allocators.get(part)

    def _run(self, call: Any) -> object:
        family, gpu, arguments = self.family, self.where.gpu, self._arguments_for(call)
        if gpu == HOST or not family:
            return self.function(*arguments)
        if not self.is_on_host:
            with on_stream(family, gpu, call.stream or 0, self._allocator_for(family, call)):
                return self.function(*arguments)
        self.function(*arguments)
        return family.event(gpu).synchronize()

    def _call(self, address: int) -> bool:
        call = _api.weft_call.from_address(address)
        self.calls.is_trial = bool(call.is_trial)
        try:
            if hasattr(self._run(call), "shape") and not self.is_on_host:
                raise ArgumentError("a kernel writes in place, as by out[...] =, and returns None")
        except BaseException as failure:
            self.calls.failure = failure
            return True
        finally:
            self.calls.is_trial = False
        return False

    def node(self, name: str | None, read_count: int, flags: int) -> _api.weft_node:
        """It points into this object, which must outlive the graph."""
        self.read_count, self._callback = read_count, _api.weft_node_fn(self._call)
        self._structs = (_api.weft_view * len(self.views))(*(each.view for each in self.views))
        first = ctypes.addressof(self._structs)
        return _api.weft_node(
            name=encoded(name or getattr(self.function, "__name__", None)),
            run=ctypes.cast(self._callback, ctypes.c_void_p),
            reads=first,
            writes=first + read_count * ctypes.sizeof(_api.weft_view),
            read_count=read_count,
            write_count=len(self.views) - read_count,
            flags=flags | self.is_capturable * _api.WEFT_CAPTURABLE,
        )


def encoded(name: str | None) -> bytes | None:
    return None if name is None else name.encode(errors="replace")


def listed(arrays: Any) -> Sequence[Any]:
    return arrays if isinstance(arrays, list | tuple) else [arrays]
