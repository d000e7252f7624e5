"""The table that `grade` and `predict` write: a row for each item."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.grading.grade.learner import Assessment
from ordcore.grading.rows import Rows, id_cells, ranks_within
from ordcore.inputs.items import Roster
from ordcore.inputs.tables.numbers import Exact
from ordcore.inputs.tables.sheet import folded


def grade_table(
    roster: Roster,
    id_column: str | None,
    grades: list[str],
    given: Ints,
    found: Assessment,
    ranges: Ints,
    reasons: NDArray[Any],
) -> Rows:
    is_given, are_numbers = given >= 0, all(re.fullmatch(r"-?\d+(\.\d+)?", each) for each in grades)
    words = np.array([Exact(each) if are_numbers else each for each in grades], object)
    columns: dict[str, Any] = {
        "grade": words[np.where(is_given, given, found.position)],
        "source": np.where(is_given, "given", "predicted"),
        "score": found.score,
        **{f"p_{grade}": found.probabilities[:, at] for at, grade in enumerate(grades)},
    }
    name = "row" if id_column is None else id_column
    header = ["id" if folded(name) in map(folded, columns) else name]
    columns |= {
        "rank": ranks_within(np.zeros(len(given)), found.score.round(8)),
        "se": found.error,
        "low": words[ranges[0]],
        "high": words[ranges[1]],
        "review": reasons != "",
        "reason": reasons,
    }
    header, cells = [*header, *columns], [id_cells(roster, id_column), *columns.values()]
    if roster.group_column is not None:
        header += [roster.group_column, "rank_in_group"]
        cells += [
            roster.written_groups,
            ranks_within(np.array(roster.groups), found.score.round(8)),
        ]
    return Rows.of_columns(header, cells)
