"""tests/fuzz/run.py [SECONDS [READER...]]: fuzzes each reader, from the files of the other tests.

It builds in build-fuzz, keeps each corpus there, and leaves any finding there as READER-*."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-fuzz"
os.environ["WEFT_BUILD"] = str(BUILD)
sys.path.insert(0, str(ROOT / "tests/cli"))


def netcdf_files():
    from test_grid_files import GEOMETRY, GridFiles, fields, torus

    saver = GridFiles()
    saver.folder = BUILD
    packing = 'u_vert:scale_factor = 2.; u_vert:_Unsigned = "true"; u_vert:units = "deg";'
    packing += 'u_vert:valid_range = "[0, 9]"; u_vert:coordinates = "x y"; :uuidOfHGrid = "0";'
    for variables, attributes in (torus(), GEOMETRY), (fields(), packing):
        yield saver.save("seed.nc", variables, attributes).read_bytes()


def npz_members():
    """The fuzzer zips the members, since no change to an archive would pass its checksums."""
    from command import npy
    from formats import array

    pattern = {"indices": array([0, 1]), "indptr": array([0, 1, 2])}
    for layout, shape, members in [
        ("csr", (2,), pattern),
        ("csc", (2,), pattern),
        ("bsr", (2, 1, 1), pattern),
        ("dia", (1, 2), {"offsets": array([0])}),
        ("coo", (2,), {"row": array([0, 1]), "col": array([1, 1])}),
        ("coo", (2,), {"coords": array([0, 1, 1, 1], shape=(2, 2))}),
    ]:
        common = {"format": npy("|S3", (), layout.encode()), "shape": array([2, 2])}
        members = common | members | {"data": array([1.0, 2.0], "<f8", shape)}
        yield b"".join(b"@@" + f"{name}.npy:".encode() + data for name, data in members.items())


def seeds():
    import formats
    from command import npy
    from test_files import CLEAN, FAULTS, SPELLINGS, VECTOR_FAULTS, VECTORS, archive
    from test_formats import ARCHIVE_FAULTS, BOEING, DIAGONAL, PETSC, SMALL, B
    from test_formats import FAULTS as FORMAT_FAULTS
    from test_schedule import DIAMOND

    long_path = archive({f"{'d' * 120}/a.mtx": CLEAN}, "w")
    systems = [
        formats.petsc_matrix(DIAGONAL) + formats.petsc_vector(B),
        formats.harwell_boeing(DIAGONAL, sides=[B]),
    ]
    return {
        "matrix": [*SPELLINGS.values(), *(text for text, _ in FAULTS), long_path[:2600]],
        "petsc": [PETSC, formats.petsc_matrix(SMALL, "q"), systems[0]],
        "boeing": [
            BOEING,
            systems[1],
            *(text for text, _ in FORMAT_FAULTS if isinstance(text, str)),
        ],
        "archive": [content for content, _ in ARCHIVE_FAULTS],
        "npz": npz_members(),
        "vector": [*systems, *VECTORS.values(), *(text for text, _ in VECTOR_FAULTS)],
        "dense": [npy(kind, (2, 3), bytes(48), 2) for kind in ("<f8", ">f4", "<f2", "<i4")],
        "tasks": [DIAMOND, DIAMOND.replace("\n", "\r\n").encode("utf-16")],
        "generator": [
            "grid5:3",
            "grid7:2",
            "grid27:2",
            "block3:2",
            "random:9x7:20",
            "cloud:40:3",
            "rmat:4:2",
            "torus:5x4",
            "icosahedron:R2B1",
        ],
        "netcdf": netcdf_files(),
        "arguments": ["a\0--device=cpu\0--threads\0002\0--rtol\0001e-6\0--output\0-\0--json\0--"],
    }


def build():
    flags = "-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
    flags += " -fno-sanitize=pointer-overflow"  # which reports null + 0, the end of an empty array
    options = [f"-DWEFT_{name}=OFF" for name in ("MPI", "CUDA", "FORTRAN", "BENCH")]
    options += ["-DWEFT_FUZZ=ON", "-DCMAKE_C_COMPILER=clang", f"-DCMAKE_C_FLAGS_RELEASE={flags}"]
    subprocess.run(["cmake", "-S", ROOT, "-B", BUILD, *options], check=True)
    subprocess.run(["cmake", "--build", BUILD, "-j", "2", "-t", "weft-fuzz"], check=True)


def fuzz(reader, files, seconds):
    corpus = BUILD / "corpus" / reader
    corpus.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(files):
        content = content.encode() if isinstance(content, str) else content
        (corpus / f"seed-{number}").write_bytes(content)
    # An allocation past this fails, as it would on a small host.
    sanitizer = "allocator_may_return_null=1:max_allocation_size_mb=256"
    variables = os.environ | {"WEFT_FUZZ_READER": reader, "ASAN_OPTIONS": sanitizer}
    flags = f"-max_total_time={seconds} -timeout=20 -max_len=8192 -artifact_prefix={reader}-"
    command = [BUILD / "weft-fuzz", corpus, "-malloc_limit_mb=1000000", *flags.split()]
    return subprocess.run(command, cwd=BUILD, env=variables, check=False).returncode == 0


def main():
    seconds = int(sys.argv[1]) if sys.argv[1:] else 600
    build()
    files = seeds()
    failed = [name for name in sys.argv[2:] or files if not fuzz(name, files[name], seconds)]
    sys.exit(f"findings in: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
