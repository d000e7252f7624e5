"""Keep out of the features and the labels what was only written down after grading."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ordcore.core.errors import listing
from ordcore.inputs.roles import Roles
from ordcore.inputs.tables.columns import group_form, numbers_in
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, folded

GIVEN, PREDICTED = "given", "predicted"
# The columns that `grade` and `predict` write, besides a probability for each grade.
OUTPUT = (
    "grade",
    "source",
    "score",
    "rank",
    "se",
    "low",
    "high",
    "review",
    "reason",
    "rank_in_group",
)
# A column was filled in by grading if at most this share of the ungraded items depart from their
# usual value, and so many times that share of the graded ones do.
MAX_DEPARTING, TIMES = 0.05, 10
# Chance is ruled out if so many graded items depart, and as many ungraded ones should have.
MIN_DEPARTING = 5


def filled_by_grading(
    sheet: Sheet, names: Sequence[str], is_graded: NDArray[np.bool_]
) -> Iterator[tuple[str, str]]:
    """Each column that is alike for nearly all ungraded items, but not for the graded ones.

    Also the words for that, such as "is 'pending' for 100% of the ungraded items, but ...".
    """
    n_graded, n_others = int(is_graded.sum()), int((~is_graded).sum())
    for name in names if n_graded and n_others else []:
        cells = sheet.columns[name]
        of_others = Counter(compress(cells, ~is_graded))
        if len(of_others) > 5 + MAX_DEPARTING * n_others:
            continue
        usual = of_others.most_common(1)[0][0]
        among_others, among_graded = (
            sum(n for cell, n in counts.items() if _form(cell) != _form(usual)) / counts.total()
            for counts in (of_others, Counter(compress(cells, is_graded)))
        )
        is_rare = among_others <= min(MAX_DEPARTING, among_graded / TIMES)
        if is_rare and among_graded * min(n_graded, n_others) >= min(MIN_DEPARTING, n_graded):
            yield (
                name,
                (
                    f"is {'blank' if is_blank(usual) else repr(usual)} for {1 - among_others:.0%} "
                    f"of the ungraded items, but for {1 - among_graded:.0%} of the graded ones"
                ),
            )


def without_filled_columns(sheet: Sheet, roles: Roles, is_graded: NDArray[np.bool_]) -> Roles:
    """Such a column is no feature. If it is privileged, the ungraded items have no value in it."""
    is_graded = is_graded[: len(sheet.lines)]  # Items that come from the votes have no row.
    leaks = dict(filled_by_grading(sheet, [*roles.others, *roles.texts, *roles.images], is_graded))
    for name, problem in leaks.items():
        sheet.notes.append(
            f"Column {name!r} {problem}, so it cannot help to grade them: left out. To learn from "
            "it, name it in --privileged; or in --label, if it is another grader's."
        )
    for name, problem in filled_by_grading(sheet, roles.privileged, is_graded):
        cells = list(sheet.columns[name])
        if not is_blank(usual := Counter(compress(cells, ~is_graded)).most_common(1)[0][0]):
            is_kept = is_graded | (np.array(list(map(_form, cells))) != _form(usual))
            sheet.columns[name] = [
                c if kept else "" for c, kept in zip(cells, is_kept, strict=True)
            ]
            sheet.notes.append(f"Column {name!r} {problem}, so those count as blanks.")
    others, texts, images = (
        [name for name in names if name not in leaks]
        for names in (roles.others, roles.texts, roles.images)
    )
    return roles._replace(others=others, texts=texts, images=images)


def _form(cell: str) -> str:
    return "" if is_blank(cell) else group_form(cell)


def without_earlier_output(sheet: Sheet, roles: Roles) -> Roles:
    """If the sheet has the output of an earlier run, its predictions are no labels or features."""
    source, grade = sheet.get("source"), sheet.get("grade")
    kinds = [folded(cell) for cell in sheet.columns[source]] if source else []
    if PREDICTED not in kinds or not set(kinds) <= {GIVEN, PREDICTED, ""}:
        return roles
    chances = [name for name in sheet.columns if name.startswith("p_")]
    output = [name for name in roles.others if folded(name) in OUTPUT or name in chances]
    sheet.notes.append(
        f"These columns are an earlier run's output: {listing(output, 20)}. Left out."
    )
    if grade is not None and grade in roles.labels:
        cells = list(sheet.columns[grade])
        is_predicted = (np.array(kinds) == PREDICTED) & ~_are_corrected(sheet, cells, chances)
        sheet.columns[grade] = [
            "" if own else c for own, c in zip(is_predicted, cells, strict=True)
        ]
        sheet.notes.append(
            f"{is_predicted.sum():,} grades were predicted by that run, so they are no labels. If "
            f"you have checked one, change its {source!r} to {GIVEN!r}."
        )
    return roles._replace(others=[name for name in roles.others if name not in output])


def _are_corrected(sheet: Sheet, grades: list[str], chances: list[str]) -> NDArray[np.bool_]:
    """Whether each grade is not the median of its probabilities, and so was changed by hand."""
    place = {_form(name.removeprefix("p_")): at for at, name in enumerate(chances)}
    position = np.array([place.get(_form(cell), -1) for cell in grades])
    below = np.column_stack([np.zeros(len(grades)), *(numbers_in(sheet, n) for n in chances)])
    below, rows = below.cumsum(axis=1), np.arange(len(grades))
    # A spreadsheet may have rounded them.
    is_median = (below[rows, position] < 0.52) & (below[rows, position + 1] > 0.48)
    return np.asarray((position >= 0) & ~is_median)
