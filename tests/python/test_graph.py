"""Graphs in one process. Each is compared with the same step written out in NumPy."""

import gc
import os
import signal
import threading
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import weft
from numpy.testing import assert_allclose, assert_array_equal


def laplacian(n):
    return sp.diags_array([-1.0, 2.5, -1.0], offsets=[-1, 0, 1], shape=(n, n)).tocsr()


def smooth(u, v):
    v[...] = (u[:-2] + 2 * u[1:-1] + u[2:]) / 4


@pytest.mark.parametrize("capturable", [False, True])
def test_slices_follow_a_rotation(arrays, where, rng, capturable):
    expected = rng.random(12)
    u, v = arrays.put(expected), arrays.put(expected)
    graph = weft.Graph(device=where)
    graph.kernel(smooth, u[:7], v[1:6], capturable=capturable)
    graph.kernel(smooth, u[5:], v[6:11], capturable=capturable)
    graph.rotate(u, v)
    assert graph.run(9) == 9
    for _ in range(9):
        smooth(expected.copy(), expected[1:-1])
    assert graph.current(u) is v
    assert_allclose(arrays.get(v), expected)
    assert [task.start for task in graph.schedule] == [0, 0]


def test_captured_kernels_leave_python(arrays, where):
    u, calls = arrays.put(np.zeros(5)), []

    def count(u):
        calls.append(1)
        u[...] = (u + 2) - 1

    graph = weft.Graph(device=where)
    graph.kernel(count, writes=u, capturable=True)
    graph.run(20)
    assert_array_equal(arrays.get(u), 20)
    assert len(calls) == (2 if arrays.name == "cupy" else 20)


def test_conjugate_gradients_from_built_in_nodes(arrays, where, rng):
    s, b = laplacian(50), rng.random(50)
    x, r, p, q = (arrays.put(start) for start in (0 * b, b, b, 0 * b))
    graph = weft.Graph(device=where)
    rho, residual = graph.dot(r, r), graph.scalar()
    with graph.until(residual, at_most=1e-11, limit=50):
        graph.multiply(weft.Matrix(s, device=where), p, q)
        alpha = graph.assign(rho / graph.dot(p, q))
        graph.update(x, alpha, p, y=x)
        graph.update(r, -alpha, q, y=r)
        before = graph.assign(rho)
        graph.update(p, graph.dot(r, r, rho) / before, p, y=r)
        graph.norm(r, out=residual)
    gc.collect()
    graph.run()
    assert residual.value <= 1e-11
    assert_allclose(arrays.get(x), scipy.sparse.linalg.spsolve(s, b))


def test_reductions_of_a_strided_slice(arrays, where, rng):
    a = rng.standard_normal((7, 9)).astype("f")
    whole, part = arrays.put(a), (slice(1, 6), slice(None, None, 2))
    graph = weft.Graph(device=where)
    graph.hadamard(whole[part], whole[part], whole[part], -2)
    found = [how(whole[part]) for how in (graph.sum, graph.min, graph.max)]
    found += [graph.norm(whole[part], order) for order in (1, 2, np.inf)]
    graph.run()
    e = -2 * a[part].astype("d").ravel() ** 2
    norms = [np.linalg.norm(e, order) for order in (1, 2, np.inf)]
    assert_allclose(list(map(float, found)), [e.sum(), e.min(), e.max(), *norms], 1e-6)


def test_loops_and_output(arrays, where):
    u, copy, seen = arrays.put(np.zeros(3)), np.zeros(3), []
    graph = weft.Graph(device=where)
    with graph.repeat(4):
        graph.update(u, 1, y=u)
    with graph.every(3):
        graph.copy(u, copy)
        graph.host(lambda total, values: seen.append((total, values[0])), [graph.sum(u), copy])
    assert graph.run(100, until=lambda steps: len(seen) == 2, every=2) == 6
    assert seen == [(36, 12), (72, 24)]


def test_a_loop_that_does_not_end_raises(arrays, where):
    u = arrays.put(np.zeros(3))
    graph = weft.Graph(device=where)
    with graph.until(least := graph.scalar(), at_least=10, limit=5, name="climb"):
        graph.update(u, 1, y=u)
        graph.min(u, least)
    with pytest.raises(weft.NotConverged, match="climb"):
        graph.run()


@pytest.mark.parametrize("kind", ["matrix", "complex", "operator"])
def test_implicit_steps(arrays, where, rng, kind):
    s = laplacian(30) * (1 + 0.5j if kind == "complex" else 1)
    expected = rng.random(30).astype(s.dtype)
    u, v, dense = arrays.put(expected), arrays.put(0 * expected), arrays.put(s.toarray())
    a = (lambda x: dense @ x) if kind == "operator" else weft.Matrix(s, device=where)
    graph = weft.Graph(device=where)
    node = graph.solve(weft.Solver(a), u.reshape(5, 6), v.reshape(5, 6), rtol=1e-12)
    graph.rotate(u, v)
    graph.run(5)
    for _ in range(5):
        expected = scipy.sparse.linalg.spsolve(s, expected)
    assert_allclose(arrays.get(graph.current(u)), expected)
    assert node.result.reason == "converged"


def test_new_values_and_a_solve_that_falls_short(arrays, where):
    s = laplacian(30)
    a, values = weft.Matrix(s, device=where), arrays.put(s.data)
    b, x = arrays.put(s @ np.ones(30)), arrays.put(np.zeros(30))
    graph, short = weft.Graph(device=where), weft.Graph(device=where)
    graph.update(values, 2, values)
    graph.set_values(a, values)
    graph.solve(weft.Solver(a), b, x, rtol=1e-12)
    graph.run(3)
    assert_allclose(arrays.get(x), 1 / 8)
    node = short.solve(weft.Solver(a, method="cg", precond="none"), b, x, max_iterations=2)
    with pytest.raises(weft.NotConverged):
        short.run()
    assert node.result.iterations == 2


def test_dense_products_and_stencils(arrays, where, rng):
    plan = weft.Stencil(weft.Grid("torus:4x4", device=where), "curl").plan(levels=3)
    a, b = rng.random((3, 5)), rng.random((5, plan.input_shapes[0][1]))
    wind, curl = (arrays.put(np.zeros(s[0])) for s in (plan.input_shapes, plan.output_shapes))
    graph = weft.Graph(device=where)
    graph.gemm(arrays.put(a), arrays.put(b), wind, alpha=(alpha := graph.scalar(1)))
    graph.stencil(plan, wind, curl)
    alpha.value = 3
    graph.run()
    assert_allclose(arrays.get(curl), plan(3 * a @ b), atol=1e-12)


def test_a_kernel_raises_through_the_run(arrays, where):
    u, divisors = arrays.put(np.zeros(3)), [1, 1, 0]

    def divide(u):
        u += 1 / divisors.pop(0)

    graph = weft.Graph(device=where)
    graph.kernel(divide, writes=u)
    with pytest.raises(ZeroDivisionError):
        graph.run(5)
    divisors.append(1)
    assert graph.run() == 1


def test_a_kernel_that_returns_its_result_is_refused(arrays, where):
    graph = weft.Graph(device=where)
    graph.kernel(lambda u, v: 2 * u, arrays.put(np.ones(3)), arrays.put(np.ones(3)))
    with pytest.raises(weft.ArgumentError, match="in place"):
        graph.run()


def test_checking_names_a_kernel_that_writes_what_it_reads(arrays, where):
    u, v = arrays.put(np.arange(9.0)), arrays.put(np.zeros(7))

    def careless(u, v):
        smooth(u, v)
        u[3] = -1

    graph = weft.Graph(device=where)
    graph.kernel(careless, u, v)
    with pytest.raises(weft.Error, match="careless"):
        graph.build(check=True).run()


def test_a_box_kernel_gets_nothing_outside_its_arrays():
    full, half, shapes = np.zeros((5, 3)), np.zeros((5, 4)), []
    graph = weft.Graph(device="cpu")
    graph.fields([full, half], width=(1, 0))
    graph.box_kernel(lambda t, w: shapes.append((t.shape, w.shape)), full, half, reach=1)
    graph.run()
    assert shapes == [((5, 3), (3, 4))]
    for other, box, words in [((3, 1), [(-1, 4)], "ghosts"), ((3,), None, "points or of levels")]:
        graph = weft.Graph(device="cpu")
        graph.fields(full, ranks=[1])
        with pytest.raises(weft.ArgumentError, match=words):
            graph.box_kernel(print, np.zeros(other), full, box=box)


def test_another_graphs_scalar_stays_alive():
    graph, other, u = weft.Graph(device="cpu"), weft.Graph(device="cpu"), np.ones(4)
    graph.update(u, other.sum(u), u)
    other.run()
    del other
    gc.collect()
    graph.run()
    assert_array_equal(u, 4)


def test_tuning_leaves_the_arrays(arrays, where):
    u, real_calls = arrays.put(np.zeros(3)), []
    graph = weft.Graph(device=where)
    graph.update(u, 1, y=u)
    graph.host(lambda u: graph.is_trial or real_calls.append(float(u[0])), u)
    graph.tune(0.01)
    graph.run(2)
    assert real_calls == [1, 2]


def test_ctrl_c_ends_a_run_without_the_interpreter():
    graph, u = weft.Graph(device="cpu"), np.zeros(3)
    graph.update(u, 1, y=u)

    def interrupt():
        while u[0] == 0:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        graph.run(2**60)
    before = u[0]
    graph.run(2)
    assert u[0] == before + 2


def test_the_picture_keeps_names_as_text():
    graph, u, name = weft.Graph(device="cpu"), np.zeros(4), '<b>&"é'
    graph.update(u[:2], 1, name=name)
    graph.update(u[2:], 2, name="a\x01b")
    graph.sum(u)
    assert graph._repr_svg_() is None
    titles = ElementTree.fromstring(graph.build()._repr_svg_()).findall(".//{*}title")
    assert {name, "a b"} < {title.text for title in titles}
