"""weft inspect, on matrices whose structure is known."""

import os
import re
import sys
import unittest
from xml.etree import ElementTree

from command import BANNER, CommandTest, run, why_no_device


def cells_of(panel):
    runs = re.findall(r"M(\d+) (\d+)\.5h(\d+)", "".join(path.get("d") for path in panel))
    return {(int(row), int(first) + i) for first, row, length in runs for i in range(int(length))}


class Inspect(CommandTest):
    def assert_has(self, report, **expected):
        self.assertEqual({key: report[key] for key in expected}, expected)

    def plot(self, *arguments, **options):
        report = self.report("inspect", *arguments, "--plot", self.folder / "p.svg", **options)
        panels = ElementTree.parse(self.folder / "p.svg").findall("{*}g")
        return report, [cells_of(panel) for panel in panels]

    def test_a_small_matrix(self):
        entries = {(0, 0): 4, (0, 1): -3, (1, 0): 1, (1, 1): -0.5, (2, 4): 2, (4, 4): 8, (4, 0): 0}
        lines = [f"{row + 1} {column + 1} {value}\n" for (row, column), value in entries.items()]
        path = self.write("a.mtx", BANNER + "5 5 7\n" + "".join(lines))
        for ranks in 0, 3:
            report, panels = self.plot(path, ranks=ranks)
            self.assertEqual(panels, [set(entries)])
            self.assert_has(report, shortest_row=0, median_row=2, longest_row=2, empty_rows=1)
            self.assert_has(report, stored_zeros=1, least_row_scale=1, most_row_scale=8)
            self.assert_has(report, positive_diagonal=2, negative_diagonal=1, zero_diagonal=2)
            self.assert_has(report, dominant_rows=2, components=3, largest_component=2, bandwidth=4)
            self.assert_has(report, symmetry="unsymmetric", pattern_symmetry=0.5, block_size=1)
            self.assertAlmostEqual(report["asymmetry"], (40 / 94.25) ** 0.5, 5)

    def test_it_names_what_a_solve_starts_with(self):
        source = "mesh:elasticity-20k-shuffled"
        report, solved = self.report("inspect", source), self.report("solve", source)
        self.assert_has(report, symmetry="symmetric", block_size=3, components=1)
        self.assert_has(report, method=solved["method"], why=solved["why"])

    @unittest.skipUnless("WEFT_HAS_SCOTCH" in os.environ, "this build has no PT-Scotch")
    def test_the_second_panel_is_reordered(self):
        _, (given, reordered) = self.plot("mesh:poisson-20k-shuffled", ranks=3)
        self.assertLess(len(reordered), 0.8 * len(given))
        self.assertEqual(reordered, {(column, row) for row, column in reordered})

    def test_other_kinds(self):
        hermitian = "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 0 1\n"
        for text, name in (
            (hermitian, "Hermitian"),
            (hermitian.replace("hermitian", "symmetric"), ""),
        ):
            report = self.report("inspect", self.write("a.mtx", text))
            self.assertEqual(report["symmetry"], name or "complex symmetric")
        self.assertNotIn("symmetry", self.plot("random:9x700:20")[0])
        broken = self.write("a.mtx", BANNER + "2 2 2\n1 1 nan\n2 2 1\n")
        self.assert_has(self.report("inspect", broken), not_finite=1)
        self.assertIn(b"because ", run("inspect", "grid5:4").stdout)


if __name__ == "__main__":
    if reason := why_no_device():
        print("skipped:", reason)
        sys.exit(77)
    unittest.main()
