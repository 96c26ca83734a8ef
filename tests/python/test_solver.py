"""weft.solve and weft.Solver, against SciPy."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
import weft
from numpy.testing import assert_allclose


def line(points, lower=-1.0, diagonal=2.5):
    return sp.diags_array(
        [lower, diagonal, -1.0], offsets=[-1, 0, 1], shape=(points, points)
    ).tocsr()


@pytest.mark.parametrize(
    "lower, method, precond",
    [(-1.0, "auto", "auto"), (-1.0, "pipecg", "chebyshev"), (0.5j, "gmres", "ilu")],
)
def test_solutions_match_scipy(arrays, device, rng, lower, method, precond):
    s = line(50, lower)
    b = rng.random(50).astype(s.dtype)
    a = weft.Matrix(s, device=device)
    x = weft.solve(a, arrays.put(b), method=method, precond=precond, rtol=1e-12)
    assert_allclose(arrays.get(x), spla.spsolve(s, b), rtol=1e-9)


def test_a_solver_takes_new_values_and_a_guess(arrays, device):
    s, b = line(40), np.ones(40)
    a = weft.Matrix(s, device=device)
    solver = weft.Solver(a)
    x = solver.solve(arrays.put(b))
    assert solver.result.reason == "converged" and "symmetric" in solver.description
    assert_allclose(
        solver.result.residual, np.linalg.norm(b - s @ arrays.get(x)) / 40**0.5, 1e-3, 1e-15
    )
    a.set_values(2 * s.data)
    assert solver.solve(arrays.put(2 * b), x, rtol=1e-7) is not x
    assert solver.result.iterations == 0


def test_endings(device):
    a, b = weft.Matrix(line(500, diagonal=2), device=device), np.ones(500)
    with pytest.raises(weft.NotConverged, match="iteration limit") as caught:
        weft.solve(a, b, max_iterations=3)
    assert caught.value.result.iterations == 3 and np.isfinite(caught.value.x).all()
    seen = []
    with pytest.raises(weft.NotConverged) as caught:
        weft.solve(
            a, b, monitor=lambda iteration, residual: seen.append(residual) or iteration == 2
        )
    assert caught.value.result.reason == "stopped" and seen[0] == 1 and len(seen) >= 3
    with pytest.raises(ZeroDivisionError):
        weft.solve(a, b, monitor=lambda iteration, _: 0 / (iteration - 1))
    with pytest.raises(ValueError, match="rtol is -2"):
        weft.solve(a, b, rtol=-2)
    with pytest.raises(ValueError, match="square"):
        weft.solve(sp.eye_array(3, 2), np.ones(3))
    with pytest.raises(ValueError, match="restart"):
        weft.Solver(a, restart=2**32 + 5)


def test_another_thread_runs_during_a_solve_and_can_interrupt_it(device):
    """This solve would take hours. The timer's thread needs the interpreter's lock to end it."""
    solver = weft.Solver(
        weft.Matrix(line(10**6, diagonal=2), device=device), method="gmres", restart=2
    )
    main = threading.main_thread().ident
    threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT)).start()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        solver.solve(np.cos(np.arange(10**6) * 1e-3), max_iterations=10**9, rtol=0)
    signal.signal(signal.SIGINT, before)
    assert not solver.solve(np.zeros(10**6)).any()


def test_threads_may_share_a_matrix(device):
    a = weft.Matrix(line(200), device=device)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: a @ weft.solve(a, np.full(200, k + 1.0)), range(12)))
    assert_allclose(found, np.arange(1, 13).repeat(200).reshape(12, 200), rtol=1e-6)


def test_coordinates_and_near_null_vectors(arrays, device, rng):
    s, b = line(12), rng.random(12)
    a = weft.Matrix(s, device=device)
    points, vectors = rng.random((4, 3)), rng.random((12, 2))
    for hint in [
        {"coordinates": arrays.put(points)},
        {"coordinates": list(range(12))},
        {"near_null": arrays.put(vectors.astype(np.float32))},
        {"near_null": np.ones(12)},
    ]:
        assert_allclose(weft.solve(a, b, rtol=1e-12, **hint), spla.spsolve(s, b), rtol=1e-9)
    points[2, 1] = vectors[5, 1] = np.nan
    for hint, words in [
        ({"coordinates": np.asfortranarray(points)}, "node 2"),
        ({"coordinates": points.T}, "a row for each node"),
        ({"coordinates": np.ones((5, 3))}, "whole nodes"),
        ({"near_null": arrays.put(vectors)}, "vector 1 is NaN in row 5"),
        ({"near_null": vectors.T}, "has 2 rows, but must have 12"),
        ({"near_null": vectors, "coordinates": points}, "not both"),
    ]:
        with pytest.raises(weft.ArgumentError, match=words):
            weft.Solver(a, **hint)


def test_multigrid_describes_its_levels(device, rng):
    one = line(40, diagonal=2.0)
    s, b = sp.kronsum(one, one).tocsr(), rng.random(1600)
    a = weft.Matrix(s, device=device)
    solver = weft.Solver(a, precond="amg")
    assert_allclose(solver.solve(b, rtol=1e-12), spla.spsolve(s, b), rtol=1e-8)
    finest, *coarser = levels = solver.levels
    assert (finest.rows, finest.entries, finest.vector_type) == (1600, s.nnz, "float32")
    assert coarser and all(0 < level.rows < 800 and level.held_bytes > 0 for level in coarser)
    assert solver.operator_complexity == pytest.approx(sum(x.entries for x in levels) / s.nnz)
    plain = weft.Solver(a, precond="jacobi")
    assert (plain.levels, plain.operator_complexity) == ((), 0)
