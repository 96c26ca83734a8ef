"""Recording products, stencils and solves."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _api
from .._arrays import Array, require, require_dense_output
from .._diffusion import Diffusion
from .._errors import ArgumentError
from .._gemm import plan_in_place
from .._matrix import Matrix
from .._solver import Solver
from .._stencil import StencilPlan
from .kernel import encoded, listed
from .recorder import Node, Recorder, recording
from .scalar import Scalar


class OperatorNodes(Recorder):
    def _address(self, name: str, array: Array, kind: int, shape: Any, writes: bool) -> int:
        """Of an array that an operator takes without gaps."""
        operand = self._operands.describe(name, array, writes=writes)
        if not operand.family or not operand.family.is_dense(array):
            raise ArgumentError(f"{name} is used in place, so it must be a contiguous array")
        require(name, array, kind, shape, operand.family, operand.gpu)
        if writes:
            require_dense_output(name, operand.family, array)
        return operand.family.address(array)

    def _coefficient(self, value: float | Scalar, usual: float) -> int | None:
        if isinstance(value, Scalar):
            return self._operands.scalar(value)
        return None if value == usual else self.scalar(value)._address

    @recording
    def multiply(
        self,
        matrix: Matrix,
        x: Array,
        out: Array,
        *,
        alpha: float | Scalar = 1,
        beta: float | Scalar = 0,
        name: str = "product",
    ) -> Node:
        """out = alpha A x + beta out."""
        given = self._address("x", x, matrix._type, matrix._x_shape, False)
        made = self._address("out", out, matrix._type, matrix._y_shape, True)
        operands = self._coefficient(alpha, 1), given, self._coefficient(beta, 0), made
        return self._add(_api.weft_graph_add_multiply, encoded(name), self._keep(matrix), *operands)

    @recording
    def set_values(self, matrix: Matrix, values: Array, *, name: str = "new values") -> Node:
        """As Matrix.set_values does with an array."""
        _, count = matrix._in_order(values)
        address = self._address("values", values, matrix._type, (count,), False)
        return self._add(_api.weft_graph_add_set_values, encoded(name), self._keep(matrix), address)

    @recording
    def gemm(
        self,
        a: Array,
        b: Array,
        out: Array,
        *,
        alpha: float | Scalar = 1,
        beta: float | Scalar = 0,
        name: str = "gemm",
    ) -> Node:
        """out = alpha a b + beta out, as weft.gemm."""
        self._views("factors", [a, b])
        self._views("out", [out], writes=True)
        handle, addresses = plan_in_place(self.context, a, b, out)
        self._operands.kept.append(handle)
        factors = self._coefficient(alpha, 1), *addresses[:2], self._coefficient(beta, 0)
        add = _api.weft_graph_add_gemm
        return self._add(add, encoded(name), handle.pointer, *factors, addresses[2])

    @recording
    def stencil(self, plan: StencilPlan, inputs: Any, out: Any, *, name: str = "stencil") -> Node:
        lists = []
        for what, arrays, shapes in [
            ("an input", listed(inputs), plan.input_shapes),
            ("out", listed(out), plan.output_shapes),
        ]:
            if len(arrays) != len(shapes):
                raise ArgumentError(f"the stencil takes {len(shapes)} arrays, not {len(arrays)}")
            writes = what == "out" or plan._fills_halo
            pairs = zip(arrays, shapes, strict=True)
            addresses = [self._address(what, a, plan._type, shape, writes) for a, shape in pairs]
            lists.append((ctypes.c_void_p * len(addresses))(*addresses))
        return self._add(_api.weft_graph_add_stencil, encoded(name), self._keep(plan), *lists)

    @recording
    def diffusion(
        self,
        plan: Diffusion,
        *fields: Array,
        dtime: float,
        initial_run: bool = False,
        out: Sequence[Array] | None = None,
        diagnostics: Mapping[str, Array] | None = None,
        name: str = "diffusion",
    ) -> dict[str, Array]:
        """As a call of the plan. Returns the arrays that get the diagnostics."""
        family, _, arrays = plan._arrays(fields, out, diagnostics)
        self._views("fields", list(arrays.values()), writes=True)
        struct = _api.weft_diffusion_fields(**{key: family.address(a) for key, a in arrays.items()})
        arguments = self._keep(plan), struct, float(dtime), bool(initial_run)
        self._add(_api.weft_graph_add_diffusion, encoded(name), *arguments)
        return {key: arrays[key] for key in plan._diagnostics}

    def _as_reals(self, name: str, array: Array, solver: Solver) -> _api.weft_view:
        """A view has a complex vector as pairs of reals."""
        operand = self._operands.describe(name, array, writes=name == "x")
        view, is_double = operand.view, solver._type in (_api.WEFT_F64, _api.WEFT_C128)
        if operand.family:
            require(name, array, solver._type, array.shape, operand.family, operand.gpu)
        if view.type == _api.WEFT_BYTES and view.dims < _api.WEFT_MOST_DIMS:
            view.stride = (*(2 * stride for stride in view.stride[: view.dims]), 1)
            view.extent[view.dims], view.dims, view.offset = 2, view.dims + 1, 2 * view.offset
            view.type = _api.WEFT_F64 if is_double else _api.WEFT_F32
        return view

    @recording
    def solve(
        self,
        solver: Solver,
        b: Array,
        x: Array,
        *,
        guess: bool = False,
        rtol: float | None = None,
        atol: float = 0,
        max_iterations: int | None = None,
        name: str = "solve",
    ) -> Node:
        """Solves into x, and with `guess` starts from it. b and x may have any shape, with this
        rank's rows in C's order. A solve that falls short raises NotConverged from the run."""
        if solver._is_operator:
            solver._plan_for_operator(b.reshape(-1), self.context)
        views = self._as_reals("b", b, solver), self._as_reals("x", x, solver)
        for callback in solver._callbacks:
            self._solvers.append(solver)
            self._operands.kept.append(callback)
        solver._like = b.reshape(-1)
        options = _api.weft_solve_options(
            rtol=rtol, atol=atol, max_iterations=max_iterations, has_guess=bool(guess)
        )
        add = _api.weft_graph_add_solve
        return self._add(add, encoded(name), self._keep(solver), *views, options)
