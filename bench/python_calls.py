#!/usr/bin/env python3
"""usage: bench/python_calls.py [numpy|cupy|torch]

What the Python package adds to a call: its time on a tiny case, less that of a C call with the
same work. ctypes makes that one, so its own time is added back.
"""

import importlib
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy
import weft
from weft import _api, _solver


def microseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(100):
        times.append(timeit.timeit(call, number=100) / 100)
        weft.synchronize()
    return 1e6 * min(times)


def bare(name: str, call: Callable[[], object]) -> Callable[[], object]:
    """The library's function with the arguments that `call` gives it."""
    module = _api if name.startswith("weft_") else _solver
    function, seen = getattr(module, name), list[Any]()

    def note(*arguments: Any) -> Any:
        seen[:] = arguments
        return function(*arguments)

    setattr(module, name, note)
    kept = call()
    setattr(module, name, function)
    return lambda: (function(*seen), kept)


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "numpy"
    module, device = importlib.import_module(name), "cpu" if name == "numpy" else "cuda"

    def ones(*shape: int) -> Any:
        values = numpy.ones(shape)
        return module.tensor(values, device=device) if name == "torch" else module.array(values)

    a, x, y = weft.read("grid5:4", device=device), ones(16), ones(16)
    square, product, edges, cells = ones(8, 8), ones(8, 8), ones(48), ones(32)
    divergence = weft.Stencil(weft.Grid("torus:4x4", device=device), "divergence").plan()
    halo = weft.halo(ones(8, 8), periodic=True, device=device)
    solver = weft.Solver(a)
    calls: list[tuple[str, str, Callable[[], object]]] = [
        ("A @ x", "weft_matrix_multiply_complex", lambda: a @ x),
        ("A.multiply(x, y)", "weft_matrix_multiply_complex", lambda: a.multiply(x, y)),
        ("solver.solve(b)", "_solve_until_interrupt", lambda: solver.solve(x)),
        ("gemm(a, b)", "weft_gemm_run", lambda: weft.gemm(square, square)),
        ("gemm(a, b, c)", "weft_gemm_run", lambda: weft.gemm(square, square, product)),
        ("stencil(u, out=v)", "weft_stencil_apply", lambda: divergence(edges, out=cells)),
        ("halo.run()", "weft_exchange_run", lambda: halo.run()),
    ]
    through_ctypes = microseconds(lambda: _api.weft_convert(0, 0, None, 0, None))
    print(f"{name} on {a.context.device_name}; microseconds in all, and those added")
    for label, function, call in calls:
        whole = microseconds(call)
        added = whole - microseconds(bare(function, call)) + through_ctypes
        print(f"{label:20}{whole:6.1f}{added:6.1f}")


if __name__ == "__main__":
    main()
