"""Grids, fields and stencils."""

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose
from weft._grid import _TABLES


def test_the_chain_is_its_two_stencils(arrays, device, rng):
    grid = weft.Grid("torus:9x8", device=device)
    chain = weft.Stencil(grid, "nabla4-interpolation").plan(4, "float32")
    fields = [arrays.put(rng.random(shape, "float32")) for shape in chain.input_shapes]
    first, second = (weft.Stencil(grid, name).plan(4, "f") for name in ["nabla4", "interpolation"])
    out = [arrays.put(np.zeros(shape, "f")) for shape in chain.output_shapes]
    chain(*fields, out=out)
    for fused, apart in zip(out, map(arrays.get, second(first(*fields))), strict=True):
        assert_allclose(arrays.get(fused), apart, atol=1e-5 * abs(apart).max())


def test_a_stencil_of_ones_own(arrays, device, rng):
    grid = weft.Grid("icosahedron:R2B0", device=device)
    v2e, e2c = grid.table("v2e"), grid.table("e2c")
    weights, psi = rng.random(v2e.shape), rng.random(grid.points["cells"])
    mean = weft.Stencil.from_tables(grid, "edges", ("cells", e2c, np.full(e2c.shape, 0.5)))
    plan = mean.then(weft.Stencil.from_tables(grid, "vertices", ("edges", v2e, weights))).plan()
    expected = np.where(v2e >= 0, weights * psi[e2c].mean(1)[v2e], 0).sum(1)
    assert (v2e < 0).sum() == 12
    assert_allclose(arrays.get(plan(arrays.put(psi))), expected)
    with pytest.raises(ValueError, match=r"shape \(79,\), but must have \(80,\)"):
        plan(arrays.put(psi[1:]))
    with pytest.raises(ValueError, match="1 inputs, not 2"):
        plan(psi, psi)


def test_every_table_is_whole(device):
    grid = weft.Grid("icosahedron:R2B1", device=device)
    assert all(np.isfinite(grid.table(name)).all() for name in _TABLES.keys() - {"nudgecoeff_e"})
    assert_allclose(
        [grid.table(name).sum() for name in ["cell_area", "dual_area"]], 4 * np.pi * 6371229**2
    )
