"""The stages that the work is in. They cost almost nothing, and show only if someone watches."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from ordcore.core.terminal import printable

Item = TypeVar("Item")


@dataclass
class Stage:
    title: str
    # How many steps there are, if that is known.
    total: int | None = None
    done: int = 0
    started: float = field(default_factory=time.monotonic)
    # The stage that this one is now in the middle of.
    inner: "Stage | None" = None


# Shows a stage and those inside it, for as long as its context lasts.
Display = Callable[[Stage], AbstractContextManager[None]]
_display: ContextVar[Display | None] = ContextVar("display", default=None)
_current: ContextVar[Stage | None] = ContextVar("stage", default=None)


@contextmanager
def watched_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def stage(title: str, total: int | None = None) -> Iterator[Stage]:
    this, outer, display = Stage(printable(title), total), _current.get(), _display.get()
    token = _current.set(this)
    if outer:
        outer.inner = this
    try:
        with display(this) if display and not outer else nullcontext():
            yield this
    finally:
        _current.reset(token)
        if outer:
            outer.inner = None


@contextmanager
def steps(title: str, items: Collection[Item]) -> Iterator[Iterator[Item]]:
    """A stage with a step for each of the items, which are counted as they are taken."""

    def counted(counter: Stage) -> Iterator[Item]:
        for item in items:
            yield item
            counter.done += 1

    with stage(title, len(items)) as this:
        yield counted(this)
