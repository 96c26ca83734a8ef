"""Which slices of its arrays a box kernel gets for a part of its box."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import _api
from .._errors import ArgumentError
from .kernel import Margins


class Field(NamedTuple):
    array: int | None
    extent: tuple[int, ...]  # along the halo's dimensions, with the ghosts
    width: tuple[int, ...]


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
    if isinstance(reach, int):
        shapes = {field.extent for field in fields}
        return [
            reach if any(tuple(view.extent[: view.dims])[: len(s)] == s for s in shapes) else 0
            for view in reads
        ]
    if len(reach) != len(reads):
        raise ArgumentError(f"reach has {len(reach)} values, but there are {len(reads)} reads")
    return [_api.WEFT_EVERYWHERE if each is None else each for each in reach]


def margins_of(view: _api.weft_view, reach: int, model: Field, fields: Sequence[Field]) -> Margins:
    """The library declares the same parts."""
    extent = tuple(view.extent[: view.dims])[: len(model.extent)]
    field = field_of(view, fields) or (model if extent == model.extent else None)
    if reach == _api.WEFT_EVERYWHERE:
        return ()
    if field:
        return tuple((width - min(reach, width), 2 * min(reach, width)) for width in field.width)
    owned = tuple(n - 2 * width for n, width in zip(model.extent, model.width, strict=True))
    return ((0, 0),) * len(owned) if extent == owned else ()
