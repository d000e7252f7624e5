"""Numbers as people write them: 1,234.5 and 1.234,5 and 12% and -."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats

# "none" is not among them, since it is often a grade or a category.
BLANKS = frozenset(
    [
        "",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "<na>",
        "nan",
        "null",
        "-",
        "--",
        "\u2013",
        "\u2014",
        "?",
        ".",
    ]
)
_SPACES = " '\u2019\u00a0\u202f\u2009"
_UNITS = "%$\u20ac\u00a3\u00a5"


class Exact(str):
    """The text of a cell that is typed as a number, so that a point is the decimal mark."""


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    unit = rf"[{_UNITS}]"
    return re.compile(rf"([+\-\u2212]?)(?:({unit})\s?)?(-?{digits})(?:\s?({unit}))?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_DROPPED = {
    ".": str.maketrans("", "", "," + _SPACES),
    ",": str.maketrans(",", ".", "." + _SPACES),
}
_NOT_PLAIN = re.compile(r"[^0-9.eE+\-]")


class Reading(NamedTuple):
    """A column under one decimal mark."""

    values: Floats
    # The rows that are neither a number nor a blank.
    strays: list[int]
    units: set[str]


def is_blank(cell: str) -> bool:
    return len(cell) < 5 and cell.casefold() in BLANKS


def plain_numbers(cells: list[str]) -> Floats | None:
    """The values, if every cell is empty or is a number as programs write it. This is quick."""
    if _NOT_PLAIN.search("".join(cells)):
        return None
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return None


def read_numbers(cells: list[str], mark: str) -> Reading:
    if mark == "." and (plain := plain_numbers(cells)) is not None:
        return Reading(plain, [], {""})
    values, strays, units = np.full(len(cells), np.nan), [], set()
    for row, cell in enumerate(cells):
        if is_blank(cell):
            continue
        parsed = read_number(cell, mark)
        if parsed is None:
            strays.append(row)
            continue
        values[row] = parsed[0]
        if parsed[0] != 0:
            units.add(parsed[1])
    return Reading(values, strays, units)


def read_number(cell: str, mark: str) -> tuple[float, str] | None:
    """The value and its unit, which is "" for none. A percentage is divided by 100."""
    if isinstance(cell, Exact):
        return float(cell), ""
    match = _PATTERNS[mark].fullmatch(cell.replace("\u00a0", " ").replace("\u202f", " "))
    if match is None:
        return None
    sign, before, digits, after = match.groups("")
    value = float(digits.translate(_DROPPED[mark])) * (1 if sign in "+" else -1)
    return (value / 100 if "%" in before + after else value), before + after


def marks_shown(columns: Iterable[list[str]]) -> set[str]:
    """The decimal marks of the columns that can be read in one way only."""
    marks = set()
    for cells in columns:
        opening = [cell for cell in cells[:2000] if not isinstance(cell, Exact)]
        readable = [mark for mark in ".," if not read_numbers(opening, mark).strays]
        if len(readable) == 1:
            marks.add(readable[0])
    return marks
