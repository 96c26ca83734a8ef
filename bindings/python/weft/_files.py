"""Vectors from files, and matrices and vectors into them."""

import ctypes
import os
from typing import Any

import numpy

from . import _api
from ._arrays import NUMPY, Array, type_among
from ._checks import or_else
from ._context import context_of_object
from ._errors import ArgumentError
from ._matrix import _VALUES, Matrix, _describe, _sorted_rows


def read_vector(source: str | os.PathLike[str], matrix: Matrix) -> Array:
    """Reads a right-hand side for a matrix, from a file of its own or from the matrix's.

    It is a NumPy array of the matrix's type and this rank's rows, with a column for each vector if
    the file has several.
    """
    where, vectors, (rows,) = matrix.context, _api.weft_dense(), matrix._y_shape
    read = _api.weft_vectors_read
    with or_else(lambda: read(where._handle, None, matrix._type, rows, vectors)):
        path = os.fsencode(source)
    try:
        where._call(read, where._handle, path, matrix._type, rows, vectors)
        shape = (rows,) if vectors.cols == 1 else (rows, vectors.cols)
        is_by_rows = vectors.order == _api.WEFT_ORDER_C
        array = numpy.empty(shape, matrix.dtype, "C" if is_by_rows else "F")
        ctypes.memmove(array.ctypes.data, vectors.values, array.nbytes)
    finally:
        _api.weft_dense_free(vectors)
    return array


def _on_host(values: Any) -> Any:
    return values.get() if type(values).__module__.startswith("cupy") else values


def _as_columns(values: Any) -> Any:
    array = numpy.asarray(_on_host(values))
    if array.ndim not in (1, 2):
        raise ArgumentError(f"vectors have one or two dimensions, not {array.ndim}")
    is_whole = array.dtype.kind in "biu"
    return numpy.ascontiguousarray(array, numpy.float64 if is_whole else None)


def write(path: str | os.PathLike[str], values: Any, *, comm: Any = None) -> None:
    """Writes a sparse matrix of SciPy or CuPy, or an array of one or more vectors.

    The name says the format: .mtx, .petsc or .petsc64, with or without .gz; for a matrix also .npz,
    and for vectors .npy. With `comm`, each rank gives its own rows.
    """
    where = context_of_object("cpu", comm)
    is_matrix = hasattr(values, "tocsr")
    where._require_same(is_matrix, b"whether a sparse matrix is written")
    if is_matrix:
        with or_else(lambda: _api.weft_csr_write(where._handle, None, None)):
            name = os.fsencode(path)
            csr, _family, _arrays = _describe(where, _sorted_rows(_on_host(values)))
        where._call(_api.weft_csr_write, where._handle, name, csr)
        return
    with or_else(lambda: _api.weft_context_require_same(where._handle, -1, b"the dimensions")):
        name, array = os.fsencode(path), _as_columns(values)
        kind, address = type_among("the array", array, *_VALUES), NUMPY.address(array)
    where._require_same(array.ndim, b"the dimensions")
    if array.ndim == 1:
        where._call(_api.weft_vector_write, where._handle, name, kind, len(array), address)
    else:
        vectors = _api.weft_dense(rows=len(array), cols=array.shape[1], type=kind, values=address)
        where._call(_api.weft_vectors_write, where._handle, name, vectors)
