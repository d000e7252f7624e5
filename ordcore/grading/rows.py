"""A table of results, before it becomes a file or a DataFrame; and its column of ranks."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.inputs.tables.sheet import folded


class Rows(NamedTuple):
    """A blank is None. A column of `Exact` cells holds numbers wherever a format has types."""

    header: list[str]
    rows: list[list[Any]]

    @classmethod
    def of_columns(cls, header: Sequence[str], columns: Iterable[Any]) -> Self:
        """A header that repeats an earlier one, as a user's own may, gets a number."""
        names: list[str] = []
        for name in header:
            names.append(f"{name}_2" if folded(name) in map(folded, names) else name)
        return cls(names, list(map(list, zip(*map(_plain_column, columns), strict=True))))

    def column(self, name: str) -> list[Any]:
        at = self.header.index(name)
        return [row[at] for row in self.rows]


def _plain_column(column: Any) -> list[Any]:
    """Python's own values. A float keeps ten digits, and NaN becomes None."""
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    return [
        cell if not isinstance(cell, float) else None if math.isnan(cell) else float(f"{cell:.10g}")
        for cell in cells
    ]


def whole_if_possible(counts: Floats) -> Any:
    """As integers, if all are whole but for rounding."""
    whole = counts.round()
    return whole.astype(np.int64) if np.allclose(counts, whole, 1e-12, 1e-9) else counts


def ranks_within(group: Any, score: Floats) -> Ints:
    """From 1 for the highest score of each group. Equal scores share the better rank."""
    order, places = np.lexsort([-score, group]), np.arange(len(score))
    starts_group = np.append(True, group[order][1:] != group[order][:-1])
    starts_run = starts_group | np.append(True, np.diff(score[order]) != 0)
    run, first = (np.maximum.accumulate(places * each) for each in (starts_run, starts_group))
    ranks = np.empty(len(score), np.int64)
    ranks[order] = run - first + 1
    return ranks
