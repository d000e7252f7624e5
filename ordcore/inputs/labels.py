"""A column of grades."""

from collections.abc import Sequence

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError, listing
from ordcore.core.outliers import is_missing_code
from ordcore.inputs.columns import Options
from ordcore.inputs.numbers import is_blank, read_number
from ordcore.inputs.sheet import Sheet, folded

MAX_GRADES = 101


def read_grades(
    sheet: Sheet, name: str, order: Sequence[object] | None, options: Options
) -> tuple[list[str], Ints]:
    """The scale, and each row's position on it, or -1 if it is unlabelled."""
    cells = sheet.columns[name]
    found = list(dict.fromkeys(cells))
    scale = (
        _numeric_scale(sheet, name, found, options) if order is None else _declared(order, options)
    )
    if len(scale) > MAX_GRADES:
        raise InputError(
            f"{sheet.name}: column {name!r} has {len(scale)} grades, and the limit is "
            f"{MAX_GRADES}. Group the values into fewer grades."
        )
    place = {_key(grade): at for at, grade in enumerate(scale)}
    position = {cell: place.get(_key(cell), -1) for cell in found}
    for cell in found:
        if position[cell] < 0 and not is_blank(cell):  # A declared grade may look like a blank.
            raise InputError(
                f"{sheet.where(cells.index(cell))}: the grade {cell!r} is not in "
                f"{options.order} ({listing(scale, 20)})."
            )
    return scale, np.array([position[cell] for cell in cells], dtype=np.int64)


def _key(grade: str) -> str | float:
    """So that 2, 2.0 and 2,0 are one grade, as are Good and good."""
    number = read_number(grade, ".") or read_number(grade, ",")
    return number[0] if number else folded(grade)


def _declared(order: Sequence[object], options: Options) -> list[str]:
    scale = [str(grade).strip() for grade in order]
    if len(scale) < 2 or "" in scale:
        raise InputError(f"{options.order} must list two or more grades, none of them empty.")
    keys = list(map(_key, scale))
    for at, key in enumerate(keys):
        if key in keys[:at]:
            raise InputError(f"{options.order} lists {scale[at]!r} more than once.")
    return scale


def _numeric_scale(sheet: Sheet, name: str, found: list[str], options: Options) -> list[str]:
    spelling = {_key(cell): cell for cell in reversed(found) if not is_blank(cell)}
    numbers = sorted(key for key in spelling if isinstance(key, float))
    if len(numbers) < len(spelling):
        raise InputError(
            f"{sheet.name}: the grades in column {name!r} are words, so their order is unknown. "
            f"List them from low to high in {options.order}. "
            f"Found: {listing(sorted(spelling.values(), key=folded), 30)}."
        )
    codes = [number for number in numbers if is_missing_code(np.array(number), 3)]
    others = [abs(number) for number in numbers if number not in codes]
    if codes and others and 2 * max(others) < abs(codes[0]):
        raise InputError(
            f"{sheet.name}: the grade {codes[0]:g} in column {name!r} looks like a code for "
            f"'missing'. Leave those cells blank; or if it is a grade, list it in {options.order}."
        )
    if len(set(np.diff(numbers).round(9))) > 1:
        sheet.notes.append(
            f"The grades found are unevenly spaced, but each step counts as 1. If some grades "
            f"have no example, list the whole scale in {options.order}."
        )
    return [f"{number:.12g}" for number in numbers]
