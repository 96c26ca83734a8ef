"""Arrays over the memory that a graph's view means in a step, and a kernel's stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy

from .._arrays import HOST, Array, Family, Shape


def owner_of(family: Family, array: Array) -> tuple[int, int]:
    """The address and the bytes of the array that this one is a slice of, or its own."""
    if family.name == "PyTorch":
        storage = array.untyped_storage()
        return storage.data_ptr(), storage.nbytes()
    while isinstance(array.base, family.module.ndarray):
        array = array.base
    return family.address(array), array.nbytes


def window(
    family: Family, gpu: int, dtype: Any, base: int, offset: int, shape: Shape, strides: Shape
) -> Array:
    """It does not keep the memory alive. The offset and the strides are in bytes."""
    module = family.module
    if family.name == "CuPy":
        reach = sum(max(0, (n - 1) * stride) for n, stride in zip(shape, strides, strict=True))
        memory = module.cuda.UnownedMemory(base, offset + reach + dtype.itemsize, None, gpu)
        return module.ndarray(shape, dtype, module.cuda.MemoryPointer(memory, offset), strides)
    is_torch = family.name == "PyTorch"
    # NumPy's names lack some of PyTorch's types, so those go as integers of their size.
    words = f"<i{dtype.itemsize}" if is_torch and dtype.itemsize < 16 else "<c16"
    interface = {
        "version": 3,
        "data": (base + offset, False),
        "shape": shape,
        "strides": strides,
        "typestr": words if is_torch else dtype.str,
    }
    if gpu != HOST:
        return module.as_tensor(SimpleNamespace(__cuda_array_interface__=interface)).view(dtype)
    array = numpy.asarray(SimpleNamespace(__array_interface__=interface))
    return module.from_numpy(array).view(dtype) if is_torch else array.view(dtype)


def private_allocator(family: Family) -> Callable[[int], Any]:
    """A CUDA graph goes on using a kernel's temporaries after CuPy has freed them, so no other work
    may get them. They all count as the default stream's, since a capture has another stream than
    the first call had, and may not allocate."""
    cuda = family.module.cuda
    pool = cuda.MemoryPool()

    def allocate(size: int) -> Any:
        with cuda.Stream.null:
            return pool.malloc(size)

    return allocate


@contextmanager
def on_stream(family: Family, gpu: int, stream: int, allocator: Any) -> Iterator[None]:
    cuda = family.module.cuda
    if family.name == "PyTorch":
        with cuda.stream(cuda.ExternalStream(stream, gpu) if stream else cuda.default_stream(gpu)):
            yield
        return
    if hasattr(cuda.Stream, "from_external"):  # since CuPy 14
        current = cuda.Stream.from_external(SimpleNamespace(__cuda_stream__=lambda: (0, stream)))
    else:
        current = cuda.ExternalStream(stream, gpu)
    with cuda.Device(gpu), current, cuda.using_allocator(allocator or cuda.get_allocator()):
        yield
