"""A job that meets a full disk, an interrupt or a dead rank ends, says why and loses nothing."""

import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import BUILD, LAUNCHER, CommandTest, needs_mpi, npy

PATIENCE = 60


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return found


def family(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in children for member in family(int(child)))]


def has_file_in(pid, folder):
    try:
        return any(str(folder) in os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def has_unnamed_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


class Faults(CommandTest):
    def stop_while_writing(self, ranks, victim, number):
        """Signals the "writer", the "other" rank or the "launcher". Returns status and stderr."""
        older = self.write("y.mtx.gz", "older")
        command = [*([*LAUNCHER, str(ranks)] if ranks else []), BUILD / "weft", "spmv"]
        command += ["random:2000000x9:2000000", "--device=cpu", "--repeat=1", "--output", older]

        def hear_interrupts():
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=hear_interrupts) as job:
            writer = wait_for(lambda: [p for p in family(job.pid) if has_file_in(p, self.folder)])[
                0
            ]
            # Held still, so that it cannot finish first.
            os.kill(writer, signal.SIGSTOP)
            others = [pid for pid in family(job.pid) if pid != writer]
            target = {"writer": [writer], "other": others[-1:], "launcher": [job.pid]}[victim][0]
            os.kill(target, number)
            if victim == "writer":
                os.kill(writer, signal.SIGCONT)
            message = job.communicate(timeout=PATIENCE)[1].decode()
        self.assertEqual(older.read_text(), "older")
        if has_unnamed_files(self.folder):
            self.assertEqual(list(self.folder.iterdir()), [older])
        return job.returncode, message

    def test_an_interrupt(self):
        for number, word in (signal.SIGINT, "interrupted"), (signal.SIGTERM, "terminated"):
            found = self.stop_while_writing(0, "writer", number)
            self.assertEqual(found, (-number, f"\nweft: {word}\n"))

    @needs_mpi
    def test_a_killed_rank_and_an_interrupted_launcher(self):
        for victim, number in ("other", signal.SIGKILL), ("launcher", signal.SIGINT):
            status, message = self.stop_while_writing(2, victim, number)
            self.assertNotEqual(status, 0)
            if victim == "other":
                self.assertIn("signal 9", message)

    def test_a_full_disk(self):
        disk = self.folder / "disk"
        disk.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", disk]
        if subprocess.run(mount, capture_output=True, check=False).returncode:
            self.skipTest("a small file system needs root")
        # netCDF keeps a file that it failed to close, and a rank can outlive its launcher briefly.
        self.addCleanup(subprocess.run, ["umount", "--lazy", disk], check=True)
        older = self.write("disk/out", "older")
        column = self.write("a.npy", npy("<f8", (99, 1), bytes(8 * 99)))
        tasks = "".join(f"{task} 1 1 {task - 1}\n" for task in range(1, 501))
        commands = [
            ["spmv", "grid5:50", "--output"],
            ["spmv", "grid5:9", "--repeat=100", "--trace"],
            ["solve", "grid5:150", "--precond=none", "--rtol=1e-8", "--history"],
            ["gemm", column, column, "--transpose-b", "--output"],
            ["schedule", self.write("chain.stg", f"500\n0 0 0\n{tasks}501 0 1 500\n"), "--dot"],
        ]
        if "WEFT_HAS_NETCDF" in os.environ:
            commands.append(["stencil", "torus:8x8", "--output"])
        for words in commands:
            with self.subTest(words[0]):
                self.assert_fails([*words, older, "--device=cpu"], older, "No space", ranks=2)
                self.assertEqual([path.read_text() for path in disk.iterdir()], ["older"])


if __name__ == "__main__":
    unittest.main()
