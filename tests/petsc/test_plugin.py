"""Unchanged PETSc programs in C, Fortran and Python, which load the plug-in by an option."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["WEFT_BUILD"])
DEVICE = os.environ["WEFT_DEVICE"]
PLUGIN = ["-dll_append", BUILD / "libweft_petsc.so", "-weft_device", DEVICE]
HEAT = BUILD / "example-petsc-heat"
HERE = Path(__file__).parent
SYSTEM_PYTHON = "/usr/bin/python3"


def run(ranks, *command):
    launcher = [*os.environ["WEFT_LAUNCHER"].split(), str(ranks)] if ranks > 1 else []
    return subprocess.run([*launcher, *command], capture_output=True, text=True, timeout=200)


def succeeds(*command):
    return shutil.which(command[0]) and run(1, *command).returncode == 0


def needs(*command):
    """CI installs what these need. Such a program cannot load a library with the sanitizers."""
    is_there = DEVICE == "cpu" and "WEFT_IS_SANITIZED" not in os.environ
    is_there = is_there and ("CI" in os.environ or succeeds(*command))
    return unittest.skipUnless(is_there, f"no {command[0]}")


class Plugin(unittest.TestCase):
    def output(self, ranks, *command):
        result = run(ranks, *command)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_through_ksp(self):
        for ranks in 1, 3:
            text = self.output(ranks, BUILD / "weft-petsc-tests", *PLUGIN, "-malloc_dump")
            self.assertEqual(text, "all passed\n")

    def test_through_snes(self):
        expected = self.output(1, HEAT)
        for options in [
            "-ksp_type weft",
            "-pc_type weft -ksp_type bcgs",
            "-pc_type weft -snes_mf_operator",
            "-pc_type bjacobi -sub_pc_type weft -sub_weft_device cpu",
        ]:
            self.assertEqual(self.output(2, HEAT, *PLUGIN, *options.split()), expected, options)

    def test_what_it_prints(self):
        options = "-ksp_type weft -ksp_monitor -ksp_converged_reason -snes_view -snes_rtol 0.5"
        text = self.output(2, HEAT, *PLUGIN, *options.split(), "-ksp_rtol", "1e-6")
        steps, norms = zip(*re.findall(r"(\d+) KSP Residual norm (\S+)", text), strict=True)
        self.assertEqual(list(map(int, steps)), list(range(len(steps))))
        self.assertAlmostEqual(float(norms[0]), 10 / 32**2 * 31**1.5)
        self.assertLess(float(norms[-1]) / float(norms[0]), 1e-6)
        self.assertIn(f"CONVERGED_RTOL iterations {steps[-1]}\n", text)
        self.assertIn(f"on {DEVICE}", text)
        self.assertIn(
            "-weft_precond <", self.output(1, HEAT, *PLUGIN, "-ksp_type", "weft", "-help")
        )

    def test_what_it_cannot_do_is_refused(self):
        for option, phrase in [
            ("-snes_mf_operator", "use -pc_type weft with an assembled matrix"),
            ("-ksp_monitor_true_residual", "Weft shows no iterates"),
        ]:
            result = run(1, HEAT, *PLUGIN, "-ksp_type", "weft", option)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(phrase, result.stderr)

    @needs("mpif90", "--version")
    def test_fortran(self):
        flags = self.output(1, "pkg-config", "--cflags", "--libs", "PETSc").split()
        with tempfile.TemporaryDirectory() as folder:
            self.output(1, "mpif90", HERE / "diagonal.F90", *flags, "-o", f"{folder}/a")
            text = self.output(2, f"{folder}/a", *PLUGIN, "-ksp_type", "weft", "-ksp_view")
        self.assertRegex(text, r"(?s)Weft .*x sums to 2\.92897")

    @needs(SYSTEM_PYTHON, "-c", "import petsc4py.PETSc")
    def test_petsc4py_and_the_binary_files(self):
        with tempfile.TemporaryDirectory() as folder:
            self.output(1, BUILD / "weft", "convert", "grid5:9", f"{folder}/a.petsc")
            program = [SYSTEM_PYTHON, HERE / "load_and_solve.py", "-folder", folder]
            self.assertIn("Weft ", self.output(2, *program, *PLUGIN, "-pc_type", "weft"))
            solve = [BUILD / "weft", "solve", f"{folder}/system.petsc", "--output", "-"]
            x = list(map(float, self.output(1, *solve).splitlines()[2:]))
        self.assertEqual([round(value, 4) for value in x], list(range(81)))


if __name__ == "__main__":
    has_device = succeeds(BUILD / "weft", "spmv", "grid5:1", "--device", DEVICE)
    sys.exit(unittest.main() if has_device or "WEFT_TEST_NEEDS_GPU" in os.environ else 77)
