"""Charts that are made of text and bars, so that any name is legible at any width of the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

# Each name, with its colour.
Legend = Sequence[tuple[str, str]]


class Bar(NamedTuple):
    """An estimate and its interval, in percent of the axis."""

    estimate: float
    low: float
    high: float


class Axis(NamedTuple):
    start: float
    stop: float

    @classmethod
    def around(cls, values: Any) -> Self:
        """It holds all the values that are known, with a margin."""
        known = np.array(values, float)
        known = known[np.isfinite(known)]
        start, stop = (known.min(), known.max()) if known.size else (0.0, 0.0)
        margin = 0.04 * (stop - start) or 1.0
        return cls(float(start - margin), float(stop + margin))

    def percent(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.stop - self.start), 1)

    def bar(self, estimate: float, low: float | None, high: float | None) -> Bar:
        ends = (estimate if end is None else end for end in (low, high))
        return Bar(self.percent(estimate), *map(self.percent, ends))

    def ticks(self) -> list[tuple[float, str]]:
        """The place and the label of a few round values."""
        from matplotlib.ticker import MaxNLocator  # Slow to import.

        values = MaxNLocator(5).tick_values(self.start, self.stop)
        return [
            (self.percent(x), f"{round(x, 10):zg}") for x in values if self.start < x < self.stop
        ]


class Interval(NamedTuple):
    name: str
    estimate: float
    # Both are None if no interval is known.
    low: float | None
    high: float | None


@dataclass
class IntervalChart:
    rows: list[Interval]
    caption: str
    # A value to draw a line at, which is then always in view.
    reference: float | None = None

    @property
    def axis(self) -> Axis:
        return Axis.around([self.reference, *(value for row in self.rows for value in row[1:])])


@dataclass
class ShareChart:
    # Each name, with its share of each entry of the legend.
    rows: list[tuple[str, list[float]]]
    legend: Legend
    caption: str


class Chance(NamedTuple):
    value: float
    is_significant: bool


@dataclass
class PairChart:
    # Each name, with its chance of beating each of the others, where that is known.
    rows: list[tuple[str, list[Chance | None]]]
    caption: str
