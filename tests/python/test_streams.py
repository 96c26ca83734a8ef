"""A slow kernel runs ahead of each call, so work on a wrong stream would read stale data."""

import os
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
import weft

pytestmark = pytest.mark.skipif(os.environ.get("WEFT_DEVICE") != "cuda", reason="it needs a GPU")

N = 1 << 16
CYCLES = 10**8


@pytest.fixture(params=["cupy", "torch"])
def library(request):
    """Makes a side stream current, stalls the current stream, and makes zeros."""
    module = __import__(request.param)
    if request.param == "torch":
        cuda = module.cuda
        zeros = lambda *shape: module.zeros(shape, dtype=module.float64, device="cuda")  # noqa: E731
        return lambda: cuda.stream(cuda.Stream()), lambda: cuda._sleep(CYCLES), zeros
    source = f"for (long start = clock64(); clock64() < start + {CYCLES};);"
    spin = module.RawKernel(f'extern "C" __global__ void spin() {{ {source} }}', "spin")
    return (
        lambda: module.cuda.Stream(non_blocking=True),
        lambda: spin((1,), (1,), ()),
        lambda *shape: module.zeros(shape),
    )


def test_calls_follow_the_current_stream(library):
    on_side_stream, stall, zeros = library
    a = weft.Matrix(2 * sp.eye_array(N), device="cuda")
    grid = weft.Grid("torus:8x8", device="cuda")
    copy = weft.Stencil.from_tables(
        grid, "cells", ("cells", np.arange(128)[:, None], np.ones((128, 1)))
    )
    calls = [
        (N, 2, a.multiply),
        (N, 0.5, weft.Solver(a).solve),
        (64, 8, lambda x: weft.gemm(x.reshape(8, 8), x.reshape(8, 8))),
        (128, 1, copy.plan()),
    ]
    for count, factor, call in 2 * calls:  # the first round also loads the kernels, which waits
        with on_side_stream():
            x = zeros(count)
            stall()
            x += 1
            assert bool((call(x) == factor).all())


def test_an_exchange_follows_the_current_stream(library):
    on_side_stream, stall, zeros = library
    for _ in range(2):
        with on_side_stream():
            u = zeros(6)
            plan = weft.halo(u, periodic=True)
            stall()
            u[1:5] += 3
            plan.run()
            assert float(u.sum()) == 18


def test_arrays_are_kept_while_in_use_and_no_longer(library):
    _, stall, zeros = library
    a = weft.Matrix(sp.eye_array(N), device="cuda")
    x = zeros(N)
    stall()
    a @ x
    x = weakref.ref(x)
    assert x() is not None
    for _ in range(200):
        a @ zeros(N)
    assert x() is None
    weft.synchronize()
    assert not a.context._held


def test_arrays_in_the_wrong_place(library):
    x = library[2](3)
    with pytest.raises(ValueError, match="on GPU 0, but the plan is for the CPU"):
        weft.Matrix(sp.eye_array(3), device="cpu") @ x
    with pytest.raises(ValueError, match="out is a NumPy array on the host"):
        weft.Matrix(sp.eye_array(3), device="cuda").multiply(x, np.zeros(3))


def test_a_matrix_of_cupy():
    import cupy
    import cupyx.scipy.sparse

    s = sp.random_array((20, 30), density=0.2, rng=np.random.default_rng(1))
    a = weft.Matrix(cupyx.scipy.sparse.csr_matrix(sp.csr_matrix(s)))
    np.testing.assert_allclose((a @ cupy.ones(30)).get(), s.sum(axis=1))
