"""Medians of repeats, and the rows of the table."""

import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# The short hash of one of our commits.
COMMIT = re.compile(r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7}\b")


@dataclass
class Row:
    work: str
    beside: str
    ours: float
    theirs: float
    # The objective that each reached, or another proof that the work was the same.
    reached: str = ""
    # For a cost, the ratio is ours / theirs. Otherwise it is how many times faster ours is.
    is_cost: bool = False
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.is_cost else self.theirs / self.ours

    def amount(self, value: float) -> str:
        small = self.unit == "s" and value < 1
        return f"{value * 1e3:.3g} ms" if small else f"{float(f'{value:.3g}'):g} {self.unit}"

    def markdown(self) -> str:
        ratio = f"{self.ratio:.0f}" if self.ratio > 20 else f"{self.ratio:.3g}"
        cells = self.work, self.beside, self.amount(self.ours), self.amount(self.theirs), ratio
        return f"| {' | '.join(cells)} | {self.reached} |"


def beside_peers(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not COMMIT.search(f"{row.work} {row.beside}")]


def page_tables(rows: list[Row]) -> list[str]:
    """The docs compare with no earlier commit, so a row beside one keeps only our own time."""
    own = [row for row in rows if COMMIT.search(row.beside) and not COMMIT.search(row.work)]
    tables = {
        "| Work | Ours |\n|---|---|": [f"| {row.work} | {row.amount(row.ours)} |" for row in own],
        "| Work | Beside | Ours | Theirs | Ratio | Check |\n|---|---|---|---|---|---|": [
            row.markdown() for row in beside_peers(rows)
        ],
    }
    return ["\n".join([header, *lines]) for header, lines in tables.items() if lines]


def timed(
    work: Callable[[], Any],
    seconds: float = 1.5,
    warm_up: bool = True,
    clock: Callable[[], float] = time.process_time,
) -> tuple[float, Any]:
    """The median time of repeats that fill about `seconds`, and the last result."""
    if warm_up:
        work()
    times: list[float] = []
    while sum(times) < seconds or (len(times) < 3 and sum(times) < 8 * seconds):
        started = clock()
        result = work()
        times.append(clock() - started)
    return statistics.median(times), result


def objectives(ours: float, theirs: float) -> str:
    return f"{ours:.9g} / {theirs:.9g}"
