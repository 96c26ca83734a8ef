"""The outcome of a solve, and the levels of multigrid."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """How a solve ended; the same on all ranks."""

    reason: str  # "converged", or another of docs/solvers.md
    iterations: int
    residual: float  # |b - A x| / |b|, computed afresh
    tolerance: float  # what that had to reach, and so relative too
    row: int | None  # that caused the ending
    scaled_residual: float  # with each equation divided by its largest coefficient


@dataclass(frozen=True)
class Level:
    """One level of multigrid."""

    rows: int  # on all ranks
    entries: int  # likewise
    held_bytes: int  # on this rank's device
    entry_type: str  # such as "bfloat16"
    vector_type: str
    block_size: int
    ranks: int  # that hold some of its rows
