"""The processes that a process has started. Any of them may end at any moment."""

import os
from collections.abc import Iterable
from contextlib import suppress

import psutil


def descendants(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return list(psutil.Process(pid).children(recursive=True))
    return []


def signal_each(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def cpu_seconds_of_descendants() -> float:
    """Of those that are still running, with their own children that have ended."""
    seconds = 0.0
    for process in descendants(os.getpid()):
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
    return seconds
