"""Dense products, against NumPy."""

import itertools

import numpy as np
import pytest
import weft
from numpy.testing import assert_array_equal

# Each gives a 2-D view of the wanted shape, from a larger array.
LAYOUTS = [
    lambda whole, m, n: whole[1 : m + 1, 3 : n + 3],
    lambda whole, m, n: whole[2 : n + 2, :m].T,
    lambda whole, m, n: whole[: 2 * m : 2, : 2 * n : 2],
]


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_every_layout_is_exact(arrays, rng, dtype):
    whole = rng.integers(-3, 4, (40, 40)).astype(dtype)
    there = arrays.put(whole)
    for (m, n, k), left, right, of_out in itertools.product(
        [(7, 5, 19), (1, 9, 1), (4, 1, 0), (0, 3, 2)], LAYOUTS, LAYOUTS, LAYOUTS[:2]
    ):
        product = left(whole, m, k) @ right(whole, k, n)
        a, b, out, expected = left(there, m, k), right(there, k, n), arrays.put(whole), whole.copy()
        assert_array_equal(arrays.get(weft.gemm(a, b)), product, strict=True)
        weft.gemm(a, b, of_out(out, m, n), alpha=2, beta=-1)
        of_out(expected, m, n)[...] = 2 * product - of_out(whole, m, n)
        assert_array_equal(arrays.get(out), expected)


def test_batches_and_wider_results(arrays, rng):
    a, b = (rng.integers(-30, 31, shape).astype("float16") for shape in [(3, 6, 40), (3, 40, 5)])
    for left, right in [(a, b), (a[0], b), (a, b[1]), (a[:1], b[:1]), (a[:1, ::2, ::2], b[:, :20])]:
        c = weft.gemm(arrays.put(left), arrays.put(right), dtype="float32")
        assert_array_equal(arrays.get(c), left.astype("f") @ right.astype("f"), strict=True)


def test_strides_that_run_backwards_or_stand_still(rng):
    a = rng.integers(-3, 4, (2, 6, 6)).astype(float)
    for b in [a[::-1, ::-1], np.broadcast_to(a[0, 0], (6, 6)), np.broadcast_to(a[0], a.shape)]:
        assert_array_equal(weft.gemm(a, b), a @ b)


def test_bfloat16(device):
    torch = pytest.importorskip("torch")
    a = torch.randint(-2, 3, (33, 24), generator=torch.manual_seed(1)).to(device, torch.bfloat16)
    assert torch.equal(weft.gemm(a, a.T), a @ a.T)
    with pytest.raises(ValueError, match="gradients"):
        weft.gemm(a.requires_grad_(), a.T)


def test_wrong_arguments_name_their_cause(arrays):
    a = arrays.put(np.ones((4, 4)))
    for failure, sentence, arguments in [
        (ValueError, r"\(4, 4\) and b has \(3, 4\)", (a, a[:3])),
        (ValueError, r"b has \(4,\)", (a, a[0])),
        (TypeError, "b has dtype .*float32", (a, arrays.put(np.ones((4, 4), "f")))),
        (TypeError, "a has dtype .*int64", (arrays.put(np.ones((4, 4), int)), a)),
        (ValueError, "out has shape", (a, a, a[:3])),
        (ValueError, "contiguous", (a, a, arrays.put(np.ones((8, 8)))[::2, ::2])),
        (ValueError, "overlap", (a, a, a)),
    ]:
        with pytest.raises(failure, match=sentence):
            weft.gemm(*arguments)
