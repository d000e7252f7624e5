"""Show slow stages: as bars if stderr is a terminal, and otherwise as a line now and then."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from ordcore.core.progress import Stage, watched_by

# In seconds: the age at which a stage gets a bar, or its first line; and the time between lines.
FIRST_BAR, FIRST_LINE, NEXT_LINE = 1.0, 2.0, 10.0
REFRESH = 0.2


def showing_stages(write_line: Callable[[str], None]) -> AbstractContextManager[None]:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    return watched_by(_bars if is_terminal else partial(_lines, write_line))


def _lines(write_line: Callable[[str], None], outermost: Stage) -> AbstractContextManager[None]:
    def write() -> None:
        parts = [
            f"{each.title} ({count})" if (count := _count(each)) else each.title
            for each in _older_than(FIRST_BAR, outermost)
        ]
        write_line(f"{': '.join(parts)}, {time.monotonic() - outermost.started:.0f} s so far")

    return _repeating(write, FIRST_LINE, NEXT_LINE)


@contextmanager
def _bars(outermost: Stage) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    live = Live(
        console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    )

    def draw() -> None:
        table = Table.grid(padding=(0, 1))
        for each in _older_than(FIRST_BAR, outermost):
            bar = ProgressBar(None if each.total == 1 else each.total, each.done, width=24)
            seconds = f"{time.monotonic() - each.started:.0f} s"
            table.add_row(Text(each.title), bar, _count(each), seconds)
        live.start()
        live.update(table, refresh=True)

    try:
        with _repeating(draw, FIRST_BAR, REFRESH):
            yield
    finally:
        live.stop()


@contextmanager
def _repeating(action: Callable[[], None], first_wait: float, wait: float) -> Iterator[None]:
    """In a thread, so that one long step still shows signs of life."""
    ended = threading.Event()

    def repeat() -> None:
        ended.wait(first_wait)
        while not ended.is_set():
            action()
            ended.wait(wait)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _older_than(seconds: float, outermost: Stage) -> Iterator[Stage]:
    """The outermost stage, and those inside it that are so old."""
    yield (each := outermost)
    while (inner := each.inner) and time.monotonic() - inner.started >= seconds:
        yield (each := inner)


def _count(stage: Stage) -> str:
    if stage.total is None:
        return f"{stage.done:,}" if stage.done else ""
    return f"{stage.done:,} of {stage.total:,}" if stage.total > 1 else ""
