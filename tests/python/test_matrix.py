"""weft.Matrix and its products, against SciPy."""

import gc
import multiprocessing

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as spla
import weft
from numpy.testing import assert_allclose, assert_array_equal


def integers(rng, shape, dtype="float64"):
    """Small ones, so that every product is exact."""
    values = rng.integers(-4, 5, shape) + 1j * rng.integers(-4, 5, shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def sparse(rng, rows, cols, dtype="float64"):
    return sp.csr_array(integers(rng, (rows, cols), dtype) * (rng.random((rows, cols)) < 0.2))


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_several_vectors_in_either_order(device, rng, dtype, orders):
    s = sparse(rng, 37, 23, dtype)
    a = weft.Matrix(s, device=device)
    for columns in 8, 1, 2, 3, 11, 8:
        x = np.asarray(integers(rng, (23, columns), dtype), order=orders[0])
        y = np.asarray(integers(rng, (37, columns), dtype), order=orders[1])
        expected = 2 * (s @ x) - y
        assert a.multiply(x, y, alpha=2, beta=-1) is y
        assert_array_equal(y, expected)
        assert_array_equal(a @ x, s @ x)


@pytest.mark.parametrize("dtype", ["float64", "float32", "complex128", "complex64"])
def test_products_match_scipy(arrays, device, rng, dtype):
    s = sparse(rng, 37, 23, dtype)
    a = weft.Matrix(s, device=device)
    assert (a.shape, a.dtype, a.nnz, a.T.shape) == (s.shape, s.dtype, s.nnz, (23, 37))
    for planned, reference in [
        (a, s),
        (a.T, s.T),
        (a.H, s.conj().T),
        (a.T.T, s),
        (a.T.H, s.conj()),
    ]:
        for columns in [(), (1,), (3,), (0,)]:
            x = integers(rng, (reference.shape[1], *columns), dtype)
            y = planned @ arrays.put(x)
            assert type(y) is type(arrays.put(x))
            assert_array_equal(arrays.get(y), reference @ x, strict=True)


@pytest.mark.parametrize("dtype", ["complex128", "complex64"])
@pytest.mark.parametrize("columns", [(), (3,)])
def test_complex_alpha_and_beta(arrays, device, rng, dtype, columns):
    s = sparse(rng, 37, 23, dtype)
    x, y = integers(rng, (23, *columns), dtype), integers(rng, (37, *columns), dtype)
    expected, out = (2 - 1j) * (s @ x) + 3j * y, arrays.put(y)
    weft.Matrix(s, device=device).multiply(arrays.put(x), out, alpha=2 - 1j, beta=np.complex64(3j))
    assert_array_equal(arrays.get(out), expected)


def test_out_is_written_in_place(arrays, device, rng):
    s, x, y = sparse(rng, 9, 7), integers(rng, (7, 2)), integers(rng, (2, 9))
    a, out = weft.Matrix(s, device=device), arrays.put(y)
    row = out[0]
    assert a.multiply(arrays.put(x)[:, 1], row, alpha=2, beta=-1) is row
    assert_array_equal(arrays.get(out), [2 * (s @ x[:, 1]) - y[0], y[1]])
    a.multiply(arrays.put(x), out.T)
    assert_array_equal(arrays.get(out).T, s @ x)


@pytest.mark.parametrize("kind", [sp.coo_array, sp.csc_matrix, sp.lil_array, sp.dia_matrix])
def test_any_format_and_integers(device, rng, kind):
    s, x = sparse(rng, 8, 8, "int32"), integers(rng, (2, 8))
    assert_array_equal(x @ weft.Matrix(kind(s), device=device), x @ s)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3, 3)])
def test_no_entries(device, shape):
    a = weft.Matrix(sp.csr_array(shape), device=device)
    assert_array_equal(a @ np.ones(shape[1]), np.zeros(shape[0]))


def test_a_transpose_outlives_its_matrix_and_follows_its_values(arrays, device, rng):
    s, x = sparse(rng, 11, 6), integers(rng, 11)
    a = weft.Matrix(s, device=device)
    transpose = a.T
    a.set_values(arrays.put(3 * s.data))
    del a
    gc.collect()
    assert_array_equal(transpose @ x, 3 * (s.T @ x))


def test_new_values_survive_scipys_sorting(device, rng):
    square, x = sparse(rng, 15, 15) @ sparse(rng, 15, 15), integers(rng, 15)
    assert not square.has_sorted_indices
    a = weft.Matrix(square, device=device)
    square.sort_indices()
    a.set_values(2 * square.tocsc())
    assert_array_equal(a @ x, 2 * (square @ x))
    with pytest.raises(ValueError, match="whole sparse matrix"):
        a.set_values(square.data)
    with pytest.raises(ValueError, match="entries"):
        a.set_values(square.T)


def test_a_forked_child_can_use_threads():
    a, x = weft.read("grid7:40", device="cpu", threads=2), np.ones(64000)
    y = a @ x
    child = multiprocessing.get_context("fork").Process(target=lambda: assert_array_equal(a @ x, y))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_reading(device, rng, tmp_path):
    s = sparse(rng, 12, 5, "complex128")
    scipy.io.mmwrite(tmp_path / "a.mtx", s)
    a = weft.read(tmp_path / "a.mtx", device=device)
    assert_array_equal(a @ np.ones(5, complex), s.sum(axis=1))
    a.set_values(2 * s.data)
    assert_array_equal(a @ np.ones(5, complex), 2 * s.sum(axis=1))
    assert weft.read("grid5:4", np.float32, device=device).dtype == np.float32
    with pytest.raises(OSError, match="missing.mtx"):
        weft.read(tmp_path / "missing.mtx")
    (tmp_path / "b.mtx").write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n2 1 5\n")
    with pytest.raises(ValueError, match="b.mtx.*3"):
        weft.read(tmp_path / "b.mtx")


def test_it_is_a_linear_operator(device, rng):
    s = sparse(rng, 30, 30) + 30 * sp.eye_array(30)
    a, b = weft.Matrix(s, device=device), integers(rng, 30)
    assert_allclose(s @ spla.gmres(a, b, rtol=1e-12)[0], b, atol=1e-9)
    assert_allclose(s @ spla.lsqr(a, b, atol=1e-14, btol=1e-14)[0], b, atol=1e-9)
    assert_allclose(spla.svds(a, 1, rng=rng)[1], np.linalg.norm(s.toarray(), 2))
    x = integers(rng, (30, 2), "complex128")
    assert_array_equal(spla.aslinearoperator(a).H @ x, s.T @ x)


def test_wrong_arguments_name_their_cause(arrays, device, rng):
    a, x = weft.Matrix(sparse(rng, 4, 4), device=device), arrays.put(np.ones(4))
    wide = arrays.put(np.ones((3, 4))).T
    for failure, sentence, call in [
        (TypeError, "x has dtype .*float32.*float64", lambda: a @ arrays.put(np.ones(4, "f"))),
        (ValueError, r"x has shape \(3,\), but must have \(4,\)", lambda: a @ x[:3]),
        (ValueError, r"x has shape \(4, 1, 1\)", lambda: a @ x.reshape(4, 1, 1)),
        (TypeError, "x is a list", lambda: a @ [1, 2, 3, 4]),
        (ValueError, "overlap", lambda: a.multiply(x, x)),
        (ValueError, "contiguous", lambda: a.multiply(x, arrays.put(np.ones(8))[::2])),
        (ValueError, "overlap", lambda: a.multiply(wide[:, :2], wide[:, 1:])),
        (TypeError, "must be real", lambda: a.multiply(x, alpha=np.complex64(1j))),
        (ValueError, "beta", lambda: a.multiply(x, beta=1)),
        (ValueError, "values has shape", lambda: a.set_values(arrays.put(np.ones(99)))),
        (ValueError, "transpose", lambda: a.T.set_values(x)),
        (TypeError, "ndarray", lambda: weft.Matrix(np.eye(2))),
        (ValueError, "sliced", lambda: weft.read("grid5:2", format="csr")),
        (ValueError, "block_size is 7", lambda: weft.read("grid5:2", block_size=7)),
        (ValueError, "cuda:N", lambda: weft.read("grid5:2", device="gpu")),
    ]:
        with pytest.raises(failure, match=sentence) as caught:
            call()
        assert isinstance(caught.value, weft.Error)
    assert arrays.get(a @ x).shape == (4,)


def test_vectors_in_the_plans_order():
    a = weft.read("mesh:poisson-250k-shuffled", np.complex128, device="cpu")
    given = weft.read("mesh:poisson-250k-shuffled", np.complex128, device="cpu", keep_order=True)
    x = np.random.default_rng(1).random((a.shape[1], 2)) @ [1, 1j]
    assert (given.order == np.arange(len(x))).all()
    assert (np.sort(a.order) == given.order).all()
    assert_allclose(a @ x, given @ x, atol=1e-10)
    assert_allclose(a.multiply_ordered(x[a.order]), (a @ x)[a.order], atol=1e-10)
    y = a.multiply(x, x.copy(), alpha=1j, beta=2j)
    assert_allclose(y, 1j * (given @ x) + 2j * x, atol=1e-10)
