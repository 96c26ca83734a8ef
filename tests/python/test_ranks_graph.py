"""Graphs on any number of ranks, and the shallow-water example."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose


def own_part(comm, count):
    return np.arange(count * comm.rank // comm.size, count * (comm.rank + 1) // comm.size)


def test_a_box_kernel_finds_its_ghosts_filled(arrays, where, comm, rng):
    def blur(u, weight, v):
        v[...] = weight * (u[:-2, :-2] + u[2:, 2:] + u[1:-1, 1:-1])

    expected, rows = rng.random((17, 8)), own_part(comm, 17)
    start = np.pad(expected[rows], 1, constant_values=np.nan)
    u, v = arrays.put(start), arrays.put(start)
    graph = weft.Graph(device=where, comm=comm)
    graph.fields([u, v], periodic=True, ranks=[comm.size, 1])
    weight = graph.assign(1 / graph.max(u[1:-1, 1:-1]))
    graph.box_kernel(blur, [u, weight], v, reach=1, capturable=True)
    graph.rotate(u, v)
    graph.run(7)
    for _ in range(7):
        blur(np.pad(expected, 1, "wrap"), 1 / expected.max(), expected)
    assert_allclose(arrays.get(graph.current(u))[1:-1, 1:-1], expected[rows])


def test_ghosts_stay_fresh_through_a_rotation(comm, rng):
    def leap(old, now, new):
        new[...] = old[:-2] - old[2:] + now

    def slope(new, out):
        out[...] = new[2:] - new[:-2]

    (before, expected), own = rng.random((2, 13)), own_part(comm, 13)
    old, now, new = (np.pad(start[own], 1) for start in (before, expected, before))
    graph = weft.Graph(device="cpu", comm=comm)
    graph.fields([old, now, new], periodic=True)
    graph.box_kernel(leap, [old, now], new, reach=[1, 0])
    graph.box_kernel(slope, new, np.zeros(len(own)), reach=np.int64(1))
    graph.rotate(old, now, new)
    graph.run(4)
    for _ in range(4):
        before, expected = expected, np.roll(before, 1) - np.roll(before, -1) + expected
    assert_allclose(graph.current(now)[1:-1], expected[own])


def test_walls_reach_the_corners(comm, rng):
    def mirror(u):
        u[1:-1, [0, -1]] = u[1:-1, [1, -2]]

    def diagonal(u, v):
        v[...] = u[2:, 2:] - u[:-2, :-2]

    expected, rows = rng.random((13, 4)), own_part(comm, 13)
    u, v = np.pad(expected[rows], 1), np.zeros((len(rows), 4))
    graph = weft.Graph(device="cpu", comm=comm)
    graph.fields(u, periodic=[True, False], ranks=[comm.size, 1])
    graph.kernel(mirror, writes=u)
    graph.box_kernel(diagonal, u, v, reach=1)
    graph.run()
    diagonal(np.pad(np.pad(expected, [(1, 1), (0, 0)], "wrap"), [(0, 0), (1, 1)], "edge"), expected)
    assert_allclose(v, expected[rows])


def test_a_mesh_kernel_does_too(arrays, where, comm, rng):
    expected, links = rng.random(40), (np.arange(40)[:, None] + [1, -3]) % 40
    own = own_part(comm, 40)
    ghosts = np.setdiff1d(links[own], own)
    local = np.zeros(40, int)
    local[np.r_[own, ghosts]] = np.arange(len(own) + len(ghosts))
    table, start = arrays.put(local[links[own]]), np.r_[expected[own], np.nan * ghosts]
    u, v = arrays.put(start), arrays.put(start)

    def gather(part, u, v):
        v[part] = u[table[part, 0]] - u[table[part, 1]] / 2

    graph = weft.Graph(device=where, comm=comm)
    graph.mesh_fields([u, v], ghosts)
    graph.mesh_kernel(gather, u, v, points=len(own), neighbours=table)
    graph.rotate(u, v)
    graph.run(4)
    for _ in range(4):
        expected = expected[links[:, 0]] - expected[links[:, 1]] / 2
    assert_allclose(arrays.get(u)[: len(own)], expected[own])


def test_a_mistake_on_one_rank_hangs_no_other(comm):
    errs = comm.rank == comm.size - 1

    def wrong_argument(graph, u):
        graph.norm(u, 3 if errs else 2)

    def wrong_allreduce(graph, u):
        graph.allreduce(u, u.copy(), "mean" if errs else "sum")

    def failing_kernel(graph, u):
        graph.kernel(lambda u: u.fill(1 / (not errs)), writes=u)
        graph.sum(u)

    def other_loop(graph, u):
        with graph.repeat(-1 if comm.size == 1 else 2 + errs):
            graph.sum(u)

    for record in [wrong_argument, wrong_allreduce, failing_kernel, other_loop]:
        graph, failures = weft.Graph(device="cpu", comm=comm), 0
        for call, arguments in [(record, (graph, np.ones(3))), (graph.run, ())]:
            try:
                call(*arguments)
            except (weft.Error, ZeroDivisionError):
                failures += 1
        assert failures > 0, record.__name__


@pytest.fixture
def water(comm):
    path = Path(__file__).parents[2] / "examples" / "shallow_water.py"
    spec = importlib.util.spec_from_file_location("shallow_water", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def serial_step(water, h, depth, velocity):
    """The example's formulas on the whole periodic grid, with neither a graph nor Weft's solver."""
    from scipy.sparse.linalg import LinearOperator, cg

    def padded(a):
        return np.pad(a, [(1, 1), (1, 1)] + [(0, 0)] * (a.ndim - 2), "wrap")

    def helmholtz(x):
        x, links = x.reshape(h.shape), [(s, axis) for s in (1, -1) for axis in (0, 1)]
        flow = sum((depth + np.roll(depth, *to)) / 2 * (x - np.roll(x, *to)) for to in links)
        return x + (water.TAU / water.DX) ** 2 * flow

    dt = min(water.CFL * water.DX / abs(velocity).max(), 2 * water.TAU)
    guess, flux, rhs = 0 * velocity, 0 * velocity, 0 * h
    water.predict(padded(velocity), padded(h), padded(depth), dt, guess, flux)
    water.accumulate(padded(flux), h, rhs)
    operator = LinearOperator((h.size, h.size), helmholtz)
    h.flat = cg(operator, rhs.ravel(), rtol=1e-12)[0]
    water.correct(padded(h), guess, velocity)


def test_shallow_water_keeps_its_mass_and_follows_a_serial_model(water, device):
    basin = water.Basin(device)
    mass, h = basin.total(basin.height), basin.whole_height()
    y, x = (np.indices(h.shape) + 0.5) * water.DX
    depth, velocity = 1 - water.SEAMOUNT(y, x), np.full((*h.shape, 2), [0, 0.1])
    basin.step.run(10)
    for _ in range(10):
        serial_step(water, h, depth, velocity)
    assert basin.total(basin.height) == pytest.approx(mass, 1e-7)
    assert_allclose(basin.whole_height(), h, atol=1e-8)


@pytest.mark.parametrize("depth", [1, 0.25])
def test_a_gravity_wave_runs_at_the_root_of_the_depth(water, device, depth):
    """A standing wave of length 1 swings as cos(2 pi c t)."""
    basin = water.Basin(
        device, lambda y, x: 1e-5 * np.cos(2 * np.pi * x), lambda y, x: 1 - depth + 0 * x, 0
    )
    before = basin.whole_height()
    basin.step.run(round(8 / depth**0.5))
    swing = np.vdot(basin.whole_height(), before) / np.vdot(before, before)
    assert np.arccos(swing) / (2 * np.pi * basin.time.value) == pytest.approx(depth**0.5, 0.005)
