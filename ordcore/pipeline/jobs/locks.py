"""One run at a time in a results folder. The system drops these locks when a process dies.

Snakemake's own lock is taken only after it has decided what to run, and outlives a killed run.
"""

import atexit
import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ordcore.core.errors import InputError
from ordcore.pipeline.layout import RUN_LOCK

# Set by `ordcore run` for the Snakemake that it starts: the folder is locked, and has its recipes.
PREPARED_VARIABLE = "ORDCORE_PREPARED"
# Every other process of a run, here or on a compute node, holds a lock of its own in here.
MEMBERS = "work/run/members"
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)

_locked: set[Path] = set()
_until_exit = ExitStack()
atexit.register(_until_exit.close)


def lock_folder(out: Path, wait: bool) -> bool:
    """Hold the folder until this process ends. False if it is busy.

    The jobs of a killed run may still be writing, so they make it busy too.
    """
    if out.resolve() in _locked:  # A module is read once for each `use rule`.
        return True
    try:
        with ExitStack() as stack:
            stack.enter_context(file_lock(out / RUN_LOCK, wait))
            for member in (out / MEMBERS).glob("*.lock"):
                with file_lock(member, wait):
                    member.unlink(missing_ok=True)
            _until_exit.push(stack.pop_all())
    except Timeout:
        return False
    except OSError as error:
        raise InputError(f"Cannot write in {out}: {error.strerror}.") from None
    _locked.add(out.resolve())
    return True


def is_busy(out: Path) -> bool:
    """Whether a run, or a job of one, is using the folder. This writes nothing."""
    for file in (out / RUN_LOCK, *(out / MEMBERS).glob("*.lock")):
        try:
            with file.open("rb") as held:
                fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            if isinstance(error, BlockingIOError):
                return True
    return False


def join_run(out: Path) -> None:
    """Keep other runs out until this process ends, even if the one that started it is killed."""
    file = out.absolute() / MEMBERS / f"{os.urandom(8).hex()}.lock"
    _until_exit.callback(file.unlink, missing_ok=True)
    _until_exit.enter_context(file_lock(file))


@contextmanager
def file_lock(file: Path, wait: bool = True) -> Iterator[None]:
    lock = FileLock(file, blocking=wait, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except OSError as error:
        # Some cluster file systems have no locks. Every write is a rename in any case.
        if error.errno not in NO_LOCKS:
            raise
    try:
        yield
    finally:
        lock.release()
