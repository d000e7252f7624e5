"""Our own threads, and BLAS's. A pass's chunks are fixed, so no sum depends on their number."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  The controller sees only the libraries that are loaded.
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
MAX_THREADS = 8


def thread_map(work: Callable[..., Result], *columns: Sequence[Any]) -> list[Result]:
    """Like `map`. The work must be a kernel or the like, which lets other threads run."""
    if len(columns[0]) == 1 or (count := thread_count()) == 1:
        return list(map(work, *columns))
    return list(_pool(os.getpid(), count).map(work, *columns))


def slices(length: int, most: int) -> list[slice]:
    """Equal parts of at most `most`: one, or an even number."""
    if length <= most:
        return [slice(0, length)]
    count = 2 * -(-length // (2 * most))
    return [slice(length * at // count, length * (at + 1) // count) for at in range(count)]


def thread_count() -> int:
    """Job schedulers and joblib set OMP_NUM_THREADS."""
    stated = os.environ.get("ORDCORE_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    return max(int(stated), 1) if stated.isdigit() else min(os.cpu_count() or 1, MAX_THREADS)


@cache
def _pool(process: int, count: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(count, "ordcore")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread, for work on small matrices.

    NumPy and SciPy each bring a BLAS whose idle threads spin. Many small calls then take longer
    than on one thread, and several times longer on a busy machine.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit."""
    return ThreadpoolController()
