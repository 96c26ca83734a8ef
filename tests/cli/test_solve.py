"""weft solve, and complex, transposed and reproducible products."""

import json
import os
import pty
import struct
import sys
import unittest
import xml.etree.ElementTree as ET
from itertools import product
from pathlib import Path

from command import BANNER, CASES, DEVICE, CommandTest, needs_mpi, npy, run, why_no_device

COMPLEX = "%%MatrixMarket matrix coordinate complex "
HERMITIAN = COMPLEX + "hermitian\n2 2 3\n1 1 4 0\n2 1 1 -2\n2 2 3 0\n"


def read_vector(path):
    lines = path.read_text().splitlines()[2:]
    return [complex(*map(float, line.split())) for line in lines]


class Solve(CommandTest):
    def solve(self, *arguments, status=0, **options):
        result = run("solve", *arguments, "--device", DEVICE, "--json", **options)
        self.message = result.stderr.decode()
        self.assertEqual(result.returncode, status, self.message)
        report = json.loads(result.stdout)
        self.assertEqual(report["converged"], status == 0)
        return report

    def assert_close(self, got, expected):
        self.assertEqual(len(got), len(expected))
        for a, b in zip(got, expected, strict=True):
            self.assertLess(abs(a - b), 1e-6)

    def test_the_default_solution_is_ones(self):
        x = self.folder / "x.mtx"
        report = self.solve("grid5:12", "--output", x, ranks=3)
        self.assertEqual((report["method"], report["precond"]), ("cg", "jacobi"))
        self.assertIn("symmetric", report["why"])
        self.assertAlmostEqual(report["residual"] / report["checked_residual"], 1, 4)
        self.assert_close(read_vector(x), [1] * 144)
        self.assertEqual(self.solve("grid5:12", "--guess", x)["iterations"], 0)
        self.assertEqual(self.solve("grid5:12", "--precision", "f32")["tolerance"], 1e-5)

    def test_multigrid_lists_its_levels(self):
        report = self.solve("grid5:60", "--precond", "amg", ranks=3)
        levels = report["levels"]
        self.assertLessEqual(report["iterations"], 25)
        self.assertEqual((levels[0]["rows"], levels[0]["entries"]), (3600, 17760))
        self.assertEqual((levels[-1]["entry_type"], levels[-1]["ranks"]), ("f64", 1))
        entries = sum(level["entries"] for level in levels)
        self.assertAlmostEqual(report["operator_complexity"], entries / 17760, 4)
        self.assertLess(sum(level["bytes"] for level in levels), report["solver_bytes"])
        text = run("solve", "grid5:60", "--precond", "amg", "--device", DEVICE).stdout.decode()
        self.assertRegex(text, r"operator complexity of 1\.\d\d\n.*ranks\n +3600 +17760 +bf16")

    def test_a_slow_laplacian_is_sent_to_multigrid(self):
        report = self.solve("grid5:60", "--max-iterations", "20", status=3)
        self.assertIn("--precond amg", report["advice"])
        self.assertNotIn("levels", report)

    def test_the_cases_of_the_test_data(self):
        folder = Path(os.environ.get("WEFT_TEST_DATA", "../shared/data")) / "solve"
        if not folder.exists() and "CI" not in os.environ:
            self.skipTest("WEFT_TEST_DATA names no folder")
        cases = {case["file"]: case for case in json.loads((folder / "cases.json").read_text())}
        x = self.folder / "x.mtx"
        regular = ["penalty_1e30", "si_units", "poisson_f32", "rows_out_of_order"]
        for name, ranks in product(regular, [0, 3]):
            case = cases[name + ".mtx"]
            system = folder / case["file"], "--rhs", folder / case["rhs"], *case["options"]
            self.solve(*system, "--output", x, ranks=ranks)
            for got, expected in zip(read_vector(x), case["x"], strict=True):
                self.assertLess(abs(got / expected - 1), 1e-5, name)
        case, x = cases["neumann_incompatible.mtx"], self.folder / "best.mtx"
        system = folder / case["file"], "--rhs", folder / case["rhs"]
        report = self.solve(*system, "--output", x, status=3)
        self.assertEqual(report["reason"], "inconsistent")
        self.assertIn("outside its range by 4", self.message)
        self.assertLess(abs(sum(read_vector(x))), 1e-12)
        shifts = [
            got.real - expected for got, expected in zip(read_vector(x), case["x"], strict=True)
        ]
        self.assertLess(max(shifts) - min(shifts), 1e-5)
        self.assertLess(abs(shifts[0]), 10)

    def test_several_right_sides_keep_their_shape(self):
        a, x = self.write("a.mtx", BANNER + "2 2 3\n1 1 2\n1 2 1\n2 2 4\n"), self.folder / "x.mtx"
        array = "%%MatrixMarket matrix array real general\n"
        b = self.write("b.mtx", array + "2 3\n3\n4\n0\n0\n4e-100\n8e-100\n")
        for ranks in 0, 3:
            report = self.solve(a, "--rhs", b, "--output", x, ranks=ranks)
            self.assertEqual([each["reason"] for each in report["columns"]], ["converged"] * 3)
            self.assertEqual(x.read_text().splitlines()[1], "2 3")
            got = read_vector(x)
            self.assert_close(got[:4] + [1e100 * each for each in got[4:]], [1, 1, 0, 0, 1, 2])
        self.assertEqual(self.solve(a, "--rhs", b, "--guess", x)["iterations"], 0)
        result = run("solve", a, "--rhs", b, "--guess", self.write("one.txt", "1\n2\n"))
        self.assertIn(b"it has 1 column, but b has 3", result.stderr)

    def test_a_null_space_and_fields_come_from_files(self):
        a = self.write("a.mtx", BANNER + "2 2 4\n1 1 1\n1 2 2\n2 1 2\n2 2 4\n")
        b, x = self.write("b.txt", "5\n0\n"), self.folder / "x.mtx"
        null = self.write("null.txt", "2\n-1\n")
        report = self.solve(a, "--rhs", b, "--null-space", null, "--output", x, status=3, ranks=2)
        self.assertEqual(report["reason"], "inconsistent")
        self.assert_close(read_vector(x), [0.2, 0.4])
        a = self.write("a.mtx", BANNER + "2 2 4\n1 1 2\n1 2 1\n2 1 -1\n2 2 1\n")
        report = self.solve(a, "--fields", self.write("fields.txt", "0\n1\n"), ranks=2)
        self.assertEqual((report["method"], report["precond"]), ("fgmres", "schur"))
        self.assertIn(b"0 for the leading block", run("solve", a, "--fields", null).stderr)

    @unittest.skipIf("WEFT_HAS_MUMPS" in os.environ, "this build has MUMPS")
    def test_without_mumps_a_solve_says_what_to_install(self):
        a = self.write("a.mtx", BANNER + "2 2 4\n1 1 1\n1 2 2\n2 1 3\n2 2 6\n")
        self.solve(a, "--rhs", self.write("b.txt", "1\n1\n"), status=3)
        self.assertIn("libmumps-seq-dev", self.message)
        self.assertIn(b"libmumps-seq-dev", run("solve", a, "--precond", "direct").stderr)

    def test_a_right_side_of_zero_is_pointed_out(self):
        self.solve(self.write("a.mtx", BANNER + "2 2 4\n1 1 1\n1 2 -1\n2 1 -1\n2 2 1\n"))
        self.assertIn("A times ones, is 0", self.message)

    def test_more_ranks_than_rows(self):
        b, x = self.write("b.txt", "5\n5\n"), self.folder / "x.mtx"
        self.solve(CASES / "13_empty_ranks.mtx", "--rhs", b, "--output", x, ranks=4)
        self.assert_close(read_vector(x), [1, 2])

    def test_each_ending_has_its_reason_and_advice(self):
        b = self.write("b.txt", "1\n0\n")
        swap = [CASES / "16b_breakdown.mtx", "--rhs", b]
        indefinite = self.write("a.mtx", BANNER + "2 2 4\n1 1 1\n1 2 2\n2 1 2\n2 2 1\n")
        endings = {
            "max-iterations": (["grid5:9", "--max-iterations", "2"], "--max-iterations"),
            "stagnation": (["grid5:9", "--precision", "f32", "--rtol", "1e-12"], "--rtol"),
            "breakdown": ([*swap, "--method", "bicgstab", "--precond", "none"], "gmres"),
            "zero-diagonal": ([*swap, "--precond", "jacobi"], "row 1"),
            "indefinite": ([indefinite, "--rhs", b, "--method", "cg"], "gmres"),
            "nan": ([indefinite, "--rhs", self.write("nan.txt", "1\nnan\n")], "b has a NaN"),
        }
        for reason, (arguments, words) in endings.items():
            with self.subTest(reason):
                ranks = 2 if reason == "zero-diagonal" else 0
                report = self.solve(*arguments, status=3, ranks=ranks)
                self.assertEqual(report["reason"], reason)
                self.assertIn(words, self.message)
                self.assertEqual(self.message.count("weft: "), 1)

    def test_an_iterate_never_replaces_an_older_result(self):
        x = self.folder / "x.mtx"
        self.solve("grid5:9", "--max-iterations", "2", "--output", x, status=3)
        first = x.read_bytes()
        self.assertEqual(len(read_vector(x)), 81)
        self.solve("grid5:9", "--max-iterations", "3", "--output", x, status=3)
        self.assertEqual(x.read_bytes(), first)

    def test_the_history_is_a_table_or_a_plot(self):
        table, plot = self.folder / "h.csv", self.folder / "h.svg"
        report = self.solve("grid5:12", "--history", table)
        rows = [line.split(",") for line in table.read_text().splitlines()]
        self.assertEqual(rows[:2], [["iteration", "residual"], ["0", "1"]])
        self.assertEqual(int(rows[-1][0]), report["iterations"])
        self.assertAlmostEqual(float(rows[-1][1]) / report["residual"], 1, 4)
        self.solve("grid5:12", "--history", plot)
        points = ET.parse(plot).find("{*}polyline").get("points")
        self.assertEqual(len(points.split()), report["iterations"] + 1)

    def test_progress_shows_only_on_a_terminal(self):
        # Progress waits for half a second, which this right-hand side takes to arrive.
        side = self.folder / "b.txt"
        os.mkfifo(side)
        writer = os.popen(f"exec 3>'{side}'; sleep 0.7; printf '5\\n5\\n' >&3")
        screen, terminal = pty.openpty()
        words = [CASES / "13_empty_ranks.mtx", "--rhs", side, "--device", DEVICE]
        self.assertEqual(run("solve", *words, stderr=terminal).returncode, 0)
        writer.close()
        self.assertRegex(os.read(screen, 4096), rb"(?s)iteration 0, residual.*\r\x1b\[K$")
        os.close(screen)
        os.close(terminal)

    @needs_mpi
    def test_reproducible_files_are_the_same(self):
        for command in ("solve", "spmv"):
            files = [self.folder / f"{command}{ranks}.npy" for ranks in (0, 3)]
            for path, ranks in zip(files, (0, 3), strict=True):
                self.report(command, "grid27:9", "--reproducible", "--output", path, ranks=ranks)
            self.assertEqual(files[0].read_bytes(), files[1].read_bytes())

    def test_wrong_usage(self):
        self.assert_fails(["solve", "random:3x4:5"], "3 x 4", "square")
        twice = ["--output", self.folder / "x", "--history", self.folder / "x"]
        self.assert_fails(["solve", "grid5:3", *twice], "would replace", status=2)
        for words in (["--rtol", "-1"], ["--atol", "nan"], ["--reproducible", "--precond", "ilu"]):
            self.assert_fails(["solve", "grid5:3", *words], words[0], status=2)

    def test_coordinates(self):
        self.solve("mesh:elasticity-1k", "--coordinates", "mesh", ranks=2)
        self.solve("mesh:beam-1k-shuffled", "--coordinates=mesh", ranks=4)
        points = [0.5 * i for i in range(18)]
        table = self.write("nodes.csv", "x,y\n" + "0.5,1.5\n" * 9)
        array = self.write("nodes.npy", npy("<f4", (9, 2), struct.pack("<18f", *points)))
        for path in [table, array]:
            self.solve("grid5:6", "--coordinates", path, "--keep-order", ranks=2)
        self.solve("grid5:6", "--block-size=4", ranks=2)
        points[10] = float("nan")
        bad = self.write("bad.npy", npy("<f8", (9, 2), struct.pack("<18d", *points), fortran=True))
        for words, phrase in [
            (["grid5:6", "--coordinates", bad], "node 1, counted from 0"),
            (["grid5:5", "--coordinates", table], "9 nodes, but the matrix has 25 rows"),
            (["grid5:6", "--coordinates", table, "--block-size=2"], "each node 4 rows"),
            (["grid5:6", "--coordinates", "mesh"], "needs a mesh: generator"),
        ]:
            self.assert_fails(["solve", *words, "--device", DEVICE], phrase, ranks=2)

    def test_the_solution_benchmark_reports_its_parts(self):
        line = self.report("solution", "mesh:elasticity-1k", "--threads=1", program="weft-bench")
        parts = [line["us"][f"weft-{part}"] for part in ["first", "plan", "setup", "solve"]]
        self.assertGreater(min(parts), 0)
        self.assertGreater(line["iterations"]["weft"], 0)

    def test_an_option_that_does_nothing_is_named(self):
        for words in [
            ["--restart=5", "--method=cg"],
            ["--degree=2"],
            ["--block-size=2", "--precond=jacobi"],
        ]:
            result = run("solve", "grid5:5", "--device", DEVICE, *words)
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr.decode(), f"{words[0][:-2]} needs .*, and is ignored")
        left_to_auto = run("solve", "grid5:5", "--restart=5", "--device", DEVICE)
        self.assertNotIn("ignored", left_to_auto.stderr.decode())

    def test_the_benchmark_checks_its_contenders(self):
        for case in ("grid5:60", "to-solution:grid5:9", "reproducible:grid5:60"):
            line = self.report("solve", case, "--threads", "1", program="weft-bench", ranks=1)
            self.assertGreater(line["us"]["weft"], 0)


class Complex(CommandTest):
    def product(self, matrix, x, *arguments, **options):
        y = self.folder / "y.mtx"
        paths = [self.write("a.mtx", matrix), "--x", self.write("x", x), "--output", y]
        self.report("spmv", *paths, *arguments, **options)
        return read_vector(y)

    def test_each_symmetry_mirrors_in_its_way(self):
        x = npy(">c16", (2,), struct.pack(">4d", 1, 1, 0, 2))
        below, a, b = 1 - 2j, 1 + 1j, 2j
        for kind, above in (
            ("symmetric", below),
            ("hermitian", 1 + 2j),
            ("skew-symmetric", -below),
        ):
            self.assertEqual(
                self.product(f"{COMPLEX}{kind}\n2 2 1\n2 1 1 -2\n", x), [above * b, below * a]
            )

    def test_transposes_and_other_spellings(self):
        x = "%%MatrixMarket matrix array complex general\n1 2\n1 1\n0 2\n"
        wide = COMPLEX + "general\r\n2 3 3\r\n1,3,1,2\r\n2\t1\t0,5\t-1,5\r\n1 3 1e0 0 % again\r\n"
        transposed = [(0.5 - 1.5j) * 2j, 0, (2 + 2j) * (1 + 1j)]
        self.assertEqual(self.product(wide, x, "--transpose", ranks=3), transposed)
        adjoint = [(0.5 + 1.5j) * 2j, 0, (2 - 2j) * (1 + 1j)]
        self.assertEqual(self.product(wide, x, "--adjoint", "--precision", "f32"), adjoint)
        real = BANNER + "2 3 1\n2 3 4\n"
        self.assertEqual(self.product(real, x, "--transpose", "--complex"), [0, 0, 8j])
        self.assertEqual(self.product(real, "1\n2\n", "--transpose"), [0, 0, 8])

    def test_a_hermitian_system_takes_cg(self):
        x, b = self.folder / "x.npy", self.write("b.txt", "7\n0\n")
        report = self.report("solve", self.write("a.mtx", HERMITIAN), "--rhs", b, "--output", x)
        self.assertEqual((report["method"], report["complex"]), ("cg", True))
        self.assertIn(b"'<c16'", x.read_bytes())
        for got, expected in zip(
            struct.unpack("<4d", x.read_bytes()[-32:]), (3, 0, -1, 2), strict=True
        ):
            self.assertAlmostEqual(got, expected)


if __name__ == "__main__":
    if reason := why_no_device():
        print("skipped:", reason)
        sys.exit(77)
    unittest.main()
