"""Forks, Ctrl-C, freed communicators and the end of MPI. Most need a job of their own."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading

import numpy as np
import pytest
import weft

PRELUDE = """
import os, threading, time, numpy as np, weft
from concurrent.futures import ThreadPoolExecutor
from mpi4py import MPI
comm = MPI.COMM_WORLD
A = weft.read("grid7:5", comm=comm, device=os.environ.get("WEFT_DEVICE", "cpu"))
x = np.ones(A.cols.stop - A.cols.start)
"""

# MPI cannot start a job from a process in which it is running.
OUTSIDE_MPI = dict(os.environ)


def on_two_ranks(program):
    if "WEFT_LAUNCHER" not in os.environ:
        pytest.skip("this build has no MPI")
    launcher = [*os.environ["WEFT_LAUNCHER"].split(), "2"]
    command = [*launcher, sys.executable, "-m", "mpi4py", "-c", PRELUDE + textwrap.dedent(program)]
    job = subprocess.run(command, env=OUTSIDE_MPI, capture_output=True, text=True, timeout=120)
    assert job.returncode == 0, job.stderr
    return job.stdout


def test_after_finalize_a_call_is_an_error_and_objects_can_go():
    program = """
        MPI.Finalize()
        for call in lambda: A @ x, lambda: weft.read("grid7:2", comm=comm):
            try: call()
            except weft.Error as failure: print("Finalize" in str(failure))
        del A
    """
    assert on_two_ranks(program).count("True") == 4


def test_ctrl_c_ends_a_wait_for_a_late_rank():
    program = """
        if comm.rank == 0:
            try:
                threading.Timer(0.2, os.kill, (os.getpid(), 2)).start()
                A @ x
            except KeyboardInterrupt: print("interrupted")
        comm.Barrier()
    """
    assert "interrupted" in on_two_ranks(program)


def test_a_rank_that_ends_early_hangs_no_other():
    program = """
        if comm.rank == 0:
            try: weft.solve(A, x)
            except weft.Error as failure: print(failure)
    """
    assert "MPI_Finalize" in on_two_ranks(program)


def test_the_context_of_a_freed_communicator_serves_the_next(device, comm):
    contexts = set()
    for _ in range(5):
        copy = comm.Dup()
        a = weft.read("grid5:3", comm=copy, device=device)
        copy.Free()
        contexts.add(a.context)
        assert np.isfinite(a @ np.ones(9)).all()
        del a
    assert len(contexts) == 1


def test_a_freed_context_serves_no_other_while_any_rank_has_an_object_on_it():
    program = """
        def make():
            copy = comm.Dup()
            made = weft.read("grid7:4", comm=copy, device=A.context.device)
            copy.Free()
            return made
        first = make()
        in_use = first.context
        if comm.rank == 0: del first
        second = make().context
        print(second is not in_use and make().context is second)
        first = None
        print(make().context is in_use)
    """
    assert on_two_ranks(program).count("True") == 4


def test_a_thread_makes_objects_while_another_uses_the_first_context():
    """The two ranks start the two threads' calls in opposite orders."""
    program = """
        def read(): weft.read("grid7:3", comm=comm, device=A.context.device, threads=2)
        def solve(): weft.solve(A, x)
        read()
        with ThreadPoolExecutor(2) as pool:
            first = pool.submit(solve if comm.rank else read)
            time.sleep(0.3)
            second = pool.submit(read if comm.rank else solve)
            first.result(), second.result()
    """
    on_two_ranks(program)


def test_picking_different_existing_contexts_fails_on_all():
    """That a thread has used the context before, and has ended, changes nothing."""
    program = """
        def read(threads): weft.read("grid7:3", comm=comm, device=A.context.device, threads=threads)
        read(1), read(2)
        with ThreadPoolExecutor(1) as pool: pool.submit(read, 1).result()
        try: read(1 + comm.rank)
        except weft.ArgumentError as failure: print("wait for ever" in str(failure))
        comm.Barrier()
        A @ x
    """
    assert on_two_ranks(program).count("True") == 2


def test_a_late_thread_on_another_context_is_no_deadlock():
    """The main threads wait on different contexts for longer than deadlock detection does."""
    program = """
        B = weft.read("grid7:5", comm=comm, device=A.context.device, threads=2)
        first, second = (A, B) if comm.rank else (B, A)
        late = threading.Timer(5, lambda: second @ x)
        late.start()
        first @ x
        late.join()
    """
    on_two_ranks(program)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_beside_a_solve():
    a, x = weft.read("grid7:6", device="cpu"), np.ones(216)
    expected, is_solving, may_end = a @ x, threading.Event(), threading.Event()

    def monitor(*_):
        is_solving.set()
        may_end.wait()

    def in_child():
        os._exit(0 if np.array_equal(a @ x, expected) else 1)

    thread = threading.Thread(target=lambda: weft.solve(a, x, monitor=monitor))
    thread.start()
    is_solving.wait()
    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    may_end.set()
    thread.join()
    assert child.exitcode == 0
