"""ICON's horizontal diffusion."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from . import _api
from ._arrays import HOST, Array, Family, Shape, host_array, require, require_dense_output
from ._checks import check, or_else, text
from ._context import Handle
from ._errors import ArgumentError
from ._grid import Grid, describe_table
from ._staging import Staging

FIELDS = ["vn", "w", "theta_v", "exner"]
_OUTPUTS = [f"{name}_out" for name in FIELDS]
_DIAGNOSTICS = ["div_ic", "hdef_ic", "dwdx", "dwdy"]
_ARRAYS = FIELDS + _OUTPUTS + _DIAGNOSTICS
# With their slots, and their levels beyond the full ones.
_TERRAIN = {
    "theta_ref_mc": ((), 0),
    "wgtfac_c": ((), 1),
    "zd_diffcoef": ((), 0),
    "zd_vertoffset": ((3,), 0),
    "zd_intcoef": ((3,), 0),
}


def _namelist(settings: Mapping[str, Any]) -> _api.weft_diffusion_namelist:
    known = {member[0] for member in _api.weft_diffusion_namelist._fields_[1:]}
    if unknown := sorted(settings.keys() - known):
        raise ArgumentError(f"the diffusion has no setting {unknown[0]}")
    lists = {name: numpy.asarray(value).tolist() for name, value in settings.items()}
    for name in ["hdiff_smag_fac", "hdiff_smag_z"]:
        if name in lists and numpy.shape(lists[name]) != (4,):
            raise ArgumentError(f"{name} takes four values")
    members = {name: tuple(v) if isinstance(v, list) else v for name, v in lists.items()}
    return _api.weft_diffusion_namelist(**members)


class Diffusion:
    """A plan for the whole step. `vct_a` has the half levels' heights from the top down.

    The other keywords are the terrain's NumPy arrays and ICON's namelist, as in docs/diffusion.md.
    Fields and terrain are (levels, points), or with `levels_last` (points, levels). zd_vertoffset
    and zd_intcoef have a dimension of 3 between those. With `mixed` the diagnostics are float32.
    """

    shapes: dict[str, Shape]  # of the fields, and of the diagnostics that it writes
    description: str

    def __init__(
        self,
        grid: Grid,
        vct_a: Any,
        *,
        levels_last: bool = False,
        mixed: bool = False,
        **settings: Any,
    ) -> None:
        create, pointer, kept = _api.weft_diffusion_create, grid._handle.pointer, list[object]()
        self.context, order = grid.context, slice(None, None, 1 if levels_last else -1)
        edges, cells = grid.points["edges"], grid.points["cells"]
        with or_else(lambda: create(pointer, None, None, None, None)):
            heights, _ = host_array("vct_a", numpy.asarray(vct_a, float).ravel(), _api.WEFT_F64)
            levels, terrain = len(heights) - 1, _api.weft_terrain(vct_a=heights.ctypes.data)
            for name, (slots, more) in _TERRAIN.items():
                if (given := settings.pop(name, None)) is not None:
                    shape = (cells, *slots, levels + more)
                    table = describe_table(
                        name, given, shape[order], kept, levels=shape[-1], reverses=not levels_last
                    )
                    setattr(terrain, name, ctypes.addressof(table))
            layout = _api.WEFT_LEVELS_CONTIGUOUS if levels_last else _api.WEFT_POINTS_CONTIGUOUS
            options = _api.weft_diffusion_options(levels=levels, mixed=bool(mixed), layout=layout)
            arguments = pointer, _namelist(settings), terrain, options
        self._handle = Handle(self.context, create, _api.weft_diffusion_destroy, *arguments)
        info = _api.weft_diffusion_info()
        check(_api.weft_diffusion_get_info(self._handle.pointer, info))
        self.description, self._staging = text(info.description), Staging(self.context)
        self._diagnostic_type = _api.WEFT_F32 if mixed else _api.WEFT_F64
        self._diagnostics = (
            _DIAGNOSTICS[:2] * info.has_divergence + _DIAGNOSTICS[2:] * info.has_gradient
        )
        on_edges, full, half = (
            shape if levels_last else shape[::-1]
            for shape in [(edges, levels), (cells, levels), (cells, levels + 1)]
        )
        self.shapes = {"vn": on_edges, "w": half, "theta_v": full, "exner": full}
        self.shapes |= dict.fromkeys(self._diagnostics, half)

    def _arrays(
        self,
        fields: Sequence[Array],
        out: Sequence[Array] | None,
        diagnostics: Mapping[str, Array] | None,
    ) -> tuple[Family, int, dict[str, Array]]:
        """By their names in C. It makes the diagnostics that are not given."""
        if len(fields) != len(FIELDS) or len(fields if out is None else out) != len(FIELDS):
            raise ArgumentError(
                "the fields are vn, w, theta_v and exner, and `out` has one for each"
            )
        family, gpu = self.context._locate("vn", fields[0])
        arrays = dict(zip(FIELDS, fields, strict=True))
        for name, field, output in zip(_OUTPUTS, fields, out or fields, strict=True):
            if output is not None and output is not field:
                arrays[name] = output
        for name in self._diagnostics:
            given = (diagnostics or {}).get(name)
            arrays[name] = (
                family.nans(fields[0], self.shapes[name], self._diagnostic_type)
                if given is None
                else given
            )
        for name, array in arrays.items():
            kind = self._diagnostic_type if name in _DIAGNOSTICS else _api.WEFT_F64
            require(name, array, kind, self.shapes[name.removesuffix("_out")], family, gpu)
            require_dense_output(name, family, array)
        return family, gpu, arrays

    def __call__(
        self,
        *fields: Array,
        dtime: float,
        initial_run: bool = False,
        out: Sequence[Array] | None = None,
        diagnostics: Mapping[str, Array] | None = None,
    ) -> dict[str, Array]:
        """Diffuses vn, w, theta_v and exner in place, or into `out`. Returns the diagnostics, which
        can be given again; in new ones, what is not written is NaN."""
        where, apply, plan = self.context, _api.weft_diffusion_apply, self._handle.pointer
        with where._lock:
            with or_else(lambda: apply(plan, None, 0, 0)):
                family, gpu, arrays = self._arrays(fields, out, diagnostics)
                listed, step = [arrays.get(name) for name in _ARRAYS], float(dtime)
                if gpu != where.gpu:
                    addresses = self._staging.upload(listed, family)
                else:
                    addresses = [0 if each is None else family.address(each) for each in listed]
            if gpu != HOST:
                where._follow(family, *arrays.values())
            struct = _api.weft_diffusion_fields(**dict(zip(_ARRAYS, addresses, strict=True)))
            check(apply(plan, struct, step, bool(initial_run)))
            if gpu != where.gpu:
                self._staging.download(listed, family, range(len(listed)))
        return {name: arrays[name] for name in self._diagnostics}
