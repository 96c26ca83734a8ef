"""weft schedule, on published task graphs and on files as people save them."""

import csv
import gzip
import os
import unittest
from pathlib import Path

from command import CommandTest, needs_mpi

GRAPHS = Path(os.environ.get("WEFT_TEST_DATA") or "../shared/data") / "graphs"

DIAMOND = """4
0 0 0
1 2 1 0
2 3 1 1
3 5 1 1
4 1 2 2 3
5 0 1 4
# a footer
"""


def read_tasks(path):
    """Each task's cost and predecessors, without the dummies."""
    lines = path.read_text().splitlines()
    rows = [[int(word) for word in line.split()] for line in lines if line.strip()[:1].isdigit()]
    return {row[0]: (row[1], set(row[3:]) - {0}) for row in rows[2:-1]}


class Schedule(CommandTest):
    def simulate(self, tasks, report):
        """Runs the streams with their waits alone, and returns the makespan."""
        self.assertEqual(sorted(sum(report["streams"], [])), sorted(tasks))
        self.assertEqual(len(report["wait_pairs"]), report["waits"])
        before = {task: set() for task in tasks}
        neighbours = [
            pair for stream in report["streams"] for pair in zip(stream, stream[1:], strict=False)
        ]
        for earlier, later in neighbours + report["wait_pairs"]:
            before[later].add(earlier)
        ends, ancestors = {}, {}
        while len(ends) < len(tasks):
            ready = [task for task in tasks if task not in ends and before[task] <= ends.keys()]
            self.assertTrue(ready, "the schedule deadlocks")
            for task in ready:
                cost, needed = tasks[task]
                ends[task] = cost + max((ends[earlier] for earlier in before[task]), default=0)
                ancestors[task] = before[task].union(*(ancestors[e] for e in before[task]))
                self.assertLessEqual(needed, ancestors[task])
        return max(ends.values())

    @unittest.skipUnless(GRAPHS.is_dir() or "CI" in os.environ, "there is no test data")
    def test_published_graphs(self):
        rows = list(csv.DictReader((GRAPHS / "INDEX.tsv").read_text().splitlines(), delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            path = GRAPHS / row["file"]
            tasks, free = read_tasks(path), self.report("schedule", path)
            self.assertEqual(len(tasks), int(row["nodes"]))
            self.assertEqual(free["waits"], int(row["min_waits"]))
            self.assertEqual(self.simulate(tasks, free), int(row["critical_path"]))
            for streams in (2, 4, 8):
                capped = self.report("schedule", path, "--streams", str(streams))
                best = int(row[f"makespan_{streams}"].split("..")[-1])
                self.assertLessEqual(len(capped["streams"]), streams)
                self.assertEqual(self.simulate(tasks, capped), capped["makespan"])
                self.assertLessEqual(capped["makespan"], 1.05 * best, (path, streams))

    def test_saved_in_other_ways(self):
        clean = self.report("schedule", self.write("a.stg", DIAMOND))
        self.assertEqual((clean["waits"], clean["makespan"]), (2, 8))
        for content in (
            DIAMOND.replace("\n", "\r\n"),
            DIAMOND.replace("\n", "\r"),
            DIAMOND.replace(" ", "\t  ").replace("\n", " \n\n"),
            "\ufeff# a header\n" + DIAMOND.replace("\n# a footer\n", ""),
            DIAMOND.replace("4\n", "6\n", 1),
            DIAMOND.replace("2 3 1 1", "2 3.0 1 1"),
            DIAMOND.encode("utf-16"),
            gzip.compress(DIAMOND.encode()),
            DIAMOND.replace("3 5", "# padding\n" * 500000 + "3 5"),
        ):
            self.assertEqual(self.report("schedule", self.write("a.stg", content)), clean)

    def test_no_streams_means_one(self):
        report = self.report("schedule", self.write("a.stg", DIAMOND), "--streams", "0")
        self.assertEqual((len(report["streams"]), report["waits"], report["makespan"]), (1, 0, 11))
        empty = self.report("schedule", self.write("a.stg", "0\n0 0 0\n1 0 1 0\n"))
        self.assertEqual((empty["streams"], empty["makespan"]), ([], 0))

    def test_bad_files(self):
        for old, new, *phrases in (
            (DIAMOND, "", "empty"),
            ("4\n", "many\n", "line 1", "'many'"),
            ("4\n", "999999999999\n", "line 1", "at most 100000 tasks"),
            ("3 5 1 1", "3 -5 1 1", "line 5", "'-5' is not a cost"),
            ("3 5 1 1", "3 5 2 1", "line 5", "ends where a predecessor"),
            ("3 5 1 1", "3 5 1 1 2", "line 5", "'2'"),
            ("3 5 1 1", "3 5 1 9", "line 5", "no task 9"),
            ("3 5 1 1", "3 5 1 5", "line 5", "dummies"),
            ("3 5 1 1\n", "", "line 5", "task 3 should be next"),
            ("5 0 1 4\n", "", "ends after 5"),
            ("4 1 2 2 3\n5 0 1 4\n", "", "ends after 4"),
            ("1 2 1 0", "1 2 1 4", "cycle", "task 1", "task 4"),
        ):
            path = self.write("bad.stg", DIAMOND.replace(old, new, 1))
            self.assert_fails(["schedule", path], path, *phrases)
        self.assert_fails(["schedule", self.folder / "absent.stg"], "absent.stg")
        self.assert_fails(["schedule", path, "--streams", "-1"], "--streams", status=2)

    @needs_mpi
    def test_on_ranks_with_a_drawing(self):
        path, dot = self.write("a.stg", DIAMOND), self.folder / "a.dot"
        alone = self.report("schedule", path)
        self.assertEqual(self.report("schedule", path, "--dot", dot, ranks=3), alone)
        drawing = dot.read_text()
        self.assertEqual((drawing.count("subgraph"), drawing.count("dashed")), (2, 2))
        self.assert_fails(["schedule", path, "--dot", dot / "below"], "below", ranks=2)


if __name__ == "__main__":
    unittest.main()
