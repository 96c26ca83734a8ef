"""Holds the planner's choice against each format forced by hand, on cases outside the benchmark.

usage: python3 bench/planner.py cpu|cuda [SOURCE...]

Run it from the project's root after `make`. It prints a Markdown table, in microseconds.
"""

import json
import subprocess
import sys

FORMATS = ["auto", "sliced", "balanced", "panels"]
ROUNDS = 3
SOURCES = [
    *["grid5:1500", "grid7:75", "grid27:61", "block3:33", "cloud:300000:8", "cloud:500000:40"],
    *["rmat:18:8", "rmat:19:32", "random:40000:4000000", "random:1000000:6000000"],
    *["random:20000x2000000:8000000", "random:2000000x20000:8000000"],
]


def run(source: str, device: str, form: str) -> tuple[float, str]:
    words = [source, "--device", device, "--format", form, "--repeat=30", "--json"]
    report = json.loads(subprocess.check_output(["build/weft", "spmv", *words]))
    return 1e6 * report["seconds"], report["format"]


def compare(source: str, device: str) -> str:
    """The formats take turns, and each keeps its fastest round."""
    rounds = [[run(source, device, form) for form in FORMATS] for _ in range(ROUNDS)]
    chosen, *forced = (min(runs) for runs in zip(*rounds, strict=True))
    cells = " | ".join(f"{time:.0f}" for time, _ in [chosen, *forced])
    return f"| `{source}` | {chosen[1]} | {cells} | {chosen[0] / min(forced)[0]:.2f} |"


def main(device: str, sources: list[str]) -> None:
    print(f"| Case | Choice | {' | '.join(FORMATS)} | Over the best |")
    print("|---|---|" + "--:|" * (len(FORMATS) + 1))
    for source in sources:
        print(compare(source, device), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] not in (["cpu"], ["cuda"]):
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:] or SOURCES)
