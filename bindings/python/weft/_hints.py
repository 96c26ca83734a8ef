"""The arrays that tell a solver more about its matrix. Each function fills in the options, and
returns the array that they point to, which must live until the library has read it."""

from typing import Any

import numpy

from . import _api
from ._arrays import HOST, Array, dense, host_array
from ._context import Context
from ._errors import ArgumentError, DTypeError


def as_array(values: Any) -> Array:
    if hasattr(values, "toarray"):
        return values.toarray()
    return numpy.array(values) if isinstance(values, list | tuple) else values


def _as_table(
    name: str, values: Any, where: Context, kind: int, by_columns: bool
) -> tuple[Array, int]:
    """A table without gaps, and its address. A list is one column."""
    array = numpy.asarray(values) if isinstance(values, numpy.matrix) else as_array(values)
    family, gpu = where._locate(name, array)
    words = ["int", "float"] + ["complex"] * (kind in (_api.WEFT_C128, _api.WEFT_C64))
    if not any(word in str(array.dtype) for word in words):
        raise DTypeError(f"{name} has dtype {array.dtype}, but must be real")
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise ArgumentError(f"{name} has shape {tuple(array.shape)}, but must be a table")
    table = family.convert(array[:, None] if array.ndim == 1 else array, kind)
    table = dense(family, table.T if by_columns else table)
    if gpu != HOST:
        where._follow(family)
    return table, family.address(table)


def _as_columns(name: str, values: Any, where: Context, kind: int, rows: int) -> tuple[Array, int]:
    table, address = _as_table(name, values, where, kind, by_columns=True)
    if table.shape[1] != rows:
        raise ArgumentError(
            f"{name} has {table.shape[1]} rows, but must have {rows}, and a column for each vector"
        )
    return table, address


def give_coordinates(options: _api.weft_solver_options, where: Context, values: Any) -> Array:
    table, options.coordinates = _as_table("coordinates", values, where, _api.WEFT_F64, False)
    if table.shape[1] > 3:
        raise ArgumentError(
            f"coordinates has shape {tuple(table.shape)}, but must have a row for each node"
            " and 1 to 3 columns"
        )
    options.nodes, options.dimensions = table.shape
    return table


def give_near_null(
    options: _api.weft_solver_options, where: Context, values: Any, rows: int
) -> Array:
    table, options.near_null = _as_columns("near_null", values, where, _api.WEFT_F64, rows)
    options.near_null_count = table.shape[0]
    return table


def give_null_space(
    options: _api.weft_solver_options, where: Context, values: Any, rows: int, kind: int
) -> Array:
    if tuple(getattr(values, "shape", ()))[1:] == (0,):  # as scipy.linalg.null_space may give
        return None
    table, options.null_space = _as_columns("null_space", values, where, kind, rows)
    options.null_space_count = table.shape[0]
    return table


def give_fields(options: _api.weft_solver_options, values: Any, rows: int) -> Array:
    given = numpy.asarray(values.tolist() if hasattr(values, "tolist") else values)
    if given.shape != (rows,) or not numpy.isin(given, (0, 1)).all():
        raise ArgumentError(f"fields must be {rows} numbers: 1 for a constraint's row, or else 0")
    fields, _ = host_array("fields", given.astype(numpy.int32), _api.WEFT_I32)
    options.fields = fields.ctypes.data
    return fields
