"""A table as a page shows it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from ordcore.pipeline.summary import Table
from ordcore.report.cells import as_grid
from ordcore.report.pages.charts import Bar

# A longer table is shown in pages, with a search box.
PAGE_LENGTH = 25
# In ems. A table is classed by the least of these that it fits in. On a narrower screen or sheet,
# each row becomes a block of labelled cells, so that nothing is out of view.
WIDTHS = (25, 35, 45, 55, 65, 75, 89, 999)
EMS_PER_LETTER, PADDING = 0.62, 0.9
# In letters. A longer word may be broken, and a long text gets a wider column.
LONGEST_WORD, WIDEST_TEXT, BAR_WIDTH = 16, 22, 13


class Cell(NamedTuple):
    text: str
    # What to sort by, if not by the text.
    order: float | None = None
    is_marked: bool = False
    bar: Bar | None = None
    jpeg: bytes = b""


@dataclass
class Column:
    name: str
    cells: Sequence[Cell]
    is_numeric: bool = False
    # Whether the reader may choose one of its values, to see only those rows.
    is_filter: bool = False

    @cached_property
    def width(self) -> float:
        """The fewest ems in which it is easily read."""
        texts = {cell.text for cell in self.cells}
        words = " ".join([self.name, *texts]).split(" ")
        letters = max(
            min(max(map(len, words), default=0), LONGEST_WORD),
            min(max(map(len, texts), default=0) / 3, WIDEST_TEXT),
            BAR_WIDTH * any(cell.bar or cell.jpeg for cell in self.cells),
        )
        return round(EMS_PER_LETTER * letters, 1)

    @property
    def choices(self) -> list[tuple[str, float | None]]:
        """Each value and its order. A browser reads a carriage return as a line feed."""
        values = {re.sub("\r\n?", "\n", cell.text): cell.order for cell in self.cells}
        return list(values.items())

    @cached_property
    def is_long(self) -> bool:
        """Whether its cells need a line of their own, where a row is a block."""
        return any(len(cell.text) > 2 * WIDEST_TEXT for cell in self.cells)


@dataclass
class PageTable:
    title: str
    columns: list[Column]
    note: str = ""
    is_folded: bool = False
    # Whether it has a search box even if it is short.
    is_for_lookup: bool = False

    @classmethod
    def of(cls, table: Table, is_folded: bool = False) -> Self:
        grid = as_grid(table)
        columns = [
            Column(
                name,
                [
                    Cell(row[at].replace("± ", "±\N{NO-BREAK SPACE}"), is_marked=bold[at])
                    for row, bold in zip(grid.rows, grid.bold, strict=True)
                ],
                grid.numeric[at],
            )
            for at, name in enumerate(grid.header)
        ]
        return cls(table.title, columns, table.note, is_folded)

    @cached_property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def is_searchable(self) -> bool:
        return self.is_for_lookup or len(self.rows) > PAGE_LENGTH

    @property
    def width(self) -> int:
        needed = sum(column.width + PADDING for column in self.columns)
        return next((width for width in WIDTHS if needed <= width), WIDTHS[-1])
