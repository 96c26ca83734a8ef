"""Dense products."""

from collections import OrderedDict
from typing import Any, NamedTuple

from . import _api
from ._arrays import (
    HOST,
    Array,
    Family,
    Shape,
    family_of,
    require,
    require_no_mask,
    signature,
    type_among,
    type_named,
)
from ._checks import check, reals
from ._context import Context, Handle, context
from ._errors import ArgumentError

_BYTES = {_api.WEFT_F64: 8, _api.WEFT_F32: 4, _api.WEFT_F16: 2, _api.WEFT_BF16: 2}


class _Layout(NamedTuple):
    """In elements."""

    is_transposed: bool
    leading: int
    batch_stride: int


def _layout(family: Family, array: Array) -> _Layout | None:
    """None if neither its rows nor its columns are without gaps."""
    shape, strides, size = array.shape, family.strides(array), array.itemsize
    (rows, cols), (down, across) = shape[-2:], strides[-2:]
    batch_stride = strides[0] if len(shape) == 3 and shape[0] > 1 else 0
    if 0 in shape:
        return _Layout(False, _api.WEFT_AUTO, _api.WEFT_AUTO)
    if batch_stride < 0 or not family.is_plain(array) or any(stride % size for stride in strides):
        return None
    for is_transposed, lines, length, between, within in [
        (False, rows, cols, down, across),
        (True, cols, rows, across, down),
    ]:
        if (within == size or length == 1) and (between >= length * size or lines == 1):
            return _Layout(
                is_transposed, between // size if lines > 1 else length, batch_stride // size
            )
    return None


def _dense_layout(shape: Shape) -> _Layout:
    return _Layout(
        False, shape[-1], shape[-2] * shape[-1] if len(shape) == 3 and shape[0] > 1 else 0
    )


def _product_shape(a: Shape, b: Shape) -> Shape:
    batches = {shape[0] for shape in (a, b) if len(shape) == 3}
    batches = batches - {1} or batches
    if not (2 <= len(a) <= 3 and 2 <= len(b) <= 3) or a[-1] != b[-2] or len(batches) > 1:
        raise ArgumentError(
            f"a has shape {tuple(a)} and b has {tuple(b)}, but they must be (m, k) and (k, n), "
            "with one batch size before either or both"
        )
    return (*batches, a[-2], b[-1])


def _problem(a: Array, b: Array, layouts: list[_Layout], kind: int, kind_c: int) -> Any:
    shape, (of_a, of_b, of_c) = _product_shape(a.shape, b.shape), layouts
    problem = _api.weft_gemm_problem(
        m=shape[-2],
        n=shape[-1],
        k=a.shape[-1],
        type=kind,
        c_in_f32=kind_c != kind,
        order=_api.WEFT_ORDER_FORTRAN if of_c.is_transposed else _api.WEFT_ORDER_C,
        transpose_a=of_a.is_transposed != of_c.is_transposed,
        transpose_b=of_b.is_transposed != of_c.is_transposed,
        batch=shape[0] if len(shape) == 3 else 1,
    )
    if 0 not in shape:
        problem.lda, problem.ldb, problem.ldc = (each.leading for each in layouts)
    if 0 not in shape and problem.batch > 1:
        problem.stride_a, problem.stride_b, problem.stride_c = (e.batch_stride for e in layouts)
    return problem


class _Plan:
    """Checks the arguments, and plans for any that have their signatures."""

    def __init__(
        self, a: Array, b: Array, out: Array, dtype: Any, where: Context | None = None
    ) -> None:
        self.family = family = family_of("a", a)
        self.gpu, kind = family.gpu(a), type_among("a", a, *_BYTES)
        require("b", b, kind, getattr(b, "shape", ()), family, self.gpu)
        self.shape = _product_shape(a.shape, b.shape)
        allowed = (kind, _api.WEFT_F32) if _BYTES[kind] == 2 else (kind,)
        self.type = kind if dtype is None else type_named(dtype, *allowed)
        of_c: _Layout | None = _dense_layout(self.shape)
        if out is not None:
            require_no_mask("out", out)
            self.type = type_among("out", out, *(allowed if dtype is None else [self.type]))
            require("out", out, self.type, self.shape, family, self.gpu)
            of_c = _layout(family, out) if family.is_writable(out) else None
        if not of_c:
            raise ArgumentError("out must be writable, with contiguous rows or columns")
        of_a, of_b = _layout(family, a), _layout(family, b)
        self.copies_a, self.copies_b = not of_a, not of_b
        layouts = [of_a or _dense_layout(a.shape), of_b or _dense_layout(b.shape), of_c]
        self.where = where = where or context("cpu" if self.gpu == HOST else f"cuda:{self.gpu}")
        arguments = where._handle, _problem(a, b, layouts, kind, self.type), None
        self.handle = Handle(where, _api.weft_gemm_create, _api.weft_gemm_destroy, *arguments)


def plan_in_place(where: Context, a: Array, b: Array, out: Array) -> tuple[Handle, list[int]]:
    """For a graph. Also gives the three addresses."""
    plan = _Plan(a, b, out, None, where)
    if plan.copies_a or plan.copies_b:
        raise ArgumentError("a and b are used in place, so they need contiguous rows or columns")
    return plan.handle, [plan.family.address(array) for array in (a, b, out)]


_MAX_PLANS = 16  # each holds a workspace on its device
_plans: OrderedDict[object, _Plan] = OrderedDict()  # the oldest first


def gemm(
    a: Array, b: Array, out: Array = None, *, alpha: float = 1, beta: float = 0, dtype: Any = None
) -> Array:
    """Returns out = alpha a b + beta out, on the device that has the arrays.

    a and b are matrices or batches of them, of float64, float32, float16 or bfloat16. The product
    of 16-bit ones may be float32, by `out` or `dtype`.
    """
    alpha, beta = reals(alpha, beta)
    if out is None and beta:
        raise ArgumentError("beta is not 0, but there is no `out` to multiply by it")
    key = signature(a), signature(b), signature(out), dtype
    if not (plan := _plans.get(key)):
        _plans[key] = plan = _Plan(a, b, out, dtype)
        if len(_plans) > _MAX_PLANS:
            _plans.popitem(last=False)
    family, address = plan.family, plan.family.address
    a = family.copy(a) if plan.copies_a else a
    b = family.copy(b) if plan.copies_b else b
    c = family.empty(a, plan.shape, plan.type) if out is None else out
    with plan.where._lock:
        if plan.gpu != HOST:
            plan.where._follow(family, a, b, a if out is None else out)
        check(
            _api.weft_gemm_run(plan.handle.pointer, alpha, address(a), address(b), beta, address(c))
        )
    return c
