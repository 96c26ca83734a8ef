"""Sparse products and solves, halo exchanges, mesh stencils, dense products and task graphs.

They run on NumPy, CuPy and PyTorch arrays, in one process or on the ranks of an mpi4py
communicator. docs/python.md is the guide.
"""

from . import _api
from ._context import Context, context, synchronize
from ._diffusion import Diffusion
from ._errors import ArgumentError, DTypeError, Error, FileError, NotConverged, OutOfMemory
from ._exchange import Exchange, ghosts, halo
from ._files import read_vector, write
from ._gemm import gemm
from ._graph import Graph, Node, Scalar, Task
from ._grid import Grid
from ._matrix import Matrix, read
from ._partition import RowPartition
from ._preconditioner import Preconditioner
from ._result import Level, Result
from ._scipy import bicgstab, cg, gmres, minres
from ._solve import solve
from ._solver import Solver
from ._stencil import Stencil, StencilPlan

__version__: str = _api.weft_version().decode()

__all__ = [
    "ArgumentError",
    "Context",
    "DTypeError",
    "Diffusion",
    "Error",
    "Exchange",
    "FileError",
    "Graph",
    "Grid",
    "Level",
    "Matrix",
    "Node",
    "NotConverged",
    "OutOfMemory",
    "Preconditioner",
    "Result",
    "RowPartition",
    "Scalar",
    "Solver",
    "Stencil",
    "StencilPlan",
    "Task",
    "bicgstab",
    "cg",
    "context",
    "gemm",
    "ghosts",
    "gmres",
    "halo",
    "minres",
    "read",
    "read_vector",
    "solve",
    "synchronize",
    "write",
]
