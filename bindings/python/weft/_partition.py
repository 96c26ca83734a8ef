"""Partitioning a matrix's rows between the ranks."""

from typing import Any

import numpy

from . import _api
from ._arrays import HOST, Array, dense, require
from ._checks import check, or_else, text
from ._context import Context, Handle, context_of_object
from ._errors import ArgumentError
from ._matrix import Matrix, _describe, _Given, _options, _pattern_of, _sorted_rows


def _block_size(size: int | None) -> int:
    if size is None:
        return _api.WEFT_AUTO
    if not isinstance(size, int | numpy.integer) or not 0 < size < 2**31:
        raise ArgumentError(f"block_size is {size!r}, but must be a positive integer")
    return int(size)


class RowPartition:
    """New numbers for the rows and columns of a square matrix, under which the ranks send little.

    Each rank gives its own rows, as for a Matrix, and every call is collective. The given order is
    kept where partitioning does not pay or PT-Scotch is absent, unless `always` is set.
    """

    is_renumbered: bool
    why: str
    given_rows: slice  # of this rank
    rows: slice  # likewise, in the new numbering
    numbers: numpy.ndarray[Any, Any]  # the given number of each of those
    block_size: int  # of the rows that were kept together
    given_sent: int  # the elements of x that all ranks send in a product
    sent: int
    context: Context

    def __init__(
        self,
        matrix: Any,
        *,
        device: str = "auto",
        comm: Any = None,
        threads: int | None = None,
        block_size: int | None = None,
        always: bool = False,
    ) -> None:
        where = self.context = context_of_object(device, comm, threads)
        create, destroy = _api.weft_row_partition_create, _api.weft_row_partition_destroy
        with or_else(lambda: create(where._handle, None, None, None)):
            options = _api.weft_row_partition_options(
                block_size=_block_size(block_size), always=bool(always)
            )
            csr, family, arrays = _describe(where, _sorted_rows(matrix))
        with where._lock:
            if family.gpu(arrays[0]) != HOST:
                where._follow(family, *arrays)
            self._handle = Handle(where, create, destroy, where._handle, csr, options)
        info = _api.weft_row_partition_info()
        check(_api.weft_row_partition_get_info(self._handle.pointer, info))
        self.is_renumbered, self.why = bool(info.is_renumbered), text(info.why)
        self.given_rows = slice(info.given_first_row, info.given_first_row + info.given_rows)
        self.rows = slice(info.first_row, info.first_row + info.local_rows)
        self.block_size, self.given_sent, self.sent = info.block_size, info.given_sent, info.sent
        self.numbers, self._type = numpy.empty(info.local_rows, numpy.int64), info.value_type
        check(_api.weft_row_partition_get_rows(self._handle.pointer, self.numbers.ctypes.data))

    def __repr__(self) -> str:
        outcome = "partitioned" if self.is_renumbered else "as given"
        return f"<weft.RowPartition, {outcome}: {self.why}>"

    def _move(self, function: Any, x: Array, source: slice, target: slice) -> Array:
        where, pointer = self.context, self._handle.pointer
        with where._lock:
            with or_else(lambda: function(pointer, None, None)):
                family, gpu = where._locate("x", x)
                require("x", x, self._type, (source.stop - source.start,), family, gpu)
                x, y = dense(family, x), family.empty(x, (target.stop - target.start,), self._type)
            if gpu != HOST:
                where._follow(family, x, y)
            check(function(pointer, family.address(x), family.address(y)))
        return y

    def forward(self, x: Array) -> Array:
        """Takes this rank's part of a vector in the given order, and returns its new part."""
        return self._move(_api.weft_row_partition_forward, x, self.given_rows, self.rows)

    def backward(self, x: Array) -> Array:
        """The inverse of forward."""
        return self._move(_api.weft_row_partition_backward, x, self.rows, self.given_rows)

    def matrix(self, matrix: Any, *, format: str = "auto", mode: str = "auto") -> Matrix:
        """Plans a matrix in the new numbering. It and its later values come in the given one."""
        where, pointer = self.context, self._handle.pointer
        create, destroy = _api.weft_matrix_from_partition, _api.weft_matrix_destroy
        with or_else(lambda: create(pointer, None, None, None)):
            options, rows = _options(format, mode, False, None), _sorted_rows(matrix)
            csr, family, arrays = _describe(where, rows)
            given = _Given(int(rows.indptr[-1]), _pattern_of(rows), rows is matrix)
        planned = Matrix.__new__(Matrix)
        with where._lock:
            if family.gpu(arrays[0]) != HOST:
                where._follow(family, *arrays)
            handle = Handle(where, create, destroy, pointer, csr, options)
            planned._adopt(where, handle, csr.value_type, given)
        return planned
