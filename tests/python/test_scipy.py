"""Operators, several right-hand sides, singular systems, and the functions with SciPy's names."""

import numpy
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
import weft
from numpy.testing import assert_allclose

METHODS = ["cg", "bicgstab", "minres", "gmres"]


def laplacian(rows=30, ends=2.5):
    diagonal = numpy.full(rows, 2.0)
    diagonal[[0, -1]] = ends
    off = -numpy.ones(rows - 1)
    return scipy.sparse.diags_array([off, diagonal, off], offsets=[-1, 0, 1]).tocsr()


def side(*shape):
    return numpy.random.default_rng(1).uniform(-1, 1, shape)


@pytest.mark.parametrize("wrap", [scipy.sparse.linalg.aslinearoperator, lambda a: a.dot])
def test_an_operator_and_a_preconditioner_may_be_functions(wrap):
    a, b = laplacian(), side(30)
    solver = weft.Solver(wrap(a), precond=scipy.sparse.linalg.factorized(a.tocsc()))
    assert_allclose(solver.solve(b), numpy.linalg.solve(a.toarray(), b))
    assert solver.result.iterations == 1
    assert_allclose(a @ weft.solve(wrap(a), b + 1j, symmetric=True), b + 1j, atol=1e-7)
    assert_allclose(a @ weft.solve(a, b, precond=wrap(scipy.sparse.eye_array(30))), b, atol=1e-7)


def test_functions_get_arrays_of_the_kind_of_b(arrays):
    diagonal = arrays.put(numpy.arange(1.0, 9))
    b = arrays.put(numpy.ones(8))
    x = weft.Solver(lambda v: diagonal * v, precond=lambda v: v / diagonal).solve(b)
    assert_allclose(arrays.get(x), 1 / numpy.arange(1.0, 9))


def test_their_exceptions_are_passed_on():
    a, b, calls = laplacian(), side(30), []

    def fail_once(x):
        calls.append(x)
        if len(calls) == 8:
            raise ZeroDivisionError("mine")
        return a @ x

    for solver in weft.Solver(fail_once), weft.Solver(a, precond=fail_once, method="gmres"):
        calls.clear()
        with pytest.raises(ZeroDivisionError, match="mine"):
            solver.solve(b)
        assert len(calls) == 8
    assert_allclose(a @ weft.Solver(fail_once).solve(b), b, atol=1e-7)
    with pytest.raises(weft.ArgumentError, match="result of the operator has shape"):
        weft.solve(lambda x: x[1:], b)
    with pytest.raises(weft.DTypeError, match="b must be complex too"):
        weft.solve(lambda x: 1j * x, b)


def test_each_column_is_solved():
    a, b = laplacian(), side(30, 6) * [1, 0, 1e-200, 1e200, 1, 1]
    solver = weft.Solver(a)
    x = solver.solve(numpy.asfortranarray(b))
    assert_allclose(x, numpy.linalg.solve(a.toarray(), b), rtol=1e-5)
    assert [each.reason for each in solver.results] == ["converged"] * 6
    assert weft.solve(a, numpy.ones((30, 2), int) * 1j).shape == (30, 2)
    assert weft.solve(a, numpy.ones((30, 0))).shape == (30, 0)


@pytest.mark.parametrize("rank", [None, 9])
def test_an_inconsistent_system_gives_the_pseudoinverse(rank):
    dense = laplacian(12, ends=1).toarray() if rank is None else side(12, 9) @ side(20, 12)[-9:]
    null_space = None if rank is None else scipy.linalg.null_space(dense)
    with pytest.raises(weft.NotConverged, match="outside its range") as raised:
        weft.solve(scipy.sparse.csr_array(dense), side(12), null_space=null_space)
    assert raised.value.result.reason == "inconsistent"
    assert_allclose(raised.value.x, numpy.linalg.pinv(dense, 1e-10) @ side(12), atol=1e-5)


@pytest.mark.parametrize("name", METHODS)
def test_changing_the_import_is_enough(name):
    a, b = laplacian(), side(30, 1)
    ours, theirs = getattr(weft, name), getattr(scipy.sparse.linalg, name)
    for matrix in a, a.toarray(), scipy.sparse.linalg.aslinearoperator(a):
        x, info = ours(matrix, b, rtol=1e-10, M=scipy.sparse.eye_array(30) / 2)
        assert info == 0
        assert_allclose(x, theirs(a, b, rtol=1e-12)[0], atol=1e-7)
    assert ours(a, b, rtol=1e-12, maxiter=1)[1] == theirs(a, b, rtol=1e-12, maxiter=1)[1] == 1
    assert ours(a, b, M="auto")[1] == 0


@pytest.mark.parametrize("name", METHODS)
def test_a_callback_sees_the_iterates_that_scipy_has(name):
    seen = {}
    options = {"callback_type": "x", "restart": 3} if name == "gmres" else {}
    for module in weft, scipy.sparse.linalg:
        iterates = seen[module] = []
        solve = getattr(module, name)
        keep = lambda x, to=iterates: to.append(x.copy())  # noqa: E731
        solve(laplacian(ends=9) + scipy.sparse.eye_array(30), side(30), callback=keep, **options)
    assert_allclose(seen[weft][:3], seen[scipy.sparse.linalg][:3], atol=1e-10)


def test_cg_goes_on_where_scipy_does():
    x, info = weft.cg(-laplacian(), side(30), rtol=1e-9)
    assert info == 0
    assert_allclose(-laplacian() @ x, side(30), atol=1e-8)
    x, info = weft.minres(laplacian(), side(30), shift=0.5, rtol=1e-9)
    assert_allclose(laplacian() @ x - 0.5 * x, side(30), atol=1e-8)
