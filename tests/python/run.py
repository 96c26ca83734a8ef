"""usage: run.py [RANKS]

Runs pytest on the package of the build that WEFT_BUILD names, or exits as CTest's skip.
"""

import importlib.util
import os
import sys
from pathlib import Path

missing = [name for name in ["pytest", "scipy", "mpi4py"] if not importlib.util.find_spec(name)]
if missing:
    print("These Python packages are missing:", *missing)
    sys.exit(1 if "CI" in os.environ or "WEFT_TEST_NEEDS_GPU" in os.environ else 77)

os.environ["PYTHONPATH"] = str(Path(os.environ["WEFT_BUILD"]) / "python")
command = [sys.executable, "-m", "pytest", "-q", "-x", "-rs", str(Path(__file__).parent)]
if len(sys.argv) > 1:
    command = [*os.environ["WEFT_LAUNCHER"].split(), sys.argv[1], *command, "-k", "test_ranks"]
os.execvp(command[0], command)
