"""The examples in C and in Python end with one energy on any ranks, and write the same height."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.io

BUILD = Path(os.environ["WEFT_BUILD"])
IN_C = [BUILD / "example-shallow-water"]
IN_PYTHON = [sys.executable, Path(__file__).parents[2] / "examples" / "shallow_water.py"]


def energy(ranks, *command):
    printed = subprocess.check_output(
        [*os.environ["WEFT_LAUNCHER"].split(), str(ranks), *command],
        env=os.environ | {"PYTHONPATH": str(BUILD / "python")},
        text=True,
    )
    return float(printed.splitlines()[-1].removeprefix("energy "))


class ShallowWater(unittest.TestCase):
    def test_all_agree(self):
        with tempfile.TemporaryDirectory() as folder:
            picture, field = Path(folder, "height.pgm"), Path(folder, "height.nc")
            energies = [energy(1, *IN_C), energy(2, *IN_C), energy(3, *IN_C, picture)]
            energies.append(energy(4, *IN_PYTHON, "--output", field))
            grey = np.frombuffer(picture.read_bytes()[-128 * 128 :], np.uint8)
            height = scipy.io.netcdf_file(field, mmap=False).variables["height"][:]
        np.testing.assert_allclose(energies, energies[0], 1e-7)
        np.testing.assert_allclose(grey, 128 + 128 / 0.03 * height.ravel(), atol=1.01)
        self.assertGreater(np.ptp(grey), 20)


unittest.main()
