"""What a call says while it works."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ordcore.core.messages import NOTES, PROGRESS, READ
from ordcore.core.progress_display import showing_stages
from ordcore.core.terminal import printable_lines, printable_warnings


def announce(read: list[str], notes: list[str]) -> None:
    READ.info(printable_lines(read))
    for note in notes:
        NOTES.warning(note)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show slow stages, and hide the warnings that are of no concern to a user."""
    with showing_stages(PROGRESS.info), printable_warnings():
        warnings.filterwarnings("ignore", "The compared items are on")  # We scaled both alike.
        yield
