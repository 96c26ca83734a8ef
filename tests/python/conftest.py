"""The tests run alone or under mpirun, on the device that WEFT_DEVICE names."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
import weft

DEVICE = os.environ.get("WEFT_DEVICE", "cpu")


def pytest_sessionstart():
    try:
        weft.context(DEVICE)
    except weft.Error as failure:
        pytest.exit(str(failure), 1 if "WEFT_TEST_NEEDS_GPU" in os.environ else 77)


@dataclass
class Arrays:
    """Moves arrays between NumPy and one library."""

    name: str
    put: Any
    get: Any


def load(name):
    return __import__(name) if DEVICE == "cuda" else pytest.importorskip(name)


@pytest.fixture(params=["numpy", "torch"] + (["cupy"] if DEVICE == "cuda" else []))
def arrays(request):
    module = load(request.param)
    if request.param == "torch":
        return Arrays("torch", lambda a: module.tensor(a, device=DEVICE), lambda a: a.cpu().numpy())
    return Arrays(request.param, module.array, getattr(module, "asnumpy", np.asarray))


@pytest.fixture
def device():
    return DEVICE


@pytest.fixture
def where(arrays):
    """The device for a graph on those arrays."""
    return "cpu" if arrays.name == "numpy" else DEVICE


@pytest.fixture
def rng():
    return np.random.default_rng(8)


@pytest.fixture
def comm():
    if "WEFT_LAUNCHER" not in os.environ:
        pytest.skip("this build has no MPI")
    from mpi4py import MPI

    return MPI.COMM_WORLD
