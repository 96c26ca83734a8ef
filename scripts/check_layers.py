"""Checks the structure that docs/architecture.md describes.

It fails on an include that breaks the layers, a folder with too many files, a circle of includes,
and a weft_* type name that is defined twice.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RUNTIME = ["core", "device", "comm", "graph"]
# The other folders of src/ that each may include.
ALLOWED = {name: RUNTIME[:place] for place, name in enumerate(RUNTIME)} | {
    "sparse": [*RUNTIME, "order"],
    "order": ["core", "device"],
    "mesh": [*RUNTIME, "order"],
    "stencil": [*RUNTIME, "mesh"],
    "gemm": RUNTIME,
    "solve": [*RUNTIME, "sparse"],
    "io": [*RUNTIME, "sparse", "mesh"],
}
PEERS = re.compile(r"(cusparse|cublas|mkl|petsc|cblas)")
# Only inline functions, so the command still needs nothing private from the library.
SHARED_WITH_THE_COMMAND = "../src/core/utf8.h"

PRODUCT = "include", "src", "cli", "bench", "bindings", "petsc", "examples"
EVERYTHING = *PRODUCT, "tests", "scripts"
C_SUFFIXES = ".c", ".h", ".cu", ".cuh"
MAX_FILES_IN_A_FOLDER = 25
INCLUDE = re.compile(r'#include ([<"])(.*)[>"]')
TYPE_DEFINITION = re.compile(
    r"\b(?:struct|union|enum) (weft_\w+) \{"
    r"|^\} (weft_\w+);"
    # A typedef without a body, unless it only declares a struct of the same name.
    r"|^typedef (?!struct (?P<tag>\w+) (?P=tag);)[^;{(]*?(?:\(\*)?\b(weft_\w+)(?:[;\[()]| __attr)",
    re.M,
)


def files(tops: tuple[str, ...], suffixes: tuple[str, ...]) -> list[Path]:
    """The paths are relative to the root."""
    paths = (path for top in tops for path in sorted((ROOT / top).rglob("*")))
    return [path.relative_to(ROOT) for path in paths if path.suffix in suffixes]


def layer_fault(path: Path, header: str, is_ours: bool) -> str | None:
    top, folder = path.parts[0], header.split("/")[0]
    if not is_ours:
        is_plugin = header.startswith("petsc") and top in ("petsc", "examples")
        if PEERS.match(header) and top != "bench" and not is_plugin:
            return "only bench/ uses a peer"
        if header == "mpi.h" and top == "src" and path.parts[1:3] != ("comm", "mpi"):
            return "only src/comm/mpi/ calls MPI"
        return "no public header includes CUDA" if top == "include" and "cuda" in header else None
    if top == "src":
        layer = path.parts[1]
        if "mpi" in header and path.parts[1:3] != ("comm", "mpi"):
            return "only src/comm/mpi/ calls MPI"
        if folder not in ["weft", layer, *ALLOWED[layer]]:
            return f"{layer}/ may not include {folder}/"
    elif (folder in ALLOWED or "src/" in header) and header != SHARED_WITH_THE_COMMAND:
        return f"{top}/ uses only the public API"
    return None


def broken_layers() -> Iterator[str]:
    for path in files(PRODUCT, C_SUFFIXES):
        for number, line in enumerate((ROOT / path).read_text().splitlines(), 1):
            found = INCLUDE.match(line)
            if found and (reason := layer_fault(path, found[2], found[1] == '"')):
                yield f"{path}:{number}: {reason}"


def crowded_folders() -> Iterator[str]:
    counts = Counter(path.parent for path in files(EVERYTHING, (".c", ".cu", ".py")))
    for folder, count in counts.items():
        if count > MAX_FILES_IN_A_FOLDER:
            yield f"{folder}/: {count} .c, .cu and .py files, over {MAX_FILES_IN_A_FOLDER}"


def included_files(path: Path) -> Iterator[Path]:
    for _, header in INCLUDE.findall((ROOT / path).read_text()):
        for folder in path.parent, path.parts[0], "src", "include":
            if (candidate := ROOT / folder / header).is_file():
                yield candidate.resolve().relative_to(ROOT)
                break


def circles_of_includes() -> Iterator[str]:
    """Files whose paths differ only in the suffix, such as x.c and x.h, count as one unit."""
    uses: dict[Path, list[Path]] = defaultdict(list)
    for path in files(EVERYTHING, C_SUFFIXES):
        unit = path.with_suffix("")
        others = {header.with_suffix("") for header in included_files(path)}
        uses[unit] += sorted(others - {unit, *uses[unit]})
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of includes: " + " -> ".join(map(str, circle))
            uses[circle[0]].remove(circle[1])


def repeated_type_names() -> Iterator[str]:
    """One file may define a name in several branches of an #if."""
    places: dict[str, set[str]] = defaultdict(set)
    for path in files(EVERYTHING, C_SUFFIXES):
        for found in TYPE_DEFINITION.finditer((ROOT / path).read_text()):
            places[found[1] or found[2] or found[4]].add(str(path))
    for name, paths in places.items():
        if len(paths) > 1:
            yield f"{name} is defined in " + " and ".join(sorted(paths))


if __name__ == "__main__":
    faults = [*broken_layers(), *crowded_folders(), *circles_of_includes(), *repeated_type_names()]
    sys.exit("\n".join(faults) or 0)
