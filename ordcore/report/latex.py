"""Tables and figures as LaTeX floats that fit a page of the 10-point `article` class.

A table needs only booktabs. One that is too wide is cut into blocks of columns, each with the
columns that name the rows. One that is too long goes on in further floats.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil

import pandas as pd

from ordcore.pipeline.summary import Table
from ordcore.report.cells import Grid, as_grid, for_latex

# In points, at \footnotesize.
TEXT_WIDTH, TEXT_HEIGHT, LINE_HEIGHT, COLUMN_GAP = 345, 550.0, 9.5, 8
# What the rules of a block take, and a line of caption with the space round it.
RULES_HEIGHT, CAPTION_HEIGHT = 22, 24
# Longer text is wrapped.
CELL_CHARACTERS, NUMBER_CHARACTERS, CAPTION_CHARACTERS, NOTE_CHARACTERS = 24, 16, 65, 80
MAX_NOTE_CHARACTERS = 1600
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


def as_latex(table: Table, name: str) -> bytes:
    """Its label is tab:NAME."""
    grid, label = as_grid(table), f"tab:{name}"
    limits = [NUMBER_CHARACTERS if numeric else CELL_CHARACTERS for numeric in grid.numeric]
    rows = [list(map(_wrapped, row, limits)) for row in grid.rows]
    header = [_heading(title, [row[at] for row in rows]) for at, title in enumerate(grid.header)]
    note = textwrap.shorten(table.note, MAX_NOTE_CHARACTERS, placeholder=" ...")
    room = TEXT_HEIGHT - CAPTION_HEIGHT * ceil((len(table.title) + 10) / CAPTION_CHARACTERS)
    room -= LINE_HEIGHT * (ceil(len(note) / NOTE_CHARACTERS) + 2)
    blocks = [
        (row_range, columns)
        for columns, row_range in product(
            _column_blocks(grid, header, rows), _row_blocks(header, rows, room)
        )
    ]
    pages: list[list[str]] = []
    used = room
    for row_range, columns in blocks:
        height = RULES_HEIGHT + sum(
            _height(row) for row in [header, *(rows[at] for at in row_range)]
        )
        if (used := used + height) > room:
            pages.append([])
            used = height
        pages[-1].append(_tabular(grid, header, rows, row_range, columns))
    floats = []
    for at, page in enumerate(pages):
        caption = rf"\caption{{{for_latex(table.title)}}}\label{{{label}}}"
        heading = rf"Table~\ref{{{label}}}, continued\par" if at else caption
        ending = [rf"\smallskip\parbox{{\linewidth}}{{{for_latex(note)}}}"] if note else []
        lines = [r"\begin{table}[htbp]", r"\centering", heading, r"\smallskip\footnotesize"]
        lines += [rf"\setlength{{\tabcolsep}}{{{COLUMN_GAP // 2}pt}}", "\\medskip\n".join(page)]
        floats.append("\n".join([*lines, *ending, r"\end{table}"]) + "\n")
    # LaTeX can hold back only so many floats.
    return ("\\clearpage\n" if len(floats) > 2 else "").join(floats).encode()


def figure_float(name: str, caption: str) -> bytes:
    """It needs graphicx, and the figures' folder in \\graphicspath. Its label is fig:NAME."""
    size = r"width=\linewidth,height=0.8\textheight,keepaspectratio"
    lines = [
        r"\begin{figure}[htbp]",
        r"\centering",
        rf"\includegraphics[{size}]{{{name}.pdf}}",
        rf"\caption{{{for_latex(caption)}}}\label{{fig:{name}}}",
        r"\end{figure}",
    ]
    return ("\n".join(lines) + "\n").encode()


# A cell's lines of text.
Cell = list[str]


def _wrapped(text: str, width: int) -> Cell:
    return textwrap.wrap(text, width, break_on_hyphens=False) or [""]


def _heading(title: str, column: list[Cell]) -> Cell:
    """It is wrapped to the width of its column, or of its own longest word."""
    lengths = [len(text) for texts in (*column, title.split()) for text in texts]
    return _wrapped(title, min(max([5, *lengths]), CELL_CHARACTERS))


def _height(row: Sequence[Cell]) -> float:
    return LINE_HEIGHT * max(map(len, row))


def _width(cell: Cell, is_bold: bool) -> float:
    def of(character: str) -> float:
        known = (width for characters, width in CHARACTER_WIDTHS.items() if character in characters)
        return next(known, 4.8 if character.islower() else 6.7)

    # A leading hyphen is set as a minus, which is as wide as a capital.
    widest = max(sum(map(of, line)) + 4 * line.startswith("-") for line in cell)
    return widest * (1.16 if is_bold else 1)


def _column_blocks(grid: Grid, header: list[Cell], rows: list[list[Cell]]) -> list[list[int]]:
    widths = [
        COLUMN_GAP
        + max(
            [
                _width(title, False),
                *(_width(row[at], bold[at]) for row, bold in zip(rows, grid.bold, strict=True)),
            ]
        )
        for at, title in enumerate(header)
    ]
    # The fewest first columns that tell the rows apart, as far as they leave room for another.
    n_keys = 1
    while (
        n_keys < len(header) - 1
        and len({tuple(row[:n_keys]) for row in grid.rows}) < len(grid.rows)
        and sum(widths[: n_keys + 1]) + max(widths[n_keys + 1 :]) <= TEXT_WIDTH
    ):
        n_keys += 1
    keys, others = list(range(n_keys)), list(range(n_keys, len(header)))
    room = TEXT_WIDTH - sum(widths[:n_keys])
    # Then narrow the blocks, for as long as that needs no more of them, to make them even.
    blocks = _filled(others, widths, room)
    while room > 0 and len(even := _filled(others, widths, room := room - 5)) == len(blocks):
        blocks = even
    return [keys + block for block in blocks]


def _filled(columns: list[int], widths: list[float], room: float) -> list[list[int]]:
    blocks: list[list[int]] = [[]]
    for column in columns:
        if blocks[-1] and sum(widths[at] for at in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _row_blocks(header: list[Cell], rows: list[list[Cell]], room: float) -> Iterator[range]:
    start, used = 0, 0.0
    for at, row in enumerate(rows):
        used += _height(row)
        if used > room - RULES_HEIGHT - _height(header) and at > start:
            yield range(start, at)
            start, used = at, _height(row)
    yield range(start, len(rows))


def _tabular(
    grid: Grid, header: list[Cell], rows: list[list[Cell]], row_range: range, columns: list[int]
) -> str:
    sides = ["r" if numeric else "l" for numeric in grid.numeric]
    cells = [
        [_cell(rows[row][at], sides[at], "t", grid.bold[row][at]) for at in columns]
        for row in row_range
    ]
    for at, column in enumerate(columns):
        # So that an average lines up with the means above it.
        if any("±" in row[column] for row in grid.rows):
            for row, line in zip(row_range, cells, strict=True):
                line[at] += "" if "±" in grid.rows[row][column] else r"\phantom{ $\pm$ 0.000}"
    titles = [_cell(header[at], sides[at], "b", False) for at in columns]
    styler = pd.DataFrame(cells, columns=titles).style.hide()
    text = styler.to_latex(column_format="".join(sides[at] for at in columns), hrules=True)
    return f"{text}\\par"


def _cell(cell: Cell, side: str, anchor: str, is_bold: bool) -> str:
    lines = [re.sub(r"^-(?=\d)", "$-$", for_latex(line)) for line in cell]
    lines = [rf"\textbf{{{line}}}" if is_bold else line for line in lines]
    if len(lines) == 1:
        return lines[0]
    stacked = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"
