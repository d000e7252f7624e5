"""Cut a table into blocks that fit a page of LaTeX's 10-point `article` class, at \\footnotesize.

Packages such as longtable and adjustbox would do some of this, but our tables need only booktabs,
and a table that is scaled down to fit cannot be read. Lengths are in points.
"""

import textwrap
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from ordcore.report.cells import Grid

TEXT_WIDTH, TEXT_HEIGHT, LINE_HEIGHT = 345, 550.0, 9.5
# Between columns. The narrower is used if it saves a block.
GAPS = (8, 5)
# What the rules of a block take, and a line of caption with the space round it.
RULES_HEIGHT, CAPTION_HEIGHT = 22, 24
# The characters in a line of each.
TEXT_CELL, NUMBER_CELL, CAPTION_LINE, NOTE_LINE = 24, 16, 65, 80
# So that any two columns fit side by side, in bold.
WIDEST_CELL = 135
# In Computer Modern at 8 points, rounded up. Any other is as wide as an n, or as a capital O.
CHARACTER_WIDTHS = {
    ".,:;'il": 2.4,
    " -fjI": 3.1,
    "()rst": 3.4,
    "0123456789/acegoz": 4.3,
    "LPSFZ": 5.8,
    "wm%M@": 7.8,
    "W": 8.8,
}
BOLD = 1.16

# A cell's lines of text.
Cell = list[str]


class Block(NamedTuple):
    rows: range
    columns: list[int]


class FittedTable:
    """The table's cells, wrapped into lines, and the blocks on each of its pages."""

    def __init__(self, grid: Grid, title: str, note: str) -> None:
        self.grid = grid
        limits = [NUMBER_CELL if numeric else TEXT_CELL for numeric in grid.numeric]
        self.rows = [list(map(_wrapped, row, limits)) for row in grid.rows]
        self.header = [
            _heading(name, [row[at] for row in self.rows]) for at, name in enumerate(grid.header)
        ]
        self._room = TEXT_HEIGHT - CAPTION_HEIGHT * ceil((len(title) + 10) / CAPTION_LINE)
        self._room -= LINE_HEIGHT * (ceil(len(note) / NOTE_LINE) + 2)
        self.gap = min(GAPS, key=lambda gap: len(self._column_blocks(gap)))

    def pages(self) -> list[list[Block]]:
        pages: list[list[Block]] = []
        used = self._room
        for columns in self._column_blocks(self.gap):
            for rows in self._row_blocks():
                if used + self._height(rows) > self._room:
                    pages.append([])
                    used = 0
                pages[-1].append(Block(rows, columns))
                used += self._height(rows)
        return pages

    def _height(self, rows: range) -> float:
        lines = sum(max(map(len, row)) for row in [self.header, *self.rows[rows.start : rows.stop]])
        return RULES_HEIGHT + LINE_HEIGHT * lines

    def _row_blocks(self) -> Iterator[range]:
        start = 0
        for at in range(1, len(self.rows)):
            if self._height(range(start, at + 1)) > self._room:
                yield range(start, at)
                start = at
        yield range(start, len(self.rows))

    def _column_blocks(self, gap: int) -> list[list[int]]:
        """Each begins with the columns that name the rows."""
        widths = [gap + self._column_width(at) for at in range(len(self.header))]
        n_keys = self._n_key_columns(widths)
        keys, others = list(range(n_keys)), list(range(n_keys, len(widths)))
        room = TEXT_WIDTH - sum(widths[:n_keys])
        blocks = _filled(others, widths, room)
        # Narrow the blocks, for as long as that needs no more of them, to make them even.
        for narrower in range(int(room), 0, -5):
            even = _filled(others, widths, narrower)
            if len(even) == len(blocks):
                blocks = even
        return [keys + block for block in blocks]

    def _column_width(self, at: int) -> float:
        cells = zip(self.rows, self.grid.bold, strict=True)
        widths = [_width(row[at]) * (BOLD if bold[at] else 1) for row, bold in cells]
        return max([_width(self.header[at]), *widths])

    def _n_key_columns(self, widths: Sequence[float]) -> int:
        """The fewest first columns that tell the rows apart, and leave room for another."""
        count, rows = 1, self.grid.rows
        while (
            count < len(widths) - 1
            and len({tuple(row[:count]) for row in rows}) < len(rows)
            and sum(widths[: count + 1]) + max(widths[count + 1 :]) <= TEXT_WIDTH
        ):
            count += 1
        return count


def _filled(columns: list[int], widths: Sequence[float], room: float) -> list[list[int]]:
    blocks: list[list[int]] = [[]]
    for column in columns:
        if blocks[-1] and sum(widths[at] for at in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _wrapped(text: str, n_characters: int) -> Cell:
    cell = textwrap.wrap(text, n_characters, break_on_hyphens=False) or [""]
    return cell if _width(cell) <= WIDEST_CELL else _wrapped(text, n_characters - 1)


def _heading(title: str, column: list[Cell]) -> Cell:
    """It is wrapped to the width of its column, or of its own longest word."""
    lengths = [len(text) for texts in (*column, title.split()) for text in texts]
    return _wrapped(title, min(max([8, *lengths]), TEXT_CELL))


def _width(cell: Cell) -> float:
    # A leading hyphen is set as a minus, which is wider.
    return max(sum(map(_character_width, line)) + (4 if line[:1] == "-" else 0) for line in cell)


def _character_width(character: str) -> float:
    for characters, width in CHARACTER_WIDTHS.items():
        if character in characters:
            return width
    return 4.8 if character.islower() else 6.7
