"""Read the items with their grades, marks and votes. The commands and the studies both do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, counted, listing
from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.data.marks import Marks
from ordcore.data.votes import Comparisons
from ordcore.inputs.grades import GradeColumn
from ordcore.inputs.items import finder_of_listed, read_items
from ordcore.inputs.marks import read_grades, read_marks_file
from ordcore.inputs.options import Options
from ordcore.inputs.roles import Roles
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.votes.all_files import read_votes
from ordcore.inputs.votes.one_file import VoteReading


@dataclass
class GradedItems:
    # The items' own table. Its notes say what was left out or assumed.
    sheet: Sheet
    roles: Roles
    items: Items
    grades: Grades
    marks: Marks
    votes: Comparisons | None
    vote_files: list[VoteReading]
    # The items of which nothing is known, though other items have features.
    dropouts: Ints = field(default_factory=lambda: np.empty(0, np.int64), kw_only=True)
    # Whether many graded items have only the few columns that nearly all have.
    has_optional_answers: bool = field(default=False, kw_only=True)

    @property
    def compared(self) -> Ints:
        return self.votes.compared() if self.votes else np.empty(0, np.int64)

    @property
    def is_predictable(self) -> NDArray[np.bool_]:
        """Which items have no grade and are no dropouts. An estimate of the error is for these."""
        return (self.grades.position < 0) & ~np.isin(np.arange(len(self.items)), self.dropouts)


def read_graded_items(
    sheet: Sheet,
    roles: Roles,
    options: Options,
    reader: Reader,
    needs_grades: bool = True,
    may_add_items: bool = False,
) -> GradedItems:
    """With `may_add_items`, the votes may name more items than a sheet of anchors has."""
    if roles.id is None and (options.comparisons or options.grades is not None):
        raise InputError(
            f"The {'votes' if options.comparisons else 'grades'} name items, so say which column "
            f"of {sheet.name} has their ids, in {sheet.option('id')}. If none has, add one."
        )
    columns = [GradeColumn.whole(sheet, name) for name in roles.labels]

    def is_partial() -> bool:
        if options.add_items is not None:
            return options.add_items
        return may_add_items and _are_anchors(sheet, roles, options, columns)

    items = read_items(sheet, roles.id, roles.group, True if is_partial() else None)
    finder = finder_of_listed(items, sheet, options)
    if options.grades is not None:
        columns.append(read_marks_file(options, reader, finder))
        twin = sheet.get(columns[-1].name)
        if twin in roles.others and twin not in roles.numeric + roles.categorical:
            roles = roles._replace(others=[name for name in roles.others if name != twin])
            sheet.notes.append(
                f"Column {twin!r} has the header of the marks, so it may hold grades: left out. To "
                f"use it, name it in {sheet.option('label')}, {sheet.option('numeric')} or "
                f"{sheet.option('categorical')}."
            )
    finder.adds_unknown_ids = is_partial()  # Asked again, as a file of marks may grade the rest.
    votes, files = read_votes(options, reader, finder, sheet)
    reader.account_for_sheets()
    grades, marks = read_grades(columns, files, options.order, sheet, items)
    if needs_grades and len(grades.present) < 2:
        raise _too_few_grades(columns, grades.present)
    if items.is_by_group and not finder.adds_unknown_ids:
        roles = roles.with_recurring_id(sheet)
    if (n_added := len(items) - len(sheet.lines)) and not options.add_items:
        sheet.notes.append(
            f"All its rows have a grade, so {counted(n_added, 'item comes', 'items come')} from "
            "the votes."
        )
    finder.add_rows_to(sheet, are_named=bool(options.add_items))
    return GradedItems(sheet, roles, items, grades, marks, votes, files)


def _are_anchors(sheet: Sheet, roles: Roles, options: Options, columns: list[GradeColumn]) -> bool:
    """Whether the sheet has only ids and grades, all given."""
    if roles.texts or roles.images or options.features is not None or not options.comparisons:
        return False
    # Added items would have no value in these columns.
    if options.cohort or options.by or any(map(sheet.get, options.control)):
        return False
    if not all(is_blank(cell) for name in roles.others for cell in sheet.columns[name]):
        return False
    graded = {
        item
        for column in columns
        for item, cell in zip(column.items, column.cells, strict=True)
        if not is_blank(cell)
    }
    return len(graded) == len(sheet.lines)


def _too_few_grades(columns: Sequence[GradeColumn], present: list[str]) -> InputError:
    if not columns and not present:
        return InputError(
            "There are no grades. Say where they are, in --label COL or --grades FILE. To order "
            "the items by their votes alone, use `ordcore rank`."
        )
    found = f"only one grade, {present[0]!r}" if present else "no grades"
    where = [f"{each.sheet.name}: column {each.name!r}" for each in columns] or ["The answers"]
    return InputError(
        f"{listing(where)} {'has' if len(columns) == 1 else 'have'} {found}. Examples of at least "
        "two different grades are needed."
    )
