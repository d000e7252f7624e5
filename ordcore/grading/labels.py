"""Each item's grade, from the columns of labels and the answers to questions."""

from typing import TYPE_CHECKING

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.inputs.labels import GradeColumn
from ordcore.inputs.sheet import folded

if TYPE_CHECKING:
    from ordcore.grading.graders import Panel


def read_labels(
    columns: list[GradeColumn], answers: list[GradeColumn], grades: list[str], ids: list[str]
) -> tuple[Ints, "Panel | None"]:
    """`answers` are the grades in question sheets."""
    positions = [each.positions(grades, each.sheet.options.order) for each in columns]
    positions += [each.positions(grades, "the items' scale") for each in answers]
    position = np.full(len(ids), -1)
    if not any((each >= 0).any() for each in positions):
        return position, None
    has_graders = len(columns) > 1 or any(each.graders for each in columns)
    if has_graders or _are_raters_graders(columns + answers, positions):
        from ordcore.grading.graders import Panel  # It imports the models, which is slow.

        panel = Panel.of(columns + answers, positions)
        return panel.positions(len(ids)), panel
    for column, given in zip(columns + answers, positions, strict=True):
        for at in np.flatnonzero(given >= 0).tolist():
            item = column.items[at]
            if position[item] not in (-1, given[at]):
                raise InputError(
                    f"{column.sheet.where(column.rows[at])}: item {ids[item]!r} is graded "
                    f"{grades[given[at]]!r} here, but {grades[position[item]]!r} elsewhere. If "
                    "different people gave these grades, name them in a column `rater`."
                )
            position[item] = given[at]
    return position, None


def _are_raters_graders(columns: list[GradeColumn], positions: list[Ints]) -> bool:
    """Whether several named raters gave grades, or one gave a second opinion."""
    raters, by_raters, by_others = set(), set(), set()
    for column, given in zip(columns, positions, strict=True):
        for at in np.flatnonzero(given >= 0).tolist():
            # An answer with no rater goes by its file's name.
            if column.graders and column.graders[at] != column.sheet.name:
                raters.add(folded(column.graders[at]))
                by_raters.add(column.items[at])
            else:
                by_others.add(column.items[at])
    return len(raters) > 1 or not by_raters.isdisjoint(by_others)
