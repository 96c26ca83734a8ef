"""PETSc's, SciPy's and Harwell-Boeing files, their wrappers, and weft convert."""

import bz2
import gzip
import io
import lzma
import os
import struct
import unittest
import zipfile

from command import CommandTest, npy, run
from formats import (
    array,
    harwell_boeing,
    npz,
    petsc_matrix,
    petsc_object,
    petsc_vector,
    sample,
    zipped,
)
from test_files import BANNER, CLEAN, archive

HAS_ARCHIVE = "WEFT_HAS_ARCHIVE" in os.environ
needs_archive = unittest.skipUnless(HAS_ARCHIVE, "this build has no libarchive")

REAL, COMPLEX = sample(23, 17, 1), sample(11, 14, 2, is_complex=True)
SMALL = 2, 3, {(0, 0): 1.5, (0, 2): -250.0, (1, 1): 0.25}
DIAGONAL = 3, 3, {(0, 0): 2.0, (1, 1): 4.0, (2, 2): 8.0}
B, X = [2.0, 8.0, 24.0], [1, 2, 3]
PETSC, BOEING = petsc_matrix(SMALL), harwell_boeing(SMALL)


def zstd(data):
    """A frame with one block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def with_integer(content, place, value):
    return content[: 4 * place] + struct.pack(">i", value) + content[4 * place + 4 :]


FAULTS = [
    (PETSC[:-1], "it is truncated"),
    (PETSC[:-12], "or from a PETSc in single precision"),
    (PETSC + bytes(40), "ends neither after real nor after complex doubles"),
    (with_integer(PETSC, 1, -2), "sizes that are negative"),
    (with_integer(PETSC, 3, 2**31 - 1), "it is truncated"),
    (with_integer(PETSC, 4, 1), "the rows have 2 entries, but the header promises 3"),
    (with_integer(PETSC, 4, 9), "row 0 has the length 9"),
    (with_integer(PETSC, 8, 3), "row 1 has column 3, but the columns run from 0 to 2"),
    (petsc_object([1211218, 1, 7], []), "no PETSc Mat or Vec"),
    (gzip.compress(PETSC)[:-8] + bytes(8), "the gzip data is corrupt"),
    (BOEING.replace("RUA", "RUE"), "line 3: the type RUE is a list of elements"),
    (BOEING.replace("RUA", "RSA"), "must be square"),
    (BOEING.replace("(26I3)", "(26A3)"), "line 4: expected the format of the row indices"),
    (BOEING.replace("    1    2    3    4", "    1    3    2    4"), "line 5: one of the pointers"),
    (BOEING.replace("  1  2  1\n", "  1  3  1\n"), "line 6: one of the row indices is 3"),
    (BOEING.replace("  1  2  1\n", "  1  2\n"), "line 6: expected 3 row indices"),
    (BOEING.replace("1.5000", "1,5000"), "line 7: '1,5000"),
    (BOEING.replace("1.5000000000000000E+00", " " * 20 + "15"), "with a decimal point"),
    (BOEING[:-2], "line 7: the last line is short"),
    (BOEING[: BOEING.index("   1.5")], "line 6: the file ends within the values"),
    (BOEING.replace(f"{3:14}{0:14}", f"{10**12:14}{0:14}"), "the file has no room for"),
    (harwell_boeing((2, 2, {(0, 1): 1.0, (1, 0): 1.0}), "RSA"), "line 3: the header declares"),
    (harwell_boeing(DIAGONAL, "RZA"), "must be 0 in a skew-symmetric matrix"),
]

ARCHIVE_FAULTS = [
    (npz(SMALL, indices=array([0, 3, 1])), "indices has 3, where a whole number from 0 to 2"),
    (npz(SMALL, indices=array([0, 2])), "indices has 2 elements, but 3 are needed"),
    (npz(SMALL, indptr=array([0, 2, 1])), "indptr falls at element 2"),
    (npz(SMALL, indptr=array([0, 2, 4])), "indptr has 4"),
    (npz(SMALL, indptr=None), "the archive has no indptr"),
    (npz(SMALL, format=None), "so SciPy's save_npz did not write it"),
    (npz(SMALL, "lil"), "the format 'lil' is none of"),
    (npz(SMALL, shape=array([2, 3, 4])), "3 dimensions"),
    (npz(SMALL, data=npy("<f8", (10**12,), b"")), "the file has no room for"),
    (npz(SMALL, data=npy("|O", (3,), b"")), "the dtype is none of"),
    (npz(SMALL, "bsr", data=array([1.0] * 4, "<f8", (1, 2, 2))), "do not tile the matrix"),
    (
        npz(SMALL, "csr", zipfile.ZIP_STORED).replace(b"\xf8?", b"\xf9?"),
        "zip archive is truncated or",
    ),
    (bz2.compress(CLEAN.encode())[:-3], "the bzip2 file is truncated"),
    (lzma.compress(archive({"m/m.mtx": CLEAN}, "w"))[:-3], "the xz file is truncated"),
    (zstd(CLEAN.encode())[:-3], "the zstd file is truncated"),
    (zipped({"a.mtx": CLEAN, "b.mtx": CLEAN}), "2 files that may be meant, such as a.mtx, b.mtx"),
    (archive({"k/k.mtx": CLEAN, "l/l.mtx": CLEAN}), "has both k/k.mtx and l/l.mtx"),
    (archive({"k/k.rb": BOEING, "k/a": "no", "l/l.rb": BOEING}, "w"), "has both k/k.rb and"),
    (archive({"k/k.mtx": CLEAN}, "w")[:1024] + archive({"k/k.mtx": CLEAN}, "w"), "k.mtx twice"),
    (zipped({"a.mtx.gz": gzip.compress(CLEAN.encode())}), "gzip within a wrapper"),
]


def number(words):
    return complex(*map(float, words)) if len(words) == 2 else float(words[0])


class Formats(CommandTest):
    def load(self, content, *arguments, **options):
        path = content if isinstance(content, os.PathLike) else self.write("a", content)
        result = run("convert", path, self.folder / "out.mtx", *arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        text = (self.folder / "out.mtx").read_text()
        banner, sizes, *lines = [line.split() for line in text.splitlines()]
        if banner[2] == "array":
            return [number(line) for line in lines]
        entries = {(int(row) - 1, int(column) - 1): number(rest) for row, column, *rest in lines}
        self.assertEqual(len(entries), int(sizes[2]))
        return int(sizes[0]), int(sizes[1]), entries

    def solve(self, *arguments, **options):
        self.report("solve", *arguments, "--output", self.folder / "x.mtx", **options)
        lines = (self.folder / "x.mtx").read_text().splitlines()[2:]
        return [round(float(line), 9) for line in lines]

    def test_petsc(self):
        for matrix, width, ranks in (REAL, "i", 0), (REAL, "q", 3), (COMPLEX, "i", 2):
            self.assertEqual(self.load(petsc_matrix(matrix, width), ranks=ranks), matrix)
        others = petsc_object([1211218, 2, 0, 1], []) + petsc_vector(B)
        self.assertEqual(self.load(others + PETSC + others), SMALL)
        self.assertEqual(self.load(petsc_vector([1j, 2j], "q")), [1j, 2j])
        dense = petsc_object([1211216, 2, 2, -1], [1.0, 2.0, 3.0, 4.0])
        self.assertEqual(self.load(dense)[2], {(0, 0): 1, (0, 1): 2, (1, 0): 3, (1, 1): 4})
        self.assertEqual(self.load(self.folder / "/dev/stdin", input=gzip.compress(PETSC)), SMALL)

    def test_complex_singles_are_not_taken_for_doubles(self):
        thirds = [(i + 1) / 3 ** (i % 5 + 1) for i in range(100)]
        for values in [4 + 1j, -1], thirds, [complex(x, 1 - x) for x in thirds]:
            parts = [part for z in values for part in (z.real, z.imag)]
            content = struct.pack(f">2i{len(parts)}f", 1211214, len(values), *parts)
            self.assert_fails(["spmv", self.write("z", content)], "in single precision")
        widened = struct.unpack("100f", struct.pack("100f", *thirds))
        integers, eighths = [7919.0 * i for i in range(99)], [1 + i / 8 for i in range(99)]
        for values in thirds, list(widened), integers, eighths, [1 + 2.0**-i for i in range(53)]:
            self.assertEqual(self.load(petsc_vector(values)), values)

    @needs_archive
    def test_a_streamed_npz_is_checked_to_its_end(self):
        members = zipfile.ZipFile(io.BytesIO(npz(SMALL)))
        reading, writing = os.pipe()  # Where it cannot seek, each checksum follows its member.
        with open(writing, "wb") as pipe, zipfile.ZipFile(pipe, "w") as streamed:
            for name in members.namelist():
                streamed.writestr(name, members.read(name))
        with open(reading, "rb") as pipe:
            content = pipe.read()
        self.assertEqual(self.load(content), SMALL)
        damaged = content.replace(struct.pack("<d", 1.5), struct.pack("<d", 1.75))
        self.assert_fails(["spmv", self.write("z", damaged)], "corrupt")

    def test_an_upper_triangle_may_be_sbaij(self):
        for size, ranks in (1, 0), (2, 3):
            whole = {(i, j): 1.0 + i + j for i in range(6) for j in range(6) if abs(i - j) < 3}
            upper = {(i, j): value for (i, j), value in whole.items() if i // size <= j // size}
            path = self.write("s.petsc", petsc_matrix((6, 6, upper)))
            self.assert_fails(["solve", path], "add :sbaij", ranks=ranks)
            self.assertEqual(self.load(self.folder / "s.petsc:sbaij", ranks=ranks)[2], whole)
            self.assertEqual(self.load(self.folder / "s.petsc:aij")[2], upper)
        self.assert_fails(["spmv", f"{self.write('a', CLEAN)}:sbaij"], "only a PETSc file")

    @needs_archive
    def test_npz(self):
        for layout, matrix, ranks in ("csr", REAL, 3), ("csc", COMPLEX, 0), ("coo", REAL, 2):
            self.assertEqual(self.load(npz(matrix, layout), ranks=ranks), matrix)
        self.assertEqual(self.load(self.folder / "/dev/stdin", input=npz(SMALL)), SMALL)

    def test_harwell_boeing_as_writers_spell_it(self):
        text = harwell_boeing(REAL)
        lines = text.splitlines()
        for spelling in [
            harwell_boeing(REAL, "rua", ("(1P,3D24.16)", 3, "%24.16E")).replace("E+", "D+"),
            harwell_boeing(REAL, values=("(3E25.16)", 3, "%24.16E")),  # SciPy's
            harwell_boeing(REAL, values=("(3(1PE25.16E3))", 3, "%25.16E")).replace("E+0", "E 0"),
            text.replace("E-1", "-1").replace("\n", "\r\n"),
            text.rstrip().encode("utf-16"),
            "\n".join(["", *(line.strip() for line in lines[1:]), "", ""]),
            "\n".join([*lines[:4], *(f"{line:79}7"[:80] for line in lines[4:]), ""]),
        ]:
            self.assertEqual(self.load(spelling), REAL)
        self.assertEqual(self.load(text, ranks=7), REAL)
        self.assertEqual(self.load(harwell_boeing(COMPLEX, "CUA"), ranks=3), COMPLEX)

    def test_harwell_boeing_types(self):
        for kind, stored, mirrored in [("RSA", 2.0, 2), ("RZA", 2.0, -2), ("CHA", 2j, -2j)]:
            text = harwell_boeing((2, 2, {(1, 0): stored}), kind)
            self.assertEqual(self.load(text)[2], {(1, 0): stored, (0, 1): mirrored})
        self.assertEqual(set(self.load(harwell_boeing(SMALL, "PUA"))[2].values()), {1})
        whole = harwell_boeing(DIAGONAL, "iua", ("(80I1)", 80, "%d"))
        self.assertEqual(self.load(whole), DIAGONAL)

    def test_a_right_hand_side_may_follow_the_matrix(self):
        market = self.write("a.mtx", BANNER + "3 3 3\n1 1 2\n2 2 4\n3 3 8\n")
        for content in [
            petsc_matrix(DIAGONAL) + petsc_vector(B) + petsc_vector([9.0] * 3),
            petsc_vector(B) + petsc_matrix(DIAGONAL),
            harwell_boeing(DIAGONAL, sides=[B]),
        ]:
            path = self.write("system", content)
            self.assertEqual(self.solve(path, ranks=2), X)
            self.assertEqual(self.solve(market, "--rhs", path), X)
            self.assertEqual(self.load(path, "--rhs"), B)
        several = self.write("system", harwell_boeing(DIAGONAL, sides=[B, [2.0, 0.0, 8.0]]))
        self.assertEqual(self.solve(several, ranks=2), [*X, 1, 0, 1])
        columns = {(i, j): B[i] * (1 + j) for i in range(3) for j in range(2)}
        several = self.write("system", petsc_matrix(DIAGONAL) + petsc_matrix((3, 2, columns)))
        self.assertEqual(self.solve(several), [*X, 2, 4, 6])
        source = self.write("b.rua", harwell_boeing((3, 2, columns)))
        for name in "b.mtx", "b.npy", "b.petsc":
            run("convert", source, self.folder / name, ranks=2)
            self.assertEqual(self.solve(market, "--rhs", self.folder / name), [*X, 2, 4, 6])
        alone = self.write("alone", petsc_matrix(DIAGONAL))
        self.assertEqual(self.solve(alone), [1, 1, 1])
        self.assert_fails(["solve", market, "--rhs", alone], "a 3 x 3 matrix, not a vector")

    @needs_archive
    def test_wrappers(self):
        tar = archive({"m/README": "no", "m/m_b.mtx": "no", "m/m.rb": BOEING}, "w")
        for content in [
            bz2.compress(PETSC),
            lzma.compress(BOEING.encode()),
            zstd(CLEAN.encode()),
            bz2.compress(tar),
            zstd(tar),
            zipped({"é/é.mtx": CLEAN, "é/other.mtx": "no", "__MACOSX/é/._é.mtx": "no"}),
            zipped({"m_b.mtx": "no", "m.mtx": CLEAN.encode("utf-16")}, zipfile.ZIP_STORED),
            zipped({"matrix.dat": PETSC}),
        ]:
            self.assertEqual(self.load(content), SMALL)
        self.assertEqual(self.load(lzma.compress(tar), ranks=2), SMALL)

    @needs_archive
    def test_a_member_can_be_named(self):
        members = {"m/m.mtx": harwell_boeing(DIAGONAL), "m/m_b.mtx": "2\n8\n24\n"}
        path = self.write("m.tar.gz", archive(members | {"m/m_x.mtx": "0\n0\n8\n"}))
        for name in [path, f"{path}:m_b.mtx", f"{path}/m/m_b.mtx", "m_b.mtx"]:
            self.assertEqual(self.solve(path, "--rhs", name), X)
        self.assertEqual(self.solve(path, "--rhs", f"{path}:m_x.mtx", ranks=2), [0, 0, 1])
        self.assertEqual(self.solve(path), [1, 1, 1])
        arrays = self.write("v.npz", zipped({"x.npy": array(X), "b.npy": array(B, "<f8")}))
        self.assertEqual(self.solve(path, "--rhs", f"{arrays}:b"), X)
        self.assert_fails(["solve", path, "--rhs", f"{path}:b.mtx"], "the archive has no b.mtx")
        self.assert_fails(["solve", f"{self.folder}/x.mtx:a"], "no tar or zip archive")

    @unittest.skipIf(HAS_ARCHIVE, "this build has libarchive")
    def test_the_missing_package_is_named(self):
        for content in [npz(SMALL), archive({"m/m.mtx": CLEAN}), zstd(CLEAN.encode())]:
            self.assert_fails(["spmv", self.write("a", content)], "libarchive-dev")
        self.assert_fails(["convert", "grid5:2", self.folder / "a.npz"], "libarchive-dev")

    def test_faults(self):
        for count, (content, phrase) in enumerate(FAULTS + ARCHIVE_FAULTS * HAS_ARCHIVE):
            with self.subTest(phrase):
                path, output = self.write("a", content), self.folder / "never.mtx"
                self.assert_fails(
                    ["convert", path, output], path, phrase, ranks=3 * (count % 8 == 7)
                )
                self.assertFalse(output.exists())
        large = self.write("a", petsc_matrix((1, 2, {(0, 1): 1e39})))
        self.assert_fails(
            ["spmv", large, "--precision=f32"], "row 1, column 2", "too large for f32"
        )

    def test_what_is_written(self):
        source = self.write("a.rua", harwell_boeing(REAL))
        for name, expected, ranks in [
            ("a.petsc", petsc_matrix(REAL), 3),
            ("a.petsc64", petsc_matrix(REAL, "q"), 0),
        ]:
            run("convert", source, self.folder / name, ranks=ranks)
            self.assertEqual((self.folder / name).read_bytes(), expected)
        source = self.write("c.rua", harwell_boeing(COMPLEX, "CUA"))
        for name in ["c.petsc.gz", "c.mtx.gz"] + ["c.npz"] * HAS_ARCHIVE:
            run("convert", source, self.folder / name, ranks=2)
            self.assertEqual(self.load(self.folder / name), COMPLEX)
        run("convert", self.write("b.npy", array(B, "<f8")), self.folder / "b.petsc", ranks=2)
        self.assertEqual((self.folder / "b.petsc").read_bytes(), petsc_vector(B))

    def test_nothing_is_lost_to_a_wrong_name(self):
        source = self.write("a.rua", BOEING)
        self.assert_fails(["convert", source, source], "would replace", status=2)
        self.assert_fails(["convert", source], "OUT is missing", status=2)
        self.assert_fails(["convert", "grid5:2", source], "a matrix is written as .mtx, .npz")
        self.assertEqual(source.read_text(), BOEING)
        self.assert_fails(["convert", self.write("b", array(X)), source], "vectors are written as")

    def test_no_output_replaces_the_archive_of_an_input(self):
        packed = zipped({"a.mtx": CLEAN})
        path = self.write("a.npz", packed)
        for arguments in [
            ["convert", f"{path}:a.mtx", path],
            ["inspect", f"{path}/a.mtx", "--plot", path],
            ["solve", "grid5:2", "--guess", f"{path}:a.mtx", "--output", path],
        ]:
            self.assert_fails(arguments, "would replace", status=2)
        self.assertEqual(path.read_bytes(), packed)


if __name__ == "__main__":
    unittest.main()
