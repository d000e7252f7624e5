"""The ways in which a method fails that need no traceback."""

import re

from ordcore.core.errors import InputError, OffTheScale

# Python, torch and other programs word these in several ways.
_MACHINE_FAULT = re.compile(
    "ModuleNotFoundError|MemoryError|out of memory|cannot allocate|no space left|quota exceeded",
    re.IGNORECASE,
)


class MethodFailed(Exception):
    """The message names the cause. If it happens at one point of a grid, that is passed over."""


class JobMustStop(MethodFailed):
    """A failure that says nothing about the point, such as a time limit or a full disk."""


def cause_of(error: BaseException) -> str:
    """On one line."""
    is_worded = isinstance(error, InputError | MethodFailed)
    return " ".join((str(error) if is_worded else f"{type(error).__name__}: {error}").split())


def stops_the_job(error: Exception) -> bool:
    """Whether the fault is not the point's, so that its fit may succeed once that is mended."""
    is_known = isinstance(error, JobMustStop | OffTheScale)
    return is_known or bool(_MACHINE_FAULT.search(cause_of(error)))
