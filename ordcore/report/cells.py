"""A table's cells as text, such that a user's words stay words in every format."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from ordcore.pipeline.summary import Table

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    # Common in the names of grades, and unknown to pdfLaTeX.
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{ALMOST EQUAL TO}": r"$\approx$",
    "\N{MINUS SIGN}": "$-$",
    "\N{BLACK STAR}": r"$\star$",
}
# Signs alone are common grades (-, +, ++), and no spreadsheet computes anything from them.
_HARMLESS = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]+")


def shown(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return f"{cell:.1e}" if 1e-14 < abs(cell) < 1e-4 else f"{cell:z.4f}"
    return str(cell)


@dataclass
class Grid:
    """A table as people see it: every cell is text."""

    header: list[str]
    rows: list[list[str]]
    # For each cell, whether it is in bold; and for each column, whether it holds numbers.
    bold: list[list[bool]]
    numeric: list[bool]


def as_grid(table: Table) -> Grid:
    rows = [at for at in range(len(table.rows)) if at not in table.csv_only_rows]
    columns = [at for at in range(len(table.header)) if at not in table.csv_only_columns]
    marked = {tuple(cell) for cell in table.marked}
    deviations = {(row, column): value for row, column, value in table.deviations}
    short_columns = {*table.short_columns, *(column for _, column in deviations)}

    def text(row: int, column: int) -> str:
        cell, deviation = table.rows[row][column], deviations.get((row, column))
        if column not in short_columns or not isinstance(cell, float):
            return shown(cell)
        return f"{cell:z.3f}" + ("" if deviation is None else f" ± {deviation:.3f}")

    return Grid(
        [table.header[column] for column in columns],
        [[text(row, column) for column in columns] for row in rows],
        [[(row, column) in marked for column in columns] for row in rows],
        [any(isinstance(row[column], int | float) for row in table.rows) for column in columns],
    )


def for_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]&])", r"\\\1", " ".join(text.split()))


def for_spreadsheet(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and not _HARMLESS.fullmatch(cell) else cell


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]], delimiter: str = ",") -> bytes:
    # Python 3.11 quotes a cell that has a \r only if its lines end in one, so we cut that later.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)
    writer.writerow(map(for_spreadsheet, header))
    writer.writerows(
        [for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines).encode()
