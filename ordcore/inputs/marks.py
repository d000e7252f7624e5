"""Read the marks, from columns of the items, a file of their own, and answers to questions."""

from collections.abc import Sequence

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, listing
from ordcore.data.grades import BLANK, Grades
from ordcore.data.items import Items
from ordcore.data.marks import Marks
from ordcore.inputs.folders import is_folder
from ordcore.inputs.grades import GradeColumn, find_scale
from ordcore.inputs.items import USUAL_HEADERS, ItemFinder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Layouts, Sheet, folded
from ordcore.inputs.votes.one_file import VoteReading

GRADE_HEADERS = ("grade", "label", "mark", "rating", "score")
FILE_HEADERS = ("picture", "image", "photo", "file", "file_name")
GRADER_HEADERS = ("grader", "expert", "marker", "annotator", "judge", "rater")


def headers_of_marks(id_column: str | None) -> Layouts:
    items = [*([id_column] if id_column else []), *USUAL_HEADERS]
    return [
        [item, who, grade] for item in items for who in GRADER_HEADERS for grade in GRADE_HEADERS
    ]


def marks_file_columns(
    options: Options, reader: Reader, items: Items
) -> tuple[Sheet, dict[str, str]]:
    """A long table with a row for each mark, and its columns: item, grade, grader and group.

    The grades of a folder's pictures may lack the grader, as they have no column to be in.
    """
    id_column, is_of_folder = items.id_column or "id", is_folder(options.items)
    layouts, item_headers = headers_of_marks(id_column), [id_column, "item", "item_id", "id"]
    if is_of_folder:
        item_headers += FILE_HEADERS
        layouts = [[item, grade] for item in item_headers for grade in GRADE_HEADERS]
    sheet = reader.read(options.grades, layouts, reader.name_of(options.grades, "grades"))
    columns = {"item": _one_of(sheet, item_headers, "item")}
    columns["grade"] = _one_of(sheet, GRADE_HEADERS, "grade")
    if not is_of_folder or any(map(sheet.get, GRADER_HEADERS)):
        columns["grader"] = _one_of(sheet, GRADER_HEADERS, "grader")
    if group := sheet.get(items.group_column or ""):
        columns["group"] = group
    return sheet, columns


def read_marks_file(options: Options, reader: Reader, items: Items) -> GradeColumn:
    sheet, columns = marks_file_columns(options, reader, items)
    item, grade = columns["item"], columns["grade"]
    rows = [row for row, cell in enumerate(sheet.columns[grade]) if cell]
    column = GradeColumn(sheet, grade, rows, ItemFinder(items).named_in(sheet, item, rows))
    if grader := columns.get("grader"):
        graders = [sheet.columns[grader][row] for row in rows]
        column = column._replace(graders=graders)
        if "" in graders:
            raise InputError(f"{sheet.where(rows[graders.index('')])}: the grader is blank.")
        if list(map(folded, (item, grader, grade))) != ["item", "grader", "grade"]:
            sheet.notes.append(f"Columns: item = {item}, grader = {grader}, grade = {grade}")
        if n_repeats := len(rows) - len(set(zip(column.items, map(folded, graders), strict=True))):
            sheet.notes.append(
                f"{n_repeats:,} marks repeat an item and grader, and are averaged. If they are for "
                "different criteria, grade each one apart."
            )
    if unused := [name for name in sheet.columns if name not in columns.values()]:
        sheet.notes.append(f"Not used: {listing(map(repr, unused))}.")
    return column


def _one_of(sheet: Sheet, headers: Sequence[str], role: str) -> str:
    found = list(dict.fromkeys(filter(None, map(sheet.get, headers))))
    if name := sheet.get(role) or (found[0] if len(found) == 1 else None):
        return name
    raise InputError(
        f"{sheet.name} must have the columns item, grader and grade, but it is not clear which is "
        f"the {role}. It has: {listing(sheet.columns, 20)}."
    )


def read_grades(
    columns: list[GradeColumn],
    files: Sequence[VoteReading],
    order: Sequence[object],
    sheet: Sheet,
    items: Items,
) -> tuple[Grades, Marks]:
    """From the `columns`, and from the grades that question sheets have among their votes."""
    answers = [file.grades for file in files if file.grades]
    has_labels = any(not is_blank(cell) for each in columns for cell in set(each.cells))
    scale = find_scale(columns if has_labels else columns + answers, order, sheet.option)
    positions = [each.positions(scale, sheet.option("order")) for each in columns]
    positions += [each.positions(scale, "the items' scale") for each in answers]
    for other in (each.sheet for each in columns if each.sheet is not sheet):
        sheet.notes += [f"{other.name}: {note}" for note in other.notes]
    has_graders = len(columns) > 1 or any(each.graders for each in columns)
    has_graders = has_graders or _are_raters_graders(columns + answers, positions)
    if has_graders and any((each >= 0).any() for each in positions):
        from ordcore.models.consensus import consensus_positions  # SciPy is slow to import.

        marks = _marks_of_graders(columns + answers, positions)
        return Grades(scale, consensus_positions(marks, len(items))), marks
    position = np.full(len(items), BLANK)
    for column, given in zip(columns + answers, positions, strict=True):
        for at in np.flatnonzero(given >= 0).tolist():
            item = column.items[at]
            if position[item] not in (BLANK, given[at]):
                raise InputError(
                    f"{column.sheet.where(column.rows[at])}: item {items.ids[item]!r} is graded "
                    f"{scale[given[at]]!r} here, but {scale[position[item]]!r} elsewhere. If "
                    "different people gave these grades, name them in a column `rater`."
                )
            position[item] = given[at]
    grades = Grades(scale, position)
    return grades, Marks.of(grades.labelled, position[grades.labelled])


def _marks_of_graders(columns: list[GradeColumn], positions: list[Ints]) -> Marks:
    """Names that differ only in case or spacing are one grader, spelt as it first is."""
    written = [name for each in columns for name in each.graders or [each.name] * len(each.rows)]
    item = np.concatenate([each.items for each in columns]).astype(np.int64)
    position = np.concatenate(positions)
    given = np.flatnonzero(position >= 0)
    spellings = {folded(written[at]): written[at] for at in given[::-1]}
    grader = np.array([spellings[folded(written[at])] for at in given], object)
    return Marks.of(item[given], position[given], grader)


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
