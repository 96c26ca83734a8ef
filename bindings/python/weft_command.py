"""Starts the weft command of the package, without importing that and NumPy on every rank."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "weft", "lib", "weft")
    # Python ignores these two, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(program, ["weft", *sys.argv[1:]])
