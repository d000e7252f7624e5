"""Read the file of --grades, which has a row for each mark."""

from collections.abc import Sequence

from ordcore.core.errors import InputError, listing
from ordcore.inputs.ids import USUAL_HEADERS, Roster
from ordcore.inputs.labels import GradeColumn
from ordcore.inputs.reader import Reader, Source, name_of
from ordcore.inputs.sheet import Layouts, Sheet, folded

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
