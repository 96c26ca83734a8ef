"""Measures strong and weak scaling on the CPU ranks of one host, and holds a model against it.

usage: python3 bench/scaling.py measure MAX_RANKS >runs.jsonl
       python3 bench/scaling.py multigrid RANKS... >>runs.jsonl
       python3 bench/scaling.py report <runs.jsonl

Run it from the project's root after `make`. docs/scaling.md explains the model and the tables.
"""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

Run = dict[str, Any]

NAMES = {"spmv": "Product", "solve": "CG iteration", "stencil": "Stencil"}
MULTIGRID_TIMES = {
    "Plan": "weft-ranks-plan",
    "Set-up": "weft-ranks-setup",
    "Solve": "weft-ranks-solve",
    "Weft in all": "weft-ranks",
    "GAMG in all": "petsc-gamg",
}
SUMS_OF_AN_ITERATION = 2


def launch(ranks: int, program: str, *words: str) -> Run:
    """A solve that is cut short exits with 3, so only a missing report is a failure."""
    launcher = ["mpirun", "-n", str(ranks), f"build/{program}"]
    command = [*launcher, *words, "--device=cpu", "--threads=1", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout.startswith("{"):
        sys.exit(done.stderr)
    return dict(json.loads(done.stdout.splitlines()[0]))


def measure_machine(ranks: int) -> Run:
    """The benchmark's floor is a product's least bytes over the bandwidth of a copy."""
    side = 300
    line = launch(ranks, "weft-bench", "spmv", f"grid5:{side}")
    least_bytes = 8 * (line["entries"] + 2 * side * side)
    link = launch(ranks, "weft", "selftest")["transports"][0] if ranks > 1 else {}
    return {**link, "copy_bytes_per_second": 1e6 * least_bytes / line["us"]["floor"]}


def measure(ranks: int) -> Iterator[Run]:
    yield {"command": "machine", "series": "", **measure_machine(ranks)}
    weak_side = round(126 * ranks ** (1 / 3))
    for series, side, runs in [("strong", 200, 15), ("weak", weak_side, 15), ("small", 40, 100)]:
        limits = [
            "--precond=jacobi",
            "--rtol=1e-30",
            f"--max-iterations={max(30, runs)}",
            "--method=cg",
        ]
        for command, options in [("spmv", [f"--repeat={runs}"]), ("solve", limits)]:
            report = launch(ranks, "weft", command, f"grid7:{side}", *options)
            yield {"command": command, "series": series, **report}
    for series, side in [("strong", 320), ("weak", round(160 * ranks**0.5))]:
        report = launch(ranks, "weft", "stencil", f"torus:{side}x{side}")
        yield {"command": "stencil", "series": series, **report}


def measure_multigrid(ranks: int) -> Iterator[Run]:
    for series, thousands in [("strong", 250), ("weak", 25 * ranks)]:
        case = f"scaling:mesh:poisson-{thousands}k-shuffled"
        yield {
            "command": "solution",
            "series": series,
            **launch(ranks, "weft-bench", "solution", case),
        }


def seconds_of(run: Run) -> float:
    return float(run["seconds"] / run.get("iterations", 1))


def size_of(run: Run) -> int:
    return int(run.get("rows") or run["vertices"])


class Results:
    def __init__(self, runs: list[Run]) -> None:
        self.runs = {(run["command"], run["series"], run["ranks"]): run for run in runs}
        self.ranks = sorted({run["ranks"] for run in runs})

    def exchange_seconds(self, command: str, series: str, ranks: int) -> float:
        """The product's ranks form a line, whose two ends send half as much."""
        if ranks == 1:
            return 0
        machine = self.runs["machine", "", ranks]
        senders = ranks if command == "stencil" or ranks == 2 else ranks - 1
        sent = self.runs[command.replace("solve", "spmv"), series, ranks]["exchange_bytes"]
        return float(machine["latency_seconds"] + sent / senders / machine["bytes_per_second"])

    def model(self, command: str, series: str, ranks: int) -> float:
        alone, run = (self.runs[command, series, count] for count in (1, ranks))
        one, machine = (self.runs["machine", "", count] for count in (1, ranks))
        gain = machine["copy_bytes_per_second"] / one["copy_bytes_per_second"]
        work = seconds_of(alone) * size_of(run) / size_of(alone)
        kernels = work / (ranks if series == "small" else gain)
        hops = SUMS_OF_AN_ITERATION * math.log2(ranks) if command == "solve" else 0
        sums = hops * machine.get("latency_seconds", 0)
        return float(kernels + self.exchange_seconds(command, series, ranks) + sums)

    def print_heading(self, title: str) -> None:
        print(f"\n| {title} | {' | '.join(map(str, self.ranks))} |")
        print("|---|" + "--:|" * len(self.ranks))

    def print_machine(self) -> None:
        self.print_heading("Ranks")
        for name, key, scale in [
            ("Copying, all ranks together, GB/s", "copy_bytes_per_second", 1e-9),
            ("Latency, us", "latency_seconds", 1e6),
            ("Sending, each rank, GB/s", "bytes_per_second", 1e-9),
        ]:
            values = [self.runs["machine", "", ranks].get(key) for ranks in self.ranks]
            print_row(name, [f"{scale * value:.1f}" if value else "" for value in values])

    def print_series(self, series: str, unit: str, scale: float) -> None:
        self.print_heading(f"{series.capitalize()}, {unit}")
        for command, name in NAMES.items():
            if (command, series, 1) in self.runs:
                times = [seconds_of(self.runs[command, series, ranks]) for ranks in self.ranks]
                model = [self.model(command, series, ranks) for ranks in self.ranks]
                print_row(name, compared(times, model, scale))
        times = [self.runs["spmv", series, ranks]["exchange_seconds"] for ranks in self.ranks]
        model = [self.exchange_seconds("spmv", series, ranks) for ranks in self.ranks]
        print_row("The product's exchange alone", ["", *compared(times, model, scale)[1:]])

    def print_multigrid(self, series: str) -> None:
        if ("solution", series, 1) not in self.runs:
            return
        runs = [self.runs["solution", series, ranks] for ranks in self.ranks]
        self.print_heading(f"{series.capitalize()}, ms")
        for name, key in MULTIGRID_TIMES.items():
            print_row(name, [f"{run['us'][key] / 1e3:.0f}" for run in runs])
        counts = [run["iterations"] for run in runs]
        print_row(
            "Iterations: Weft, GAMG", [f"{c['weft-ranks']}, {c['petsc-gamg']}" for c in counts]
        )


def print_row(name: str, cells: list[str]) -> None:
    print(f"| {name} | {' | '.join(cells)} |")


def compared(times: list[float], model: list[float], scale: float) -> list[str]:
    """One rank calibrates the model, so it has no prediction."""
    pairs = zip(times[1:], model[1:], strict=True)
    return [f"{scale * times[0]:.3g}", *(f"{scale * t:.3g} ({scale * m:.3g})" for t, m in pairs)]


def print_runs(measurement: Callable[[int], Iterator[Run]], counts: list[int]) -> None:
    for ranks in counts:
        for run in measurement(ranks):
            print(json.dumps({**run, "ranks": ranks}), flush=True)


def main(words: list[str]) -> None:
    if words == ["report"]:
        results = Results([json.loads(line) for line in sys.stdin])
        results.print_machine()
        results.print_series("strong", "ms", 1e3)
        results.print_series("weak", "ms", 1e3)
        results.print_series("small", "us", 1e6)
        results.print_multigrid("strong")
        results.print_multigrid("weak")
    elif len(words) == 2 and words[0] == "measure" and words[1].isdigit():
        print_runs(measure, [2**power for power in range(int(words[1]).bit_length())])
    elif words[:1] == ["multigrid"] and "".join(words[1:]).isdigit():
        print_runs(measure_multigrid, [int(word) for word in words[1:]])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
