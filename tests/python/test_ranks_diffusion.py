"""The diffusion and the stencils' general parts, on any number of ranks."""

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose, assert_array_equal

LEVELS, HEIGHTS = 3, [900, 600, 300, 0]


@pytest.fixture
def grid(where, comm):
    return weft.Grid("icosahedron:R2B1", halo=3, device=where, comm=comm)


def seeded(grid, points, *shape):
    """The same on any ranks, with the points last."""
    whole = np.random.default_rng(len(shape)).random((*shape, grid.total[points]))
    return np.ascontiguousarray(whole[..., grid.global_indices(points)])


def state_on(grid):
    cells = seeded(grid, "cells", LEVELS + 1)
    return [40 * seeded(grid, "edges", LEVELS), cells, 300 + cells[1:], 1 + 0 * cells[1:]]


def terrain_on(grid):
    cells, slots = seeded(grid, "cells", LEVELS + 1), seeded(grid, "cells", LEVELS, 3)
    terrain = {"theta_ref_mc": 300 + cells[:-1], "wgtfac_c": cells, "zd_intcoef": slots}
    return terrain | {"zd_diffcoef": cells[1:] / 1000, "zd_vertoffset": np.zeros(slots.shape, "i")}


def test_the_diagnostics_and_w_follow_the_stencils(arrays, grid):
    own, terrain = np.s_[:, : grid.owned["cells"]], terrain_on(grid)
    vn, w, *_ = state = state_on(grid)
    fields = list(map(arrays.put, state))
    found = weft.Diffusion(grid, HEIGHTS, **terrain, hdiff_w_efdt_ratio=10)(*fields, dtime=3600)
    div, weight = weft.Stencil(grid, "divergence").plan(LEVELS)(vn), terrain["wgtfac_c"][1:-1]
    expected = weight * div[1:] + (1 - weight) * div[:-1]
    assert_allclose(arrays.get(found["div_ic"])[1:-1][own], expected[own], atol=1e-17)
    laplacian, factor = weft.Stencil(grid, "cell-laplacian").plan(LEVELS), 5 / 360
    change = factor * grid.table("cell_area") ** 2 * laplacian(laplacian(w[:-1].copy()))
    assert_allclose(arrays.get(fields[1])[:-1][own], (w[:-1] - change)[own], atol=1e-14)


def test_layouts_outputs_and_a_graph_give_the_same_bits(arrays, where, comm, grid):
    terrain, state = terrain_on(grid), state_on(grid)
    turned = [np.ascontiguousarray(field.T) for field in state]
    plan = weft.Diffusion(grid, HEIGHTS, levels_last=True, **{k: v.T for k, v in terrain.items()})
    for _ in range(4):
        expected = plan(*turned, dtime=3600)
    fields, out = ([arrays.put(field) for field in state] for _ in range(2))
    graph = weft.Graph(device=where, comm=comm)
    plan = weft.Diffusion(grid, HEIGHTS, mixed=True, **terrain)
    found = graph.diffusion(plan, *fields, dtime=3600, out=out)
    for pair in zip(fields, out, strict=True):
        graph.rotate(*pair)
    graph.run(4)
    for ours, theirs, points in zip(fields, turned, ["edges"] + 3 * ["cells"], strict=True):
        assert_array_equal(arrays.get(ours).T[: grid.owned[points]], theirs[: grid.owned[points]])
    assert_allclose(arrays.get(found["hdef_ic"]).T, expected["hdef_ic"], 1e-6)


def test_a_models_rows_and_weights_by_level(arrays, grid):
    rows = grid.global_indices("cells") % 4
    grid.set_table("refin_c_ctrl", rows)
    assert_array_equal(grid.boundary_rows("cells"), rows)
    weights, vn, edges = seeded(grid, "cells", LEVELS, 3).T, state_on(grid)[0], grid.table("c2e")
    stencil = weft.Stencil.from_tables(grid, "cells", ("edges", edges, weights))
    found = arrays.get(stencil.plan(LEVELS, rows=(2, None))(arrays.put(vn)))
    expected = np.where(rows == 1, np.nan, (weights.T * vn[:, edges.T.clip(0)]).sum(axis=1))
    assert_allclose(found[:, : grid.owned["cells"]], expected[:, : grid.owned["cells"]])


def test_a_mistake_on_one_rank_is_named_on_all(comm):
    grid, errs = weft.Grid("torus:6x6", halo=3, device="cpu", comm=comm), comm.rank == 0
    terrain = terrain_on(grid)
    for wrong, words in [
        ({"hdiff_smag": 1}, "no setting hdiff_smag"),
        ({"itype_vn_diffu": 2}, "itype_vn_diffu is 2"),
        ({"hdiff_smag_fac": 0.02}, "four values"),
        ({"wgtfac_c": terrain["theta_ref_mc"]}, "wgtfac_c has shape"),
        ({"theta_ref_mc": np.ma.masked_all(terrain["theta_ref_mc"].shape)}, "theta_ref_mc is nan"),
    ]:
        with pytest.raises(weft.Error, match=words if errs else "rank 0"):
            weft.Diffusion(grid, HEIGHTS, **terrain | (wrong if errs else {}))
    with pytest.raises(weft.Error, match="geofac_div has 4 slots"):
        grid.set_table("geofac_div", grid.table("geofac_n2s" if errs else "geofac_div"))
