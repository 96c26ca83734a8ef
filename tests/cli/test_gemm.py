"""weft gemm, on files that are written and checked here without NumPy."""

import ast
import gzip
import itertools
import math
import struct
import sys
import unittest

from command import DEVICE, CommandTest, npy, run, why_no_device

CODES = {"f2": "e", "f4": "f", "f8": "d", "i4": "i", "i8": "q"}
A = [[(3 * i + 5 * k) % 7 - 3 for k in range(5)] for i in range(3)]
B = [[(2 * k + j * j) % 5 - 2 for j in range(4)] for k in range(5)]
C = [[sum(row[k] * B[k][j] for k in range(5)) for j in range(4)] for row in A]


def transposed(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def matrix_file(rows, descr="<f8", fortran=False):
    values = list(itertools.chain(*(transposed(rows) if fortran else rows)))
    data = struct.pack(f"{descr[0]}{len(values)}{CODES[descr[1:]]}", *values)
    return npy(descr, (len(rows), len(rows[0])), data, fortran=fortran)


def read_matrix(path):
    content = path.read_bytes()
    start = 10 + struct.unpack("<H", content[8:10])[0]
    header = ast.literal_eval(content[10:start].decode())
    (rows, cols), descr = header["shape"], header["descr"]
    values = struct.unpack(f"{descr[0]}{rows * cols}{CODES[descr[1:]]}", content[start:])
    return descr, [list(values[i * cols : (i + 1) * cols]) for i in range(rows)]


class Gemm(CommandTest):
    def product(self, a, b, *arguments, **options):
        files = self.write("a.npy", a), self.write("b.npy", b), "--output", self.folder / "c.npy"
        self.last = self.report("gemm", *files, "--repeat", "1", *arguments, **options)
        return read_matrix(self.folder / "c.npy")

    def refuses(self, a, b, *phrases, **options):
        output = self.write("c.npy", "older")
        files = self.write("a.npy", a), self.write("b.npy", b), "--output", output
        self.assert_fails(["gemm", *files, "--device", "cpu"], *phrases, **options)
        self.assertEqual(output.read_text(), "older")

    def test_orders_byte_orders_and_types(self):
        for a, b, c, fortran in [
            ("<f2", ">f2", "<f2", (False, True)),
            (">f4", "<f2", "<f4", (True, False)),
            ("<f4", ">f8", "<f8", (True, True)),
            ("<i8", "<f2", "<f8", (False, False)),
        ]:
            found = self.product(matrix_file(A, a, fortran[0]), matrix_file(B, b, fortran[1]))
            self.assertEqual(found, (c, C))
        self.assertEqual([self.last[key] for key in "mnk"], [3, 4, 5])

    def test_options_and_ranks(self):
        a, weights = gzip.compress(matrix_file(A)), matrix_file(transposed(B))
        found = self.product(a, weights, "--transpose-b", "--precision", "bf16", ranks=3)
        self.assertEqual(found, ("<f4", C))

    def test_standard_output_and_gzip(self):
        files = self.write("a.npy", matrix_file(A)), self.write("b.npy", matrix_file(B))
        printed = run("gemm", *files, "--device", DEVICE, "--output", "-").stdout
        self.assertEqual(read_matrix(self.write("c.npy", printed)), ("<f8", C))
        self.report("gemm", *files, "--output", self.folder / "c.npy.gz")
        self.assertEqual(gzip.decompress((self.folder / "c.npy.gz").read_bytes()), printed)

    def test_empty_matrices(self):
        found = self.product(npy("<f4", (2, 0), b""), npy("<f4", (0, 3), b""))
        self.assertEqual(found, ("<f4", [[0] * 3] * 2))
        self.assertEqual(self.report("gemm", "--shape", "0x5x7")["tiles"], 0)

    def test_what_is_not_finite_passes_through(self):
        a, b = matrix_file([[math.nan], [300], [1]], "<f2"), matrix_file([[300]], "<f2")
        _, c = self.product(a, b)
        self.assertTrue(math.isnan(c[0][0]))
        self.assertEqual(c[1:], [[math.inf], [300]])

    def test_two_hundred_tiles_on_128_workers(self):
        tile = "128x256x64" if DEVICE == "cuda" else "8x16x4"
        m, n, k = map(int, tile.split("x"))
        words = f"gemm --shape {10 * m}x{20 * n}x{64 * k} --tile {tile} --workers 128".split()
        self.assertEqual(self.report(*words, "--schedule", "tiles")["utilization"], 200 / 256)
        self.assertGreater(self.report(*words, "--schedule", "streamk")["utilization"], 0.95)
        # Which plan wins a sweep depends on the load, so only what all of them share is checked.
        report = self.report(*words, "--schedule", "streamk", "--sweep")
        self.assertEqual((report["schedule"], report["tiles"]), ("streamk", 200))

    def test_the_benchmark_checks_and_times_its_variants(self):
        line = self.report("gemm", "forced:130x70x200/bf16", program="weft-bench")
        self.assertLessEqual({"weft", "tiles-same-kernel"}, set(line["us"]))

    def test_bad_files(self):
        good = matrix_file(A)
        self.refuses(good, good, "a.npy is 3 x 5", "b.npy is 3 x 5", ranks=2)
        for content, phrase in [
            (good[:-1], "truncated"),
            (b"PK\x03\x04" + bytes(99), "zip archive"),
            (b"1 2 3\n", "not a .npy file"),
            (npy("<f8", (5,), bytes(40)), "the shape 5,"),
            (npy("<c16", (1, 1), bytes(16)), "complex"),
            (npy("<f8", (10**6, 10**6), b""), "truncated"),
            (npy("<f8", (2**40, 2**40), b""), "cannot be read"),
            (gzip.compress(good)[:-4], "b.npy"),
        ]:
            self.refuses(good, content, "b.npy", phrase)
        huge = self.write("huge.npy", matrix_file([[1e6]]))
        self.assert_fails(["gemm", huge, huge, "--precision", "f16"], "huge.npy", "too large")

    def test_wrong_usage(self):
        for words, phrase in [
            (["a.npy"], "two files or --shape"),
            (["--shape", "4x4"], "MxNxK"),
            (["--shape", "4x4x4", "--tile", "0x1x1"], "from 1 on"),
            (["--shape", "4x4x4", "--splits", "2"], "the schedule splitk"),
        ]:
            self.assert_fails(["gemm", *words], phrase, status=2)
        self.assert_fails(["gemm", "--shape", "3000000000x1x1", "--device", "cpu"], "m is")


if __name__ == "__main__":
    if reason := why_no_device():
        print("skipped:", reason)
        sys.exit(77)
    unittest.main()
