"""The time and memory that this process uses, with those of the processes that it starts."""

import os
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

# Numba's timer, once `time_compiling` has been called.
_timers: list[Any] = []


def time_compiling() -> None:
    from numba.core import event

    event.register("numba:compiler_lock", timer := event.TimingListener())
    _timers.append(timer)


def compile_seconds() -> float:
    """Spent so far on compiling the solvers or loading them, which says nothing of a fit's cost."""
    return float(sum(timer.duration for timer in _timers if timer.done))


def wall_seconds() -> float:
    """A clock that stands still while the solvers are compiled."""
    return time.perf_counter() - compile_seconds()


def cpu_seconds() -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = time.process_time() + ended.ru_utime + ended.ru_stime
    if _may_have_children():  # A pool of workers outlives the fit that used it.
        from ordcore.pipeline.jobs.processes import cpu_seconds_of_descendants

        seconds += cpu_seconds_of_descendants()
    return seconds


def peak_memory_mb() -> float:
    """The most that this process, or any one of its children that has ended, has held so far."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage also counts the process that started this one.
    with suppress(FileNotFoundError):
        own = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return round(max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / unit, 1)


def _may_have_children() -> bool:
    """Listing them takes longer than a small fit does."""
    if not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
