"""Sparse matrices and their products."""

import os
import zlib
from typing import Any, NamedTuple

import numpy

from . import _api
from ._arrays import (
    HOST,
    NUMPY,
    TYPE_NAMES,
    Array,
    Family,
    dense,
    is_masked,
    require,
    require_dense_output,
    signature,
    type_among,
    type_named,
)
from ._checks import check, names_of, number_of, or_else, reals, text
from ._context import Context, Handle, context_of_object
from ._errors import ArgumentError, DTypeError

_VALUES = _api.WEFT_F64, _api.WEFT_F32, _api.WEFT_C128, _api.WEFT_C64
_INDICES = _api.WEFT_I32, _api.WEFT_I64
_KEPT_SPMM_PLANS = 4
_COMPLEX_TYPES = _api.WEFT_C128, _api.WEFT_C64


def _options(
    format: str, mode: str, reproducible: bool, block_size: int | None, keep_order: bool = False
) -> _api.weft_matrix_options:
    return _api.weft_matrix_options(
        format=number_of("format", format, names_of(_api.weft_format_name)),
        mode=number_of("mode", mode, names_of(_api.weft_mode_name)),
        reproducible=bool(reproducible),
        keep_order=bool(keep_order),
        block_size=block_size,
    )


def _plan(where: Context, csr: Any, options: Any) -> Handle:
    create, destroy = _api.weft_matrix_from_csr, _api.weft_matrix_destroy
    return Handle(where, create, destroy, where._handle, csr, options)


def _columns_of(x: Any) -> int | None:
    """None for a vector, and where a wrong x does not tell."""
    try:
        return int(numpy.shape(x)[1])
    except (IndexError, ValueError):
        return None


def _scalars(
    alpha: complex, beta: complex, out: Array, is_complex: bool
) -> tuple[complex, complex]:
    alpha, beta = (complex(alpha), complex(beta)) if is_complex else reals(alpha, beta)
    if out is None and beta:
        raise ArgumentError("beta is not 0, but there is no `out` to multiply by it")
    return alpha, beta


def _as_reals(matrix: Any) -> Any:
    """astype would first sum the repeats, and small integers wrap round."""
    if matrix.dtype.kind not in "biu":
        return matrix
    matrix = matrix.copy() if matrix.format in ("coo", "csr", "csc", "bsr") else matrix.tocsr()
    matrix.data = matrix.data.astype(numpy.float64)
    return matrix


def _sorted_rows(matrix: Any) -> Any:
    """As CSR without repeats. SciPy sorts in place as it likes, so no other order would last."""
    if not hasattr(matrix, "tocsr") or len(matrix.shape) != 2:
        raise DTypeError(
            f"the matrix is a {type(matrix).__name__}, but must be a sparse one of SciPy or CuPy, "
            "with two dimensions"
        )
    rows = _as_reals(matrix).tocsr()
    starts, room = rows.indptr, min(len(rows.indices), len(rows.data))
    if len(starts) != rows.shape[0] + 1 or starts[-1] > room or (starts[1:] < starts[:-1]).any():
        raise ArgumentError("the matrix's indptr does not fit its shape, indices and data")
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _pattern_of(rows: Any) -> int:
    checksum = 0
    for indices in rows.indptr, rows.indices:
        on_host = indices.get() if hasattr(indices, "get") else indices
        checksum = zlib.crc32(numpy.ascontiguousarray(on_host, numpy.uint32).data, checksum)
    return checksum


class _Given(NamedTuple):
    """What new values must fit."""

    values: int
    pattern: int | None
    takes_array: bool  # the caller knows their order


def _describe(where: Context, rows: Any) -> tuple[_api.weft_csr, Family, list[Array]]:
    """Also gives the arrays that the description points to."""
    values = rows.data
    family, _ = where._locate("the matrix", values)
    arrays = [dense(family, each) for each in (rows.indptr, rows.indices, values)]
    csr = _api.weft_csr(
        rows=rows.shape[0],
        cols=rows.shape[1],
        start_type=type_among("the matrix's indptr", arrays[0], *_INDICES),
        index_type=type_among("the matrix's indices", arrays[1], *_INDICES),
        value_type=type_among("the matrix", values, *_VALUES),
    )
    csr.row_start, csr.columns, csr.values = map(family.address, arrays)
    return csr, family, arrays


class Matrix:
    """A sparse matrix of SciPy or CuPy, planned once for products. It keeps a copy of its own.

    With `comm`, each rank gives its own rows, which follow those of the rank before, and every call
    is collective. A rank's x is then x[A.cols], and its y is y[A.rows].
    """

    shape: tuple[int, int]  # of the whole matrix
    dtype: numpy.dtype[Any]
    nnz: int  # likewise, with repeated entries counted once
    rows: slice  # of this rank
    cols: slice
    description: str  # of the layout, kernel and transport
    context: Context

    ndim = 2
    __array_ufunc__ = None  # so that NumPy leaves `x @ A` to us

    def __init__(
        self,
        matrix: Any,
        *,
        device: str = "auto",
        comm: Any = None,
        threads: int | None = None,
        format: str = "auto",
        mode: str = "auto",
        reproducible: bool = False,
        block_size: int | None = None,
        keep_order: bool = False,
    ) -> None:
        where = context_of_object(device, comm, threads)
        with or_else(lambda: _api.weft_matrix_from_csr(where._handle, None, None, None)):
            options = _options(format, mode, reproducible, block_size, keep_order)
            rows = _sorted_rows(matrix)
            csr, family, arrays = _describe(where, rows)
            given = _Given(int(rows.indptr[-1]), _pattern_of(rows), rows is matrix)
        with where._lock:
            if family.gpu(arrays[0]) != HOST:
                where._follow(family, *arrays)
            self._adopt(where, _plan(where, csr, options), csr.value_type, given)

    def _adopt(self, where: Context, handle: Handle, kind: int, given: _Given | None) -> None:
        self.context, self._handle, self._type, self._given = where, handle, kind, given
        self._transposes: dict[bool, Matrix] = {}
        self._checked: dict[object, tuple[Family, int]] = {}  # vectors that need no copy
        self._spmm_plans: dict[tuple[int, bool], Handle] = {}
        self._origin: tuple[bool, Handle, _Given | None] | None = None
        info = _api.weft_matrix_info()
        check(_api.weft_matrix_get_info(handle.pointer, info))
        self.shape, self.nnz = (info.rows, info.cols), info.entries
        self.dtype, self.description = NUMPY.dtypes[kind], text(info.description)
        self.rows = slice(info.first_row, info.first_row + info.local_rows)
        self.cols = slice(info.first_col, info.first_col + info.local_cols)
        self._x_shape, self._y_shape = (info.local_cols,), (info.local_rows,)

    def __repr__(self) -> str:
        return (
            f"<weft.Matrix {self.shape[0]} x {self.shape[1]} of {TYPE_NAMES[self._type]}, "
            f"{self.nnz} entries, on {self.context.device}>"
        )

    def _transpose(self, conjugate: bool) -> "Matrix":
        conjugate &= self.dtype.kind == "c"
        if conjugate in self._transposes:
            return self._transposes[conjugate]
        other = Matrix.__new__(Matrix)
        if self._origin and self._origin[0] == conjugate:
            other._adopt(self.context, self._origin[1], self._type, self._origin[2])
            return other
        arguments = _api.weft_matrix_transpose, None, self._handle.pointer, conjugate
        other._adopt(
            self.context, Handle(self.context, *arguments, needs=self._handle), self._type, None
        )
        other._origin = conjugate, self._handle, self._given
        return self._transposes.setdefault(conjugate, other)

    @property
    def T(self) -> "Matrix":
        """The transpose. Its first use plans it, and it follows set_values."""
        return self._transpose(False)

    @property
    def H(self) -> "Matrix":
        """The conjugate transpose, likewise."""
        return self._transpose(True)

    def _in_order(self, values: Any) -> tuple[Array, int]:
        if self._given is None:
            raise ArgumentError("a transpose takes its values from its matrix")
        if hasattr(values, "tocsr"):
            rows = _sorted_rows(values)
            if _pattern_of(rows) != self._given.pattern:
                raise ArgumentError("the new matrix must have its entries where the first had them")
            values = rows.data
        elif not self._given.takes_array:
            raise ArgumentError("give the whole sparse matrix, since the first was no sorted CSR")
        return values, self._given.values

    def set_values(self, values: Any) -> None:
        """Replaces the values without planning again, by those of a sparse matrix with the same
        entries. Where the first was sorted CSR or was read, an array in that order is quicker."""
        where, function = self.context, _api.weft_matrix_set_values
        with where._lock:
            with or_else(lambda: function(self._handle.pointer, None)):
                values, count = self._in_order(values)
                family, gpu = where._locate("values", values)
                require("values", values, self._type, (count,), family, gpu)
                values = dense(family, values)
            if gpu != HOST:
                where._follow(family, values)
            check(function(self._handle.pointer, family.address(values)))

    def _locate(self, x: Array, out: Array, columns: tuple[int, ...]) -> tuple[Family, int]:
        family, gpu = self.context._locate("x", x)
        require("x", x, self._type, self._x_shape + columns, family, gpu)
        if out is not None:
            require("out", out, self._type, self._y_shape + columns, family, gpu)
            is_transposed = columns and not family.is_dense(out)
            require_dense_output("out", family, out.T if is_transposed else out)
        return family, gpu

    def _operands(self, x: Array, out: Array) -> tuple[Family, int, Array]:
        """Also gives x without gaps."""
        family, gpu = self._locate(x, out, ())
        packed = dense(family, x)
        if packed is x:
            self._checked[signature(x), signature(out)] = family, gpu
        return family, gpu, packed

    def _spmm_plan(self, columns: int, by_rows: bool) -> Any:
        """Collective. The plans that were made last are kept."""
        key, plans = (columns, by_rows), self._spmm_plans
        if key not in plans:
            if len(plans) == _KEPT_SPMM_PLANS:
                del plans[next(iter(plans))]
            order = _api.WEFT_ORDER_C if by_rows else _api.WEFT_ORDER_FORTRAN
            calls = _api.weft_spmm_create, _api.weft_spmm_destroy
            arguments = self._handle.pointer, columns, order
            plans[key] = Handle(self.context, *calls, *arguments, needs=self._handle)
        return plans[key].pointer

    def _goes_by_rows(self, family: Family, leader: Array) -> bool:
        """Ranks must share a plan, and their arrays may lie differently, so they all go by rows."""
        return self.context.ranks > 1 or family.is_dense(leader) or not family.is_dense(leader.T)

    def _multiply_columns(
        self, columns: int, x: Array, out: Array, alpha: complex, beta: complex
    ) -> Array:
        where, run, auto = self.context, _api.weft_spmm_run_complex, _api.WEFT_AUTO

        def send_empty() -> None:
            if columns and where.ranks > 1:
                run(self._spmm_plan(columns, True), 1, 0, None, auto, 0, 0, None, auto)

        where._require_same(columns, b"the columns of x")
        with or_else(send_empty):
            alpha, beta = _scalars(alpha, beta, out, self._type in _COMPLEX_TYPES)
            family, gpu = self._locate(x, out, (columns,))
            by_rows = self._goes_by_rows(family, x if out is None else out)
            source = dense(family, x if by_rows else x.T)
            if out is None:
                shape = (*self._y_shape, columns)
                target = family.empty(x, shape if by_rows else shape[::-1], self._type)
            else:
                target = dense(family, out if by_rows else out.T)
        if columns:
            plan = self._spmm_plan(columns, by_rows)
            if gpu != HOST:
                where._follow(family, source, target)
            x_at, y_at = family.address(source), family.address(target)
            check(run(plan, alpha.real, alpha.imag, x_at, auto, beta.real, beta.imag, y_at, auto))
        if out is None:
            return target if by_rows else target.T
        if by_rows and target is not out:
            out[...] = target
        return out

    def multiply(
        self, x: Array, out: Array = None, *, alpha: complex = 1, beta: complex = 0
    ) -> Array:
        """Returns out = alpha A x + beta out, for a vector or for all columns of a matrix."""
        function, pointer = _api.weft_matrix_multiply_complex, self._handle.pointer
        with self.context._lock:
            columns = None if getattr(x, "ndim", 2) == 1 else _columns_of(x)
            if columns is not None:
                return self._multiply_columns(columns, x, out, alpha, beta)
            try:  # as or_else does, which is too slow here
                alpha, beta = _scalars(alpha, beta, out, self._type in _COMPLEX_TYPES)
                known = self._checked.get((signature(x), signature(out)))
                family, gpu, x = (*known, x) if known else self._operands(x, out)
                y = family.empty(x, self._y_shape, self._type) if out is None else out
            except Exception:
                function(pointer, 1, 0, None, 0, 0, None)
                raise
            if gpu != HOST:
                self.context._follow(family, x, x if out is None else out)
            x_at, y_at = family.address(x), family.address(y)
            check(function(pointer, alpha.real, alpha.imag, x_at, beta.real, beta.imag, y_at))
            return y

    __matmul__ = dot = multiply

    @property
    def order(self) -> numpy.ndarray[Any, Any]:
        """This rank's rows in the plan's order: x[A.order] is x in that order."""
        rows = numpy.empty(self._y_shape, numpy.int64)
        with self.context._lock:
            check(_api.weft_matrix_get_order(self._handle.pointer, rows.ctypes.data))
        return rows

    def multiply_ordered(
        self, x: Array, out: Array = None, *, alpha: float = 1, beta: float = 0
    ) -> Array:
        """As `multiply`, for one vector. x and the result are in the plan's order."""
        function, pointer = _api.weft_matrix_multiply_ordered, self._handle.pointer
        with self.context._lock:
            with or_else(lambda: function(pointer, 1, None, 0, None)):
                scalars = _scalars(alpha, beta, out, False)
                family, gpu, x = self._operands(x, out)
                y = family.empty(x, self._y_shape, self._type) if out is None else out
            if gpu != HOST:
                self.context._follow(family, x, y)
            check(function(pointer, scalars[0], family.address(x), scalars[1], family.address(y)))
            return y

    def __rmatmul__(self, x: Array) -> Array:
        return self.T.multiply(x.T).T if getattr(x, "ndim", 1) > 1 else self.T.multiply(x)

    def matvec(self, x: Any) -> Array:
        """For SciPy's LinearOperator. It converts x to the matrix's precision, as SciPy expects."""
        x = numpy.asanyarray(x) if is_masked(x) else numpy.asarray(x)
        if x.dtype.kind == "c" and self.dtype.kind != "c":
            self.context._require_same(1, b"whether x is complex")
            return self.matvec(x.real) + 1j * self.matvec(x.imag)
        return self.multiply(x.astype(self.dtype, copy=False))

    def rmatvec(self, x: Any) -> Array:
        return self.H.matvec(x)

    matmat, rmatmat = matvec, rmatvec


def read(
    source: str | os.PathLike[str],
    dtype: Any = None,
    *,
    device: str = "auto",
    comm: Any = None,
    threads: int | None = None,
    format: str = "auto",
    mode: str = "auto",
    reproducible: bool = False,
    block_size: int | None = None,
    keep_order: bool = False,
) -> Matrix:
    """Reads a matrix from a file in any of Weft's formats, or generates one such as "grid7:100".

    By default it is float64 or complex128, as the file is. With `comm`, the ranks share its rows.
    """
    where, csr = context_of_object(device, comm, threads), _api.weft_csr()
    load = _api.weft_csr_load_as_stored if dtype is None else _api.weft_csr_load
    with or_else(lambda: load(where._handle, None, _api.WEFT_F64, None)):
        kind = _api.WEFT_F64 if dtype is None else type_named(dtype, *_VALUES)
        options = _options(format, mode, reproducible, block_size, keep_order)
        path = os.fsencode(source)
    matrix = Matrix.__new__(Matrix)
    try:
        where._call(load, where._handle, path, kind, csr)
        handle = _plan(where, csr, options)
    finally:
        _api.weft_csr_free(csr)
    info = _api.weft_matrix_info()
    check(_api.weft_matrix_get_info(handle.pointer, info))
    matrix._adopt(where, handle, csr.value_type, _Given(info.local_entries, None, True))
    return matrix
