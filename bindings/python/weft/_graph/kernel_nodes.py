"""Recording Python's own kernels, and the fields whose ghosts they read."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from .. import _api
from .._arrays import HOST, Array
from .._checks import check
from .._errors import ArgumentError
from .._exchange import describe_ghosts, describe_halo
from .boxes import Box, Field, field_of, margins_of, reaches_of
from .kernel import Kernel, listed
from .recorder import Node, Recorder, recording

Function = Callable[..., object]


class KernelNodes(Recorder):
    @recording
    def fields(
        self,
        arrays: Array | Sequence[Array],
        *,
        width: int | Sequence[int] = 1,
        periodic: bool | Sequence[bool] | None = None,
        ranks: Sequence[int] | None = None,
    ) -> None:
        """Says which arrays have ghosts, as weft.halo would. Box kernels then find them filled."""
        views = [each.view for each in self._views("arrays", arrays, writes=True)]
        dims = views[0].dims if views else 1
        halo = describe_halo(self.context, self._comm, dims, width, periodic, ranks)
        structs = (_api.weft_view * len(views))(*views)
        check(_api.weft_graph_add_fields(self._bodies[-1], halo, structs, len(views)))
        widths = tuple(halo.width[: halo.dims])
        for view in views:
            shape = tuple(view.extent[: view.dims])
            self._fields.append(Field(view.array, shape[: halo.dims], widths, shape[halo.dims :]))

    @recording
    def mesh_fields(
        self, arrays: Array | Sequence[Array], ghost_indices: Any, *, owned_indices: Any = None
    ) -> None:
        """Likewise for mesh kernels, as weft.ghosts would."""
        views = [each.view for each in self._views("arrays", arrays, writes=True)]
        points, _lists = describe_ghosts(listed(arrays), ghost_indices, owned_indices)
        structs = (_api.weft_view * len(views))(*views)
        check(_api.weft_graph_add_mesh_fields(self._bodies[-1], points, structs, len(views)))

    def _kernel(
        self, function: Function, reads: Any, writes: Any, capturable: bool, anywhere: bool = False
    ) -> Kernel:
        views = self._views("reads", reads, anywhere=anywhere)
        views += self._views("writes", writes, writes=True, anywhere=anywhere)
        kernel = Kernel(function, self._operands, views, self._calls)
        # PyTorch could give a captured kernel's temporaries to other work.
        kernel.is_capturable = capturable and getattr(kernel.family, "name", "") == "CuPy"
        self._kernels.append(kernel)
        return kernel

    @recording
    def kernel(
        self,
        function: Function,
        reads: Any = (),
        writes: Any = (),
        *,
        capturable: bool = False,
        name: str | None = None,
    ) -> Node:
        """Calls function(*reads, *writes) in each step, on the node's stream. It writes in place.

        `capturable` promises that it only queues CuPy work, and always the same. That then joins a
        CUDA graph, and the function is no longer called.
        """
        kernel = self._kernel(function, reads, writes, capturable)
        return self._add(_api.weft_graph_add_kernel, kernel.node(name, len(listed(reads)), 0))

    @recording
    def host(
        self, function: Function, reads: Any = (), writes: Any = (), *, name: str | None = None
    ) -> Node:
        """Likewise, once the device has finished what it needs. Its arrays may be on the host, and
        it gets the scalars that it reads as floats."""
        kernel = self._kernel(function, reads, writes, False, anywhere=True)
        kernel.is_on_host = True
        return self._add(_api.weft_graph_add_host, kernel.node(name, len(listed(reads)), 0))

    @recording
    def box_kernel(
        self,
        function: Function,
        reads: Any = (),
        writes: Any = (),
        *,
        reach: int | Sequence[int | None] = 0,
        box: Box | None = None,
        diagonals: bool = True,
        capturable: bool = False,
        name: str | None = None,
    ) -> Node:
        """A kernel over the owned points of its fields, or over `box`: a start and a stop among
        those for each dimension. It is called for parts of that, and gets each array cut to the
        part, with `reach` more points on either side of those that it reads. A list has a reach
        for each read, and None gives one that is no field whole."""
        kernel, count = self._kernel(function, reads, writes, capturable), len(listed(reads))
        views = [each.view for each in kernel.views]
        reaches = reaches_of(reach, views[:count], self._fields) + [0] * (len(views) - count)
        found = [field_of(view, self._fields) for view in views[count:] + views[:count]]
        model = next(filter(None, found), None)
        if not model or (box is not None and len(box) != len(model.extent)):
            raise ArgumentError("none of its arrays is a field, or `box` has other dimensions")
        pairs = zip(views, reaches, strict=True)
        kernel.margins = [margins_of(*pair, model, self._fields, box) for pair in pairs]
        node = kernel.node(name, count, 0 if diagonals else _api.WEFT_NO_DIAGONALS)
        Three = ctypes.c_int64 * 3
        offset = box and Three(*(start for start, _ in box))
        extent = box and Three(*(stop - start for start, stop in box))
        distances = (ctypes.c_int * len(reaches))(*reaches)
        return self._add(_api.weft_graph_add_box_kernel, node, distances, offset, extent)

    @recording
    def mesh_kernel(
        self,
        function: Function,
        reads: Any,
        writes: Any,
        *,
        points: int,
        neighbours: Any = None,
        capturable: bool = False,
        name: str | None = None,
    ) -> Node:
        """Calls function(part, *reads, *writes) with slices `part` of the first `points`, and with
        whole arrays. `neighbours` has a table or None for each read: a row for each point, with
        the points of that field that it reads, or -1."""
        kernel, count = self._kernel(function, reads, writes, capturable), len(listed(reads))
        kernel.takes_range = True
        tables = [None] * count if neighbours is None else listed(neighbours)
        if len(tables) != count:
            raise ArgumentError(f"neighbours has {len(tables)} tables, but there are {count} reads")
        structs = (_api.weft_view * count)(*[_api.weft_view()] * count)
        for number, table in enumerate(tables):
            if table is not None:
                structs[number] = self._operands.describe("a table", table, anywhere=True).view
        if self._operands.family and self.context.gpu != HOST:
            self.context._follow(self._operands.family)  # the tables are read now
        node = kernel.node(name, count, 0)
        return self._add(_api.weft_graph_add_mesh_kernel, node, structs, points)
