"""The ways in which a method fails that need no traceback."""

from ordcore.core.errors import InputError


class MethodFailed(Exception):
    """The message names the cause. If it happens at one point of a grid, that is passed over."""


class JobMustStop(MethodFailed):
    """A failure that says nothing about the point, such as a time limit or a full disk."""


def cause_of(error: BaseException) -> str:
    """On one line."""
    is_worded = isinstance(error, InputError | MethodFailed)
    return " ".join((str(error) if is_worded else f"{type(error).__name__}: {error}").split())
