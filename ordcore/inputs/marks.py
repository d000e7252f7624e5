"""Read the file of --grades, which has a row for each mark."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, listing
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import USUAL_HEADERS, Roster
from ordcore.inputs.tables.reader import Reader, Source, name_of
from ordcore.inputs.tables.sheet import Layouts, Sheet, folded

GRADE_HEADERS = ("grade", "label", "mark", "rating", "score")
FILE_HEADERS = ("picture", "image", "photo", "file", "file_name")
GRADER_HEADERS = ("grader", "expert", "marker", "annotator", "judge", "rater")


def headers_of_marks(id_column: str | None) -> Layouts:
    items = [*([id_column] if id_column else []), *USUAL_HEADERS]
    return [
        [item, who, grade] for item in items for who in GRADER_HEADERS for grade in GRADE_HEADERS
    ]


def read_marks(
    source: Source, reader: Reader, roster: Roster, id_column: str, is_of_folder: bool
) -> GradeColumn:
    """A long table: a row for each mark, with its item, grader and grade.

    The grades of a folder's pictures may lack the grader, as they have no column to be in.
    """
    layouts, item_headers = headers_of_marks(id_column), [id_column, "item", "item_id", "id"]
    if is_of_folder:
        item_headers += FILE_HEADERS
        layouts = [[item, grade] for item in item_headers for grade in GRADE_HEADERS]
    sheet = reader.read(source, layouts, name_of(source, "grades"))
    item, grade = _one_of(sheet, item_headers, "item"), _one_of(sheet, GRADE_HEADERS, "grade")
    rows = [row for row, cell in enumerate(sheet.columns[grade]) if cell]
    if is_of_folder and not any(map(sheet.get, GRADER_HEADERS)):
        if unused := [name for name in sheet.columns if name not in (item, grade)]:
            sheet.notes.append(f"Not used: {listing(map(repr, unused))}.")
        return GradeColumn(sheet, grade, rows, roster.named_in(sheet, item, rows))
    grader = _one_of(sheet, GRADER_HEADERS, "grader")
    graders = [sheet.columns[grader][row] for row in rows]
    if "" in graders:
        raise InputError(f"{sheet.where(rows[graders.index('')])}: the grader is blank.")
    items = roster.named_in(sheet, item, rows)
    if list(map(folded, (item, grader, grade))) != ["item", "grader", "grade"]:
        sheet.notes.append(f"Columns: item = {item}, grader = {grader}, grade = {grade}")
    used = item, grader, grade, sheet.get(roster.group_column or "")
    if unused := [name for name in sheet.columns if name not in used]:
        sheet.notes.append(f"Not used: {listing(map(repr, unused))}.")
    if n_repeats := len(rows) - len(set(zip(items, map(folded, graders), strict=True))):
        sheet.notes.append(
            f"{n_repeats:,} marks repeat an item and grader, and are averaged. If they are for "
            "different criteria, grade each one apart."
        )
    return GradeColumn(sheet, grade, rows, items, graders)


def _one_of(sheet: Sheet, headers: Sequence[str], role: str) -> str:
    found = list(dict.fromkeys(filter(None, map(sheet.get, headers))))
    if name := sheet.get(role) or (found[0] if len(found) == 1 else None):
        return name
    raise InputError(
        f"{sheet.name} must have the columns item, grader and grade, but it is not clear which is "
        f"the {role}. It has: {listing(sheet.columns, 20)}."
    )


if TYPE_CHECKING:
    from ordcore.grading.grade.graders import Panel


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
        from ordcore.grading.grade.graders import Panel  # It imports the models, which is slow.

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
