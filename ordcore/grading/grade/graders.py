"""How several graders differ."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.data.marks import Marks
from ordcore.grading.rows import Rows
from ordcore.models.consensus import consensus_of_marks


def spreads(marks: Marks, n_items: int) -> Ints:
    """How many grades apart each item's marks are, beyond what severity explains."""
    level = marks.position + consensus_of_marks(marks)[1].severities[marks.graders()[1]]
    top, bottom = np.full(n_items, level.min()), np.full(n_items, level.max())
    np.maximum.at(top, marks.item, level)
    np.minimum.at(bottom, marks.item, level)
    lowest, highest = marks.ends(n_items)
    return np.minimum((top - bottom).clip(min=0).round().astype(np.int64), highest - lowest)


def grader_table(marks: Marks, attributes: Mapping[str, Any]) -> Rows:
    """By the votes and features, `Fusion` can also compare graders who share no item."""
    (names, grader), item, position = marks.graders(), marks.item, marks.position
    severity, consistency = consensus_of_marks(marks)[1][2:]
    if attributes.get("grader_severity_"):
        severity = np.array([attributes["grader_severity_"][name] for name in names])
        consistency = np.array([attributes["grader_consistency_"][name] for name in names])
    steps = np.arange(position.max() + 1)
    # For each mark, how many marks of each grade the other graders gave to its item.
    own = np.unique([item, grader], axis=1, return_inverse=True)[1]
    others = _tally(item, position)[item] - _tally(own, position)[own]
    distance = np.abs(position[:, None] - steps)
    n_pairs, equal, near = (
        np.bincount(grader, (others * (distance <= most)).sum(axis=1)) for most in (np.inf, 0, 1)
    )
    with np.errstate(invalid="ignore"):
        columns = np.bincount(grader), severity, consistency, equal / n_pairs, near / n_pairs
    header = ["grader", "marks", "severity", "consistency", "agreement", "within_one"]
    return Rows.of_columns(header, [names, *columns])


def _tally(index: Ints, position: Ints) -> Floats:
    table = np.zeros((index.max() + 1, position.max() + 1))
    np.add.at(table, (index, position), 1)
    return table
