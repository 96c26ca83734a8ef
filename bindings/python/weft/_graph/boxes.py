"""Which slices of its arrays a box kernel gets for a part of its box."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

from .. import _api
from .._errors import ArgumentError
from .kernel import Margins

Box = Sequence[tuple[int, int]]


class Field(NamedTuple):
    array: int | None
    extent: tuple[int, ...]  # along the halo's dimensions, with the ghosts
    width: tuple[int, ...]
    inner: tuple[int, ...]  # its further dimensions


def field_of(view: _api.weft_view, fields: Sequence[Field]) -> Field | None:
    for field in fields:
        dims = len(field.extent)
        if (view.array, tuple(view.extent[: min(dims, view.dims)])) == field[:2]:
            return field
    return None


def reaches_of(
    reach: int | Sequence[int | None], reads: Sequence[_api.weft_view], fields: Sequence[Field]
) -> list[int]:
    """One number holds for the reads that have a field's shape; the library refuses any of those
    that is no field."""
    if not isinstance(reach, Sequence):
        reach = operator.index(reach)
        shapes = {field.extent for field in fields}
        return [
            reach if any(tuple(view.extent[: view.dims])[: len(s)] == s for s in shapes) else 0
            for view in reads
        ]
    if len(reach) != len(reads):
        raise ArgumentError(f"reach has {len(reach)} values, but there are {len(reads)} reads")
    return [_api.WEFT_EVERYWHERE if each is None else each for each in reach]


def margins_of(
    view: _api.weft_view, reach: int, model: Field, fields: Sequence[Field], box: Box | None
) -> Margins:
    """The library declares the same parts."""
    shape = tuple(view.extent[: view.dims])
    extent = shape[: len(model.extent)]
    field = field_of(view, fields)
    owned = tuple(n - 2 * width for n, width in zip(model.extent, model.width, strict=True))
    if reach == _api.WEFT_EVERYWHERE or not (field or extent in (owned, model.extent)):
        return ()
    if not field and any(shape == each.inner for each in fields):
        raise ArgumentError(
            f"an array of shape {shape} could be one of points or of levels: give it the reach None"
            " to get it whole, or a last dimension of 1 to get it cut"
        )
    if field or extent == model.extent:
        return tuple((w - min(reach, w), 2 * min(reach, w)) for w in (field or model).width)
    if any(start < 0 or stop > n for (start, stop), n in zip(box or (), owned, strict=False)):
        raise ArgumentError(f"the box reaches into the ghosts, and an array of {shape} has none")
    return ((0, 0),) * len(owned)
