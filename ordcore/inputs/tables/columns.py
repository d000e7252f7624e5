"""What kind of thing a column holds: numbers, categories, free text, or only names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.inputs.tables.cells import NumberCells
from ordcore.inputs.tables.numbers import (
    Reading,
    is_blank,
    marks_shown,
    plain_numbers,
    read_number,
    read_numbers,
)
from ordcore.inputs.tables.sheet import Sheet, folded

MAX_CATEGORIES = 1000
LARGEST = 1e30
ID_NAME = re.compile(
    r"(.*[ _.-])?(id|key|index|idx|no\.?|nr\.?|#|code|number)|id[ _.-].*|unnamed: \d+"
    r"|(row|item|sample|case|record|serial)?[ _]?(id|num|number|code)?"
)
WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*\s*([^\d\s.,]\D{0,9})")

PLUS_SIGNS, MINUS_SIGNS = {"+", "++", "+++"}, {"-", "--"}


def numbers_in(sheet: Sheet, name: str, advice: str = "") -> Floats:
    """The column's values, with NaN for blanks. What is not plainly a number is refused."""
    cells: Any = sheet.columns[name]
    if isinstance(cells, NumberCells) and not (np.abs(cells.numbers) > LARGEST).any():
        return cells.numbers.astype(np.float64)
    reading = _best_reading(sheet, name)
    if reading.strays:
        row = reading.strays[0]
        mixed = any(read_number(cells[row], mark) for mark in ".,")
        problem = "has another decimal mark than the rest" if mixed else "is not a number"
        raise InputError(
            f"{sheet.where(row)}: {cells[row]!r} in the numeric column {name!r} {problem} "
            f"({len(reading.strays)} such cells). Correct it or leave it blank.{advice}"
        )
    if len(reading.units - {""}) > 1 or {"", "%"} <= reading.units:
        units = " and ".join(sorted(unit or "plain numbers" for unit in reading.units))
        raise InputError(f"{sheet.name}: column {name!r} mixes {units}. Use one form throughout.")
    huge = np.flatnonzero(np.abs(reading.values) > LARGEST)
    if len(huge):
        raise InputError(
            f"{sheet.where(huge[0])}: {cells[huge[0]]} in column {name!r} is above {LARGEST:g}."
        )
    return reading.values


def _best_reading(sheet: Sheet, name: str) -> Reading:
    cells = sheet.columns[name]
    point = read_numbers(cells, ".")
    # One value that reads only with a point settles the column; most columns have one early.
    if not point.strays and any(
        not is_blank(cell) and not read_number(cell, ",") for cell in cells[:200]
    ):
        return point
    if not re.search("[.,]", "".join(cells)):
        return point
    comma = read_numbers(cells, ",")
    if len(point.strays) != len(comma.strays):
        return min(point, comma, key=lambda reading: len(reading.strays))
    differing = np.flatnonzero(np.abs(point.values - comma.values) > 0)
    if point.strays or not len(differing):
        return point
    marks = marks_shown(sheet.columns.values())
    example = cells[differing[0]]
    # 950 beside 1.020 looks like thousands.
    plain = "." in example and not any(cell.isdigit() and len(cell) == 3 for cell in cells)
    if not marks and (sheet.delimiter == "," or (sheet.delimiter != ";" and plain)):
        marks = {"."}
    if len(marks) != 1:
        raise InputError(
            f"{sheet.where(differing[0])}: {example!r} in column {name!r} could be "
            f"{point.values[differing[0]]:g} or {comma.values[differing[0]]:g}. Remove the "
            "thousands separators, or, if these are decimals, give one of them a fourth place."
        )
    return point if marks == {"."} else comma


def categories_in(sheet: Sheet, name: str, levels: Collection[str] = ()) -> list[str]:
    """The folded cells, with "" for blanks. Beside +, a - is a result and not a blank."""
    found = set(sheet.columns[name])
    signs = MINUS_SIGNS if PLUS_SIGNS & {*found, *levels} else set()
    forms = {
        cell: "" if is_blank(cell) and cell not in signs else _category(cell) for cell in found
    }
    return [forms[cell] for cell in sheet.columns[name]]


def blank_rows(sheet: Sheet, name: str, rows: Ints) -> Ints:
    """Those of the `rows` that are blank in this column."""
    column: Any = sheet.columns[name]
    if isinstance(column, NumberCells):
        return np.asarray(rows[np.isnan(column.numbers[rows])])
    cells = sheet.cells_at(name, rows)
    blanks = set(filter(is_blank, set(cells)))
    if blanks & MINUS_SIGNS and not PLUS_SIGNS.isdisjoint(column):
        blanks -= MINUS_SIGNS
    return rows[np.fromiter(map(blanks.__contains__, cells), bool, len(cells))]


def groups_in(sheet: Sheet, name: str, rows: Iterable[int], kind: str = "group") -> list[str]:
    """The `group_form` of each of the `rows`. Messages call the groups by their `kind`."""
    cells = [(row, sheet.columns[name][row]) for row in rows]
    if blank := [row for row, cell in cells if is_blank(cell)]:
        raise InputError(
            f"{sheet.where(blank[0])}: the {kind} in column {name!r} is blank ({len(blank)} such "
            f"rows in all). Fill it in; a row that stands alone needs a {kind} of its own."
        )
    forms = {cell: group_form(cell) for cell in {cell for _, cell in cells}}
    return [forms[cell] for _, cell in cells]


def group_form(cell: str) -> str:
    """7, 007 and 7.0, as spreadsheets rewrite them, are one group."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", _category(cell))


def value_form(cell: str) -> str:
    """As `group_form`, but "" for any spelling of a blank."""
    return "" if is_blank(cell) else group_form(cell)


def _category(cell: str) -> str:
    return folded(cell).rstrip(".,;") or folded(cell)


def kind_of(sheet: Sheet, name: str) -> str:
    """ "number" or "category"; or "empty", "row number", "date" or "id", which are not features."""
    if _has_fractions(sheet.columns[name]):
        return "number"
    blanks = set(filter(is_blank, set(column := sheet.columns[name])))
    if not (cells := [cell for cell in column if cell not in blanks] if blanks else list(column)):
        return "empty"
    distinct, option = set(cells), sheet.option
    ignore = option("ignore") if option.in_config else "--id or --ignore"
    unique = len(distinct) == len(cells) > 2
    whole = all(cell.isascii() and cell.isdigit() for cell in distinct)
    padded = whole and any(cell[0] == "0" and len(cell) > 1 for cell in distinct)
    if unique and whole and len(cells) >= 5 and _counts_rows(cells):
        return "row number"
    sample = cells[:: len(cells) // 2000 + 1]
    if are_dates(sample):
        return "date"
    numbers = sample
    if plain_numbers(sample) is None:
        numbers = [cell for cell in sample if read_number(cell, ".") or read_number(cell, ",")]
    named_as_id = ID_NAME.fullmatch(folded(name)) or re.search("[a-z]I[Dd]$", name)
    if unique and (padded or (named_as_id and (whole or not numbers))):
        return "id"
    if whole and re.search(r"(^|[ _.-])id$", folded(name)):
        raise InputError(
            f"{sheet.name}: column {name!r} is named like an id, but its values repeat. Name it "
            f"in {ignore}, {option('categorical')} or {option('numeric')}."
        )
    if 2 * len(numbers) >= len(sample) or len(set(numbers)) > max(2, len(set(sample)) / 2):
        return "number"
    units = Counter(match[1] for cell in set(sample) if (match := WITH_UNIT.fullmatch(cell)))
    for unit, count in units.most_common(1):
        if count > max(2, len(set(sample)) / 2):
            raise InputError(
                f"{sheet.name}: column {name!r} holds numbers followed by {unit!r}. Remove that "
                f"from its cells, or name it in {option('categorical')}."
            )
    if len(cells) >= 10 and len(distinct) > 0.6 * len(cells):
        raise InputError(
            f"{sheet.name}: column {name!r} has {len(distinct):,} different values in "
            f"{len(cells):,} rows, such as {cells[0][:40]!r}, so they are not categories. "
            f"Name it in {option('text')} if it is free text, or in {ignore}."
        )
    return "category"


def _has_fractions(cells: Sequence[str]) -> bool:
    """Whether the cells are typed as numbers, and a few show that they are no ids or dates."""
    if not isinstance(cells, NumberCells):
        return False
    sample = cells[:: len(cells) // 40 + 1]
    return any("." in cell for cell in sample) and not any(map(_PATTERN.fullmatch, sample))


def _counts_rows(cells: list[str]) -> bool:
    """Consecutive numbers in any order, or rising ones from which a few rows were removed."""
    if max(map(len, cells)) > 18:
        return False
    numbers = np.array([int(cell) for cell in cells])
    steps = np.diff(numbers)
    gappy = len(cells) >= 20 and (steps > 0).all() and (steps == 1).mean() > 0.7
    return bool(np.ptp(numbers) == len(numbers) - 1 or gappy)


def require_few_levels(sheet: Sheet, name: str) -> None:
    if (count := len(set(categories_in(sheet, name)) - {""})) > MAX_CATEGORIES:
        raise InputError(
            f"{sheet.name}: column {name!r} would become {count:,} indicators, and the limit is "
            f"{MAX_CATEGORIES:,}. Name it in {sheet.option('text')} or {sheet.option('ignore')}."
        )


_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_MONTH_NAME = (
    r"(?:jan(?:uary?)?|feb(?:ruary?)?|m[aä]r(?:ch|z)?|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?"
    r"|aug(?:ust)?|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)\.?"
)
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-][\d:]{2,5}))?"
_DATES = (
    rf"{_YEAR}([-/.]){_MONTH}\1{_DAY}",
    rf"{_DAY}([-/.]) ?{_DAY}\2 ?(?:{_YEAR}|\d\d)",
    rf"{_MONTH}[-/.]{_YEAR}",
    rf"{_YEAR}[-/.](?:0[1-9]|1[0-2])",
    rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])",
    rf"(?:{_DAY}\.?[- ]?)?{_MONTH_NAME}[- ](?:{_DAY},? )?(?:{_YEAR}|\d\d?)",
    rf"{_DAY}\.?[- ]{_MONTH_NAME}",
)
# Without a date, 1:10 may be a ratio.
_TIME_ALONE = rf"(?=0|.*(?::.*:|[ap]m)){_TIME}"
_PATTERN = re.compile(rf"(?:{'|'.join(_DATES)})(?:(?:t|,? ){_TIME})?|{_TIME_ALONE}", re.IGNORECASE)


def are_dates(cells: list[str]) -> bool:
    """The cells are not blank. A few may be words, such as "unknown"."""
    return sum(_PATTERN.fullmatch(cell) is not None for cell in cells) > 0.8 * len(cells)
