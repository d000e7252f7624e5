"""One run at a time in a results folder. The system drops these locks when a process dies."""

import fcntl
from contextlib import ExitStack
from pathlib import Path
from typing import IO


def lock_run(out: Path, wait: bool) -> IO[str] | None:
    """Hold the folder for as long as the returned file is open. None if it is busy.

    The jobs of a killed run may still be writing, so they make it busy too.
    """
    (out / "work").mkdir(parents=True, exist_ok=True)
    mode = fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB
    with ExitStack() as stack, (out / "work" / "jobs.lock").open("a") as jobs:
        run = stack.enter_context((out / "work" / "run.lock").open("a"))
        if not (_lock(run, mode) and _lock(jobs, mode)):
            return None
        stack.pop_all()
    return run


def lock_job(out: Path) -> IO[str]:
    file = (out / "work" / "jobs.lock").open("a+")
    _lock(file, fcntl.LOCK_SH)
    return file


def _lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some cluster file systems have no locks. Every write is a rename in any case.
    return True
