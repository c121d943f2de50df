"""tests/benchmarks/endurance.py is the long series, with memory and the window."""

import sys
import threading

import pytest

from many_runs import KINDS, next_run, settled


@pytest.mark.skipif(sys.platform != "linux", reason="counts open files in /proc")
def test_runs_leave_no_thread_or_open_file_behind_however_they_end(world):
    def one_of_each(first):
        for number in range(first, first + len(KINDS)):
            run, ending = next_run(world, world.app, number)
            assert run(lambda _: None, threading.Event()).state == ending

    world.configure("models", folder=str(world.home / "no models"))
    one_of_each(0)
    threads, files = settled(seconds=0.1)
    one_of_each(len(KINDS))
    one_of_each(2 * len(KINDS))
    threads_now, files_now = settled((threads, files), seconds=5)
    assert threads_now <= threads
    assert files_now <= files
