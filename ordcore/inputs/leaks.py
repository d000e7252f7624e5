"""Keep out of the features and the labels what was only written down after grading."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, counted, listing
from ordcore.inputs.graded_items import GradedItems
from ordcore.inputs.roles import Roles
from ordcore.inputs.tables.columns import blank_rows, kind_of, value_form
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet, folded

GIVEN, PREDICTED = "given", "predicted"
# The columns that `grade` and `predict` write, besides a probability for each grade.
OUTPUT = {"grade", "source", "score", "rank", "se", "low", "high", "review", "reason"}
OUTPUT |= {"rank_in_group"}
# So small a share of the ungraded items may have another value than their usual one, if so large a
# share of the graded ones do. With less, it could be a real feature that marks a rare grade.
FEW, MOST = 0.05, 0.55
# Chance is ruled out if so many graded items have another value, and if the ungraded ones would
# agree so seldom were they like the graded ones.
MIN_OTHERS, LEVEL = 5, 0.005


class Filled(NamedTuple):
    """A column that is alike for the ungraded items, but not for the graded ones."""

    name: str
    # The ungraded items' value, and the shares of them and of the graded ones that have it.
    usual: str
    of_ungraded: float
    of_graded: float

    def __str__(self) -> str:
        return (
            f"Column {self.name!r} is {'blank' if is_blank(self.usual) else repr(self.usual)} for "
            f"{self.of_ungraded:.0%} of the ungraded items, but for {self.of_graded:.0%} of the "
            "graded ones"
        )


def are_unanswered(
    sheet: Sheet, roles: Roles, is_graded: NDArray[np.bool_], compared: Ints
) -> NDArray[np.bool_]:
    """Which rows are `blank_in_answers`, by the features that some ungraded item has.

    Something is known of an ungraded item that was `compared`, so it is not among them.
    """
    ungraded, stated = np.flatnonzero(~is_graded), roles.numeric + roles.categorical
    rows = np.flatnonzero(is_graded | ~np.isin(np.arange(len(is_graded)), compared))
    n_blank = {name: len(blank_rows(sheet, name, ungraded)) for name in roles.features}
    names = [name for name in roles.features if n_blank[name] < len(ungraded)]
    if names and not any(map(n_blank.get, names)):  # This only saves time.
        return np.zeros(len(is_graded), bool)
    names = [name for name in names if name in stated or _may_be_feature(sheet, name)]
    are_optional = are_answers_optional(sheet, names, np.flatnonzero(is_graded))
    return np.isin(np.arange(len(is_graded)), blank_in_answers(sheet, names, rows, are_optional))


def are_answers_optional(sheet: Sheet, names: Sequence[str], graded: Ints) -> bool:
    """Whether many graded rows lack them too. Such rows are then ordinary, and no dropouts."""
    return len(blank_in_answers(sheet, names, graded, False)) > FEW * len(graded)


def blank_in_answers(sheet: Sheet, names: Sequence[str], rows: Ints, are_optional: bool) -> Ints:
    """Those of the `rows` that are dropouts: blank in all the named columns.

    Or in all but a few that nearly every row has, such as the school of those who were surveyed,
    unless the others `are_optional`.
    """
    every = np.arange(len(sheet.lines))
    blanks = {name: blank_rows(sheet, name, every) for name in names}
    answers = [name for name in names if len(blanks[name]) > FEW * len(every)]
    if (
        are_optional
        or 2 * len(answers) <= len(names)
        or not all(_is_answer(sheet, name) for name in answers)
    ):
        answers = list(names)
    return reduce(np.intersect1d, map(blanks.__getitem__, answers), rows if names else rows[:0])


def _is_answer(sheet: Sheet, name: str) -> bool:
    """A blank means something in a column of ticks or of texts."""
    try:
        is_tabular = kind_of(sheet, name) in ("number", "category")
    except InputError:
        return False
    return is_tabular and len(set(map(value_form, set(sheet.columns[name]))) - {""}) > 1


def _may_be_feature(sheet: Sheet, name: str) -> bool:
    """An id or a date says nothing of an item, and nor does a value that every row has."""
    if len(set(sheet.columns[name])) == 1:
        return False
    try:
        return kind_of(sheet, name) in ("number", "category")
    except InputError:  # As for free text. Any real fault is reported when the column is read.
        return True


def filled_by_grading(
    sheet: Sheet,
    names: Sequence[str],
    is_graded: NDArray[np.bool_],
    is_unanswered: NDArray[np.bool_],
) -> Iterator[Filled]:
    """Dropouts are blank in every column, so the other ungraded items show which ones are leaks."""
    is_ungraded = ~is_graded & ~is_unanswered
    is_ungraded = is_ungraded if is_ungraded.any() else ~is_graded
    n_ungraded, n_dropouts = int(is_ungraded.sum()), int((~is_graded & ~is_ungraded).sum())
    for name in names if is_graded.any() and n_ungraded else []:
        counts = Counter(compress(sheet.columns[name], is_ungraded))
        if len(counts) > 5 + FEW * n_ungraded:  # This only saves time.
            continue
        usual = counts.most_common(1)[0][0]
        # Leaving out the empty rows makes a tick more common, so that is done on both sides.
        is_peer = is_graded & ~is_unanswered if n_dropouts and not is_blank(usual) else is_graded
        of_ungraded, of_graded = (
            sum(n for cell, n in each.items() if value_form(cell) == value_form(usual))
            for each in (counts, Counter(compress(sheet.columns[name], is_peer)))
        )
        if not (n_graded := int(is_peer.sum())):
            continue
        found = Filled(name, usual, of_ungraded / n_ungraded, of_graded / n_graded)
        is_alike = found.of_ungraded >= (1 - FEW if 1 - found.of_graded > MOST else 1)
        n_agreeing = of_ungraded + n_dropouts * is_blank(usual)
        chance = ((of_graded + 1) / (n_graded + 2)) ** (n_agreeing - 1)
        if is_alike and n_graded - of_graded >= min(MIN_OTHERS, n_graded) and chance < LEVEL:
            yield found


def without_filled_columns(read: GradedItems, has_array: bool) -> Roles:
    """Such a column is no feature. If it is privileged, the ungraded items have no value in it.

    If the project `has_array` of embeddings, something is known of every item.
    """
    sheet, roles, is_graded = read.sheet, read.roles, read.grades.position >= 0
    is_unanswered = are_unanswered(sheet, roles, is_graded, read.compared) & (not has_array)
    roles = without_filled_features(sheet, roles, is_graded, is_unanswered)
    for found in filled_by_grading(sheet, roles.privileged, is_graded, is_unanswered):
        if form := value_form(found.usual):
            is_usual = np.array([value_form(cell) == form for cell in sheet.columns[found.name]])
            _blank(sheet, found.name, is_usual & ~is_graded)
            sheet.notes.append(f"{found}, so those count as blanks.")
    return roles


def without_filled_features(
    sheet: Sheet, roles: Roles, is_graded: NDArray[np.bool_], is_unanswered: NDArray[np.bool_]
) -> Roles:
    leaks, option = set(), sheet.option
    for found in filled_by_grading(sheet, roles.features, is_graded, is_unanswered):
        leaks.add(found.name)
        sheet.notes.append(
            f"{found}, so it cannot help to grade them: left out. To learn from it, name it in "
            f"{option('privileged')}; or in {option('label')}, if it is another grader's."
        )
    others, texts, images = (
        [name for name in names if name not in leaks]
        for names in (roles.others, roles.texts, roles.images)
    )
    return roles._replace(others=others, texts=texts, images=images)


def without_earlier_output(sheet: Sheet, roles: Roles, order: Sequence[str]) -> Roles:
    """If the sheet has the output of an earlier run, its predictions are no labels or features."""
    source = sheet.get("source")
    kinds = [folded(cell) for cell in sheet.columns[source]] if source else []
    if PREDICTED not in kinds or not (GIVEN in kinds or set(kinds) <= {PREDICTED, ""}):
        return roles
    # Joining two tables adds an ending to a name that both have.
    stems = {name: re.sub(r"(_[xy]|\.1)$", "", folded(name)) for name in sheet.columns}
    of_grades = [name for name, stem in stems.items() if stem == "grade"]
    grades = {*order, *(cell for name in of_grades for cell in set(sheet.columns[name]))}
    names = OUTPUT | {f"p_{value_form(each)}" for each in grades}
    output = [name for name in roles.others if {stems[name], folded(name)} & names]
    sheet.notes.append(f"Left out, as an earlier run's output: {listing(output, 20)}.")
    is_predicted = np.array(kinds) == PREDICTED
    for name in (name for name in of_grades if name in roles.labels):
        # If it is mostly blank there, the column is the user's own.
        if np.mean(list(map(is_blank, compress(sheet.columns[name], is_predicted)))) < 0.5:
            _blank(sheet, name, is_predicted)
            sheet.notes.append(
                f"{counted(is_predicted.sum(), 'grade was', 'grades were')} predicted by that run, "
                "and a prediction is no label. If you have checked or corrected one, change its "
                f"{source!r} to {GIVEN!r}."
            )
    return roles._replace(others=[name for name in roles.others if name not in output])


def _blank(sheet: Sheet, name: str, rows: NDArray[np.bool_]) -> None:
    pairs = zip(sheet.columns[name], rows, strict=True)
    sheet.columns[name] = ["" if is_blanked else cell for cell, is_blanked in pairs]
