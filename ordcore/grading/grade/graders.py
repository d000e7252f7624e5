"""Grades from several graders: their marks, their consensus, and how they differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ordcore.core.arrays import Ints
from ordcore.grading.rows import Rows
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.tables.sheet import folded
from ordcore.models.consensus import Consensus, Marks, find_consensus


class Panel(NamedTuple):
    """Every mark, with its grader as an index into `names`."""

    names: list[str]
    marks: Marks

    @classmethod
    def of(cls, columns: Sequence[GradeColumn], positions: Sequence[Ints]) -> Self:
        written = [
            name for each in columns for name in each.graders or [each.name] * len(each.rows)
        ]
        item, position = np.concatenate([each.items for each in columns]), np.concatenate(positions)
        given = np.flatnonzero(position >= 0)
        spellings = {folded(written[at]): written[at] for at in given[::-1]}
        keys, grader = np.unique([folded(written[at]) for at in given], return_inverse=True)
        marks = Marks(
            item[given].astype(np.int64),
            grader,
            position[given].astype(np.float64),
            np.ones(len(given)),
        )
        return cls([spellings[key] for key in keys], marks)

    def ends(self, n_items: int) -> tuple[Ints, Ints]:
        """Each item's lowest and highest mark. Both are -1 if it has none."""
        item, position = self.marks.item, self.marks.position.astype(np.int64)
        highest = np.full(n_items, -1)
        np.maximum.at(highest, item, position)
        lowest = highest.copy()
        np.minimum.at(lowest, item, position)
        return lowest, highest

    def spreads(self, n_items: int) -> Ints:
        """How many grades apart each item's marks are, beyond what severity explains."""
        item, grader, position, _ = self.marks
        level = pd.Series(position + _consensus(self.marks)[1].severities[grader]).groupby(item)
        spread = (level.max() - level.min()).reindex(range(n_items), fill_value=0.0)
        lowest, highest = self.ends(n_items)
        return np.minimum(spread.round().to_numpy(np.int64), highest - lowest)

    def positions(self, n_items: int, among: Ints | None = None) -> Ints:
        """The average grader's grade of each item, within its marks. Only items `among` count."""
        kept = np.isin(self.marks.item, self.marks.item if among is None else among)
        items, consensus = _consensus(Marks._make(part[kept] for part in self.marks))
        lowest, highest = self.ends(n_items)
        position = np.full(n_items, -1)
        position[items] = consensus.positions.round(6).round().clip(lowest[items], highest[items])
        return position

    def rows(self, model: Any) -> Rows:
        """By the votes and features, `Fusion` can also compare graders who share no item."""
        severity, consistency = _consensus(self.marks)[1][2:]
        if by_number := getattr(model, "grader_severity_", None):
            numbers = list(map(str, range(len(self.names))))
            severity = np.array([by_number[number] for number in numbers])
            consistency = np.array([model.grader_consistency_[number] for number in numbers])
        item, grader, position, _ = self.marks
        steps = np.arange(position.max() + 1)
        # For each mark, how many marks of each grade the other graders gave to its item.
        own = np.unique([item, grader], axis=1, return_inverse=True)[1]
        others = _tally(item, position, steps)[item] - _tally(own, position, steps)[own]
        distance = np.abs(position[:, None] - steps)
        n_pairs, equal, near = (
            np.bincount(grader, (others * (distance <= most)).sum(axis=1))
            for most in (np.inf, 0, 1)
        )
        with np.errstate(invalid="ignore"):
            columns = np.bincount(grader), severity, consistency, equal / n_pairs, near / n_pairs
        header = ["grader", "marks", "severity", "consistency", "agreement", "within_one"]
        return Rows.of_columns(header, [self.names, *columns])


def _consensus(marks: Marks) -> tuple[Ints, Consensus]:
    """The items that have marks, and their consensus from the marks alone."""
    items, item = np.unique(marks.item, return_inverse=True)
    grader, nothing = np.unique(marks.grader, return_inverse=True)[1], np.empty((len(items), 0))
    return items, find_consensus(marks._replace(item=item, grader=grader), nothing, nothing)


def _tally(index: Ints, position: Any, steps: Any) -> Any:
    table = np.zeros((index.max() + 1, len(steps)))
    np.add.at(table, (index, position.astype(np.int64)), 1)
    return table
