"""The arrays and scalars of a graph, as its views."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _api
from .._arrays import HOST, NUMPY, Array, Family, place_of
from .._context import Context
from .._errors import ArgumentError
from .._exchange import view_of
from .scalar import Scalar
from .windows import owner_of


class Operand(NamedTuple):
    view: _api.weft_view
    family: Family | None  # a scalar has none
    gpu: int
    dtype: Any


class Operands:
    """Keeps them alive, and notices if their memory moves."""

    def __init__(self, where: Context) -> None:
        self.where = where
        self.kept: list[object] = []
        self.graph: Callable[[], object] = lambda: None  # a weak reference to its handle
        self.family: Family | None = NUMPY if where.gpu == HOST else None  # on the graph's device
        self._arrays: dict[int, tuple[Array, Family, int]] = {}
        self._rotated: dict[int, Array] = {}

    def describe(
        self, name: str, array: Array | Scalar, *, writes: bool = False, anywhere: bool = False
    ) -> Operand:
        """A slice becomes an offset in the array that it is cut from, and so follows that one."""
        if isinstance(array, Scalar):
            return Operand(_api.weft_view(array=self.scalar(array)), None, self.where.gpu, None)
        family, gpu = self.where._locate(name, array)
        if gpu != self.where.gpu and not anywhere:
            raise ArgumentError(
                f"{name} is {place_of(family, gpu)}, but the graph is on GPU {self.where.gpu}:"
                ' make it and its plans with device="cpu", or move the array'
            )
        view, (base, _) = view_of(name, family, array, writes), owner_of(family, array)
        offset, misfit = divmod(family.address(array) - base, view.element_bytes)
        if not misfit:
            view.array, view.offset = base, offset
        self._arrays[id(array)] = array, family, family.address(array)
        self.family = family if gpu != HOST else self.family
        return Operand(view, family, gpu, array.dtype)

    def view(self, name: str, array: Array, *, writes: bool = False) -> _api.weft_view | None:
        return None if array is None else self.describe(name, array, writes=writes).view

    def scalar(self, scalar: Scalar | None) -> int | None:
        if scalar is None:
            return None
        if not isinstance(scalar, Scalar) or scalar.context is not self.where:
            raise ArgumentError(f"{scalar!r} is no weft.Scalar of this graph's device")
        if scalar._graph is not self.graph():
            self.kept.append(scalar._graph)
        return scalar._address

    def whole(self, array: Array) -> int:
        """The address of an array that others may replace."""
        operand = self.describe("the array", array, writes=True, anywhere=True)
        if operand.family and owner_of(operand.family, array) != (
            operand.family.address(array),
            array.nbytes,
        ):
            raise ArgumentError("only whole arrays can change places, and not slices of one")
        self._rotated[operand.view.array] = array
        return operand.view.array or 0

    def alike(self, arrays: tuple[Array, ...]) -> list[int]:
        addresses = list(map(self.whole, arrays))
        if len({bytes(self._shape_of(array)) for array in arrays}) > 1:
            raise ArgumentError("arrays that change places need one dtype, shape and order")
        return addresses

    def _shape_of(self, array: Array) -> _api.weft_view:
        view = self.describe("the array", array, anywhere=True).view
        view.array = None
        return view

    def array_at(self, address: int) -> Array:
        return self._rotated[address]

    def require_in_place(self) -> None:
        if any(family.address(array) != at for array, family, at in self._arrays.values()):
            raise ArgumentError("an array's memory has moved since it was recorded")
