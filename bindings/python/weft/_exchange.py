"""Halo exchanges, in place on the caller's arrays."""

import ctypes
from collections.abc import Sequence
from typing import Any

from . import _api
from ._arrays import HOST, Array, Family, host_array, require, require_no_mask
from ._checks import check, number_of, or_else, text
from ._context import Context, Handle, context_of_object
from ._errors import ArgumentError, DTypeError

_NUMBERS = _api.WEFT_F64, _api.WEFT_F32, _api.WEFT_I32, _api.WEFT_I64


def view_of(name: str, family: Family, field: Array, writes: bool = True) -> _api.weft_view:
    size, strides = field.itemsize, family.strides(field)
    if getattr(field.dtype, "hasobject", False) or size == 0:
        raise DTypeError(f"{name} has dtype {field.dtype}, which cannot travel as bytes")
    require_no_mask(name, field)
    if (writes and not family.is_writable(field)) or not family.is_plain(field):
        raise ArgumentError(f"{name} is read-only, or not aligned")
    if field.ndim > _api.WEFT_MOST_DIMS or any(stride % size for stride in strides):
        raise ArgumentError(f"{name} has too many dimensions, or strides of partial elements")
    kind = family.types.get(field.dtype)
    return _api.weft_view(
        array=family.address(field),
        dims=field.ndim,
        extent=tuple(field.shape),
        stride=tuple(stride // size for stride in strides),
        type=kind if kind in _NUMBERS else _api.WEFT_BYTES,
        element_bytes=size,
    )


class _Fields:
    """One array or several, all in one place."""

    def __init__(self, where: Context, fields: Array | Sequence[Array]) -> None:
        self.arrays = list(fields) if isinstance(fields, list | tuple) else [fields]
        if not self.arrays:
            raise ArgumentError("there are no fields")
        self.family, self.gpu = where._locate("field 0", self.arrays[0])
        self.views = (_api.weft_view * len(self.arrays))()
        for number, field in enumerate(self.arrays):
            if where._locate(f"field {number}", field) != (self.family, self.gpu):
                require(f"field {number}", field, 0, (), self.family, self.gpu)
            self.views[number] = view_of(f"field {number}", self.family, field)
        self.addresses = list(map(self.family.address, self.arrays))


# MPI may write to the fields of a run that has timed out, even after its plan has gone.
_in_flight: set[_Fields] = set()


class Exchange:
    """A plan from weft.halo or weft.ghosts. It keeps its fields alive; its runs are collective.

    In a `with` block the ghosts travel while the block runs, which must neither write what is sent
    nor use the ghosts.
    """

    description: str  # of the peers and transports

    def __init__(self, where: Context, fields: _Fields, create: Any, *arguments: Any) -> None:
        self.context, self._fields = where, fields
        destroy = _api.weft_exchange_destroy
        self._handle = Handle(where, create, destroy, where._handle, *arguments, needs=fields)
        info = _api.weft_exchange_info()
        check(_api.weft_exchange_get_info(self._handle.pointer, info))
        self.description = text(info.description)

    def _call(self, function: Any, *arguments: Any) -> None:
        fields = self._fields
        with self.context._lock:
            if fields.gpu != HOST:
                self.context._follow(fields.family)
            if list(map(fields.family.address, fields.arrays)) != fields.addresses:
                raise ArgumentError("a field's memory has moved since the plan was made")
            status = function(self._handle.pointer, *arguments)
            if status == _api.WEFT_ERR_TIMEOUT:
                _in_flight.add(fields)
            elif status == _api.WEFT_OK:
                _in_flight.discard(fields)
            check(status)

    def run(self) -> None:
        """Fills the ghosts."""
        self._call(_api.weft_exchange_run)

    def begin(self) -> None:
        self._call(_api.weft_exchange_begin)

    def end(self, timeout: float | None = None) -> None:
        """After `timeout` seconds it raises an Error that lists what is pending, and may be called
        again."""
        self._call(_api.weft_exchange_end, _api.WEFT_NO_TIMEOUT if timeout is None else timeout)

    def reverse(self, reduction: str = "sum") -> None:
        """Combines the ghosts into their owners by sum, min or max, if the plan is `reversible`."""
        with or_else(self._send_empty_reverse):
            number = number_of("reduction", reduction, ["sum", "min", "max"])
        self._call(_api.weft_exchange_begin_reverse, number)
        self.end()

    def _send_empty_reverse(self) -> None:
        with self.context._lock:
            _api.weft_exchange_begin_reverse(self._handle.pointer, -1)
            _api.weft_exchange_end(self._handle.pointer, _api.WEFT_NO_TIMEOUT)

    def __enter__(self) -> "Exchange":
        self.begin()
        return self

    def __exit__(self, *_failure: object) -> None:
        self.end()


def _each(name: str, value: Any, dims: int) -> tuple[int, ...]:
    values = tuple(value) if hasattr(value, "__len__") else (value,) * dims
    if len(values) != dims:
        raise ArgumentError(f"{name} has {len(values)} values, but the halo has {dims} dimensions")
    return tuple(map(int, values))


def describe_halo(
    where: Context, comm: Any, dims: int, width: Any, periodic: Any, ranks: Sequence[int] | None
) -> _api.weft_halo:
    if hasattr(comm, "periods"):
        ranks = comm.dims if ranks is None else ranks
        periodic = comm.periods if periodic is None else periodic
    if ranks is None:
        ranks = [where.ranks, 1, 1][:dims]
    if not 1 <= len(ranks) <= 3:
        raise ArgumentError(f"a halo has 1 to 3 dimensions, not {len(ranks)}")
    return _api.weft_halo(
        dims=len(ranks),
        ranks=_each("ranks", ranks, len(ranks)),
        periodic=_each("periodic", False if periodic is None else periodic, len(ranks)),
        width=_each("width", width, len(ranks)),
    )


def halo(
    fields: Array | Sequence[Array],
    *,
    width: int | Sequence[int] = 1,
    periodic: bool | Sequence[bool] | None = None,
    corners: bool = False,
    ranks: Sequence[int] | None = None,
    reversible: bool = False,
    device: str = "auto",
    comm: Any = None,
) -> Exchange:
    """For a block on each rank, with `width` ghosts on either side.

    `ranks` counts the ranks along each of the block's dimensions, the last running fastest; any
    further dimensions of a field travel whole. A Cartesian `comm` gives `ranks` and `periodic`.
    Otherwise the block has up to three dimensions, and the ranks lie along the first.
    """
    where, create = context_of_object(device, comm), _api.weft_exchange_create_halo
    with or_else(lambda: create(where._handle, None, None, 0, None, None)):
        given = _Fields(where, fields)
        shape = describe_halo(where, comm, given.arrays[0].ndim, width, periodic, ranks)
        shape.corners = bool(corners)
    options = _api.weft_exchange_options(reversible=bool(reversible))
    return Exchange(where, given, create, shape, given.views, len(given.views), options)


def ghosts(
    fields: Array | Sequence[Array],
    ghost_indices: Any,
    *,
    owned_indices: Any = None,
    reversible: bool = False,
    device: str = "auto",
    comm: Any = None,
) -> Exchange:
    """For points along the fields' first dimension: the owned ones, and then the ghosts.

    The indices are global. Without `owned_indices`, the ranks own ranges in rank order.
    """
    where, create = context_of_object(device, comm), _api.weft_exchange_create_ghosts
    with or_else(lambda: create(where._handle, None, None, None, 0, None, None)):
        given = _Fields(where, fields)
        points, _lists = describe_ghosts(given.arrays, ghost_indices, owned_indices)
    options = _api.weft_exchange_options(reversible=bool(reversible))
    return Exchange(where, given, create, points, given.views, None, len(given.views), options)


def describe_ghosts(
    fields: Sequence[Array], ghost_indices: Any, owned_indices: Any
) -> tuple[_api.weft_ghosts, object]:
    """Also gives the lists that the description points to."""
    if fields[0].ndim == 0 or any(field.ndim != fields[0].ndim for field in fields):
        raise ArgumentError("the fields must have the same number of dimensions, from 1 on")
    wanted = _indices("ghost_indices", ghost_indices)
    owned = None if owned_indices is None else _indices("owned_indices", owned_indices)
    points = _api.weft_ghosts(
        owned=len(fields[0]) - len(wanted) if owned is None else len(owned),
        ghosts=len(wanted),
        owned_indices=None if owned is None else owned.ctypes.data,
        ghost_indices=wanted.ctypes.data,
        index_type=_api.WEFT_I64,
        whole_dims=(1 << fields[0].ndim) - 2,
    )
    return points, (wanted, owned)


def _indices(name: str, values: Any) -> Array:
    return host_array(name, values, _api.WEFT_I64, _api.WEFT_I32)[0].astype(ctypes.c_int64).ravel()
