"""Notes, totals and averages under a table, told from its rows by their shape and values."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.inputs.tables.numbers import is_blank, plain_numbers, read_number, read_numbers
from ordcore.inputs.tables.sheet import Layouts, Sheet, folded, unspaced

MAX_FOOTER_ROWS = 12
# Fewer rows than this show too little of what a row is like.
MIN_ROWS = 5
SAMPLE = 500
# A row is a summary if an ordinary row is at most this likely to match the columns' summaries as
# it does: with no other sign of a summary, and with an unusual name or missing cells.
COINCIDENCE, COINCIDENCE_WITH_SIGN = 1e-5, 0.02
SUMMARY_WORDS = ("total", "totals", "sum", "mean")
PROSE = re.compile(r":(\s|$)|^[*#(]|(\S+\s+){4}\S")


class Verdict(IntEnum):
    ITEM = 0
    DOUBTFUL = 1
    FOOTER = 2


class Column:
    """The cells above the row at which a footer might start."""

    def __init__(self, cells: list[str], n_rows: int, may_be_blank: bool) -> None:
        self._cells, self._n_rows, self._may_be_blank = cells, n_rows, may_be_blank

    @cached_property
    def _drawn(self) -> list[str]:
        cells, n_rows = self._cells, self._n_rows
        return [*cells[: n_rows : n_rows // SAMPLE + 1], cells[n_rows - 1]]

    @cached_property
    def _sample(self) -> list[str]:
        return [cell for cell in self._drawn if not is_blank(cell)]

    @cached_property
    def is_full(self) -> bool:
        return not self._may_be_blank and len(self._sample) >= 0.9 * len(self._drawn)

    @cached_property
    def is_numeric(self) -> bool:
        are_numbers = plain_numbers(self._sample) is not None or all(map(_is_number, self._sample))
        return bool(self._sample) and are_numbers

    def oddness(self, cell: str) -> int:
        """0 if the cell is like those above, 1 if it is unusual, and 2 if it is of another kind."""
        if not self._sample or _outline(cell) in map(_outline, self._sample):
            return 0
        most_words = max(len(each.split()) for each in self._sample)
        has_digits = all(re.search(r"\d", each) for each in self._sample)
        n_words = len(cell.split())
        if n_words > most_words + 1 and most_words < 4:
            return 2
        is_prose = PROSE.search(cell) is not None and not any(map(PROSE.search, self._sample))
        return int(is_prose or n_words > most_words or (has_digits and not re.search(r"\d", cell)))

    def has_pattern_of(self, cell: str) -> bool:
        """Whether the cell differs from one above only in its digits."""
        return _outline(cell) in map(_outline, self._sample)

    def coincidence(self, cell: str, is_suspect: bool) -> float:
        """How likely an ordinary cell is to match a summary of the column; or NaN if it does not.

        Ordinary rows often hold the median or an extreme, so those count only in a suspect row.
        """
        values, mark = self._numbers
        if (number := read_number(cell, mark)) is None or len(values) < 2:
            return np.nan
        decimals = len(re.sub(r"\D", "", cell.partition(mark)[2])) + 2 * ("%" in cell)
        tolerance = 0.51 * 10.0**-decimals + 1e-9 * abs(number[0])

        def are_near(numbers: Any, summaries: list[Any]) -> Any:
            return (np.abs(np.subtract.outer(numbers, summaries)) <= tolerance).any(axis=-1)

        summaries = [values.sum(), values.mean()]
        if are_near(number[0], summaries[:1]) and number[0] > 3 * np.abs(values).max():
            return 0.0
        if is_suspect and not are_near(number[0], summaries):
            summaries += [len(values), np.median(values), values.min(), values.max()]
            summaries += [values.std(), values.std(ddof=1)]
        if not are_near(number[0], summaries):
            return np.nan
        by_density = tolerance / (values.std() + 1e-200)
        return float(min(1.0, max(by_density, are_near(values, summaries).mean())))

    @cached_property
    def _numbers(self) -> tuple[Floats, str]:
        mark = "," if read_numbers(self._sample, ".").strays else "."
        values = read_numbers(self._cells[: self._n_rows], mark).values
        return values[np.isfinite(values)], mark

    def could_summarise(self, cell: str) -> bool:
        """A quick test, which spares reading the whole column for most ordinary rows."""
        if self._n_rows < 4 * SAMPLE:
            return True
        mark = "," if read_numbers(self._sample, ".").strays else "."
        values, number = read_numbers(self._sample, mark).values, read_number(cell, mark)
        if number is None:
            return False
        is_central = abs(number[0] - values.mean()) <= 0.25 * values.std()
        return bool(is_central or abs(number[0]) > np.abs(values).max())


def remove_footer(
    sheet: Sheet, header: list[str], cells_by_column: list[list[str]], layouts: Layouts
) -> None:
    """Take such rows from the end of the columns and of `sheet.lines`, and say so in its notes."""
    n_rows, wanted = len(sheet.lines), {unspaced(name) for each in layouts for name in each}
    is_wanted = [unspaced(title) in wanted for title in header]
    for start in range(max(MIN_ROWS, n_rows - MAX_FOOTER_ROWS), n_rows):
        verdict = _judge_rows(cells_by_column, is_wanted, start, _follows_a_gap(sheet.lines, start))
        first = next((cells[start] for cells in cells_by_column if cells[start]), "")
        rows = f"row {listing(sheet.lines[start:], MAX_FOOTER_ROWS)} ({first[:40]!r})"
        if verdict == Verdict.FOOTER:
            sheet.notes.append(f"Left out as a note or summary under the table: {rows}.")
            del sheet.lines[start:]
            for cells in cells_by_column:
                del cells[start:]
            return
        if verdict == Verdict.DOUBTFUL and start == n_rows - 1:
            sheet.notes.append(f"Kept, though it may be a note or summary under the table: {rows}.")
    # What is too short or too irregular to judge is still refused if it says what it is.
    names = next((cells for cells in cells_by_column if cells[-1]), [""])
    words = [cells[-1] for cells in cells_by_column if cells[-1] and not _is_number(cells[-1])]
    if len(words) == 1 and folded(names[-1]) in SUMMARY_WORDS and names.count(names[-1]) == 1:
        raise InputError(f"{sheet.where(-1)} looks like a summary, not an item. Remove it.")


def _judge_rows(
    cells_by_column: list[list[str]], may_be_blank: list[bool], start: int, has_gap: bool
) -> Verdict:
    """The weakest verdict on the rows from `start` to the end."""
    columns = [
        Column(cells, start, flag)
        for cells, flag in zip(cells_by_column, may_be_blank, strict=True)
    ]
    verdict = Verdict.FOOTER
    for at in range(start, len(cells_by_column[0])):
        row, is_apart = [cells[at] for cells in cells_by_column], has_gap or at > start
        found = max(_as_note(columns, row, is_apart), _as_summary(columns, row, is_apart))
        if (verdict := min(verdict, found)) == Verdict.ITEM:
            break
    return verdict


def _follows_a_gap(lines: Sequence[int], row: int) -> bool:
    """Not so where every row does, as when cells hold line breaks."""
    steps = np.diff(lines[max(0, row - SAMPLE) : row + 1])
    return bool(steps[-1] > 1 and (steps[:-1] > 1).mean() < 0.1)


def _as_note(columns: list[Column], row: list[str], is_apart: bool) -> Verdict:
    """Words in one or two cells, with two of three signs: unlike the column, alone, or apart."""
    filled = [(column, cell) for column, cell in zip(columns, row, strict=True) if cell]
    if not 1 <= len(filled) <= 2:
        return Verdict.ITEM
    column, text = filled[0]
    n_missing = sum(not cell and each.is_full for each, cell in zip(columns, row, strict=True))
    is_alone = n_missing >= len(filled)
    goes_on = len(filled) == 2 and not is_alone and filled[1][0].has_pattern_of(filled[1][1])
    if column.has_pattern_of(text) or _is_number(text) or goes_on:
        return Verdict.ITEM
    if column.oddness(text) + is_alone + is_apart < 2:
        return Verdict.DOUBTFUL if is_alone else Verdict.ITEM
    # Otherwise it may just be a long name.
    return Verdict.FOOTER if is_alone or is_apart or PROSE.search(text) else Verdict.DOUBTFUL


def _as_summary(columns: list[Column], row: list[str], is_apart: bool) -> Verdict:
    """Every number is a summary of its column, and the row has no category that the others have."""
    pairs = list(zip(columns, row, strict=True))
    words = [
        (column, cell) for column, cell in pairs if not is_blank(cell) and not _is_number(cell)
    ]
    if len(words) > 2 or any(column.has_pattern_of(cell) for column, cell in words):
        return Verdict.ITEM
    lacks_cells = any(not cell and column.is_full for column, cell in pairs)
    is_unusual = any(column.oddness(cell) for column, cell in words)
    is_suspect = is_unusual or (is_apart and lacks_cells)
    numbers = []
    for column, cell in pairs:
        if _is_number(cell) and column.is_numeric:
            if not is_suspect and not column.could_summarise(cell):
                return Verdict.ITEM
            numbers.append((column, cell))
    if not numbers:
        return Verdict.ITEM
    chance = np.prod([column.coincidence(cell, is_suspect) for column, cell in numbers])
    n_signs = is_unusual + lacks_cells + is_apart
    if chance <= (COINCIDENCE, COINCIDENCE_WITH_SIGN, 1.0, 1.0)[n_signs]:
        return Verdict.FOOTER
    return Verdict.DOUBTFUL if is_suspect and chance <= 1 else Verdict.ITEM


def _is_number(cell: str) -> bool:
    return bool(read_number(cell, ".") or read_number(cell, ","))


def _outline(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.casefold())
