"""ICON's triangular grids."""

import ctypes
import os
from typing import Any

import numpy
from numpy.typing import NDArray

from . import _api
from ._arrays import Shape, host_array
from ._checks import check, number_of, or_else
from ._context import Handle, context_of_object
from ._errors import ArgumentError

POINTS = ["vertices", "edges", "cells"]

# With the points that have a row in each.
_TABLES = {
    name: points
    for points, names in {
        "vertices": "v2e rbf_coeff_1 rbf_coeff_2 dual_area edge_orientation vertex_coordinates "
        "refin_v_ctrl",
        "edges": "e2c2v e2c primal_normal_vert_v1 primal_normal_vert_v2 inv_vert_vert_length "
        "inv_primal_edge_length edge_length dual_edge_length edge_system_orientation "
        "edge_coordinates refin_e_ctrl inv_dual_edge_length area_edge dual_normal_vert_v1 "
        "dual_normal_vert_v2 nudgecoeff_e",
        "cells": "c2e c2v cell_area orientation_of_normal cell_coordinates refin_c_ctrl c2e2c "
        "geofac_div geofac_n2s geofac_grg_x geofac_grg_y e_bln_c_s",
    }.items()
    for name in names.split()
}


_NUMBERS = _api.WEFT_F64, _api.WEFT_F32, _api.WEFT_I32, _api.WEFT_I64


def describe_table(
    name: str,
    values: Any,
    shape: Shape,
    kept: list[object],
    *,
    levels: int = 0,
    reverses: bool = False,
) -> _api.weft_table:
    """It lives as long as `kept`. The array is (points, slots, levels) or, if it `reverses`, the
    other way round; it may lack the last two."""
    array, kind = host_array(name, values, *_NUMBERS)
    if array.shape != shape:
        raise ArgumentError(f"{name} has shape {array.shape}, but must have {shape}")
    table = _api.weft_table(entries=array.ctypes.data, type=kind, levels=levels)
    if reverses and array.size:
        table.point_stride, table.slot_stride, table.level_stride = 1, shape[-1], array[0].size
    kept += array, table
    return table


def _copy(address: int, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    array = numpy.empty(shape, dtype)
    ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


class Grid:
    """An ICON grid file, "torus:NXxNY" or "icosahedron:RnBk", split over the ranks of `comm`.

    The counts are by "vertices", "edges" and "cells". A rank's owned points come first, and then
    its halo. `renumber` orders them for speed, and not as the file does.
    """

    points: dict[str, int]  # on this rank, with its halo
    owned: dict[str, int]
    total: dict[str, int]

    def __init__(
        self,
        source: str | os.PathLike[str],
        *,
        renumber: bool = False,
        halo: int | None = None,
        device: str = "auto",
        comm: Any = None,
        threads: int | None = None,
    ) -> None:
        self.context = where = context_of_object(device, comm, threads)
        load = _api.weft_grid_load
        with or_else(lambda: load(where._handle, None, None, None)):
            options = _api.weft_grid_options(renumber=bool(renumber), halo=halo)
            path = os.fsencode(source)
        self._handle = Handle(where, load, _api.weft_grid_destroy, where._handle, path, options)
        self._info = info = _api.weft_grid_info()
        check(_api.weft_grid_get_info(self._handle.pointer, info))
        self.points, self.owned, self.total = (
            dict(zip(POINTS, counts, strict=True))
            for counts in (info.points, info.owned, info.total)
        )

    def __repr__(self) -> str:
        return f"<weft.Grid of {self.total['cells']} cells, on {self.context.device}>"

    def global_indices(self, points: str) -> NDArray[numpy.int64]:
        """Of this rank's points, in the source's numbering, from 0."""
        address = self._info.global_indices[number_of("points", points, POINTS)]
        return _copy(address, (self.points[points],), numpy.int64)

    def table(self, name: str) -> NDArray[Any]:
        """A copy of one such as "cell_area" or "e2c", with a row for each point.

        A neighbour is negative where it is missing, or not on this rank.
        """
        number_of("the table", name, list(_TABLES))
        table = _api.weft_table()
        number = getattr(_api, f"WEFT_{name.upper()}")
        self.context._call(_api.weft_grid_get_table, self._handle.pointer, number, table)
        slots = (table.point_stride,) if table.point_stride > 1 else ()
        dtype = numpy.int32 if table.type == _api.WEFT_I32 else numpy.float64
        return _copy(table.entries, (self.points[_TABLES[name]], *slots), dtype)

    def set_table(self, name: str, values: Any) -> None:
        """Collective. Replaces one by a model's own, before the grid has stencils or plans."""
        replace, pointer, kept = _api.weft_grid_set_table, self._handle.pointer, list[object]()
        number = getattr(_api, f"WEFT_{name.upper()}") if name in _TABLES else -1
        with self.context._lock, or_else(lambda: replace(pointer, number, None)):
            number_of("the table", name, list(_TABLES))
            shape = self.points[_TABLES[name]], *numpy.shape(values)[1:2]
            table = describe_table(name, values, shape, kept)
            table.slots = shape[1] if len(shape) > 1 else 1
        self.context._call(replace, pointer, number, table)

    def boundary_rows(self, points: str) -> NDArray[numpy.int32]:
        """Collective. Each point's row of the lateral boundary, from 1, or 0 for none."""
        find, pointer = _api.weft_grid_get_boundary_rows, self._handle.pointer
        with self.context._lock, or_else(lambda: find(pointer, -1, None)):
            number = number_of("points", points, POINTS)
        rows = numpy.zeros(self.points[points], numpy.int32)
        self.context._call(find, pointer, number, rows.ctypes.data)
        return rows
