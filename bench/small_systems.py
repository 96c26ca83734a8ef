"""Times `weft solve` beside SciPy's mmread and spsolve, from the file to x, for b = A times ones.

usage: python3 bench/small_systems.py MATRIX... [-- WEFT OPTION...]

Run it from the project's root after `make`. Neither side's start-up counts. SciPy is imported
beforehand, and Weft's time is the command's less that of a 1 x 1 solve with the same libraries.
The last column counts loading MUMPS against Weft.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse.linalg

WEFT = "build/weft"
REPEATS = 201
SMALLEST = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n"


def least_milliseconds(*works: Callable[[], object]) -> list[float]:
    """They take turns, so that a slow spell of the machine meets them all."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(REPEATS):
        for work, samples in zip(works, seconds, strict=True):
            start = time.perf_counter()
            work()
            samples.append(time.perf_counter() - start)
    return [1e3 * min(samples) for samples in seconds]


def solve_with_scipy(path: str) -> int:
    matrix = scipy.sparse.csc_array(scipy.io.mmread(path))
    return len(scipy.sparse.linalg.spsolve(matrix, matrix @ np.ones(matrix.shape[1])))


def solve_with_weft(path: str, options: list[str]) -> str:
    """Returns the preconditioner that it ended with."""
    report = subprocess.check_output([WEFT, "solve", path, "--json", *options])
    return str(json.loads(report)["precond"])


def compare(path: str, smallest: str, options: list[str]) -> float:
    """Prints a row of the table, and returns its ratio."""
    precond, rows = solve_with_weft(path, options), solve_with_scipy(path)
    (scipys,) = least_milliseconds(partial(solve_with_scipy, path))
    whole, start_up, without_mumps = least_milliseconds(
        partial(solve_with_weft, path, options),
        partial(solve_with_weft, smallest, [*options, "--precond", precond]),
        partial(solve_with_weft, smallest, options),
    )
    ours = whole - start_up
    print(
        f"| {Path(path).name.partition('.')[0]} | {rows:,} | `{precond}` | {scipys:.1f} |"
        f" {ours:.1f} | {ours / scipys:.1f} | {(whole - without_mumps) / scipys:.1f} |"
    )
    return ours / scipys


def main(words: list[str]) -> None:
    split = words.index("--") if "--" in words else len(words)
    paths, options = words[:split], words[split + 1 :]
    if not paths:
        sys.exit(__doc__)
    print("| Matrix | Rows | Ends with | SciPy | Weft | Weft over SciPy | With loading MUMPS |")
    print("|---|--:|---|--:|--:|--:|--:|")
    with tempfile.NamedTemporaryFile("w", suffix=".mtx") as smallest:
        smallest.write(SMALLEST)
        smallest.flush()
        ratios = [compare(path, smallest.name, options) for path in paths]
    print(f"\nMedian {statistics.median(ratios):.1f}; worst {max(ratios):.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
