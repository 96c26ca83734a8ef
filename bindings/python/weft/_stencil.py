"""Stencils on a grid, and their plans."""

import ctypes
import struct
from collections.abc import Iterable, Sequence
from operator import is_
from typing import Any, TypeAlias

from . import _api
from ._arrays import (
    HOST,
    Array,
    Family,
    Shape,
    dense,
    host_array,
    require,
    require_dense_output,
    signature,
    type_named,
)
from ._checks import check, names_of, number_of, or_else, text
from ._context import Context, Handle
from ._errors import ArgumentError, DTypeError
from ._grid import POINTS, Grid, describe_table
from ._staging import Staging

Fields: TypeAlias = Sequence[Array]


def _weights(values: Any, shape: Shape, kept: list[object]) -> int:
    array, _ = host_array("weights", values, _api.WEFT_F64, _api.WEFT_F32)
    levels = array.shape[2:3]
    return ctypes.addressof(
        describe_table("weights", array, shape + levels, kept, levels=sum(levels))
    )


def _input(rows: int, given: Sequence[Any], kept: list[object]) -> _api.weft_stencil_input:
    points, neighbours, *weights = given
    neighbours, _ = host_array("neighbours", neighbours, _api.WEFT_I32, _api.WEFT_I64)
    shape = rows, neighbours.shape[-1]
    if not 1 <= len(weights) <= _api.WEFT_MOST_FIELDS:
        raise ArgumentError(f"an input has {len(weights)} tables of weights, but takes 1 to 8")
    return _api.weft_stencil_input(
        points=number_of("an input's points", points, POINTS),
        width=shape[1],
        neighbours=ctypes.addressof(describe_table("neighbours", neighbours, shape, kept)),
        weights=tuple(_weights(each, shape, kept) for each in weights),
    )


class Stencil:
    """One of ICON's operators by name, such as "divergence" or "nabla4-interpolation"."""

    def __init__(self, grid: Grid, operator: str) -> None:
        create, pointer = _api.weft_stencil_from_operator, grid._handle.pointer
        with or_else(lambda: create(pointer, -1, None)):
            number = number_of("the operator", operator, names_of(_api.weft_operator_name))
        self._create(grid, create, pointer, number)

    def _create(self, grid: Grid, create: Any, *arguments: Any) -> "Stencil":
        self.grid = grid
        self._handle = Handle(grid.context, create, _api.weft_stencil_destroy, *arguments)
        return self

    @classmethod
    def from_tables(cls, grid: Grid, points: str, *inputs: Sequence[Any]) -> "Stencil":
        """A weighted sum of your own, with outputs on `points`.

        An input is (its points, neighbours, weights for each output...). Those tables have a row
        for each output point, and a negative neighbour is left out. Weights may have the levels
        as a third dimension.
        """
        create, pointer, kept = _api.weft_stencil_create, grid._handle.pointer, list[object]()
        with or_else(lambda: create(pointer, None, 0, 0, 0, None)):
            number = number_of("points", points, POINTS)
            described = [_input(grid.points[points], each, kept) for each in inputs]
            if len({len(each) for each in inputs}) != 1:
                raise ArgumentError("there must be inputs, each with weights for every output")
        array = (_api.weft_stencil_input * len(inputs))(*described)
        arguments = pointer, array, len(inputs), number, len(inputs[0]) - 2
        return cls.__new__(cls)._create(grid, create, *arguments)

    def then(self, second: "Stencil") -> "Stencil":
        """One stencil that gives this one's outputs to `second`, with no field between them."""
        with or_else(lambda: _api.weft_stencil_compose(self._handle.pointer, None, None, None)):
            if not isinstance(second, Stencil):
                raise DTypeError(f"the second is a {type(second).__name__}, not a weft.Stencil")
        arguments = self._handle.pointer, second._handle.pointer, None
        return Stencil.__new__(Stencil)._create(self.grid, _api.weft_stencil_compose, *arguments)

    def plan(
        self,
        levels: int | None = None,
        dtype: Any = "float64",
        *,
        levels_last: bool = False,
        variant: str = "auto",
        rough: bool = False,
        rows: tuple[int, int | None] = (1, None),
    ) -> "StencilPlan":
        """For fields of shape (levels, points), (points, levels), or without levels (points,).

        float32 is refused where smooth fields would lose their digits, unless they are `rough`.
        `rows` are the first and the last of the lateral boundary to compute; None is the interior.
        """
        create, pointer = _api.weft_stencil_plan_create, self._handle.pointer
        with or_else(lambda: create(pointer, None, None)):
            options = _api.weft_stencil_options(
                levels=levels,
                type=type_named(dtype, _api.WEFT_F64, _api.WEFT_F32),
                layout=_api.WEFT_LEVELS_CONTIGUOUS if levels_last else _api.WEFT_POINTS_CONTIGUOUS,
                variant=variant.encode(),
                rough=bool(rough),
                first_row=rows[0],
                last_row=rows[1],
            )
        handle = Handle(self.grid.context, create, _api.weft_stencil_plan_destroy, pointer, options)
        counts = self.grid.points.values()
        shapes = [
            (n,) if levels is None else (n, levels) if levels_last else (levels, n) for n in counts
        ]
        return StencilPlan(self.grid.context, handle, options.type, shapes)


class StencilPlan:
    """Call it with the input fields. It fills their halos, and returns the output or a tuple.

    Only the owned points where the stencil is defined are written; in new outputs the rest is NaN.
    """

    input_shapes: list[Shape]
    output_shapes: list[Shape]
    description: str

    def __init__(self, where: Context, handle: Handle, kind: int, shapes: Sequence[Shape]) -> None:
        self.context, self._handle, self._type = where, handle, kind
        info = _api.weft_stencil_info()
        check(_api.weft_stencil_get_info(handle.pointer, info))
        self.input_shapes = [shapes[points] for points in info.input_points[: info.inputs]]
        self.output_shapes = [shapes[info.output_points]] * info.outputs
        self.description = text(info.description)
        self._fills_halo = info.received_bytes > 0
        self._staging = Staging(where)
        self._checked: dict[object, tuple[Family, int]] = {}  # fields that need no copy
        self._pack_inputs = struct.Struct(f"{info.inputs}P").pack
        self._pack_outputs = struct.Struct(f"{info.outputs}P").pack

    def _operands(self, fields: Fields, out: Fields) -> tuple[Family, int, Fields]:
        """Also gives the inputs without gaps."""
        if len(fields) != len(self.input_shapes):
            raise ArgumentError(
                f"the stencil has {len(self.input_shapes)} inputs, not {len(fields)}"
            )
        if out and len(out) != len(self.output_shapes):
            raise ArgumentError(
                f"the stencil has {len(self.output_shapes)} outputs, not {len(out)}"
            )
        family, gpu = self.context._locate("an input", fields[0])
        for output in out:
            require("out", output, self._type, self.output_shapes[0], family, gpu)
            require_dense_output("out", family, output)
        inputs = []
        for field, shape in zip(fields, self.input_shapes, strict=True):
            require("an input", field, self._type, shape, family, gpu)
            needs_copy = self._fills_halo and not family.is_writable(field)
            inputs.append(family.copy(field) if needs_copy else dense(family, field))
        if all(map(is_, inputs, fields)):
            self._checked[(len(fields), *map(signature, (*fields, *out)))] = family, gpu
        return family, gpu, inputs

    def __call__(self, *fields: Array, out: Array | Sequence[Array] | None = None) -> Any:
        where = self.context
        given = () if out is None else out if isinstance(out, list | tuple) else (out,)
        with where._lock:
            try:  # as or_else does, which is too slow here
                known = self._checked.get((len(fields), *map(signature, (*fields, *given))))
                family, gpu, inputs = (*known, fields) if known else self._operands(fields, given)
                outputs = given or [
                    family.nans(fields[0], s, self._type) for s in self.output_shapes
                ]
                every = [*inputs, *outputs] if gpu != where.gpu else None
                staged = every and self._staging.upload(every, family)
            except Exception:
                _api.weft_stencil_apply(self._handle.pointer, None, None)
                raise
            if every and staged:
                self._apply(staged[: len(inputs)], staged[len(inputs) :])
                first = 0 if self._fills_halo else len(inputs)
                self._staging.download(every, family, range(first, len(every)))
            else:
                if gpu != HOST:
                    where._follow(family, *inputs, *given)
                self._apply(map(family.address, inputs), map(family.address, outputs))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _apply(self, inputs: Iterable[int], outputs: Iterable[int]) -> None:
        addresses = self._pack_inputs(*inputs), self._pack_outputs(*outputs)
        check(_api.weft_stencil_apply(self._handle.pointer, *addresses))
