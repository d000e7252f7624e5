"""A column of grades."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, listing
from ordcore.core.outliers import GAP, GAP_OF_LONG_CODES, is_missing_code, is_survey_code
from ordcore.inputs.tables.numbers import is_blank, read_number
from ordcore.inputs.tables.sheet import OptionNames, Sheet, folded

MAX_GRADES = 101
SHORT_CODES = {-99, -9, -8, -7, -1, 8, 9, 77, 88, 97, 98, 99}


class GradeColumn(NamedTuple):
    """Cells that may hold grades, and the item that each is for."""

    sheet: Sheet
    name: str
    rows: Sequence[int]
    items: Sequence[int]
    # For each row. None if the column is one grader's, and has their name.
    graders: Sequence[str] | None = None

    @classmethod
    def whole(cls, sheet: Sheet, name: str) -> "GradeColumn":
        """In a sheet that has a row for each item."""
        return cls(sheet, name, range(len(sheet.lines)), range(len(sheet.lines)))

    @property
    def cells(self) -> list[str]:
        if self.rows == range(self.sheet.n_rows):
            return list(self.sheet.columns[self.name])
        return self.sheet.cells_at(self.name, self.rows)

    def positions(self, scale: Sequence[str], source: str) -> Ints:
        """-1 for a blank. Messages call the scale `source`."""
        place, cells = {_key(grade): at for at, grade in enumerate(scale)}, self.cells
        position = {cell: place.get(_key(cell), -1) for cell in dict.fromkeys(cells)}
        for cell, at in position.items():
            if at < 0 and not is_blank(cell):  # A declared grade may look like a blank.
                raise InputError(
                    f"{self.sheet.where(self.rows[cells.index(cell)])}: the grade {cell!r} is not "
                    f"in {source} ({listing(scale, 20)})."
                )
        return np.fromiter(map(position.__getitem__, cells), np.int64, len(cells))


def find_scale(
    columns: Sequence[GradeColumn], order: Sequence[object], option: OptionNames
) -> list[str]:
    """The declared grades; or else a column's ordered categories, or the numbers found."""
    if not order:
        orders = {tuple(each.sheet.orders.get(each.name, ())) for each in columns} - {()}
        order = orders.pop() if len(orders) == 1 else ()
    scale = _declared(order, option) if order else _numeric_scale(columns)
    if len(scale) > MAX_GRADES:
        raise InputError(
            f"There are {len(scale)} grades in {listing(repr(each.name) for each in columns)}, and "
            f"the limit is {MAX_GRADES}. Group the values into fewer grades."
        )
    return scale


def _key(grade: str) -> str | float:
    """So that 2, 2.0 and 2,0 are one grade, as are Good and good."""
    number = read_number(grade, ".") or read_number(grade, ",")
    return number[0] if number else folded(grade)


def _declared(order: Sequence[object], option: OptionNames) -> list[str]:
    scale = [str(grade).strip() for grade in order]
    if len(scale) < 2 or "" in scale:
        raise InputError(f"{option('order')} must list two or more grades, none of them empty.")
    keys = list(map(_key, scale))
    for at, key in enumerate(keys):
        if key in keys[:at]:
            raise InputError(f"{option('order')} lists {scale[at]!r} more than once.")
    return scale


def _numeric_scale(columns: Sequence[GradeColumn]) -> list[str]:
    numbers = sorted({number for column in columns for number in _numbers_in(column)})
    if len(set(np.diff(numbers).round(9))) > 1:
        sheet = columns[0].sheet
        sheet.notes.append(
            f"The grades found are unevenly spaced, but each step counts as 1. If some grades "
            f"have no example, list the whole scale in {sheet.option('order')}."
        )
    cells = [cell for column in columns for cell in column.cells] if numbers[:1] == [-1] else []
    if 2 * sum(_key(cell) == -1 for cell in cells) > len(cells):
        sheet = columns[0].sheet
        raise InputError(
            f"{sheet.name}: most rows have the grade -1. If that means 'ungraded', leave those "
            f"cells blank; or if it is a grade, list it in {sheet.option('order')}."
        )
    return [f"{number:.12g}" for number in numbers]


def _numbers_in(column: GradeColumn) -> list[float]:
    sheet, name, option = column.sheet, column.name, column.sheet.option
    found = reversed(dict.fromkeys(column.cells))
    spelling = {_key(cell): cell for cell in found if not is_blank(cell)}
    numbers = sorted(key for key in spelling if isinstance(key, float))
    if len(spelling) - 1 == len(numbers) > 1:
        stray = next(cell for key, cell in spelling.items() if isinstance(key, str))
        raise InputError(
            f"{sheet.where(column.rows[column.cells.index(stray)])}: the grade {stray!r} is not a "
            f"number, as the others are. Correct it, or list the scale in {option('order')}."
        )
    if len(numbers) < len(spelling):
        raise InputError(
            f"{sheet.name}: the grades in column {name!r} are words, so their order is unknown. "
            f"List them from low to high in {option('order')}. "
            f"Found: {listing(sorted(spelling.values(), key=folded), 30)}."
        )
    for code in (number for number in numbers if _is_code(number, numbers)):
        raise InputError(
            f"{sheet.name}: the grade {code:g} in column {name!r} looks like a code for "
            f"'missing' or 'ungraded'. Leave those cells blank; or if it is a grade, list it in "
            f"{option('order')}."
        )
    return numbers


def _is_code(number: float, numbers: list[float]) -> bool:
    """Whether it is a usual code, and either far from the other grades or alone below zero."""
    if number in _short_codes(numbers):
        return True
    others = np.array(numbers)
    others = others[(others != number) & ~(is_survey_code(others) & (np.abs(others) > 10))]
    if not others.size or not is_survey_code(np.array(number)):
        return False
    gap = GAP_OF_LONG_CODES if is_missing_code(np.array(number), 3) else GAP
    is_far = abs(number) > 10 and abs(number) > gap * np.abs(others).max()
    return bool(is_far or number < 0 <= others.min())


def _short_codes(numbers: list[float]) -> set[float]:
    """Such as 8 and 9 after the scale from 1 to 5, or -1 before it. -1, 0, 1 is a scale."""
    end = start = 0 if 0 in numbers else 1
    while end in numbers:
        end += 1
    rest = set(numbers) - set(range(start, end))
    return rest if end - start >= 3 and rest <= SHORT_CODES else set()
