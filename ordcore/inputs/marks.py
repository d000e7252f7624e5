"""Read the marks, from columns of the items, a file of their own, and answers to questions."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, product

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, counted, listing, unknown_name
from ordcore.data.grades import BLANK, Grades
from ordcore.data.items import Items
from ordcore.data.marks import Marks
from ordcore.inputs.folders import is_folder
from ordcore.inputs.grades import GradeColumn, find_scale
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.json_files import CHOICES, COMPLETED_BY, LABEL_STUDIO, RATING, SELECTED
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Layouts, OptionNames, Sheet, folded
from ordcore.inputs.void_rows import remove_void_rows, status_column
from ordcore.inputs.votes.one_file import VoteReading

ROLES = ("item", "grader", "grade")
GRADE_HEADERS = ("grade", "label", "mark", "rating", "score")
FILE_HEADERS = ("picture", "image", "photo", "file", "file_name")
GRADER_HEADERS = ("grader", "expert", "marker", "annotator", "judge", "rater")
OTHER_GRADER_HEADERS = (
    *("worker", "WorkerId", "ASSIGNMENT:worker_id", "completed_by", "assessor", "taster"),
    *(f"{who}_id" for who in GRADER_HEADERS),
)
# MTurk and Toloka put these before the headers of what a worker is shown, and of what they answer.
INPUT_PREFIXES, ANSWER_PREFIXES = ("Input.", "INPUT:"), ("Answer.", "OUTPUT:")


def headers_of_marks(options: Options, id_column: str | None, option: OptionNames) -> Layouts:
    """The sets of columns by which a table of marks is surely known."""
    headers = _possible_headers(_stated_columns(options, option), id_column)
    return list(product(*(headers[role][0] for role in ROLES)))


def marks_file_columns(
    options: Options, reader: Reader, items: Items
) -> tuple[Sheet, dict[str, str]]:
    """A long table with a row for each mark, and its columns: item, grade, grader and group.

    The grades of a folder's pictures may lack the grader, as they have no column to be in.
    """
    stated, is_of_folder = _stated_columns(options, reader.option), is_folder(options.items)
    headers = _possible_headers(stated, items.id_column, FILE_HEADERS if is_of_folder else ())
    needed = ("item", "grade") if is_of_folder else ROLES
    layouts = list(product(*(list(chain(*headers[role])) for role in needed)))
    sure = list(product(*(headers[role][0] for role in needed)))
    sheet = reader.read(
        options.grades, layouts, reader.name_of(options.grades, "grades"), first=sure
    )
    columns = {role: sheet.find(name) for role, name in stated.items()}
    if len(set(columns.values())) < len(columns):
        raise InputError(f"{sheet.option('grade_columns')} gives one column two roles.")
    headers["grade"].append([name for name in sheet.columns if name.startswith(ANSWER_PREFIXES)])
    if sheet.form == LABEL_STUDIO:  # The other columns are about the task, not the answer.
        starts = SELECTED, f"{CHOICES}.", f"{RATING}."
        answers = [
            name for name, at in sheet.columns.items() if name.startswith(starts) and any(at)
        ]
        headers |= {"grader": [[COMPLETED_BY]], "grade": [answers]}
    for role in (role for role in ("item", "grade", "grader") if role not in stated):
        if role in needed or any(map(sheet.get, chain(*headers[role]))):
            columns[role] = _one_of(sheet, headers[role], role, columns.values())
    if group := sheet.get(items.group_column or ""):
        columns["group"] = group
    void, _ = remove_void_rows(sheet)
    sheet.notes += [f"Skipped for {reason}: {count:,}" for reason, count in void.items()]
    return sheet, columns


def _stated_columns(options: Options, option: OptionNames) -> dict[str, str]:
    stated: dict[str, str] = {}
    flag = option("grade_columns")
    if options.grade_columns and options.grades is None:
        raise InputError(f"{flag} is about a file of marks, so it needs {option('grades')}.")
    for role, name in ((folded(key), value.strip()) for key, value in options.grade_columns):
        if role not in ROLES:
            raise unknown_name(f"key in {flag}:", role, ROLES)
        if not name or role in stated:
            raise InputError(f"{flag} must give one column for the {role}, as in {role}=COL.")
        stated[role] = name
    return stated


def _possible_headers(
    stated: Mapping[str, str], id_column: str | None, more_items: Sequence[str] = ()
) -> dict[str, list[Sequence[str]]]:
    """For each role, its usual headers; and then those that serve if a table has none of them."""
    items = list(dict.fromkeys([id_column or "id", "item", "item_id", "id", *more_items]))
    headers: dict[str, list[Sequence[str]]] = {
        "item": [items, [start + name for start in INPUT_PREFIXES for name in items]],
        "grader": [GRADER_HEADERS, OTHER_GRADER_HEADERS],
        "grade": [GRADE_HEADERS, list(map("".join, product(ANSWER_PREFIXES, GRADE_HEADERS)))],
    }
    return headers | {role: [[name]] for role, name in stated.items()}


def _one_of(
    sheet: Sheet, choices: Sequence[Sequence[str]], role: str, taken: Collection[str]
) -> str:
    found: list[str] = []
    for headers in choices:
        names = filter(None, map(sheet.get, headers))
        found = found or [name for name in dict.fromkeys(names) if name not in taken]
    if sheet.get(role) in found:
        return sheet.find(role)
    if len(found) == 1:
        return found[0]
    raise InputError(
        f"{sheet.name} must have the columns item, grader and grade, but it is not clear which is "
        f"the {role}. Name it in {sheet.option('grade_columns')} {role}=COL. It is one of: "
        f"{listing(found or sheet.columns, 40)}."
    )


def read_marks_file(options: Options, reader: Reader, finder: ItemFinder) -> GradeColumn:
    sheet, columns = marks_file_columns(options, reader, finder.items)
    item, grade = columns["item"], columns["grade"]
    rows = [row for row, cell in enumerate(sheet.columns[grade]) if cell]
    column = GradeColumn(sheet, grade, rows, finder.named_in(sheet, item, rows))
    if grader := columns.get("grader"):
        graders = [sheet.columns[grader][row] for row in rows]
        column = column._replace(graders=graders)
        if "" in graders:
            raise InputError(f"{sheet.where(rows[graders.index('')])}: the grader is blank.")
        if list(map(folded, (item, grader, grade))) != ["item", "grader", "grade"]:
            sheet.notes.append(f"Columns: item = {item}, grader = {grader}, grade = {grade}")
        if n_repeats := len(rows) - len(set(zip(column.items, map(folded, graders), strict=True))):
            sheet.notes.append(
                f"{counted(n_repeats, 'mark repeats', 'marks repeat')} an item and grader. Repeats "
                "are averaged. If they are for different criteria, grade each one apart."
            )
    used = [*columns.values(), status_column(sheet)]
    if unused := [name for name in sheet.columns if name not in used]:
        sheet.notes.append(f"Not used: {listing(map(repr, unused))}.")
    return column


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
        if column.sheet is sheet:  # It has a row for each item, and it comes first.
            position[: len(given)] = given
            continue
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
    if not any(column.graders for column in columns):
        return False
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
