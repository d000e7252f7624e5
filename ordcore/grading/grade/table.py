"""The table that `grade` and `predict` write: a row for each item."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.grading.grade.learner import Assessment
from ordcore.grading.rows import Rows, ranks_within
from ordcore.inputs.leaks import GIVEN, PREDICTED
from ordcore.inputs.tables.numbers import Exact
from ordcore.inputs.tables.sheet import folded


def are_numbers(scale: list[str]) -> bool:
    return all(re.fullmatch(r"-?\d+(\.\d+)?", each) for each in scale)


def as_cells(scale: list[str]) -> NDArray[Any]:
    return np.array(list(map(Exact, scale)) if are_numbers(scale) else scale, object)


def grade_table(
    items: Items,
    given_grades: Grades,
    found: Assessment,
    ranges: Ints,
    reasons: NDArray[Any],
) -> Rows:
    (grades, given), id_column = given_grades, items.id_column
    is_given, words = given >= 0, as_cells(grades)
    columns: dict[str, Any] = {
        "grade": words[np.where(is_given, given, found.position)],
        "source": np.where(is_given, GIVEN, PREDICTED),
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
    ids = items.written_ids if id_column else list(map(Exact, items.ids))
    header, cells = [*header, *columns], [ids, *columns.values()]
    if items.group_column is not None:
        header += [items.group_column, "rank_in_group"]
        cells += [
            items.written_groups,
            ranks_within(np.array(items.groups), found.score.round(8)),
        ]
    return Rows.of_columns(header, cells)
