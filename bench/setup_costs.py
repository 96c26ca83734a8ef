"""Measures what comes before the product: reading beside SciPy's mmread, peak memory, and how
the set-up of each command grows with a job of ten times the size.

usage: python3 bench/setup_costs.py reading|memory|growth [WEFT OPTION...]

Run it from the project's root after `make`. The first needs SciPy.
"""

import gzip
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

WEFT = "build/weft"
REPEATS = 5
GENERATED = ["grid7:243", "random:150000:100000000", "cloud:4000000:24", "rmat:22:24"]
TENFOLD = [
    ("spmv", "grid7:130", "grid7:280"),
    ("spmv", "cloud:500000:24", "cloud:5000000:24"),
    ("spmv", "random:1000000:16000000", "random:10000000:160000000"),
    ("spmv", "rmat:19:16", "rmat:22:20"),
    ("solve", "grid7:100", "grid7:215"),
    ("stencil", "icosahedron:R2B5", "icosahedron:R25B3"),
    ("stencil", "torus:257x298", "torus:812x942"),
]
BRIEFLY = {"spmv": ["--repeat=1"], "solve": ["--rtol=0.9"], "stencil": ["--repeat=1", "--levels=8"]}


def run_weft(words: list[str], ranks: int = 1, name: str = "spmv") -> dict[str, Any]:
    """The report, with the largest peak of a rank added as `peak_bytes`."""
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    watch = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )
    command = [sys.executable, "-c", watch, *launcher, WEFT, name, *words, *BRIEFLY[name], "--json"]
    report, peak = subprocess.check_output(command, text=True).splitlines()
    return {**json.loads(report), "peak_bytes": int(peak)}


def write_samples(folder: Path) -> list[Path]:
    """Ten million entries by column as the collection has them, shuffled, and compressed."""
    import numpy as np
    import scipy

    matrix = scipy.sparse.random_array(
        (500_000, 500_000), density=4e-5, rng=1, format="csc"
    ).tocoo()
    order = np.random.default_rng(2).permutation(matrix.nnz)
    shuffled = scipy.sparse.coo_array((matrix.data[order], (matrix.row[order], matrix.col[order])))
    paths = [folder / name for name in ["by_column.mtx", "shuffled.mtx", "by_column.mtx.gz"]]
    scipy.io.mmwrite(paths[0], matrix)
    scipy.io.mmwrite(paths[1], shuffled)
    with paths[0].open("rb") as plain, gzip.open(paths[2], "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)
    return paths


def time_scipy(path: Path) -> tuple[float, float]:
    """The seconds to triplets, and on to the CSR that Weft's time includes."""
    import scipy

    start = time.perf_counter()
    matrix = scipy.io.mmread(path)
    read = time.perf_counter()
    matrix.tocsr()
    return read - start, time.perf_counter() - start


def print_memory(source: str, options: list[str], ranks: int) -> None:
    report = run_weft([source, *options], ranks)
    entry_bytes = 8 if report["precision"] == "f32" else 12
    share = (report["entries"] * entry_bytes + report["rows"] * 4) / ranks
    print(
        f"{Path(source).name:24} {report['precision']} {ranks} ranks"
        f" {report['entries']:>10} entries:"
        f" planned in {report['plan_seconds']:.2f} s, peak {report['peak_bytes'] / 2**20:.0f} MiB,"
        f" {(report['peak_bytes'] - 2**27) / share:.2f} x the CSR + 128 MiB",
        flush=True,
    )


def compare_reading(options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path in write_samples(Path(folder)):
            times = [
                (run_weft([str(path), *options])["load_seconds"], *time_scipy(path))
                for _ in range(REPEATS)
            ]
            weft, mmread, to_csr = map(statistics.median, zip(*times, strict=True))
            print(
                f"{path.name:24} weft {weft:.3f} s, mmread {mmread:.3f} s,"
                f" with tocsr {to_csr:.3f} s"
            )
            for ranks in [1, 2]:
                print_memory(str(path), options, ranks)


def measure_memory(options: list[str]) -> None:
    for source in GENERATED:
        for ranks in [1, 2]:
            print_memory(source, options, ranks)


def measure_growth(options: list[str]) -> None:
    print("| Command | Cases | Load, s | Plan, s | Peak, MB |\n|---|---|--:|--:|--:|")
    for name, *sources in TENFOLD:
        reports = [run_weft([source, *options], name=name) for source in sources]
        cells = [
            [f"`{source}`" for source in sources],
            [f"{r['load_seconds']:.2f}" for r in reports],
            [f"{r['plan_seconds'] + r.get('setup_seconds', 0):.2f}" for r in reports],
            [f"{r['peak_bytes'] / 1e6:.0f}" for r in reports],
        ]
        print(f"| {name} | {' | '.join(map(', '.join, cells))} |", flush=True)


if __name__ == "__main__":
    MEASURES = {"reading": compare_reading, "memory": measure_memory, "growth": measure_growth}
    if len(sys.argv) < 2 or sys.argv[1] not in MEASURES:
        sys.exit(__doc__)
    MEASURES[sys.argv[1]](sys.argv[2:])
