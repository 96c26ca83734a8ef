"""Files that SciPy has written and is to read, and a preconditioner under its solvers."""

import os

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla
import weft
from numpy.testing import assert_allclose, assert_array_equal
from test_ranks import own_rows

needs_archive = pytest.mark.skipif("WEFT_HAS_ARCHIVE" not in os.environ, reason="no libarchive")


@pytest.fixture
def folder(comm, tmp_path):
    return comm.bcast(tmp_path)


def saved(comm, save, path, *arguments):
    comm.barrier()
    if comm.rank == 0:
        save(path, *arguments)
    comm.barrier()
    return path


def assert_reads_as(comm, path, s):
    a = weft.read(path, comm=comm, device="cpu")
    assert a.shape == s.shape
    assert_array_equal(a @ np.eye(s.shape[1], dtype=a.dtype)[a.cols], s.toarray()[a.rows])


def layouts_of(s):
    bsr, dia = s.tobsr((2, 3)), s.todia()
    by_columns = [type(m)(m, copy=True) for m in (bsr, dia)]
    for each in by_columns:
        each.data = np.asfortranarray(each.data)
    return [s.tocsr(), s.tocsc(), s.tocoo(), bsr, dia, sp.csr_matrix(s), *by_columns]


@needs_archive
@pytest.mark.parametrize("dtype", ["float64", "complex64", "int8", "bool"])
def test_every_layout_of_save_npz(comm, rng, folder, dtype):
    values = rng.integers(-9, 9, (8, 12)) * (rng.random((8, 12)) < 0.3)
    s = sp.csr_array((values * (1 + 2j if "complex" in dtype else 1)).astype(dtype))
    for number, each in enumerate([*layouts_of(s), sp.csr_array((8, 12), dtype=dtype)]):
        assert_reads_as(comm, saved(comm, sp.save_npz, folder / "a.npz", each, number % 2), each)


@needs_archive
def test_vectors(comm, folder):
    a, b = weft.read("grid5:2", comm=comm, device="cpu"), np.array([1.0, 0, 3, 4])
    for save, name, content in [
        (sp.save_npz, "b.npz", sp.coo_array(b)),
        (sp.save_npz, "b.npz", sp.csr_array(b)),
        (sp.save_npz, "b.npz", sp.csc_array(b[:, None])),
        (np.savez_compressed, "b.npz", b.astype("u2")),
    ]:
        assert_array_equal(
            weft.read_vector(saved(comm, save, folder / name, content), a), b[a.rows]
        )
    for name in ["x.petsc", "x.npy", "x.mtx.gz"]:
        for x in b, np.stack([b, -b], 1):
            weft.write(folder / name, x[a.rows], comm=comm)
            assert_array_equal(weft.read_vector(folder / name, a), x[a.rows])
    assert_array_equal(np.load(folder / "x.npy"), x)


def test_hb_write(comm, rng, folder):
    s = sp.random_array((30, 30), density=0.2, rng=rng, format="csc")
    s.data = (s.data - 0.5) * 10.0 ** rng.integers(-150, 150, s.nnz)
    assert_reads_as(comm, saved(comm, scipy.io.hb_write, folder / "a.rua", s), s)


@needs_archive
def test_scipy_reads_what_is_written(comm, rng, folder):
    s = sp.random_array((41, 9), density=0.2, rng=rng, format="csr") * (1 + 1j)
    for name, load in ("a.npz", sp.load_npz), ("a.mtx", scipy.io.mmread):
        weft.write(folder / name, s[own_rows(comm, 41)], comm=comm)
        assert_array_equal(load(folder / name).toarray(), s.toarray())
    for wrong in [s if comm.rank else np.ones((2, 2, 2)), np.ones(2) if comm.rank else "text"]:
        with pytest.raises(weft.Error):
            weft.write(folder / "b.mtx", wrong, comm=comm)


def test_a_preconditioner_for_scipy(device, rng):
    line = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(60, 60))
    s, b, steps = sp.kronsum(line, line).tocsr(), rng.random(3600), []
    m = weft.Preconditioner(weft.Matrix(s, device=device))
    x, failed = spla.cg(s, b, rtol=1e-12, M=m, callback=steps.append)
    assert not failed and len(steps) < 30
    assert_allclose(x, spla.spsolve(s, b), rtol=1e-9)
    least = spla.lobpcg(s, rng.random((3600, 3)), M=m, largest=False, maxiter=60)[0].min()
    assert_allclose(least, 4 - 4 * np.cos(np.pi / 61), rtol=1e-5)
    assert_allclose(weft.Preconditioner(s, precond="jacobi").matvec(1j * b), 1j * b / 4)
